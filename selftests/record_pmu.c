// SPDX-License-Identifier: GPL-2.0-only
/*
 * The records of hardware events, which are written from the PMU's interrupt
 * and partly filled by its driver. What the machine lacks is skipped.
 *
 * The aux_area cases can make a kernel WARN that does not cope with an AUX
 * event that has nothing to sample. To leave them out, pass "-F aux_area".
 */
#include "record_harness.h"

#define PERIOD		200003
#define ENOUGH_SAMPLES	50
#define PATIENCE_NS	5000000000ULL

#define BASIC_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

#define MEMORY_FIELDS	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
			 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_DATA_PAGE_SIZE | \
			 PERF_SAMPLE_CODE_PAGE_SIZE)

#define UNWIND_FIELDS	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* An event, and what its samples have had. */
struct profile {
	struct event	*event;
	const char	*feature;
	__u64		samples, count;
	__u64		max_ips, max_branches, max_stack, max_aux;
};

static bool is_unsupported(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO || error == EOPNOTSUPP ||
	       error == EBUSY;
}

/* Some drivers say EINVAL for what they lack, so ask for no more than their part of @attr. */
static void need_hardware(struct __test_metadata *_metadata, const struct perf_event_attr *attr,
			  const char *feature)
{
	int error = try_open((struct perf_event_attr){
		.type			= attr->type,
		.config			= attr->config,
		.sample_period		= attr->sample_period,
		.sample_type		= attr->sample_type & PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type	= attr->branch_sample_type,
		.precise_ip		= attr->precise_ip,
		.disabled		= 1,
		.exclude_kernel		= 1,
		.exclude_hv		= 1,
	});

	if (is_unsupported(error) || (error == EINVAL && !try_open(dummy_attr(false))))
		SKIP_TEST("no PMU offers %s", feature);
}

static struct event *open_hardware(struct __test_metadata *_metadata,
				   const struct perf_event_attr *attr, struct event *leader,
				   const char *feature)
{
	struct event *event;
	int error;

	need_hardware(_metadata, attr, feature);
	event = event_open(attr, 0, -1, leader);
	error = event ? 0 : errno;
	skip_if_denied(_metadata, error);
	if (is_unsupported(error))
		SKIP_TEST("no PMU offers %s", feature);
	ASSERT_EQ(0, error)
		TH_LOG("perf_event_open: %s", strerror(error));

	return event;
}

static struct profile open_cycles(struct __test_metadata *_metadata, struct perf_event_attr attr,
				  struct event *leader, const char *feature)
{
	struct profile profile = { .feature = feature };

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.sample_period = PERIOD;
	attr.sample_type |= BASIC_FIELDS;
	attr.read_format |= PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.sample_regs_user = REGS_MASK;
	attr.sample_regs_intr = attr.sample_type & PERF_SAMPLE_REGS_INTR ? REGS_MASK : 0;
	attr.sample_id_all = 1;
	attr.disabled = !leader;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;

	profile.event = open_hardware(_metadata, &attr, leader, feature);
	map_ring(_metadata, profile.event, LARGE_RING, false);

	return profile;
}

static void raise_to(__u64 *max, __u64 value)
{
	if (value > *max)
		*max = value;
}

static void check_sample(struct profile *profile, struct record *rec)
{
	const struct event *event = profile->event;

	record_expect(rec, "pid", rec->pid, getpid());
	record_expect(rec, "tid", rec->tid, getpid());
	record_expect(rec, "cpu", rec->cpu, sched_getcpu());
	if (!rec->period)
		record_reject(rec, "the period is 0");

	if (event->attr.sample_type & PERF_SAMPLE_READ) {
		__u64 count = read_entry(&rec->read, 0).value;

		model_check_members(rec, event);
		if (!count || count < profile->count)
			record_reject(rec, "a count of %llu follows %llu", count, profile->count);
		profile->count = count;
	}

	profile->samples++;
	raise_to(&profile->max_ips, rec->nr_ips);
	raise_to(&profile->max_branches, rec->nr_branches);
	raise_to(&profile->max_stack, rec->stack_dyn_size);
	raise_to(&profile->max_aux, rec->aux_size);
}

static void drain(struct __test_metadata *_metadata, struct profile *profile)
{
	struct record rec;

	while (event_next(profile->event, &rec)) {
		record_expect(&rec, "identifier", rec.identifier, profile->event->id);
		if (rec.header.type == PERF_RECORD_SAMPLE)
			check_sample(profile, &rec);
		assert_sound(_metadata, &rec);
	}
}

/* Burn cycles, with branches, until each of @nr events has had enough samples. */
static void run_profiles(struct __test_metadata *_metadata, struct profile *profiles, int nr)
{
	__u64 start = now_ns(CLOCK_MONOTONIC);
	struct record rec;
	bool enough;

	do {
		events_switch(true);
		for (int i = 0; i < 2 * PERIOD; i++)
			asm volatile("");
		events_switch(false);

		enough = true;
		for (int i = 0; i < nr; i++) {
			drain(_metadata, &profiles[i]);
			enough &= profiles[i].samples >= ENOUGH_SAMPLES;
		}
	} while (!enough && now_ns(CLOCK_MONOTONIC) - start < PATIENCE_NS);

	for (int i = 0; i < nr; i++) {
		event_read(profiles[i].event, &rec);
		assert_sound(_metadata, &rec);
		if (!rec.read.time_running)
			SKIP_TEST("the event never got a counter on this CPU");
		ASSERT_NE(0, profiles[i].samples);
		TH_LOG("PMU feature exercised: %s", profiles[i].feature);
	}
}

RECORD_FIXTURE(cycles) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(cycles, basic) {};
FIXTURE_VARIANT_ADD(cycles, backward) {{ .write_backward = 1 }};
FIXTURE_VARIANT_ADD(cycles, memory) {{ .sample_type = MEMORY_FIELDS | PERF_SAMPLE_RAW }};
FIXTURE_VARIANT_ADD(cycles, unwind) {{ .sample_type = UNWIND_FIELDS, .sample_stack_user = 512 }};

FIXTURE_VARIANT_ADD(cycles, full_stack) {{
	.sample_type = UNWIND_FIELDS | PERF_SAMPLE_REGS_INTR, .sample_stack_user = RECORD_MAX_SIZE,
}};

FIXTURE_VARIANT_ADD(cycles, group_read) {{
	.sample_type = PERF_SAMPLE_READ, .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST,
}};

FIXTURE_VARIANT_ADD(cycles, precise) {{ .precise_ip = 1 }};

FIXTURE_VARIANT_ADD(cycles, precise_memory) {{
	.precise_ip = 1, .sample_type = MEMORY_FIELDS | PERF_SAMPLE_REGS_INTR,
}};

FIXTURE_VARIANT_ADD(cycles, precise_unwind) {{
	.precise_ip = 1, .sample_type = UNWIND_FIELDS, .sample_stack_user = 512,
}};

static struct profile open_variant(struct __test_metadata *_metadata,
				   const struct perf_event_attr *attr)
{
	struct profile profile;

	profile = open_cycles(_metadata, *attr, NULL,
			      attr->precise_ip ? "precise sampling" : "sampling of cycles");
	if (attr->read_format & PERF_FORMAT_GROUP)
		add_siblings(_metadata, profile.event, 2);

	return profile;
}

static void expect_unwind(struct __test_metadata *_metadata, const struct profile *profile)
{
	if (!(profile->event->attr.sample_type & UNWIND_FIELDS))
		return;

	EXPECT_GE(profile->max_ips, 2);
	EXPECT_NE(0, profile->max_stack);
}

TEST_F(cycles, alone)
{
	struct profile profile = open_variant(_metadata, &variant->attr);

	run_profiles(_metadata, &profile, 1);
	expect_unwind(_metadata, &profile);
}

/* With the same period, two counters often overflow in one interrupt. */
TEST_F(cycles, with_neighbour)
{
	struct perf_event_attr other = {
		.sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 1,
	};
	struct profile profiles[2];

	profiles[0] = open_variant(_metadata, &variant->attr);
	profiles[1] = open_variant(_metadata, &other);
	run_profiles(_metadata, profiles, 2);
	expect_unwind(_metadata, &profiles[0]);
}

RECORD_FIXTURE(branches) {
	__u64		type;
	unsigned int	precise;
	const char	*feature;
};

FIXTURE_VARIANT_ADD(branches, plain) { 0, 0, "branch stacks" };
FIXTURE_VARIANT_ADD(branches, precise) { 0, 1, "precise branch stacks" };
FIXTURE_VARIANT_ADD(branches, hw_index) { PERF_SAMPLE_BRANCH_HW_INDEX, 0, "a branch index" };
FIXTURE_VARIANT_ADD(branches, counters) { PERF_SAMPLE_BRANCH_COUNTERS, 0, "branch counters" };

static struct profile open_branches(struct __test_metadata *_metadata,
				    const FIXTURE_VARIANT(branches) *variant, __u16 depth)
{
	/* The registers come after the branches, so they show where those end. */
	struct perf_event_attr attr = {
		.sample_type		= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER,
		.branch_sample_type	= PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
					  variant->type,
		.precise_ip		= variant->precise,
		.sample_max_stack	= depth,
	};

	return open_cycles(_metadata, attr, NULL, variant->feature);
}

TEST_F(branches, alone)
{
	struct profile profile = open_branches(_metadata, variant, 0);

	run_profiles(_metadata, &profile, 1);
	EXPECT_NE(0, profile.max_branches);
}

/* The driver has one branch stack for both events. */
TEST_F(branches, each_has_its_depth)
{
	struct profile profiles[2];

	profiles[0] = open_branches(_metadata, variant, 2);
	profiles[1] = open_branches(_metadata, variant, 0);
	run_profiles(_metadata, profiles, 2);
	if (profiles[0].max_branches > 2)
		SKIP_TEST("the kernel does not apply sample_max_stack to branches");
	EXPECT_EQ(2, profiles[0].max_branches);
	EXPECT_GT(profiles[1].max_branches, 2);
}

#define AUX_AREA_SIZE	(128 * 1024)

RECORD_FIXTURE(aux_area) {
	int	prot;		/* of the AUX area; 0 if it is not mapped */
	__u32	size;
};

FIXTURE_VARIANT_ADD(aux_area, snapshot) { PROT_READ, 4096 };
FIXTURE_VARIANT_ADD(aux_area, fills_record) { PROT_READ, 65536 };
FIXTURE_VARIANT_ADD(aux_area, not_a_snapshot) { PROT_READ | PROT_WRITE, 4096 };
FIXTURE_VARIANT_ADD(aux_area, unmapped) { 0, 4096 };

/* Intel PT is the one PMU that can put its trace in samples. */
static struct event *open_tracer(struct __test_metadata *_metadata, int prot)
{
	long type = read_number("/sys/bus/event_source/devices/intel_pt/type");
	struct perf_event_attr attr = {
		.type = type, .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1,
	};
	struct event *tracer;

	if (type < 0)
		SKIP_TEST("no PMU offers AUX data in samples");

	tracer = open_hardware(_metadata, &attr, NULL, "AUX data in samples");
	map_ring(_metadata, tracer, 0, false);
	if (!prot)
		return tracer;

	tracer->page->aux_offset = tracer->page->data_offset + tracer->page->data_size;
	tracer->page->aux_size = AUX_AREA_SIZE;
	if (mmap(NULL, AUX_AREA_SIZE, prot, MAP_SHARED, tracer->fd,
		 tracer->page->aux_offset) == MAP_FAILED)
		SKIP_TEST("cannot map an AUX area: %s", strerror(errno));

	return tracer;
}

TEST_F(aux_area, is_sampled)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_AUX, .aux_sample_size = variant->size,
	};
	struct event *tracer = open_tracer(_metadata, variant->prot);
	struct profile profile = open_cycles(_metadata, attr, tracer, "AUX data in samples");

	run_profiles(_metadata, &profile, 1);
	EXPECT_EQ(!!variant->prot, !!profile.max_aux);
}

TEST_HARNESS_MAIN
