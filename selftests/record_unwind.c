// SPDX-License-Identifier: GPL-2.0-only
/*
 * The walk of a user stack ends at sample_max_stack, even if no frame is stored
 * because the marker of its context did not fit.
 *
 * A breakpoint shows which frames the kernel reads. The stack has an end, so a
 * kernel with the fault does not hang. Needs PERF_CHANGE_SYSCTL=1.
 */
#include "record_source.h"

#define MAX_STACK	64
#define DEPTH		2000

/* Frames are two words. */
#define FAR_FRAME	(10 * MAX_STACK * 2 * sizeof(long))

RECORD_FIXTURE(full_contexts) {
	bool	in_kernel;	/* whose marker then takes the one context that is allowed */
};

FIXTURE_VARIANT_ADD(full_contexts, none_allowed) { false };
FIXTURE_VARIANT_ADD(full_contexts, kernel_has_last) { true };

/* Sample a fault on the fake stack. Returns whether the kernel read it at @offset. */
static bool walk_reaches(struct __test_metadata *_metadata, struct perf_event_attr attr,
			 unsigned long offset, struct record *rec)
{
	struct perf_event_attr watch = SOURCE(SOURCE_BREAKPOINT, .disabled = 1);
	struct burst burst = { .faults = 1, .depth = DEPTH };
	struct event *sampler, *breakpoint;
	__u64 reads;

	/* Without events, to learn where the stack is */
	burst_run(&burst);

	watch.bp_type = HW_BREAKPOINT_RW;
	watch.bp_addr = burst.sp + offset;
	watch.exclude_kernel = 0;
	breakpoint = open_event(_metadata, watch, NULL);
	sampler = open_mapped(_metadata, attr, 0);

	burst_run(&burst);
	reads = read_count(_metadata, breakpoint);
	take_record(_metadata, sampler, rec, PERF_RECORD_SAMPLE);
	events_close();

	return reads;
}

TEST_F(full_contexts, bound_the_walk)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN,
						  .sample_max_stack = MAX_STACK);
	struct record rec;
	int error;

	if (!HAVE_FAKE_STACK)
		SKIP_TEST("cannot fake a stack on this architecture");
	if (sysctl_veto())
		SKIP_TEST("%s", sysctl_veto());
	need_source(_metadata, SOURCE_BREAKPOINT);

	if (variant->in_kernel) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint_id("exceptions/page_fault_user");
		attr.exclude_kernel = 0;
		if (attr.config == -1ULL)
			SKIP_TEST("needs root, and the tracepoint exceptions:page_fault_user");
	}

	if (!walk_reaches(_metadata, attr, 0, &rec))
		SKIP_TEST("needs a breakpoint that sees the kernel read user memory");
	ASSERT_FALSE(walk_reaches(_metadata, attr, FAR_FRAME, &rec));

	error = sysctl_set(MAX_CONTEXTS_PATH, variant->in_kernel);
	if (error)
		SKIP_TEST("cannot set " MAX_CONTEXTS_PATH ": %s", strerror(error));

	EXPECT_FALSE(walk_reaches(_metadata, attr, FAR_FRAME, &rec))
		TH_LOG("the kernel walked far beyond sample_max_stack");

	/* What did fit is still there. */
	if (variant->in_kernel) {
		ASSERT_GE(rec.nr_ips, 2);
		EXPECT_EQ(PERF_CONTEXT_KERNEL, rec.ips[0]);
	} else {
		EXPECT_EQ(0, rec.nr_ips);
	}
}

TEST_HARNESS_MAIN
