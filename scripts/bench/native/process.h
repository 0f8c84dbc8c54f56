/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NATIVE_PROCESS_H
#define NATIVE_PROCESS_H

#include <linux/types.h>

__printf(1, 2) void print(const char *format, ...);
__noreturn void fail(const char *why);
void *allocate(size_t size);
size_t allocated_size(size_t size);
void *allocate_small(void);
int get_sample_callchain_buffers(int event_max_stack);

/* What the process is for. It runs as init_task, on that task's stack. */
void time_rows(void);

#endif
