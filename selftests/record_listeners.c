// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a side-band record: each type that an attr can ask for, against each
 * way to listen. The rule stands above perf_iterate_sb().
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "record_actor.h"

#define CGROUPS_V1	"/sys/fs/cgroup/perf_event"
#define CGROUPS_V2	"/sys/fs/cgroup"

struct listener {
	int				fd;
	struct perf_event_mmap_page	*page;
};

/* What record_event.c cannot do: watch a cgroup, and skip any type of record. */
static int open_dummy(struct perf_event_attr attr, pid_t pid, int cpu, int leader, int flags)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;

	return syscall(__NR_perf_event_open, &attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

static struct listener map_listener(struct __test_metadata *_metadata, int fd)
{
	struct listener listener = { .fd = fd };

	ASSERT_GE(fd, 0)
		TH_LOG("perf_event_open: %s", strerror(errno));
	listener.page = mmap(NULL, getpagesize() + LARGE_RING, PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, listener.page);

	return listener;
}

/* Root may watch a CPU, ask for any record, and lock the rings. */
static void need_root(struct __test_metadata *_metadata)
{
	int fd = open_dummy((struct perf_event_attr){ .namespaces = 1 }, -1, sched_getcpu(), -1, 0);

	skip_if_denied(_metadata, fd < 0 ? errno : 0);
	ASSERT_GE(fd, 0);
	close(fd);
}

/* The records that count: those of a task, if one is given, in a span of time. */
struct span {
	pid_t	tid;
	__u64	start, end;
};

static unsigned int count_records(const struct listener *listener, __u32 type,
				  const struct span *span)
{
	const char *data = (char *)listener->page + listener->page->data_offset;
	__u64 head = __atomic_load_n(&listener->page->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *header;
	unsigned int nr = 0;

	/* Nothing is consumed, so the ring does not wrap. */
	for (__u64 at = 0; at < head; at += header->size) {
		const struct { __u32 pid, tid; __u64 time; } *id;
		__u32 seen;

		header = (void *)(data + at);
		id = (void *)(data + at + header->size - sizeof(*id));
		seen = header->type == PERF_RECORD_SWITCH_CPU_WIDE ? PERF_RECORD_SWITCH :
		       header->type == PERF_RECORD_MMAP2 ? PERF_RECORD_MMAP : header->type;

		nr += seen == type && (!span->tid || id->tid == span->tid) &&
		      span->start <= id->time && id->time <= span->end;
	}

	return nr;
}

/* The actor's, a second one, and the one that the actor makes. */
static char cgroups[3][64];

static bool map_code(void)
{
	return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	       MAP_FAILED;
}

static bool map_data(void)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static bool rename_self(void)
{
	return !prctl(PR_SET_NAME, "renamed");
}

/* The child runs on this CPU, so that takes a context switch too. */
static bool have_child(void)
{
	run_in_child(just_exit, NULL);

	return true;
}

static bool unshare_mounts(void)
{
	return !unshare(CLONE_NEWNS);
}

static bool load_program(void)
{
	return load_passing_program() >= 0;
}

static bool make_cgroup(void)
{
	return !mkdir(cgroups[2], 0700);
}

/* The first event of a software counter flips a static key. */
static bool flip_key(void)
{
	struct perf_event_attr attr = PAGE_FAULTS();

	attr.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;

	return event_open(&attr, 0, -1, NULL);
}

static bool defer_callchain(void)
{
	struct perf_event_attr attr = PAGE_FAULTS(.sample_type = PERF_SAMPLE_CALLCHAIN);

	attr.disabled = 0;
	attr_defer_callchains(&attr);
	if (!event_open(&attr, 0, -1, NULL))
		return false;
	touch_pages(1);

	return true;
}

FIXTURE(listeners) {
	pid_t	actor;
};

FIXTURE_VARIANT(listeners) {
	__u32			type;
	bool			(*cause)(void);	/* none for the exit */
	struct perf_event_attr	ask;
	bool			some;		/* the number of records is not known */
};

FIXTURE_VARIANT_ADD(listeners, mmap) { PERF_RECORD_MMAP, map_code, { .mmap = 1 } };
FIXTURE_VARIANT_ADD(listeners, mmap2) { PERF_RECORD_MMAP, map_code, { .mmap2 = 1 } };
FIXTURE_VARIANT_ADD(listeners, mmap_data) { PERF_RECORD_MMAP, map_data, { .mmap_data = 1 } };
FIXTURE_VARIANT_ADD(listeners, comm) { PERF_RECORD_COMM, rename_self, { .comm = 1 } };
FIXTURE_VARIANT_ADD(listeners, fork) { PERF_RECORD_FORK, have_child, { .task = 1 } };
FIXTURE_VARIANT_ADD(listeners, exit) { PERF_RECORD_EXIT, NULL, { .task = 1 } };
FIXTURE_VARIANT_ADD(listeners, ksymbol) { PERF_RECORD_KSYMBOL, load_program, { .ksymbol = 1 } };
FIXTURE_VARIANT_ADD(listeners, bpf) { PERF_RECORD_BPF_EVENT, load_program, { .bpf_event = 1 } };
FIXTURE_VARIANT_ADD(listeners, cgroup) { PERF_RECORD_CGROUP, make_cgroup, { .cgroup = 1 } };

FIXTURE_VARIANT_ADD(listeners, namespaces) {
	PERF_RECORD_NAMESPACES, unshare_mounts, { .namespaces = 1 }
};

FIXTURE_VARIANT_ADD(listeners, switches) {
	PERF_RECORD_SWITCH, have_child, { .context_switch = 1 }, .some = true
};

FIXTURE_VARIANT_ADD(listeners, text_poke) {
	PERF_RECORD_TEXT_POKE, flip_key, { .text_poke = 1 }, .some = true
};

FIXTURE_VARIANT_ADD(listeners, deferred) {
	PERF_RECORD_CALLCHAIN_DEFERRED, defer_callchain, .some = true
};

FIXTURE_SETUP(listeners)
{
	const char *root = access(CGROUPS_V1, F_OK) ? CGROUPS_V2 : CGROUPS_V1;

	test_begin();
	for (int i = 0; i < ARRAY_SIZE(cgroups); i++)
		snprintf(cgroups[i], sizeof(cgroups[i]), "%s/perf-test-%d-%d", root, getpid(), i);
}

static void remove_cgroups(FIXTURE_DATA(listeners) * self)
{
	if (self->actor) {
		kill(self->actor, SIGKILL);
		waitpid(self->actor, NULL, 0);
	}
	for (int i = 0; i < ARRAY_SIZE(cgroups); i++)
		rmdir(cgroups[i]);
}

FIXTURE_TEARDOWN(listeners)
{
	remove_cgroups(self);
	test_end(_metadata);
}

enum way {
	INHERITED, TASK, TASK_ON_CPU, CPU, CGROUP,
	/* These must hear nothing. */
	OTHER_TASK, TASK_ON_OTHER_CPU, OTHER_CPU, OTHER_CGROUP,
	NR_WAYS
};

static const char *const way_names[NR_WAYS] = {
	"an inherited event", "a task's event", "a task's event on its CPU", "a CPU's event",
	"a cgroup's event", "another task's event", "a task's event on another CPU",
	"another CPU's event", "another cgroup's event",
};

enum mode { ALONE, WITH_ALL, MEMBER, DISABLED, LEADER_DISABLED };

static struct span *span;

/* A clock can be coarse, but no record outside the span may have a time inside it. */
static __u64 wait_until_after(__u64 time)
{
	__u64 now;

	do {
		now = now_ns(CLOCK_MONOTONIC);
	} while (now == time);

	return now;
}

static int act(void *arg)
{
	const FIXTURE_VARIANT(listeners) * variant = arg;

	span->start = wait_until_after(now_ns(CLOCK_MONOTONIC));
	span->end = -1ULL;
	if (!variant->cause)
		return KSFT_PASS;
	if (!variant->cause())
		return KSFT_SKIP;
	span->end = now_ns(CLOCK_MONOTONIC);
	wait_until_after(span->end);

	return KSFT_PASS;
}

/* Mounting a hierarchy would change the machine's, so use only what is there. */
static bool have_cgroups(void)
{
	int dir, fd;

	if (mkdir(cgroups[0], 0700))
		return false;

	dir = open(cgroups[0], O_RDONLY);
	fd = open_dummy((struct perf_event_attr){}, dir, sched_getcpu(), -1, PERF_FLAG_PID_CGROUP);
	close(fd);
	close(dir);
	rmdir(cgroups[0]);

	return fd >= 0;
}

static void enter_cgroup(struct __test_metadata *_metadata, pid_t pid)
{
	char path[128];
	int fd;

	ASSERT_EQ(0, mkdir(cgroups[0], 0700));
	ASSERT_EQ(0, mkdir(cgroups[1], 0700));
	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroups[0]);
	fd = open(path, O_WRONLY);
	ASSERT_GT(dprintf(fd, "%d", pid), 0);
	close(fd);
}

static struct listener listen_as(struct __test_metadata *_metadata, enum way way, enum mode mode,
				 struct perf_event_attr attr, pid_t actor, int other_cpu)
{
	int cpu = way == TASK || way == OTHER_TASK ? -1 : sched_getcpu();
	int flags = 0, leader = -1;
	struct listener listener;
	pid_t pid = actor;

	attr.inherit = way == INHERITED;
	if (way == INHERITED || way == OTHER_TASK)
		pid = 0;
	if (way == CPU || way == OTHER_CPU)
		pid = -1;
	if (way == OTHER_CPU || way == TASK_ON_OTHER_CPU)
		cpu = other_cpu;
	if (way == CGROUP || way == OTHER_CGROUP) {
		pid = open(cgroups[way == OTHER_CGROUP], O_RDONLY);
		flags = PERF_FLAG_PID_CGROUP;
	}

	if (mode == MEMBER || mode == LEADER_DISABLED) {
		leader = open_dummy(dummy_attr(attr.inherit), pid, cpu, -1, flags);
		ASSERT_GE(leader, 0);
	}
	listener = map_listener(_metadata, open_dummy(attr, pid, cpu, leader, flags));
	if (mode >= DISABLED)
		ASSERT_EQ(0, ioctl(leader < 0 ? listener.fd : leader, PERF_EVENT_IOC_DISABLE, 0));

	return listener;
}

static void check_listeners(struct __test_metadata *_metadata, FIXTURE_DATA(listeners) * self,
			    const FIXTURE_VARIANT(listeners) * variant, enum mode mode)
{
	int other_cpu = pin_to_cpu(1), cpu = pin_to_cpu(0), status;
	struct listener listeners[NR_WAYS] = {}, control;
	struct perf_event_attr attr = variant->ask;
	unsigned int expected;
	bool with_cgroups;

	need_root(_metadata);
	with_cgroups = have_cgroups();
	if (!with_cgroups && variant->type == PERF_RECORD_CGROUP)
		SKIP_TEST("needs cgroups with the perf_event controller, in " CGROUPS_V2);
	if (variant->cause == load_program)
		close(need_passing_program(_metadata));
	if (variant->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		if (!have_deferred_callchains())
			SKIP_TEST("the kernel lacks deferred callchains");
		attr_defer_callchains(&attr);
	}
	if (mode != ALONE) {
		attr.mmap = 1;
		attr.mmap2 = 1;
		attr.mmap_data = 1;
		attr.comm = 1;
		attr.task = 1;
		attr.namespaces = 1;
		attr.ksymbol = 1;
		attr.bpf_event = 1;
		attr.cgroup = 1;
		attr.text_poke = 1;
	}

	span = mmap(NULL, sizeof(*span), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, span);

	listeners[INHERITED] = listen_as(_metadata, INHERITED, mode, attr, 0, other_cpu);
	self->actor = actor_start(_metadata, act, (void *)variant);
	span->tid = self->actor;
	if (with_cgroups)
		enter_cgroup(_metadata, self->actor);
	else
		TH_LOG("no cgroup can be watched here");

	control = listen_as(_metadata, TASK, ALONE, attr, self->actor, other_cpu);
	for (enum way way = TASK; way < NR_WAYS; way++) {
		if ((way == CGROUP || way == OTHER_CGROUP) && !with_cgroups)
			continue;
		if ((way == OTHER_CPU || way == TASK_ON_OTHER_CPU) && other_cpu == cpu)
			continue;
		listeners[way] = listen_as(_metadata, way, mode, attr, self->actor, other_cpu);
	}

	status = actor_run(_metadata, self->actor);
	self->actor = 0;
	remove_cgroups(self);

	expected = variant->some ? count_records(&control, variant->type, span) : 1;
	if (WEXITSTATUS(status) == KSFT_SKIP || (!expected && variant->type != PERF_RECORD_SWITCH))
		SKIP_TEST("cannot cause such a record here");
	ASSERT_EQ(0, status);
	ASSERT_NE(0, expected);
	EXPECT_EQ(expected, count_records(&control, variant->type, span));

	/* A member may have a sample from before its group was disabled, which this completes. */
	if (mode == LEADER_DISABLED && variant->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		mode = MEMBER;

	for (enum way way = 0; way < NR_WAYS; way++) {
		bool hears = way < OTHER_TASK && mode < DISABLED;

		if (!listeners[way].page)
			continue;
		EXPECT_EQ(hears ? expected : 0, count_records(&listeners[way], variant->type, span))
			TH_LOG("for %s", way_names[way]);
	}
}

TEST_F(listeners, alone)
{
	check_listeners(_metadata, self, variant, ALONE);
}

TEST_F(listeners, with_all)
{
	check_listeners(_metadata, self, variant, WITH_ALL);
}

TEST_F(listeners, member)
{
	check_listeners(_metadata, self, variant, MEMBER);
}

TEST_F(listeners, disabled)
{
	check_listeners(_metadata, self, variant, DISABLED);
}

TEST_F(listeners, leader_disabled)
{
	check_listeners(_metadata, self, variant, LEADER_DISABLED);
}

RECORD_FIXTURE(privileged_exec) {};

/* With two user ids, an exec is as one of a setuid program. */
static int exec_privileged(void *unused)
{
	return setresuid(65534, 0, 0) ? KSFT_SKIP : exec_self(NULL);
}

TEST_F(privileged_exec, is_no_exit)
{
	struct perf_event_attr attr = { .task = 1 };
	struct span all = { .end = -1ULL };
	struct listener task, cpu;
	int status;

	need_root(_metadata);
	all.tid = actor_start(_metadata, exec_privileged, NULL);
	task = listen_as(_metadata, TASK, ALONE, attr, all.tid, 0);
	cpu = listen_as(_metadata, CPU, ALONE, attr, all.tid, 0);

	status = actor_run(_metadata, all.tid);
	if (WEXITSTATUS(status) == KSFT_SKIP)
		SKIP_TEST("needs root, to change the user id");
	ASSERT_EQ(0, status);

	EXPECT_EQ(1, count_records(&task, PERF_RECORD_EXIT, &all));
	EXPECT_EQ(1, count_records(&cpu, PERF_RECORD_EXIT, &all));
}

RECORD_FIXTURE(renamed) {
	bool	running;
};

FIXTURE_VARIANT_ADD(renamed, asleep) { false };
FIXTURE_VARIANT_ADD(renamed, running) { true };

#define RENAMES	20

struct worker {
	pthread_t	thread;
	pid_t		tid;
	sem_t		started;
	bool		running;
};

/* It ends with the test's process. */
static void *work(void *arg)
{
	struct worker *worker = arg;
	bool running = worker->running;

	pin_to_cpu(running);
	worker->tid = syscall(__NR_gettid);
	sem_post(&worker->started);
	for (;;) {
		if (!running)
			pause();
	}

	return NULL;
}

static void start_worker(struct __test_metadata *_metadata, struct worker *worker, bool running)
{
	if (running && nr_cpus() < 2)
		SKIP_TEST("needs two CPUs");

	worker->running = running;
	ASSERT_EQ(0, sem_init(&worker->started, 0, 0));
	ASSERT_EQ(0, pthread_create(&worker->thread, NULL, work, worker));
	ASSERT_EQ(0, sem_wait(&worker->started));
}

/* One event for each CPU that the two threads use, or else one for any. */
struct watch {
	struct event	*events[2];
	unsigned int	nr;
};

static struct watch watch_names(struct __test_metadata *_metadata, pid_t tid, bool per_cpu,
				bool inherit, const struct watch *rings)
{
	struct watch watch = { .nr = per_cpu && nr_cpus() > 1 ? 2 : 1 };
	struct perf_event_attr attr = dummy_attr(inherit);

	attr.comm = 1;
	for (int i = watch.nr - 1; i >= 0; i--) {
		int cpu = per_cpu ? pin_to_cpu(i) : -1;

		watch.events[i] = open_for(_metadata, attr, tid, cpu, NULL);
		if (rings) {
			ASSERT_EQ(0, ioctl(watch.events[i]->fd, PERF_EVENT_IOC_SET_OUTPUT,
					   rings->events[i]->fd));
		} else {
			map_ring(_metadata, watch.events[i], 0, false);
		}
	}

	return watch;
}

static void rename_worker(struct __test_metadata *_metadata, struct worker *worker)
{
	for (int i = 0; i < RENAMES; i++)
		ASSERT_EQ(0, pthread_setname_np(worker->thread, "renamed"));
}

static unsigned int names_heard(struct __test_metadata *_metadata, const struct watch *watch)
{
	unsigned int nr = 0;
	struct record rec;

	for (int i = 0; i < watch->nr; i++) {
		while (event_next(watch->events[i], &rec)) {
			assert_sound(_metadata, &rec);
			nr += rec.header.type == PERF_RECORD_COMM;
		}
	}

	return nr;
}

TEST_F(renamed, its_events_hear)
{
	struct watch any_cpu, per_cpu, disabled, writer;
	struct worker worker;

	start_worker(_metadata, &worker, variant->running);
	any_cpu = watch_names(_metadata, worker.tid, false, false, NULL);
	per_cpu = watch_names(_metadata, worker.tid, true, false, NULL);
	disabled = watch_names(_metadata, worker.tid, false, false, NULL);
	writer = watch_names(_metadata, 0, false, false, NULL);
	ASSERT_EQ(0, ioctl(disabled.events[0]->fd, PERF_EVENT_IOC_DISABLE, 0));

	rename_worker(_metadata, &worker);
	EXPECT_EQ(RENAMES, names_heard(_metadata, &any_cpu));
	EXPECT_EQ(RENAMES, names_heard(_metadata, &per_cpu));
	EXPECT_EQ(0, names_heard(_metadata, &disabled));
	EXPECT_EQ(RENAMES, names_heard(_metadata, &writer));
}

/* The two ways in which 'perf record' watches a whole process. */
TEST_F(renamed, shared_rings_hear_once)
{
	struct watch inherited = watch_names(_metadata, 0, true, true, NULL);
	struct worker worker;
	struct watch attached;

	start_worker(_metadata, &worker, variant->running);
	attached = watch_names(_metadata, 0, true, false, NULL);
	watch_names(_metadata, worker.tid, true, false, &attached);

	rename_worker(_metadata, &worker);
	EXPECT_EQ(RENAMES, names_heard(_metadata, &inherited));
	EXPECT_EQ(RENAMES, names_heard(_metadata, &attached));
}

TEST_HARNESS_MAIN
