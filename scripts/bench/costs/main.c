// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: costs [PREFIX...]
 *
 * What perf events cost apart from their records. Prints "ROW VALUE" for the
 * rows that start with a PREFIX, or for all:
 *
 *   call/    instructions of one call
 *   sleeps/  voluntary context switches in that call
 *   memory/  bytes for each CPU
 *
 * For root in a two-CPU guest of "qemu -icount shift=0", whose clock advances
 * by a nanosecond for each instruction of either CPU.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "costs.h"

static const char *row = "setting up";
static char **prefixes;

long checked(long result, const char *call)
{
	if (result < 0)
		err(1, "%s: %s", row, call);
	return result;
}

bool wanted(const char *kind, const char *name)
{
	char full[128];

	snprintf(full, sizeof(full), "%s/%s", kind, name);
	for (char **prefix = prefixes; *prefix; prefix++) {
		if (!strncmp(full, *prefix, strlen(*prefix)))
			return true;
	}
	return !*prefixes;
}

/* Each row has a process to itself, whose exit releases what the row holds. */
void run_row(const char *name, void (*measure)(const char *name))
{
	int status;

	if (!must(fork())) {
		row = name;
		measure(name);
		exit(0);
	}
	must(wait(&status));
	if (status)
		errx(1, "%s failed", name);
}

int open_event(struct perf_event_attr attr, int cpu, int leader)
{
	attr.size = sizeof(attr);
	return must(syscall(__NR_perf_event_open, &attr, 0, cpu, leader, 0));
}

int bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	return must(syscall(__NR_bpf, cmd, attr, sizeof(*attr)));
}

int main(int argc, char **argv)
{
	long long time = now();

	/* The exec rows start this program, to learn when it began. */
	if (!strcmp(argv[0], "stamp"))
		return write(STDOUT_FILENO, &time, sizeof(time)) != sizeof(time);

	if (sysconf(_SC_NPROCESSORS_ONLN) != 2)
		errx(1, "this needs two CPUs");
	prefixes = argv + 1;
	setlinebuf(stdout);

	/* Until the kernel has settled on its clock and its timers. */
	sleep(3);
	call_rows();
	memory_rows();
	return 0;
}
