// SPDX-License-Identifier: GPL-2.0-only
/* The events of a script. */
#include "script.h"

#define IDS		(PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)
#define READ_FORMAT	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | \
			 PERF_FORMAT_ID | PERF_FORMAT_LOST)
#define LARGE_RING	64

/* Those that a step of work hits come up more often. */
static const struct source *any_source(void)
{
	const struct source *source;

	do {
		source = &sources[between(0, nr_sources - 1)];
	} while (!source->hit && !source->timed && one_in(2));

	return source;
}

/*
 * On the base, a child waits for RCU when it exits with an event of the uprobe
 * PMU, or with any uprobe's event that a swap of contexts gave it.
 */
static const struct source *source_for(const struct script *script, bool inherit)
{
	const struct source *source;

	do {
		source = any_source();
	} while (inherit && source->hit == HIT_PROBE &&
		 (source->pmu == PMU_UPROBE || script->clones));

	return source;
}

static const struct source *busy_source(const struct script *script)
{
	const struct source *source;

	do {
		source = source_for(script, true);
	} while (!source->hit && !source->timed);

	return source;
}

static const struct source *any_clock(void)
{
	return source_named(one_in(2) ? "cpu-clock" : "task-clock");
}

long choose_period(const struct event *event)
{
	if (event->attr.freq)
		return between(500, 2000);
	if (event->source->timed)
		return between(200 * USEC, 900 * USEC);

	return one_in(3) ? 1 : between(2, 12);
}

/* An inherited event on any CPU can only borrow a ring, whose owner is not inherited. */
static enum ring choose_ring(const struct script *script, const struct event *event)
{
	bool must_borrow = event->attr.inherit && event->cpu < 0;

	if (script->clones)
		return must_borrow ? RING_NONE : RING_OWN;

	return must_borrow || (!event->scope && one_in(3)) ? RING_REDIRECTED : RING_OWN;
}

static struct event *add_event(struct script *script, const struct source *source, bool inherit,
			       int cpu)
{
	struct event *event = &script->events[script->nr_events];

	*event = (struct event) {
		.source = source,
		.attr = { .sample_type = IDS, .read_format = READ_FORMAT, .inherit = inherit },
		.cpu = cpu,
		.leader = script->nr_events++,
		.pages = LARGE_RING,
	};
	event->ring = choose_ring(script, event);

	return event;
}

static struct event *add_member(struct script *script, const struct event *leader,
				const struct source *source)
{
	struct event *event = add_event(script, source, leader->attr.inherit, leader->cpu);

	event->leader = leader->leader;
	event->attr.inherit_thread = leader->attr.inherit_thread;
	event->attr.inherit_stat = leader->attr.inherit_stat;
	event->attr.remove_on_exec = leader->attr.remove_on_exec;

	return event;
}

/* An event that is not inherited keeps the contexts of the root's children from being clones. */
static void prevent_clones(struct script *script)
{
	if (!script->clones)
		add_event(script, source_named("dummy"), false, -1);
}

static int choose_cpu(const struct script *script)
{
	if (one_in(script->clones ? 4 : 2))
		return -1;

	return one_in(8);
}

static void vary(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->disabled = one_in(4);
	attr->enable_on_exec = attr->disabled && !event->scope && one_in(3);
	attr->exclude_kernel = !event->source->timed && one_in(8);
	if (one_in(3))
		attr->read_format |= PERF_FORMAT_GROUP;
	if (one_in(4))
		return;

	attr->sample_period = choose_period(event);
	if (one_in(is_clock(event) ? 2 : 5))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (one_in(attr->inherit ? 10 : 3))
		attr->sample_type |= PERF_SAMPLE_READ;
}

static void vary_ring(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->source->timed && one_in(5)) {
		/* So that it fills. */
		event->pages = 1;
		attr->sample_period = 1;
	} else if (!event->scope && one_in(4)) {
		attr->task = 1;
		attr->comm = 1;
		attr->mmap = 1;
		attr->context_switch = 1;
	}
}

/* The observer must not be able to hit what counts for a whole CPU. */
static void add_cpu_event(struct script *script)
{
	const struct source *source = busy_source(script);
	bool quiet = !source->timed && source->hit != HIT_FAULT;
	struct event *event = add_event(script, source, false, one_in(8));

	event->scope = quiet && one_in(2) ? SCOPE_CPU : SCOPE_CGROUP;
	event->ring = RING_OWN;
	vary(event);
}

static void add_group(struct script *script, int size)
{
	bool inherit = script->clones || (size == 1 ? one_in(2) : !one_in(3));
	const struct source *source = source_for(script, inherit);
	struct event *leader;

	/* Two events on one counter. */
	if (script->nr_events && one_in(6) &&
	    script->events[script->nr_events - 1].source->pmu == PMU_SOFTWARE)
		source = script->events[script->nr_events - 1].source;

	leader = add_event(script, source, inherit, choose_cpu(script));
	leader->attr.pinned = one_in(6);
	leader->attr.inherit_thread = inherit && one_in(8);
	leader->attr.remove_on_exec = one_in(3);
	vary(leader);
	vary_ring(leader);
	leader->attr.enable_on_exec &= !leader->attr.remove_on_exec;
	leader->attr.sigtrap = leader->attr.remove_on_exec && leader->attr.sample_period &&
			       leader->source->pmu == PMU_BREAKPOINT;
	leader->limited = size == 1 && !inherit && leader->source->hit != HIT_CPUTIME;

	while (--size) {
		struct event *member = add_member(script, leader, source_for(script, inherit));

		/* With clones, what the base does to a group that an exec splits is luck. */
		if (!script->clones && one_in(3))
			member->attr.remove_on_exec ^= 1;
		vary(member);
		member->attr.enable_on_exec &= !member->attr.remove_on_exec;
	}
}

static void choose_family(struct script *script)
{
	int nr = between(2, MAX_EVENTS - 1);

	prevent_clones(script);
	if (one_in(4))
		add_cpu_event(script);
	while (script->nr_events < nr) {
		int room = MAX_EVENTS - script->nr_events;

		add_group(script, one_in(2) ? 1 : between(2, room < 3 ? room : 3));
	}
}

/* One group, as the base mixes up the counts of inherit_stat events in any other order. */
static void choose_stat(struct script *script)
{
	struct event *leader;

	prevent_clones(script);
	leader = add_event(script, busy_source(script), true,
			   script->clones || one_in(2) ? 0 : -1);
	leader->attr.inherit_stat = 1;
	leader->attr.remove_on_exec = one_in(4);
	if (one_in(2))
		leader->attr.read_format |= PERF_FORMAT_GROUP;
	if (one_in(2))
		leader->attr.sample_period = choose_period(leader);

	for (int n = between(0, 2); n; n--)
		add_member(script, leader, source_for(script, true));
}

static void choose_throttle(struct script *script)
{
	bool runtime = one_in(4);
	struct event *leader;

	prevent_clones(script);
	leader = add_event(script, runtime ? source_named("sched/sched_stat_runtime") : any_clock(),
			   true, script->clones ? 0 : -1);
	leader->attr.sample_period = runtime ? between(20 * USEC, 40 * USEC) :
					       between(100 * USEC, 250 * USEC);

	for (int n = between(0, 2); n; n--)
		add_member(script, leader, one_in(2) ? any_clock() : busy_source(script));
}

static void choose_frequency(struct script *script)
{
	const struct source *source = busy_source(script);
	struct event *event;

	prevent_clones(script);
	if (one_in(3))
		source = source_named("sched/sched_stat_runtime");
	event = add_event(script, source, true, script->clones ? 0 : -1);
	event->attr.freq = 1;
	event->attr.sample_freq = choose_period(event);
	event->attr.sample_type |= PERF_SAMPLE_PERIOD;

	add_event(script, busy_source(script), true, -1);
}

void choose_events(struct script *script)
{
	static void (*const choose[])(struct script *) = {
		[THEME_FAMILY]		= choose_family,
		[THEME_STAT]		= choose_stat,
		[THEME_THROTTLE]	= choose_throttle,
		[THEME_FREQUENCY]	= choose_frequency,
	};

	choose[script->theme](script);
}
