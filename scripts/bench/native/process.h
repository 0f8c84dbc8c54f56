/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NATIVE_PROCESS_H
#define NATIVE_PROCESS_H

#include <linux/types.h>

__printf(1, 2) void print(const char *format, ...);
void fail(const char *why);
void finish(void);
void *allocate(size_t size);
size_t allocated_size(size_t size);
void *allocate_small(void);
int get_sample_callchain_buffers(int event_max_stack);

/* What the process is for. It runs as init_task, on that task's stack. */
void time_rows(void);
void time_stacks(void);

/* rows.c: the one event, opened anew, and what to call after a change of its attr. */
enum { FREQUENCY = 1, BACKWARD };
struct perf_event;
struct perf_event *open_event(u64 sample_type, int variant);
void size_records(struct perf_event *event);

#endif
