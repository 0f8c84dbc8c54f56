// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reference for a sample: its stacks, walked in the plainest way. The kernel's is walked
 * by a second copy of the base's unwinder, so it shares no code and no cache with perf's walk.
 */
#include <linux/filter.h>
#include <linux/mmu_context.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <asm/desc.h>
#include <asm/tlbflush.h>

#include "hook.h"
#include "walks.h"

#define MAX_NESTING	8

/* The guest has one CPU. */
static struct {
	struct perf_sample_data data;
	u64 words[8 + 2 * WALKS_MAX_FRAMES + WALKS_MAX_DUMP / 8];
} buffers[MAX_NESTING];
static atomic_t nesting;

static void see(struct walks_reference *ref, enum seen what, bool seen)
{
	ref->seen |= seen << what;
}

static u32 max_frames(void)
{
	return min(sysctl_perf_event_max_stack, WALKS_MAX_FRAMES);
}

static void add_kernel_frame(struct walks_reference *ref, unsigned long ip)
{
	ref->data[ref->nr_kernel++] = ip;
	if (core_kernel_text(ip))
		return;

	see(ref, SEEN_MODULE, is_module_text_address(ip));
	see(ref, SEEN_BPF, is_bpf_text_address(ip));
	see(ref, SEEN_FTRACE_TRAMPOLINE, is_ftrace_trampoline(ip));
}

static void see_frame(struct walks_reference *ref, struct unwind_state *state)
{
	unsigned long on_stack = READ_ONCE_NOCHECK(*base_unwind_get_return_address_ptr(state));
	enum stack_type type = state->stack_info.type;

	see(ref, SEEN_IRQ_STACK, type == STACK_TYPE_IRQ);
	see(ref, SEEN_EXCEPTION_STACK, type >= STACK_TYPE_EXCEPTION);
	see(ref, SEEN_KERNEL_REGS, state->regs);
	see(ref, SEEN_KRETPROBE, is_rethook_trampoline(on_stack));
	see(ref, SEEN_GRAPH, on_stack == (unsigned long)return_to_handler);
}

static void walk_kernel(struct walks_reference *ref, struct pt_regs *regs)
{
	bool interrupted = regs->flags & X86_EFLAGS_FIXED;
	struct unwind_state state;

	if (interrupted)
		add_kernel_frame(ref, regs->ip);

	base___unwind_start(&state, current, interrupted ? regs : NULL, (void *)regs->sp);
	while (ref->nr_kernel < max_frames() && !unwind_done(&state)) {
		unsigned long ip = base_unwind_get_return_address(&state);

		if (!ip) {
			see(ref, SEEN_NOT_TEXT, !state.regs);
			break;
		}
		see_frame(ref, &state);
		add_kernel_frame(ref, ip);
		base_unwind_next_frame(&state);
	}
}

/* The segments of the GDT that a task can run on start at 0. */
static unsigned long segment_base(u16 selector)
{
	struct ldt_struct *ldt = current->mm->context.ldt;

	if (!(selector & SEGMENT_TI_MASK) || !ldt || selector >> 3 >= ldt->nr_entries)
		return 0;

	return get_desc_base(&ldt->entries[selector >> 3]);
}

static bool read_word(unsigned long addr, bool compat, u64 *word)
{
	if (compat)
		return !get_user(*word, (u32 __user *)addr);

	return !get_user(*word, (u64 __user *)addr);
}

static bool at_probed_push_bp(void)
{
	return current->utask && current->utask->auprobe &&
	       current->utask->auprobe->insn[0] == 0x55;
}

static void undo_uretprobes(struct walks_reference *ref, u64 *ips)
{
	struct return_instance *ri = current->utask ? current->utask->return_instances : NULL;

	for (u32 i = 0; ri && i < ref->nr_user; i++) {
		if (ips[i] != uprobe_get_trampoline_vaddr())
			continue;
		ips[i] = ri->orig_ret_vaddr;
		ri = ri->next;
		see(ref, SEEN_URETPROBE, true);
	}
}

static void follow_user_frames(struct walks_reference *ref, u64 *ips, struct pt_regs *regs)
{
	bool compat = !user_64bit_mode(regs);
	unsigned long code = compat ? segment_base(regs->cs) : 0;
	unsigned long stack = compat ? segment_base(regs->ss) : 0;
	u64 next = regs->bp, ip;

	see(ref, SEEN_COMPAT, compat);
	if (at_probed_push_bp() && read_word(regs->sp, compat, &ip)) {
		ips[ref->nr_user++] = ip;
		see(ref, SEEN_UPROBE, true);
	}

	while (ref->nr_user < max_frames()) {
		unsigned long fp = compat ? (u32)(stack + next) : next;

		if (!read_word(fp, compat, &next) || !read_word(fp + (compat ? 4 : 8), compat, &ip))
			break;
		ips[ref->nr_user++] = code + ip;
	}
}

static void walk_user(struct walks_reference *ref, struct pt_regs *regs)
{
	u64 *ips = ref->data + ref->nr_kernel;

	ips[ref->nr_user++] = regs->ip;
	if (nmi_uaccess_okay())
		follow_user_frames(ref, ips, regs);
	undo_uretprobes(ref, ips);
}

static void dump_user(struct walks_reference *ref, unsigned long sp, u32 size)
{
	u8 *bytes = (u8 *)(ref->data + ref->nr_kernel + ref->nr_user);

	if (!sp || sp >= TASK_SIZE || !nmi_uaccess_okay())
		return;

	size = min_t(u64, min(size, WALKS_MAX_DUMP), round_down(TASK_SIZE - sp, 8));
	while (ref->nr_bytes < size &&
	       !get_user(bytes[ref->nr_bytes], (u8 __user *)sp + ref->nr_bytes))
		ref->nr_bytes++;
}

static void make_reference(struct walks_reference *ref, struct perf_event *event,
			   struct pt_regs *regs)
{
	*ref = (struct walks_reference){ .type = WALKS_RECORD, .id = (event->parent ?: event)->id };
	see(ref, SEEN_TASK + interrupt_context_level(), true);
	see(ref, SEEN_KTHREAD, current->flags & PF_KTHREAD);
	see(ref, SEEN_USER_MODE, user_mode(regs));
	see(ref, SEEN_OTHER_TASK, event->ctx->task && event->ctx->task != current);
	see(ref, SEEN_ACCESS_OPEN, !user_mode(regs) && (regs->flags & X86_EFLAGS_AC));

	if (!user_mode(regs)) {
		walk_kernel(ref, regs);
		regs = task_pt_regs(current);
	}
	if (is_user_task(current)) {
		pagefault_disable();
		walk_user(ref, regs);
		dump_user(ref, regs->sp, event->attr.sample_stack_user);
		pagefault_enable();
	}
	ref->size = struct_size(ref, data, ref->nr_kernel + ref->nr_user) +
		    round_up(ref->nr_bytes, 8);
}

static noinline void write_reference(struct perf_event *event, struct pt_regs *regs)
{
	int level = atomic_fetch_inc(&nesting);
	struct perf_output_handle handle;
	struct walks_reference *ref;

	if (!WARN_ON_ONCE(level >= MAX_NESTING || num_online_cpus() > 1)) {
		ref = (void *)buffers[level].words;
		make_reference(ref, event, regs);
		if (!perf_output_begin(&handle, &buffers[level].data, event, ref->size)) {
			perf_output_copy(&handle, ref, ref->size);
			perf_output_end(&handle);
		}
	}
	atomic_dec(&nesting);
}

/* HOP_STEP is for perf's instructions, not for these. */
void walks_write_reference(struct perf_event *event, struct pt_regs *regs)
{
	bool stepped = native_save_fl() & X86_EFLAGS_TF;

	clear_trap_flag();
	write_reference(event, regs);
	if (stepped)
		set_trap_flag();
}

#ifdef CONFIG_UNWINDER_ORC
static int __init reference_init(void)
{
	base_unwind_init();
	return 0;
}
late_initcall(reference_init);
#endif
