/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_EVENT_H
#define RECORD_EVENT_H

#include <sys/types.h>

#include "record_reader.h"

struct event {
	struct perf_event_attr		attr;
	int				fd;
	__u64				id;
	struct event			*leader;	/* itself, if it has none */
	struct event			*prev, *next;	/* all open events, oldest first */

	struct perf_event_mmap_page	*page;
	size_t				ring_size;
	bool				overwrite;
	/* Positions in the ring wrap like the kernel's, which are longs. */
	unsigned long			head;		/* as last seen */
	unsigned long			pos, end;	/* what is left to read up to there */
	bool				wrapped;	/* @end is not a record's end */
};

struct event *event_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
			 struct event *leader);
int event_map(struct event *event, size_t size, bool overwrite);
void event_close(struct event *event);
void events_close(void);
void events_switch(bool on);

struct event *event_next_member(const struct event *member);
unsigned int event_group_size(const struct event *event);

/* The record's pointers are valid until the next call of either function. */
bool event_next(struct event *event, struct record *rec);
void event_read(struct event *event, struct record *rec);
unsigned long event_discard(struct event *event);

#endif /* RECORD_EVENT_H */
