// SPDX-License-Identifier: GPL-2.0-only
/* The steps that open, close or control an event. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/bpf.h>

#include "run.h"

static int open_for(const struct event *event, struct perf_event_attr attr, int leader_fd)
{
	int target = event->scope == SCOPE_TASK ? run->tids[ROOT] : -1;
	int flags = PERF_FLAG_FD_CLOEXEC;

	if (event->scope == SCOPE_CGROUP) {
		target = open(CGROUP, O_RDONLY | O_CLOEXEC);
		flags |= PERF_FLAG_PID_CGROUP;
	}

	return syscall(SYS_perf_event_open, &attr, target, event->cpu, leader_fd, flags);
}

static long open_event(int nr)
{
	const struct event *event = &run->script.events[nr];
	struct perf_event_attr attr = source_attr(event->source, nr, event->attr);
	int fd = open_for(event, attr, run->fds[event->leader]);

	run->fds[nr] = fd;
	if (fd < 0)
		return -1;

	/* A wakeup can account for a kernel thread on the other CPU. */
	if (event->source->hit == HIT_CPUTIME &&
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "comm == 'compare'"))
		err(1, "filtering %s", event->source->name);

	if (event->limited && (fcntl(fd, F_SETOWN, run->tids[OBSERVER]) ||
			       fcntl(fd, F_SETSIG, SIGRTMIN + nr) || fcntl(fd, F_SETFL, O_ASYNC)))
		err(1, "fcntl");

	return 0;
}

static long map_event(int nr)
{
	const struct event *event = &run->script.events[nr];
	struct perf_event_attr owner = source_attr(source_named("dummy"), nr,
						   (struct perf_event_attr){});

	if (event->ring == RING_NONE || run->fds[nr] < 0)
		return 0;

	run->ring_fds[nr] = event->ring == RING_OWN ? run->fds[nr] : open_for(event, owner, -1);
	if (map_ring(nr))
		return -1;

	return event->ring == RING_OWN ? 0 :
	       ioctl(run->fds[nr], PERF_EVENT_IOC_SET_OUTPUT, run->ring_fds[nr]);
}

static long close_event(int nr)
{
	int fd = run->fds[nr];

	unmap_ring(nr);
	run->fds[nr] = -1;

	return close(fd);
}

/* A program that keeps every sample, or none. */
static int load_program(const struct source *source, bool keep)
{
	struct bpf_insn insns[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = keep },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr = {
		.prog_type = source->hit == HIT_PROBE ? BPF_PROG_TYPE_KPROBE :
			     source->pmu == PMU_TRACE ? BPF_PROG_TYPE_TRACEPOINT :
							BPF_PROG_TYPE_PERF_EVENT,
		.insns = (unsigned long)insns,
		.insn_cnt = ARRAY_SIZE(insns),
		.license = (unsigned long)"GPL",
	};
	int fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));

	if (fd < 0)
		err(1, "loading a BPF program");

	return fd;
}

static long query_programs(int fd)
{
	struct perf_event_query_bpf query = {};

	return ioctl(fd, PERF_EVENT_IOC_QUERY_BPF, &query) ?: (long)query.prog_cnt;
}

/* A filter that needs the header of the tracepoint's record, and keeps every hit or none. */
static long set_filter(int fd, bool keep)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, keep ? "common_pid > 0" : "common_pid < 0");
}

/* Move a breakpoint to where it is never hit, or back. */
static long modify(int fd, int nr, bool back)
{
	const struct event *event = &run->script.events[nr];
	struct perf_event_attr attr = source_attr(event->source, nr, event->attr);

	attr.disabled = 0;
	if (!back)
		attr.bp_addr += 64;

	return ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
}

static long call_on_event(enum op op, int nr, long arg)
{
	const struct event *event = &run->script.events[nr];
	int fd = run->fds[nr];
	__u64 value = arg;

	switch (op) {
	case OP_OPEN:
		return open_event(nr);
	case OP_MAP:
		return map_event(nr);
	case OP_CLOSE:
		return close_event(nr);
	case OP_ENABLE:
		return ioctl(fd, PERF_EVENT_IOC_ENABLE, arg);
	case OP_DISABLE:
		return ioctl(fd, PERF_EVENT_IOC_DISABLE, arg);
	case OP_RESET:
		return ioctl(fd, PERF_EVENT_IOC_RESET, arg);
	case OP_REFRESH:
		return ioctl(fd, PERF_EVENT_IOC_REFRESH, arg);
	case OP_PERIOD:
		return ioctl(fd, PERF_EVENT_IOC_PERIOD, &value);
	case OP_ID:
		return ioctl(fd, PERF_EVENT_IOC_ID, &value);
	case OP_SET_OUTPUT:
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, arg ? run->ring_fds[nr] : -1L);
	case OP_SET_FILTER:
		return set_filter(fd, arg);
	case OP_SET_BPF:
		return ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_program(event->source, arg));
	case OP_QUERY_BPF:
		return query_programs(fd);
	case OP_PAUSE_OUTPUT:
		return ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, arg);
	case OP_MODIFY_ATTRIBUTES:
		return modify(fd, nr, arg);
	default:
		errx(1, "%s is no call", op_names[op]);
	}
}

long make_call(const struct step *step)
{
	int option = step->arg ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE;
	long result = step->op == OP_PRCTL ? prctl(option) :
					     call_on_event(step->op, step->event, step->arg);

	return result < 0 ? -errno : result;
}
