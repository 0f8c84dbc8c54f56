/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture of the KUnit tests of perf records. A case describes an event and
 * what its driver knows, calls perf_test_open(), corrects ->want where it expects
 * something special, and calls perf_test_expect().
 */
#ifndef _KERNEL_EVENTS_TESTS_SAMPLE_FIXTURE_H
#define _KERNEL_EVENTS_TESTS_SAMPLE_FIXTURE_H

#include <kunit/test.h>
#include <linux/perf_event.h>
#include <linux/sizes.h>

#include "sample_encode.h"

#define SAMPLE_ALL_FIELDS	((PERF_SAMPLE_MAX - 1) & ~(u64)PERF_SAMPLE_WEIGHT_STRUCT)
#define SAMPLE_ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

#define SAMPLE_MAX_CALLCHAIN	9000
#define SAMPLE_MAX_BRANCHES	32
#define SAMPLE_STACK_SIZE	SZ_128K

struct sample_test;
typedef void sample_fn(struct sample_test *t);

struct sample_test {
	struct kunit *test;

	/* What a case may change before perf_test_open(). */
	struct perf_event_attr attr;
	bool inherited;
	u64 supplied;			/* the fields that the driver saves */
	struct sample_values in;	/* their values, the group's shape, the AUX data */
	unsigned int raw_cut[2];	/* where the raw data's fragments meet */
	struct pt_regs regs;		/* of the interrupt */
	struct pt_regs pmu_regs;	/* what the driver has in their place */

	/* And what it may change after. */
	struct sample_values want;
	unsigned long start;		/* where in the ring the records begin */
	unsigned long unread;		/* bytes that the reader has yet to consume */
	sample_fn *save;		/* the driver's last step */
	sample_fn *before_write;	/* runs once the space is reserved */
	bool aux_fails;
	char context[32];		/* for the message of a failure */

	/* The group is linked, and has its ring, only while a sample_fn runs. */
	struct perf_event *event, *parent, *aux_event;
	struct perf_event *others[SAMPLE_MAX_GROUP];
	struct perf_buffer *rb, *aux_rb;

	struct perf_sample_data *data;
	struct perf_raw_record raw;
	struct perf_raw_frag frags[2];
	struct perf_branch_stack *branches;
	struct perf_callchain_entry *callchain;
	int err;			/* of the last attempt to write */
	long unwritten;			/* bytes reserved less bytes written */

	u64 valid_regs;
	unsigned long stack;		/* user address of SAMPLE_STACK_SIZE bytes, or 0 */
	unsigned int cpu;
	struct sample_records expected;
	u8 *seen;
};

int perf_test_suite_init(struct kunit_suite *suite);
void perf_test_suite_exit(struct kunit_suite *suite);
int perf_test_init(struct kunit *test);

/* Setting up. */
void perf_test_set_ring(struct sample_test *t, size_t size, bool overwrite);
void perf_test_set_mode(struct sample_test *t, struct pt_regs *regs, bool user);
bool perf_test_set_sp(struct pt_regs *regs, unsigned long sp);
void perf_test_need_stack(struct sample_test *t);
void perf_test_open(struct sample_test *t);
void perf_test_want_core_ids(struct sample_test *t, struct sample_values *v);

/* The driver's side: each is a sample_fn. */
void perf_test_fill(struct sample_test *t);
void perf_test_write(struct sample_test *t);
void perf_test_write_in_steps(struct sample_test *t);

/* Checking. */
struct sample_records *perf_test_expect_begin(struct sample_test *t);
void perf_test_expect_from(struct sample_test *t, sample_fn *write);
void perf_test_expect_once(struct sample_test *t, sample_fn *write);
void perf_test_expect(struct sample_test *t);

/* For a case that runs in each kind of ring, and at each place in it. */
const void *perf_test_ring_mode_params(struct kunit *test, const void *prev, char *desc);
void perf_test_use_ring_mode(struct sample_test *t, size_t size);
void perf_test_expect_at_each_offset(struct sample_test *t, sample_fn *check);

#endif /* _KERNEL_EVENTS_TESTS_SAMPLE_FIXTURE_H */
