/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Glue between the harness and the support code. A function that takes
 * _metadata ends the test, as failed or skipped, if it cannot do its job.
 */
#ifndef RECORD_HARNESS_H
#define RECORD_HARNESS_H

#include <sched.h>
#include <sys/ioctl.h>

#include "../kselftest_harness.h"
#include "record_model.h"
#include "record_sysctl.h"
#include "record_warning.h"

/* Holds a record of any size, and a few more. */
#define LARGE_RING	(256 * 1024)

/* Returns false if a sysctl stays changed. */
static inline bool release_all(void)
{
	events_close();

	return sysctl_restore();
}

static inline void end_skipped(void)
{
	_exit(release_all() ? KSFT_SKIP : KSFT_FAIL);
}

#define SKIP_TEST(...)	SKIP(end_skipped(), __VA_ARGS__)

static inline void test_begin(void)
{
	warnings_watch();
	pin_to_cpu(0);
}

/* After a failed ASSERT, the harness would run the handler of an EXPECT that holds. */
static inline void test_end(struct __test_metadata *_metadata)
{
	bool restored = release_all();
	const struct warnings *warnings = warnings_seen();

	if (!restored)
		TH_LOG("stop all profilers, and set the sysctl back");
	if (warnings->others)
		TH_LOG("ignoring %u warning(s) from elsewhere", warnings->others);
	if (warnings->own)
		TH_LOG("the kernel warned: %s", warnings->first);

	EXPECT_TRUE(restored);
	EXPECT_EQ(0, warnings->own);
}

/* A fixture whose tests run on one CPU, and fail if they make the kernel warn. */
#define RECORD_FIXTURE(name)				\
	FIXTURE(name) {};				\
	FIXTURE_SETUP(name) { test_begin(); }		\
	FIXTURE_TEARDOWN(name) { test_end(_metadata); }	\
	FIXTURE_VARIANT(name)

/* Make @attr sample each page fault in user mode, once a burst switches it on. */
static inline struct perf_event_attr page_faults(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.sample_period = 1;
	attr.disabled = 1;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;

	return attr;
}

#define PAGE_FAULTS(...)	page_faults((struct perf_event_attr){ __VA_ARGS__ })

static inline struct perf_event_attr dummy_attr(bool inherit)
{
	return (struct perf_event_attr){
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.inherit	= inherit,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
}

static inline void skip_if_denied(struct __test_metadata *_metadata, int error)
{
	if (error == EACCES || error == EPERM)
		SKIP_TEST("needs root, or a lower kernel.perf_event_paranoid");
	if (error == ENOSYS)
		SKIP_TEST("needs perf events, and registers in samples");
	if (error == EOVERFLOW)
		SKIP_TEST("kernel.perf_event_max_stack is too low");
}

/* Returns 0 or an errno. */
static inline int try_open(struct perf_event_attr attr)
{
	struct event *event = event_open(&attr, 0, -1, NULL);

	if (!event)
		return errno;
	event_close(event);

	return 0;
}

/* @probe is a dummy event with one feature, which alone must be why it is refused. */
static inline bool kernel_lacks(struct perf_event_attr probe)
{
	return try_open(probe) == EINVAL && !try_open(dummy_attr(probe.inherit));
}

/* Before Linux 6.12, inherit and PERF_SAMPLE_READ did not go together. */
static inline bool have_inherited_read(void)
{
	struct perf_event_attr probe = dummy_attr(true);

	probe.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;

	return !kernel_lacks(probe);
}

static inline bool have_deferred_callchains(void)
{
	struct perf_event_attr probe = dummy_attr(false);

	return attr_defer_callchains(&probe) && !kernel_lacks(probe);
}

/* The features that are newer than Linux 6.1. Nothing else excuses an EINVAL. */
static inline void skip_if_too_old(struct __test_metadata *_metadata,
				   const struct perf_event_attr *attr)
{
	if (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ) && !have_inherited_read())
		SKIP_TEST("the kernel lacks inherit with PERF_SAMPLE_READ");
	if (attr_defers_callchains(attr) && !have_deferred_callchains())
		SKIP_TEST("the kernel lacks deferred callchains");
}

static inline struct event *open_on(struct __test_metadata *_metadata,
				    struct perf_event_attr attr, int cpu, struct event *leader)
{
	struct event *event = event_open(&attr, 0, cpu, leader);
	int error = event ? 0 : errno;

	skip_if_denied(_metadata, error);
	if (error)
		skip_if_too_old(_metadata, &attr);
	ASSERT_EQ(0, error)
		TH_LOG("perf_event_open: %s", strerror(error));

	return event;
}

/* An inherited event can only be mapped if it is bound to a CPU. */
static inline struct event *open_event(struct __test_metadata *_metadata,
				       struct perf_event_attr attr, struct event *leader)
{
	return open_on(_metadata, attr, attr.inherit ? sched_getcpu() : -1, leader);
}

static inline void map_ring(struct __test_metadata *_metadata, struct event *event,
			    size_t size, bool overwrite)
{
	int error = event_map(event, size, overwrite) ? errno : 0;

	if (error == EPERM)
		SKIP_TEST("needs root, or a higher kernel.perf_event_mlock_kb");
	ASSERT_EQ(0, error)
		TH_LOG("mmap: %s", strerror(error));
}

static inline struct event *open_mapped(struct __test_metadata *_metadata,
					struct perf_event_attr attr, size_t size)
{
	struct event *event = open_event(_metadata, attr, NULL);

	map_ring(_metadata, event, size, false);

	return event;
}

static inline void add_siblings(struct __test_metadata *_metadata, struct event *leader,
				unsigned int nr)
{
	struct perf_event_attr attr = dummy_attr(leader->attr.inherit);

	attr.use_clockid = leader->attr.use_clockid;
	attr.clockid = leader->attr.clockid;
	while (nr--)
		open_event(_metadata, attr, leader);
}

/*
 * If a child inherits all of a task's events, the two may swap theirs at a
 * context switch, stream ids and all. One event that stays behind prevents it.
 */
static inline void forbid_context_swap(struct __test_metadata *_metadata)
{
	open_event(_metadata, dummy_attr(false), NULL);
}

static inline void assert_sound(struct __test_metadata *_metadata, const struct record *rec)
{
	ASSERT_EQ(0, rec->error[0])
		TH_LOG("%s", rec->error);
}

static inline void take_record(struct __test_metadata *_metadata, struct event *event,
			       struct record *rec, __u32 type)
{
	ASSERT_TRUE(event_next(event, rec))
		TH_LOG("no record of type %u", type);
	record_expect(rec, "header.type", rec->header.type, type);
	assert_sound(_metadata, rec);
}

#endif /* RECORD_HARNESS_H */
