/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_WORKLOAD_H
#define RECORD_WORKLOAD_H

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>
#include <linux/types.h>

/*
 * HAVE_FAKE_STACK: a page fault can be taken with a stack of our making, which
 * gives a known stack dump and callchain whatever the compiler does.
 * REGS_MASK: registers that any event can sample, REG_NR_* among them.
 */
#if defined(__x86_64__) || defined(__i386__)
#include <asm/perf_regs.h>
#define HAVE_FAKE_STACK	1
#define REGS_MASK	(sizeof(long) == 8 ? 0xff0fffULL : 0xfffULL)
#define REG_NR_SP	PERF_REG_X86_SP
#define REG_NR_IP	PERF_REG_X86_IP
#elif defined(__aarch64__)
#include <asm/perf_regs.h>
#define HAVE_FAKE_STACK	1
#define REGS_MASK	0x1ffffffffULL
#define REG_NR_SP	PERF_REG_ARM64_SP
#define REG_NR_IP	PERF_REG_ARM64_PC
#elif defined(__s390x__)
#include <asm/perf_regs.h>
#define HAVE_FAKE_STACK	1
#define REGS_MASK	0x30000ffffULL
#define REG_NR_SP	PERF_REG_S390_R15
#define REG_NR_IP	PERF_REG_S390_PC
#else
#define HAVE_FAKE_STACK	0
#define REGS_MASK	0xffULL
#define REG_NR_SP	0
#define REG_NR_IP	0
#endif

#define BURST_MAX_FAULTS	64
#define FAKE_STACK_MAX_DEPTH	10000

/* The return address in frame @n of the fake stack, the innermost being 0. */
#define FAKE_RETURN(n)		(0x100000UL + 4 * (n))

/* A run of page faults on consecutive pages, and nothing else, with the events on. */
struct burst {
	unsigned int	faults;
	unsigned int	depth;		/* frames on the fake stack */
	bool		own_sp;		/* use @sp instead of the fake stack */
	bool		in_child;	/* fault in a new process */
	unsigned long	sp;

	/* Set by burst_run() */
	unsigned long	addr;		/* of the first fault */
	pid_t		pid;
	int		cpu;
	__u64		start[CLOCK_MONOTONIC + 1], end[CLOCK_MONOTONIC + 1];
};

void burst_run(struct burst *burst);
bool is_fault_ip(__u64 ip);
char *fresh_pages(unsigned int nr);
void touch_pages(unsigned int nr);
void run_in_child(int (*fn)(void *arg), void *arg);

unsigned int nr_cpus(void);
int pin_to_cpu(unsigned int nth);
__u64 now_ns(clockid_t clock);

#endif /* RECORD_WORKLOAD_H */
