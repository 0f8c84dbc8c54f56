/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Part of record_faults.c: callchains under a raised kernel.perf_event_max_stack.
 */

static void set_max_stack(struct __test_metadata *_metadata, long value)
{
	int error;

	need_fake_stack(_metadata);
	error = max_stack_set(value);
	if (error)
		SKIP_TEST("cannot set kernel.perf_event_max_stack: %s", strerror(error));
}

RECORD_FIXTURE(deep_callchain) {
	unsigned int	depth, siblings;
	__u64		fields;
};

FIXTURE_VARIANT_ADD(deep_callchain, alone) { .depth = 9000 };

/* With the header, nr, the context and the ip, one word more than fits. */
FIXTURE_VARIANT_ADD(deep_callchain, one_too_many) { .depth = RECORD_MAX_SIZE / 8 - 3 };

FIXTURE_VARIANT_ADD(deep_callchain, group_read) {
	.depth = 7000, .siblings = 680, .fields = PERF_SAMPLE_READ,
};

FIXTURE_VARIANT_ADD(deep_callchain, regs_intr) {
	.depth = 8180, .fields = PERF_SAMPLE_REGS_INTR,
};

/* The dump goes, and that is not enough. */
FIXTURE_VARIANT_ADD(deep_callchain, stack) {
	.depth = 9000, .fields = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC,
};

/* Part of the dump goes, and the callchain stays whole. */
FIXTURE_VARIANT_ADD(deep_callchain, stack_goes_first) {
	.depth = 8000, .fields = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR,
};

TEST_F(deep_callchain, is_shortened)
{
	struct burst burst = { .faults = 2, .depth = variant->depth };
	struct event *event;

	set_max_stack(_metadata, variant->depth + 1);
	event = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN | variant->fields,
					.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
						       PERF_FORMAT_LOST,
					.sample_stack_user = 8192,
					.sample_regs_intr = REGS_MASK),
			    LARGE_RING);
	add_siblings(_metadata, event, variant->siblings);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
}

/* Returns false if the kernel has no memory for callchains of that depth. */
static bool sample_with_max_stack(struct __test_metadata *_metadata, long max_stack)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN);
	struct burst burst = { .faults = 1, .depth = 20 };
	struct event *event;

	set_max_stack(_metadata, max_stack);
	event = event_open(&attr, 0, -1, NULL);
	if (!event) {
		int error = errno;

		skip_if_denied(_metadata, error);
		ASSERT_EQ(ENOMEM, error);
		return false;
	}

	map_ring(_metadata, event, 0, false);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);

	return true;
}

/* The default for sample_max_stack is more than its 16 bits can hold. */
RECORD_FIXTURE(large_max_stack) {
	long max_stack;
};

FIXTURE_VARIANT_ADD(large_max_stack, 65536) { 65536 };
FIXTURE_VARIANT_ADD(large_max_stack, 65540) { 65540 };

TEST_F(large_max_stack, keeps_frames)
{
	if (!sample_with_max_stack(_metadata, variant->max_stack))
		SKIP_TEST("no memory for the callchain buffers");
}

RECORD_FIXTURE(huge_max_stack) {};

/* The sysctl's maximum may give ENOMEM. The fixture looks for the warning. */
TEST_F(huge_max_stack, does_not_warn)
{
	if (warnings_before < 0)
		SKIP_TEST("cannot read " WARN_COUNT_PATH);

	sample_with_max_stack(_metadata, 640 * 1024);
}
