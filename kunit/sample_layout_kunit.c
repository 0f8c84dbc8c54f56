// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests: a record has the fields that the UAPI header gives it, wherever
 * in the ring it lies.
 */
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include "../ring.h"
#include "sample_fixture.h"

static unsigned int seed = 1;
module_param(seed, uint, 0644);
MODULE_PARM_DESC(seed, "Seed of the first random combination");

static unsigned int rounds = 1000;
module_param(rounds, uint, 0644);
MODULE_PARM_DESC(rounds, "Number of random combinations");

/* Bit by bit, so that a field which the encoder does not know yet fails. */
static const void *field_gen_params(struct kunit *test, const void *prev, char *desc)
{
	unsigned long field = prev ? (unsigned long)prev << 1 : 1;

	snprintf(desc, KUNIT_PARAM_DESC_SIZE, "sample_type %#lx", field);
	return field < PERF_SAMPLE_MAX ? (void *)field : NULL;
}

static void each_field_alone(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = (unsigned long)test->param_value;
	perf_test_open(t);
	perf_test_expect(t);

	t->supplied = ~0ULL;
	perf_test_open(t);
	perf_test_expect(t);
}

static void no_field(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_open(t);
	perf_test_expect(t);
}

static void each_read_format(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_DATA_SRC;

	for (u64 format = 0; format < PERF_FORMAT_MAX; format++) {
		snprintf(t->context, sizeof(t->context), "read_format %#llx", format);
		t->attr.read_format = format;

		/* Alone, and at each place in a group. */
		for (int nr = 1; nr <= 3; nr += 2) {
			for (int self = 0; self < nr; self++) {
				t->in.read.nr = nr;
				t->in.read.self = self;
				t->inherited = self == 1;
				perf_test_open(t);
				perf_test_expect(t);
			}
		}
	}
}

static void each_raw_size(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC;
	t->supplied = PERF_SAMPLE_RAW;

	/* The page ends after 12 bytes of the data. */
	t->start = PAGE_SIZE - 24;
	for (int size = 0; size <= 24; size++) {
		t->in.raw.size = size;
		perf_test_open(t);

		for (int cut = 0; cut <= size; cut++) {
			snprintf(t->context, sizeof(t->context), "size %d, cut %d", size, cut);
			t->raw_cut[0] = cut / 2;
			t->raw_cut[1] = cut;
			perf_test_expect(t);
		}
	}
}

static void ask_for_simd(struct sample_test *t)
{
	t->attr.sample_simd_regs_enabled = 1;
	t->attr.sample_simd_vec_reg_qwords = 2;
	t->attr.sample_simd_pred_reg_qwords = 1;
	t->attr.sample_simd_vec_reg_user = BIT_ULL(0) | BIT_ULL(63);
	t->attr.sample_simd_vec_reg_intr = 0x7;
	t->attr.sample_simd_pred_reg_user = BIT(31);
	t->attr.sample_simd_pred_reg_intr = 0xf;
}

static void simd_registers(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP;
	ask_for_simd(t);
	perf_test_open(t);
	perf_test_expect(t);

	/* Nothing but the counts and the widths. */
	t->attr.sample_regs_user = 0;
	t->attr.sample_simd_vec_reg_user = 0;
	t->attr.sample_simd_pred_reg_user = 0;
	perf_test_open(t);
	perf_test_expect(t);

	/* The masks mean nothing without the switch. */
	t->attr.sample_simd_regs_enabled = 0;
	perf_test_open(t);
	perf_test_expect(t);
}

static void absent_registers(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			      PERF_SAMPLE_REGS_INTR;
	t->attr.exclude_kernel = 1;
	ask_for_simd(t);
	perf_test_set_mode(t, &t->regs, false);
	perf_test_open(t);
	perf_test_expect(t);

	/* The header, and a zero for each field. */
	KUNIT_EXPECT_EQ(test, t->expected.len, 4 * sizeof(u64));
}

static void stack_ends_early(struct kunit *test)
{
	struct sample_test *t = test->priv;
	unsigned long sp = t->stack + SAMPLE_STACK_SIZE - 512;
	struct perf_output_handle probe = { .addr = t->seen, .size = PAGE_SIZE };

	perf_test_need_stack(t);
	t->attr.sample_type = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
	t->attr.sample_stack_user = 2048;
	perf_test_set_sp(&t->regs, sp);
	perf_test_open(t);

	/* A copy from userspace may give up some bytes before the fault. */
	t->want.stack.valid = 2048 - __output_copy_user(&probe, (void *)sp, 2048);
	KUNIT_ASSERT_GT(test, t->want.stack.valid, 256);
	KUNIT_ASSERT_LE(test, t->want.stack.valid, 512);
	perf_test_expect(t);

	/* What is skipped crosses a page. */
	t->start = PAGE_SIZE - 1024;
	perf_test_expect(t);
}

/* The core derives these from fields that the event did not ask for. */
static void fields_that_need_others(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE |
			      PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_STACK_USER;
	t->supplied = PERF_SAMPLE_ADDR | PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER;
	perf_test_open(t);
	perf_test_expect(t);
}

static void ask_for_everything(struct sample_test *t)
{
	t->attr.sample_type = SAMPLE_ALL_FIELDS;
	t->attr.read_format = PERF_FORMAT_MAX - 1;
	t->attr.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS;
	ask_for_simd(t);
	t->supplied = ~(u64)PERF_SAMPLE_READ;
	t->in.read.nr = 3;
	t->in.aux.valid = 29;
	t->raw_cut[0] = 3;
	t->raw_cut[1] = 14;
}

static void sample_at_each_offset(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_use_ring_mode(t, 2 * PAGE_SIZE);
	ask_for_everything(t);
	perf_test_open(t);
	perf_test_expect_at_each_offset(t, perf_test_expect);
}

/* The forms that the case above leaves out, in a ring whose next page is the same. */
static void bare_sample_at_each_offset(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_use_ring_mode(t, PAGE_SIZE);
	t->attr.sample_type = SAMPLE_ALL_FIELDS ^ PERF_SAMPLE_WEIGHT_TYPE;
	t->attr.read_format = (PERF_FORMAT_MAX - 1) & ~PERF_FORMAT_GROUP;
	perf_test_set_mode(t, &t->regs, false);
	perf_test_open(t);
	perf_test_expect_at_each_offset(t, perf_test_expect);
}

static u32 below(struct rnd_state *rnd, u32 limit)
{
	return prandom_u32_state(rnd) % limit;
}

/* Few bits, half of them or most. */
static u64 random_mask(struct rnd_state *rnd)
{
	u64 words[2];

	prandom_bytes_state(rnd, words, sizeof(words));
	switch (below(rnd, 3)) {
	case 0:
		return words[0] & words[1];
	case 1:
		return words[0];
	default:
		return words[0] | words[1];
	}
}

static void random_attr(struct sample_test *t, struct rnd_state *rnd)
{
	struct perf_event_attr *attr = &t->attr;

	attr->sample_type = random_mask(rnd) & (PERF_SAMPLE_MAX - 1);
	if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr->sample_type &= ~(u64)PERF_SAMPLE_WEIGHT;
	attr->read_format = below(rnd, PERF_FORMAT_MAX);
	attr->branch_sample_type = random_mask(rnd) &
				   (PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS);
	attr->sample_id_all = below(rnd, 2);
	attr->write_backward = below(rnd, 2);
	attr->exclude_kernel = below(rnd, 2);
	attr->sample_max_stack = 1 + below(rnd, SAMPLE_MAX_BRANCHES);
	attr->sample_stack_user = 8 * below(rnd, 32);
	attr->aux_sample_size = below(rnd, 256);
	attr->sample_regs_user = random_mask(rnd) & t->valid_regs;
	attr->sample_regs_intr = random_mask(rnd) & t->valid_regs;

	attr->sample_simd_regs_enabled = !below(rnd, 4);
	attr->sample_simd_vec_reg_qwords = below(rnd, 9);
	attr->sample_simd_pred_reg_qwords = below(rnd, 3);
	attr->sample_simd_vec_reg_user = random_mask(rnd) & 0xf00000000000000fULL;
	attr->sample_simd_vec_reg_intr = random_mask(rnd) & 0xff;
	attr->sample_simd_pred_reg_user = random_mask(rnd) & 0xf000000f;
	attr->sample_simd_pred_reg_intr = random_mask(rnd) & 0xff;
}

static void random_sample(struct sample_test *t, struct rnd_state *rnd)
{
	t->supplied = random_mask(rnd);
	t->inherited = below(rnd, 2);
	t->in.read.nr = 1 + below(rnd, SAMPLE_MAX_GROUP);
	t->in.read.self = below(rnd, t->in.read.nr);
	t->in.callchain.nr = below(rnd, 32);
	t->in.branches.nr = below(rnd, SAMPLE_MAX_BRANCHES + 1);
	t->in.aux.valid = below(rnd, 512);
	t->in.raw.size = below(rnd, 256);
	t->raw_cut[1] = below(rnd, 2) * below(rnd, t->in.raw.size + 1);
	t->raw_cut[0] = below(rnd, t->raw_cut[1] + 1);

	perf_test_set_mode(t, &t->regs, below(rnd, 4));
	perf_test_set_mode(t, &t->pmu_regs, below(rnd, 4));
}

static void random_combinations(struct kunit *test)
{
	struct sample_test *t = test->priv;
	struct sample_records size;
	struct rnd_state rnd;

	for (unsigned int round = 0; round < rounds; round++) {
		snprintf(t->context, sizeof(t->context), "seed %u", seed + round);
		prandom_seed_state(&rnd, seed + round);
		random_attr(t, &rnd);
		random_sample(t, &rnd);
		perf_test_open(t);

		/* Somewhere across the end of a page, or of the ring. */
		size = (struct sample_records) {};
		perf_test_encode(&size, &t->attr, &t->want);
		t->start = (2 + below(&rnd, 2)) * PAGE_SIZE;
		t->start -= 8 * below(&rnd, size.len / 8 + 2);

		perf_test_expect(t);
		cond_resched();
	}
}

static struct kunit_case sample_layout_cases[] = {
	KUNIT_CASE(no_field),
	KUNIT_CASE_PARAM(each_field_alone, field_gen_params),
	KUNIT_CASE(fields_that_need_others),
	KUNIT_CASE(each_read_format),
	KUNIT_CASE(each_raw_size),
	KUNIT_CASE(simd_registers),
	KUNIT_CASE(absent_registers),
	KUNIT_CASE(stack_ends_early),
	KUNIT_CASE_PARAM(sample_at_each_offset, perf_test_ring_mode_params),
	KUNIT_CASE_PARAM(bare_sample_at_each_offset, perf_test_ring_mode_params),
	KUNIT_CASE(random_combinations),
	{}
};

static struct kunit_suite sample_layout_suite = {
	.name		= "perf_sample_layout",
	.suite_init	= perf_test_suite_init,
	.suite_exit	= perf_test_suite_exit,
	.init		= perf_test_init,
	.test_cases	= sample_layout_cases,
};

kunit_test_suite(sample_layout_suite);
