// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tasks take a script's steps in turn. Each step is padded to its length,
 * so a kernel that runs fewer instructions does not move what comes later.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/futex.h>

#include "run.h"

#define SHARED_FILE	"/tmp/compare-run"
#define SETTLE		(200 * USEC)
#define WAKEUP		(20 * USEC)
#define STACK_SIZE	32768

struct run *run;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);

	return time.tv_sec * SEC + time.tv_nsec;
}

/* Each nop is a nanosecond, and costs QEMU nothing. */
static void spin_until(long end)
{
	for (long left; (left = end - now()) > 0;) {
		for (left /= 300; left; left--)
			asm volatile(".rept 256; nop; .endr");
	}
}

/* The CPUs take turns, so the other's housekeeping can delay a wakeup. No step pays for that. */
static void sleep_until_due(void)
{
	struct timespec time = { run->time / SEC, run->time % SEC };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
	if (now() - run->time > WAKEUP)
		run->time = now() - WAKEUP;
}

static void pin(int cpu)
{
	unsigned long mask = 1UL << cpu;

	if (syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask))
		err(1, "moving to CPU %d", cpu);
}

static void count_trap(int signal)
{
	run->traps[run->script.steps[run->step].task]++;
}

static void share_run(int flags)
{
	int fd = open(SHARED_FILE, O_RDWR | flags, 0600);

	if (fd < 0 || ftruncate(fd, sizeof(*run)))
		err(1, SHARED_FILE);
	run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (run == MAP_FAILED)
		err(1, "mmap");
	close(fd);
	signal(SIGTRAP, count_trap);
}

static void wait_for_turn(int task)
{
	while (!__atomic_exchange_n(&run->turn[task], 0, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, &run->turn[task], FUTEX_WAIT, 0, NULL);
}

static void hand_over(int task)
{
	int next = run->script.steps[++run->step].task;

	__atomic_store_n(&run->turn[next], 1, __ATOMIC_RELEASE);
	if (next != task)
		syscall(SYS_futex, &run->turn[next], FUTEX_WAKE, 1);
}

static int take_steps(void *task);

static void spawn(long task, int flags)
{
	static alignas(4096) char stacks[MAX_TASKS][STACK_SIZE];

	run->tids[task] = clone(take_steps, stacks[task] + STACK_SIZE, CLONE_FILES | flags,
				(void *)task);
	if (run->tids[task] < 0)
		err(1, "clone");
}

/* Bursts sleep for half of the time, and leave it to the switch to account for the rest. */
static void work(const struct step *step)
{
	long gap = step->ns / step->arg;
	unsigned int hits = 0;

	for (int i = 0; i < run->script.nr_events; i++)
		hits |= run->script.events[i].source->hit;
	if (step->op == OP_BURSTS)
		hits &= ~HIT_CPUTIME;

	run->time -= step->ns;
	for (long i = 0; i < step->arg; i++) {
		run->time += gap;
		sources_hit(hits);
		spin_until(run->time - (step->op == OP_BURSTS ? gap / 2 : 0));
		if (step->op == OP_BURSTS)
			sleep_until_due();
	}
}

static void take_step(const struct step *step)
{
	switch (step->op) {
	case OP_WORK:
	case OP_BURSTS:
		work(step);
		break;
	case OP_NAP:
		sleep_until_due();
		break;
	case OP_MIGRATE:
		pin(step->arg);
		break;
	case OP_FORK:
		spawn(step->arg, SIGCHLD);
		break;
	case OP_THREAD:
		spawn(step->arg, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD);
		break;
	case OP_EXEC:
		execve(SELF, (char *[]){ SELF, "resume", NULL }, (char *[]){ NULL });
		err(1, "execve");
	case OP_EXIT:
		hand_over(step->task);
		syscall(SYS_exit, 0);
		break;
	case OP_OBSERVE:
		observe();
		break;
	default:
		run->results[run->step] = make_call(step);
	}
}

/* The observer takes no certain time. It goes on at a fixed distance from a tick. */
static void end_step(int task)
{
	if (task == OBSERVER) {
		run->time = (now() / TICK + 1) * TICK + 317 * USEC;
		sleep_until_due();
	} else {
		spin_until(run->time);
	}
	hand_over(task);
}

static int take_steps(void *arg)
{
	int task = (long)arg;

	for (;;) {
		const struct step *step;

		wait_for_turn(task);
		step = &run->script.steps[run->step];
		if (step->settle) {
			run->time += SETTLE;
			sleep_until_due();
		}
		run->time += step->ns;
		take_step(step);
		if (run->step == run->script.nr_steps - 1)
			return 0;
		end_step(task);
	}
}

void resume_after_exec(void)
{
	long task;

	share_run(0);
	task = run->script.steps[run->step].task;
	end_step(task);
	take_steps((void *)task);
}

void run_script(unsigned long seed)
{
	sigset_t blocked;

	share_run(O_CREAT | O_TRUNC);
	script_generate(&run->script, seed);
	write_file("/proc/sys/kernel/perf_event_max_sample_rate", "%d", run->script.max_rate);

	sigemptyset(&blocked);
	for (int i = 0; i < MAX_EVENTS; i++) {
		sigaddset(&blocked, SIGRTMIN + i);
		run->fds[i] = -1;
		run->ring_fds[i] = -1;
	}
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGCHLD, SIG_IGN);

	pin(0);
	run->tids[OBSERVER] = getpid();
	spawn(ROOT, SIGCHLD);
	write_file(CGROUP "/cgroup.procs", "%d", run->tids[ROOT]);

	run->step = -1;
	end_step(OBSERVER);
	take_steps(OBSERVER);
	printf("%lu end\n", seed);
}
