/* SPDX-License-Identifier: GPL-2.0-only */
/* kernel.sh has every overflow call this first. */
void walks_write_reference(struct perf_event *event, struct pt_regs *regs);
