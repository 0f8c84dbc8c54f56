/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COSTS_H
#define COSTS_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>

#define TRACEFS		"/sys/kernel/tracing/"
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

/* Exit, naming the row and the call, if the call's result is negative. */
#define must(call)	checked((long)(call), #call)

/* main.c */
long checked(long result, const char *call);
bool wanted(const char *kind, const char *name);
void run_row(const char *name, void (*measure)(const char *name));
int open_event(struct perf_event_attr attr, int cpu, int leader);
int bpf(enum bpf_cmd cmd, union bpf_attr *attr);

/* calls.c */
long long now(void);
void call_rows(void);

/* memory.c */
void memory_rows(void);

#endif /* COSTS_H */
