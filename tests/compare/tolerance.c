// SPDX-License-Identifier: GPL-2.0-only
/*
 * How far two runs may differ for no other reason than that one kernel runs
 * fewer instructions. What does not depend on time has no tolerance.
 */
#include "rules.h"

/* The CPUs take turns, so housekeeping on one can hold up a switch on the other. */
#define LEAST_NS		(150 * USEC)
#define STEP_NS			(2 * USEC)
#define LEAST_SAMPLES		2
#define PERCENT			2
#define THROTTLED_PERCENT	5
/* Of those without hits, in a script that throttles */
#define LONGEST_STEP_NS		MSEC

/* Is each hit counted or sampled regardless of when it comes? */
static bool is_exact(const struct event *event)
{
	return !event->source->timed && !event->attr.freq && run->script.theme != THEME_THROTTLE;
}

/* Do the same hits give the samples? */
static bool has_same_periods(int nr)
{
	const struct event *event = &run->script.events[nr];

	return is_exact(event) && !history.events[nr].restarts && !history.events[nr].late_hits;
}

bool is_comparable(int nr, enum quantity quantity)
{
	const struct event *event = &run->script.events[nr];

	switch (quantity) {
	case ENABLED:
	case RUNNING:
		/* For a CPU, and on the base for a cgroup too, they include the observer's time. */
		return event->scope == SCOPE_TASK;
	case SAMPLED_ENABLED:
	case SAMPLED_COUNT:
		return event->attr.sample_type & PERF_SAMPLE_READ && has_same_periods(nr) &&
		       (quantity == SAMPLED_COUNT || event->scope == SCOPE_TASK);
	case LOST_IN_RECORDS:
	case FROM_ORIGINAL:
		return has_same_periods(nr);
	case SIGNALS:
		return event->limited;
	case PERIODS:
		return event->attr.sample_type & PERF_SAMPLE_PERIOD;
	case READS:
	case READ_COUNT:
		return event->attr.inherit_stat;
	default:
		return true;
	}
}

static long of_samples(long value)
{
	return LEAST_SAMPLES + value * PERCENT / 100;
}

/* A hit just before a throttle or a tick counts, and one just after does not. */
static long while_throttled(long value, long one_hit)
{
	return 2 * one_hit + value * THROTTLED_PERCENT / 100;
}

static long of_count(const struct event *event, long value, long ns)
{
	if (was_throttled(event) && !is_clock(event))
		return while_throttled(value, event->source->timed ? LONGEST_STEP_NS : 1);

	return event->source->timed ? ns : 0;
}

static long longest_period(int nr)
{
	const struct event *event = &run->script.events[nr];

	if (!event->attr.freq)
		return history.events[nr].most_period;

	return SEC / history.events[nr].least_period / (event->source->timed ? 1 : LEAST_GAP);
}

long tolerance(int nr, enum quantity quantity, int task)
{
	const struct event *event = &run->script.events[nr];
	long value = tallies[nr].of[quantity][task], ns = LEAST_NS + history.steps * STEP_NS;
	bool sampled = event->attr.sample_period && event->ring && !is_exact(event);

	switch (quantity) {
	case ENABLED:
	case RUNNING:
	case SAMPLED_ENABLED:
		return value || history.events[nr].late_ns ? ns : 0;
	case COUNT:
	case READ_COUNT:
		return of_count(event, value, ns);
	case SAMPLES:
		if (!sampled || (task == OBSERVER && event->scope == SCOPE_TASK))
			return 0;
		if (run->script.theme == THEME_THROTTLE)
			return while_throttled(value, run->script.max_rate * TICK / SEC + 2);
		return of_samples(value);
	case LOST:
		return sampled && history.events[nr].may_lose ? of_samples(value) : 0;
	case SIGNALS:
		return event->source->timed ? of_samples(value) : 0;
	case THROTTLES:
		return value ? of_samples(value) : 0;
	case PERIODS:
		return tolerance(nr, SAMPLES, task) * longest_period(nr);
	default:
		return 0;
	}
}
