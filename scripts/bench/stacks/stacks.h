/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STACKS_H
#define STACKS_H

#include <stdbool.h>
#include <linux/perf_event.h>

#define TRACEFS		"/sys/kernel/tracing/"
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define PAGE		4096
#define MAX_FRAMES	127
#define MAX_EVENTS	10
#define DUMP_SIZE	8192
#define CLOCK_NS	50021

/* Exit, naming the row and the call, if the call's result is negative. */
#define must(call)	checked((long)(call), #call)

enum load { CALLS, FAULTS, SWITCHES, SPINS, WALKS };

/* What the hits of a load go to. */
struct listener {
	void	(*attach)(void);
	long	(*collect)(void);	/* the hits since the last call that had the right stack */
};

struct row {
	const char		*name;
	enum load		load;
	const struct listener	*listener;
	const char		*tracepoint;	/* or the clock, or else page faults */
	int			events;		/* if more than one */
	bool			clock;
	bool			kernel;		/* the chain has kernel frames */
	bool			long_run;	/* so that wakeups are part of it */
	bool			wakeups;	/* one for each record */
	bool			junk_end;	/* the last frame points to no page, not to 0 */
	bool			short_stack;	/* of less than DUMP_SIZE */
};

/* main.c */
extern const struct row *row;
void fail(const char *why);
long checked(long result, const char *call);

/* load.c */
extern int switched[MAX_EVENTS], nr_switched;	/* the events to enable for each batch */
extern char *stack_top;
extern const struct listener bare_walk;
void measure_row(const char *name, int depth);
bool is_user_stack(const __u64 *ips, long nr);
bool is_first_caller(__u64 ip);

/* ring.c */
extern const struct listener samples, saved_samples, dumps;
int open_source(struct perf_event_attr attr);
int open_output(void);
long collect_output(void);

/* bpf.c */
extern const struct listener stack_map, stack_output;

/* ftrace.c */
extern const struct listener ftrace;

#endif /* STACKS_H */
