// SPDX-License-Identifier: GPL-2.0-only
/*
 * A deferred callchain comes, and is the one that a second event takes at once,
 * also where the kernel changes the user registers or stops the event.
 */
#include "record_actor.h"
#include "record_frames.h"

#define MAX_FRAMES	16
#define KERNEL_ENOTSUPP	524

struct pair {
	struct event	*immediate, *deferred;
};

static struct event *open_chains(struct __test_metadata *_metadata, struct perf_event_attr attr,
				 pid_t pid, bool deferred)
{
	struct event *event;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.sample_max_stack = MAX_FRAMES;
	attr.exclude_callchain_kernel = 1;
	if (deferred)
		attr_defer_callchains(&attr);

	event = open_for(_metadata, attr, pid, -1, NULL);
	map_ring(_metadata, event, 0, false);

	return event;
}

static struct pair open_pair(struct __test_metadata *_metadata, struct perf_event_attr attr,
			     pid_t pid)
{
	struct pair pair;

	pair.immediate = open_chains(_metadata, attr, pid, false);
	pair.deferred = open_chains(_metadata, attr, pid, true);

	return pair;
}

static struct pair open_at(struct __test_metadata *_metadata, const char *name, pid_t pid)
{
	return open_pair(_metadata, tracepoint_attr(_metadata, name), pid);
}

struct chain {
	__u64	nr, ips[MAX_FRAMES];
	bool	was_deferred;
};

/* The user frames of the next sample. A deferred record must come after it. */
static struct chain take_chain(struct __test_metadata *_metadata, struct event *event)
{
	struct chain chain = {};
	struct record rec;
	__u64 cookie;

	do {
		ASSERT_TRUE(event_next(event, &rec))
			TH_LOG("no sample");
		assert_sound(_metadata, &rec);
	} while (rec.header.type != PERF_RECORD_SAMPLE);
	ASSERT_GE(rec.nr_ips, 2);

	chain.was_deferred = rec.ips[0] == PERF_CONTEXT_USER_DEFERRED;
	if (chain.was_deferred) {
		cookie = rec.ips[1];
		do {
			ASSERT_TRUE(event_next(event, &rec))
				TH_LOG("the sample has a cookie, and no callchain follows");
			assert_sound(_metadata, &rec);
		} while (rec.cookie != cookie);
	} else {
		rec.ips++;
		rec.nr_ips--;
	}

	ASSERT_LE(rec.nr_ips, MAX_FRAMES);
	chain.nr = rec.nr_ips;
	memcpy(chain.ips, rec.ips, chain.nr * sizeof(*chain.ips));

	return chain;
}

/* Returns whether the kernel did defer it. */
static bool expect_same_chain(struct __test_metadata *_metadata, struct pair pair)
{
	struct chain immediate = take_chain(_metadata, pair.immediate);
	struct chain deferred = take_chain(_metadata, pair.deferred);

	ASSERT_GE(immediate.nr, 2);
	ASSERT_EQ(immediate.nr, deferred.nr);
	for (int i = 0; i < immediate.nr; i++) {
		EXPECT_EQ(immediate.ips[i], deferred.ips[i])
			TH_LOG("in frame %d", i);
	}

	return deferred.was_deferred;
}

FIXTURE(deferred) {};

FIXTURE_SETUP(deferred)
{
	test_begin();
	if (!have_deferred_callchains())
		SKIP_TEST("the kernel lacks deferred callchains");
	if (framed_syscall(__NR_getpid, 0, 0, 0) < 0)
		SKIP_TEST("cannot build frames on this architecture");
}

FIXTURE_TEARDOWN(deferred)
{
	test_end(_metadata);
}

static void handler(int signal)
{
}

static void take_signal(struct __test_metadata *_metadata)
{
	ASSERT_NE(SIG_ERR, signal(SIGUSR1, handler));
	ASSERT_EQ(0, framed_syscall(__NR_kill, getpid(), SIGUSR1, 0));
}

/* Nothing that makes a callchain immediate outlasts the return to user mode. */
TEST_F(deferred, in_syscall)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_getppid", 0);

	for (int i = 0; i < 2; i++) {
		framed_syscall(__NR_getppid, 0, 0, 0);
		EXPECT_TRUE(expect_same_chain(_metadata, pair));
		take_signal(_metadata);
	}
}

static int framed_exit(void *unused)
{
	return framed_syscall(__NR_exit_group, KSFT_PASS, 0, 0);
}

TEST_F(deferred, at_exit)
{
	pid_t pid = actor_start(_metadata, framed_exit, NULL);
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_exit_group", pid);

	ASSERT_EQ(0, actor_run(_metadata, pid));
	expect_same_chain(_metadata, pair);
}

static int framed_exec(void *unused)
{
	static const char *const envp[] = { "PERF_TESTS_AFTER_EXEC=1", NULL };
	static const char *const argv[] = { "after_exec", NULL };

	return framed_syscall(__NR_execve, (long)"/proc/self/exe", (long)argv, (long)envp);
}

TEST_F(deferred, at_exec)
{
	pid_t pid = actor_start(_metadata, framed_exec, NULL);
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_execve", pid);

	ASSERT_EQ(0, actor_run(_metadata, pid));
	expect_same_chain(_metadata, pair);
}

TEST_F(deferred, at_signal)
{
	struct pair pair = open_at(_metadata, "signal/signal_deliver", 0);

	take_signal(_metadata);
	expect_same_chain(_metadata, pair);
}

TEST_F(deferred, at_sigreturn)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_rt_sigreturn", 0);

	take_signal(_metadata);
	expect_same_chain(_metadata, pair);
}

/* The handler's stack is above the frames that it interrupts. */
TEST_F(deferred, at_signal_stack)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_getppid", 0);
	struct sigaction action = { .sa_handler = framed_handler, .sa_flags = SA_ONSTACK };
	char space[64 * 1024];
	stack_t stack = { .ss_sp = space, .ss_size = sizeof(space) };

	ASSERT_EQ(0, sigaltstack(&stack, NULL));
	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	ASSERT_EQ(0, framed_syscall(__NR_kill, getpid(), SIGUSR1, 0));
	expect_same_chain(_metadata, pair);
}

/* The stack has been unwound for the first sample by the time of the second. */
TEST_F(deferred, after_its_record)
{
	struct pair first = open_at(_metadata, "syscalls/sys_enter_kill", 0);
	struct pair second = open_at(_metadata, "signal/signal_deliver", 0);

	take_signal(_metadata);
	expect_same_chain(_metadata, first);
	expect_same_chain(_metadata, second);
}

static void check_probe(struct __test_metadata *_metadata, void (*inner)(void), bool at_return)
{
	struct pair pair = open_pair(_metadata, uprobe_attr(_metadata, inner, at_return), 0);

	for (int i = 0; i < 3; i++) {
		outer(0, 0, 0, 0, inner);
		expect_same_chain(_metadata, pair);
	}
}

TEST_F(deferred, probe_at_entry)
{
	check_probe(_metadata, inner_plain, false);
}

TEST_F(deferred, probe_at_nop)
{
	struct perf_event_attr attr = uprobe_attr(_metadata, inner_nop, false);
	struct event *event = event_open(&attr, 0, -1, NULL);

	if (event)
		event_close(event);
	else if (errno == KERNEL_ENOTSUPP)
		SKIP_TEST("the kernel lacks probes at a nop of ten bytes");

	check_probe(_metadata, inner_nop, false);
}

TEST_F(deferred, probe_at_return)
{
	check_probe(_metadata, inner_plain, true);
}

TEST_F(deferred, probe_above)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_getppid", 0);

	open_event(_metadata, uprobe_attr(_metadata, middle, true), NULL);
	framed_syscall(__NR_getppid, 0, 0, 0);
	expect_same_chain(_metadata, pair);
}

TEST_F(deferred, stopped_by_ioctl)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_ioctl", 0);

	/* Opening the second event took an ioctl. */
	event_discard(pair.immediate);
	ASSERT_EQ(0, framed_syscall(__NR_ioctl, pair.deferred->fd, PERF_EVENT_IOC_DISABLE, 0));
	expect_same_chain(_metadata, pair);
}

TEST_F(deferred, stopped_by_prctl)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_prctl", 0);

	ASSERT_EQ(0, framed_syscall(__NR_prctl, PR_TASK_PERF_EVENTS_DISABLE, 0, 0));
	expect_same_chain(_metadata, pair);
}

TEST_F(deferred, stopped_by_limit)
{
	struct pair pair = open_at(_metadata, "syscalls/sys_enter_getppid", 0);

	ASSERT_EQ(0, ioctl(pair.deferred->fd, PERF_EVENT_IOC_REFRESH, 1));
	framed_syscall(__NR_getppid, 0, 0, 0);
	expect_same_chain(_metadata, pair);
}

TEST_HARNESS_MAIN
