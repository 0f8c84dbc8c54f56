// SPDX-License-Identifier: GPL-2.0-only
/* The steps of a script. */
#include <string.h>

#include "script.h"

/* What the steps so far have made of the tasks and the events. */
static struct {
	struct {
		bool	alive, execed, threaded;
		int	cpu;
	} tasks[MAX_TASKS];
	bool	usable[MAX_EVENTS];
	bool	groups_in_doubt;
	int	opener, last_cpu;
} now;

static struct script *script;

static struct step *add_step(enum op op, int task, int event, long arg, long ns)
{
	struct step *step = &script->steps[script->nr_steps++];

	*step = (struct step) {
		.op = op, .task = task, .event = event, .arg = arg,
		.ns = task == OBSERVER ? 0 : ns,
		.settle = now.tasks[task].cpu != now.last_cpu,
	};
	now.last_cpu = op == OP_EXIT ? -1 : op == OP_MIGRATE ? arg : now.tasks[task].cpu;

	return step;
}

static void observe(void)
{
	if (script->steps[script->nr_steps - 1].op != OP_OBSERVE)
		add_step(OP_OBSERVE, OBSERVER, -1, 0, 0);
}

static void work(int task, long hits)
{
	add_step(OP_WORK, task, -1, hits, hits * between(LEAST_GAP, MOST_GAP));
}

/* The observer, if none is left. An exec closes the events' descriptors. */
static int any_task(bool with_descriptors)
{
	int found = OBSERVER, seen = 0;

	for (int i = ROOT; i < script->nr_tasks; i++) {
		if (now.tasks[i].alive && !(with_descriptors && now.tasks[i].execed) &&
		    one_in(++seen))
			found = i;
	}

	return found;
}

static bool exec_splits_a_group(void)
{
	for (const struct event *e = script->events; e < script->events + script->nr_events; e++) {
		if (e->attr.remove_on_exec != script->events[e->leader].attr.remove_on_exec)
			return true;
	}

	return false;
}

static bool inherits_a_probe(bool until_exec)
{
	for (const struct event *e = script->events; e < script->events + script->nr_events; e++) {
		if (e->attr.inherit && e->source->hit == HIT_PROBE &&
		    (e->attr.remove_on_exec || !until_exec))
			return true;
	}

	return false;
}

static void spawn(int task)
{
	bool thread = one_in(2);
	int child = script->nr_tasks;

	/* Only the base would swap the contexts of this child and its own. */
	if (child == MAX_TASKS || (task != ROOT && exec_splits_a_group()))
		return;

	/* After such a swap, the base waits for RCU at an exit, and can lose the probe. */
	if (task != ROOT && inherits_a_probe(false))
		return;

	script->nr_tasks++;
	now.tasks[task].threaded |= thread;
	now.tasks[child] = now.tasks[task];
	now.tasks[child].threaded = thread;
	add_step(thread ? OP_THREAD : OP_FORK, task, -1, child, MSEC);
}

static void exec(int task)
{
	/* On the base, an exec that removes a child's uprobe event waits for RCU. */
	if (now.tasks[task].threaded || (task != ROOT && inherits_a_probe(true)))
		return;

	add_step(OP_EXEC, task, -1, 0, 2 * MSEC);
	now.tasks[task].execed = true;
	for (int i = 0; i < script->nr_events; i++)
		now.groups_in_doubt |= script->clones && script->events[i].attr.remove_on_exec;
}

static void leave(int task)
{
	add_step(OP_EXIT, task, -1, 0, MSEC);
	now.tasks[task].alive = false;
}

static void migrate(int task)
{
	int cpu = !now.tasks[task].cpu;

	add_step(OP_MIGRATE, task, -1, cpu, 300 * USEC);
	now.tasks[task].cpu = cpu;
}

/*
 * A call that may start an event in the caller is followed by some work and a
 * real switch. That bounds what the base can miss of a member.
 */
static void call(enum op op, int task, int event, long arg)
{
	add_step(op, task, event, arg, op == OP_OPEN ? MSEC : 300 * USEC);
	if (task != OBSERVER && may_start(op))
		work(task, between(1, 20));
	if (op == OP_RESET || (task != OBSERVER && may_start(op)))
		observe();
}

static void open_event(int nr)
{
	bool can_open = now.tasks[ROOT].alive && !now.tasks[ROOT].execed;

	call(OP_OPEN, can_open && !script->events[nr].scope ? now.opener : OBSERVER, nr, 0);
	add_step(OP_MAP, OBSERVER, nr, 0, 0);
	now.usable[nr] = true;
}

static bool suits(enum op op, const struct event *event, int task)
{
	const struct perf_event_attr *attr = &event->attr;
	bool running = task != OBSERVER || event->scope == SCOPE_CPU;

	switch (op) {
	case OP_REFRESH:
		/* A limit stops a whole group, at a moment that other rules can move. */
		return event->limited || (one_in(4) && (attr->inherit || !attr->sample_period));
	case OP_PERIOD:
		/* The base's extra overflow would move a limit or send a signal. */
		return !running || is_clock(event) ||
		       !(event->limited || attr->sigtrap || event->source->timed);
	case OP_SET_OUTPUT:
		return !attr->inherit_stat && (event->ring == RING_REDIRECTED || one_in(4));
	case OP_PAUSE_OUTPUT:
		return !attr->inherit_stat;
	case OP_SET_FILTER:
		return event->source->pmu == PMU_TRACE || one_in(4);
	case OP_SET_BPF:
		/* On the base, a child's exit detaches the program and waits for RCU. */
		return task == OBSERVER && !(attr->inherit && event->source->pmu == PMU_TRACE);
	case OP_QUERY_BPF:
		return task == OBSERVER;
	case OP_MODIFY_ATTRIBUTES:
		return event->source->pmu == PMU_BREAKPOINT || one_in(4);
	default:
		return true;
	}
}

static void any_ioctl(void)
{
	static const enum op common[] = { OP_ENABLE, OP_DISABLE, OP_RESET, OP_PERIOD, OP_PERIOD };
	enum op op = one_in(2) ? common[between(0, ARRAY_SIZE(common) - 1)] :
				 between(OP_ENABLE, NR_OPS - 1);
	int task = one_in(2) ? OBSERVER : any_task(true);
	int nr = between(0, script->nr_events - 1);
	const struct event *event = &script->events[nr];
	long arg = between(0, 1);

	if (event->limited && one_in(2))
		op = OP_REFRESH;
	if (!now.usable[nr] || !suits(op, event, task))
		return;

	if (op <= OP_RESET && now.groups_in_doubt)
		arg = 0;
	if (op == OP_REFRESH)
		arg = between(1, 5);
	if (op == OP_PERIOD)
		arg = one_in(12) ? 0 : choose_period(event);
	/* Whether a clock reaches its limit just before a later call would be luck. */
	if (op == OP_REFRESH && event->limited && event->source->timed)
		now.usable[nr] = false;

	call(op, task, nr, arg);

	/* Only a later record says what was lost. */
	if (op == OP_PAUSE_OUTPUT && arg && !one_in(4)) {
		work(any_task(false), between(10, 20));
		call(op, task, nr, 0);
		work(any_task(false), between(10, 20));
	}
}

static void any_prctl(void)
{
	bool expiring = false;

	for (int i = 0; i < script->nr_events; i++)
		expiring |= script->events[i].limited && script->events[i].source->timed;

	if (!expiring && !now.groups_in_doubt && now.tasks[now.opener].alive)
		call(OP_PRCTL, now.opener, -1, !one_in(3));
}

static void any_step(void)
{
	int task = any_task(false), dice = between(0, 99);

	if (dice < 32)
		work(task, between(3, 40));
	else if (dice < 42)
		spawn(task);
	else if (dice < 48)
		exec(task);
	else if (dice < 54 && (task != ROOT || one_in(4)))
		leave(task);
	else if (dice < 57)
		migrate(task);
	else if (dice < 59)
		add_step(OP_NAP, task, -1, 0, between(300 * USEC, 5 * MSEC));
	else if (dice < 63)
		observe();
	else if (dice < 65)
		any_prctl();
	else
		any_ioctl();
}

static void choose_family(void)
{
	int last = script->nr_events - 1;
	bool late = script->theme == THEME_FAMILY && last > 1 && one_in(4);

	for (int i = 0; i < script->nr_events - late; i++)
		open_event(i);

	for (int end = script->nr_steps + 30; script->nr_steps < end && any_task(false);) {
		if (late && now.tasks[ROOT].alive && one_in(10)) {
			open_event(last);
			late = false;
		} else if (script->theme == THEME_FAMILY && now.usable[last] && last &&
			   one_in(80)) {
			observe();
			add_step(OP_CLOSE, OBSERVER, last, 0, 0);
			now.usable[last] = false;
		} else {
			any_step();
		}
	}
}

/* Bursts that are shorter than a tick, or longer. */
static void choose_throttle(void)
{
	long most = one_in(2) ? 15 : 120;

	for (int i = 0; i < script->nr_events; i++)
		open_event(i);

	for (int i = 0; i < 24; i++) {
		int task = any_task(false);

		work(task, between(most / 3, most));
		if (one_in(12))
			spawn(task);
		else if (one_in(12))
			observe();
		else if (!one_in(4))
			add_step(OP_NAP, task, -1, 0, between(300 * USEC, 2 * MSEC));
	}
}

/* A steady rate of hits, for long enough that a period can settle. */
static void choose_frequency(void)
{
	int nr = !script->clones;
	enum op op = one_in(2) ? OP_WORK : OP_BURSTS;
	long gap = between(LEAST_GAP, MOST_GAP) * (op == OP_BURSTS ? 2 : 1);

	for (int i = 0; i < script->nr_events; i++)
		open_event(i);

	for (int i = 0; i < 5; i++) {
		int task = any_task(false);
		long hits = between(300, 600);

		add_step(op, task, -1, hits, hits * gap);
		observe();
		if (one_in(3))
			spawn(task);
		else if (!is_clock(&script->events[nr]) && one_in(4))
			call(OP_PERIOD, OBSERVER, nr, choose_period(&script->events[nr]));
	}
}

void choose_steps(struct script *chosen)
{
	script = chosen;
	script->nr_tasks = ROOT + 1;
	memset(&now, 0, sizeof(now));
	now.tasks[OBSERVER].alive = true;
	now.tasks[ROOT].alive = true;

	if (script->theme == THEME_THROTTLE) {
		choose_throttle();
	} else if (script->theme == THEME_FREQUENCY) {
		choose_frequency();
	} else {
		now.opener = one_in(3) ? ROOT : OBSERVER;
		choose_family();
	}

	while (any_task(false))
		leave(any_task(false));
	observe();
}
