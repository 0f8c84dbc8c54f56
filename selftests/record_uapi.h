/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * <linux/perf_event.h>, as old as that of Linux 6.12. Its enumerators and
 * bit-fields cannot be tested for, so the size of the attr stands in for them.
 */
#ifndef RECORD_UAPI_H
#define RECORD_UAPI_H

#include <stdbool.h>
#include <linux/perf_event.h>

#ifndef PERF_ATTR_SIZE_VER9
#define PERF_RECORD_CALLCHAIN_DEFERRED	22
#define PERF_CONTEXT_USER_DEFERRED	((__u64)-640)
#endif

#ifndef PERF_ATTR_SIZE_VER10
#define PERF_SAMPLE_REGS_ABI_SIMD	4
#endif

/* Returns false if the header has no way to ask for that. */
static inline bool attr_defer_callchains(struct perf_event_attr *attr)
{
#ifdef PERF_ATTR_SIZE_VER9
	attr->defer_callchain = 1;
	attr->defer_output = 1;
	return true;
#else
	return false;
#endif
}

static inline bool attr_defers_callchains(const struct perf_event_attr *attr)
{
#ifdef PERF_ATTR_SIZE_VER9
	return attr->defer_callchain || attr->defer_output;
#else
	return false;
#endif
}

#endif /* RECORD_UAPI_H */
