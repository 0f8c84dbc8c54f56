// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests: the writer of the records that are not samples, and those of
 * their types that take a PMU to produce.
 */
#include "../record.h"
#include "../sideband.h"
#include "sample_fixture.h"

/* @write must give one record of @type, whose body is the @len bytes at @body. */
static void expect_record(struct sample_test *t, sample_fn *write, u32 type,
			  const void *body, size_t len)
{
	perf_test_encode_other(perf_test_expect_begin(t), &t->attr, &t->want, type, body, len);
	perf_test_expect_from(t, write);
}

/* In an inherited event, the id and the stream id differ. */
static void open_with_ids(struct sample_test *t)
{
	t->attr.sample_type |= SAMPLE_ID_FIELDS;
	t->attr.sample_id_all = 1;
	t->inherited = true;
	perf_test_open(t);
}

static void write_backwards(struct perf_output_handle *handle, const struct perf_part *part)
{
	for (size_t i = part->size; i--; )
		perf_output_copy(handle, part->data + i, 1);
}

static void emit_each_kind_of_part(struct sample_test *t)
{
	struct { u8 bytes[3]; } variable = { { 1, 2, 3 } };

	perf_record_emit(t->event, PERF_RECORD_COMM, 0, PERF_PART(variable), PERF_BYTES("abc", 2),
			 PERF_BYTES(NULL, 0), PERF_CUSTOM(write_backwards, "wxyz", 4),
			 PERF_STRING("a string"));
}

static void expect_parts(struct sample_test *t)
{
	static const char body[24] = "\1\2\3abzyxwa string";

	expect_record(t, emit_each_kind_of_part, PERF_RECORD_COMM, body, sizeof(body));
}

static void each_id_trailer(struct kunit *test)
{
	struct sample_test *t = test->priv;
	u64 ids = 0;

	t->inherited = true;

	/* Every subset of the id fields, among fields that are not for the trailer. */
	do {
		t->attr.sample_type = ids | (SAMPLE_ALL_FIELDS & ~(u64)SAMPLE_ID_FIELDS);
		for (int id_all = 0; id_all < 2; id_all++) {
			t->attr.sample_id_all = id_all;
			perf_test_open(t);
			expect_parts(t);
		}
		ids = (ids - SAMPLE_ID_FIELDS) & SAMPLE_ID_FIELDS;
	} while (ids);
}

static void parts_at_each_offset(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_use_ring_mode(t, 2 * PAGE_SIZE);
	open_with_ids(t);
	perf_test_expect_at_each_offset(t, expect_parts);
}

static void emit_raw_bytes(struct sample_test *t)
{
	perf_record_emit(t->event, PERF_RECORD_TEXT_POKE, 0,
			 PERF_BYTES(t->in.raw.data, t->in.raw.size));
}

static void body_is_padded_with_zeros(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_with_ids(t);
	for (size_t len = 0; len <= 16; len++) {
		u8 body[16] = {};

		t->in.raw.size = len;
		memcpy(body, t->in.raw.data, len);
		expect_record(t, emit_raw_bytes, PERF_RECORD_TEXT_POKE, body, round_up(len, 8));
	}
}

static void larger_record_is_lost(struct kunit *test)
{
	struct sample_test *t = test->priv;
	u64 lost;

	perf_test_set_ring(t, SZ_128K, false);
	open_with_ids(t);
	lost = atomic64_read(&t->parent->lost_samples);

	/* All that the header and six ids leave. */
	t->in.raw.size = 65528 - 8 - 6 * 8;
	expect_record(t, emit_raw_bytes, PERF_RECORD_TEXT_POKE, t->in.raw.data, t->in.raw.size);

	t->in.raw.size++;
	perf_test_expect_begin(t);
	perf_test_expect_from(t, emit_raw_bytes);
	KUNIT_EXPECT_EQ(test, atomic64_read(&t->parent->lost_samples), lost + 1);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&t->rb->lost), 1);
}

/* PERF_RECORD_LOST is the ring owner's. It takes only its time from the sample. */
static void expect_lost_and_sample(struct sample_test *t)
{
	struct sample_records *out = perf_test_expect_begin(t);
	const u64 body[] = { t->parent->id, 7 };
	struct sample_values ids;

	perf_test_want_core_ids(t, &ids);
	ids.stream_id = t->parent->id;
	ids.time = t->want.time;

	perf_test_encode_other(out, &t->attr, &ids, PERF_RECORD_LOST, body, sizeof(body));
	perf_test_encode(out, &t->attr, &t->want);
	atomic_long_set(&t->rb->lost, body[1]);
	perf_test_expect_from(t, perf_test_write);
}

static void lost_record_at_each_offset(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_use_ring_mode(t, 2 * PAGE_SIZE);
	t->attr.sample_type = PERF_SAMPLE_RAW;
	t->supplied = ~0ULL;
	open_with_ids(t);
	perf_test_expect_at_each_offset(t, expect_lost_and_sample);
}

static void log_aux(struct sample_test *t)
{
	perf_event_aux_event(t->event, 0x1000, 0x230, PERF_AUX_FLAG_PARTIAL);
}

static void aux(struct kunit *test)
{
	static const u64 body[] = { 0x1000, 0x230, PERF_AUX_FLAG_PARTIAL };

	open_with_ids(test->priv);
	expect_record(test->priv, log_aux, PERF_RECORD_AUX, body, sizeof(body));
}

static const u64 big_number = 0x0102030405060708ULL;

static void log_lost_samples(struct sample_test *t)
{
	perf_log_lost_samples(t->event, big_number);
}

static void lost_samples(struct kunit *test)
{
	open_with_ids(test->priv);
	expect_record(test->priv, log_lost_samples, PERF_RECORD_LOST_SAMPLES, &big_number, 8);
}

static void log_throttle(struct sample_test *t)
{
	perf_log_throttle(t->event, 0);
}

static void log_unthrottle(struct sample_test *t)
{
	perf_log_throttle(t->event, 1);
}

static void throttle(struct kunit *test)
{
	struct sample_test *t = test->priv;
	u64 body[3];

	open_with_ids(t);
	body[0] = t->want.time;
	body[1] = t->parent->id;
	body[2] = t->event->id;
	expect_record(t, log_throttle, PERF_RECORD_THROTTLE, body, sizeof(body));
	expect_record(t, log_unthrottle, PERF_RECORD_UNTHROTTLE, body, sizeof(body));
}

static void log_hw_id(struct sample_test *t)
{
	perf_report_aux_output_id(t->event, big_number);
}

/* This record and the next are the parent's, stream id and all. */
static void aux_output_hw_id(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_with_ids(t);
	t->want.stream_id = t->parent->id;
	expect_record(t, log_hw_id, PERF_RECORD_AUX_OUTPUT_HW_ID, &big_number, 8);
}

static void log_itrace_start(struct sample_test *t)
{
	t->event->pmu->capabilities |= PERF_PMU_CAP_ITRACE;
	perf_log_itrace_start(t->event);
	t->event->pmu->capabilities &= ~PERF_PMU_CAP_ITRACE;
}

static void itrace_start(struct kunit *test)
{
	const u32 body[] = { task_tgid_vnr(current), task_pid_vnr(current) };
	struct sample_test *t = test->priv;

	open_with_ids(t);
	t->want.stream_id = t->parent->id;
	expect_record(t, log_itrace_start, PERF_RECORD_ITRACE_START, body, sizeof(body));
}

static void log_read(struct sample_test *t)
{
	perf_event_read_event(t->event, current, NULL);
}

/* The group may be on another CPU, so the counts are those that the core has. */
static void read_leaves_the_pmu_alone(struct kunit *test)
{
	struct sample_test *t = test->priv;
	struct { u32 pid, tid; u64 nr, counts[3]; } body = {
		task_tgid_vnr(current), task_pid_vnr(current), 3,
	};

	t->attr.read_format = PERF_FORMAT_GROUP;
	t->in.read.nr = body.nr;
	t->supplied = PERF_SAMPLE_READ;
	open_with_ids(t);
	for (int i = 0; i < body.nr; i++)
		body.counts[i] = t->want.read.entry[i].value;
	expect_record(t, log_read, PERF_RECORD_READ, &body, sizeof(body));
}

static struct kunit_case sideband_cases[] = {
	KUNIT_CASE(each_id_trailer),
	KUNIT_CASE_PARAM(parts_at_each_offset, perf_test_ring_mode_params),
	KUNIT_CASE(body_is_padded_with_zeros),
	KUNIT_CASE(larger_record_is_lost),
	KUNIT_CASE_PARAM(lost_record_at_each_offset, perf_test_ring_mode_params),
	KUNIT_CASE(aux),
	KUNIT_CASE(lost_samples),
	KUNIT_CASE(throttle),
	KUNIT_CASE(aux_output_hw_id),
	KUNIT_CASE(itrace_start),
	KUNIT_CASE(read_leaves_the_pmu_alone),
	{}
};

static struct kunit_suite sideband_suite = {
	.name		= "perf_sample_sideband",
	.suite_init	= perf_test_suite_init,
	.suite_exit	= perf_test_suite_exit,
	.init		= perf_test_init,
	.test_cases	= sideband_cases,
};

kunit_test_suite(sideband_suite);
