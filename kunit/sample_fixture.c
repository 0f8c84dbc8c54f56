// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fixture of the KUnit tests of perf records: a PMU that stands in for the
 * hardware, real events on it, and a ring that is compared byte for byte.
 */
#include <linux/cgroup.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "../record.h"
#include "../sample.h"
#include "sample_fixture.h"

#define POISON		0xa5
#define MAX_RING	SZ_128K
#define CLOCK_NOW	0x0123456789abcdefULL

/* What every payload is cut from, so that a byte in a wrong place shows. */
#define NOISE_SIZE	(SAMPLE_STACK_SIZE + SZ_4K)
static u8 *noise;

/* The PMU */

static struct pmu test_pmu;

/* An event's count as the core last saw it, and after pmu::read(). */
static u64 stale_count(struct perf_event *event)
{
	return 0x5500000000ULL + event->id;
}

static u64 fresh_count(struct perf_event *event)
{
	return 0xff00000000ULL + event->id;
}

static u64 test_clock(void)
{
	return CLOCK_NOW;
}

static int test_event_init(struct perf_event *event)
{
	return event->attr.type == test_pmu.type ? 0 : -ENOENT;
}

static int test_event_add(struct perf_event *event, int flags)
{
	return 0;
}

static void test_event_nop(struct perf_event *event, int flags)
{
}

static void test_event_read(struct perf_event *event)
{
	local64_set(&event->count, fresh_count(event));
}

static long test_snapshot_aux(struct perf_event *event, struct perf_output_handle *handle,
			      unsigned long size)
{
	struct sample_test *t = event->overflow_handler_context;

	size = min_t(unsigned long, size, t->in.aux.valid);
	perf_output_copy(handle, t->in.aux.data, size);

	return t->aux_fails ? -EIO : size;
}

int perf_test_suite_init(struct kunit_suite *suite)
{
	struct rnd_state rnd;
	int err;

	noise = kvmalloc(NOISE_SIZE, GFP_KERNEL);
	if (!noise)
		return -ENOMEM;
	prandom_seed_state(&rnd, 1);
	prandom_bytes_state(&rnd, noise, NOISE_SIZE);

	test_pmu = (struct pmu) {
		.task_ctx_nr	= perf_invalid_context,
		.capabilities	= PERF_PMU_CAP_SIMD_REGS,
		.event_init	= test_event_init,
		.add		= test_event_add,
		.del		= test_event_nop,
		.start		= test_event_nop,
		.stop		= test_event_nop,
		.read		= test_event_read,
		.snapshot_aux	= test_snapshot_aux,
	};
	err = perf_pmu_register(&test_pmu, "kunit_sample", -1);
	if (err)
		kvfree(noise);
	return err;
}

void perf_test_suite_exit(struct kunit_suite *suite)
{
	perf_pmu_unregister(&test_pmu);
	kvfree(noise);
}

/* Events and rings */

static void replace_event(struct sample_test *t, struct perf_event **slot,
			  struct perf_event_attr *attr)
{
	struct perf_event *event;

	if (*slot)
		perf_event_release_kernel(*slot);
	*slot = NULL;
	if (!attr)
		return;

	event = perf_event_create_kernel_counter(attr, t->cpu, NULL, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(t->test, event);
	event->clock = test_clock;
	atomic64_set(&event->lost_samples, 0x1000000000ULL + event->id);
	*slot = event;
}

static void replace_ring(struct sample_test *t, struct perf_buffer **slot, size_t size, int flags)
{
	struct perf_buffer *rb = rb_alloc(DIV_ROUND_UP(size, PAGE_SIZE), LONG_MAX, -1, flags);

	KUNIT_ASSERT_NOT_NULL(t->test, rb);
	if (*slot)
		ring_buffer_put(*slot);
	*slot = rb;
}

void perf_test_set_ring(struct sample_test *t, size_t size, bool overwrite)
{
	replace_ring(t, &t->rb, size, overwrite ? 0 : RING_BUFFER_WRITABLE);
}

static struct perf_event *group_member(struct sample_test *t, unsigned int i)
{
	return i == t->in.read.self ? t->event : t->others[i];
}

/*
 * Kernel counters cannot have a group, a parent or a ring. Lend them those
 * while the core cannot look: they are bound to this CPU, and its interrupts
 * are off.
 */
static void link_events(struct sample_test *t)
{
	struct perf_event *leader = group_member(t, 0);

	for (unsigned int i = 0; i < t->in.read.nr; i++) {
		struct perf_event *member = group_member(t, i);

		local64_set(&member->count, stale_count(member));
		member->group_leader = leader;
		if (i)
			list_add_tail(&member->sibling_list, &leader->sibling_list);
	}
	leader->nr_siblings = t->in.read.nr - 1;

	t->event->parent = t->parent;
	perf_record_format_init(t->event);
	t->event->aux_event = t->aux_event;
	primary_event(t->event)->rb = t->rb;
	t->aux_event->rb = t->aux_rb;
}

static void unlink_member(struct perf_event *event)
{
	INIT_LIST_HEAD(&event->sibling_list);
	event->group_leader = event;
	event->nr_siblings = 0;
}

static void unlink_events(struct sample_test *t)
{
	t->aux_event->rb = NULL;
	primary_event(t->event)->rb = NULL;
	t->event->aux_event = NULL;
	t->event->parent = NULL;
	perf_record_format_init(t->event);

	unlink_member(t->event);
	for (unsigned int i = 0; i < SAMPLE_MAX_GROUP; i++)
		unlink_member(t->others[i]);
}

/*
 * Registers. No interface sets the mode or the stack pointer on every
 * architecture, so find the word of struct pt_regs that has the effect.
 */

void perf_test_set_mode(struct sample_test *t, struct pt_regs *regs, bool user)
{
	unsigned long *word = (unsigned long *)regs;

	if (!!user_mode(regs) == user)
		return;

	for (size_t i = 0; i < sizeof(*regs) / sizeof(*word); i++) {
		unsigned long old = word[i];

		for (int ones = 0; ones < 2; ones++) {
			word[i] = ones ? ~0UL : 0;
			if (!!user_mode(regs) == user)
				return;
		}
		word[i] = old;
	}
	kunit_skip(t->test, "cannot make up registers");
}

bool perf_test_set_sp(struct pt_regs *regs, unsigned long sp)
{
	unsigned long *word = (unsigned long *)regs;

	for (size_t i = 0; i < sizeof(*regs) / sizeof(*word); i++) {
		unsigned long old = word[i];

		word[i] = sp;
		if (perf_user_stack_pointer(regs) == sp)
			return true;
		word[i] = old;
	}
	return false;
}

static void init_regs(struct sample_test *t, struct pt_regs *regs, unsigned long first)
{
	unsigned long *word = (unsigned long *)regs;

	/* All different, with the low bits clear, which often hold the mode. */
	for (size_t i = 0; i < sizeof(*regs) / sizeof(*word); i++)
		word[i] = (ULONG_MAX / 16 + first + i) << 24;
	perf_test_set_mode(t, regs, true);
}

/* A user stack with nothing mapped above it. */
static void map_stack(struct sample_test *t)
{
	unsigned long stack;

	if (!IS_ENABLED(CONFIG_MMU) || !arch_perf_have_user_stack_dump())
		return;

	stack = kunit_vm_mmap(t->test, NULL, 0, SAMPLE_STACK_SIZE + PAGE_SIZE,
			      PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_PRIVATE, 0);
	KUNIT_ASSERT_FALSE(t->test, !stack || IS_ERR_VALUE(stack));
	KUNIT_ASSERT_EQ(t->test, vm_munmap(stack + SAMPLE_STACK_SIZE, PAGE_SIZE), 0);
	KUNIT_ASSERT_EQ(t->test, copy_to_user((void __user *)stack, noise, SAMPLE_STACK_SIZE), 0);

	KUNIT_ASSERT_TRUE(t->test, perf_test_set_sp(&t->regs, stack + 64));
	KUNIT_ASSERT_TRUE(t->test, perf_test_set_sp(&t->pmu_regs, stack + 256));
	t->stack = stack;
}

void perf_test_need_stack(struct sample_test *t)
{
	if (!t->stack)
		kunit_skip(t->test, "no user stack dumps");
}

static void init_inputs(struct sample_test *t)
{
	for (int reg = 0; reg < 64; reg++) {
		if (!perf_reg_validate(BIT_ULL(reg)))
			t->valid_regs |= BIT_ULL(reg) & ~(u64)PERF_REG_EXTENDED_MASK;
	}
	init_regs(t, &t->regs, 0x10);
	init_regs(t, &t->pmu_regs, 0x80);
	map_stack(t);

	t->attr = (struct perf_event_attr) {
		.type			= test_pmu.type,
		.size			= sizeof(t->attr),
		/* Its count and its times then stand still. */
		.disabled		= 1,
		/* The registers are made up, so nothing must unwind from them. */
		.exclude_callchain_kernel = 1,
		.sample_max_stack	= SAMPLE_MAX_BRANCHES,
		.sample_regs_user	= t->valid_regs,
		.sample_regs_intr	= t->valid_regs,
		.sample_stack_user	= 72,
		.aux_sample_size	= 56,
	};

	t->in = (struct sample_values) {
		.pid		= 0x11121314,
		.tid		= 0x15161718,
		/* Both are mapped, so that they have page sizes. */
		.ip		= t->stack + 0x123,
		.addr		= (unsigned long)t,
		.time		= 0x2122232425262728ULL,
		.period		= 0x3132333435363738ULL,
		.data_src	= 0x4142434445464748ULL,
		.txn		= 0x5152535455565758ULL,
		.phys_addr	= 0x6162636465666768ULL,
		.weight		= 0x7172737475767778ULL,
		.weight_var1	= 0x81828384,
		.weight_var2	= 0x8586,
		.weight_var3	= 0x8788,
		.read		= { .enabled = 9ULL << 40, .running = 7ULL << 40, .nr = 1 },
		.callchain	= { .ips = (u64 *)(noise + 512), .nr = 5 },
		.raw		= { .data = noise + 1024, .size = 21 },
		.aux		= { .data = noise + 1536, .valid = UINT_MAX },
		.branches	= {
			.entries	= (struct perf_branch_entry *)(noise + 2048),
			.counters	= (u64 *)(noise + 3072),
			.hw_idx		= 0xb1b2b3b4b5b6b7b8ULL,
			.nr		= 3,
		},
	};
}

static void free_fixture(void *arg)
{
	struct sample_test *t = arg;

	replace_event(t, &t->event, NULL);
	replace_event(t, &t->parent, NULL);
	replace_event(t, &t->aux_event, NULL);
	for (int i = 0; i < SAMPLE_MAX_GROUP; i++)
		replace_event(t, &t->others[i], NULL);

	if (t->rb) {
		KUNIT_EXPECT_EQ(t->test, refcount_read(&t->rb->refcount), 1);
		ring_buffer_put(t->rb);
	}
	if (t->aux_rb) {
		KUNIT_EXPECT_EQ(t->test, refcount_read(&t->aux_rb->refcount), 1);
		ring_buffer_put(t->aux_rb);
	}
}

static void *alloc(struct kunit *test, size_t size)
{
	void *mem = kunit_kmalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, mem);
	return mem;
}

int perf_test_init(struct kunit *test)
{
	struct perf_event_attr counter = { .type = test_pmu.type, .size = sizeof(counter) };
	struct sample_test *t = alloc(test, sizeof(*t));

	*t = (struct sample_test) { .test = test, .cpu = cpumask_last(cpu_online_mask) };
	test->priv = t;
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(t->cpu)), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, free_fixture, t), 0);

	t->data = alloc(test, sizeof(*t->data));
	t->branches = alloc(test, struct_size(t->branches, entries, SAMPLE_MAX_BRANCHES));
	t->callchain = alloc(test, struct_size(t->callchain, ip, SAMPLE_MAX_CALLCHAIN));
	t->expected.bytes = alloc(test, max(MAX_RING, 2 * PAGE_SIZE));
	t->seen = alloc(test, max(MAX_RING, 2 * PAGE_SIZE));

	for (int i = 0; i < SAMPLE_MAX_GROUP; i++)
		replace_event(t, &t->others[i], &counter);
	perf_test_set_ring(t, 2 * PAGE_SIZE, false);

	/* Only test_snapshot_aux() would look at the AUX area's pages. */
	replace_event(t, &t->aux_event, &counter);
	t->aux_event->overflow_handler_context = t;
	replace_ring(t, &t->aux_rb, PAGE_SIZE, 0);
	t->aux_rb->aux_nr_pages = DIV_ROUND_UP(SZ_128K, PAGE_SIZE);

	init_inputs(t);
	return 0;
}

/* What the record should hold: the driver's values, or else the core's. */

/* The id fields of a record that no driver has had a part in. */
void perf_test_want_core_ids(struct sample_test *t, struct sample_values *v)
{
	v->pid = task_tgid_vnr(current);
	v->tid = task_pid_vnr(current);
	v->time = CLOCK_NOW;
	v->id = (t->parent ?: t->event)->id;
	v->stream_id = t->event->id;
	v->cpu = t->cpu;
}

static void want_fixed_fields(struct sample_test *t)
{
	struct sample_values *want = &t->want;
	u64 core = ~t->supplied;

	perf_test_want_core_ids(t, want);
	if (t->supplied & PERF_SAMPLE_TID) {
		want->pid = t->in.pid;
		want->tid = t->in.tid;
	}
	if (t->supplied & PERF_SAMPLE_TIME)
		want->time = t->in.time;

	want->misc = perf_misc_flags(t->event, &t->regs);
	if (core & PERF_SAMPLE_IP)
		want->ip = perf_instruction_pointer(t->event, &t->regs);
	if (core & PERF_SAMPLE_ADDR)
		want->addr = 0;
	if (core & PERF_SAMPLE_PHYS_ADDR)
		want->phys_addr = perf_virt_to_phys(want->addr);
	if (core & PERF_SAMPLE_DATA_SRC)
		want->data_src = PERF_MEM_NA;
	if (core & PERF_SAMPLE_TRANSACTION)
		want->txn = 0;
	if (!(t->supplied & t->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)) {
		want->weight = 0;
		want->weight_var1 = 0;
		want->weight_var2 = 0;
		want->weight_var3 = 0;
	}

	want->data_page_size = perf_get_page_size(want->addr);
	want->code_page_size = perf_get_page_size(want->ip);
#ifdef CONFIG_CGROUP_PERF
	want->cgroup = cgroup_id(task_css(current, perf_event_cgrp_id)->cgroup);
#endif
}

static void want_counts(struct sample_test *t)
{
	for (unsigned int i = 0; i < t->in.read.nr; i++) {
		struct perf_event *member = group_member(t, i), *owner = member;
		/* A driver has updated the sampled event before it takes the sample. */
		bool current_already = member == t->event || (t->supplied & PERF_SAMPLE_READ);

		if (member == t->event && t->parent)
			owner = t->parent;

		t->want.read.entry[i] = (struct sample_count) {
			.value	= current_already ? stale_count(member) : fresh_count(member),
			.id	= owner->id,
			.lost	= atomic64_read(&owner->lost_samples),
		};
	}
}

static void want_variable_fields(struct sample_test *t)
{
	struct pt_regs *user = t->supplied & PERF_SAMPLE_REGS_USER ? &t->pmu_regs : &t->regs;
	struct pt_regs *intr = t->supplied & PERF_SAMPLE_REGS_INTR ? &t->pmu_regs : &t->regs;
	struct sample_values *want = &t->want;
	u64 core = ~t->supplied;

	if (core & PERF_SAMPLE_CALLCHAIN)
		want->callchain.nr = 0;
	if (core & PERF_SAMPLE_RAW)
		want->raw.size = 0;
	if (core & PERF_SAMPLE_BRANCH_STACK) {
		want->branches.nr = 0;
		want->branches.hw_idx = -1ULL;
	}
	want->branches.nr = min_t(unsigned int, want->branches.nr, t->attr.sample_max_stack);

	/* A kernel thread has no user registers to fall back on. */
	want->regs_user = user_mode(user) ? user : NULL;
	want->regs_intr = user_mode(intr) || !t->attr.exclude_kernel ? intr : NULL;

	if (want->regs_user && t->stack) {
		want->stack.data = noise + (perf_user_stack_pointer(user) - t->stack);
		want->stack.size = t->attr.sample_stack_user;
		want->stack.valid = want->stack.size;
	}

	want->aux.size = round_down(t->attr.aux_sample_size, sizeof(u64));
	want->aux.valid = min(want->aux.valid, want->aux.size);
}

/* Open an event for ->attr in place of the last one, and work out ->want. */
void perf_test_open(struct sample_test *t)
{
	replace_event(t, &t->parent, t->inherited ? &t->attr : NULL);
	replace_event(t, &t->event, &t->attr);
	t->event->total_time_enabled = t->in.read.enabled;
	t->event->total_time_running = t->in.read.running;

	guard(irqsave)();
	guard(rcu)();
	t->want = t->in;
	want_fixed_fields(t);
	want_counts(t);
	want_variable_fields(t);
}

/* The driver */

static unsigned long copy_fragment(void *dst, const void *src, unsigned long off,
				   unsigned long len)
{
	memcpy(dst, src + off, len);
	return 0;
}

/* In one piece, or in three of which the second has a copy function. */
static void save_raw(struct sample_test *t)
{
	unsigned int first = t->raw_cut[0], second = t->raw_cut[1];
	void *data = (void *)t->in.raw.data;

	t->raw.frag = (struct perf_raw_frag) { .data = data, .size = t->in.raw.size };
	if (second) {
		t->raw.frag.size = first;
		t->raw.frag.next = &t->frags[0];
		t->frags[0] = (struct perf_raw_frag) {
			.next = &t->frags[1],
			.copy = copy_fragment,
			.data = data + first,
			.size = second - first,
		};
		t->frags[1] = (struct perf_raw_frag) {
			.data = data + second,
			.size = t->in.raw.size - second,
		};
	}
	perf_sample_save_raw_data(t->data, t->event, &t->raw);
}

static void save_branches(struct sample_test *t)
{
	t->branches->nr = t->in.branches.nr;
	t->branches->hw_idx = t->in.branches.hw_idx;
	memcpy(t->branches->entries, t->in.branches.entries,
	       flex_array_size(t->branches, entries, t->in.branches.nr));

	perf_sample_save_brstack(t->data, t->event, t->branches,
				 branch_sample_counters(t->event) ? t->in.branches.counters : NULL);
}

/* No driver can choose the callchain, so replace the unwinder's empty one. */
static void save_callchain(struct sample_test *t)
{
	unsigned int nr = t->in.callchain.nr;

	perf_sample_save_callchain(t->data, t->event, &t->regs);
	if (!perf_sample_has(t->data, PERF_SAMPLE_CALLCHAIN))
		return;

	t->callchain->nr = nr;
	memcpy(t->callchain->ip, t->in.callchain.ips, nr * sizeof(u64));
	t->data->callchain = t->callchain;
	t->data->callchain_nr = nr;
}

/* Start a sample and save the ->supplied fields, requested or not. */
void perf_test_fill(struct sample_test *t)
{
	struct perf_sample_data *data = t->data;
	const struct sample_values *in = &t->in;

	memset(data, POISON, sizeof(*data));
	perf_sample_data_init(data, 0, in->period);

	if (t->supplied & PERF_SAMPLE_IP)
		perf_sample_save_ip(data, in->ip);
	if (t->supplied & PERF_SAMPLE_TID)
		perf_sample_save_tid(data, in->pid, in->tid);
	if (t->supplied & PERF_SAMPLE_TIME)
		perf_sample_save_time(data, in->time);
	if (t->supplied & PERF_SAMPLE_ADDR)
		perf_sample_save_addr(data, in->addr);
	if (t->supplied & PERF_SAMPLE_PHYS_ADDR)
		perf_sample_save_phys_addr(data, in->phys_addr);
	if (t->supplied & PERF_SAMPLE_DATA_SRC)
		perf_sample_save_data_src(data, in->data_src);
	if (t->supplied & PERF_SAMPLE_TRANSACTION)
		perf_sample_save_txn(data, in->txn);
	if (t->supplied & PERF_SAMPLE_READ)
		perf_sample_mark_read(data);
	if (t->supplied & PERF_SAMPLE_CALLCHAIN)
		save_callchain(t);
	if (t->supplied & PERF_SAMPLE_RAW)
		save_raw(t);
	if (t->supplied & PERF_SAMPLE_BRANCH_STACK)
		save_branches(t);
	if (t->supplied & PERF_SAMPLE_REGS_USER)
		perf_sample_save_regs_user(data, t->event, &t->pmu_regs);
	if (t->supplied & PERF_SAMPLE_REGS_INTR)
		perf_sample_save_regs_intr(data, t->event, &t->pmu_regs);

	/* The two forms share a field, and a driver saves the event's. */
	if (t->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		if (t->supplied & PERF_SAMPLE_WEIGHT_STRUCT)
			perf_sample_save_weight_struct(data, in->weight_var1, in->weight_var2,
						       in->weight_var3);
	} else if (t->supplied & PERF_SAMPLE_WEIGHT) {
		perf_sample_save_weight(data, in->weight);
	}

	if (t->save)
		t->save(t);
}

void perf_test_write(struct sample_test *t)
{
	perf_test_fill(t);
	t->err = perf_event_output(t->event, t->data, &t->regs);
}

static void write_as_overflow(struct sample_test *t)
{
	perf_test_fill(t);
	t->event->overflow_handler(t->event, t->data, &t->regs);
}

/* As a driver that reserves the space itself, after a BPF program has run. */
void perf_test_write_in_steps(struct sample_test *t)
{
	struct perf_output_handle handle;
	struct perf_event_header header;
	unsigned long end;

	perf_test_fill(t);
	perf_prepare_sample(t->data, t->event, &t->regs);
	perf_prepare_sample(t->data, t->event, &t->regs);

	t->err = perf_prepare_header(&header, t->data, t->event, &t->regs) ?:
		 perf_output_begin(&handle, t->data, t->event, header.size);
	if (t->err)
		return;

	if (t->before_write)
		t->before_write(t);

	end = perf_output_offset(&handle) + header.size;
	perf_output_sample(&handle, &header, t->data, t->event);
	t->unwritten = (end - perf_output_offset(&handle)) & (perf_data_size(t->rb) - 1);
	perf_output_end(&handle);
}

/* The checks */

static void poison_ring(struct perf_buffer *rb)
{
	for (int i = 0; i < rb->nr_pages; i++)
		memset(rb->data_pages[i], POISON, PAGE_SIZE << page_order(rb));
}

/* Copy the whole ring, beginning at @pos. */
static void read_ring(struct perf_buffer *rb, unsigned long pos, u8 *to)
{
	size_t page_size = PAGE_SIZE << page_order(rb), left, len;

	for (left = perf_data_size(rb); left; left -= len, pos += len, to += len) {
		len = min(left, page_size - pos % page_size);
		memcpy(to, rb->data_pages[pos / page_size % rb->nr_pages] + pos % page_size, len);
	}
}

/* Forget the expected records, and return where to encode new ones. */
struct sample_records *perf_test_expect_begin(struct sample_test *t)
{
	t->expected = (struct sample_records) { .bytes = t->expected.bytes };
	return &t->expected;
}

#define ASSERT_RING(t, write, ok, fmt, ...) ({						\
	const struct sample_test *_t = (t);						\
											\
	KUNIT_ASSERT_TRUE_MSG(_t->test, ok,						\
			      fmt ": %ps, sample_type %#llx, supplied %#llx, %s at %#lx %s",	\
			      ##__VA_ARGS__, write, _t->attr.sample_type, _t->supplied,	\
			      _t->attr.write_backward ? "backward" : "forward", _t->start,	\
			      _t->context);						\
})

static void compare_ring(struct sample_test *t, sample_fn *write)
{
	const struct sample_records *expected = &t->expected;
	const u64 *want = (u64 *)expected->bytes, *seen = (u64 *)t->seen;
	const u8 *stray;

	read_ring(t->rb, t->start, t->seen);
	memset(t->seen + expected->hole, 0, expected->hole_len);

	for (size_t i = 0; i < expected->len / sizeof(u64); i++) {
		if (seen[i] != want[i])
			ASSERT_RING(t, write, false, "word %zu is %#llx, not %#llx",
				    i, seen[i], want[i]);
	}

	stray = memchr_inv(t->seen + expected->len, POISON, perf_data_size(t->rb) - expected->len);
	ASSERT_RING(t, write, !stray, "a store at byte %td of %zu", stray - t->seen, expected->len);
}

/* @write must publish the expected records at ->start, and touch nothing else. */
void perf_test_expect_from(struct sample_test *t, sample_fn *write)
{
	bool backward = t->attr.write_backward;
	unsigned long head = t->start + (backward ? t->expected.len : 0);
	struct perf_buffer *rb = t->rb;

	poison_ring(rb);
	local_set(&rb->head, head);
	local_set(&rb->wakeup, backward ? -head : head);
	rb->user_page->data_head = head;
	rb->user_page->data_tail = backward ? head + t->unread : head - t->unread;
	t->unwritten = 0;

	scoped_guard(irqsave) {
		guard(rcu)();

		link_events(t);
		write(t);
		unlink_events(t);
	}

	compare_ring(t, write);
	ASSERT_RING(t, write, !t->unwritten, "%ld bytes reserved but not written", t->unwritten);

	head = t->start + (backward ? 0 : t->expected.len);
	ASSERT_RING(t, write, rb->user_page->data_head == head, "data_head is %#llx, not %#lx",
		    rb->user_page->data_head, head);
}

/* @write must give one sample with the values in ->want. */
void perf_test_expect_once(struct sample_test *t, sample_fn *write)
{
	perf_test_encode(perf_test_expect_begin(t), &t->attr, &t->want);
	perf_test_expect_from(t, write);
}

/* Each of the ways to write a sample must. */
void perf_test_expect(struct sample_test *t)
{
	perf_test_expect_once(t, perf_test_write);
	KUNIT_ASSERT_EQ(t->test, t->err, 0);
	perf_test_expect_from(t, write_as_overflow);
	perf_test_expect_from(t, perf_test_write_in_steps);
}

/* Move the expected records, word by word, across the end of each page. */
void perf_test_expect_at_each_offset(struct sample_test *t, sample_fn *check)
{
	size_t len;

	check(t);
	len = t->expected.len;

	for (unsigned long edge = PAGE_SIZE; edge <= perf_data_size(t->rb); edge += PAGE_SIZE) {
		for (t->start = edge - len - 8; t->start <= edge; t->start += 8)
			check(t);
	}

	/* The position wraps too, as a backward ring's does with its first record. */
	for (t->start = -len; t->start; t->start += 8)
		check(t);
}

static const struct ring_mode {
	const char *name;
	bool backward, overwrite;
} ring_modes[] = {
	{ "forward" },
	{ "forward, overwritable", .overwrite = true },
	{ "backward", .backward = true },
	{ "backward, overwritable", .backward = true, .overwrite = true },
};

KUNIT_ARRAY_PARAM_DESC(ring_mode, ring_modes, name);

const void *perf_test_ring_mode_params(struct kunit *test, const void *prev, char *desc)
{
	return ring_mode_gen_params(test, prev, desc);
}

void perf_test_use_ring_mode(struct sample_test *t, size_t size)
{
	const struct ring_mode *mode = t->test->param_value;

	t->attr.write_backward = mode->backward;
	perf_test_set_ring(t, size, mode->overwrite);
}
