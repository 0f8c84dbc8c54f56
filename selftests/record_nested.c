// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracepoint that fires inside a clock's sample.
 */
#include "record_attach.h"

#define TRACEPOINT_ID(name)	"/sys/kernel/tracing/events/" name "/id"

static struct perf_event_attr on_tracepoint(struct __test_metadata *_metadata,
					    const char *id_path, struct perf_event_attr attr)
{
	long id = read_number(id_path);

	if (id < 0)
		SKIP_TEST("cannot read %s", id_path);

	attr = page_faults(attr);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.exclude_kernel = 0;

	return attr;
}

static struct perf_event_attr on_user_clock(struct perf_event_attr attr)
{
	attr = page_faults(attr);
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = 2000000;

	return attr;
}

/* Enable @clock for one sample, and stay in user mode until it is written. */
static void spin_for_one_sample(struct __test_metadata *_metadata, struct event *clock)
{
	volatile __u64 *head = &clock->page->data_head;
	__u64 deadline = now_ns(CLOCK_MONOTONIC) + 10000000000ULL;

	ASSERT_EQ(0, ioctl(clock->fd, PERF_EVENT_IOC_REFRESH, 1));
	while (!*head && now_ns(CLOCK_MONOTONIC) < deadline) {
		for (int i = 0; i < 100000 && !*head; i++)
			;
	}
	events_switch(false);
}

static struct read_entry read_own(struct __test_metadata *_metadata, struct event *event)
{
	struct record rec;

	event_read(event, &rec);
	assert_sound(_metadata, &rec);

	return read_entry(&rec.read, 0);
}

RECORD_FIXTURE(nested_tracepoint) {};

/*
 * The BPF handler makes the kernel unwind early. The event then reaches its
 * limit and sends an IPI to disable itself, all before the record is written.
 */
TEST_F(nested_tracepoint, spares_callchain)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN };
	struct event *outer, *inner;
	struct record rec;

	inner = open_mapped(_metadata,
			    on_tracepoint(_metadata, TRACEPOINT_ID("ipi/ipi_send_cpu"), attr),
			    LARGE_RING);
	outer = open_mapped(_metadata, on_user_clock(attr), 0);
	attach_handler(_metadata, outer, NULL);

	ASSERT_EQ(0, ioctl(inner->fd, PERF_EVENT_IOC_ENABLE, 0));
	spin_for_one_sample(_metadata, outer);
	if (!read_own(_metadata, inner).value)
		SKIP_TEST("the tracepoint did not fire");

	take_record(_metadata, outer, &rec, PERF_RECORD_SAMPLE);
	ASSERT_GE(rec.nr_ips, 2);
	EXPECT_EQ(PERF_CONTEXT_USER, rec.ips[0]);
	EXPECT_EQ(rec.ip, rec.ips[1]);

	take_record(_metadata, inner, &rec, PERF_RECORD_SAMPLE);
	ASSERT_GE(rec.nr_ips, 2);
	EXPECT_EQ(PERF_CONTEXT_KERNEL, rec.ips[0]);
}

/* The stack dump runs off the stack, and so takes a fault while it is written. */
TEST_F(nested_tracepoint, spares_unfinished_record)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 60000,
		.read_format = PERF_FORMAT_LOST, .write_backward = 1,
	};
	struct perf_event_attr fault;
	struct event *outer, *inner;
	struct read_entry nested;
	struct record rec;

	fault = on_tracepoint(_metadata, TRACEPOINT_ID("exceptions/page_fault_kernel"), attr);
	outer = open_event(_metadata, on_user_clock(attr), NULL);
	map_ring(_metadata, outer, 65536, true);
	inner = open_event(_metadata, fault, NULL);
	ASSERT_EQ(0, ioctl(inner->fd, PERF_EVENT_IOC_SET_OUTPUT, outer->fd));

	ASSERT_EQ(0, outer->page->data_head);
	ASSERT_EQ(0, ioctl(inner->fd, PERF_EVENT_IOC_ENABLE, 0));
	spin_for_one_sample(_metadata, outer);
	nested = read_own(_metadata, inner);
	if (!nested.value || outer->ring_size != 65536)
		SKIP_TEST("the two records did not meet");

	EXPECT_EQ(nested.value, nested.lost);
	take_record(_metadata, outer, &rec, PERF_RECORD_SAMPLE);
	EXPECT_EQ(rec.header.size, -(unsigned long)outer->page->data_head);
}

TEST_HARNESS_MAIN
