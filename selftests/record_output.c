// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring that other CPUs have records for needs care, which must not make
 * PERF_EVENT_IOC_SET_OUTPUT sleep, nor depend on the ring's CPU being online.
 *
 * A CPU is taken offline only with PERF_OFFLINE_CPU=1 and PERF_CHANGE_SYSCTL=1.
 */
#include <sys/resource.h>

#include "record_source.h"

#define NR_RINGS	16

RECORD_FIXTURE(set_output) {
	bool	inherit_stat;		/* on one CPU, rather than plain on any */
	bool	children, running;	/* the target */
};

FIXTURE_VARIANT_ADD(set_output, any_cpu) {};
FIXTURE_VARIANT_ADD(set_output, any_cpu_children) { .children = true };
FIXTURE_VARIANT_ADD(set_output, any_cpu_running) { .children = true, .running = true };
FIXTURE_VARIANT_ADD(set_output, stat) { true };
FIXTURE_VARIANT_ADD(set_output, stat_children) { true, .children = true };
FIXTURE_VARIANT_ADD(set_output, stat_running) { true, .children = true, .running = true };

/* Stops before and after it has children. All end with their parent. */
static void target_main(const FIXTURE_VARIANT(set_output) *variant, pid_t parent)
{
	pid_t target = getpid(), pid = 1;

	die_with(parent);
	pin_to_cpu(1);
	raise(SIGSTOP);

	for (int i = 0; variant->children && pid && i < 2; i++)
		pid = fork();
	if (pid < 0)
		_exit(KSFT_FAIL);
	if (pid)
		raise(SIGSTOP);
	else
		die_with(target);

	while (variant->running)
		touch_pages(1);
	for (;;)
		pause();
}

static void await_stop(struct __test_metadata *_metadata, pid_t pid)
{
	int status;

	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
}

static struct event *open_for(struct __test_metadata *_metadata, struct perf_event_attr attr,
			      pid_t pid, int cpu)
{
	struct event *event = event_open(&attr, pid, cpu, NULL);
	int error = event ? 0 : errno;

	skip_if_denied(_metadata, error);
	ASSERT_EQ(0, error)
		TH_LOG("perf_event_open: %s", strerror(error));

	return event;
}

static long nr_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);

	return usage.ru_nvcsw;
}

/* A profiler calls it for each thread or CPU, so a grace period each time adds up. */
TEST_F(set_output, does_not_sleep)
{
	struct perf_event_attr attr = SOURCE(SOURCE_FAULT, .sample_period = 1, .inherit = 1,
					     .inherit_stat = variant->inherit_stat);
	struct event *rings[NR_RINGS], *events[NR_RINGS];
	int cpu = variant->inherit_stat ? pin_to_cpu(1) : -1;
	pid_t parent = getpid(), pid;
	long sleeps;

	pin_to_cpu(0);
	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid)
		target_main(variant, parent);

	await_stop(_metadata, pid);
	for (int i = 0; i < NR_RINGS; i++) {
		rings[i] = open_for(_metadata, dummy_attr(false), pid, cpu);
		map_ring(_metadata, rings[i], 0, true);
		events[i] = open_for(_metadata, attr, pid, cpu);
	}
	kill(pid, SIGCONT);
	await_stop(_metadata, pid);
	kill(pid, SIGCONT);

	sleeps = -nr_sleeps();
	for (int i = 0; i < NR_RINGS; i++)
		EXPECT_EQ(0, ioctl(events[i]->fd, PERF_EVENT_IOC_SET_OUTPUT, rings[i]->fd));
	sleeps += nr_sleeps();

	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	EXPECT_LT(sleeps, NR_RINGS / 4);
}

RECORD_FIXTURE(offline_ring) {};

#define NR_CHILDREN	10

/* 'perf record -s' has a ring for each CPU, and each gets a record of each child. */
TEST_F(offline_ring, gets_read_records)
{
	struct perf_event_attr attr = SOURCE(SOURCE_FAULT, .inherit = 1, .inherit_stat = 1,
					     .read_format = PERF_FORMAT_LOST);
	int cpu = pin_to_cpu(1), error;
	struct event *event;
	struct record rec;
	char path[64];

	if (cpu == pin_to_cpu(0))
		SKIP_TEST("needs two CPUs");
	if (strcmp(getenv("PERF_OFFLINE_CPU") ?: "", "1") || sysctl_veto())
		SKIP_TEST("takes a CPU offline: needs PERF_OFFLINE_CPU=1 and PERF_CHANGE_SYSCTL=1");
	if (!have_read_at_exit(_metadata))
		SKIP_TEST("the kernel writes no PERF_RECORD_READ at all");

	/* The CPU comes back like a sysctl, even if the test is killed. */
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	error = sysctl_set(path, 0);
	if (error)
		SKIP_TEST("cannot take a CPU offline: %s", strerror(error));

	forbid_context_swap(_metadata);
	event = open_on(_metadata, attr, cpu, NULL);
	map_ring(_metadata, event, 0, false);

	for (int i = 0; i < NR_CHILDREN; i++) {
		run_in_child(just_exit, NULL);
		take_record(_metadata, event, &rec, PERF_RECORD_READ);
		EXPECT_EQ(0, rec.read.single.value);
	}
	EXPECT_FALSE(event_next(event, &rec));
	EXPECT_EQ(0, read_event(_metadata, event).single.lost);
}

TEST_HARNESS_MAIN
