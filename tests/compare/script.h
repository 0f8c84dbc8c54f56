/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A script is what one seed stands for: some events, and steps that a family of
 * tasks takes in turn. It does not depend on the kernel.
 */
#ifndef SCRIPT_H
#define SCRIPT_H

#include <stdbool.h>
#include <linux/perf_event.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define USEC			1000L
#define MSEC			1000000L
#define SEC			1000000000L

/* Between two hits of one step */
#define LEAST_GAP	(60 * USEC)
#define MOST_GAP	(150 * USEC)

#define MAX_EVENTS	6
#define MAX_TASKS	7
#define MAX_STEPS	96

/* The observer is never measured. The events are opened on the root. */
#define OBSERVER	0
#define ROOT		1

/* What a task does to make a source count. */
enum hit {
	HIT_FAULT	= 1,
	HIT_SYSCALL	= 2,
	HIT_STORE	= 4,
	HIT_CALL	= 8,
	HIT_PROBE	= 16,
	HIT_CPUTIME	= 32,
};

enum pmu { PMU_SOFTWARE, PMU_CPU_CLOCK, PMU_TASK_CLOCK, PMU_TRACE, PMU_UPROBE, PMU_BREAKPOINT };

struct source {
	const char	*name;
	enum pmu	pmu;
	enum hit	hit;
	__u64		config;		/* or the type of a breakpoint */
	bool		timed;		/* it counts nanoseconds */
};

enum scope { SCOPE_TASK, SCOPE_CPU, SCOPE_CGROUP };
enum ring { RING_NONE, RING_OWN, RING_REDIRECTED };

struct event {
	const struct source	*source;
	struct perf_event_attr	attr;		/* without what names the source */
	enum scope		scope;
	enum ring		ring;
	int			cpu, leader, pages;
	bool			limited;	/* it may get IOC_REFRESH, and sends SIGIO */
};

enum op {
	OP_WORK, OP_BURSTS, OP_NAP, OP_MIGRATE, OP_FORK, OP_THREAD, OP_EXEC, OP_EXIT,
	OP_OPEN, OP_MAP, OP_CLOSE, OP_OBSERVE, OP_PRCTL,
	/* The ioctls */
	OP_ENABLE, OP_DISABLE, OP_RESET, OP_REFRESH, OP_PERIOD, OP_ID, OP_SET_OUTPUT,
	OP_SET_FILTER, OP_SET_BPF, OP_QUERY_BPF, OP_PAUSE_OUTPUT, OP_MODIFY_ATTRIBUTES,
	NR_OPS
};

struct step {
	enum op		op;
	int		task, event;
	long		arg;		/* for work and bursts, the number of hits */
	long		ns;		/* how long it lasts, whatever the kernel takes */
	bool		settle;		/* first wait for the task before to be off its CPU */
};

enum theme { THEME_FAMILY, THEME_STAT, THEME_THROTTLE, THEME_FREQUENCY };

struct script {
	unsigned long	seed;
	enum theme	theme;
	bool		clones;		/* every event of the root is inherited */
	int		max_rate;	/* kernel.perf_event_max_sample_rate */
	int		nr_events, nr_tasks, nr_steps;
	struct event	events[MAX_EVENTS];
	struct step	steps[MAX_STEPS];
};

/* sources.c */
extern const struct source sources[];
extern const int nr_sources;
const struct source *source_named(const char *name);
void sources_prepare(void);
struct perf_event_attr source_attr(const struct source *source, int nr,
				   struct perf_event_attr attr);
void sources_hit(unsigned int hits);

/* choose-events.c, choose-steps.c */
void choose_events(struct script *script);
void choose_steps(struct script *script);
long choose_period(const struct event *event);

/* script.c */
extern const char *const op_names[NR_OPS];
void script_generate(struct script *script, unsigned long seed);
void script_print(const struct script *script);
long between(long low, long high);

static inline bool one_in(long n)
{
	return between(1, n) == 1;
}

static inline bool is_clock(const struct event *event)
{
	return event->source->pmu == PMU_CPU_CLOCK || event->source->pmu == PMU_TASK_CLOCK;
}

static inline bool may_start(enum op op)
{
	return op == OP_OPEN || op == OP_PRCTL || op == OP_ENABLE || op == OP_MODIFY_ATTRIBUTES;
}

#endif /* SCRIPT_H */
