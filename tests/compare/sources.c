// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of event that the kernel counts in software, and how to hit it. */
#include <err.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/hw_breakpoint.h>

#include "run.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define PAGE		4096
/* Where the linker puts the start of a static program's file. */
#define LOAD_ADDRESS	0x400000

const struct source sources[] = {
	{ "cpu-clock", PMU_CPU_CLOCK, 0, PERF_COUNT_SW_CPU_CLOCK, true },
	{ "task-clock", PMU_TASK_CLOCK, 0, PERF_COUNT_SW_TASK_CLOCK, true },
	{ "page-faults", PMU_SOFTWARE, HIT_FAULT, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PMU_SOFTWARE, HIT_FAULT, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "context-switches", PMU_SOFTWARE, 0, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PMU_SOFTWARE, 0, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cgroup-switches", PMU_SOFTWARE, 0, PERF_COUNT_SW_CGROUP_SWITCHES },
	{ "syscalls/sys_enter_getppid", PMU_TRACE, HIT_SYSCALL },
	{ "exceptions/page_fault_user", PMU_TRACE, HIT_FAULT },
	{ "sched/sched_switch", PMU_TRACE },
	{ "sched/sched_stat_runtime", PMU_TRACE, HIT_CPUTIME, 0, true },
	{ "uprobes/compare", PMU_TRACE, HIT_PROBE },
	{ "uprobe", PMU_UPROBE, HIT_PROBE, 0 },
	{ "uretprobe", PMU_UPROBE, HIT_PROBE, 1 },
	{ "write-breakpoint", PMU_BREAKPOINT, HIT_STORE, HW_BREAKPOINT_W },
	{ "access-breakpoint", PMU_BREAKPOINT, HIT_STORE, HW_BREAKPOINT_RW },
	{ "code-breakpoint", PMU_BREAKPOINT, HIT_CALL, HW_BREAKPOINT_X },
	/* Nothing in the guest makes these count. */
	{ "major-faults", PMU_SOFTWARE, 0, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "alignment-faults", PMU_SOFTWARE, 0, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PMU_SOFTWARE, 0, PERF_COUNT_SW_EMULATION_FAULTS },
	{ "dummy", PMU_SOFTWARE, 0, PERF_COUNT_SW_DUMMY },
	{ "bpf-output", PMU_SOFTWARE, 0, PERF_COUNT_SW_BPF_OUTPUT },
};

const int nr_sources = ARRAY_SIZE(sources);

/* QEMU is slow on a page with a breakpoint, so each has its own. */
static alignas(PAGE) long watched[PAGE / sizeof(long)];
static alignas(PAGE) long faulted[PAGE / sizeof(long)];

asm(".text; .balign 4096; watched_code: ret; .balign 4096;"
	"probed_code: nop; ret; .balign 4096");

static long tracepoint_ids[ARRAY_SIZE(sources)], uprobe_type;

const struct source *source_named(const char *name)
{
	for (int i = 0; i < nr_sources; i++) {
		if (!strcmp(sources[i].name, name))
			return &sources[i];
	}
	errx(1, "there is no source %s", name);
}

static long read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	long number;

	if (!file || fscanf(file, "%ld", &number) != 1)
		err(1, "%s", path);
	fclose(file);

	return number;
}

/* QEMU reports only one of two breakpoints on a word, so event @nr has its own. */
struct perf_event_attr source_attr(const struct source *source, int nr,
				   struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = source->config;

	if (source->pmu == PMU_TRACE) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint_ids[source - sources];
	} else if (source->pmu == PMU_UPROBE) {
		attr.type = uprobe_type;
		attr.uprobe_path = (unsigned long)SELF;
		attr.probe_offset = (unsigned long)probed_code - LOAD_ADDRESS;
	} else if (source->pmu == PMU_BREAKPOINT) {
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.config = 0;
		attr.bp_type = source->config;
		attr.bp_addr = source->hit == HIT_CALL ? (long)watched_code : (long)&watched[nr];
		attr.bp_len = sizeof(long);
	}

	return attr;
}

/*
 * The first event of a kind and the last one patch code and wait for RCU, which
 * takes no certain time. So one of each stays open, disabled, in the caller.
 */
void sources_prepare(void)
{
	char path[128];

	write_file(TRACEFS "uprobe_events", "p:compare %s:%#lx\n", SELF,
		   (unsigned long)probed_code - LOAD_ADDRESS);
	uprobe_type = read_number("/sys/bus/event_source/devices/uprobe/type");

	for (int i = 0; i < nr_sources; i++) {
		struct perf_event_attr attr = { .disabled = 1, .context_switch = 1 };

		if (sources[i].pmu == PMU_TRACE) {
			snprintf(path, sizeof(path), TRACEFS "events/%s/id", sources[i].name);
			tracepoint_ids[i] = read_number(path);
		}
		if (sources[i].pmu == PMU_BREAKPOINT || sources[i].pmu == PMU_UPROBE)
			continue;

		attr = source_attr(&sources[i], 0, attr);
		if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0)
			err(1, "%s", sources[i].name);
	}
}

void sources_hit(unsigned int hits)
{
	struct timespec time;

	if (hits & HIT_FAULT) {
		madvise(faulted, PAGE, MADV_DONTNEED);
		__atomic_store_n(faulted, 1, __ATOMIC_RELAXED);
	}
	if (hits & HIT_SYSCALL)
		syscall(SYS_getppid);
	for (int nr = 0; hits & HIT_STORE && nr < MAX_EVENTS; nr++)
		__atomic_store_n(&watched[nr], 1, __ATOMIC_RELAXED);
	if (hits & HIT_CALL)
		watched_code();
	if (hits & HIT_PROBE)
		probed_code();
	if (hits & HIT_CPUTIME)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
}
