// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switch between two tasks whose contexts are clones swaps the contexts, so a
 * child can exit or exec while it holds the original events. None of that may
 * show in a value, a PERF_RECORD_READ or the parent's groups.
 *
 * A parent and its children take turns on one CPU. A turn passes directly,
 * which swaps, or through a task without events, which does not.
 */
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "record_random.h"
#include "record_source.h"

#define NR_CHILDREN	4
#define ROUNDS		6
#define MAX_EVENTS	6
#define STACK_SIZE	(64 * 1024)

/* Task n takes n + 1 times this many faults in a turn, and fewer by accident in its life. */
#define TURN_FAULTS	16

enum { PARENT, RELAY = NR_CHILDREN + 1, NR_TASKS };

/* An inherited event, which is bound to our CPU unless it says otherwise. */
enum trait {
	FAULTS		= 1 << 0,
	CLOCK		= 1 << 1,
	DUMMY		= 1 << 2,
	STAT		= 1 << 3,
	REMOVED		= 1 << 4,	/* on exec */
	PINNED		= 1 << 5,
	MEMBER		= 1 << 6,	/* of the group of the event before */
	READS_GROUP	= 1 << 7,
	ANY_CPU		= 1 << 8,
	OTHER_CPU	= 1 << 9,
	CLOSED		= 1 << 10,	/* while half of the children exist */
};

/* The tasks share their memory. */
static struct {
	const enum trait	*traits;
	struct event		*events[MAX_EVENTS];
	struct event		*witness;
	bool			threads, exec, read_at_exit;

	int			turn[NR_TASKS];
	unsigned int		next;
	bool			leave;

	__u64			total_faults;
	unsigned int		left, left_with_originals;
} family;

static struct task {
	pid_t		tid;
	__u64		faults, cpu_ns;
} tasks[NR_TASKS];

static max_align_t stacks[NR_TASKS][STACK_SIZE / sizeof(max_align_t)];

static void wake(unsigned int task)
{
	__atomic_store_n(&family.turn[task], 1, __ATOMIC_RELEASE);
	syscall(__NR_futex, &family.turn[task], FUTEX_WAKE_PRIVATE, 1);
}

static void await_turn(unsigned int task)
{
	while (!__atomic_exchange_n(&family.turn[task], 0, __ATOMIC_ACQUIRE))
		syscall(__NR_futex, &family.turn[task], FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void pass_turn(unsigned int task)
{
	family.next = task;
	wake(one_in(2) ? task : RELAY);
}

static int relay_main(void *unused)
{
	if (!family.threads)
		die_with(tasks[PARENT].tid);
	for (;;) {
		await_turn(RELAY);
		wake(family.next);
	}

	return 0;
}

static long nr_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);

	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void work(unsigned int task)
{
	long switches = nr_switches();
	__u64 start = now_ns(CLOCK_THREAD_CPUTIME_ID), ns;

	touch_pages((task + 1) * TURN_FAULTS);
	ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	/* Only the CPU time includes a switch, in which a host can stall us for long. */
	if (switches == nr_switches())
		tasks[task].cpu_ns += ns;
	tasks[task].faults += (task + 1) * TURN_FAULTS;
	family.total_faults += (task + 1) * TURN_FAULTS;
}

/* The stream id of a sample is that of the copy of the event that took it. */
static bool holds_originals(void)
{
	struct record rec;

	event_discard(family.witness);
	touch_pages(1);

	return event_next(family.witness, &rec) && rec.stream_id == family.witness->id;
}

static int child_main(void *arg)
{
	unsigned int task = (struct task *)arg - tasks;

	if (!family.threads)
		die_with(tasks[PARENT].tid);
	for (;;) {
		await_turn(task);
		work(task);
		if (family.leave)
			break;
		pass_turn(PARENT);
	}

	family.left++;
	family.left_with_originals += family.witness && holds_originals();

	return family.exec ? exec_self(NULL) : 0;
}

static void start_task(struct __test_metadata *_metadata, unsigned int task, int (*fn)(void *))
{
	int flags = family.threads ? CLONE_THREAD | CLONE_SIGHAND : SIGCHLD;

	tasks[task] = (struct task){};
	tasks[task].tid = clone(fn, stacks[task] + ARRAY_SIZE(stacks[task]),
				CLONE_VM | CLONE_FILES | flags, &tasks[task]);
	ASSERT_GT(tasks[task].tid, 0);
}

/* Give some turns to the children from @first to @last. */
static void take_turns(unsigned int first, unsigned int last)
{
	for (unsigned int turns = 1 + below(3); turns--;) {
		work(PARENT);
		pass_turn(first + below(last - first + 1));
		await_turn(PARENT);
	}
}

static void end_child(struct __test_metadata *_metadata, unsigned int task)
{
	pid_t tid = tasks[task].tid;
	int status = 0;

	family.leave = true;
	pass_turn(task);
	if (family.threads) {
		while (!syscall(__NR_tgkill, getpid(), tid, 0))
			usleep(2000);
	} else {
		ASSERT_EQ(tid, waitpid(tid, &status, 0));
	}
	ASSERT_EQ(0, status);
	family.leave = false;
}

static void open_events(struct __test_metadata *_metadata)
{
	int other_cpu = pin_to_cpu(1), our_cpu = pin_to_cpu(0);

	for (int i = 0; family.traits[i]; i++) {
		enum trait traits = family.traits[i];
		int cpu = traits & ANY_CPU ? -1 : traits & OTHER_CPU ? other_cpu : our_cpu;
		struct perf_event_attr attr = dummy_attr(true);

		if ((traits & OTHER_CPU) && other_cpu == our_cpu)
			SKIP_TEST("needs two CPUs");
		if (!(traits & DUMMY))
			attr = source_attr(traits & CLOCK ? SOURCE_TASK_CLOCK : SOURCE_FAULT, attr);
		attr.sample_id_all = 1;
		attr.sample_type = PERF_SAMPLE_TID;
		attr.inherit_stat = !!(traits & STAT);
		attr.remove_on_exec = !!(traits & REMOVED);
		attr.pinned = !!(traits & PINNED);
		attr.read_format = BOTH_TIMES | (traits & READS_GROUP ? PERF_FORMAT_GROUP : 0);

		family.events[i] = open_on(_metadata, attr, cpu,
					   traits & MEMBER ? family.events[i - 1]->leader : NULL);
		if ((traits & STAT) && cpu >= 0)
			map_ring(_metadata, family.events[i], 0, false);
	}
}

static void close_some_events(void)
{
	for (int i = 0; family.traits[i]; i++) {
		if (family.traits[i] & CLOSED) {
			event_close(family.events[i]);
			family.events[i] = NULL;
		}
	}
}

static void assert_own_values(struct __test_metadata *_metadata, enum trait traits,
			      const struct read_values *values, const struct task *task)
{
	__u64 count = values->single.value, least_ns = task->cpu_ns * 3 / 4;

	ASSERT_GE(values->time_enabled, least_ns);
	if (traits & OTHER_CPU) {
		ASSERT_EQ(0, count);
		ASSERT_EQ(0, values->time_running);
		return;
	}

	ASSERT_GE(values->time_running, least_ns);
	if (traits & DUMMY) {
		ASSERT_EQ(0, count);
	} else if (traits & CLOCK) {
		ASSERT_GE(count, least_ns);
	} else {
		ASSERT_GE(count, task->faults);
		/* Nobody knows how many page faults a new program takes. */
		if (!family.exec || (traits & REMOVED))
			ASSERT_LT(count, task->faults + TURN_FAULTS);
	}
}

/* @task has left one PERF_RECORD_READ in each ring. */
static void assert_reported(struct __test_metadata *_metadata, const struct task *task)
{
	for (int i = 0; family.read_at_exit && family.traits[i]; i++) {
		struct event *event = family.events[i];
		struct record rec;

		if (!event || !event->page)
			continue;
		take_record(_metadata, event, &rec, PERF_RECORD_READ);
		ASSERT_EQ(task->tid, rec.tid);
		assert_own_values(_metadata, family.traits[i], &rec.read, task);
		ASSERT_FALSE(event_next(event, &rec));
	}
}

/* Each event can be read, with all of its group, and has the faults of all tasks. */
static void assert_totals(struct __test_metadata *_metadata)
{
	for (int i = 0; family.traits[i]; i++) {
		enum trait traits = family.traits[i];
		struct event *event = family.events[i];
		struct read_values values;
		__u64 count;

		if (!event)
			continue;
		values = read_event(_metadata, event);
		count = read_entry(&values, 0).value;

		if (traits & READS_GROUP)
			ASSERT_EQ(event_group_size(event), values.nr);
		if (traits & (DUMMY | OTHER_CPU)) {
			ASSERT_EQ(0, count);
		} else if (traits & FAULTS) {
			ASSERT_GE(count, family.total_faults);
			ASSERT_LE(count, family.total_faults + 1000);
		}
	}
}

/* prctl() stops each event, even if its leader goes on. */
static void assert_under_prctl(struct __test_metadata *_metadata)
{
	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0));
	for (int i = 0; family.traits[i]; i++) {
		struct event *event = family.events[i];
		__u64 time;

		if (event->leader != event)
			ASSERT_EQ(0, ioctl(event->leader->fd, PERF_EVENT_IOC_ENABLE, 0));
		time = read_event(_metadata, event).time_enabled;
		touch_pages(10);
		ASSERT_EQ(time, read_event(_metadata, event).time_enabled);
	}
}

static void run_round(struct __test_metadata *_metadata)
{
	family.total_faults = 0;

	for (unsigned int task = 1; task <= NR_CHILDREN; task++) {
		start_task(_metadata, task, child_main);
		take_turns(1, task);
		if (task == NR_CHILDREN / 2)
			close_some_events();
	}

	for (unsigned int task = 1; task <= NR_CHILDREN; task++) {
		take_turns(task, NR_CHILDREN);
		end_child(_metadata, task);
		assert_reported(_metadata, &tasks[task]);
		assert_totals(_metadata);
	}

	if (family.exec)
		assert_under_prctl(_metadata);
	events_close();
}

static void found_family(struct __test_metadata *_metadata, const enum trait *traits)
{
	tasks[PARENT].tid = getpid();
	family.traits = traits;
	family.read_at_exit = have_read_at_exit(_metadata);

	/* A task that wakes another then goes to sleep before that one runs. */
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}));
	memset(stacks, 0, sizeof(stacks));
	start_task(_metadata, RELAY, relay_main);
}

static void run_rounds(struct __test_metadata *_metadata, const enum trait *traits)
{
	found_family(_metadata, traits);
	for (int i = 0; i < ROUNDS; i++) {
		open_events(_metadata);
		run_round(_metadata);
	}
}

/* A child's events are sorted by pinning, CPU and PMU, and its parent's are not. */
RECORD_FIXTURE(swapped_exit) {
	enum trait	traits[MAX_EVENTS + 1];
};

FIXTURE_VARIANT_ADD(swapped_exit, alone) {{ FAULTS | STAT }};

FIXTURE_VARIANT_ADD(swapped_exit, groups) {{
	CLOCK | STAT, FAULTS | STAT | MEMBER, DUMMY | STAT | MEMBER,
	FAULTS | READS_GROUP, CLOCK | STAT | MEMBER, FAULTS | STAT | MEMBER,
}};

FIXTURE_VARIANT_ADD(swapped_exit, pinned) {{
	FAULTS | STAT, CLOCK | STAT | PINNED, DUMMY | STAT, FAULTS | STAT | PINNED,
}};

FIXTURE_VARIANT_ADD(swapped_exit, cpus) {{
	FAULTS | STAT | OTHER_CPU, FAULTS | STAT, CLOCK | STAT | ANY_CPU,
	CLOCK | STAT | OTHER_CPU, FAULTS | STAT | ANY_CPU, CLOCK | STAT,
}};

FIXTURE_VARIANT_ADD(swapped_exit, some_without_stat) {{
	CLOCK, FAULTS | STAT, DUMMY | PINNED, FAULTS, CLOCK | STAT,
}};

FIXTURE_VARIANT_ADD(swapped_exit, one_closed) {{
	CLOCK | STAT, DUMMY | STAT | CLOSED, FAULTS | STAT, DUMMY | STAT,
}};

FIXTURE_VARIANT_ADD(swapped_exit, member_closed) {{
	FAULTS | READS_GROUP, CLOCK | STAT | MEMBER | CLOSED, FAULTS | STAT | MEMBER, CLOCK | STAT,
}};

TEST_F(swapped_exit, of_processes)
{
	run_rounds(_metadata, variant->traits);
}

TEST_F(swapped_exit, of_threads)
{
	family.threads = true;
	run_rounds(_metadata, variant->traits);
}

RECORD_FIXTURE(swapped_exec) {
	enum trait	traits[MAX_EVENTS + 1];
};

FIXTURE_VARIANT_ADD(swapped_exec, alone) {{ FAULTS | REMOVED }};

FIXTURE_VARIANT_ADD(swapped_exec, whole_group) {{
	FAULTS | REMOVED | READS_GROUP, CLOCK | REMOVED | MEMBER, FAULTS | REMOVED | MEMBER,
}};

FIXTURE_VARIANT_ADD(swapped_exec, beside_others) {{
	FAULTS, FAULTS | REMOVED | READS_GROUP | ANY_CPU, DUMMY | REMOVED | MEMBER | ANY_CPU,
	CLOCK | PINNED,
}};

FIXTURE_VARIANT_ADD(swapped_exec, only_leader) {{
	FAULTS | REMOVED | READS_GROUP, FAULTS | MEMBER, CLOCK | MEMBER,
}};

FIXTURE_VARIANT_ADD(swapped_exec, only_member) {{
	FAULTS | READS_GROUP, FAULTS | REMOVED | MEMBER, CLOCK | MEMBER,
}};

FIXTURE_VARIANT_ADD(swapped_exec, with_stat) {{
	CLOCK | STAT | REMOVED, FAULTS | STAT | REMOVED | MEMBER, FAULTS | STAT,
	DUMMY | STAT | REMOVED | PINNED,
}};

TEST_F(swapped_exec, spares_the_parent)
{
	family.exec = true;
	run_rounds(_metadata, variant->traits);
}

/* A swap is what makes a switch cheap, and without it the cases above test little. */
RECORD_FIXTURE(swaps) {
	enum trait	traits[MAX_EVENTS + 1];
};

FIXTURE_VARIANT_ADD(swaps, inherit_stat) {{ FAULTS | STAT }};
FIXTURE_VARIANT_ADD(swaps, remove_on_exec) {{ FAULTS | REMOVED, CLOCK | REMOVED | MEMBER }};

TEST_F(swaps, are_odd_and_even)
{
	struct perf_event_attr attr = SOURCE(SOURCE_FAULT, .inherit = 1, .sample_period = 1,
					     .sample_type = PERF_SAMPLE_STREAM_ID);

	found_family(_metadata, variant->traits);
	/* This is not the case that checks the records. */
	family.read_at_exit = false;

	for (int i = 0; i < ROUNDS; i++) {
		family.witness = open_mapped(_metadata, attr, LARGE_RING);
		open_events(_metadata);
		run_round(_metadata);
	}

	EXPECT_NE(0, family.left_with_originals);
	EXPECT_NE(family.left, family.left_with_originals);
}

TEST_HARNESS_MAIN
