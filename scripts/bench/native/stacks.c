// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time the records that have stacks, as rows.c does the others. The code runs
 * in a system call's worth of kernel frames, above a user stack that is made by hand.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>
#include <asm/stacktrace.h>
#include <asm/tsc.h>
#include <asm/unwind_hints.h>

#include "internal.h"
#include "process.h"

#define BATCH		25	/* as many dumps as the ring holds */
#define BATCHES		40
#define EVENTS		10
#define DUMP_SIZE	8192
#define KERNEL_FRAMES	8	/* at least */

#define TYPE_G		(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
#define TYPE_TRACE	(TYPE_G | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define TYPE_DWARF	(TYPE_TRACE | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* As a program calls them. */
long bpf_get_stackid(struct pt_regs *regs, struct bpf_map *map, u64 flags);
long bpf_get_stack(struct pt_regs *regs, void *buffer, u64 size, u64 flags);

static u64 user_stack[4 * DUMP_SIZE / sizeof(u64)] __aligned(PAGE_SIZE);
static u64 payload[4], bpf_buffer[PERF_MAX_STACK_DEPTH];
static struct pt_regs *user_regs, kernel_regs;
static struct perf_event events[EVENTS];
static struct bpf_map *stack_map;
static struct perf_buffer *ring;
static HLIST_HEAD(listeners);
static long bpf_bytes;

/* The chain ends in a pointer that is refused unread, as a process cannot take the fault. */
static void make_user_stack(int frames)
{
	u64 *word = user_stack + 70;

	*user_regs = (struct pt_regs) {
		.ip = 0x401000, .cs = __USER_CS, .flags = X86_EFLAGS_FIXED,
		.sp = (unsigned long)(word - 4), .bp = (unsigned long)word,
	};
	for (int i = 1; i < frames; i++) {
		u64 *next = word + 4 + i * 6 % 22;

		word[0] = i + 1 < frames ? (unsigned long)next : -1UL;
		word[1] = 0x401000 + i * 0x135;
		word = next;
	}
}

/* The least that a user stack can cost: the clock, and a bare loop that stores each frame. */
static void bare_walk(void)
{
	u64 *record = ring->data_pages[0] + local_read(&ring->head) % (2 * PAGE_SIZE);
	struct stack_frame *frame = (void *)user_regs->bp;
	u64 *word = record + 8;

	for (; (long)frame > 0; frame = frame->next_frame)
		*word++ = frame->return_address;

	record[0] = PERF_RECORD_SAMPLE | (u64)(word - record) << 51;
	record[1] = user_regs->ip;
	record[2] = current->tgid | (u64)current->pid << 32;
	record[3] = local_clock();
	record[4] = 1;
	record[5] = word - record - 6;
	record[6] = PERF_CONTEXT_USER;
	record[7] = user_regs->ip;
	/* As the ring does, after the record. */
	smp_store_release(&ring->user_page->data_head,
			  local_add_return((word - record) * sizeof(u64), &ring->head));
}

/* And of a dump: one copy, to where the ring's pages happen to be in a row. */
static void bare_dump(void)
{
	unsigned long head = local_add_return(DUMP_SIZE, &ring->head);
	unsigned long size = DUMP_SIZE;

	OPTIMIZER_HIDE_VAR(size);
	memcpy(ring->data_pages[0] + head % (BATCH * DUMP_SIZE), (void *)user_regs->sp, size);
	/* As the ring does, after the record. */
	smp_store_release(&ring->user_page->data_head, head);
}

/* The registers that an interrupt at this instruction would save. */
static __always_inline struct pt_regs *interrupted_here(void)
{
	unsigned long ip, sp, bp;

	asm volatile("mov %%rbp, %2; lea (%%rip), %0; mov %%rsp, %1"
		     : "=a" (ip), "=c" (sp), "=d" (bp), ASM_CALL_CONSTRAINT);
	kernel_regs.ip = ip;
	kernel_regs.sp = sp;
	kernel_regs.bp = bp;
	kernel_regs.cs = __KERNEL_CS;
	kernel_regs.flags = X86_EFLAGS_FIXED;

	return &kernel_regs;
}

static __always_inline void overflow_at(struct pt_regs *regs)
{
	struct perf_sample_data data;

	events->hw.interrupts = 0;
	perf_sample_data_init(&data, 0, 1);
	perf_event_overflow(events, &data, regs);
}

static void in_user(void)
{
	overflow_at(user_regs);
}

static void in_kernel(void)
{
	overflow_at(interrupted_here());
}

/* Stands for perf_trace_run_bpf_submit(), which is one more frame to skip. */
static noinline void submit(void)
{
	perf_tp_event(1, 1, payload, 20, &kernel_regs, &listeners,
		      perf_swevent_get_recursion_context(), NULL);
}

static void tracepoint(void)
{
	perf_fetch_caller_regs(&kernel_regs);
	submit();
	barrier();
}

static noinline void get_both_ids(struct pt_regs *regs)
{
	/* An earlier row's stack may have the same bucket. */
	if (bpf_get_stackid(regs, stack_map, BPF_F_REUSE_STACKID) < 0 ||
	    bpf_get_stackid(regs, stack_map, BPF_F_REUSE_STACKID | BPF_F_USER_STACK) < 0)
		fail("no stack id");
}

static void bpf_profile(void)
{
	get_both_ids(interrupted_here());
	barrier();
}

static void bpf_offcpu(void)
{
	perf_fetch_caller_regs(&kernel_regs);
	get_both_ids(&kernel_regs);
	barrier();
}

static void bpf_copy(void)
{
	bpf_bytes += bpf_get_stack(user_regs, bpf_buffer, sizeof(bpf_buffer), BPF_F_USER_STACK);
}

static const struct row {
	const char	*name;
	void		(*cause)(void);
	u64		sample_type;	/* or 0 for BPF */
	int		events;
	bool		frequency;
} rows[] = {
	{ "floor",	 bare_walk,   TYPE_G,	  1 },
	{ "user",	 in_user,     TYPE_G,	  1 },
	{ "interrupt",	 in_kernel,   TYPE_G,	  1 },
	{ "record-g",	 in_kernel,   TYPE_G,	  1, .frequency = true },
	{ "tracepoint",	 tracepoint,  TYPE_TRACE, 1 },
	{ "ten-events",	 tracepoint,  TYPE_TRACE, EVENTS },
	{ "dump-floor",	 bare_dump,   TYPE_DWARF, 1 },
	{ "dump-user",	 in_user,     TYPE_DWARF, 1 },
	{ "dump",	 tracepoint,  TYPE_DWARF, 1 },
	{ "bpf-profile", bpf_profile },
	{ "bpf-offcpu",	 bpf_offcpu },
	{ "bpf-copy",	 bpf_copy },
};

static void open_events(const struct row *row)
{
	struct perf_event *model = open_event(row->sample_type, row->frequency ? FREQUENCY : 0);

	model->attr.sample_max_stack = PERF_MAX_STACK_DEPTH;
	model->attr.sample_regs_user = model->attr.sample_regs_intr;
	model->attr.sample_stack_user = DUMP_SIZE;
	model->attr.exclude_callchain_user = row->sample_type == TYPE_DWARF;
	size_records(model);
	ring = rcu_dereference_raw(model->rb);

	INIT_HLIST_HEAD(&listeners);
	for (int i = 0; i < row->events; i++) {
		events[i] = *model;
		hlist_add_head(&events[i].hlist_entry, &listeners);
	}
}

static u64 least;

static noinline void time_batch(void (*cause)(void))
{
	u64 start = rdtsc_ordered();

	for (int i = 0; i < BATCH; i++)
		cause();

	least = min_t(u64, least, rdtsc_ordered() - start);
}

/* Each has a return address and a size of its own. */
#define KERNEL_FRAME(name, callee, bytes)		\
static noinline void name(void (*cause)(void))		\
{							\
	char locals[bytes] __uninitialized;		\
							\
	callee(cause);					\
	barrier_data(locals);				\
}

KERNEL_FRAME(frame_1, time_batch, 40)
KERNEL_FRAME(frame_2, frame_1, 8)
KERNEL_FRAME(frame_3, frame_2, 120)
KERNEL_FRAME(frame_4, frame_3, 64)
KERNEL_FRAME(frame_5, frame_4, 16)

static noinline void time_row(const struct row *row, int frames)
{
	u64 bytes = 0, due = frames * sizeof(u64);

	if (row->cause == in_kernel || row->cause == tracepoint)
		due += KERNEL_FRAMES * sizeof(u64);
	if (row->cause == bpf_profile || row->cause == bpf_offcpu)
		due = 0;

	least = U64_MAX;
	make_user_stack(frames);
	open_events(row);
	for (int i = 0; i < BATCHES; i++) {
		unsigned long head = local_read(&ring->head);

		/* The reader has caught up, and needs no waking. */
		ring->user_page->data_head = head;
		ring->user_page->data_tail = head;
		local_set(&ring->wakeup, head);
		bpf_bytes = 0;

		frame_5(row->cause);

		/* A record that was lost, or a chain that ends early, would look cheap. */
		bytes = (ring->user_page->data_head - head + bpf_bytes) / BATCH;
		if (atomic64_read(&events->lost_samples) || bytes < due * (row->events ?: 1))
			fail(row->name);
	}
	print("stack/%s/%d %llu.%03llu %llu\n", row->name, frames, least / BATCH,
	      least % BATCH * 1000 / BATCH, bytes);
}

void time_in_syscall(void);

void time_in_syscall(void)
{
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		/* A dump has the same size at any depth, and ten deep chains do not fit. */
		bool other_depths = rows[i].sample_type != TYPE_DWARF && rows[i].events != EVENTS;

		if (other_depths)
			time_row(&rows[i], 8);
		time_row(&rows[i], 30);
		if (other_depths)
			time_row(&rows[i], 100);
	}
	finish();
}

/* As the entry code does: the first frame is just below the user's registers. */
void enter_kernel(struct pt_regs *regs);

asm(".pushsection .text\n"
	"enter_kernel: mov %rdi, %rsp\n"
	UNWIND_HINT(UNWIND_HINT_TYPE_REGS, ORC_REG_SP, 0, 1)
	"call time_in_syscall; ud2\n"
	".popsection");

void time_stacks(void)
{
	void (*enter)(struct pt_regs *regs) = enter_kernel;
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_STACK_TRACE, .max_entries = 2048,
		.key_size = sizeof(u32), .value_size = sizeof(bpf_buffer),
	};

	stack_map = stack_trace_map_ops.map_alloc(&attr);
	if (IS_ERR(stack_map))
		fail("no stack map");

	current->mm = &init_mm;
	current->flags &= ~PF_KTHREAD;
	user_regs = task_pt_regs(current);
	/* objtool allows no direct call of code that is not a function. */
	OPTIMIZER_HIDE_VAR(enter);
	enter(user_regs);
}
