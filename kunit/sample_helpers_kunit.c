// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests: the perf_sample_save_*() helpers keep the rules of "Filling a
 * sample" in include/linux/perf_event.h.
 */
#include "sample_fixture.h"

static void save_other_ip(struct sample_test *t)
{
	perf_sample_save_ip(t->data, 1);
}

static void save_other_tid(struct sample_test *t)
{
	perf_sample_save_tid(t->data, 1, 2);
}

static void save_other_time(struct sample_test *t)
{
	perf_sample_save_time(t->data, 1);
}

static void save_other_addr(struct sample_test *t)
{
	perf_sample_save_addr(t->data, 0);
}

static void save_other_phys_addr(struct sample_test *t)
{
	perf_sample_save_phys_addr(t->data, 1);
}

static void save_other_weight(struct sample_test *t)
{
	perf_sample_save_weight(t->data, 1);
}

static void save_other_weight_struct(struct sample_test *t)
{
	perf_sample_save_weight_struct(t->data, 1, 0, 3);
}

static void save_other_data_src(struct sample_test *t)
{
	perf_sample_save_data_src(t->data, 1);
}

static void save_other_txn(struct sample_test *t)
{
	perf_sample_save_txn(t->data, 1);
}

static void save_other_callchain(struct sample_test *t)
{
	perf_sample_save_callchain(t->data, t->event, &t->regs);
}

static void save_other_raw_data(struct sample_test *t)
{
	static struct perf_raw_record empty;

	perf_sample_save_raw_data(t->data, t->event, &empty);
}

static void save_other_brstack(struct sample_test *t)
{
	static struct perf_branch_stack empty;

	perf_sample_save_brstack(t->data, t->event, &empty, NULL);
}

static void save_other_regs_user(struct sample_test *t)
{
	perf_sample_save_regs_user(t->data, t->event, &t->regs);
}

static void save_other_regs_intr(struct sample_test *t)
{
	perf_sample_save_regs_intr(t->data, t->event, &t->regs);
}

/* perf_test_fill() makes the first call of a helper, and @save_other the second. */
static const struct helper {
	const char *name;
	u64 field;
	sample_fn *save_other;
	bool takes_event;
} helpers[] = {
	{ "ip",			PERF_SAMPLE_IP,			save_other_ip },
	{ "tid",		PERF_SAMPLE_TID,		save_other_tid },
	{ "time",		PERF_SAMPLE_TIME,		save_other_time },
	{ "addr",		PERF_SAMPLE_ADDR,		save_other_addr },
	{ "phys_addr",		PERF_SAMPLE_PHYS_ADDR,		save_other_phys_addr },
	{ "weight",		PERF_SAMPLE_WEIGHT,		save_other_weight },
	{ "weight_struct",	PERF_SAMPLE_WEIGHT_STRUCT,	save_other_weight_struct },
	{ "data_src",		PERF_SAMPLE_DATA_SRC,		save_other_data_src },
	{ "txn",		PERF_SAMPLE_TRANSACTION,	save_other_txn },
	{ "callchain",		PERF_SAMPLE_CALLCHAIN,		save_other_callchain, true },
	{ "raw_data",		PERF_SAMPLE_RAW,		save_other_raw_data, true },
	{ "brstack",		PERF_SAMPLE_BRANCH_STACK,	save_other_brstack, true },
	{ "regs_user",		PERF_SAMPLE_REGS_USER,		save_other_regs_user, true },
	{ "regs_intr",		PERF_SAMPLE_REGS_INTR,		save_other_regs_intr, true },
};

KUNIT_ARRAY_PARAM_DESC(helper, helpers, name);

/* Run the driver's part alone, which writes nothing. */
static void only_fill(struct sample_test *t)
{
	perf_test_expect_begin(t);
	perf_test_expect_from(t, perf_test_fill);
}

static void saves_its_field_only(struct kunit *test)
{
	const struct helper *helper = test->param_value;
	struct sample_test *t = test->priv;
	u64 flags = helper->field;

	t->attr.sample_type = SAMPLE_ALL_FIELDS;
	if (helper->field == PERF_SAMPLE_WEIGHT_STRUCT)
		t->attr.sample_type ^= PERF_SAMPLE_WEIGHT_TYPE;
	t->supplied = helper->field;
	perf_test_open(t);
	perf_test_expect(t);

	if (flags & PERF_SAMPLE_WEIGHT_TYPE)
		flags = PERF_SAMPLE_WEIGHT_TYPE;
	only_fill(t);
	KUNIT_EXPECT_TRUE(test, perf_sample_has(t->data, helper->field));
	KUNIT_EXPECT_FALSE(test, perf_sample_has(t->data, ~(flags | PERF_SAMPLE_PERIOD)));
}

static void not_requested(struct kunit *test)
{
	const struct helper *helper = test->param_value;
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CGROUP;
	t->supplied = helper->field;
	t->save = helper->save_other;
	perf_test_open(t);
	perf_test_expect(t);

	only_fill(t);
	KUNIT_EXPECT_EQ(test, perf_sample_has(t->data, helper->field), !helper->takes_event);
}

static void saved_twice(struct kunit *test)
{
	const struct helper *helper = test->param_value;
	struct sample_test *t = test->priv;

	t->attr.sample_type = helper->field | PERF_SAMPLE_CGROUP;
	t->supplied = helper->field;
	t->save = helper->save_other;
	perf_test_open(t);

	if (helper->takes_event) {
		kunit_warning_suppress(test) {
			perf_test_expect_once(t, perf_test_write);
			if (IS_ENABLED(CONFIG_GENERIC_BUG))
				KUNIT_EXPECT_SUPPRESSED_WARNING_COUNT(test, 1);
		}
		return;
	}

	t->want = (struct sample_values) {
		.misc = t->want.misc, .cgroup = t->want.cgroup,
		.ip = 1, .pid = 1, .tid = 2, .time = 1, .addr = 0, .phys_addr = 1,
		.weight = 1, .weight_var1 = 1, .weight_var2 = 0, .weight_var3 = 3,
		.data_src = 1, .txn = 1,
	};
	perf_test_expect(t);
}

static void init_with_addr(struct sample_test *t)
{
	perf_sample_data_init(t->data, t->in.addr, t->in.period);
}

static void init_forgets_the_last_sample(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = SAMPLE_ALL_FIELDS;
	t->supplied = PERF_SAMPLE_ADDR;
	perf_test_open(t);

	t->supplied = ~0ULL;
	t->save = init_with_addr;
	perf_test_expect(t);
}

static void save_short_weight(struct sample_test *t)
{
	perf_sample_save_weight(t->data, t->in.weight_var1);
}

static void short_weight_suits_the_struct(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT;
	t->save = save_short_weight;
	perf_test_open(t);
	t->want.weight_var1 = t->in.weight_var1;
	perf_test_expect(t);
}

static void mark_read_keeps_the_counts(struct kunit *test)
{
	struct sample_test *t = test->priv;
	u64 read_by_core;

	t->attr.sample_type = PERF_SAMPLE_READ;
	t->attr.read_format = PERF_FORMAT_GROUP;
	t->in.read.nr = 2;
	perf_test_open(t);
	perf_test_expect(t);
	read_by_core = local64_read(&t->others[1]->count);

	t->supplied = PERF_SAMPLE_READ;
	perf_test_open(t);
	perf_test_expect(t);
	KUNIT_EXPECT_NE(test, local64_read(&t->others[1]->count), read_by_core);
}

/* The chain is in a per-CPU buffer, which the next sample may reuse. */
static void unwind_and_write(struct sample_test *t)
{
	struct perf_callchain_entry *chain;

	memset(&t->regs, 0, sizeof(t->regs));
	perf_fetch_caller_regs(&t->regs);
	perf_sample_data_init(t->data, 0, t->in.period);
	perf_sample_save_callchain(t->data, t->event, &t->regs);

	chain = t->data->callchain;
	memcpy(t->callchain, chain, struct_size(chain, ip, chain->nr));
	t->want.callchain.ips = t->callchain->ip;
	t->want.callchain.nr = chain->nr;
	t->want.misc = perf_misc_flags(t->event, &t->regs);
	perf_test_encode(perf_test_expect_begin(t), &t->attr, &t->want);

	t->err = perf_event_output(t->event, t->data, &t->regs);
}

static void callchain_of_the_kernel(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_DATA_SRC;
	t->attr.exclude_callchain_kernel = 0;
	perf_test_open(t);
	perf_test_expect_from(t, unwind_and_write);

	if (user_mode(&t->regs))
		kunit_skip(test, "perf_fetch_caller_regs() is not implemented");
	KUNIT_ASSERT_GE(test, t->callchain->nr, 1);
	KUNIT_EXPECT_EQ(test, t->callchain->ip[0], (u64)PERF_CONTEXT_KERNEL);
}

static const struct branch_form {
	const char *name;
	u64 type;
} branch_forms[] = {
	{ "plain" },
	{ "hw_idx", PERF_SAMPLE_BRANCH_HW_INDEX },
	{ "counters", PERF_SAMPLE_BRANCH_COUNTERS },
	{ "hw_idx and counters", PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS },
};

KUNIT_ARRAY_PARAM_DESC(branch_form, branch_forms, name);

static void open_branches(struct sample_test *t, u64 supplied)
{
	const struct branch_form *form = t->test->param_value;

	t->attr.sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_DATA_SRC;
	t->attr.branch_sample_type = form->type;
	t->supplied = supplied;
	perf_test_open(t);
}

static void brstack_of_each_depth(struct kunit *test)
{
	struct sample_test *t = test->priv;

	/* Up to the event's limit, and beyond. */
	t->attr.sample_max_stack = 4;
	for (t->in.branches.nr = 0; t->in.branches.nr <= 6; t->in.branches.nr++) {
		open_branches(t, PERF_SAMPLE_BRANCH_STACK);
		perf_test_expect(t);
	}
}

/* As kernel.perf_event_max_stack leaves it when that is 0. */
static void max_stack_of_0_keeps_all_branches(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	t->supplied = PERF_SAMPLE_BRANCH_STACK;
	t->in.branches.nr = 8;
	t->attr.sample_max_stack = 8;
	perf_test_open(t);
	t->event->attr.sample_max_stack = 0;
	perf_test_expect(t);
}

/* The attributes alone tell the reader whether hw_idx and the counters are there. */
static void unsaved_brstack_has_hw_idx(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_branches(t, 0);
	perf_test_expect(t);
}

static void unsaved_branch_counters_are_zeros(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->in.branches.counters = NULL;
	open_branches(t, PERF_SAMPLE_BRANCH_STACK);
	perf_test_expect(t);
}

static void save_same_brstack(struct sample_test *t)
{
	perf_sample_save_brstack(t->data, t->event, t->branches, NULL);
}

/* A driver reads one stack for all the events that overflow together. */
static void shared_brstack_is_not_shortened(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	t->supplied = PERF_SAMPLE_BRANCH_STACK;
	t->in.branches.nr = 8;
	t->attr.sample_max_stack = 2;
	perf_test_open(t);
	perf_test_expect(t);

	t->attr.sample_max_stack = 8;
	perf_test_open(t);
	t->supplied = 0;
	t->save = save_same_brstack;
	perf_test_expect(t);
}

static struct kunit_case sample_helpers_cases[] = {
	KUNIT_CASE_PARAM(saves_its_field_only, helper_gen_params),
	KUNIT_CASE_PARAM(not_requested, helper_gen_params),
	KUNIT_CASE_PARAM(saved_twice, helper_gen_params),
	KUNIT_CASE(init_forgets_the_last_sample),
	KUNIT_CASE(short_weight_suits_the_struct),
	KUNIT_CASE(mark_read_keeps_the_counts),
	KUNIT_CASE(callchain_of_the_kernel),
	KUNIT_CASE_PARAM(brstack_of_each_depth, branch_form_gen_params),
	KUNIT_CASE_PARAM(unsaved_brstack_has_hw_idx, branch_form_gen_params),
	KUNIT_CASE_PARAM(unsaved_branch_counters_are_zeros, branch_form_gen_params),
	KUNIT_CASE(shared_brstack_is_not_shortened),
	KUNIT_CASE(max_stack_of_0_keeps_all_branches),
	{}
};

static struct kunit_suite sample_helpers_suite = {
	.name		= "perf_sample_helpers",
	.suite_init	= perf_test_suite_init,
	.suite_exit	= perf_test_suite_exit,
	.init		= perf_test_init,
	.test_cases	= sample_helpers_cases,
};

kunit_test_suite(sample_helpers_suite);
