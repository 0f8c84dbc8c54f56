/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Helpers for the tests that know each record that a ring must hold.
 */
#ifndef RECORD_ASSERT_H
#define RECORD_ASSERT_H

#include "record_harness.h"

static inline void need_fake_stack(struct __test_metadata *_metadata)
{
	if (!HAVE_FAKE_STACK)
		SKIP_TEST("cannot fake a stack on this architecture");
}

static inline void assert_drained(struct __test_metadata *_metadata, struct event *event)
{
	struct record rec;

	ASSERT_FALSE(event_next(event, &rec))
		TH_LOG("a record too many: type %u, size %u %s",
		       rec.header.type, rec.header.size, rec.error);
}

/* The ring holds the right sample for each fault of @burst, and nothing else. */
static inline void assert_samples(struct __test_metadata *_metadata, struct event *event,
				  const struct burst *burst)
{
	struct record rec;

	for (unsigned int i = 0; i < burst->faults; i++) {
		take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
		model_check_sample(&rec, event, burst,
				   event->attr.write_backward ? burst->faults - 1 - i : i);
		assert_sound(_metadata, &rec);
	}
	assert_drained(_metadata, event);
}

static inline void assert_lost(struct __test_metadata *_metadata, struct event *event, __u64 lost)
{
	struct record rec;

	event_read(event, &rec);
	assert_sound(_metadata, &rec);
	ASSERT_EQ(lost, read_entry(&rec.read, 0).lost);
}

/* Make @event lose @nr samples, as if its ring were full. */
static inline void lose_samples(struct __test_metadata *_metadata, struct event *event,
				unsigned int nr, bool in_child)
{
	struct burst burst = { .faults = nr, .in_child = in_child };

	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	burst_run(&burst);
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
}

#endif /* RECORD_ASSERT_H */
