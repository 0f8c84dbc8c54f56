// SPDX-License-Identifier: GPL-2.0-only
/*
 * For a kernel with a PERF_RECORD_NEW after each COMM record, and with the field
 * PERF_SAMPLE_NEW just before PERF_SAMPLE_AUX: a count, which is attr.config2,
 * and as many words from NEW_VALUE on.
 */
#include <sys/prctl.h>

#include "record_harness.h"

RECORD_FIXTURE(new_field) {
	__u64	nr;
	__u64	others;
};

FIXTURE_VARIANT_ADD(new_field, empty) { 0 };
FIXTURE_VARIANT_ADD(new_field, with_fixed) { 3, PERF_SAMPLE_IP | PERF_SAMPLE_TID };
FIXTURE_VARIANT_ADD(new_field, before_aux) { 1, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX };
FIXTURE_VARIANT_ADD(new_field, across_pages) { 1500, PERF_SAMPLE_TIME | PERF_SAMPLE_AUX };

/* The dump is shortened to leave room for the field. */
FIXTURE_VARIANT_ADD(new_field, after_full_stack) { 100, PERF_SAMPLE_STACK_USER };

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
					.config2 = variant->nr,
					.sample_stack_user = RECORD_MAX_SIZE),
			    LARGE_RING);
	burst_run(&burst);
	ASSERT_NE(0, event->page->data_head);

	memcpy(words, (char *)event->page + event->page->data_offset, sizeof(words));
	memcpy(&header, words, sizeof(header));
	ASSERT_EQ(header.size, event->page->data_head);

	at = header.size / 8 - has_aux - variant->nr - 1;
	ASSERT_EQ(variant->nr, words[at]);
	for (__u64 i = 0; i < variant->nr; i++)
		ASSERT_EQ(NEW_VALUE + i, words[at + 1 + i]);

	/* Without the field, it is a record that the strict reader knows. */
	memmove(&words[at], &words[at + 1 + variant->nr], has_aux * 8);
	header.size -= (1 + variant->nr) * 8;
	memcpy(words, &header, sizeof(header));
	record_parse(&rec, &event->attr, words);
	assert_sound(_metadata, &rec);
}

RECORD_FIXTURE(new_record) {};

TEST_F(new_record, has_size_padding_and_trailer)
{
	struct perf_event_attr attr = dummy_attr(false);
	const struct {
		struct perf_event_header header;
		__u64 value;
		char name[16];
		__u32 pid, tid;
	} expected = {
		{ PERF_RECORD_NEW, 0, sizeof(expected) }, NEW_VALUE, "nine long",
		getpid(), getpid(),
	};
	struct event *event;
	struct record rec;

	attr.comm = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID;
	event = open_mapped(_metadata, attr, 0);
	ASSERT_EQ(0, prctl(PR_SET_NAME, expected.name));

	take_record(_metadata, event, &rec, PERF_RECORD_COMM);
	ASSERT_EQ(rec.header.size + sizeof(expected), event->page->data_head);
	EXPECT_EQ(0, memcmp((char *)event->page + event->page->data_offset + rec.header.size,
			    &expected, sizeof(expected)));
}

TEST_HARNESS_MAIN
