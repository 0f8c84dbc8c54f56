// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings that are too small or full, or have no AUX area.
 */
#include <sys/prctl.h>

#include "record_assert.h"

RECORD_FIXTURE(small_ring) {
	bool backward;
};

FIXTURE_VARIANT_ADD(small_ring, forward) { false };
FIXTURE_VARIANT_ADD(small_ring, backward) { true };

/* A ring of one page, for records that are @excess bytes larger. */
static struct event *open_small_ring(struct __test_metadata *_metadata, bool backward,
				     int excess, bool overwrite)
{
	/* The header, size and dyn_size make up the rest. */
	unsigned int dump = getpagesize() + excess - 3 * 8;
	struct event *event;

	need_fake_stack(_metadata);
	if (getpagesize() + excess > RECORD_MAX_SIZE)
		SKIP_TEST("pages are too large for a record to exceed the ring");

	event = open_event(_metadata,
			   PAGE_FAULTS(.sample_type = PERF_SAMPLE_STACK_USER,
				       .sample_stack_user = dump,
				       .read_format = PERF_FORMAT_LOST,
				       .write_backward = backward),
			   NULL);
	map_ring(_metadata, event, 0, overwrite);

	return event;
}

TEST_F(small_ring, too_large_is_lost)
{
	const unsigned int excess[] = { 8, 4096 + 3 * 8 };

	for (int i = 0; i < ARRAY_SIZE(excess); i++) {
		struct burst burst = { .faults = 3 };
		struct event *event;

		event = open_small_ring(_metadata, variant->backward, excess[i], true);
		burst_run(&burst);
		assert_drained(_metadata, event);
		assert_lost(_metadata, event, burst.faults);
		event_close(event);
	}
}

TEST_F(small_ring, exact_fit_arrives)
{
	struct event *event = open_small_ring(_metadata, variant->backward, 0, true);
	struct burst burst = { .faults = 1 };

	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
	assert_lost(_metadata, event, 0);
}

/* There is room for the sample, but not for a PERF_RECORD_LOST as well. */
TEST_F(small_ring, exact_fit_after_loss)
{
	struct event *event = open_small_ring(_metadata, variant->backward, 0, true);
	struct burst burst = { .faults = 1 };

	lose_samples(_metadata, event, 2, false);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
	assert_lost(_metadata, event, 2);
}

/* The same in a writable ring, which is never filled to its last word. */
TEST_F(small_ring, writable_fit_after_loss)
{
	struct event *event = open_small_ring(_metadata, variant->backward, -8, false);
	struct burst burst = { .faults = 1 };

	lose_samples(_metadata, event, 2, false);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
	assert_lost(_metadata, event, 2);
}

RECORD_FIXTURE(after_lost) {
	bool backward;
};

FIXTURE_VARIANT_ADD(after_lost, forward) { false };
FIXTURE_VARIANT_ADD(after_lost, backward) { true };

static struct perf_event_attr with_all_ids(struct perf_event_attr attr, bool backward)
{
	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	attr.sample_id_all = 1;
	attr.write_backward = backward;

	return attr;
}

/* A child has written a PERF_RECORD_LOST for @nr records, and then two of @type. */
static void assert_unchanged_by_lost(struct __test_metadata *_metadata, struct event *event,
				     __u32 type, __u64 nr)
{
	struct record lost, first, second;

	if (event->attr.write_backward)
		take_record(_metadata, event, &second, type);
	take_record(_metadata, event, &lost, PERF_RECORD_LOST);
	take_record(_metadata, event, &first, type);
	if (!event->attr.write_backward)
		take_record(_metadata, event, &second, type);

	EXPECT_EQ(nr, lost.lost);
	EXPECT_EQ(event->id, lost.lost_id);
	EXPECT_EQ(event->id, lost.stream_id);
	EXPECT_EQ(first.time, lost.time);

	EXPECT_NE(event->id, second.stream_id);
	EXPECT_EQ(second.stream_id, first.stream_id);
	EXPECT_EQ(second.tid, first.tid);
	EXPECT_EQ(event->id, first.id);
}

TEST_F(after_lost, sample)
{
	struct perf_event_attr attr = with_all_ids(PAGE_FAULTS(.inherit = 1), variant->backward);
	struct event *event = open_mapped(_metadata, attr, 0);
	struct burst burst = { .faults = BURST_MAX_FAULTS, .in_child = true };
	__u64 fired = 0, arrived = 0;
	struct record rec;

	forbid_context_swap(_metadata);
	for (; fired * model_shape(event, 0).size <= event->ring_size; fired += burst.faults)
		burst_run(&burst);
	for (; event_next(event, &rec); arrived++)
		assert_sound(_metadata, &rec);

	burst.faults = 2;
	burst_run(&burst);
	assert_unchanged_by_lost(_metadata, event, PERF_RECORD_SAMPLE, fired - arrived);
}

static int rename_thrice(void *arg)
{
	struct event *event = arg;

	return ioctl(event->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1) ||
	       ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0) ||
	       prctl(PR_SET_NAME, "lost") ||
	       ioctl(event->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0) ||
	       prctl(PR_SET_NAME, "first") ||
	       prctl(PR_SET_NAME, "second") ||
	       ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

TEST_F(after_lost, side_band)
{
	struct perf_event_attr attr = with_all_ids(dummy_attr(true), variant->backward);
	struct event *event;

	attr.comm = 1;
	attr.disabled = 1;
	event = open_mapped(_metadata, attr, 0);
	forbid_context_swap(_metadata);

	run_in_child(rename_thrice, event);
	assert_unchanged_by_lost(_metadata, event, PERF_RECORD_COMM, 1);
}

RECORD_FIXTURE(no_aux_buffer) {};

TEST_F(no_aux_buffer, is_empty)
{
	struct burst burst = { .faults = 2 };
	struct event *event;

	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_AUX), 0);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
}

TEST_HARNESS_MAIN
