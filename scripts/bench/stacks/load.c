// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run a row's load under a known chain of frames, alone and then with its listener.
 */
#include <err.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "stacks.h"

#define STACK_SIZE	(64 * PAGE)
#define SHORT_RUN	50
#define LONG_RUN	5000
#define HAS_FRAME	__attribute__((noipa))

/* The same on x86-64 and arm64. */
struct frame {
	struct frame	*next;
	__u64		return_address;
};

int switched[MAX_EVENTS], nr_switched;
char *stack_top;

static const char *row_name;
static int depth, ping[2], pong[2];
static struct frame *chain_end;
static __u64 callers[MAX_FRAMES];
static long nr_callers, walks;
static bool walking;
static char *pages;

/* The first entry is where the load was, and the others are its callers. */
bool is_user_stack(const __u64 *ips, long nr)
{
	return nr == depth && !memcmp(ips + 1, callers, nr_callers * sizeof(*ips));
}

bool is_first_caller(__u64 ip)
{
	return ip == callers[0];
}

static __always_inline void note_callers(struct frame *frame)
{
	struct frame *end = chain_end;
	__u64 *next = callers;

	for (; frame != end; frame = frame->next)
		*next++ = frame->return_address;
	nr_callers = next - callers;
}

static __always_inline long now(void)
{
	struct timespec time;

	syscall(__NR_clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* This calls only syscall(), which has no frame, so every hit has the same callers. */
static HAS_FRAME long run_batch(long steps, bool partner)
{
	static char byte;
	long start, end;

	note_callers(__builtin_frame_address(0));
	while (partner) {
		if (syscall(__NR_read, ping[0], &byte, 1) != 1)
			_exit(0);
		syscall(__NR_write, pong[1], &byte, 1);
	}

	syscall(__NR_madvise, pages, SHORT_RUN * PAGE, MADV_DONTNEED);
	for (int i = 0; i < nr_switched; i++)
		syscall(__NR_ioctl, switched[i], PERF_EVENT_IOC_ENABLE, 0);
	start = now();
	for (long step = 0; step < steps; step++) {
		switch (row->load) {
		case CALLS:
			syscall(__NR_getppid);
			break;
		case FAULTS:
			if (step && step % SHORT_RUN == 0)
				syscall(__NR_madvise, pages, SHORT_RUN * PAGE, MADV_DONTNEED);
			pages[step % SHORT_RUN * PAGE] = 1;
			break;
		case SWITCHES:
			/* There and back is two steps. */
			syscall(__NR_write, ping[1], &byte, 1);
			syscall(__NR_read, pong[0], &byte, 1);
			step++;
			break;
		case SPINS:
			for (int i = 0; i < 1000; i++)
				asm volatile("");
			break;
		case WALKS:
			if (walking) {
				note_callers(__builtin_frame_address(0));
				walks++;
			}
			break;
		}
		asm volatile("" ::: "memory");
	}
	end = now();
	for (int i = 0; i < nr_switched; i++)
		syscall(__NR_ioctl, switched[i], PERF_EVENT_IOC_DISABLE, 0);

	return end - start;
}

static void start_walking(void)
{
	walking = true;
}

static long count_walks(void)
{
	long nr = walks;

	walks = 0;
	return nr_callers + 1 == depth ? nr : 0;
}

const struct listener bare_walk = { start_walking, count_walks };

/* Returns whether this is the new process, which has the same frames. */
static bool fork_partner(void)
{
	must(pipe(ping));
	must(pipe(pong));
	if (must(fork()))
		return false;

	close(ping[1]);
	return true;
}

/*
 * The cheapest short run is one that no tick hit. A long one has about as many
 * ticks with the listener as without.
 */
static HAS_FRAME void measure(void)
{
	long steps = row->clock || row->long_run ? LONG_RUN : SHORT_RUN, alone = LONG_MAX;
	int rounds = steps == LONG_RUN ? 3 : 9;
	bool partner = row->load == SWITCHES && fork_partner();
	double cost = LONG_MAX;

	for (int round = -rounds; round < rounds; round++) {
		long took, hits, recorded;

		if (!round)
			row->listener->attach();
		/* If other tasks get no turn now, the scheduler gives them one later. */
		usleep(steps * 10);

		/* Hide it, or the compiler could make a call, and so a chain, for each case. */
		asm volatile("" : "+r" (round));
		took = run_batch(steps, partner);
		if (round < 0) {
			alone = took < alone ? took : alone;
			continue;
		}

		/* The first round with the listener may still fault in its pages. */
		recorded = row->listener->collect();
		if (!round)
			continue;

		/* Of a clock's many stacks, a few collide in a BPF map. */
		hits = row->clock ? took / CLOCK_NS : steps;
		if (row->clock ? recorded < hits * 0.9 || recorded > hits + 2 : recorded != hits)
			errx(1, "%s: %ld hits, but %ld records of their stack",
			     row_name, hits, recorded);
		if ((double)(took - alone) / hits < cost)
			cost = (double)(took - alone) / hits;
	}
	printf("%s %.1f\n", row_name, cost);
	exit(0);
}

static HAS_FRAME void descend(int frames)
{
	char locals[24];

	asm volatile("" :: "r" (locals) : "memory");
	if (frames > 1)
		descend(frames - 1);
	else
		measure();
}

static HAS_FRAME void outermost(void)
{
	struct frame *frame = __builtin_frame_address(0);

	frame->next = chain_end;
	/* The other four entries are the ip, and from run_batch(), measure() and here. */
	descend(depth - 4);
}

static char *map_pages(size_t size)
{
	return (char *)must(mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

void measure_row(const char *name, int frames)
{
	static ucontext_t context;
	char *stack = map_pages(STACK_SIZE + PAGE);

	row_name = name;
	depth = frames;
	pages = map_pages(SHORT_RUN * PAGE);
	stack_top = stack + STACK_SIZE;
	must(mprotect(stack_top, PAGE, PROT_NONE));
	chain_end = row->junk_end ? (void *)stack_top : NULL;
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));

	must(getcontext(&context));
	context.uc_stack.ss_sp = stack;
	context.uc_stack.ss_size = STACK_SIZE - (row->short_stack ? 0 : DUMP_SIZE);
	makecontext(&context, outermost, 0);
	setcontext(&context);
	fail("cannot switch stacks");
}
