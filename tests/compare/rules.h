/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RULES_H
#define RULES_H

#include "run.h"

enum quantity {
	/* From read(2) */
	READ_SIZE, COUNT, ENABLED, RUNNING, LOST,
	/* Of the whole event */
	HUNG_UP, SIGNALS, LOST_IN_RECORDS, THROTTLES, SIDE_BAND, WRONG_IDS,
	/* For each task */
	SAMPLES, FROM_ORIGINAL, PERIODS, SAMPLED_COUNT, SAMPLED_ENABLED, READS, READ_COUNT,
	NR_QUANTITIES
};

/* What an event has shown so far. What is not for each task stands under OBSERVER. */
struct tally {
	long	of[NR_QUANTITIES][MAX_TASKS];
};

extern struct tally tallies[MAX_EVENTS];

static inline long total(int nr, enum quantity quantity)
{
	return tallies[nr].of[quantity][OBSERVER];
}

/* What the steps so far have done to an event. Times are those of the script. */
struct event_history {
	long	period, least_period, most_period;	/* or frequencies */
	long	restarts, restart_gain;		/* new periods while it ran, and old / new */
	long	late_hits, late_ns;		/* work after it joined a running group */
	long	unread_ns, unread_off_ns;	/* since it was read; on another CPU than its own */
	long	exec_ns, exit_ns;		/* those, when a child left it */
	long	late_count, exec_count;		/* what those add to the count since a reset */
	long	residue;			/* the count just after a reset */
	bool	may_lose;			/* its ring is small, or was paused */
	int	shifted_steps[MAX_TASKS];	/* taken since its periods may end elsewhere */
};

struct history {
	long			steps, hits, busy_ns, span;
	long			recent_ns[MAX_TASKS];	/* since the last observation */
	long			recent_span[MAX_TASKS];	/* with the sleeps in between */
	long			recent_hits[MAX_TASKS];
	long			left_ns;		/* of the children that exited or execed */
	int			cpus[MAX_TASKS];
	bool			exited[MAX_TASKS], execed[MAX_TASKS], any_exec, any_child;
	struct event_history	events[MAX_EVENTS];
};

/* history.c: note the steps once the events have been read */
extern struct history history;
void note_step(int nr);
void note_observation(void);

/* tolerance.c */
bool is_comparable(int nr, enum quantity quantity);
long tolerance(int nr, enum quantity quantity, int task);

/* rules.c */
const char *allowances(int nr, enum quantity quantity, int task);
void print_rules(void);

/* Whatever its period, unless that is a clock's or follows a frequency. */
static inline bool samples_each_hit(const struct event *event)
{
	return !is_clock(event) && !event->attr.freq &&
	       event->attr.sample_type & PERF_SAMPLE_PERIOD;
}

static inline bool was_throttled(const struct event *event)
{
	return total(event->leader, THROTTLES);
}

static inline long most_count(const struct event *event)
{
	/* An exec and a fork have page faults of their own. */
	return event->source->timed ? history.busy_ns : history.hits + 100 * MAX_TASKS;
}

#endif /* RULES_H */
