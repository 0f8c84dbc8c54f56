// SPDX-License-Identifier: GPL-2.0-only
/*
 * The call/ and sleeps/ rows, named CALL/VARIANT/SIZE. Only interrupts and the
 * allocators' refills disturb a round, so the cheapest one counts.
 */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "setup.h"

/* Small rows vary more, and are quick to repeat. */
#define ROUNDS(size)	((size) < MAX_SIZE ? 9 : 3)

static const int sizes[] = { 4, 40, MAX_SIZE };

static long long began, clock_cost, least = LLONG_MAX;
static long slept_before, sleeps, calls;
static int rounds;

long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

static long slept(void)
{
	struct rusage self, children;

	getrusage(RUSAGE_THREAD, &self);
	getrusage(RUSAGE_CHILDREN, &children);
	return self.ru_nvcsw + children.ru_nvcsw;
}

static void start(void)
{
	drain_rings();
	slept_before = slept();
	began = now();
}

/* For calls that allocate: let RCU free what the last round left. */
static void settle_and_start(void)
{
	usleep(50000);
	start();
}

static void account(long long took, int nr_calls)
{
	took = (took - clock_cost) / nr_calls;
	if (took < least)
		least = took;
	sleeps += slept() - slept_before;
	calls += nr_calls;
}

static void stop(int nr_calls)
{
	account(now() - began, nr_calls);
}

static void reap(void)
{
	int status;

	must(wait(&status));
	if (status)
		errx(1, "a child failed");
}

static void *partner(void *unused)
{
	while (!sched_yield())
		;
	return NULL;
}

static void do_switch(void)
{
	static pthread_t thread;
	struct rusage before, after;

	if (!calls) {
		errno = pthread_create(&thread, NULL, partner, NULL);
		checked(-errno, "pthread_create");
		sched_yield();
	}
	getrusage(RUSAGE_THREAD, &before);
	start();
	sched_yield();
	stop(2);
	getrusage(RUSAGE_THREAD, &after);
	if (after.ru_nivcsw == before.ru_nivcsw)
		errx(1, "the threads did not switch");
}

static void do_fork(void)
{
	settle_and_start();
	if (!must(fork()))
		_exit(0);
	reap();
	stop(1);
}

/* From a child's execve() to the new program's main(). It can remove the parent's events. */
static void do_exec(void)
{
	long long stamps[2];
	int fds[2];

	set_up();
	must(pipe(fds));
	settle_and_start();
	if (!must(fork())) {
		must(dup2(fds[1], STDOUT_FILENO));
		began = now();
		must(write(STDOUT_FILENO, &began, sizeof(began)));
		must(execl("/proc/self/exe", "stamp", NULL));
	}
	reap();
	if (read(fds[0], stamps, sizeof(stamps)) != sizeof(stamps))
		errx(1, "the child did not tell the time");
	account(stamps[1] - stamps[0], 1);
	close(fds[0]);
	close(fds[1]);
	tear_down();
}

static void do_fault(void)
{
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), byte;

	start();
	byte = __atomic_load_n(page, __ATOMIC_RELAXED);
	stop(1);
	if (byte || !drain_rings())
		errx(1, "the fault was not sampled");
	munmap(page, 1);
}

static void do_open(void)
{
	settle_and_start();
	open_events();
	stop(setup.nr_events);
	close_events();
}

static void do_close(void)
{
	set_up();
	settle_and_start();
	for (int i = setup.nr_events - 1; i >= 0; i--) {
		must(close(setup.fd[i]));
		setup.fd[i] = -1;
	}
	stop(setup.nr_events);
	tear_down();
}

static void do_mmap(void)
{
	static void *rings[MAX_SIZE];

	open_events();
	settle_and_start();
	for (int i = 0; i < setup.nr_events; i++)
		rings[i] = map_ring(setup.fd[i], 1);
	stop(setup.nr_events);
	for (int i = 0; i < setup.nr_events; i++)
		unmap_ring(rings[i], 1);
	close_events();
}

static void do_read(void)
{
	static __u64 values[MAX_SIZE + 1];

	start();
	must(read(setup.fd[0], values, sizeof(values)));
	stop(1);
}

/* The member if there is one, or else the first event. */
static int target(void)
{
	return setup.fd[!!setup.variant->member];
}

static unsigned long group_flag(void)
{
	return setup.variant->group ? PERF_IOC_FLAG_GROUP : 0;
}

static void time_ioctl(unsigned long request, unsigned long arg)
{
	start();
	must(ioctl(target(), request, arg));
	stop(1);
}

static void do_enable(void)
{
	must(ioctl(target(), PERF_EVENT_IOC_DISABLE, group_flag()));
	time_ioctl(PERF_EVENT_IOC_ENABLE, group_flag());
}

static void do_disable(void)
{
	must(ioctl(target(), PERF_EVENT_IOC_ENABLE, group_flag()));
	time_ioctl(PERF_EVENT_IOC_DISABLE, group_flag());
}

static void do_refresh(void)
{
	must(ioctl(target(), PERF_EVENT_IOC_DISABLE, 0));
	time_ioctl(PERF_EVENT_IOC_REFRESH, 1);
}

static void do_reset(void)
{
	time_ioctl(PERF_EVENT_IOC_RESET, group_flag());
}

static void do_period(void)
{
	__u64 period = setup.attr.sample_period + calls + 1;

	time_ioctl(PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
}

static void do_id(void)
{
	__u64 id;

	time_ioctl(PERF_EVENT_IOC_ID, (unsigned long)&id);
}

static void do_pause_output(void)
{
	time_ioctl(PERF_EVENT_IOC_PAUSE_OUTPUT, calls % 2);
}

static void do_modify_attributes(void)
{
	time_ioctl(PERF_EVENT_IOC_MODIFY_ATTRIBUTES, (unsigned long)&setup.attr);
}

static void do_query_bpf(void)
{
	struct perf_event_query_bpf query = {};

	time_ioctl(PERF_EVENT_IOC_QUERY_BPF, (unsigned long)&query);
}

/* An event takes one filter and one program, so each round has new events. */
static void time_first_ioctl(unsigned long request, unsigned long arg)
{
	set_up();
	time_ioctl(request, arg);
	tear_down();
}

static void do_set_filter(void)
{
	time_first_ioctl(PERF_EVENT_IOC_SET_FILTER, (unsigned long)"common_pid == 1");
}

static void do_set_bpf(void)
{
	static const struct bpf_insn return_0[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr program = {
		.prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = ARRAY_SIZE(return_0),
	};

	program.insns = (unsigned long)return_0;
	program.license = (unsigned long)"GPL";
	time_first_ioctl(PERF_EVENT_IOC_SET_BPF, bpf(BPF_PROG_LOAD, &program));
}

/* Each event to a ring of its own, as only a ring's first may be costly. */
static void do_set_output(void)
{
	static void *rings[MAX_SIZE];
	static int owners[MAX_SIZE];

	open_events();
	for (int i = 0; i < setup.nr_events; i++) {
		owners[i] = open_dummy(cpu_of(i));
		rings[i] = map_ring(owners[i], 1);
	}
	start();
	for (int i = 0; i < setup.nr_events; i++)
		must(ioctl(setup.fd[i], PERF_EVENT_IOC_SET_OUTPUT, owners[i]));
	stop(setup.nr_events);
	close_events();
	for (int i = 0; i < setup.nr_events; i++) {
		unmap_ring(rings[i], 1);
		close(owners[i]);
	}
}

#define INHERITED "inherit clock stat stat-rings stat-groups on-exec group mixed-group redirected "
#define MEMBERS	"member member-among-peers foreign-member "

static const struct call {
	const char *name;
	void (*round)(void);
	const char *by_events;		/* variants, with that many events */
	const char *by_children;	/* with that many children, and two events */
	bool sets_up;			/* each round does that itself */
} table[] = {
	{ "switch", do_switch, INHERITED "on-exec-group private private-clock", "" },
	{ "fork", do_fork, INHERITED, "inherit stat-rings" },
	{ "exec", do_exec, "inherit stat-rings on-exec group on-exec-group mixed-group", "on-exec",
	  true },
	{ "fault", do_fault, "sampled-stat sampled-redirected", "" },
	{ "open", do_open, "inherit clock stat-rings on-exec group mixed-group member", "", true },
	{ "close", do_close, "inherit stat-rings on-exec group redirected", "inherit", true },
	{ "mmap", do_mmap, "private stat-rings", "", true },
	{ "read", do_read, "group", "inherit clock stat group" },
	{ "enable", do_enable, MEMBERS "inherit clock group", "inherit group" },
	{ "disable", do_disable, MEMBERS "inherit group", "inherit clock group" },
	{ "refresh", do_refresh, "private private-clock", "" },
	{ "reset", do_reset, "group", "inherit stat" },
	{ "period", do_period, "private private-clock", "inherit clock" },
	{ "set-output", do_set_output, "private stat-rings redirected", "", true },
	{ "set-filter", do_set_filter, "tracepoint", "", true },
	{ "id", do_id, "", "inherit" },
	{ "set-bpf", do_set_bpf, "inherit", "", true },
	{ "pause-output", do_pause_output, "redirected", "" },
	{ "query-bpf", do_query_bpf, "tracepoint", "" },
	{ "modify-attributes", do_modify_attributes, "", "breakpoint" },
}, *call;

static void measure(const char *name)
{
	/* On one CPU and first in, first out, the tasks always run in the same order. */
	struct sched_param priority = { .sched_priority = 1 };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	must(sched_setscheduler(0, SCHED_FIFO, &priority));

	if (!call->sets_up)
		set_up();
	for (int i = 0; i < rounds; i++)
		call->round();
	if (wanted("call", name))
		printf("call/%s %lld\n", name, least);
	if (wanted("sleeps", name))
		printf("sleeps/%s %.3g\n", name, (double)sleeps / calls);
}

static void rows_of(const char *variants, bool children)
{
	char variant[32], name[96];
	int length;

	for (; sscanf(variants, "%31s%n", variant, &length) == 1; variants += length) {
		setup.variant = find_variant(variant);
		for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
			setup.nr_events = children ? 2 : sizes[i] + (setup.variant->member ? 2 : 0);
			setup.nr_children = children ? sizes[i] : 0;
			rounds = ROUNDS(sizes[i]);
			snprintf(name, sizeof(name), "%s/%s/%d-%s", call->name, variant, sizes[i],
				 children ? "children" : "events");
			if (wanted("call", name) || wanted("sleeps", name))
				run_row(name, measure);
		}
	}
}

void call_rows(void)
{
	clock_cost = LLONG_MAX;
	for (int i = 0; i < 9; i++) {
		long long took = now();

		took = now() - took;
		if (took < clock_cost)
			clock_cost = took;
	}
	hold_events();
	for (call = table; call < table + ARRAY_SIZE(table); call++) {
		rows_of(call->by_events, false);
		rows_of(call->by_children, true);
	}
}
