// SPDX-License-Identifier: GPL-2.0-only
/*
 * A case for each way in which a kernel has sampled with a wrong period, or
 * stated one.
 */
#include "record_source.h"

/* No test counts this far, in hits or in nanoseconds. */
#define NEVER		(1000000 * MSEC)

#define FREQUENCY	200
#define PATIENCE_NS	(10000 * MSEC)

/* Two hits in quick succession can give a frequency a period that is out of reach. */
#define FREQ_PATIENCE_NS	(100 * MSEC)

static void set_period(struct __test_metadata *_metadata, struct event *event, __u64 period)
{
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period));
}

static struct event *open_sampler(struct __test_metadata *_metadata, enum source source,
				  struct perf_event_attr attr, bool member)
{
	struct event *event, *leader = NULL;

	need_source(_metadata, source);
	if (member)
		leader = open_event(_metadata, SOURCE(source, .inherit = attr.inherit), NULL);
	event = open_event(_metadata, source_attr(source, attr), leader);
	map_ring(_metadata, event, LARGE_RING, false);

	return event;
}

/*
 * Take the next sample, and hit @source for as long as there is none. Returns
 * false if an event with a frequency takes too long.
 */
static bool await_sample(struct __test_metadata *_metadata, struct event *event,
			 enum source source, struct record *rec)
{
	bool adaptive = event->attr.freq && source < NR_COUNTED_SOURCES;
	__u64 start = now_ns(CLOCK_MONOTONIC);

	do {
		while (!event_next(event, rec)) {
			__u64 waited = now_ns(CLOCK_MONOTONIC) - start;

			if (adaptive && waited > FREQ_PATIENCE_NS)
				return false;
			ASSERT_LT(waited, PATIENCE_NS)
				TH_LOG("no sample arrives");
			hit(source, 1);
		}
		assert_sound(_metadata, rec);
	} while (rec->header.type != PERF_RECORD_SAMPLE);

	return true;
}

RECORD_FIXTURE(clock_period) {
	enum source	source;
	bool		member, disabled, freq;
};

FIXTURE_VARIANT_ADD(clock_period, cpu_clock) { SOURCE_CPU_CLOCK };
FIXTURE_VARIANT_ADD(clock_period, task_clock) { SOURCE_TASK_CLOCK };
FIXTURE_VARIANT_ADD(clock_period, member) { SOURCE_TASK_CLOCK, .member = true };
FIXTURE_VARIANT_ADD(clock_period, disabled) { SOURCE_CPU_CLOCK, .disabled = true };
FIXTURE_VARIANT_ADD(clock_period, frequency) { SOURCE_CPU_CLOCK, .freq = true };

/* A clock takes nanoseconds, even if it was opened with a frequency. */
TEST_F(clock_period, samples_state_the_new_one)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_PERIOD, .freq = variant->freq,
					.sample_period = variant->freq ? 1 : NEVER,
					.disabled = variant->disabled };
	struct event *event = open_sampler(_metadata, variant->source, attr, variant->member);
	struct record rec;

	for (__u64 period = MSEC; period <= 3 * MSEC; period += MSEC) {
		set_period(_metadata, event, period);
		event_discard(event);
		events_switch(true);
		for (int i = 0; i < 3; i++) {
			await_sample(_metadata, event, variant->source, &rec);
			ASSERT_EQ(period, rec.period);
		}
		events_switch(false);
	}
}

static const struct perf_event_attr by_frequency = {
	.freq		= 1,
	.sample_freq	= FREQUENCY,
	.sample_type	= PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ,
};

RECORD_FIXTURE(stated_period) {
	enum source	source;
	bool		member;
};

FIXTURE_VARIANT_ADD(stated_period, fault) { SOURCE_FAULT };
FIXTURE_VARIANT_ADD(stated_period, tracepoint) { SOURCE_TRACEPOINT };
FIXTURE_VARIANT_ADD(stated_period, breakpoint) { SOURCE_BREAKPOINT };
FIXTURE_VARIANT_ADD(stated_period, member) { SOURCE_FAULT, true };

/* Returns how often the period changed. */
static unsigned int assert_periods(struct __test_metadata *_metadata, struct event *event,
				   enum source source)
{
	unsigned int changes = 0;
	__u64 count = 0, period = 1;
	struct record rec;

	for (int i = 0; i < 20 && await_sample(_metadata, event, source, &rec); i++) {
		/* The first count includes any fault from before the ring was mapped. */
		if (i)
			ASSERT_EQ(rec.read.single.value - count, rec.period);
		changes += rec.period != period;
		count = rec.read.single.value;
		period = rec.period;

		/* Be scheduled in while a period is under way. */
		if (i % 2)
			usleep(1);
	}

	return changes;
}

TEST_F(stated_period, is_what_was_counted)
{
	unsigned int changes = 0;

	for (int tries = 0; changes < 10 && tries < 20; tries++) {
		struct event *event = open_sampler(_metadata, variant->source, by_frequency,
						   variant->member);

		changes += assert_periods(_metadata, event, variant->source);
		events_close();
	}

	if (!changes)
		SKIP_TEST("the machine is too slow for a period above 1");
}

RECORD_FIXTURE(new_period) {
	enum source	source;
	bool		member;
};

FIXTURE_VARIANT_ADD(new_period, fault) { SOURCE_FAULT };
FIXTURE_VARIANT_ADD(new_period, tracepoint) { SOURCE_TRACEPOINT };
FIXTURE_VARIANT_ADD(new_period, breakpoint) { SOURCE_BREAKPOINT };
FIXTURE_VARIANT_ADD(new_period, member) { SOURCE_FAULT, true };

/*
 * The first sample after the ioctl comes a whole period after it: @value, or
 * what the sample states. Stray page faults leave the start a little open.
 */
static void assert_restart(struct __test_metadata *_metadata, struct event *event,
			   enum source source, __u64 value)
{
	__u64 earliest, latest, period;
	struct record rec;

	earliest = read_count(_metadata, event);
	set_period(_metadata, event, value);
	latest = read_count(_metadata, event);

	do {
		if (!await_sample(_metadata, event, source, &rec))
			return;
	} while (rec.read.single.value <= latest);

	period = event->attr.freq ? rec.period : value;
	ASSERT_GE(rec.read.single.value, earliest + period);
	ASSERT_LE(rec.read.single.value, latest + period);
}

TEST_F(new_period, begins_at_the_ioctl)
{
	static const __u64 periods[] = { 1000, 7, 1, 50, 2, 300 };
	struct perf_event_attr attr = { .sample_period = 1, .sample_type = PERF_SAMPLE_READ };
	struct event *event = open_sampler(_metadata, variant->source, attr, variant->member);

	for (int i = 0; i < ARRAY_SIZE(periods); i++) {
		hit(variant->source, 3);
		assert_restart(_metadata, event, variant->source, periods[i]);
	}
}

TEST_F(new_period, begins_with_a_new_frequency)
{
	for (int i = 1; i <= 5; i++) {
		struct event *event = open_sampler(_metadata, variant->source, by_frequency,
						   variant->member);

		hit(variant->source, 100);
		assert_restart(_metadata, event, variant->source, FREQUENCY + i);
		events_close();
	}
}

static unsigned int count_samples(struct __test_metadata *_metadata, struct event *event, pid_t pid)
{
	unsigned int nr = 0;
	struct record rec;

	while (event_next(event, &rec)) {
		assert_sound(_metadata, &rec);
		nr += rec.header.type == PERF_RECORD_SAMPLE && rec.pid == pid;
	}

	return nr;
}

/* The ioctl is for the original event. A child that exists keeps its period, and its progress. */
RECORD_FIXTURE(older_child) {
	enum source	source;
	bool		member;
};

FIXTURE_VARIANT_ADD(older_child, fault) { SOURCE_FAULT };
FIXTURE_VARIANT_ADD(older_child, tracepoint) { SOURCE_TRACEPOINT };
FIXTURE_VARIANT_ADD(older_child, breakpoint) { SOURCE_BREAKPOINT };
FIXTURE_VARIANT_ADD(older_child, member) { SOURCE_FAULT, true };
FIXTURE_VARIANT_ADD(older_child, cpu_clock) { SOURCE_CPU_CLOCK };
FIXTURE_VARIANT_ADD(older_child, task_clock) { SOURCE_TASK_CLOCK };

#define TURNS		40
#define TURN_HITS	2

/* The samples of a child that starts with period @first, if we set @later before each turn. */
static unsigned int samples_of_child(struct __test_metadata *_metadata,
				     const FIXTURE_VARIANT(older_child) *variant,
				     __u64 first, __u64 later)
{
	__u64 unit = variant->source < NR_COUNTED_SOURCES ? 1 : MSEC;
	struct perf_event_attr attr = { .sample_period = first * unit, .inherit = 1,
					.sample_type = PERF_SAMPLE_TID };
	struct event *event = open_sampler(_metadata, variant->source, attr, variant->member);
	int status;
	pid_t pid;

	forbid_context_swap(_metadata);
	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid) {
		for (int i = 0; i < TURNS; i++) {
			raise(SIGSTOP);
			hit(variant->source, TURN_HITS);
		}
		_exit(0);
	}

	while (waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status)) {
		EXPECT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &(__u64){ later * unit }));
		kill(pid, SIGCONT);
	}
	ASSERT_EQ(0, status);

	return count_samples(_metadata, event, pid);
}

TEST_F(older_child, keeps_its_period)
{
	unsigned int samples = samples_of_child(_metadata, variant, NEVER / MSEC, 1);

	EXPECT_EQ(0, samples);
}

/* A profiler sets a period after each sample of a busy thread. This is a light one. */
TEST_F(older_child, keeps_its_share)
{
	const unsigned int period = 5 * TURN_HITS, share = TURNS * TURN_HITS / period;
	unsigned int samples = samples_of_child(_metadata, variant, period, period + 1);

	/* A clock takes no sample in the kernel, and only one if its timer is late. */
	EXPECT_GE(samples, variant->source < NR_COUNTED_SOURCES ? share : share / 4);
}

/* sched_stat_runtime counts nanoseconds, so one hit can be many periods. */
RECORD_FIXTURE(large_hits) {};

#define TRIALS		7
#define ENOUGH_SAMPLES	10	/* of the 400 that are due in half a trial */
#define HALF_TRIAL_NS	(100 * MSEC)

static void run_and_nap(void)
{
	__u64 now = now_ns(CLOCK_MONOTONIC), end = now + HALF_TRIAL_NS;

	while (now < end) {
		while (now_ns(CLOCK_MONOTONIC) < now + MSEC)
			;
		usleep(100);
		now = now_ns(CLOCK_MONOTONIC);
	}
}

TEST_F(large_hits, go_on_at_a_frequency)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tracepoint_id("sched/sched_stat_runtime"),
		.freq		= 1,
		.sample_freq	= 4000,
		.sample_type	= PERF_SAMPLE_TID,
		.disabled	= 1,
	};
	int silent = 0;

	if (attr.config == -1ULL)
		SKIP_TEST("needs root, and scheduler tracepoints in /sys/kernel/tracing");
	if (read_number(MAX_RATE_PATH) < attr.sample_freq)
		SKIP_TEST("kernel.perf_event_max_sample_rate is too low");

	/* The first hits, at a period of 1, decide where the period goes. */
	for (int i = 0; i < TRIALS; i++) {
		struct event *event = open_mapped(_metadata, attr, LARGE_RING);

		events_switch(true);
		run_and_nap();
		event_discard(event);
		run_and_nap();
		events_switch(false);
		silent += count_samples(_metadata, event, getpid()) < ENOUGH_SAMPLES;
		events_close();
	}

	EXPECT_LE(silent, TRIALS / 2);
}

TEST_HARNESS_MAIN
