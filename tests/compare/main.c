// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: compare run FIRST LAST    take the scripts of these seeds, and print their facts
 *        compare show SEED         print its script
 *        compare rules             print the row that each rule names
 *        compare sources           print the kinds of event
 *
 * "run" needs a fresh guest with two CPUs and -icount: see tests/lib/compare.sh.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "rules.h"

void write_file(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY);
	va_list args;

	va_start(args, format);
	if (fd < 0 || vdprintf(fd, format, args) < 0)
		err(1, "%s", path);
	va_end(args);
	close(fd);
}

static unsigned long parse_seed(const char *text)
{
	char *end;
	unsigned long seed = strtoul(text, &end, 10);

	if (*end || !seed || seed > 1000000000)
		errx(2, "a seed is a number from 1 to 1000000000, not '%s'", text);

	return seed;
}

/* In a process and a cgroup of its own, so that it does not depend on the seeds before. */
static void run_seed(unsigned long seed)
{
	int status = -1;

	if (mkdir(CGROUP, 0755))
		err(1, CGROUP);
	if (!fork()) {
		alarm(60);
		run_script(seed);
		exit(0);
	}
	if (wait(&status) < 0 || status)
		errx(1, "seed %lu did not run to its end: status %#x", seed, status);
	if (rmdir(CGROUP))
		err(1, CGROUP);

	/* Let RCU free what the script had. */
	usleep(50000);
}

static void run_seeds(unsigned long first, unsigned long last)
{
	struct sched_param priority = { .sched_priority = 1 };

	/* A task then runs until it hands over, so each switch is in the script. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "SCHED_FIFO");
	/* Version 2 gives a new cgroup no perf_event until another controller is enabled. */
	if (mkdir(CGROUPS, 0755) || mount("none", CGROUPS, "cgroup", 0, "perf_event"))
		err(1, CGROUPS);
	sources_prepare();
	/* High-resolution timers come some time after the boot. */
	sleep(3);

	for (unsigned long seed = first; seed <= last; seed++)
		run_seed(seed);
}

static void show_seed(unsigned long seed)
{
	static struct script script;

	script_generate(&script, seed);
	script_print(&script);
}

static void print_sources(void)
{
	for (int i = 0; i < nr_sources; i++)
		puts(sources[i].name);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "resume"))
		resume_after_exec();
	else if (argc == 2 && !strcmp(argv[1], "rules"))
		print_rules();
	else if (argc == 2 && !strcmp(argv[1], "sources"))
		print_sources();
	else if (argc == 4 && !strcmp(argv[1], "run"))
		run_seeds(parse_seed(argv[2]), parse_seed(argv[3]));
	else if (argc == 3 && !strcmp(argv[1], "show"))
		show_seed(parse_seed(argv[2]));
	else
		errx(2, "usage: compare run FIRST LAST | show SEED | rules | sources");

	return 0;
}
