/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A child process that a test can open events on before it acts, and the
 * tracepoints, probes and BPF programs that such tests need.
 */
#ifndef RECORD_ACTOR_H
#define RECORD_ACTOR_H

#include <signal.h>
#include <sys/wait.h>
#include <linux/bpf.h>

#include "record_source.h"

static inline void actor_await_stop(struct __test_metadata *_metadata, pid_t pid)
{
	int status;

	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
}

/* The child is stopped when this returns. Its status is the result of @act. */
static inline pid_t actor_start(struct __test_metadata *_metadata, int (*act)(void *arg), void *arg)
{
	pid_t parent = getpid(), pid = fork();

	ASSERT_GE(pid, 0);
	if (!pid) {
		die_with(parent);
		raise(SIGSTOP);
		_exit(act(arg));
	}
	actor_await_stop(_metadata, pid);

	return pid;
}

/* Let it act, and return its status. */
static inline int actor_run(struct __test_metadata *_metadata, pid_t pid)
{
	int status;

	ASSERT_EQ(0, kill(pid, SIGCONT));
	ASSERT_EQ(pid, waitpid(pid, &status, 0));

	return status;
}

static inline struct event *open_for(struct __test_metadata *_metadata, struct perf_event_attr attr,
				     pid_t pid, int cpu, struct event *leader)
{
	struct event *event = event_open(&attr, pid, cpu, leader);
	int error = event ? 0 : errno;

	skip_if_denied(_metadata, error);
	if (error)
		skip_if_too_old(_metadata, &attr);
	ASSERT_EQ(0, error)
		TH_LOG("perf_event_open: %s", strerror(error));

	return event;
}

/* It samples each hit. */
static inline struct perf_event_attr tracepoint_attr(struct __test_metadata *_metadata,
						     const char *name)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tracepoint_id(name),
		.sample_period	= 1,
	};

	if (attr.config == -1ULL)
		SKIP_TEST("needs root, and %s in /sys/kernel/tracing/events", name);

	return attr;
}

static inline __u32 pmu_type(struct __test_metadata *_metadata, const char *name)
{
	char path[64];
	long type;

	if (access("/sys/bus/event_source/devices/software", F_OK))
		SKIP_TEST("needs sysfs");

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	type = read_number(path);
	if (type < 0)
		SKIP_TEST("the kernel lacks the %s PMU", name);

	return type;
}

/* An event that counts the calls of @function, which is in this program, or its returns. */
static inline struct perf_event_attr uprobe_attr(struct __test_metadata *_metadata, void *function,
						 bool at_return)
{
	struct perf_event_attr attr = {
		.type		= pmu_type(_metadata, "uprobe"),
		.config		= at_return,
		.uprobe_path	= (unsigned long)"/proc/self/exe",
	};
	unsigned long start, end, offset, addr = (unsigned long)function;
	FILE *maps = fopen("/proc/self/maps", "r");

	ASSERT_NE(NULL, maps);
	while (fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3) {
		if (start <= addr && addr < end)
			attr.probe_offset = addr - start + offset;
	}
	fclose(maps);
	ASSERT_NE(0, attr.probe_offset);

	return attr;
}

/* Load a program for tracepoints that lets each hit pass. Returns -1 on failure. */
static inline int load_passing_program(void)
{
	const struct bpf_insn insns[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	attr.insns = (unsigned long)insns;
	attr.insn_cnt = ARRAY_SIZE(insns);
	attr.license = (unsigned long)"GPL";

	return syscall(__NR_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static inline int need_passing_program(struct __test_metadata *_metadata)
{
	int fd = load_passing_program();

	if (fd < 0 && (errno == ENOSYS || errno == EINVAL))
		SKIP_TEST("the kernel lacks BPF programs for tracepoints");
	if (fd < 0)
		SKIP_TEST("needs root, to load a BPF program");

	return fd;
}

#endif /* RECORD_ACTOR_H */
