// SPDX-License-Identifier: GPL-2.0-only
/*
 * As much of a boot as the code of a record needs to run in an ordinary process.
 * A process has a GS base of zero, which finds the boot CPU's variables.
 */
#include <linux/jump_label.h>
#include <linux/objtool.h>
#include <linux/signal.h>
#include <linux/slab.h>
#include <asm/alternative.h>
#include <asm/cpuid/api.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>
#include <asm/unwind.h>

#include "process.h"

/* Static in the kernel. The second link knows where they are. */
extern struct static_key __use_tsc, __sched_clock_stable;
extern s32 __retpoline_sites[], __retpoline_sites_end[], __return_sites[], __return_sites_end[];

static noinline void host_call(long nr, long first, const void *second, long third, long fourth)
{
	register long r10 asm("r10") = fourth;

	asm volatile("syscall" : "+a" (nr) : "D" (first), "S" (second), "d" (third), "r" (r10)
		     : "rcx", "r11", "memory");
}
STACK_FRAME_NON_STANDARD(host_call);

void print(const char *format, ...)
{
	char line[128];
	va_list args;

	va_start(args, format);
	host_call(__NR_write, 1, line, vscnprintf(line, sizeof(line), format, args), 0);
	va_end(args);
}

/* Not __noreturn: objtool would not know, and would lose the ORC data of the callers. */
void fail(const char *why)
{
	print("error: %s\n", why);
	host_call(__NR_exit, 1, NULL, 0, 0);
}

void finish(void)
{
	host_call(__NR_exit, 0, NULL, 0, 0);
}

/* A process may not mask interrupts. Each cli or sti faults once, and is then a nop. */
static void on_fault(int signal, void *info, struct ucontext *context)
{
	u8 *insn = (u8 *)context->uc_mcontext.ip;

	if (*insn != 0xfa && *insn != 0xfb) {
		print("a fault at %#lx\n", (unsigned long)context->uc_mcontext.ip);
		fail("this kernel needs more than a process can give it");
	}
	*insn = 0x90;
}

/* The linker sends the allocations of callchains and stack maps here. Nothing is freed. */
void *allocate(size_t size)
{
	static char heap[SZ_4M] __aligned(SMP_CACHE_BYTES);
	static size_t used;

	size = ALIGN(size, SMP_CACHE_BYTES);
	used += size;
	if (used > sizeof(heap))
		fail("out of memory");

	return heap + used - size;
}

size_t allocated_size(size_t size)
{
	return size;
}

void *allocate_small(void)
{
	return allocate(KMALLOC_MAX_CACHE_SIZE);
}

static void inherit_feature(int feature, u32 host_word)
{
	if (host_word & BIT(feature % 32))
		setup_force_cpu_cap(feature);
}

/* Retpolines stay if they were compiled in, and returns become plain. */
static void patch_code(void)
{
	inherit_feature(X86_FEATURE_POPCNT, cpuid_ecx(1));
	inherit_feature(X86_FEATURE_ERMS, cpuid_ebx(7));
	inherit_feature(X86_FEATURE_FSRM, cpuid_edx(7));
	setup_force_cpu_cap(X86_FEATURE_ALWAYS);
	setup_force_cpu_cap(X86_FEATURE_REP_GOOD);
	setup_force_cpu_cap(X86_FEATURE_LFENCE_RDTSC);
	setup_force_cpu_cap(X86_FEATURE_RETPOLINE);

	apply_retpolines(__retpoline_sites, __retpoline_sites_end);
	apply_returns(__return_sites, __return_sites_end);
	apply_alternatives(__alt_instructions, __alt_instructions_end);

	jump_label_init();
	static_key_enable(&__use_tsc);
	static_key_enable(&__sched_clock_stable);
}

void leave_signal(void);
void process_main(void);

asm(".pushsection .text\n"
	"leave_signal: mov $" __stringify(__NR_rt_sigreturn) ", %eax; syscall; ud2\n"
	".globl process_start\n"
	"process_start: mov $__top_init_kernel_stack, %rsp; and $-64, %rsp\n"
	"call process_main; ud2\n"
	".popsection");

void process_main(void)
{
	struct sigaction action = {
		.sa_handler	= (__force __sighandler_t)(void *)on_fault,
		.sa_flags	= SA_SIGINFO | SA_RESTORER,
		.sa_restorer	= (__force __sigrestore_t)leave_signal,
	};

	host_call(__NR_rt_sigaction, SIGSEGV, &action, 0, sizeof(sigset_t));
	set_cpu_possible(0, true);
	patch_code();
	unwind_init();

	time_rows();
	time_stacks();
}
