/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_H
#define RUN_H

#include "script.h"

#define SELF	"/work/compare"
#define CGROUPS	"/tmp/cgroups"
#define CGROUP	CGROUPS "/root"
#define TICK	(4 * MSEC)

/* What all tasks of a script share, across an exec too. */
struct run {
	struct script	script;
	int		step;			/* the one that is being taken */
	long		time;			/* up to which the steps have been taken */
	int		turn[MAX_TASKS];	/* a futex */
	int		tids[MAX_TASKS], traps[MAX_TASKS];
	int		fds[MAX_EVENTS], ring_fds[MAX_EVENTS];
	long		results[MAX_STEPS];	/* of a step's call, or -errno */
};

extern struct run *run;

/* main.c */
void write_file(const char *path, const char *format, ...);

/* sources.c, in assembly */
void watched_code(void);
void probed_code(void);

/* tasks.c */
void run_script(unsigned long seed);
void resume_after_exec(void);

/* calls.c */
long make_call(const struct step *step);

/* observe.c */
long map_ring(int nr);
void unmap_ring(int nr);
void observe(void);

#endif /* RUN_H */
