/* SPDX-License-Identifier: GPL-2.0-only */
/* Events on one ring, whose samples are compared with the kernel's references. */
#ifndef JUDGE_H
#define JUDGE_H

#include "record_event.h"
#include "walks.h"

#define SEEN(what)	(1U << SEEN_##what)

/* A sample that equals its reference. */
struct chain {
	const struct event		*event;
	const struct record		*sample;
	const struct walks_reference	*ref;
	const __u64			*kernel, *user;	/* the reference's, not cut */
};

/* Ends the case as failed. */
__attribute__((__noreturn__)) __printf(1, 2) void fail(const char *fmt, ...);
void need(bool holds, const char *what);
void show_frames(const char *label, const __u64 *ips, __u64 nr);

/* Sample on CPU 0, in task @pid or with -1 in all. */
struct event *watch(struct perf_event_attr attr, pid_t pid);
void unwatch_all(void);

/* Compare all that is in the ring, and pass each sample to @tally. */
void judge(void (*tally)(const struct chain *chain));
unsigned long samples_of(const struct event *event);

/* These fail unless something was compared. */
void expect_some(unsigned long count, const char *what);
void expect_seen(enum seen what);
void report(const char *name);

/* symbols.c: the kernel's function that has @ip, as of the last load_symbols(). */
void load_symbols(void);
const char *symbol_of(__u64 ip);
__u64 symbol_address(const char *name);
bool has_function(const struct chain *chain, const char *name);

/* bpf.c */
enum attachment { ON_OVERFLOW, ON_TRACEPOINT, ON_PROBE, ON_RAW_TRACEPOINT };

struct event *watch_with_program(struct perf_event_attr attr, enum attachment how);
void keep_answers(const struct event *output, const struct record *rec);
void judge_answers(const struct chain *chain);
void expect_answers(void);
int load_calling_program(void);

#endif /* JUDGE_H */
