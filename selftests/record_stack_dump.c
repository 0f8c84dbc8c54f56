// SPDX-License-Identifier: GPL-2.0-only
/*
 * User stack dumps that fill the record, are empty, or end at the top of the
 * address space.
 *
 * stack_top makes a kernel with the fault WARN: "-F stack_top" leaves it out.
 */
#include "record_assert.h"

RECORD_FIXTURE(full_stack) {
	__u64	fields;
	__u32	size;
};

FIXTURE_VARIANT_ADD(full_stack, alone) { 0, RECORD_MAX_SIZE };

/* What "perf record --call-graph dwarf,65528" asks for. */
FIXTURE_VARIANT_ADD(full_stack, dwarf) {
	PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
	PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_DATA_SRC,
	RECORD_MAX_SIZE
};

FIXTURE_VARIANT_ADD(full_stack, regs_intr) { PERF_SAMPLE_REGS_INTR, RECORD_MAX_SIZE };
FIXTURE_VARIANT_ADD(full_stack, aux) { PERF_SAMPLE_AUX, RECORD_MAX_SIZE };

/* The dump fits until the registers are added. */
FIXTURE_VARIANT_ADD(full_stack, nearly_full) { PERF_SAMPLE_REGS_INTR, RECORD_MAX_SIZE - 32 };

FIXTURE_VARIANT_ADD(full_stack, many_fields) {
	PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
	PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_REGS_INTR |
	PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX,
	RECORD_MAX_SIZE
};

TEST_F(full_stack, is_shortened)
{
	struct burst burst = { .faults = 2, .depth = 10 };
	struct event *event;

	need_fake_stack(_metadata);
	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_STACK_USER | variant->fields,
					.sample_stack_user = variant->size,
					.sample_regs_user = REGS_MASK,
					.sample_regs_intr = REGS_MASK),
			    LARGE_RING);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
}

/* Fault with the stack pointer at @sp, and expect a dump of @expected bytes. */
static void assert_dump_size(struct __test_metadata *_metadata, __u32 requested,
			     unsigned long sp, __u64 expected)
{
	struct burst burst = { .faults = 2, .own_sp = true, .sp = sp };
	struct event *event;
	struct record rec;

	/* The registers come after the dump, so they show whether it ends where it says. */
	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_STACK_USER |
						       PERF_SAMPLE_REGS_INTR,
					.sample_stack_user = requested,
					.sample_regs_intr = REGS_MASK),
			    32768);
	burst_run(&burst);

	for (unsigned int i = 0; i < burst.faults; i++) {
		take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
		ASSERT_EQ(expected, rec.stack_size);
		ASSERT_EQ(sp, sample_reg(&rec.regs_intr, REG_NR_SP));
		ASSERT_TRUE(is_fault_ip(sample_reg(&rec.regs_intr, REG_NR_IP)));
	}
	assert_drained(_metadata, event);
}

RECORD_FIXTURE(empty_stack) {
	__u32		size;
	unsigned long	sp;
};

FIXTURE_VARIANT_ADD(empty_stack, size_zero) { 0, 0x100000 };
FIXTURE_VARIANT_ADD(empty_stack, sp_zero) { 8192, 0 };
FIXTURE_VARIANT_ADD(empty_stack, sp_above_task_size) { 8192, -16UL };

TEST_F(empty_stack, is_one_word)
{
	need_fake_stack(_metadata);
	assert_dump_size(_metadata, variant->size, variant->sp, 0);
}

/* TASK_SIZE is the lowest page boundary at which there is no stack to dump. */
static unsigned long find_task_size(struct __test_metadata *_metadata)
{
	unsigned long page_size = getpagesize();
	unsigned long below = 1, above = -1UL / page_size;
	struct event *event;
	struct record rec;

	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_STACK_USER,
					.sample_stack_user = 8),
			    0);

	while (above - below > 1) {
		unsigned long middle = below + (above - below) / 2;
		struct burst burst = { .faults = 1, .own_sp = true, .sp = middle * page_size };

		burst_run(&burst);
		take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
		if (rec.stack_size)
			below = middle;
		else
			above = middle;
	}
	event_close(event);

	return above * page_size;
}

RECORD_FIXTURE(stack_top) {
	unsigned int distance;
};

FIXTURE_VARIANT_ADD(stack_top, 7_bytes) { 7 };
FIXTURE_VARIANT_ADD(stack_top, 100_bytes) { 100 };
FIXTURE_VARIANT_ADD(stack_top, 8191_bytes) { 8191 };

TEST_F(stack_top, is_aligned)
{
	need_fake_stack(_metadata);
	assert_dump_size(_metadata, 8192, find_task_size(_metadata) - variant->distance,
			 variant->distance & ~7);
}

TEST_HARNESS_MAIN
