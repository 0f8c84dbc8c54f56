/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event of each kind that the kernel counts in software, and a way to make
 * it count.
 */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

#include <linux/hw_breakpoint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "record_harness.h"

enum source {
	SOURCE_FAULT,
	SOURCE_TRACEPOINT,
	SOURCE_BREAKPOINT,
	SOURCE_CPU_CLOCK,
	SOURCE_TASK_CLOCK,
};

/* The sources before the clocks count one for each hit. */
#define NR_COUNTED_SOURCES	SOURCE_CPU_CLOCK

#define MSEC		1000000ULL
#define BOTH_TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* How often the program that exec_self() starts hits SOURCE_TRACEPOINT. */
#define HITS_AFTER_EXEC	12

static long watched;

/* An id that no tracepoint has, if there is no such tracepoint. */
static inline __u64 tracepoint_id(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);

	return read_number(path);
}

static inline struct perf_event_attr source_attr(enum source source, struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;

	switch (source) {
	case SOURCE_FAULT:
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
		break;
	case SOURCE_TRACEPOINT:
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint_id("syscalls/sys_enter_getppid");
		attr.exclude_kernel = 0;
		break;
	case SOURCE_BREAKPOINT:
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.bp_type = HW_BREAKPOINT_W;
		attr.bp_addr = (unsigned long)&watched;
		attr.bp_len = sizeof(watched);
		break;
	case SOURCE_CPU_CLOCK:
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		break;
	case SOURCE_TASK_CLOCK:
		attr.config = PERF_COUNT_SW_TASK_CLOCK;
		break;
	}

	return attr;
}

#define SOURCE(source, ...)	source_attr(source, (struct perf_event_attr){ __VA_ARGS__ })

/* Use up @ns of CPU time, nearly all of it in user mode. */
static inline void spin(__u64 ns)
{
	__u64 end = now_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 20000; i++)
			asm volatile("");
	}
}

/* A hit of a clock is a millisecond. */
static inline void hit(enum source source, unsigned int nr)
{
	while (nr--) {
		if (source == SOURCE_FAULT)
			touch_pages(1);
		else if (source == SOURCE_TRACEPOINT)
			syscall(__NR_getppid);
		else if (source == SOURCE_BREAKPOINT)
			__atomic_store_n(&watched, nr, __ATOMIC_RELAXED);
		else
			spin(MSEC);
	}
}

static inline struct read_values read_event(struct __test_metadata *_metadata, struct event *event)
{
	struct record rec;

	event_read(event, &rec);
	assert_sound(_metadata, &rec);

	return rec.read;
}

static inline __u64 read_count(struct __test_metadata *_metadata, struct event *event)
{
	return read_event(_metadata, event).single.value;
}

/* Some hypervisors accept a breakpoint that never fires. */
static inline bool have_source(struct __test_metadata *_metadata, enum source source)
{
	struct perf_event_attr attr = SOURCE(source);
	struct event *event;
	__u64 count;
	int error;

	if (attr.config == -1ULL)
		return false;
	error = try_open(attr);
	if (error && error != EINVAL)
		return false;

	event = open_event(_metadata, attr, NULL);
	hit(source, 1);
	count = read_count(_metadata, event);
	event_close(event);

	return count;
}

static inline void need_source(struct __test_metadata *_metadata, enum source source)
{
	if (source == SOURCE_TRACEPOINT && !have_source(_metadata, source))
		SKIP_TEST("needs root, and system call tracepoints in /sys/kernel/tracing");
	if (source == SOURCE_BREAKPOINT && !have_source(_metadata, source))
		SKIP_TEST("needs hardware breakpoints");
}

/* For a process that would otherwise outlive its test. @parent may be gone already. */
static inline void die_with(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(KSFT_FAIL);
}

static inline int just_exit(void *unused)
{
	return 0;
}

/* Older kernels write no PERF_RECORD_READ when a child exits. */
static inline bool have_read_at_exit(struct __test_metadata *_metadata)
{
	struct event *unswapped = open_event(_metadata, dummy_attr(false), NULL);
	struct perf_event_attr attr = dummy_attr(true);
	struct event *event;
	bool written;

	attr.inherit_stat = 1;
	event = open_mapped(_metadata, attr, 0);
	run_in_child(just_exit, NULL);
	written = event_discard(event);
	event_close(event);
	event_close(unswapped);

	return written;
}

/* Start this program again, to do no more than after_exec(). */
static inline int exec_self(void *unused)
{
	execve("/proc/self/exe", (char *[]){ "after_exec", NULL },
	       (char *[]){ "PERF_TESTS_AFTER_EXEC=1", NULL });

	return KSFT_FAIL;
}

static void __attribute__((constructor)) after_exec(void)
{
	if (getenv("PERF_TESTS_AFTER_EXEC")) {
		hit(SOURCE_TRACEPOINT, HITS_AFTER_EXEC);
		_exit(0);
	}
}

#endif /* RECORD_SOURCE_H */
