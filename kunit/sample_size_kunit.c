// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests: a record fills the space that was reserved for it, whatever
 * happens in between. One that is too large is shortened, or counted as lost.
 */
#include "../ring.h"
#include "sample_fixture.h"

/* The largest multiple of 8 in the 16 bits of perf_event_header::size. */
#define MAX_SIZE	round_down(U16_MAX, 8)
/* What the header and the size of a lone PERF_SAMPLE_RAW leave of that. */
#define MAX_RAW		(MAX_SIZE - 12)

static void open_large(struct sample_test *t, u64 sample_type)
{
	perf_test_set_ring(t, SZ_128K, false);
	t->start = SZ_128K - SZ_16K;
	t->attr.sample_type = sample_type;
	t->supplied = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	perf_test_open(t);
}

/* By how many bytes the sample in ->want is too large. */
static unsigned int excess(struct sample_test *t)
{
	struct sample_records size = {};

	perf_test_encode(&size, &t->attr, &t->want);
	KUNIT_ASSERT_GT(t->test, size.len, MAX_SIZE);
	return size.len - MAX_SIZE;
}

static void cut_dump(struct sample_dump *dump, unsigned int bytes)
{
	dump->size -= bytes;
	dump->valid = dump->size;
}

/* @write must fail with @err, write nothing and count one lost sample. */
static void expect_lost(struct sample_test *t, sample_fn *write, int err)
{
	struct perf_event *owner = t->parent ?: t->event;
	u64 event_lost = atomic64_read(&owner->lost_samples);
	long ring_lost = atomic_long_read(&t->rb->lost);

	perf_test_expect_begin(t);
	perf_test_expect_from(t, write);
	KUNIT_EXPECT_EQ(t->test, t->err, err);
	KUNIT_EXPECT_EQ(t->test, atomic64_read(&owner->lost_samples), event_lost + 1);
	KUNIT_EXPECT_EQ(t->test, atomic_long_read(&t->rb->lost), ring_lost + 1);
}

static void prepare_and_measure(struct sample_test *t)
{
	perf_test_fill(t);
	perf_prepare_sample(t->data, t->event, &t->regs);
	KUNIT_EXPECT_EQ(t->test, perf_sample_data_size(t->data, t->event), t->expected.len);
	t->err = perf_event_output(t->event, t->data, &t->regs);
}

static void prepared_sample_knows_its_size(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.read_format = PERF_FORMAT_MAX - 1;
	t->in.read.nr = SAMPLE_MAX_GROUP;

	for (int by_driver = 0; by_driver < 2; by_driver++) {
		t->supplied = by_driver ? ~0ULL : 0;
		for (u64 field = 1; field < PERF_SAMPLE_MAX; field <<= 1) {
			t->attr.sample_type = field;
			perf_test_open(t);
			perf_test_expect_once(t, prepare_and_measure);
		}
	}
}

static void largest_record_arrives(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->in.raw.size = MAX_RAW;
	open_large(t, PERF_SAMPLE_RAW);
	perf_test_expect(t);
	KUNIT_EXPECT_EQ(test, t->expected.len, MAX_SIZE);
}

static void larger_record_is_lost(struct kunit *test)
{
	struct sample_test *t = test->priv;
	struct sample_records *out;
	u64 lost[2];

	t->inherited = true;
	t->in.raw.size = MAX_RAW + 1;
	open_large(t, PERF_SAMPLE_RAW);
	expect_lost(t, perf_test_write, -E2BIG);

	/* Here the low 16 bits of the size look harmless. */
	t->in.raw.size = 70000;
	expect_lost(t, perf_test_write_in_steps, -E2BIG);

	/* The next record tells the reader. */
	t->in.raw.size = 4;
	t->want.raw.size = 4;
	lost[0] = t->parent->id;
	lost[1] = 2;
	out = perf_test_expect_begin(t);
	perf_test_encode_other(out, &t->attr, &t->want, PERF_RECORD_LOST, lost, sizeof(lost));
	perf_test_encode(out, &t->attr, &t->want);
	perf_test_expect_from(t, perf_test_write);
}

static void save_4g_of_raw_data(struct sample_test *t)
{
	t->frags[0] = (struct perf_raw_frag) { .size = SZ_2G };
	t->raw.frag = (struct perf_raw_frag) { .size = SZ_2G, .next = &t->frags[0] };
	perf_sample_save_raw_data(t->data, t->event, &t->raw);
}

static void size_does_not_wrap_at_32_bits(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_RAW;
	t->save = save_4g_of_raw_data;
	perf_test_open(t);
	expect_lost(t, perf_test_write, -E2BIG);
}

static void stack_leaves_room_for_later_fields(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_need_stack(t);
	t->attr.sample_stack_user = MAX_SIZE;
	t->attr.aux_sample_size = 0;
	t->attr.read_format = PERF_FORMAT_MAX - 1;
	t->in.read.nr = SAMPLE_MAX_GROUP;
	open_large(t, SAMPLE_ALL_FIELDS);
	cut_dump(&t->want.stack, excess(t));
	perf_test_expect(t);
}

static void aux_is_shortened_before_stack(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_need_stack(t);
	t->attr.sample_stack_user = 40000;
	t->attr.aux_sample_size = 40000;
	open_large(t, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_AUX);
	cut_dump(&t->want.aux, excess(t));
	perf_test_expect(t);

	t->attr.sample_stack_user = MAX_SIZE;
	perf_test_open(t);
	cut_dump(&t->want.aux, t->want.aux.size);
	cut_dump(&t->want.stack, excess(t));
	perf_test_expect(t);
}

/* The last word of a dump takes dyn_size with it. */
static void stack_is_shortened_to_nothing(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_need_stack(t);
	for (int room = 0; room <= 24; room += 8) {
		t->in.raw.size = MAX_RAW - 8 - room;
		open_large(t, PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER);
		t->want.stack.size = max(room - 8, 0);
		t->want.stack.valid = t->want.stack.size;
		perf_test_expect(t);
	}
}

static void open_long_callchain(struct sample_test *t)
{
	t->in.callchain.nr = SAMPLE_MAX_CALLCHAIN;
	t->attr.read_format = PERF_FORMAT_MAX - 1;
	t->in.read.nr = SAMPLE_MAX_GROUP;
	open_large(t, SAMPLE_ALL_FIELDS);

	cut_dump(&t->want.aux, t->want.aux.size);
	cut_dump(&t->want.stack, t->want.stack.size);
	t->want.callchain.nr -= excess(t) / sizeof(u64);
}

static void callchain_is_shortened_last(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_long_callchain(t);
	perf_test_expect(t);
}

static const u64 *deferred_callchain(struct sample_test *t, const u64 *frames, unsigned int nr)
{
	u64 *ips = kunit_kmalloc_array(t->test, nr, sizeof(*ips), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(t->test, ips);
	memcpy(ips, frames, (nr - 2) * sizeof(*ips));
	ips[nr - 2] = PERF_CONTEXT_USER_DEFERRED;
	ips[nr - 1] = 0xc00c1e;
	return ips;
}

static void deferred_callchain_keeps_its_cookie(struct kunit *test)
{
	struct sample_test *t = test->priv;
	const u64 *frames = t->in.callchain.ips;

	t->in.callchain.ips = deferred_callchain(t, frames, SAMPLE_MAX_CALLCHAIN);
	open_long_callchain(t);
	t->want.callchain.ips = deferred_callchain(t, frames, t->want.callchain.nr);
	perf_test_expect(t);

	/* Room for nothing else, and then not even for that. */
	t->in.raw.size = MAX_RAW - 3 * sizeof(u64);
	open_large(t, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW);
	t->want.callchain.nr = 2;
	t->want.callchain.ips = deferred_callchain(t, frames, 2);
	perf_test_expect(t);

	t->in.raw.size++;
	expect_lost(t, perf_test_write, -E2BIG);
}

/* As a software event does that has overflowed more than once. */
static void write_sample_again(struct sample_test *t)
{
	t->err = perf_event_output(t->event, t->data, &t->regs);
}

static void shortened_sample_can_be_written_again(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_long_callchain(t);
	perf_test_expect_once(t, perf_test_write);
	perf_test_expect_once(t, write_sample_again);
}

static void empty_stack_has_no_dyn_size(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_need_stack(t);
	t->attr.sample_type = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
	perf_test_open(t);
	perf_test_set_sp(&t->regs, 0);
	cut_dump(&t->want.stack, t->want.stack.size);
	perf_test_expect(t);

	perf_test_set_sp(&t->regs, t->stack);
	t->attr.sample_stack_user = 0;
	perf_test_open(t);
	perf_test_expect(t);
}

static void stack_near_task_size_is_aligned(struct kunit *test)
{
	struct sample_test *t = test->priv;

	perf_test_need_stack(t);
	t->attr.sample_type = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC;
	t->attr.sample_stack_user = 1024;
	perf_test_open(t);
	perf_test_set_sp(&t->regs, TASK_SIZE - 100);
	t->want.stack = (struct sample_dump) { .size = 96 };
	perf_test_expect(t);
}

static void record_larger_than_ring_is_lost(struct kunit *test)
{
	struct sample_test *t = test->priv;

	if (PAGE_SIZE > MAX_SIZE)
		kunit_skip(test, "every record fits in a page");

	t->attr.sample_type = PERF_SAMPLE_RAW;
	t->supplied = PERF_SAMPLE_RAW;

	for (int backward = 0; backward < 2; backward++) {
		perf_test_set_ring(t, PAGE_SIZE, true);
		t->attr.write_backward = backward;
		t->in.raw.size = PAGE_SIZE - 12;
		perf_test_open(t);
		perf_test_expect(t);

		t->in.raw.size++;
		expect_lost(t, perf_test_write, -ENOSPC);
	}
}

static void write_nested_page(struct sample_test *t)
{
	struct perf_output_handle handle;

	t->err = perf_output_begin(&handle, t->data, t->event, PAGE_SIZE);
	if (t->err)
		return;

	__output_zero(&handle, NULL, PAGE_SIZE);
	perf_output_end(&handle);
}

static void nested_record_spares_the_outer_one(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = SAMPLE_ID_FIELDS;
	t->before_write = write_nested_page;

	for (int backward = 0; backward < 2; backward++) {
		perf_test_set_ring(t, PAGE_SIZE, true);
		t->attr.write_backward = backward;
		perf_test_open(t);
		perf_test_expect_once(t, perf_test_write_in_steps);
		KUNIT_EXPECT_EQ(test, t->err, -ENOSPC);
		KUNIT_EXPECT_EQ(test, atomic_long_read(&t->rb->lost), 1);
	}
}

static void shared_ring_has_one_writer(struct kunit *test)
{
	struct sample_test *t = test->priv;
	struct perf_buffer *rb;

	t->attr.sample_type = SAMPLE_ID_FIELDS;
	perf_test_set_ring(t, PAGE_SIZE, false);
	perf_test_open(t);
	rb = t->rb;
	rb->shared = 1;

	perf_test_expect(t);
	KUNIT_EXPECT_EQ(test, rb->writer, 0);
	KUNIT_EXPECT_FALSE(test, raw_spin_is_locked(&rb->writer_lock));

	/* A writer that this one interrupted keeps the lock. */
	rb->writer = t->cpu + 1;
	perf_test_expect(t);
	KUNIT_EXPECT_EQ(test, rb->writer, t->cpu + 1);

	/* A writer that finds the ring full lets go too. */
	rb->writer = 0;
	t->unread = PAGE_SIZE - 8;
	expect_lost(t, perf_test_write, -ENOSPC);
	KUNIT_EXPECT_EQ(test, rb->writer, 0);
	KUNIT_EXPECT_FALSE(test, raw_spin_is_locked(&rb->writer_lock));
	KUNIT_EXPECT_EQ(test, rb->nest, 0);
}

static void full_ring_is_left_alone(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = SAMPLE_ID_FIELDS;

	for (int backward = 0; backward < 2; backward++) {
		perf_test_set_ring(t, PAGE_SIZE, false);
		t->attr.write_backward = backward;
		t->unread = 0;
		perf_test_open(t);
		perf_test_expect(t);

		/* The head must not catch up with the tail. */
		t->unread = PAGE_SIZE - t->expected.len - 8;
		perf_test_expect(t);
		t->unread += 8;
		expect_lost(t, perf_test_write, -ENOSPC);
	}
}

#define BATCH	(SZ_64K / 24 + 10)

/* As Intel BTS does. The limit on the size is for a record, not a reservation. */
static void write_batch(struct sample_test *t)
{
	struct perf_output_handle handle;
	struct perf_event_header header;

	perf_test_fill(t);
	perf_prepare_sample(t->data, t->event, &t->regs);
	if (perf_prepare_header(&header, t->data, t->event, &t->regs) ||
	    perf_output_begin(&handle, t->data, t->event, header.size * BATCH))
		return;

	for (int i = 0; i < BATCH; i++) {
		perf_sample_save_ip(t->data, i);
		perf_output_sample(&handle, &header, t->data, t->event);
	}
	perf_output_end(&handle);
}

static void many_records_in_one_reservation(struct kunit *test)
{
	struct sample_test *t = test->priv;
	struct sample_records *out = perf_test_expect_begin(t);

	open_large(t, PERF_SAMPLE_IP | PERF_SAMPLE_TID);
	for (t->want.ip = 0; t->want.ip < BATCH; t->want.ip++)
		perf_test_encode(out, &t->attr, &t->want);
	perf_test_expect_from(t, write_batch);
}

static void open_group_of_three(struct sample_test *t, sample_fn *change)
{
	t->attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_DATA_SRC;
	t->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	t->in.read.nr = 3;
	t->before_write = change;
	perf_test_open(t);
}

static void add_sibling(struct sample_test *t)
{
	list_add_tail(&t->others[3]->sibling_list, &t->event->sibling_list);
	t->event->nr_siblings++;
}

static void group_grows_after_sizing(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_group_of_three(t, add_sibling);
	perf_test_expect_once(t, perf_test_write_in_steps);
}

static void remove_sibling(struct sample_test *t)
{
	list_del_init(&t->others[2]->sibling_list);
	t->event->nr_siblings--;
}

static void group_shrinks_after_sizing(struct kunit *test)
{
	struct sample_test *t = test->priv;

	open_group_of_three(t, remove_sibling);
	t->want.read.entry[2] = (struct sample_count) {};
	perf_test_expect_once(t, perf_test_write_in_steps);
}

static void change_shared_counts(struct sample_test *t)
{
	t->callchain->nr++;
	t->branches->nr--;
}

static void shared_buffers_change_after_sizing(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK;
	t->supplied = t->attr.sample_type;
	t->before_write = change_shared_counts;
	perf_test_open(t);
	perf_test_expect_once(t, perf_test_write_in_steps);
}

static void unmap_aux_buffer(struct sample_test *t)
{
	t->aux_event->rb = NULL;
}

static void drop_aux_event(struct sample_test *t)
{
	t->event->aux_event = NULL;
}

static const struct aux_mishap {
	const char *name;
	sample_fn *before_write;
	unsigned int available;
	bool fails;
	unsigned int valid;
} aux_mishaps[] = {
	{ "buffer unmapped", unmap_aux_buffer, .available = 256 },
	{ "AUX event gone", drop_aux_event, .available = 256 },
	{ "empty snapshot" },
	{ "short snapshot", .available = 19, .valid = 19 },
	{ "failed snapshot", .available = 19, .fails = true },
};

KUNIT_ARRAY_PARAM_DESC(aux_mishap, aux_mishaps, name);

static void missing_aux_data_is_zeros(struct kunit *test)
{
	const struct aux_mishap *mishap = test->param_value;
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_AUX;
	t->attr.aux_sample_size = 256;
	t->in.aux.valid = mishap->available;
	t->aux_fails = mishap->fails;
	t->before_write = mishap->before_write;
	t->start = PAGE_SIZE - 24;
	perf_test_open(t);
	t->want.aux.valid = mishap->valid;
	perf_test_expect_once(t, perf_test_write_in_steps);
}

static void stopped_aux_event_gives_no_data(struct kunit *test)
{
	struct sample_test *t = test->priv;

	t->attr.sample_type = PERF_SAMPLE_AUX;
	perf_test_open(t);
	perf_event_disable(t->aux_event);
	cut_dump(&t->want.aux, t->want.aux.size);
	perf_test_expect(t);
}

static struct kunit_case sample_size_cases[] = {
	KUNIT_CASE(prepared_sample_knows_its_size),
	KUNIT_CASE(largest_record_arrives),
	KUNIT_CASE(larger_record_is_lost),
	KUNIT_CASE(size_does_not_wrap_at_32_bits),
	KUNIT_CASE(stack_leaves_room_for_later_fields),
	KUNIT_CASE(aux_is_shortened_before_stack),
	KUNIT_CASE(stack_is_shortened_to_nothing),
	KUNIT_CASE(callchain_is_shortened_last),
	KUNIT_CASE(deferred_callchain_keeps_its_cookie),
	KUNIT_CASE(shortened_sample_can_be_written_again),
	KUNIT_CASE(empty_stack_has_no_dyn_size),
	KUNIT_CASE(stack_near_task_size_is_aligned),
	KUNIT_CASE(record_larger_than_ring_is_lost),
	KUNIT_CASE(nested_record_spares_the_outer_one),
	KUNIT_CASE(shared_ring_has_one_writer),
	KUNIT_CASE(full_ring_is_left_alone),
	KUNIT_CASE(many_records_in_one_reservation),
	KUNIT_CASE(group_grows_after_sizing),
	KUNIT_CASE(group_shrinks_after_sizing),
	KUNIT_CASE(shared_buffers_change_after_sizing),
	KUNIT_CASE_PARAM(missing_aux_data_is_zeros, aux_mishap_gen_params),
	KUNIT_CASE(stopped_aux_event_gives_no_data),
	{}
};

static struct kunit_suite sample_size_suite = {
	.name		= "perf_sample_size",
	.suite_init	= perf_test_suite_init,
	.suite_exit	= perf_test_suite_exit,
	.init		= perf_test_init,
	.test_cases	= sample_size_cases,
};

kunit_test_suite(sample_size_suite);
