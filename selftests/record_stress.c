// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings that two CPUs write at once. For PERF_STRESS_SECONDS (10), each test runs
 * rounds of work that cannot fill a ring, and so must find every record of each.
 *
 * An emulator must run its CPUs in parallel for the writers to meet.
 */
#include <err.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "record_harness.h"

#define NR_EVENTS	8	/* on one ring, so that writing is most of the work */
#define ROUND_FAULTS	400
#define ROUND_CHILDREN	50
#define DAY		(24 * 3600)

struct tally {
	__u64	records[PERF_RECORD_MAX];	/* read from the rings, by type */
	__u64	count, lost;			/* according to read(2) */
};

static bool time_is_left(void)
{
	const char *seconds = getenv("PERF_STRESS_SECONDS") ?: "10";
	static __u64 end;

	if (!end)
		end = now_ns(CLOCK_MONOTONIC) + atof(seconds) * 1e9;

	return now_ns(CLOCK_MONOTONIC) < end;
}

/* Fork a child that runs @fn, if there is one, on the @nth CPU. */
static pid_t spawn(unsigned int nth, void (*fn)(void))
{
	pid_t pid = fork();

	if (pid < 0)
		err(KSFT_FAIL, "fork");
	if (pid)
		return pid;

	pin_to_cpu(nth);
	if (fn)
		fn();
	_exit(0);
}

static bool reap(pid_t pid, int flags)
{
	int status = 0;
	pid_t found = waitpid(pid, &status, flags);

	if (found < 0 || status)
		errx(KSFT_FAIL, "a child failed, with status %#x", status);

	return found;
}

static void take_faults(void)
{
	touch_pages(ROUND_FAULTS);
}

static void drain(struct __test_metadata *_metadata, struct event *ring, struct tally *tally)
{
	struct record rec;

	while (event_next(ring, &rec)) {
		assert_sound(_metadata, &rec);
		ASSERT_LT(rec.header.type, PERF_RECORD_MAX);
		tally->records[rec.header.type]++;
	}
}

/* Bring @tally up to date with @nr events, which must be disabled. */
static void read_events(struct __test_metadata *_metadata, struct event **events, int nr,
			struct tally *tally)
{
	struct record rec;

	tally->count = 0;
	tally->lost = 0;
	for (int i = 0; i < nr; i++) {
		event_read(events[i], &rec);
		assert_sound(_metadata, &rec);
		tally->count += read_entry(&rec.read, 0).value;
		tally->lost += read_entry(&rec.read, 0).lost;
	}
}

RECORD_FIXTURE(shared_ring) {};

static unsigned int *ticks;

static void tick(void)
{
	for (unsigned int i = 1; __atomic_exchange_n(ticks, i | 1, __ATOMIC_RELAXED); i++)
		;
}

/* CPUs that take turns see each other's stores only once a turn. */
static bool cpus_run_at_once(void)
{
	__u64 end = now_ns(CLOCK_MONOTONIC) + 2000000000ULL;
	unsigned int changes = 0, last = 0;
	pid_t pid;

	ticks = mmap(NULL, sizeof(*ticks), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (ticks == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
	*ticks = 1;
	pid = spawn(1, tick);

	while (changes < 100 && now_ns(CLOCK_MONOTONIC) < end) {
		changes = 0;
		for (int i = 0; i < 100000; i++) {
			unsigned int now = __atomic_load_n(ticks, __ATOMIC_RELAXED);

			changes += now != last;
			last = now;
		}
	}
	__atomic_store_n(ticks, 0, __ATOMIC_RELAXED);
	reap(pid, 0);

	return changes >= 100;
}

static void need_two_cpus(struct __test_metadata *_metadata)
{
	if (nr_cpus() < 2)
		SKIP_TEST("needs two CPUs");
	forbid_context_swap(_metadata);
}

/* A test can fail on CPUs that take turns, but to pass there shows nothing. */
static void pass_if_parallel(struct __test_metadata *_metadata)
{
	events_close();
	if (!cpus_run_at_once())
		SKIP_TEST("needs two CPUs that run at the same time");
}

/* Open inherited page fault events that all write to the ring that is returned. */
static struct event *open_redirected(struct __test_metadata *_metadata, struct event **events,
				     int cpu, bool inherit_stat)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_TID,
						  .read_format = PERF_FORMAT_LOST);
	struct event *ring;

	attr.config = PERF_COUNT_SW_DUMMY;
	ring = open_on(_metadata, attr, cpu, NULL);
	map_ring(_metadata, ring, LARGE_RING, false);

	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.inherit = 1;
	attr.inherit_stat = inherit_stat;
	for (int i = 0; i < NR_EVENTS; i++) {
		events[i] = open_on(_metadata, attr, cpu, NULL);
		ASSERT_EQ(0, ioctl(events[i]->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd));
	}

	return ring;
}

static void assert_no_sample_missing(struct __test_metadata *_metadata, struct event *ring,
				     struct event **events, struct tally *tally)
{
	drain(_metadata, ring, tally);
	read_events(_metadata, events, NR_EVENTS, tally);
	ASSERT_EQ(tally->count, tally->records[PERF_RECORD_SAMPLE] + tally->lost)
		TH_LOG("samples are neither in the ring nor lost: has it stalled?");
	ASSERT_EQ(0, tally->lost)
		TH_LOG("a ring with room has lost records");
}

/* The children of an any-CPU event write to their parent's ring from wherever they run. */
TEST_F_TIMEOUT(shared_ring, redirected_children, DAY)
{
	struct event *events[NR_EVENTS], *ring;
	struct tally tally = {};

	need_two_cpus(_metadata);
	ring = open_redirected(_metadata, events, -1, false);

	do {
		pid_t there, here;

		events_switch(true);
		there = spawn(1, take_faults);
		here = spawn(0, take_faults);
		reap(there, 0);
		reap(here, 0);
		events_switch(false);

		assert_no_sample_missing(_metadata, ring, events, &tally);
	} while (time_is_left());

	ASSERT_NE(0, tally.records[PERF_RECORD_SAMPLE]);
	pass_if_parallel(_metadata);
}

/* As 'perf record -s': children exit on one CPU, and report to the ring of another. */
TEST_F_TIMEOUT(shared_ring, exiting_children, DAY)
{
	struct event *events[NR_EVENTS], *ring;
	struct tally tally = {};
	__u64 children = 1;
	int other_cpu;

	need_two_cpus(_metadata);
	other_cpu = pin_to_cpu(1);
	pin_to_cpu(0);
	ring = open_redirected(_metadata, events, other_cpu, true);

	reap(spawn(0, NULL), 0);
	drain(_metadata, ring, &tally);
	if (!tally.records[PERF_RECORD_READ])
		SKIP_TEST("the kernel writes no PERF_RECORD_READ at all");

	do {
		pid_t sampled;
		bool done = false;

		events_switch(true);
		sampled = spawn(1, take_faults);
		children++;
		for (int i = 0; i < ROUND_CHILDREN && !done; i++, children++) {
			reap(spawn(0, NULL), 0);
			done = reap(sampled, WNOHANG);
		}
		if (!done)
			reap(sampled, 0);
		events_switch(false);

		assert_no_sample_missing(_metadata, ring, events, &tally);
		ASSERT_EQ(children * NR_EVENTS, tally.records[PERF_RECORD_READ]);
	} while (time_is_left());

	ASSERT_NE(0, tally.records[PERF_RECORD_SAMPLE]);
	pass_if_parallel(_metadata);
}

RECORD_FIXTURE(side_band) {};

static void rename_and_map(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED || prctl(PR_SET_NAME, "record_child"))
		_exit(1);
}

static void fork_to_both_cpus(void)
{
	for (int i = 0; i < ROUND_CHILDREN / 2; i++)
		reap(spawn(i % 2, rename_and_map), 0);
}

/* On a very slow machine, the samples of a clock can fill a ring in one round. */
static bool is_nearly_full(const struct event *ring)
{
	return (unsigned long)(ring->page->data_head - ring->page->data_tail) >
	       ring->ring_size * 7 / 8;
}

/* A profile of a busy tree of processes, with a ring for each CPU. */
TEST_F_TIMEOUT(side_band, under_load, DAY)
{
	struct perf_event_attr attr = PAGE_FAULTS(.inherit = 1, .inherit_stat = 1, .comm = 1,
						  .mmap = 1, .mmap2 = 1, .task = 1,
						  .context_switch = 1, .sample_id_all = 1,
						  .read_format = PERF_FORMAT_LOST);
	const __u64 leaves = ROUND_CHILDREN / 2 * 2;
	struct event *events[2];
	__u64 rounds = 0, lost = 0;

	need_two_cpus(_metadata);
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = 1000000;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			   PERF_SAMPLE_CALLCHAIN;
	for (int i = 1; i >= 0; i--) {
		events[i] = open_on(_metadata, attr, pin_to_cpu(i), NULL);
		map_ring(_metadata, events[i], LARGE_RING, false);
	}

	do {
		struct tally tally = {};
		pid_t there, here;
		bool full;

		events_switch(true);
		there = spawn(1, fork_to_both_cpus);
		here = spawn(0, fork_to_both_cpus);
		reap(there, 0);
		reap(here, 0);
		events_switch(false);

		full = is_nearly_full(events[0]) || is_nearly_full(events[1]);
		drain(_metadata, events[0], &tally);
		drain(_metadata, events[1], &tally);
		read_events(_metadata, events, 2, &tally);
		if (full) {
			lost = tally.lost;
			continue;
		}

		ASSERT_EQ(lost, tally.lost)
			TH_LOG("a ring with room has lost records");
		ASSERT_EQ(leaves, tally.records[PERF_RECORD_COMM]);
		ASSERT_EQ(leaves, tally.records[PERF_RECORD_MMAP2]);
		ASSERT_EQ(leaves + 2, tally.records[PERF_RECORD_FORK]);
		ASSERT_EQ(leaves + 2, tally.records[PERF_RECORD_EXIT]);
		ASSERT_NE(0, tally.records[PERF_RECORD_SWITCH]);
		/* Older kernels write none at all. */
		if (tally.records[PERF_RECORD_READ])
			ASSERT_EQ(2 * (leaves + 2), tally.records[PERF_RECORD_READ]);
		rounds++;
	} while (time_is_left());

	if (!rounds)
		SKIP_TEST("the machine is so slow that each round fills a ring");
	pass_if_parallel(_metadata);
}

TEST_HARNESS_MAIN
