// SPDX-License-Identifier: GPL-2.0-only
/*
 * A case for each way in which a kernel has given a wrong count or time to an
 * inherited event, or to the member of a group.
 */
#include <sys/prctl.h>
#include <sys/resource.h>

#include "record_source.h"

#define CHILD_NS	(8 * MSEC)

/* A child's CPU time is not quite what its events measure. */
#define LEAST_NS	(CHILD_NS * 3 / 4)

/* A context switch at the wrong moment hides some of the faults. */
/* If a hypervisor takes the CPU during a switch, clocks disagree. Most rounds decide. */
#define ROUNDS		7

/* Not run_in_child(): that wakes the parent, which can switch the child out. */
static void spin_in_child(struct __test_metadata *_metadata, bool exec)
{
	pid_t pid = fork();
	int status;

	ASSERT_GE(pid, 0);
	if (!pid) {
		spin(CHILD_NS);
		_exit(exec ? exec_self(NULL) : 0);
	}
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	ASSERT_EQ(0, status);
}

/* A child's events are sorted by PMU, so one of the orders is not the child's. */
RECORD_FIXTURE(inherit_stat) {
	bool	clock_first;
};

FIXTURE_VARIANT_ADD(inherit_stat, clock_first) { true };
FIXTURE_VARIANT_ADD(inherit_stat, clock_last) { false };

#define NR_CHILDREN	4
#define TURN_FAULTS	50

static void take_turns(unsigned int turns)
{
	while (turns--) {
		touch_pages(TURN_FAULTS);
		sched_yield();
	}
}

/* A bound with room to spare: not every fault is accounted to the task. */
static __u64 most_faults(const struct rusage *usage)
{
	return 2 * (usage->ru_minflt + usage->ru_majflt);
}

TEST_F(inherit_stat, own_count_for_each_child)
{
	struct perf_event_attr attr = { .inherit = 1, .inherit_stat = 1, .sample_id_all = 1,
					.sample_type = PERF_SAMPLE_TID };
	__u64 most[NR_CHILDREN], least_total = 4 * TURN_FAULTS, most_total = 0, total;
	bool records = have_read_at_exit(_metadata);
	pid_t pids[NR_CHILDREN];
	struct event *faults;
	struct rusage usage;

	if (variant->clock_first)
		open_event(_metadata, source_attr(SOURCE_TASK_CLOCK, attr), NULL);
	faults = open_mapped(_metadata, source_attr(SOURCE_FAULT, attr), 0);
	if (!variant->clock_first)
		open_event(_metadata, source_attr(SOURCE_TASK_CLOCK, attr), NULL);

	for (int i = 0; i < NR_CHILDREN; i++) {
		pids[i] = fork();
		ASSERT_GE(pids[i], 0);
		if (!pids[i]) {
			take_turns(4 * (i + 1));
			_exit(0);
		}
	}
	take_turns(4);
	for (int i = 0; i < NR_CHILDREN; i++) {
		ASSERT_EQ(pids[i], wait4(pids[i], NULL, 0, &usage));
		most[i] = most_faults(&usage);
		most_total += most[i];
		least_total += 4 * (i + 1) * TURN_FAULTS;
	}

	total = read_count(_metadata, faults);
	getrusage(RUSAGE_SELF, &usage);
	EXPECT_GE(total, least_total);
	EXPECT_LE(total, most_total + most_faults(&usage));

	for (int n = 0; records && n < NR_CHILDREN; n++) {
		struct record rec;
		int i = 0;

		take_record(_metadata, faults, &rec, PERF_RECORD_READ);
		while (i < NR_CHILDREN && pids[i] != rec.pid)
			i++;
		ASSERT_LT(i, NR_CHILDREN)
			TH_LOG("a record for %u, which is no child or had one", rec.pid);
		pids[i] = 0;

		EXPECT_GE(rec.read.single.value, 4 * (i + 1) * TURN_FAULTS);
		EXPECT_LE(rec.read.single.value, most[i]);
	}
}

RECORD_FIXTURE(last_values) {
	enum source	source;
	bool		member;
};

FIXTURE_VARIANT_ADD(last_values, cpu_clock) { SOURCE_CPU_CLOCK };
FIXTURE_VARIANT_ADD(last_values, task_clock) { SOURCE_TASK_CLOCK };
FIXTURE_VARIANT_ADD(last_values, member) { SOURCE_TASK_CLOCK, true };

/*
 * Returns the values of @event after a child has come and gone, and in @own_ns
 * a little less than our share of them.
 */
static struct read_values after_child(struct __test_metadata *_metadata, struct event *event,
				      __u64 *own_ns)
{
	/* Is not inherited, so it also keeps the contexts from being swapped. */
	struct event *own = open_event(_metadata, SOURCE(SOURCE_TASK_CLOCK), NULL);

	spin_in_child(_metadata, event->attr.remove_on_exec);
	*own_ns = read_count(_metadata, own);

	return read_event(_metadata, event);
}

static struct event *open_inherited(struct __test_metadata *_metadata,
				    struct perf_event_attr attr, int cpu, bool member)
{
	struct event *leader = NULL;

	attr.inherit = 1;
	attr.read_format = BOTH_TIMES;
	if (member)
		leader = open_on(_metadata, SOURCE(SOURCE_TASK_CLOCK, .inherit = 1), cpu, NULL);

	return open_on(_metadata, attr, cpu, leader);
}

/* The event is still running when the exec removes it. */
TEST_F(last_values, at_exec)
{
	struct perf_event_attr attr = SOURCE(variant->source, .inherit_stat = 1,
					     .remove_on_exec = 1);
	int whole_reads = 0, whole_records = 0;

	for (int i = 0; i < ROUNDS; i++) {
		struct event *event = open_inherited(_metadata, attr, sched_getcpu(),
						     variant->member);
		struct read_values values;
		struct record rec;
		__u64 own_ns;

		map_ring(_metadata, event, 0, false);
		values = after_child(_metadata, event, &own_ns);
		whole_reads += values.single.value >= own_ns + LEAST_NS &&
			       values.time_enabled >= own_ns + LEAST_NS &&
			       values.time_running >= own_ns + LEAST_NS;

		take_record(_metadata, event, &rec, PERF_RECORD_READ);
		whole_records += rec.read.single.value >= LEAST_NS &&
				 rec.read.time_running >= LEAST_NS;
		events_close();
	}

	EXPECT_GT(whole_reads, ROUNDS / 2);
	EXPECT_GT(whole_records, ROUNDS / 2);
}

/* An event for another CPU is enabled all the time, and never runs. */
TEST_F(last_values, at_exit)
{
	int other_cpu = pin_to_cpu(1), whole_reads = 0;

	if (other_cpu == pin_to_cpu(0))
		SKIP_TEST("needs two CPUs");

	for (int i = 0; i < ROUNDS; i++) {
		struct event *event = open_inherited(_metadata, SOURCE(variant->source), other_cpu,
						     variant->member);
		struct read_values values;
		__u64 own_ns;

		values = after_child(_metadata, event, &own_ns);
		whole_reads += values.time_enabled >= own_ns + LEAST_NS;
		ASSERT_EQ(0, values.time_running);
		events_close();
	}

	EXPECT_GT(whole_reads, ROUNDS / 2);
}

RECORD_FIXTURE(exec_in_child) {
	bool	leader, member;		/* have remove_on_exec */
};

FIXTURE_VARIANT_ADD(exec_in_child, group) { true, true };
FIXTURE_VARIANT_ADD(exec_in_child, leader) { true, false };
FIXTURE_VARIANT_ADD(exec_in_child, member) { false, true };

static struct event *open_pair(struct __test_metadata *_metadata,
			       const FIXTURE_VARIANT(exec_in_child) *variant, __u64 format)
{
	struct perf_event_attr attr = SOURCE(SOURCE_FAULT, .inherit = 1, .read_format = format);
	struct event *leader;

	attr.remove_on_exec = variant->leader;
	leader = open_event(_metadata, attr, NULL);
	attr.remove_on_exec = variant->member;
	open_event(_metadata, attr, leader);

	return leader;
}

TEST_F(exec_in_child, leaves_our_group)
{
	struct event *leader = open_pair(_metadata, variant, PERF_FORMAT_GROUP);

	for (int i = 0; i < ROUNDS; i++) {
		run_in_child(exec_self, NULL);
		ASSERT_EQ(2, read_event(_metadata, leader).nr);
	}
}

TEST_F(exec_in_child, leaves_our_events_to_prctl)
{
	struct event *leader = open_pair(_metadata, variant, 0), *member = leader->next;
	__u64 count;

	for (int i = 0; i < ROUNDS; i++)
		run_in_child(exec_self, NULL);

	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0));
	count = read_count(_metadata, leader);
	touch_pages(10);
	EXPECT_EQ(count, read_count(_metadata, leader));

	/* The member must be off in its own right. */
	ASSERT_EQ(0, ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0));
	count = read_count(_metadata, member);
	touch_pages(10);
	EXPECT_EQ(count, read_count(_metadata, member));
}

RECORD_FIXTURE(reset) {
	enum source	source;
};

FIXTURE_VARIANT_ADD(reset, fault) { SOURCE_FAULT };
FIXTURE_VARIANT_ADD(reset, tracepoint) { SOURCE_TRACEPOINT };
FIXTURE_VARIANT_ADD(reset, breakpoint) { SOURCE_BREAKPOINT };
FIXTURE_VARIANT_ADD(reset, task_clock) { SOURCE_TASK_CLOCK };

static int hit_ten_times(void *source)
{
	hit(*(enum source *)source, 10);

	return 0;
}

TEST_F(reset, clears_exited_children)
{
	enum source source = variant->source;
	struct event *event;

	need_source(_metadata, source);
	forbid_context_swap(_metadata);
	event = open_event(_metadata, SOURCE(source, .inherit = 1), NULL);

	run_in_child(hit_ten_times, &source);
	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_NE(0, read_count(_metadata, event));

	ASSERT_EQ(0, ioctl(event->fd, PERF_EVENT_IOC_RESET, 0));
	EXPECT_EQ(0, read_count(_metadata, event));
}

RECORD_FIXTURE(thread_times) {
	__u64	format;
};

FIXTURE_VARIANT_ADD(thread_times, single) { BOTH_TIMES };
FIXTURE_VARIANT_ADD(thread_times, group) { BOTH_TIMES | PERF_FORMAT_GROUP };

/* read(2) adds the child's times to ours, and our sample does not. */
TEST_F(thread_times, without_exited_children)
{
	struct perf_event_attr attr = SOURCE(SOURCE_FAULT, .inherit = 1, .sample_period = 1,
					     .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ,
					     .read_format = variant->format);
	struct read_values total;
	struct event *event;
	struct record rec;

	event = open_mapped(_metadata, attr, LARGE_RING);
	/* A virtual CPU that is held up in a switch can take much of one child's time. */
	for (int i = 0; i < 4; i++)
		spin_in_child(_metadata, false);

	/* Only without the children can the later times be less. A delay may hide that. */
	for (int tries = 0; tries < 10; tries++) {
		total = read_event(_metadata, event);
		event_discard(event);
		touch_pages(1);
		take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
		if (rec.read.time_running < total.time_running)
			break;
	}

	EXPECT_NE(0, rec.read.time_running);
	EXPECT_LT(rec.read.time_enabled, total.time_enabled);
	EXPECT_LT(rec.read.time_running, total.time_running);
}

RECORD_FIXTURE(late_member) {
	enum source	source;
};

FIXTURE_VARIANT_ADD(late_member, fault) { SOURCE_FAULT };
FIXTURE_VARIANT_ADD(late_member, tracepoint) { SOURCE_TRACEPOINT };
FIXTURE_VARIANT_ADD(late_member, breakpoint) { SOURCE_BREAKPOINT };
FIXTURE_VARIANT_ADD(late_member, task_clock) { SOURCE_TASK_CLOCK };

/* The leader is running already, and belongs to another PMU. */
TEST_F(late_member, counts_at_once)
{
	enum source source = variant->source;
	struct event *leader;

	need_source(_metadata, source);
	leader = open_event(_metadata, SOURCE(SOURCE_CPU_CLOCK), NULL);

	for (int i = 0; i < 2 * ROUNDS; i++) {
		struct event *member = open_event(_metadata, SOURCE(source, .disabled = i % 2),
						  leader);

		events_switch(true);
		hit_ten_times(&source);
		ASSERT_NE(0, read_count(_metadata, member))
			TH_LOG("after it was %s", i % 2 ? "enabled" : "opened");
		event_close(member);
	}
}

TEST_HARNESS_MAIN
