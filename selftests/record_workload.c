// SPDX-License-Identifier: GPL-2.0-only
/*
 * Page faults of which everything is known: their number, addresses, task, CPU,
 * stack and callchain.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record_event.h"
#include "record_workload.h"

/* A frame starts with the address of the next. s390 keeps the return address in that one. */
#ifdef __s390x__
#define FRAME_WORDS	20
#define RETURN_WORD	(FRAME_WORDS + 14)
#else
#define FRAME_WORDS	2
#define RETURN_WORD	1
#endif

static void *map_anonymous(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
	madvise(area, size, MADV_NOHUGEPAGE);

	return area;
}

/* Pages that take one fault each. They are the same ones every time. */
char *fresh_pages(unsigned int nr)
{
	static char *pages;

	if (!pages)
		pages = map_anonymous(BURST_MAX_FAULTS * getpagesize());
	if (nr > BURST_MAX_FAULTS || madvise(pages, nr * getpagesize(), MADV_DONTNEED))
		err(KSFT_FAIL, "cannot drop %u pages", nr);

	return pages;
}

/* Take at least @nr faults, and leave the events as they are. */
void touch_pages(unsigned int nr)
{
	while (nr--)
		*(volatile char *)fresh_pages(1) = 1;
}

static unsigned long fake_stack(unsigned int depth)
{
	static unsigned long *stack;
	unsigned long *frame;

	if (!stack) {
		stack = map_anonymous((FAKE_STACK_MAX_DEPTH + 2) * FRAME_WORDS * sizeof(long) +
				      RECORD_MAX_SIZE);
		for (size_t i = 0; i < RECORD_MAX_SIZE / sizeof(long); i++)
			stack[i] = ~i;
	}

	frame = stack;
	for (unsigned int n = 0; n < depth; n++, frame += FRAME_WORDS) {
		frame[0] = (unsigned long)(frame + FRAME_WORDS);
		frame[RETURN_WORD] = FAKE_RETURN(n);
	}

	/* The last frame is the one that holds the last return address. */
	frame[(RETURN_WORD / FRAME_WORDS - 1) * FRAME_WORDS] = 0;

	return (unsigned long)stack;
}

/* Write to @addr while the stack pointer and the frame pointer are @sp. */
static __attribute__((noinline)) void fault_at(char *addr, unsigned long sp)
{
#if defined(__x86_64__)
	unsigned long fp = sp;

	asm volatile("xchg %0, %%rsp; xchg %1, %%rbp; movb $1, (%2); xchg %1, %%rbp; xchg %0, %%rsp"
		     : "+&a" (sp), "+&d" (fp) : "c" (addr) : "memory");
#elif defined(__i386__)
	unsigned long fp = sp;

	asm volatile("xchg %0, %%esp; xchg %1, %%ebp; movb $1, (%2); xchg %1, %%ebp; xchg %0, %%esp"
		     : "+&a" (sp), "+&d" (fp) : "c" (addr) : "memory");
#elif defined(__aarch64__)
	asm volatile("mov x11, %1; mov x9, sp; mov x10, x29; mov sp, %0; mov x29, sp\n"
		     "strb w9, [x11]; mov x29, x10; mov sp, x9"
		     : : "r" (sp), "r" (addr) : "x9", "x10", "x11", "memory");
#elif defined(__s390x__)
	asm volatile("lgr %%r1, %%r15; lgr %%r15, %0; mvi 0(%1), 1; lgr %%r15, %%r1"
		     : : "d" (sp), "a" (addr) : "1", "memory");
#else
	*(volatile char *)addr = 1;
#endif
}

bool is_fault_ip(__u64 ip)
{
	return !HAVE_FAKE_STACK || ip - (unsigned long)fault_at < 128;
}

static __attribute__((noinline)) void take_faults(struct burst *burst, unsigned int nr, bool on)
{
	size_t page_size = getpagesize();
	char *pages = fresh_pages(nr);

	burst->addr = (unsigned long)pages;
	events_switch(on);
	for (unsigned int i = 0; i < nr; i++)
		fault_at(pages + i * page_size, burst->sp);
	events_switch(false);
}

static void read_clocks(__u64 *times)
{
	times[CLOCK_REALTIME] = now_ns(CLOCK_REALTIME);
	times[CLOCK_MONOTONIC] = now_ns(CLOCK_MONOTONIC);
}

static int burst_here(void *arg)
{
	struct burst *burst = arg;

	burst->pid = getpid();
	burst->cpu = sched_getcpu();

	/* A rehearsal faults in the code and the stack that are needed. */
	take_faults(burst, 1, false);

	read_clocks(burst->start);
	take_faults(burst, burst->faults, true);
	read_clocks(burst->end);

	return 0;
}

void burst_run(struct burst *burst)
{
	if (!burst->own_sp) {
		burst->depth = burst->depth ?: 1;
		burst->sp = fake_stack(burst->depth);
	}

	if (burst->in_child)
		run_in_child(burst_here, burst);
	else
		burst_here(burst);
}

/*
 * Run @fn in a process that inherits our events, and shares our memory. Neither
 * side takes copy-on-write faults, and the caller sleeps until the child is gone.
 */
void run_in_child(int (*fn)(void *arg), void *arg)
{
	const size_t size = 256 * 1024;
	static char *stack;
	int status;
	pid_t pid;

	if (!stack)
		stack = map_anonymous(size);

	pid = clone(fn, stack + size, CLONE_VM | CLONE_VFORK | SIGCHLD, arg);
	if (pid < 0 || waitpid(pid, &status, 0) != pid)
		err(KSFT_FAIL, "cannot run a child");
	if (status)
		errx(KSFT_FAIL, "the child ended with status %#x", status);
}

/* The CPUs that the process could use before it pinned itself. */
static const cpu_set_t *allowed_cpus(void)
{
	static cpu_set_t cpus;

	if (!CPU_COUNT(&cpus) && sched_getaffinity(0, sizeof(cpus), &cpus))
		err(KSFT_FAIL, "sched_getaffinity");

	return &cpus;
}

unsigned int nr_cpus(void)
{
	return CPU_COUNT(allowed_cpus());
}

/* Stay on the @nth allowed CPU, counting round and round. Returns its number. */
int pin_to_cpu(unsigned int nth)
{
	const cpu_set_t *allowed = allowed_cpus();
	cpu_set_t one;
	int cpu = 0;

	nth %= nr_cpus();
	while (!CPU_ISSET(cpu, allowed) || nth--)
		cpu++;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(KSFT_FAIL, "sched_setaffinity");

	return cpu;
}

__u64 now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);

	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}
