// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the selftests with --wrap=syscall, this plays a kernel that has every feature
 * when it is probed for, and yet refuses each real event with EINVAL.
 */
#include <errno.h>
#include <stdarg.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

long __real_syscall(long number, ...);

long __wrap_syscall(long number, ...)
{
	struct perf_event_attr *attr;
	va_list list;
	long args[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);

	if (number == __NR_perf_event_open) {
		attr = (void *)args[0];
		if (attr->type == PERF_TYPE_HARDWARE && !(attr->sample_type & PERF_SAMPLE_IP))
			*attr = (struct perf_event_attr){
				.size	= attr->size,
				.type	= PERF_TYPE_SOFTWARE,
				.config	= PERF_COUNT_SW_DUMMY,
			};
		if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY) {
			errno = EINVAL;
			return -1;
		}
	}

	return __real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
