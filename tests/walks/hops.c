// SPDX-License-Identifier: GPL-2.0-only
/* Kernel stacks made to order: see enum hop. One path runs at a time. */
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>
#include <trace/events/lock.h>
#include <asm/apic.h>
#include <asm/debugreg.h>
#include <asm/nmi.h>
#include <asm/sections.h>

#include "walks.h"

/* KASAN would lay such a frame out in its own way. */
#define __shaped	__no_sanitize_address
#define VISIT_BITS	18

static struct walks_run run;
static struct bpf_prog *prog;
static size_t alloca_size = 24;
static hop_fn *const hops[HOP_TRACEPOINT + 1];

/* The barrier prevents a tail call. */
static __always_inline void next(const u8 *path)
{
	hops[*path](path + 1);
	barrier();
}

static __always_inline void keep(void *object)
{
	asm volatile("" : : "r" (object) : "memory");
}

static noinline void hit(struct pt_regs *regs, enum origin origin)
{
	perf_sw_event(PERF_COUNT_SW_EMULATION_FAULTS, 1, regs, origin);
	WARN_ONCE(native_save_fl() & X86_EFLAGS_AC, "a sample left user access open");
}

static __always_inline void hit_here(enum origin origin)
{
	struct pt_regs regs = {};

	perf_fetch_caller_regs(&regs);
	hit(&regs, origin);
}

static void walks_hop_end(const u8 *path)
{
}

static void walks_hop_plain(const u8 *path)
{
	next(path);
}

static __shaped void walks_hop_saves(const u8 *path)
{
#ifndef CONFIG_FRAME_POINTER
	asm volatile("mov $-2, %%rbp" : : : "rbp");
#endif
	asm volatile("" : : : "rbx", "r12", "r13", "r14", "r15");
	next(path);
}

static __shaped void walks_hop_large(const u8 *path)
{
	char space[520] __uninitialized;

	keep(space);
	next(path);
}

static __shaped void walks_hop_alloca(const u8 *path)
{
	keep(__builtin_alloca(READ_ONCE(alloca_size)));
	next(path);
}

static __shaped void walks_hop_aligned(const u8 *path)
{
	long word __aligned(64);

	keep(&word);
	next(path);
}

static __shaped void walks_hop_drap(const u8 *path)
{
	long word __aligned(64);

	keep(&word);
	keep(__builtin_alloca(READ_ONCE(alloca_size)));
	next(path);
}

hop_fn *walks_module_hop;
EXPORT_SYMBOL_GPL(walks_module_hop);

void walks_next(const u8 *path)
{
	next(path);
}
EXPORT_SYMBOL_GPL(walks_next);

static void walks_hop_module(const u8 *path)
{
	if (!WARN_ON_ONCE(!walks_module_hop))
		walks_module_hop(path);
	barrier();
}

static __shaped void walks_hop_broken(const u8 *path)
{
	static void *const junk[] = {
		NULL, (void *)1, (void *)-1L, (void *)0x401000, &run, _etext, _sinittext + 1,
		/* Its low half is that of an address in the kernel's text. */
		(char *)walks_hop_plain - BIT(32),
	};
	static unsigned int turn;
	void **slot = (void **)__builtin_frame_address(0) + 1, *good = READ_ONCE(*slot);

	WRITE_ONCE(*slot, junk[turn++ % ARRAY_SIZE(junk)]);
	next(path);
	WRITE_ONCE(*slot, good);
}

static void walks_hop_bpf(const u8 *path)
{
	if (!WARN_ON_ONCE(!prog))
		bpf_prog_run_pin_on_cpu(prog, NULL);
	next(path);
}

static long in_kthread(void *path)
{
	next(path);
	return 0;
}

static void walks_hop_kthread(const u8 *path)
{
	work_on_cpu(0, in_kthread, (void *)path);
}

/* What is left of the path, until that context has run it. */
static const u8 *softirq_path, *irq_path, *int3_path, *nmi_path;

static __always_inline void resume(const u8 **path)
{
	next(*path);
	WRITE_ONCE(*path, NULL);
}

static void handle_tasklet(struct tasklet_struct *tasklet)
{
	resume(&softirq_path);
}

static void walks_hop_softirq(const u8 *path)
{
	static DECLARE_TASKLET(tasklet, handle_tasklet);

	WRITE_ONCE(softirq_path, path);
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	while (READ_ONCE(softirq_path))
		schedule_timeout_uninterruptible(1);
}

static void handle_irq_work(struct irq_work *work)
{
	resume(&irq_path);
}

static void walks_hop_irq(const u8 *path)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(handle_irq_work);

	WRITE_ONCE(irq_path, path);
	irq_work_queue(&work);
	while (READ_ONCE(irq_path))
		cpu_relax();
}

static void walks_hop_int3(const u8 *path)
{
	WRITE_ONCE(int3_path, path);
	asm volatile("int3; nop" : ASM_CALL_CONSTRAINT : : "memory");
}

static struct pt_regs *stepped_regs;

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	if (READ_ONCE(stepped_regs)) {
		hit(stepped_regs, FROM_STEP);
		hit(regs, FROM_STEP_NMI);
		WRITE_ONCE(stepped_regs, NULL);
	} else if (READ_ONCE(nmi_path)) {
		hit(regs, FROM_NMI);
		resume(&nmi_path);
	} else {
		return NMI_DONE;
	}

	return NMI_HANDLED;
}

static void walks_hop_nmi(const u8 *path)
{
	WRITE_ONCE(nmi_path, path);
	apic->send_IPI(0, NMI_VECTOR);
	while (READ_ONCE(nmi_path))
		cpu_relax();
}

static void handle_step_irq(struct irq_work *work)
{
	hit_here(FROM_STEP_IRQ);
}

static u8 visits[1 << VISIT_BITS];

/*
 * The NMI arrives at once, inside the debug trap. The interrupt waits for the trap to return,
 * so it does arrive at the stepped instruction.
 */
static void handle_step(struct pt_regs *regs)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(handle_step_irq);

	if (run.max_visits) {
		u8 *count = &visits[hash_long(regs->ip, VISIT_BITS)];

		if (*count >= run.max_visits)
			return;
		++*count;
	}

	run.steps++;
	WRITE_ONCE(stepped_regs, regs);
	apic->send_IPI(0, NMI_VECTOR);
	while (READ_ONCE(stepped_regs))
		cpu_relax();
	if (regs->flags & X86_EFLAGS_IF)
		irq_work_queue(&work);
}

static int handle_trap(struct notifier_block *block, unsigned long why, void *data)
{
	struct die_args *args = data;

	if (!args->regs || user_mode(args->regs))
		return NOTIFY_DONE;

	if (why == DIE_DEBUG && (*(unsigned long *)args->err & DR_STEP)) {
		handle_step(args->regs);
	} else if (why == DIE_INT3 && int3_path) {
		hit(args->regs, FROM_INT3);
		resume(&int3_path);
	} else {
		return NOTIFY_DONE;
	}

	return NOTIFY_STOP;
}

static void walks_hop_step(const u8 *path)
{
	if (run.max_visits)
		memset(visits, 0, sizeof(visits));

	preempt_disable();
	set_trap_flag();
	next(path);
	clear_trap_flag();
	preempt_enable();
}

static void walks_hop_hit(const u8 *path)
{
	hit_here(FROM_CALLER);
	next(path);
}

static __shaped void walks_hop_hit_drap(const u8 *path)
{
	struct pt_regs regs __aligned(64) = {};

	keep(__builtin_alloca(READ_ONCE(alloca_size)));
	/* perf_fetch_caller_regs() has KASAN's checks, so it would not be inlined here. */
	perf_arch_fetch_caller_regs((&regs), _RET_IP_);
	hit(&regs, FROM_DRAP);
	next(path);
}

static void walks_hop_tracepoint(const u8 *path)
{
	trace_contention_end(&run, 0);
	WARN_ONCE(native_save_fl() & X86_EFLAGS_AC, "a tracepoint left user access open");
	next(path);
}

static hop_fn *const hops[] = {
	[HOP_END]		= walks_hop_end,
	[HOP_PLAIN]		= walks_hop_plain,
	[HOP_SAVES]		= walks_hop_saves,
	[HOP_LARGE]		= walks_hop_large,
	[HOP_ALLOCA]		= walks_hop_alloca,
	[HOP_ALIGNED]		= walks_hop_aligned,
	[HOP_DRAP]		= walks_hop_drap,
	[HOP_MODULE]		= walks_hop_module,
	[HOP_BROKEN]		= walks_hop_broken,
	[HOP_BPF]		= walks_hop_bpf,
	[HOP_KTHREAD]		= walks_hop_kthread,
	[HOP_SOFTIRQ]		= walks_hop_softirq,
	[HOP_IRQ]		= walks_hop_irq,
	[HOP_INT3]		= walks_hop_int3,
	[HOP_NMI]		= walks_hop_nmi,
	[HOP_STEP]		= walks_hop_step,
	[HOP_HIT]		= walks_hop_hit,
	[HOP_HIT_DRAP]		= walks_hop_hit_drap,
	[HOP_TRACEPOINT]	= walks_hop_tracepoint,
};

static long walks_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (copy_from_user(&run, (void __user *)arg, sizeof(run)))
		return -EFAULT;

	for (int i = 0; i < WALKS_MAX_HOPS; i++) {
		if (run.path[i] >= ARRAY_SIZE(hops) || run.path[WALKS_MAX_HOPS - 1])
			return -EINVAL;
	}

	prog = run.prog_fd ? bpf_prog_get(run.prog_fd) : NULL;
	if (IS_ERR(prog))
		return PTR_ERR(prog);

	run.steps = 0;
	next(run.path);
	if (prog)
		bpf_prog_put(prog);

	return copy_to_user((void __user *)arg, &run, sizeof(run)) ? -EFAULT : 0;
}

static const struct proc_ops walks_ops = {
	.proc_ioctl		= walks_ioctl,
	.proc_compat_ioctl	= walks_ioctl,
};

static struct notifier_block trap_notifier = { .notifier_call = handle_trap };

static int __init walks_register(void)
{
	if (!proc_create("walks", 0600, NULL, &walks_ops))
		return -ENOMEM;

	return register_die_notifier(&trap_notifier) ?:
	       register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "walks");
}
late_initcall(walks_register);
