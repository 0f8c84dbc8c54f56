// SPDX-License-Identifier: GPL-2.0-only
/*
 * An event of the uprobe or kprobe PMU counts each hit once, and inheriting it
 * does not disturb the program.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "record_actor.h"

#define ROUNDS	5

static void probed_function(void)
{
	asm volatile("");
}

/* So that the compiler calls it as it is. */
static void (*probed)(void) = probed_function;

static void call_probed(void)
{
	__atomic_load_n(&probed, __ATOMIC_RELAXED)();
}

/* Returns whether a process could be forked, and succeeded in @act. */
static bool in_process(int (*act)(void *unused))
{
	pid_t pid = fork();
	int status;

	if (!pid)
		_exit(act(NULL));

	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

RECORD_FIXTURE(inherited_probe) {
	bool	in_kernel, at_return;
};

FIXTURE_VARIANT_ADD(inherited_probe, uprobe) {};
FIXTURE_VARIANT_ADD(inherited_probe, uretprobe) { .at_return = true };
FIXTURE_VARIANT_ADD(inherited_probe, kprobe) { .in_kernel = true };

/* Both probes get one hit: the kprobe is on fork(). */
static int hit_probes(void *unused)
{
	call_probed();

	return in_process(just_exit) ? KSFT_PASS : KSFT_FAIL;
}

static int hit_in_child(void *unused)
{
	call_probed();

	return in_process(hit_probes) ? KSFT_PASS : KSFT_FAIL;
}

static int hit_as_nobody(void *unused)
{
	return setuid(65534) ? KSFT_SKIP : hit_in_child(NULL);
}

static struct perf_event_attr probe_attr(struct __test_metadata *_metadata,
					 const FIXTURE_VARIANT(inherited_probe) * variant)
{
	struct perf_event_attr attr = { .kprobe_func = (unsigned long)"kernel_clone" };

	if (variant->in_kernel)
		attr.type = pmu_type(_metadata, "kprobe");
	else
		attr = uprobe_attr(_metadata, probed, variant->at_return);
	attr.inherit = 1;

	return attr;
}

static void expect_hits(struct __test_metadata *_metadata, struct perf_event_attr attr, pid_t pid,
			unsigned int hits)
{
	struct event *event = open_for(_metadata, attr, pid, -1, NULL);
	int status = actor_run(_metadata, pid);

	if (WEXITSTATUS(status) == KSFT_SKIP)
		SKIP_TEST("needs root, to change the user id");
	EXPECT_EQ(0, status)
		TH_LOG("the watched process could not fork");
	EXPECT_EQ(hits, read_count(_metadata, event));
}

/* The name of the probe is in memory that the watched process does not have. */
TEST_F(inherited_probe, forks_in_other_memory)
{
	struct perf_event_attr attr = probe_attr(_metadata, variant);
	pid_t pid = actor_start(_metadata, hit_in_child, NULL);
	char *name = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, name);
	snprintf(name, getpagesize(), "%s", (char *)(unsigned long)attr.config1);
	attr.config1 = (unsigned long)name;
	expect_hits(_metadata, attr, pid, 2);
}

TEST_F(inherited_probe, forks_without_privilege)
{
	struct perf_event_attr attr = probe_attr(_metadata, variant);

	expect_hits(_metadata, attr, actor_start(_metadata, hit_as_nobody, NULL), 2);
}

/* On one CPU, a task that waits for its child swaps contexts with it. */
static int hit_between_children(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		if (!in_process(just_exit))
			return KSFT_FAIL;
		call_probed();
	}

	return KSFT_PASS;
}

static int hit_between_grandchildren(void *unused)
{
	call_probed();

	return in_process(hit_between_children) ? KSFT_PASS : KSFT_FAIL;
}

TEST_F(inherited_probe, swapped_by_first_task)
{
	struct perf_event_attr attr = probe_attr(_metadata, variant);

	expect_hits(_metadata, attr, actor_start(_metadata, hit_between_children, NULL), ROUNDS);
}

TEST_F(inherited_probe, swapped_by_child)
{
	struct perf_event_attr attr = probe_attr(_metadata, variant);

	expect_hits(_metadata, attr, actor_start(_metadata, hit_between_grandchildren, NULL),
		    1 + ROUNDS);
}

RECORD_FIXTURE(inherited_program) {};

TEST_F(inherited_program, outlives_a_child)
{
	struct perf_event_attr attr = tracepoint_attr(_metadata, "syscalls/sys_enter_getppid");
	int program = need_passing_program(_metadata);
	struct perf_event_query_bpf before = {}, after = {};
	struct event *event;

	attr.inherit = 1;
	event = open_event(_metadata, attr, NULL);
	forbid_context_swap(_metadata);
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_SET_BPF, program));
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_QUERY_BPF, &before));
	ASSERT_GE(before.prog_cnt, 1);

	ASSERT_TRUE(in_process(just_exit));
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_QUERY_BPF, &after));
	EXPECT_EQ(before.prog_cnt, after.prog_cnt);
}

RECORD_FIXTURE(migrating) {
	bool	at_return;
};

FIXTURE_VARIANT_ADD(migrating, uprobe) { false };
FIXTURE_VARIANT_ADD(migrating, uretprobe) { true };

#define WATCHERS	4
#define MOVES		1000

struct mover {
	pid_t	tid;
	int	cpus[2];
	bool	done;
};

static void *keep_moving(void *arg)
{
	__u64 end = now_ns(CLOCK_MONOTONIC) + 3000 * MSEC;
	struct mover *mover = arg;

	for (int i = 0; i < MOVES && now_ns(CLOCK_MONOTONIC) < end; i++) {
		cpu_set_t set;

		/* From the other CPU, the move finds the thread running. */
		pin_to_cpu(i + 1);
		usleep(100);
		CPU_ZERO(&set);
		CPU_SET(mover->cpus[(i + 1) % 2], &set);
		sched_setaffinity(mover->tid, sizeof(set), &set);
	}
	__atomic_store_n(&mover->done, true, __ATOMIC_RELAXED);

	return NULL;
}

/* Each watcher has an event for each CPU. The others' events run between its two. */
TEST_F(migrating, counts_once)
{
	struct perf_event_attr attr = uprobe_attr(_metadata, probed, variant->at_return);
	struct mover mover = { .tid = getpid() };
	struct event *events[2][WATCHERS];
	struct utsname kernel;
	pthread_t thread;
	__u64 calls = 0;

	if (nr_cpus() < 2)
		SKIP_TEST("needs two CPUs");
	ASSERT_EQ(0, uname(&kernel));
	if (!strstr(kernel.version, "PREEMPT"))
		SKIP_TEST("the kernel lacks preemption");

	for (int cpu = 1; cpu >= 0; cpu--) {
		mover.cpus[cpu] = pin_to_cpu(cpu);
		for (int i = 0; i < WATCHERS; i++)
			events[cpu][i] = open_on(_metadata, attr, mover.cpus[cpu], NULL);
	}

	ASSERT_EQ(0, pthread_create(&thread, NULL, keep_moving, &mover));
	for (; !__atomic_load_n(&mover.done, __ATOMIC_RELAXED); calls++)
		call_probed();
	ASSERT_EQ(0, pthread_join(thread, NULL));

	for (int i = 0; i < WATCHERS; i++) {
		EXPECT_EQ(calls, read_count(_metadata, events[0][i]) +
				 read_count(_metadata, events[1][i]));
	}
}

TEST_HARNESS_MAIN
