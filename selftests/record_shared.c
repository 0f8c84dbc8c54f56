// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events on one software counter. Each must get the record that it would get
 * alone.
 */
#include "record_assert.h"

RECORD_FIXTURE(shared_counter) {
	struct perf_event_attr attr[2];
};

FIXTURE_VARIANT_ADD(shared_counter, id) {{
	{ .sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER },
	{ .sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER },
}};

FIXTURE_VARIANT_ADD(shared_counter, stream_id) {{
	{ .sample_type = PERF_SAMPLE_STREAM_ID },
	{ .sample_type = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_TID },
}};

FIXTURE_VARIANT_ADD(shared_counter, clock) {{
	{ .sample_type = PERF_SAMPLE_TIME, .use_clockid = 1, .clockid = CLOCK_MONOTONIC },
	{ .sample_type = PERF_SAMPLE_TIME, .use_clockid = 1, .clockid = CLOCK_REALTIME },
}};

FIXTURE_VARIANT_ADD(shared_counter, one_callchain) {{
	{ .sample_type = PERF_SAMPLE_IP },
	{ .sample_type = PERF_SAMPLE_CALLCHAIN },
}};

FIXTURE_VARIANT_ADD(shared_counter, max_stack) {{
	{ .sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 2 },
	{ .sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 8 },
}};

FIXTURE_VARIANT_ADD(shared_counter, exclude_callchain) {{
	{ .sample_type = PERF_SAMPLE_CALLCHAIN, .exclude_callchain_user = 1 },
	{ .sample_type = PERF_SAMPLE_CALLCHAIN },
}};

FIXTURE_VARIANT_ADD(shared_counter, regs_user) {{
	{ .sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = 1 },
	{ .sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = REGS_MASK },
}};

FIXTURE_VARIANT_ADD(shared_counter, regs_intr) {{
	{ .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1 },
	{ .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = REGS_MASK },
}};

FIXTURE_VARIANT_ADD(shared_counter, stack_size) {{
	{ .sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 64 },
	{ .sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 4096 },
}};

FIXTURE_VARIANT_ADD(shared_counter, empty_fields) {{
	{ .sample_type = PERF_SAMPLE_ADDR },
	{ .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_AUX },
}};

TEST_F(shared_counter, as_if_alone)
{
	if (variant->attr[1].sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		need_fake_stack(_metadata);

	/* Let each of the two be the one that the kernel handles first. */
	for (int first = 0; first < 2; first++) {
		struct burst burst = { .faults = 3, .depth = 20 };
		struct event *a, *b;

		a = open_mapped(_metadata, page_faults(variant->attr[first]), 32768);
		b = open_mapped(_metadata, page_faults(variant->attr[!first]), 32768);
		burst_run(&burst);
		assert_samples(_metadata, a, &burst);
		assert_samples(_metadata, b, &burst);
		events_close();
	}
}

RECORD_FIXTURE(shared_switches) {};

/* A counter that fires in the scheduler, with registers of the kernel's. */
TEST_F(shared_switches, as_if_alone)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN,
		.disabled	= 1,
	};
	struct event *events[3];
	struct record rec;

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		attr.sample_max_stack = 1 + i;
		events[i] = open_mapped(_metadata, attr, 32768);
	}

	events_switch(true);
	usleep(20000);
	events_switch(false);

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		take_record(_metadata, events[i], &rec, PERF_RECORD_SAMPLE);
		do {
			assert_sound(_metadata, &rec);
			ASSERT_EQ(events[i]->id, rec.id);
		} while (event_next(events[i], &rec));
	}
}

TEST_HARNESS_MAIN
