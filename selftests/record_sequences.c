// SPDX-License-Identifier: GPL-2.0-only
/*
 * A family of tasks takes random steps, one task at a time: it hits events,
 * reads them, calls their ioctls, forks, execs and exits. Each count, sample
 * and PERF_RECORD_READ is predicted from the steps and compared.
 *
 *   PERF_SWEEP_SEED	the seed of the first sequence (1); the next has the next
 *   PERF_SWEEP_SETUPS	how many sequences to try (200)
 */
#include <assert.h>
#include <linux/futex.h>
#include <sys/prctl.h>

#include "record_random.h"
#include "record_source.h"

#define MAX_EVENTS	3
#define MAX_TASKS	6
#define RANDOM_STEPS	40
#define MAX_STEPS	(RANDOM_STEPS + MAX_TASKS)
#define MAX_TRIES	8
#define RING_SIZE	(64 * 1024)
#define STACK_SIZE	(64 * 1024)

/*
 * Tasks whose events are swapped also swap what is left of a period. To leave
 * nothing, they hit in multiples of this, which each period divides.
 */
#define ALL_PERIODS	12

static_assert(HITS_AFTER_EXEC % ALL_PERIODS == 0);

enum action { HIT, READ, ENABLE, DISABLE, RESET, PERIOD, FORK, EXEC, EXIT };

static const char * const action_names[] = {
	"hit", "read", "enable", "disable", "reset", "period", "fork", "exec", "exit"
};

struct step {
	enum action	action;
	unsigned int	task, event;
	__u64		value;		/* hits, a period, the new task, or the count read */
	bool		failed;
};

/* An event under test, and what the model says of it. */
struct counter {
	enum source		source;
	struct perf_event_attr	attr;
	bool			member;		/* of the group of the event before */
	struct event		*event;

	bool			enabled;
	__u64			total;
	__u64			count[MAX_TASKS], period[MAX_TASKS], into_period[MAX_TASKS];
};

/* The tasks share their memory, so they take no page faults but those of a hit. */
static struct sequence {
	struct counter	counters[MAX_EVENTS];
	struct step	steps[MAX_STEPS];
	unsigned int	nr_counters, nr_steps, clock_position;
	bool		remove_on_exec, has_faults, may_swap, first_is_gone;

	unsigned int	next_step;
	int		turn[MAX_TASKS];
	bool		awake[MAX_TASKS];
	pid_t		pids[MAX_TASKS];
	struct record	rec;		/* its error is the sequence's */
} seq;

/* What this kernel offers this user */
static unsigned int sources;
static bool inherited_read, read_at_exit;

static max_align_t stacks[MAX_TASKS][STACK_SIZE / sizeof(max_align_t)];

static __u64 random_period(void)
{
	static const __u64 periods[] = { 1, 2, 3, 4, 6, ALL_PERIODS };

	return periods[below(ARRAY_SIZE(periods))];
}

static void random_counters(void)
{
	unsigned int left = sources;
	bool per_task = one_in(2);

	seq.nr_counters = 1 + below(MAX_EVENTS);
	seq.clock_position = below(seq.nr_counters);
	seq.remove_on_exec = one_in(3);
	seq.may_swap = true;

	for (unsigned int i = 0; i < seq.nr_counters; i++) {
		struct counter *c = &seq.counters[i];
		struct perf_event_attr attr = { .inherit = 1, .sample_id_all = 1,
						.sample_type = PERF_SAMPLE_TID };

		do {
			c->source = below(NR_COUNTED_SOURCES);
		} while (!(left & 1 << c->source));
		/* Of two breakpoints on one address, QEMU reports only one. */
		if (c->source == SOURCE_BREAKPOINT)
			left &= ~(1 << SOURCE_BREAKPOINT);
		c->member = i && one_in(3);

		attr.sample_period = random_period();
		attr.disabled = one_in(4);
		attr.remove_on_exec = seq.remove_on_exec;
		attr.inherit_stat = per_task && one_in(2) && read_at_exit;
		if (per_task && one_in(2) && inherited_read)
			attr.sample_type |= PERF_SAMPLE_READ;
		c->attr = source_attr(c->source, attr);

		c->enabled = !attr.disabled;
		c->period[0] = attr.sample_period;
		seq.has_faults |= c->source == SOURCE_FAULT;
		if (attr.sample_type & PERF_SAMPLE_READ)
			seq.may_swap = false;
	}
}

/* After the random steps, the tasks that are left exit. */
static void random_steps(void)
{
	static const enum action actions[] = {
		HIT, HIT, HIT, HIT, HIT, HIT, READ, READ, ENABLE, ENABLE, DISABLE, RESET,
		PERIOD, PERIOD, FORK, FORK, EXEC, EXIT,
	};
	unsigned int alive[MAX_TASKS] = {}, nr_alive = 1, nr_tasks = 1;

	while (nr_alive) {
		struct step *step = &seq.steps[seq.nr_steps++];
		bool ending = seq.nr_steps > RANDOM_STEPS;
		unsigned int who = below(nr_alive);

		step->task = alive[who];
		step->event = below(seq.nr_counters);
		step->action = ending ? EXIT : actions[below(ARRAY_SIZE(actions))];

		/* Nobody knows how many page faults a new program takes. */
		if (step->action == EXEC && seq.has_faults && !seq.remove_on_exec)
			step->action = EXIT;
		if ((step->action >= EXEC && nr_alive == 1 && !ending) ||
		    (step->action == FORK && nr_tasks == MAX_TASKS))
			step->action = HIT;
		/* A period is for the original event, which a swap gives to any task. */
		if (step->action == PERIOD && seq.may_swap && nr_tasks > 1)
			step->action = HIT;

		if (step->action == HIT) {
			step->value = seq.may_swap ? ALL_PERIODS : 1 + below(2 * ALL_PERIODS);
		} else if (step->action == PERIOD) {
			step->value = random_period();
		} else if (step->action == FORK) {
			step->value = nr_tasks++;
			alive[nr_alive++] = step->value;
		} else if (step->action >= EXEC) {
			alive[who] = alive[--nr_alive];
		}
	}
}

/* One task wakes the next, as only a switch between them swaps their events. */
static void start_next_step(void)
{
	int *turn = &seq.turn[seq.steps[seq.next_step].task];

	__atomic_store_n(turn, 1, __ATOMIC_RELEASE);
	syscall(__NR_futex, turn, FUTEX_WAKE_PRIVATE, 1);
}

static void set_awake(unsigned int task, bool awake)
{
	__atomic_store_n(&seq.awake[task], awake, __ATOMIC_RELAXED);
}

/* A task that can still run could preempt the hits, and swap a part of a period away. */
static void let_others_sleep(unsigned int task)
{
	for (unsigned int other = 0; other < MAX_TASKS; other++) {
		while (other != task && __atomic_load_n(&seq.awake[other], __ATOMIC_RELAXED))
			sched_yield();
	}
}

static int task_main(void *turn);

static bool start_task(unsigned int task, int flags)
{
	set_awake(task, true);
	seq.pids[task] = clone(task_main, stacks[task] + ARRAY_SIZE(stacks[task]),
			       CLONE_VM | CLONE_FILES | SIGCHLD | flags, &seq.turn[task]);

	return seq.pids[task] > 0;
}

static bool take_step(struct step *step)
{
	struct counter *c = &seq.counters[step->event];
	int fd = c->event->fd;

	switch (step->action) {
	case HIT:
		let_others_sleep(step->task);
		hit(c->source, step->value);
		return true;
	case READ:
		return read(fd, &step->value, sizeof(step->value)) == sizeof(step->value);
	case ENABLE:
		return !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	case DISABLE:
		return !ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	case RESET:
		return !ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	case PERIOD:
		return !ioctl(fd, PERF_EVENT_IOC_PERIOD, &step->value);
	case FORK:
		if (!start_task(step->value, CLONE_PARENT))
			_exit(KSFT_FAIL);
		return true;
	case EXEC:
		_exit(exec_self(NULL));
	default:
		_exit(0);
	}
}

static int task_main(void *arg)
{
	int *turn = arg;
	unsigned int task = turn - seq.turn;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		struct step *step;

		set_awake(task, false);
		while (!__atomic_exchange_n(turn, 0, __ATOMIC_ACQUIRE))
			syscall(__NR_futex, turn, FUTEX_WAIT_PRIVATE, 0, NULL);

		step = &seq.steps[seq.next_step++];
		step->failed = !take_step(step);
		set_awake(task, true);
		start_next_step();
	}

	return 0;
}

static struct event *open_for_family(struct __test_metadata *_metadata,
				     struct perf_event_attr attr, struct event *leader)
{
	struct event *event = event_open(&attr, seq.pids[0], sched_getcpu(), leader);

	ASSERT_NE(NULL, event)
		TH_LOG("perf_event_open: %s", strerror(errno));

	return event;
}

/* Returns a task-clock, which is opened among the other events and then left alone. */
static struct event *run_steps(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = SOURCE(SOURCE_TASK_CLOCK, .inherit = 1,
					     .read_format = BOTH_TIMES,
					     .remove_on_exec = seq.remove_on_exec);
	struct event *clock = NULL;
	int status;

	ASSERT_TRUE(start_task(0, 0));
	for (unsigned int i = 0; i < seq.nr_counters; i++) {
		struct counter *c = &seq.counters[i];

		c->event = open_for_family(_metadata, c->attr,
					   c->member ? c[-1].event->leader : NULL);
		map_ring(_metadata, c->event, RING_SIZE, false);
		if (i == seq.clock_position)
			clock = open_for_family(_metadata, attr, NULL);
	}

	/* The step after an exec or an exit waits until that task is gone. */
	while (seq.next_step < seq.nr_steps) {
		start_next_step();
		ASSERT_GT(wait(&status), 0);
		ASSERT_EQ(0, status);
	}

	return clock;
}

static void expect_record(struct counter *c, __u32 type, unsigned int task)
{
	struct record *rec = &seq.rec;

	if (rec->error[0])
		return;
	if (!event_next(c->event, rec))
		record_reject(rec, "a record of type %u is missing", type);

	record_expect(rec, "header.type", rec->header.type, type);
	record_expect(rec, "pid", rec->pid, seq.pids[task]);
	if (type == PERF_RECORD_READ || c->attr.sample_type & PERF_SAMPLE_READ)
		record_expect(rec, "the task's count", rec->read.single.value, c->count[task]);
}

static void model_hits(enum source source, unsigned int task, unsigned int nr)
{
	struct counter *leader = NULL;

	for (struct counter *c = seq.counters; c < seq.counters + seq.nr_counters; c++) {
		if (!c->member)
			leader = c;
		if (c->source != source || !c->enabled || !leader->enabled)
			continue;

		for (unsigned int i = 0; i < nr; i++) {
			c->total++;
			c->count[task]++;
			if (++c->into_period[task] % c->period[task] == 0)
				expect_record(c, PERF_RECORD_SAMPLE, task);
		}
	}
}

/* The events were opened on the first task, which reports to nobody. */
static void model_exit(unsigned int task)
{
	seq.first_is_gone |= !task;
	for (struct counter *c = seq.counters; c < seq.counters + seq.nr_counters; c++) {
		if (task && c->attr.inherit_stat)
			expect_record(c, PERF_RECORD_READ, task);
	}
}

static void model_step(const struct step *step)
{
	struct counter *c = &seq.counters[step->event];

	if (step->failed)
		record_reject(&seq.rec, "the system call failed");

	switch (step->action) {
	case HIT:
		model_hits(c->source, step->task, step->value);
		break;
	case READ:
		record_expect(&seq.rec, "the count", step->value, c->total);
		break;
	case ENABLE:
	case DISABLE:
		c->enabled = step->action == ENABLE;
		break;
	case RESET:
		c->total = 0;
		memset(c->count, 0, sizeof(c->count));
		break;
	case PERIOD:
		if (!seq.first_is_gone) {
			c->period[0] = step->value;
			c->into_period[0] = 0;
		}
		break;
	case FORK:
		/* Whoever forks, the new events are copies of the original ones. */
		for (c = seq.counters; c < seq.counters + seq.nr_counters; c++)
			c->period[step->value] = c->period[0];
		break;
	case EXEC:
		if (!seq.remove_on_exec)
			model_hits(SOURCE_TRACEPOINT, step->task, HITS_AFTER_EXEC);
		model_exit(step->task);
		break;
	case EXIT:
		model_exit(step->task);
		break;
	}
}

static void model_end(struct __test_metadata *_metadata, struct event *clock)
{
	struct read_values values = read_event(_metadata, clock);
	struct record extra;

	record_expect(&seq.rec, "task-clock", values.single.value, values.time_running);
	record_expect(&seq.rec, "time_enabled", values.time_enabled, values.time_running);

	for (struct counter *c = seq.counters; c < seq.counters + seq.nr_counters; c++) {
		record_expect(&seq.rec, "the total", read_count(_metadata, c->event), c->total);
		if (event_next(c->event, &extra))
			record_reject(&seq.rec, "a record too many, of type %u", extra.header.type);
	}
}

static void describe(unsigned int nr_steps)
{
	for (unsigned int i = 0; i < seq.nr_counters; i++) {
		const struct perf_event_attr *attr = &seq.counters[i].attr;

		ksft_print_msg("event %u: type %u, period %llu, sample_type %#llx%s%s%s%s\n",
			       i, attr->type, attr->sample_period, attr->sample_type,
			       seq.counters[i].member ? ", member" : "",
			       attr->disabled ? ", disabled" : "",
			       attr->inherit_stat ? ", inherit_stat" : "",
			       attr->remove_on_exec ? ", remove_on_exec" : "");
	}

	for (const struct step *step = seq.steps; step < seq.steps + nr_steps; step++)
		ksft_print_msg("task %u: %s, event %u, value %llu\n",
			       step->task, action_names[step->action], step->event, step->value);
}

/* Returns how many steps it took to find the error in seq.rec, if there is one. */
static unsigned int try_sequence(struct __test_metadata *_metadata, __u64 seed)
{
	unsigned int done = 0;
	struct event *clock;

	memset(&seq, 0, sizeof(seq));
	random_state = seed;
	random_counters();
	random_steps();

	clock = run_steps(_metadata);
	while (done < seq.nr_steps && !seq.rec.error[0])
		model_step(&seq.steps[done++]);
	model_end(_metadata, clock);

	event_close(clock);
	for (unsigned int i = seq.nr_counters; i--;)
		event_close(seq.counters[i].event);

	return done;
}

RECORD_FIXTURE(sequences) {};

TEST_F_TIMEOUT(sequences, random_steps, 24 * 3600)
{
	__u64 first = from_environment(_metadata, "PERF_SWEEP_SEED", 1);
	__u64 nr = from_environment(_metadata, "PERF_SWEEP_SETUPS", 200);

	ASSERT_NE(0, nr);
	inherited_read = have_inherited_read();
	read_at_exit = have_read_at_exit(_metadata);

	/* Our own events spare each sequence the patching of static keys. */
	for (enum source source = 0; source < NR_COUNTED_SOURCES; source++) {
		if (source != SOURCE_FAULT && !have_source(_metadata, source))
			continue;
		open_event(_metadata, SOURCE(source), NULL);
		sources |= 1 << source;
	}
	TH_LOG("%llu sequences from seed %llu, of the sources %#x", nr, first, sources);

	/* A task that is woken then lets its waker go to sleep first. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});

	memset(stacks, 0, sizeof(stacks));
	for (__u64 seed = first; seed != first + nr; seed++) {
		unsigned int done, tries = 0;

		/*
		 * Code that runs for the first time takes page faults, and NUMA
		 * balancing may. A task that is preempted in the middle of its
		 * hits can swap a part of a period away.
		 */
		do {
			done = try_sequence(_metadata, seed);
		} while (seq.rec.error[0] && (seq.has_faults || seq.may_swap) &&
			 ++tries < MAX_TRIES);

		if (seq.rec.error[0])
			describe(done);
		ASSERT_EQ(0, seq.rec.error[0])
			TH_LOG("PERF_SWEEP_SEED=%llu: %s", seed, seq.rec.error);
	}
}

TEST_HARNESS_MAIN
