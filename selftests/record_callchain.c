// SPDX-License-Identifier: GPL-2.0-only
/*
 * Callchains at the limits that the sysctls set.
 *
 * The cases change a sysctl, so they run only with PERF_CHANGE_SYSCTL=1.
 * huge_max_stack makes a kernel with the fault WARN: "-F huge_max_stack" leaves
 * it out.
 */
#include <sys/utsname.h>

#include "record_assert.h"

static void set_max_stack(struct __test_metadata *_metadata, long value)
{
	int error;

	need_fake_stack(_metadata);
	if (sysctl_veto())
		SKIP_TEST("%s", sysctl_veto());
	error = sysctl_set(MAX_STACK_PATH, value);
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

/* Returns NULL if the kernel has no memory for callchains of that depth. */
static struct event *open_with_max_stack(struct __test_metadata *_metadata, long max_stack)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN);
	struct event *event;
	int error;

	set_max_stack(_metadata, max_stack);
	event = event_open(&attr, 0, -1, NULL);
	error = event ? 0 : errno;
	skip_if_denied(_metadata, error);
	ASSERT_TRUE(event || error == ENOMEM)
		TH_LOG("perf_event_open: %s", strerror(error));

	return event;
}

/* The default for sample_max_stack is more than its 16 bits can hold. */
RECORD_FIXTURE(large_max_stack) {
	long max_stack;
};

FIXTURE_VARIANT_ADD(large_max_stack, 65536) { 65536 };
FIXTURE_VARIANT_ADD(large_max_stack, 65540) { 65540 };

TEST_F(large_max_stack, keeps_frames)
{
	struct event *event = open_with_max_stack(_metadata, variant->max_stack);
	struct burst burst = { .faults = 1, .depth = 20 };

	if (!event)
		SKIP_TEST("no memory for the callchain buffers");

	map_ring(_metadata, event, 0, false);
	burst_run(&burst);
	assert_samples(_metadata, event, &burst);
}

RECORD_FIXTURE(huge_max_stack) {};

/* The sysctl's maximum may give ENOMEM. The fixture fails for the warning. */
TEST_F(huge_max_stack, does_not_warn)
{
	if (!warnings_visible())
		SKIP_TEST("needs root to read /dev/kmsg");

	open_with_max_stack(_metadata, 640 * 1024);
	if (!warnings_seen()->own && kernel_has_warned())
		SKIP_TEST("the warning comes once per boot, and the kernel has warned before");
}

/* The marker of a deferred callchain takes the last context that is allowed. */
RECORD_FIXTURE(last_context) {
	bool in_kernel;
};

FIXTURE_VARIANT_ADD(last_context, user) { false };
FIXTURE_VARIANT_ADD(last_context, kernel) { true };

TEST_F(last_context, marker_has_cookie)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN);
	char *page = fresh_pages(1);
	struct event *event;
	struct record rec;
	__u64 cookie;
	int error;

	if (!attr_defer_callchains(&attr))
		SKIP_TEST("built with headers that cannot defer callchains");
	if (sysctl_veto())
		SKIP_TEST("%s", sysctl_veto());
	error = sysctl_set(MAX_CONTEXTS_PATH, 1 + variant->in_kernel);
	if (error)
		SKIP_TEST("cannot set " MAX_CONTEXTS_PATH ": %s", strerror(error));

	attr.exclude_kernel = !variant->in_kernel;
	attr.exclude_user = variant->in_kernel;
	event = open_mapped(_metadata, attr, 0);
	events_switch(true);
	if (variant->in_kernel)
		uname((void *)page);
	else
		*(volatile char *)page = 1;
	events_switch(false);

	take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
	ASSERT_NE(0, rec.nr_ips);
	cookie = rec.ips[rec.nr_ips - 1];
	ASSERT_NE(PERF_CONTEXT_USER_DEFERRED, cookie);
	if (rec.nr_ips < 2 || rec.ips[rec.nr_ips - 2] != PERF_CONTEXT_USER_DEFERRED)
		SKIP_TEST("the kernel lacks deferred callchains");

	take_record(_metadata, event, &rec, PERF_RECORD_CALLCHAIN_DEFERRED);
	EXPECT_EQ(cookie, rec.cookie);
}

TEST_HARNESS_MAIN
