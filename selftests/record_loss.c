// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring that has no room for a record wakes its reader, but only once.
 *
 * The records are COMM records, as a sample would send a signal of its own.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "record_source.h"

#define COMM_SIZE	24

static void write_records(unsigned int nr)
{
	while (nr--)
		prctl(PR_SET_NAME, "name");
}

static void overfill(struct event *event)
{
	write_records(event->ring_size / COMM_SIZE + 10);
}

static bool is_woken(struct event *event)
{
	struct pollfd poller = { .fd = event->fd, .events = POLLIN };

	return poll(&poller, 1, 0) == 1 && (poller.revents & POLLIN);
}

/* A ring of one page, which is full before it reaches its watermark. */
static struct event *open_ring(struct __test_metadata *_metadata, bool backward, bool overwrite)
{
	struct perf_event_attr attr = dummy_attr(false);
	struct event *event;

	attr.comm = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = getpagesize();
	attr.write_backward = backward;
	event = open_event(_metadata, attr, NULL);
	map_ring(_metadata, event, 0, overwrite);

	return event;
}

RECORD_FIXTURE(full_ring) {
	bool	backward;
};

FIXTURE_VARIANT_ADD(full_ring, forward) { false };
FIXTURE_VARIANT_ADD(full_ring, backward) { true };

TEST_F(full_ring, wakes_once)
{
	struct event *event = open_ring(_metadata, variant->backward, false);

	write_records(event->ring_size / COMM_SIZE);
	EXPECT_FALSE(is_woken(event));
	write_records(1);
	EXPECT_TRUE(is_woken(event));
	overfill(event);
	EXPECT_FALSE(is_woken(event));
}

TEST_F(full_ring, wakes_again_once_read)
{
	struct event *event = open_ring(_metadata, variant->backward, false);

	overfill(event);
	event_discard(event);

	/* This passes the watermark. The next is more than a ringful away. */
	write_records(10);
	ASSERT_TRUE(is_woken(event));

	overfill(event);
	EXPECT_TRUE(is_woken(event));
}

TEST_F(full_ring, signals_once)
{
	struct event *event = open_ring(_metadata, variant->backward, false);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &signals, NULL));
	ASSERT_EQ(0, fcntl(event->fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(event->fd, F_SETSIG, SIGRTMIN));
	ASSERT_EQ(0, fcntl(event->fd, F_SETFL, O_ASYNC));

	overfill(event);
	/* Without a self-IPI, a signal may only come at the next tick. */
	spin(20 * MSEC);
	EXPECT_EQ(SIGRTMIN, sigtimedwait(&signals, NULL, &(struct timespec){}));

	overfill(event);
	spin(20 * MSEC);
	EXPECT_EQ(-1, sigtimedwait(&signals, NULL, &(struct timespec){}));
}

RECORD_FIXTURE(loss) {};

/* Page faults, with a stack dump that a ring of one page can never hold. */
static struct event *open_oversized(struct __test_metadata *_metadata, bool overwrite)
{
	struct event *event;

	if (!HAVE_FAKE_STACK || getpagesize() > 32768)
		SKIP_TEST("needs a stack dump that is larger than a page");

	event = open_event(_metadata, PAGE_FAULTS(.sample_type = PERF_SAMPLE_STACK_USER,
						  .sample_stack_user = getpagesize()), NULL);
	map_ring(_metadata, event, 0, overwrite);

	return event;
}

TEST_F(loss, in_empty_ring_wakes_once)
{
	struct event *event = open_oversized(_metadata, false);
	struct burst burst = { .faults = 4, .depth = 1000 };

	burst_run(&burst);
	ASSERT_EQ(0, event_discard(event));
	EXPECT_TRUE(is_woken(event));
	burst_run(&burst);
	EXPECT_FALSE(is_woken(event));
}

TEST_F(loss, spares_overwrite_ring)
{
	struct event *event = open_oversized(_metadata, true);
	struct burst burst = { .faults = 4, .depth = 1000 };

	burst_run(&burst);
	ASSERT_EQ(0, event_discard(event));
	EXPECT_FALSE(is_woken(event));
}

TEST_F(loss, spares_paused_ring)
{
	struct event *event = open_ring(_metadata, false, false);

	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	overfill(event);
	ASSERT_EQ(0, event_discard(event));
	EXPECT_FALSE(is_woken(event));
}

/* It makes a little room at a time, so each round has a new loss. */
TEST_F(loss, spares_slow_reader)
{
	struct event *event = open_ring(_metadata, false, false);
	unsigned int wakeups = 0;
	struct record rec;

	overfill(event);
	is_woken(event);

	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 4; i++)
			take_record(_metadata, event, &rec, PERF_RECORD_COMM);
		write_records(8);
		wakeups += is_woken(event);
	}

	/* That of the watermark */
	EXPECT_EQ(1, wakeups);
}

TEST_HARNESS_MAIN
