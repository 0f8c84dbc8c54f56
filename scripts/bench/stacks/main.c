// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: stacks [PREFIX...]
 *
 * The instructions that a workload loses to one hit whose stacks are recorded.
 * Prints "stack/NAME/FRAMES VALUE" for the rows that start with a PREFIX, or for
 * all. A row fails unless its hits were recorded, with the right user stack.
 *
 * For root in a one-CPU guest of "qemu -icount shift=0", whose clock advances
 * by a nanosecond for each instruction.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stacks.h"

/* A system call's tracepoint has the user's registers, and so no kernel frames. */
#define SYSCALL	"syscalls/sys_enter_getppid"
#define ALLOC	"kmem/mm_page_alloc", .kernel = true
#define SWITCH	"sched/sched_switch", .kernel = true

static const struct row rows[] = {
	{ "syscall",		CALLS,	  &samples,	  SYSCALL },
	{ "junk-end",		CALLS,	  &samples,	  SYSCALL, .junk_end = true },
	{ "saved",		CALLS,	  &saved_samples, SYSCALL, .long_run = true },
	{ "fault",		FAULTS,	  &samples },
	{ "alloc",		FAULTS,	  &samples,	  ALLOC },
	{ "four-events",	FAULTS,	  &samples,	  ALLOC, .events = 4 },
	{ "switch",		SWITCHES, &samples,	  SWITCH },
	{ "dump",		FAULTS,	  &dumps,	  ALLOC },
	{ "dump-short",		FAULTS,	  &dumps,	  ALLOC, .short_stack = true },
	{ "clock-user",		SPINS,	  &samples,	  .clock = true },
	{ "clock-kernel",	FAULTS,	  &samples,	  .clock = true, .kernel = true },
	{ "bpf-profile",	FAULTS,	  &stack_map,	  .clock = true, .kernel = true },
	{ "bpf-offcpu",		SWITCHES, &stack_map,	  SWITCH },
	{ "bpf-output",		CALLS,	  &stack_output,  SYSCALL },
	{ "bpf-wakeup",		CALLS,	  &stack_output,  SYSCALL, .wakeups = true },

	{ "ten-events",		FAULTS,	  &samples,	  .events = 10 },
	{ "floor",		WALKS,	  &bare_walk },
	{ "ftrace-syscall",	CALLS,	  &ftrace,	  SYSCALL },
	{ "ftrace-switch",	SWITCHES, &ftrace,	  SWITCH },
};

static const int depths[] = { 8, 30, 100 };

const struct row *row;
static char name[64] = "setting up";

void fail(const char *why)
{
	errx(1, "%s: %s", name, why);
}

long checked(long result, const char *call)
{
	if (result < 0)
		err(1, "%s: %s", name, call);
	return result;
}

static bool wanted(char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++) {
		if (!strncmp(name, *prefix, strlen(*prefix)))
			return true;
	}
	return !*prefixes;
}

int main(int argc, char **argv)
{
	int status;

	if (sysconf(_SC_NPROCESSORS_ONLN) != 1)
		fail("this needs one CPU");
	setlinebuf(stdout);

	/* Until the kernel has settled on its clock and its timers. */
	sleep(3);
	for (row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		for (int i = 0; i < ARRAY_SIZE(depths); i++) {
			snprintf(name, sizeof(name), "stack/%s/%d", row->name, depths[i]);
			if (!wanted(argv + 1))
				continue;

			/* The exit of its process releases what a row holds. */
			if (!must(fork()))
				measure_row(name, depths[i]);
			must(wait(&status));
			if (status)
				fail("no figure");
		}
	}
	return 0;
}
