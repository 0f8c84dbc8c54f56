/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel from kernel.sh offers to the guest's programs. */
#ifndef WALKS_H
#define WALKS_H

#include <linux/types.h>

/* Each hop is a function, which calls the next. A path may only go to higher contexts. */
enum hop {
	HOP_END,

	/* Shapes of a frame */
	HOP_PLAIN,
	HOP_SAVES,		/* uses every register that it must preserve */
	HOP_LARGE,
	HOP_ALLOCA,
	HOP_ALIGNED,
	HOP_DRAP,		/* is realigned, with a copy of its return address */

	HOP_MODULE,
	HOP_BROKEN,		/* has a return address that is not in live code */
	HOP_BPF,		/* runs the program, and then goes on */

	/* Contexts */
	HOP_KTHREAD,
	HOP_SOFTIRQ,
	HOP_IRQ,
	HOP_INT3,
	HOP_NMI,

	HOP_STEP,		/* takes samples at each instruction of the rest */

	/* Hits of PERF_COUNT_SW_EMULATION_FAULTS, and of lock:contention_end */
	HOP_HIT,
	HOP_HIT_DRAP,
	HOP_TRACEPOINT,
};

/* The address of a hit says where its registers are from. */
enum origin {
	FROM_CALLER,		/* perf_fetch_caller_regs() */
	FROM_DRAP,		/* the same, in a realigned frame */
	FROM_INT3,
	FROM_NMI,
	FROM_STEP,		/* the stepped instruction's, used in an NMI */
	FROM_STEP_NMI,		/* that NMI's own, which lead through the debug trap */
	FROM_STEP_IRQ,		/* a caller's, in an interrupt of the stepped instruction */
	NR_ORIGINS
};

#define WALKS_CONTROL	"/proc/walks"
#define WALKS_MAX_HOPS	128

/* The argument of any ioctl. */
struct walks_run {
	__u8	path[WALKS_MAX_HOPS];
	__s32	prog_fd;	/* for HOP_BPF, or 0 */
	__u32	max_visits;	/* HOP_STEP leaves out later visits of an instruction */
	__u32	steps;		/* out: how many it did not leave out */
};

/* What the reference walk met. */
enum seen {
	SEEN_TASK,
	SEEN_SOFTIRQ,
	SEEN_HARDIRQ,
	SEEN_NMI,
	SEEN_KTHREAD,
	SEEN_USER_MODE,
	SEEN_OTHER_TASK,	/* the event is another task's */
	SEEN_ACCESS_OPEN,	/* the registers have SMAP's AC flag */
	SEEN_IRQ_STACK,
	SEEN_EXCEPTION_STACK,
	SEEN_KERNEL_REGS,	/* a frame that is the registers of interrupted kernel code */
	SEEN_MODULE,
	SEEN_BPF,
	SEEN_FTRACE_TRAMPOLINE,
	SEEN_KRETPROBE,
	SEEN_GRAPH,
	SEEN_NOT_TEXT,		/* it ended at such a return address */
	SEEN_COMPAT,
	SEEN_UPROBE,
	SEEN_URETPROBE,
	NR_SEEN
};

#define WALKS_RECORD		0x7000
#define WALKS_MAX_FRAMES	1280
#define WALKS_MAX_DUMP		32768

/* Before each sample, this record is written to its ring. */
struct walks_reference {
	__u32	type;
	__u16	misc, size;
	__u64	id;
	__u32	seen;		/* a bit for each of enum seen */
	__u32	nr_kernel, nr_user;
	__u32	nr_bytes;	/* of the user stack, as far as it is wanted and can be read */
	__u64	data[];		/* those three */
};

#ifdef __KERNEL__
#include <asm/unwind.h>

typedef void hop_fn(const u8 *path);

void walks_next(const u8 *path);
extern hop_fn *walks_module_hop;

/* kernel.sh makes these from the base's source. */
void base_unwind_init(void);
void base_unwind_module_init(struct module *mod, void *orc_ip, size_t orc_ip_size,
			     void *orc, size_t orc_size);
void base___unwind_start(struct unwind_state *state, struct task_struct *task,
			 struct pt_regs *regs, unsigned long *first_frame);
bool base_unwind_next_frame(struct unwind_state *state);
unsigned long base_unwind_get_return_address(struct unwind_state *state);
unsigned long *base_unwind_get_return_address_ptr(struct unwind_state *state);

static __always_inline void set_trap_flag(void)
{
	asm volatile("pushfq; orq %0, (%%rsp); popfq" : : "i" (X86_EFLAGS_TF) : "memory");
}

static __always_inline void clear_trap_flag(void)
{
	asm volatile("pushfq; andq %0, (%%rsp); popfq" : : "i" (~X86_EFLAGS_TF) : "memory");
}
#endif

#endif /* WALKS_H */
