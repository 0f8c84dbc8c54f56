// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a BPF overflow handler sees, and what it outputs.
 */
#include <sys/syscall.h>

#include "record_assert.h"
#include "record_attach.h"

/* The largest payload of a record that has nothing else: less the header and the size. */
#define RAW_MAX	(RECORD_MAX_SIZE - 8 - 4)

static struct perf_event_attr bpf_output(struct perf_event_attr attr)
{
	attr = page_faults(attr);
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_type |= PERF_SAMPLE_RAW;
	attr.read_format = PERF_FORMAT_LOST;

	return attr;
}

#define BPF_OUTPUT(...)	bpf_output((struct perf_event_attr){ __VA_ARGS__ })

/* Have each page fault of a burst output to @output. */
static struct bpf_shared *output_on_faults(struct __test_metadata *_metadata,
					   struct event *output)
{
	return attach_handler(_metadata, open_event(_metadata, PAGE_FAULTS(), NULL), output);
}

/* Returns what bpf_perf_event_output() did. */
static __s64 output_payload(struct bpf_shared *shared, __u64 size)
{
	struct burst burst = { .faults = 1, .depth = 20 };

	shared->size = size;
	shared->result = 1;
	burst_run(&burst);

	return shared->result;
}

static void take_payload(struct __test_metadata *_metadata, struct event *output,
			 const struct bpf_shared *shared, struct record *rec)
{
	take_record(_metadata, output, rec, PERF_RECORD_SAMPLE);
	ASSERT_GE(rec->raw_size, shared->size);
	ASSERT_LT(rec->raw_size, shared->size + 8);
	ASSERT_EQ(0, memcmp(rec->raw, shared->payload, shared->size));
}

RECORD_FIXTURE(large_raw) {
	__u64 fields;
};

FIXTURE_VARIANT_ADD(large_raw, alone) { 0 };

FIXTURE_VARIANT_ADD(large_raw, fixed_fields) {
	PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_DATA_SRC
};

static __u64 largest_payload(__u64 fields)
{
	return RAW_MAX - 8 * __builtin_popcountll(fields);
}

TEST_F(large_raw, arrives)
{
	struct event *output = open_mapped(_metadata, BPF_OUTPUT(.sample_type = variant->fields),
					   LARGE_RING);
	struct bpf_shared *shared = output_on_faults(_metadata, output);
	struct record rec;

	ASSERT_EQ(0, output_payload(shared, largest_payload(variant->fields)));
	take_payload(_metadata, output, shared, &rec);
	assert_drained(_metadata, output);
	assert_lost(_metadata, output, 0);
}

static void assert_payload_lost(struct __test_metadata *_metadata, __u64 fields, __u64 size)
{
	struct event *output = open_mapped(_metadata, BPF_OUTPUT(.sample_type = fields),
					   LARGE_RING);
	struct bpf_shared *shared = output_on_faults(_metadata, output);
	struct record rec;

	ASSERT_EQ(-E2BIG, output_payload(shared, size));
	assert_drained(_metadata, output);
	assert_lost(_metadata, output, 1);

	ASSERT_EQ(0, output_payload(shared, 4));
	take_record(_metadata, output, &rec, PERF_RECORD_LOST);
	ASSERT_EQ(1, rec.lost);
	take_payload(_metadata, output, shared, &rec);
}

TEST_F(large_raw, one_byte_more_is_lost)
{
	assert_payload_lost(_metadata, variant->fields, largest_payload(variant->fields) + 1);
}

TEST_F(large_raw, 70000_bytes_are_lost)
{
	assert_payload_lost(_metadata, variant->fields, 70000);
}

TEST_F(large_raw, 140000_bytes_are_lost)
{
	assert_payload_lost(_metadata, variant->fields, 140000);
}

RECORD_FIXTURE(raw_padding) {};

TEST_F(raw_padding, is_zero)
{
	struct event *output = open_mapped(_metadata, BPF_OUTPUT(), 0);
	struct bpf_shared *shared = output_on_faults(_metadata, output);
	struct record rec;

	/* Leave old payload all over the ring. */
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, output_payload(shared, output->ring_size / 2 + 4));
		take_payload(_metadata, output, shared, &rec);
	}

	for (int size = 0; size <= 16; size++) {
		ASSERT_EQ(0, output_payload(shared, size));
		take_payload(_metadata, output, shared, &rec);
		for (int i = size; i < rec.raw_size; i++) {
			ASSERT_EQ(0, rec.raw[i])
				TH_LOG("byte %d, after a payload of %d", i, size);
		}
	}
}

/* The handler of an event with a callchain outputs the same stack, to another depth. */
RECORD_FIXTURE(nested_callchain) {
	unsigned int outer, inner;
};

FIXTURE_VARIANT_ADD(nested_callchain, shallower) { .outer = 16, .inner = 2 };
FIXTURE_VARIANT_ADD(nested_callchain, deeper) { .outer = 2, .inner = 16 };

TEST_F(nested_callchain, keeps_its_length)
{
	struct burst burst = { .faults = 2, .depth = 20 };
	struct event *outer, *inner;
	struct bpf_shared *shared;
	struct record rec;

	need_fake_stack(_metadata);
	outer = open_mapped(_metadata,
			    PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_DATA_SRC,
					.sample_max_stack = variant->outer),
			    0);
	inner = open_mapped(_metadata,
			    BPF_OUTPUT(.sample_type = PERF_SAMPLE_CALLCHAIN,
				       .sample_max_stack = variant->inner),
			    0);
	shared = attach_handler(_metadata, outer, inner);
	shared->size = 12;
	burst_run(&burst);

	assert_samples(_metadata, outer, &burst);
	for (unsigned int i = 0; i < burst.faults; i++) {
		take_payload(_metadata, inner, shared, &rec);
		model_check_callchain(&rec, 1 + variant->inner);
		assert_sound(_metadata, &rec);
	}
}

/* Make @attr sample the page faults that the kernel takes instead. */
static struct perf_event_attr in_kernel(struct perf_event_attr attr)
{
	attr.exclude_kernel = 0;
	attr.exclude_user = attr.config == PERF_COUNT_SW_PAGE_FAULTS;

	return attr;
}

/* Output @size bytes from a page fault that the kernel takes in a system call. */
static void output_from_kernel(struct __test_metadata *_metadata, struct bpf_shared *shared,
			       __u64 size)
{
	char *page = fresh_pages(1);

	shared->size = size;
	shared->result = 1;
	events_switch(true);
	syscall(__NR_uname, page);
	events_switch(false);
	ASSERT_EQ(0, shared->result);
}

RECORD_FIXTURE(nested_frames) {};

/* The two callchains are equally long, and have nothing else in common. */
TEST_F(nested_frames, are_its_own)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 1,
	};
	struct perf_event_attr user = in_kernel(page_faults(attr));
	struct perf_event_attr kernel = in_kernel(bpf_output(attr));
	struct event *outer, *inner;
	struct bpf_shared *shared;
	struct record rec;

	need_fake_stack(_metadata);
	user.exclude_callchain_kernel = 1;
	kernel.exclude_callchain_user = 1;
	outer = open_mapped(_metadata, user, 0);
	inner = open_mapped(_metadata, kernel, 0);
	shared = attach_handler(_metadata, outer, inner);
	output_from_kernel(_metadata, shared, 4);

	take_payload(_metadata, inner, shared, &rec);
	ASSERT_EQ(2, rec.nr_ips);
	EXPECT_EQ(PERF_CONTEXT_KERNEL, rec.ips[0]);

	take_record(_metadata, outer, &rec, PERF_RECORD_SAMPLE);
	ASSERT_EQ(2, rec.nr_ips);
	EXPECT_EQ(PERF_CONTEXT_USER, rec.ips[0]);
}

RECORD_FIXTURE(deferred_callchain) {};

TEST_F(deferred_callchain, keeps_cookie)
{
	/* What there is room for: the kernel's context, a frame, the marker and the cookie. */
	const unsigned int room = 4;
	struct perf_event_attr attr = in_kernel(BPF_OUTPUT(.sample_type = PERF_SAMPLE_CALLCHAIN));
	struct event *trigger, *output;
	struct bpf_shared *shared;
	__u64 frame, cookie;
	struct record rec;

	if (!attr_defer_callchains(&attr))
		SKIP_TEST("built with headers that cannot defer callchains");

	trigger = open_event(_metadata, in_kernel(PAGE_FAULTS()), NULL);
	output = open_mapped(_metadata, attr, LARGE_RING);
	shared = attach_handler(_metadata, trigger, output);

	output_from_kernel(_metadata, shared, 4);
	take_payload(_metadata, output, shared, &rec);
	if (rec.nr_ips <= room || rec.ips[rec.nr_ips - 2] != PERF_CONTEXT_USER_DEFERRED)
		SKIP_TEST("the kernel lacks deferred callchains");
	frame = rec.ips[1];
	take_record(_metadata, output, &rec, PERF_RECORD_CALLCHAIN_DEFERRED);

	output_from_kernel(_metadata, shared, RAW_MAX - 8 * (1 + room));
	take_payload(_metadata, output, shared, &rec);
	ASSERT_EQ(room, rec.nr_ips);
	EXPECT_EQ(PERF_CONTEXT_KERNEL, rec.ips[0]);
	EXPECT_EQ(frame, rec.ips[1]);
	EXPECT_EQ(PERF_CONTEXT_USER_DEFERRED, rec.ips[2]);
	cookie = rec.ips[3];

	take_record(_metadata, output, &rec, PERF_RECORD_CALLCHAIN_DEFERRED);
	EXPECT_EQ(cookie, rec.cookie);
}

RECORD_FIXTURE(bpf_addr) {};

/* Cannot fail on a kernel that is built to zero its stack variables. */
TEST_F(bpf_addr, is_zero_if_unknown)
{
	__u64 deadline = now_ns(CLOCK_MONOTONIC) + 10000000000ULL;
	struct perf_event_attr attr = PAGE_FAULTS();
	struct bpf_shared *shared;

	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = 1000000;
	attr.exclude_kernel = 0;
	shared = attach_handler(_metadata, open_event(_metadata, attr, NULL), NULL);

	/* The faults keep the kernel's stacks dirty. */
	events_switch(true);
	while (shared->runs < 50 && now_ns(CLOCK_MONOTONIC) < deadline)
		touch_pages(1);
	events_switch(false);

	ASSERT_NE(0, shared->runs);
	EXPECT_EQ(0, shared->addr_bits);
}

/* The program gets the address even though the event does not sample it. */
TEST_F(bpf_addr, is_kept_if_known)
{
	struct bpf_shared *shared = output_on_faults(_metadata, NULL);
	struct burst burst = { .faults = 1 };

	burst_run(&burst);
	ASSERT_EQ(1, shared->runs);
	EXPECT_EQ(burst.addr, shared->addr_bits);
}

TEST_HARNESS_MAIN
