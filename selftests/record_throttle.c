// SPDX-License-Identifier: GPL-2.0-only
/*
 * cpu-clock and task-clock count the time for which they are scheduled in, also
 * while they, or their group, are throttled.
 */
#include "record_source.h"

#define PATIENCE_NS	(1500 * MSEC)

static struct perf_event_attr timed(struct perf_event_attr attr)
{
	attr.sample_type = PERF_SAMPLE_TIME;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.read_format = BOTH_TIMES | PERF_FORMAT_LOST;

	return attr;
}

/*
 * sched_stat_runtime counts nanoseconds. With a period of 1 it is throttled at
 * once, whenever the scheduler accounts for our time, until the next tick.
 */
static struct event *open_throttler(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tracepoint_id("sched/sched_stat_runtime"),
		.sample_period	= 1,
		.disabled	= 1,
	};

	if (attr.config == -1ULL)
		SKIP_TEST("needs root, and scheduler tracepoints in /sys/kernel/tracing");

	return open_mapped(_metadata, timed(attr), LARGE_RING);
}

static __u64 ring_head(const struct event *event)
{
	return __atomic_load_n(&event->page->data_head, __ATOMIC_RELAXED);
}

/*
 * Run, and take page faults, for some ticks that each add to the ring of
 * @leader. Unlike spin(), this does not have the scheduler account for our time.
 */
static void run_enabled(struct event *leader)
{
	__u64 end = now_ns(CLOCK_MONOTONIC) + PATIENCE_NS, head = 0;
	int changes = 0;

	events_switch(true);
	while (changes < 40 && head < LARGE_RING / 2 && now_ns(CLOCK_MONOTONIC) < end) {
		for (int i = 0; i < 50000; i++)
			asm volatile("");
		touch_pages(1);
		changes += head != ring_head(leader);
		head = ring_head(leader);
	}
	events_switch(false);
}

/* Skip the test unless the ring of @leader has a record of @type. */
static void need_record(struct __test_metadata *_metadata, struct event *leader, __u32 type)
{
	struct record rec;

	while (event_next(leader, &rec)) {
		assert_sound(_metadata, &rec);
		if (rec.header.type == type)
			return;
	}

	SKIP_TEST("the event was never %sthrottled", type == PERF_RECORD_THROTTLE ? "" : "un");
}

static void need_max_sample_rate(struct __test_metadata *_metadata, long rate)
{
	int error;

	if (sysctl_veto())
		SKIP_TEST("%s", sysctl_veto());
	error = sysctl_set(MAX_RATE_PATH, rate);
	if (error)
		SKIP_TEST("cannot set kernel.perf_event_max_sample_rate: %s", strerror(error));
}

/* A clock that is throttled by its first or second sample, until the next tick. */
static struct event *open_self_throttler(struct __test_metadata *_metadata, enum source source)
{
	struct perf_event_attr attr = SOURCE(source, .sample_period = MSEC / 8, .disabled = 1);

	/* A timer that fires in excluded code would update the count, and not throttle. */
	attr.exclude_kernel = 0;
	need_max_sample_rate(_metadata, 100);

	return open_mapped(_metadata, timed(attr), LARGE_RING);
}

RECORD_FIXTURE(restarted_clock) {
	enum source	source;
};

FIXTURE_VARIANT_ADD(restarted_clock, cpu_clock) { SOURCE_CPU_CLOCK };
FIXTURE_VARIANT_ADD(restarted_clock, task_clock) { SOURCE_TASK_CLOCK };

static void assert_no_excess(struct __test_metadata *_metadata, struct event *clock)
{
	struct read_values values;

	run_enabled(clock->leader);
	need_record(_metadata, clock->leader, PERF_RECORD_UNTHROTTLE);

	values = read_event(_metadata, clock);
	EXPECT_NE(0, values.single.value);
	/* cpu-clock stops a moment after time_running does. */
	EXPECT_LE(values.single.value, values.time_running * 5 / 4);
}

TEST_F(restarted_clock, leader_counts_no_time_twice)
{
	assert_no_excess(_metadata, open_self_throttler(_metadata, variant->source));
}

TEST_F(restarted_clock, member_counts_no_time_twice)
{
	struct perf_event_attr attr = timed(SOURCE(SOURCE_FAULT, .sample_period = 1));
	struct event *leader = open_throttler(_metadata);
	struct event *clock = open_event(_metadata, timed(SOURCE(variant->source)), leader);

	/* Unlike read(2), these samples update the clock without its context. */
	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	map_ring(_metadata, open_event(_metadata, attr, leader), 0, true);

	assert_no_excess(_metadata, clock);
}

RECORD_FIXTURE(stopped_clock) {
	enum source	source;
};

FIXTURE_VARIANT_ADD(stopped_clock, cpu_clock) { SOURCE_CPU_CLOCK };
FIXTURE_VARIANT_ADD(stopped_clock, task_clock) { SOURCE_TASK_CLOCK };

/* cpu-clock starts a moment after time_running does. */
static bool is_whole(__u64 count, __u64 time_running)
{
	return count >= time_running * 3 / 4;
}

static void assert_no_loss(struct __test_metadata *_metadata, struct event *clock)
{
	struct read_values values;

	run_enabled(clock->leader);
	need_record(_metadata, clock->leader, PERF_RECORD_UNTHROTTLE);

	values = read_event(_metadata, clock);
	EXPECT_TRUE(is_whole(values.single.value, values.time_running))
		TH_LOG("it counted %llu ns of %llu", values.single.value, values.time_running);
}

/* Linux 6.12 throttles no whole groups, so only a leader shows its faults. */
TEST_F(stopped_clock, leader_loses_no_time)
{
	assert_no_loss(_metadata, open_self_throttler(_metadata, variant->source));
}

TEST_F(stopped_clock, member_loses_no_time)
{
	struct event *leader = open_throttler(_metadata);

	assert_no_loss(_metadata, open_event(_metadata, timed(SOURCE(variant->source)), leader));
}

#define BURSTS	60

/* Most of these bursts begin and end between two ticks, and end throttled. */
TEST_F(stopped_clock, counts_short_bursts)
{
	struct event *clock = open_self_throttler(_metadata, variant->source);
	struct read_values before = {}, after;
	int whole = 0;

	events_switch(true);
	for (int i = 0; i < BURSTS; i++) {
		spin(MSEC / 2);
		usleep(500);
		after = read_event(_metadata, clock);
		whole += is_whole(after.single.value - before.single.value,
				  after.time_running - before.time_running);
		before = after;
	}
	events_switch(false);

	need_record(_metadata, clock, PERF_RECORD_THROTTLE);
	EXPECT_GE(whole, BURSTS / 3);
}

TEST_F(stopped_clock, counts_between_reads)
{
	struct event *leader = open_throttler(_metadata);
	struct event *clock = open_event(_metadata, timed(SOURCE(variant->source)), leader);
	struct event *faults = open_event(_metadata, timed(SOURCE(SOURCE_FAULT)), leader);
	struct event *outsider = open_event(_metadata, SOURCE(variant->source), NULL);
	__u64 end = now_ns(CLOCK_MONOTONIC) + 2 * PATIENCE_NS;
	int tries = 0;

	/* On a slow machine, writing the samples would take until the next tick. */
	ASSERT_EQ(0, ioctl(leader->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	events_switch(true);

	/* A try counts if the group is throttled at both of its ends. */
	do {
		__u64 nr_faults = read_count(_metadata, faults), counted, passed;

		if (now_ns(CLOCK_MONOTONIC) > end)
			SKIP_TEST("the group does not stay throttled, as on an older kernel");

		now_ns(CLOCK_THREAD_CPUTIME_ID);
		touch_pages(1);
		counted = -read_count(_metadata, clock);
		passed = -read_count(_metadata, outsider);
		passed += read_count(_metadata, outsider);
		counted += read_count(_metadata, clock);
		touch_pages(1);

		if (!passed || nr_faults != read_count(_metadata, faults))
			continue;
		ASSERT_NE(0, counted);
		tries++;
	} while (tries < 5);
}

TEST_HARNESS_MAIN
