/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_SYSCTL_H
#define RECORD_SYSCTL_H

long read_number(const char *path);

long max_stack_get(void);
int max_stack_set(long value);
void max_stack_restore(void);

#endif /* RECORD_SYSCTL_H */
