// SPDX-License-Identifier: GPL-2.0-only
/*
 * sweep: random setups of events, groups and rings. Which records each ring
 * gets, and what is in them, is predicted from the setup and compared.
 *
 *   PERF_SWEEP_SEED	the seed of the first setup (1); the next has the next
 *   PERF_SWEEP_SETUPS	how many setups to try (200)
 *
 * accounting: under a slow reader, each event is either read or reported lost.
 */
#include "record_random.h"

#define MAX_SAMPLERS	3

/* An event under test, and what has happened to it so far. */
struct sampler {
	struct event	*event;
	__u64		lost, unreported;
};

struct setup {
	struct sampler	samplers[MAX_SAMPLERS];
	unsigned int	nr_samplers, depth;
	bool		inherit;
	__u64		faults, own_faults;	/* with and without those of children */
	struct record	rec;			/* its error is the setup's */
};

/* Before Linux 6.12, an inherited event cannot have PERF_SAMPLE_READ. */
static __u64 inheritable_fields;

static __u64 random_subset(__u64 mask)
{
	__u64 subset = random_bits();

	switch (below(4)) {
	case 0:
		subset &= random_bits();
		break;
	case 1:
		subset |= random_bits();
		break;
	}

	return subset & mask;
}

static __u32 random_stack_size(void)
{
	switch (below(8)) {
	case 0:
		return 0;
	case 1:
		return RECORD_MAX_SIZE - 8 * below(128);
	case 2:
		/* Records about as large as a small ring. */
		return (4096 << below(2)) - 8 * below(64);
	default:
		return 8 * below(128);
	}
}

/* The fields that this kernel gives this user, and that the model can predict. */
static __u64 usable_fields(struct __test_metadata *_metadata, bool inherit)
{
	/* These need a PMU, CONFIG_CGROUP_PERF, or a kernel newer than Linux 6.1. */
	__u64 optional = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_CGROUP |
			 -2ULL * PERF_SAMPLE_WEIGHT_STRUCT;
	__u64 fields = 0;

	if (inherit && !have_inherited_read())
		optional |= PERF_SAMPLE_READ;

	for (__u64 field = 1; field < PERF_SAMPLE_MAX; field <<= 1) {
		struct perf_event_attr attr = PAGE_FAULTS(.sample_type = field | PERF_SAMPLE_TID,
							  .inherit = inherit,
							  .sample_regs_user = REGS_MASK,
							  .sample_regs_intr = REGS_MASK);
		int error = try_open(attr);

		ASSERT_TRUE(error != EINVAL || (field & optional))
			TH_LOG("perf_event_open, for the field %#llx: %s", field, strerror(error));
		if (!error)
			fields |= field;
	}

	if (!HAVE_FAKE_STACK)
		fields &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);

	return fields;
}

static struct perf_event_attr random_attr(__u64 fields, bool inherit, const struct event *leader)
{
	struct perf_event_attr attr = PAGE_FAULTS(.inherit = inherit);
	static long max_stack;

	max_stack = max_stack ?: max_stack_get();

	if (one_in(4))
		attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
	attr.sample_type = random_subset(inherit ? fields & inheritable_fields : fields);
	attr.read_format = random_subset(PERF_FORMAT_MAX - 1);
	attr.sample_regs_user = random_subset(REGS_MASK) ?: 1;
	attr.sample_regs_intr = random_subset(REGS_MASK) ?: 1;
	attr.sample_stack_user = random_stack_size();
	attr.sample_max_stack = below(128) % (max_stack + 1);
	attr.exclude_callchain_user = one_in(8);
	attr.sample_id_all = one_in(2);
	attr.write_backward = one_in(2);
	attr.use_clockid = one_in(2);
	attr.clockid = one_in(2) ? CLOCK_MONOTONIC : CLOCK_REALTIME;
	if (one_in(4))
		attr.sample_max_stack = 0;

	/* The rest is what perf_event_open() insists on. */
	if (one_in(2) && (attr.sample_type & PERF_SAMPLE_WEIGHT))
		attr.sample_type &= ~PERF_SAMPLE_WEIGHT_STRUCT;
	if (attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr.sample_type &= ~PERF_SAMPLE_WEIGHT;
	if (inherit && (attr.sample_type & PERF_SAMPLE_READ))
		attr.sample_type |= PERF_SAMPLE_TID;
	if (leader) {
		attr.use_clockid = leader->attr.use_clockid;
		attr.clockid = leader->attr.clockid;
	}

	return attr;
}

static void open_setup(struct __test_metadata *_metadata, struct setup *setup, __u64 fields)
{
	struct event *leader = NULL;

	setup->nr_samplers = 1 + below(MAX_SAMPLERS);
	setup->depth = 1 + below(one_in(4) ? 150 : 12);
	setup->inherit = one_in(4);

	for (unsigned int i = 0; i < setup->nr_samplers; i++) {
		struct event *event;
		size_t ring_size;

		if (one_in(2))
			leader = NULL;
		event = open_event(_metadata, random_attr(fields, setup->inherit, leader), leader);
		leader = event->leader;
		setup->samplers[i].event = event;

		ring_size = one_in(6) ? 65536 << below(2) : 4096 << below(3);
		map_ring(_metadata, event, ring_size, one_in(3));
		if (one_in(3))
			add_siblings(_metadata, leader, 1 + below(one_in(16) ? 30 : 3));
	}
}

/* The counts in @rec->read are from @slack faults ago at most, and @event's are exact. */
static void check_counts(struct record *rec, const struct event *event, __u64 count,
			 __u64 slack, __u64 lost)
{
	__u64 format = event->attr.read_format;
	const struct event *member = format & PERF_FORMAT_GROUP ? event->leader : event;

	if ((format & PERF_FORMAT_TOTAL_TIME_ENABLED) &&
	    rec->read.time_running > rec->read.time_enabled)
		record_reject(rec, "time_running is above time_enabled");

	for (__u64 i = 0; member && i < rec->read.nr; i++, member = event_next_member(member)) {
		struct read_entry entry = read_entry(&rec->read, i);

		if (member == event) {
			record_expect(rec, "its own count", entry.value, count);
			if (format & PERF_FORMAT_LOST)
				record_expect(rec, "its lost count", entry.lost, lost);
		} else if (member->attr.config == PERF_COUNT_SW_DUMMY) {
			record_expect(rec, "a dummy's count", entry.value, 0);
			record_expect(rec, "a dummy's lost count", entry.lost, 0);
		} else if (count - entry.value > slack) {
			record_reject(rec, "a sibling counted %llu of %llu", entry.value, count);
		}
	}
}

/* Which faults of a burst have their samples in a ring that was empty before. */
struct outcome {
	unsigned int	first, nr, dropped;
	bool		lost_record;
};

static struct outcome predict(const struct sampler *sampler, __u64 size, unsigned int faults)
{
	const struct event *event = sampler->event;
	struct outcome out = {};
	__u64 room = event->ring_size;

	/* A writable ring is never filled to its last byte. */
	room -= !event->overwrite;

	/* A PERF_RECORD_LOST waits if there can never be room for a sample beside it. */
	out.lost_record = sampler->unreported && size + model_lost_size(event) <= room;
	if (out.lost_record)
		room -= model_lost_size(event);

	out.nr = room / size < faults ? room / size : faults;
	if (event->overwrite && out.nr)
		out.first = faults - out.nr;
	else
		out.dropped = faults - out.nr;

	return out;
}

static bool next_record(struct record *rec, struct event *event)
{
	if (rec->error[0])
		return false;
	if (!event_next(event, rec))
		record_reject(rec, "a record is missing");

	return !rec->error[0];
}

static void check_lost_record(struct record *rec, struct sampler *sampler,
			      const struct burst *burst)
{
	if (!next_record(rec, sampler->event))
		return;

	record_expect(rec, "header.type", rec->header.type, PERF_RECORD_LOST);
	record_expect(rec, "the id in PERF_RECORD_LOST", rec->lost_id, sampler->event->id);
	record_expect(rec, "the count in PERF_RECORD_LOST", rec->lost, sampler->unreported);
	model_check_ids(rec, sampler->event, burst);
	sampler->unreported = 0;
}

static void check_ring(struct setup *setup, struct sampler *sampler, const struct burst *burst)
{
	struct event *event = sampler->event;
	bool backward = event->attr.write_backward;
	__u64 size = model_shape(event, burst->depth).size;
	struct outcome out = predict(sampler, size, burst->faults);
	/* The sample of an inherited event has the count of one task. */
	__u64 before = burst->in_child ? 0 : setup->own_faults;
	struct record *rec = &setup->rec;

	/* Once a forward ring has overwritten itself, its records cannot be found. */
	if (out.first && !backward) {
		record_expect(rec, "the bytes written", event_discard(event), size * burst->faults);
		return;
	}

	for (unsigned int i = 0; i < out.nr; i++) {
		unsigned int fault = out.first + (backward ? out.nr - 1 - i : i);

		if (out.lost_record && fault == 0)
			check_lost_record(rec, sampler, burst);
		if (!next_record(rec, event))
			return;

		model_check_sample(rec, event, burst, fault);
		check_counts(rec, event, before + fault + 1, 1, sampler->lost);
	}

	if (!rec->error[0] && event_next(event, rec))
		record_reject(rec, "a record too many, of type %u", rec->header.type);

	sampler->lost += out.dropped;
	sampler->unreported += out.dropped;
}

static void check_read(struct setup *setup, struct sampler *sampler)
{
	if (setup->rec.error[0])
		return;

	event_read(sampler->event, &setup->rec);
	model_check_members(&setup->rec, sampler->event);
	check_counts(&setup->rec, sampler->event, setup->faults, 0, sampler->lost);
}

static void log_failure(struct __test_metadata *_metadata, const struct setup *setup,
			unsigned int culprit, __u64 seed)
{
	TH_LOG("event %u, after %llu faults: %s", culprit, setup->faults, setup->rec.error);

	for (unsigned int i = 0; i < setup->nr_samplers; i++) {
		const struct event *event = setup->samplers[i].event;
		const struct perf_event_attr *a = &event->attr;

		TH_LOG("event %u: id %llu, in the group of %u led by id %llu, %s ring of %zu bytes",
		       i, event->id, event_group_size(event), event->leader->id,
		       event->overwrite ? "overwritable" : "writable", event->ring_size);
		TH_LOG("  config %llu sample_type %#llx read_format %#llx clockid %d",
		       a->config, a->sample_type, a->read_format, a->use_clockid ? a->clockid : -1);
		TH_LOG("  regs_user %#llx regs_intr %#llx stack_user %u max_stack %u",
		       a->sample_regs_user, a->sample_regs_intr, a->sample_stack_user,
		       a->sample_max_stack);
		TH_LOG("  inherit %d write_backward %d sample_id_all %d exclude_callchain_user %d",
		       !!a->inherit, !!a->write_backward, !!a->sample_id_all,
		       !!a->exclude_callchain_user);
	}

	TH_LOG("to repeat: PERF_SWEEP_SEED=%llu PERF_SWEEP_SETUPS=1 ./record_sweep -f sweep", seed);
}

static __u64 read_count(struct __test_metadata *_metadata, struct event *event)
{
	struct record rec;

	event_read(event, &rec);
	assert_sound(_metadata, &rec);

	return read_entry(&rec.read, 0).value;
}

/*
 * Returns false if @witness saw page faults other than those of the bursts, as
 * NUMA balancing or reclaim can cause. Nothing can be predicted then.
 */
static bool try_setup(struct __test_metadata *_metadata, __u64 seed, __u64 fields,
		      struct event *witness)
{
	__u64 start = read_count(_metadata, witness);
	struct setup setup = {};
	bool undisturbed = true;

	random_state = seed;
	pin_to_cpu(below(1024));
	open_setup(_metadata, &setup, fields);

	for (unsigned int bursts = 2 + below(2); bursts; bursts--) {
		struct burst burst = { .depth = setup.depth };

		burst.faults = 1 + below(one_in(4) ? 40 : 6);
		burst.in_child = setup.inherit && !one_in(3);
		/* Inherited events are bound to a CPU; the others follow the task. */
		if (!setup.inherit && one_in(4))
			pin_to_cpu(below(1024));

		burst_run(&burst);
		setup.faults += burst.faults;
		undisturbed = read_count(_metadata, witness) - start == setup.faults;
		if (!undisturbed)
			break;

		for (unsigned int i = 0; i < setup.nr_samplers; i++) {
			check_ring(&setup, &setup.samplers[i], &burst);
			check_read(&setup, &setup.samplers[i]);
			ASSERT_EQ(0, setup.rec.error[0])
				log_failure(_metadata, &setup, i, seed);
		}
		setup.own_faults += burst.in_child ? 0 : burst.faults;
	}

	while (witness->next)
		event_close(witness->next);

	return undisturbed;
}

RECORD_FIXTURE(sweep) {};

TEST_F_TIMEOUT(sweep, random_setups, 24 * 3600)
{
	__u64 first = from_environment(_metadata, "PERF_SWEEP_SEED", 1);
	__u64 setups = from_environment(_metadata, "PERF_SWEEP_SETUPS", 200);
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN);
	struct event *witness;
	__u64 fields;

	ASSERT_NE(0, setups);

	/* These spare each setup the patching of static keys, and the callchain buffers. */
	attr.sample_period = 0;
	attr.disabled = 0;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
	open_event(_metadata, attr, NULL);
	forbid_context_swap(_metadata);

	attr = PAGE_FAULTS(.inherit = 1);
	attr.sample_period = 0;
	witness = open_on(_metadata, attr, -1, NULL);

	fields = usable_fields(_metadata, false);
	inheritable_fields = usable_fields(_metadata, true);
	TH_LOG("%llu setups from seed %llu on %u CPUs, of the fields %#llx",
	       setups, first, nr_cpus(), fields);

	for (__u64 i = 0; i < setups; i++) {
		for (int tries = 1; !try_setup(_metadata, first + i, fields, witness); tries++) {
			ASSERT_LT(tries, 10)
				TH_LOG("seed %llu: the count of page faults is never right",
				       first + i);
		}
	}
}

#define NR_WRITERS	2
#define WRITER_FAULTS	3000

RECORD_FIXTURE(accounting) {
	__u64	fields;
	bool	backward;
};

FIXTURE_VARIANT_ADD(accounting, forward) { 0, false };
FIXTURE_VARIANT_ADD(accounting, backward) { 0, true };

FIXTURE_VARIANT_ADD(accounting, varying_size) {
	PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER, false
};

struct tally {
	struct event	*event;
	__u64		samples, lost;
};

static void read_some(struct __test_metadata *_metadata, struct tally *tally, unsigned int nr)
{
	struct record rec;

	while (nr-- && event_next(tally->event, &rec)) {
		assert_sound(_metadata, &rec);
		ASSERT_EQ(tally->event->id, rec.identifier);
		if (rec.header.type == PERF_RECORD_SAMPLE)
			tally->samples++;
		else
			tally->lost += rec.lost;
	}
}

static struct read_entry read_totals(struct __test_metadata *_metadata, struct tally *tally)
{
	struct record rec;

	event_read(tally->event, &rec);
	assert_sound(_metadata, &rec);

	return read_entry(&rec.read, 0);
}

TEST_F(accounting, read_plus_lost_is_fired)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_id_all = 1, .inherit = 1);
	unsigned int nr_rings = nr_cpus() < NR_WRITERS ? nr_cpus() : NR_WRITERS;
	struct tally tallies[NR_WRITERS] = {};
	struct burst burst = { .faults = 1 };
	int status;

	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   variant->fields;
	attr.read_format = PERF_FORMAT_LOST;
	attr.sample_regs_user = REGS_MASK;
	attr.write_backward = variant->backward;
	for (unsigned int i = 0; i < nr_rings; i++) {
		tallies[i].event = open_on(_metadata, attr, pin_to_cpu(i), NULL);
		map_ring(_metadata, tallies[i].event, 0, false);
	}

	events_switch(true);
	for (unsigned int i = 0; i < NR_WRITERS; i++) {
		pid_t child = fork();

		ASSERT_GE(child, 0);
		if (!child) {
			pin_to_cpu(i);
			touch_pages(WRITER_FAULTS);
			_exit(0);
		}
	}

	/* Start on a ring only when it has overflowed, and stay behind. */
	for (unsigned int running = NR_WRITERS; running; usleep(1000)) {
		for (unsigned int i = 0; i < nr_rings; i++) {
			if (read_totals(_metadata, &tallies[i]).lost)
				read_some(_metadata, &tallies[i], 16);
		}
		if (waitpid(-1, &status, WNOHANG) > 0) {
			ASSERT_EQ(0, status);
			running--;
		}
	}
	events_switch(false);

	for (unsigned int i = 0; i < nr_rings; i++) {
		struct tally *tally = &tallies[i];
		struct read_entry totals;

		/* It takes one more sample to bring out the last PERF_RECORD_LOST. */
		read_some(_metadata, tally, -1);
		pin_to_cpu(i);
		burst_run(&burst);
		read_some(_metadata, tally, -1);

		totals = read_totals(_metadata, tally);
		EXPECT_GE(totals.value, WRITER_FAULTS);
		EXPECT_NE(0, totals.lost);
		EXPECT_EQ(totals.lost, tally->lost);
		EXPECT_EQ(totals.value, tally->samples + tally->lost);
	}
}

TEST_HARNESS_MAIN
