// SPDX-License-Identifier: GPL-2.0-only
/*
 * For a kernel with the field PERF_SAMPLE_NEW, which holds NEW_VALUE and stands
 * just before PERF_SAMPLE_AUX.
 */
#include "record_harness.h"

RECORD_FIXTURE(new_field) {
	__u64	others;
};

FIXTURE_VARIANT_ADD(new_field, alone) { 0 };
FIXTURE_VARIANT_ADD(new_field, with_fixed) { PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME };
FIXTURE_VARIANT_ADD(new_field, before_aux) { PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX };

/* The dump is shortened to leave room for the field. */
FIXTURE_VARIANT_ADD(new_field, after_full_stack) { PERF_SAMPLE_STACK_USER };

TEST_F(new_field, is_in_its_place)
{
	struct burst burst = { .faults = 1 };
	bool has_aux = variant->others & PERF_SAMPLE_AUX;
	static __u64 words[RECORD_MAX_SIZE / 8];
	struct perf_event_header header;
	struct event *event;
	struct record rec;
	size_t at;

	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_NEW | variant->others,
					.sample_stack_user = RECORD_MAX_SIZE),
			    LARGE_RING);
	burst_run(&burst);
	ASSERT_NE(0, event->page->data_head);

	memcpy(words, (char *)event->page + event->page->data_offset, sizeof(words));
	memcpy(&header, words, sizeof(header));
	ASSERT_EQ(header.size, event->page->data_head);

	at = header.size / 8 - 1 - has_aux;
	ASSERT_EQ(NEW_VALUE, words[at]);

	/* Without that word, it is a record that the strict reader knows. */
	memmove(&words[at], &words[at + 1], has_aux * 8);
	header.size -= 8;
	memcpy(words, &header, sizeof(header));
	record_parse(&rec, &event->attr, words);
	assert_sound(_metadata, &rec);
}

TEST_HARNESS_MAIN
