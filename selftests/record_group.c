// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads of groups that change, and of lost counts.
 */
#include "record_assert.h"

#define GROUP_FORMAT	(PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST)

/* data_src comes after the read, so it shows whether that ends where it says. */
static struct perf_event_attr group_sampler(void)
{
	return PAGE_FAULTS(.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ | PERF_SAMPLE_DATA_SRC,
			   .read_format = GROUP_FORMAT);
}

RECORD_FIXTURE(group) {};

#define RACE_SIBLINGS	150
#define RACE_NS		2000000000ULL

/* A disabled event joins its group without an IPI to the CPU that runs the group. */
static int join_from_other_cpu(pid_t target, struct event *leader)
{
	struct perf_event_attr attr = dummy_attr(false);

	attr.disabled = 1;
	pin_to_cpu(1);
	for (int i = 0; i < RACE_SIBLINGS; i++) {
		/* If the CPUs are emulated in turns, give the other one its turn. */
		usleep(100);
		if (!event_open(&attr, target, -1, leader))
			return errno;
	}

	return 0;
}

/* Returns the number of samples that have more members than ours. */
static unsigned int check_racing_samples(struct record *rec, struct event *leader, __u64 data_src)
{
	unsigned int grown = 0;

	while (!rec->error[0] && event_next(leader, rec)) {
		record_expect(rec, "data_src", rec->data_src, data_src);
		record_expect(rec, "the first id", read_entry(&rec->read, 0).id, leader->id);
		if (rec->read.nr <= RACE_SIBLINGS || rec->read.nr > 1 + 2 * RACE_SIBLINGS ||
		    read_entry(&rec->read, rec->read.nr - 1).id <= leader->id)
			record_reject(rec, "wrong members in a group of %llu", rec->read.nr);
		grown += rec->read.nr > 1 + RACE_SIBLINGS;
	}

	return grown;
}

TEST_F(group, changed_from_other_cpu)
{
	struct burst burst = { .faults = 1 };
	unsigned int grown = 0;
	__u64 data_src, start;
	struct event *leader;
	struct record rec;
	int status;

	if (nr_cpus() < 2)
		SKIP_TEST("needs two CPUs");

	/* The longer the list of siblings, the longer the kernel takes to write it. */
	leader = open_mapped(_metadata, group_sampler(), LARGE_RING);
	add_siblings(_metadata, leader, RACE_SIBLINGS);
	burst_run(&burst);
	take_record(_metadata, leader, &rec, PERF_RECORD_SAMPLE);
	data_src = rec.data_src;

	start = now_ns(CLOCK_MONOTONIC);
	do {
		pid_t child = fork();

		ASSERT_GE(child, 0);
		/* The child's exit takes its siblings out of the group again. */
		if (!child)
			_exit(join_from_other_cpu(getppid(), leader));

		events_switch(true);
		while (!waitpid(child, &status, WNOHANG)) {
			touch_pages(1);
			grown += check_racing_samples(&rec, leader, data_src);
		}
		events_switch(false);
		grown += check_racing_samples(&rec, leader, data_src);

		assert_sound(_metadata, &rec);
		ASSERT_EQ(0, status);
	} while (now_ns(CLOCK_MONOTONIC) - start < RACE_NS);

	ASSERT_NE(0, grown);
}

TEST_F(group, sibling_closed)
{
	struct event *leader = open_mapped(_metadata, group_sampler(), 0);
	struct burst burst = { .faults = 2 };

	add_siblings(_metadata, leader, 3);
	while (event_next_member(leader)) {
		event_close(event_next_member(leader));
		burst_run(&burst);
		assert_samples(_metadata, leader, &burst);
	}
}

/* Each sibling becomes a group of its own. */
TEST_F(group, leader_closed)
{
	struct event *leader = open_event(_metadata, dummy_attr(false), NULL);
	struct event *sibling = open_event(_metadata, group_sampler(), leader);
	struct burst burst = { .faults = 2 };

	map_ring(_metadata, sibling, 0, false);
	add_siblings(_metadata, leader, 2);
	burst_run(&burst);
	assert_samples(_metadata, sibling, &burst);

	event_close(leader);
	burst_run(&burst);
	assert_samples(_metadata, sibling, &burst);
}

/* Each member of a group gets a ring, and a child counts the faults of @burst and exits. */
static void count_in_child(struct __test_metadata *_metadata, struct event **members, int nr,
			   struct burst *burst)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_IDENTIFIER,
						  .read_format = GROUP_FORMAT, .sample_id_all = 1,
						  .inherit = 1, .inherit_stat = 1);

	attr.sample_period = 0;
	forbid_context_swap(_metadata);
	for (int i = 0; i < nr; i++) {
		members[i] = open_event(_metadata, attr, i ? members[0] : NULL);
		map_ring(_metadata, members[i], 0, false);
	}
	burst_run(burst);
}

/* The PERF_RECORD_READ is written while the child's group is taken apart. */
TEST_F(group, read_record_at_exit)
{
	struct burst burst = { .faults = 5, .in_child = true };
	struct event *members[3];
	struct record rec;

	count_in_child(_metadata, members, ARRAY_SIZE(members), &burst);
	if (!members[0]->page->data_head)
		SKIP_TEST("the kernel writes no PERF_RECORD_READ: see exit_read");

	for (int i = 0; i < ARRAY_SIZE(members); i++) {
		take_record(_metadata, members[i], &rec, PERF_RECORD_READ);
		EXPECT_EQ(members[i]->id, rec.identifier);
		EXPECT_LE(rec.read.nr, ARRAY_SIZE(members));
		EXPECT_EQ(burst.faults, read_entry(&rec.read, 0).value);
		assert_drained(_metadata, members[i]);
	}
}

RECORD_FIXTURE(exit_read) {};

/* Linux 6.1 and 6.12 write none, whether there is a group or not. */
TEST_F(exit_read, is_written)
{
	struct burst burst = { .faults = 5, .in_child = true };
	struct event *event;
	struct record rec;

	count_in_child(_metadata, &event, 1, &burst);
	take_record(_metadata, event, &rec, PERF_RECORD_READ);
}

RECORD_FIXTURE(group_lost) {};

#define LEADER_LOST	3
#define SIBLING_LOST	5

/*
 * Open a group of two, and make each lose a different number of samples. Before
 * Linux 6.12, @inherit and @in_sample do not go together.
 */
static struct event *open_lossy_group(struct __test_metadata *_metadata, __u64 format,
				      bool inherit, bool in_sample)
{
	struct perf_event_attr attr = in_sample ? group_sampler() : PAGE_FAULTS();
	struct event *leader, *sibling;

	attr.read_format = format;
	attr.inherit = inherit;
	forbid_context_swap(_metadata);
	leader = open_mapped(_metadata, attr, 0);

	/* So far the leader is alone. */
	lose_samples(_metadata, leader, LEADER_LOST, inherit);

	sibling = open_event(_metadata, attr, leader);
	map_ring(_metadata, sibling, 0, false);
	lose_samples(_metadata, sibling, SIBLING_LOST, inherit);
	event_discard(leader);

	return leader;
}

static void assert_lost_counts(struct __test_metadata *_metadata, struct event *leader,
			       struct record *rec)
{
	model_check_members(rec, leader);
	assert_sound(_metadata, rec);
	EXPECT_EQ(LEADER_LOST, read_entry(&rec->read, 0).lost);
	if (!(leader->attr.read_format & PERF_FORMAT_GROUP))
		return;
	EXPECT_EQ(SIBLING_LOST, read_entry(&rec->read, 1).lost);
}

static void assert_lost_in_sample(struct __test_metadata *_metadata, __u64 format, bool inherit)
{
	struct event *leader = open_lossy_group(_metadata, format, inherit, true);
	struct burst burst = { .faults = 1, .in_child = inherit };
	struct record rec;

	burst_run(&burst);
	take_record(_metadata, leader, &rec, PERF_RECORD_SAMPLE);
	assert_lost_counts(_metadata, leader, &rec);
}

TEST_F(group_lost, sample)
{
	assert_lost_in_sample(_metadata, GROUP_FORMAT, false);
}

TEST_F(group_lost, sample_of_child)
{
	assert_lost_in_sample(_metadata, GROUP_FORMAT, true);
}

TEST_F(group_lost, single_sample_of_child)
{
	assert_lost_in_sample(_metadata, PERF_FORMAT_ID | PERF_FORMAT_LOST, true);
}

TEST_F(group_lost, read)
{
	struct event *leader = open_lossy_group(_metadata, GROUP_FORMAT, true, false);
	struct record rec;

	event_read(leader, &rec);
	assert_lost_counts(_metadata, leader, &rec);
}

struct child_read {
	struct event	*event;
	struct record	rec;
};

static int read_in_child(void *arg)
{
	struct child_read *request = arg;

	event_read(request->event, &request->rec);

	return 0;
}

TEST_F(group_lost, read_while_child_lives)
{
	struct child_read request = {};

	request.event = open_lossy_group(_metadata, GROUP_FORMAT, true, false);
	run_in_child(read_in_child, &request);
	assert_lost_counts(_metadata, request.event, &request.rec);
}

TEST_HARNESS_MAIN
