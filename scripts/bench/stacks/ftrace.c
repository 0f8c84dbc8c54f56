// SPDX-License-Identifier: GPL-2.0-only
/*
 * ftrace as a listener, with its options for stacks. It keeps 8 user frames.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stacks.h"

#define INSTANCE	TRACEFS "instances/stacks/"

static void turn_on(const char *path)
{
	int fd = must(open(path, O_WRONLY));

	must(write(fd, "1", 1));
	close(fd);
}

static void remove_instance(void)
{
	rmdir(INSTANCE);
}

static void attach_ftrace(void)
{
	char path[128];

	must(mkdir(INSTANCE, 0700));
	atexit(remove_instance);

	turn_on(INSTANCE "options/userstacktrace");
	if (row->kernel)
		turn_on(INSTANCE "options/stacktrace");
	snprintf(path, sizeof(path), INSTANCE "events/%s/enable", row->tracepoint);
	turn_on(path);
}

/* Count the user stacks that are the load's, and empty the trace. */
static long collect_ftrace(void)
{
	FILE *trace = fopen(INSTANCE "trace", "r");
	long hits = 0, kernel_stacks = 0, frame = -1;
	static char line[512];
	__u64 ip;

	if (!trace)
		fail("cannot read the trace");
	while (fgets(line, sizeof(line), trace)) {
		kernel_stacks += !!strstr(line, "<stack trace>");
		if (strstr(line, "<user stack trace>"))
			frame = 0;
		else if (frame >= 0 && sscanf(line, " => <%llx>", &ip) == 1)
			hits += ++frame == 2 && is_first_caller(ip);
	}
	fclose(trace);
	close(must(open(INSTANCE "trace", O_WRONLY | O_TRUNC)));

	if (row->kernel && kernel_stacks < hits)
		fail("the kernel's stacks are missing");
	return hits;
}

const struct listener ftrace = { attach_ftrace, collect_ftrace };
