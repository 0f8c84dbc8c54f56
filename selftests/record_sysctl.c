// SPDX-License-Identifier: GPL-2.0-only
/*
 * Change kernel.perf_event_max_stack for the length of a test. A process in a
 * session of its own puts the old value back, even if the test is killed.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record_sysctl.h"

#define MAX_STACK_PATH	"/proc/sys/kernel/perf_event_max_stack"

static pid_t keeper;
static int keeper_fd;

/* The number in a file of procfs or sysfs, or -1. */
long read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	long value;

	if (!file)
		return -1;
	if (fscanf(file, "%ld", &value) != 1)
		value = -1;
	fclose(file);

	return value;
}

long max_stack_get(void)
{
	return read_number(MAX_STACK_PATH);
}

/* It is busy while any event samples callchains, and a closed one may linger. */
static int write_max_stack(long value, unsigned int seconds)
{
	int fd = open(MAX_STACK_PATH, O_WRONLY);
	unsigned int tries = seconds * 100;
	int error;

	if (fd < 0)
		return errno;

	do {
		error = dprintf(fd, "%ld\n", value) < 0 ? errno : 0;
	} while (error == EBUSY && tries-- && !usleep(10000));
	close(fd);

	return error;
}

static void keep(int result_fd, int hold_fd, long value)
{
	long old = max_stack_get();
	int error;
	char byte;

	setsid();

	error = write_max_stack(value, 3);
	if (write(result_fd, &error, sizeof(error)) < 0)
		warn("cannot report to the test");
	if (error)
		return;

	/* Nothing is ever written: this returns when the other end is closed. */
	if (read(hold_fd, &byte, 1) || write_max_stack(old, 20))
		warnx("cannot set kernel.perf_event_max_stack back to %ld", old);
}

/* Call this before opening any event. Returns 0 or an errno. */
int max_stack_set(long value)
{
	int result[2], hold[2], error;

	if (pipe(result) || pipe(hold))
		return errno;

	keeper = fork();
	if (!keeper) {
		close(hold[1]);
		keep(result[1], hold[0], value);
		_exit(0);
	}

	keeper_fd = hold[1];
	close(hold[0]);
	close(result[1]);
	if (read(result[0], &error, sizeof(error)) != sizeof(error))
		error = ECHILD;
	close(result[0]);

	return error;
}

/* Call this after closing all events. */
void max_stack_restore(void)
{
	if (keeper <= 0)
		return;

	close(keeper_fd);
	waitpid(keeper, NULL, 0);
	keeper = 0;
}
