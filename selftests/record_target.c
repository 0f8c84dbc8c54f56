// SPDX-License-Identifier: GPL-2.0-only
/*
 * Some tracepoints of the scheduler name a target task, whose events get the hit
 * although another task is running. sched_waking stands for all of them.
 */
#include "record_actor.h"

#define WAKEUPS		20
#define PARANOID_PATH	"/proc/sys/kernel/perf_event_paranoid"

static pid_t sleeper;

static int keep_stopping(void *unused)
{
	while (!raise(SIGSTOP))
		;

	return KSFT_FAIL;
}

static void wake(struct __test_metadata *_metadata, unsigned int nr)
{
	while (nr--) {
		ASSERT_EQ(0, kill(sleeper, SIGCONT));
		actor_await_stop(_metadata, sleeper);
	}
}

static struct perf_event_attr waking(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = tracepoint_attr(_metadata, "sched/sched_waking");

	attr.sample_type = PERF_SAMPLE_TID;

	return attr;
}

static void only_sleeper(struct __test_metadata *_metadata, struct event *event)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "pid == %d", sleeper);
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter));
}

static struct event *watch_sleeper(struct __test_metadata *_metadata, struct perf_event_attr attr,
				   struct event *leader)
{
	struct event *event = open_for(_metadata, attr, sleeper, sched_getcpu(), leader);

	only_sleeper(_metadata, event);
	map_ring(_metadata, event, 0, false);

	return event;
}

/* A CPU's event shows that each wake() is one hit. */
static void start_sleeper(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *control;

	sleeper = actor_start(_metadata, keep_stopping, NULL);
	wake(_metadata, 1);

	attr.disabled = 1;
	control = open_for(_metadata, attr, -1, sched_getcpu(), NULL);
	only_sleeper(_metadata, control);
	ASSERT_EQ(0, ioctl(control->fd, PERF_EVENT_IOC_ENABLE, 0));
	wake(_metadata, 2);
	ASSERT_EQ(0, ioctl(control->fd, PERF_EVENT_IOC_DISABLE, 0));
	if (!read_count(_metadata, control))
		SKIP_TEST("needs the initial PID namespace");
	ASSERT_EQ(2, read_count(_metadata, control));
}

static unsigned int count_samples(struct __test_metadata *_metadata, struct event *event)
{
	unsigned int nr = 0;
	struct record rec;

	for (; event_next(event, &rec); nr++) {
		record_expect(&rec, "header.type", rec.header.type, PERF_RECORD_SAMPLE);
		record_expect(&rec, "the waker's tid", rec.tid, getpid());
		assert_sound(_metadata, &rec);
	}

	return nr;
}

RECORD_FIXTURE(woken) {};

TEST_F(woken, each_is_sampled)
{
	struct event *event;

	start_sleeper(_metadata);
	event = watch_sleeper(_metadata, waking(_metadata), NULL);
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(WAKEUPS, read_count(_metadata, event));
	EXPECT_EQ(WAKEUPS, count_samples(_metadata, event));
}

/* The first hit comes before the event has ever been on the PMU. */
TEST_F(woken, period_is_sampled)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *event;

	start_sleeper(_metadata);
	attr.sample_period = 5;
	event = watch_sleeper(_metadata, attr, NULL);

	wake(_metadata, 4);
	EXPECT_EQ(0, count_samples(_metadata, event));
	wake(_metadata, WAKEUPS - 4);
	EXPECT_EQ(WAKEUPS / 5, count_samples(_metadata, event));
}

TEST_F(woken, limit_is_sampled)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *event;

	start_sleeper(_metadata);
	attr.disabled = 1;
	event = watch_sleeper(_metadata, attr, NULL);

	for (int round = 1; round <= 2; round++) {
		ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_REFRESH, 3));
		wake(_metadata, 5);
		EXPECT_EQ(3, count_samples(_metadata, event));
		EXPECT_EQ(3 * round, read_count(_metadata, event));
	}
}

TEST_F(woken, not_while_disabled)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *never, *stopped, *member;

	start_sleeper(_metadata);
	stopped = watch_sleeper(_metadata, attr, NULL);
	member = watch_sleeper(_metadata, attr, stopped);
	attr.disabled = 1;
	never = watch_sleeper(_metadata, attr, NULL);

	wake(_metadata, 1);
	ASSERT_EQ(0, ioctl(stopped->fd, PERF_EVENT_IOC_DISABLE, 0));
	event_discard(stopped);
	event_discard(member);
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(0, read_count(_metadata, never));
	EXPECT_EQ(1, read_count(_metadata, stopped));
	EXPECT_EQ(1, read_count(_metadata, member));
	EXPECT_EQ(0, event_discard(never) + event_discard(stopped) + event_discard(member));
}

TEST_F(woken, in_any_group)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *leader, *member, *pinned;

	start_sleeper(_metadata);
	leader = open_for(_metadata, dummy_attr(false), sleeper, sched_getcpu(), NULL);
	member = watch_sleeper(_metadata, attr, leader);
	attr.pinned = 1;
	pinned = watch_sleeper(_metadata, attr, NULL);
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(0, read_count(_metadata, leader));
	EXPECT_EQ(WAKEUPS, read_count(_metadata, member));
	EXPECT_EQ(WAKEUPS, read_count(_metadata, pinned));
}

TEST_F(woken, once_in_a_family)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *event;

	attr.inherit = 1;
	event = open_event(_metadata, attr, NULL);
	start_sleeper(_metadata);
	only_sleeper(_metadata, event);
	map_ring(_metadata, event, 0, false);
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_RESET, 0));
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(WAKEUPS, read_count(_metadata, event));
	EXPECT_EQ(WAKEUPS, count_samples(_metadata, event));
}

TEST_F(woken, beside_bpf)
{
	struct perf_event_attr attr = waking(_metadata);
	int program = need_passing_program(_metadata);
	struct event *event, *other;

	start_sleeper(_metadata);
	event = watch_sleeper(_metadata, attr, NULL);

	/* The program runs for all, even if its event does not. */
	attr.disabled = 1;
	other = open_event(_metadata, attr, NULL);
	ASSERT_EQ(0, ioctl(other->fd, PERF_EVENT_IOC_SET_BPF, program));
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(WAKEUPS, read_count(_metadata, event));
}

/* The one setting at which a user may open the event, but not watch other tasks. */
TEST_F(woken, waker_stays_private)
{
	struct perf_event_attr attr = waking(_metadata);
	struct event *event;

	if (read_number(PARANOID_PATH) != 1)
		SKIP_TEST("needs a kernel.perf_event_paranoid of 1");
	start_sleeper(_metadata);

	if (seteuid(65534))
		SKIP_TEST("needs root, to change the user id");
	event = event_open(&attr, sleeper, sched_getcpu(), NULL);
	ASSERT_EQ(0, seteuid(0));
	ASSERT_NE(NULL, event);
	only_sleeper(_metadata, event);
	map_ring(_metadata, event, 0, false);
	wake(_metadata, WAKEUPS);

	EXPECT_EQ(WAKEUPS, read_count(_metadata, event));
	EXPECT_EQ(0, count_samples(_metadata, event));
}

TEST_HARNESS_MAIN
