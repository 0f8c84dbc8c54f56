/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SETUP_H
#define SETUP_H

#include "costs.h"

#define MAX_SIZE	400

/* How a row's events are opened. All are on the task that measures. */
struct variant {
	const char *name;
	struct perf_event_attr attr;
	enum { NO_RING, RING_PER_CPU, REDIRECTED } rings;
	int group;		/* the size of each group */
	bool mixed;		/* every other member has remove_on_exec */

	/* If set, the first two events are a group of page faults and this. */
	const struct perf_event_attr *member;
};

struct setup {
	const struct variant *variant;
	int nr_events, nr_children;
	int fd[MAX_SIZE + 2];
	struct perf_event_attr attr;	/* as the events have it */
};

extern struct setup setup;

const struct variant *find_variant(const char *name);
void hold_events(void);
int cpu_of(int event);
int open_dummy(int cpu);
void *map_ring(int fd, int pages);
void unmap_ring(void *ring, int pages);
bool drain_rings(void);

void open_events(void);
void close_events(void);
void set_up(void);
void tear_down(void);

#endif /* SETUP_H */
