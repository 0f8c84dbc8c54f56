// SPDX-License-Identifier: GPL-2.0-only
/*
 * The differences that the series is meant to make. Each rule is a row of
 * docs/behaviour.md. Given a value of the base, it says what the series may add
 * to it. Only the base's run is asked, so the series cannot excuse itself.
 */
#include <errno.h>
#include <stdio.h>

#include "rules.h"

struct fact {
	int				nr, task;
	enum quantity			quantity;
	long				value;
	const struct event		*event;
	const struct event_history	*past;
};

struct range {
	long	low, high;
};

#define NOTHING		((struct range){})

static struct range up_to(long change)
{
	return change < 0 ? (struct range){ change, 0 } : (struct range){ 0, change };
}

static struct range towards(const struct fact *fact, long right)
{
	return up_to(right - fact->value);
}

static bool counts_samples(const struct fact *fact)
{
	return fact->event->attr.sample_period &&
	       (fact->quantity == SAMPLES || fact->quantity == SIGNALS ||
		(fact->quantity == LOST && fact->past->may_lose));
}

/* Once the periods end at other hits, each step can have a sample more or less. */
static struct range shifted(const struct fact *fact, long low, long high)
{
	long steps = fact->past->shifted_steps[fact->task];

	if (!steps || (fact->quantity == SAMPLES && fact->task == OBSERVER))
		return NOTHING;
	if (samples_each_hit(fact->event))
		steps = 0;

	return (struct range){ low - steps, high + steps };
}

static struct range shared_sample(const struct fact *fact)
{
	const struct script *script = &run->script;
	int sharers = 0;

	for (int i = 0; i < script->nr_events; i++)
		sharers += script->events[i].source == fact->event->source &&
			   script->events[i].attr.sample_period;

	if (fact->event->source->pmu != PMU_SOFTWARE || sharers < 2)
		return NOTHING;
	if (fact->quantity == FROM_ORIGINAL)
		return (struct range){ -fact->value,
				       tallies[fact->nr].of[SAMPLES][fact->task] - fact->value };

	return fact->quantity == WRONG_IDS ? towards(fact, 0) : NOTHING;
}

static struct range reset_children(const struct fact *fact)
{
	return fact->quantity == COUNT ? up_to(-fact->past->residue) : NOTHING;
}

static struct range new_period(const struct fact *fact)
{
	const struct event_history *past = fact->past;

	if (!past->restarts || !counts_samples(fact))
		return NOTHING;

	/* The base overflows up to three times too soon, and then counts one old period. */
	return shifted(fact, -3 * past->restarts, past->restart_gain);
}

static struct range clock_period(const struct fact *fact)
{
	long samples = tallies[fact->nr].of[SAMPLES][fact->task];
	const struct event_history *past = fact->past;

	if (fact->quantity != PERIODS || !is_clock(fact->event) ||
	    past->least_period == past->most_period)
		return NOTHING;

	return (struct range){ samples * past->least_period - fact->value,
			       samples * past->most_period - fact->value };
}

/* From the base's value to the right one, and a quarter of that beyond either. */
static struct range around(const struct fact *fact, long least, long most)
{
	struct range range = { towards(fact, least).low, towards(fact, most).high };

	return (struct range){ range.low - least / 4, range.high + most / 4 };
}

static struct range frequency(const struct fact *fact)
{
	const struct event_history *past = fact->past;
	long ns = history.recent_ns[fact->task], span = history.recent_span[fact->task];
	long count = fact->event->source->timed ? ns : history.recent_hits[fact->task];
	long most = span * past->most_period / SEC;

	if (!fact->event->attr.freq || is_clock(fact->event))
		return NOTHING;

	/* A period is rounded down to whole hits. */
	if (most && count > most)
		most = count / (count / most);
	/* It begins at 1. In nanoseconds, its growth fills a tick and a half with samples. */
	if (span == history.span)
		most += fact->event->source->timed ? 3 * run->script.max_rate * TICK / SEC / 2 : 10;

	if (fact->quantity == SAMPLES)
		return around(fact, ns * past->least_period / SEC, most);
	if (fact->quantity == PERIODS)
		return around(fact, count, count);
	if (fact->quantity == COUNT && was_throttled(fact->event))
		return towards(fact, total(fact->nr, RUNNING));

	return NOTHING;
}

static struct range throttled_clock(const struct fact *fact)
{
	if (fact->quantity != COUNT || !is_clock(fact->event) || !was_throttled(fact->event))
		return NOTHING;

	return towards(fact, total(fact->nr, RUNNING));
}

static struct range late_member(const struct fact *fact)
{
	const struct event_history *past = fact->past;
	const struct event *event = fact->event;
	long missed = event->source->timed ? past->late_ns : past->late_hits;

	if (!missed)
		return NOTHING;
	if (fact->quantity == COUNT || fact->quantity == READ_COUNT)
		return up_to(past->late_count);
	if (fact->quantity == RUNNING)
		return up_to(past->late_ns);
	if (fact->quantity == PERIODS)
		return shifted(fact, 0, missed + past->most_period);
	if (counts_samples(fact))
		return shifted(fact, 0, samples_each_hit(event) ? past->late_hits :
								  missed / past->least_period);

	return NOTHING;
}

static struct range last_values(const struct fact *fact)
{
	const struct event_history *past = fact->past;
	long exec_ns = past->exec_ns, exit_ns = past->exit_ns;
	const struct event *event = fact->event;

	/* A group's read has its leader's times. */
	if (event->attr.read_format & PERF_FORMAT_GROUP && event->leader != fact->nr) {
		exec_ns += history.events[event->leader].exec_ns;
		exit_ns += history.events[event->leader].exit_ns;
	}

	if (fact->quantity == COUNT)
		return up_to(past->exec_count);
	if (fact->quantity == READ_COUNT && history.execed[fact->task] && is_clock(event))
		return up_to(past->exec_ns);
	if (fact->quantity == RUNNING)
		return up_to(exec_ns);

	return fact->quantity == ENABLED ? up_to(exec_ns + exit_ns) : NOTHING;
}

static struct range thread_times(const struct fact *fact)
{
	const struct perf_event_attr *attr = &fact->event->attr;

	if (fact->quantity != SAMPLED_ENABLED || fact->task != ROOT || !fact->value ||
	    !attr->inherit || attr->read_format & PERF_FORMAT_GROUP)
		return NOTHING;

	return up_to(-history.left_ns);
}

static struct range inherited_lost(const struct fact *fact)
{
	const struct perf_event_attr *attr = &fact->event->attr;

	if (fact->quantity != LOST || fact->value || !attr->inherit ||
	    !(attr->read_format & PERF_FORMAT_GROUP) || !fact->past->may_lose ||
	    total(fact->nr, HUNG_UP))
		return NOTHING;

	return up_to(most_count(fact->event));
}

static struct range read_records(const struct fact *fact)
{
	bool left = history.exited[fact->task] ||
		    (history.execed[fact->task] && fact->event->attr.remove_on_exec);

	if ((fact->quantity != READS && fact->quantity != READ_COUNT) || !run->script.clones ||
	    !left)
		return NOTHING;
	if (fact->task == ROOT)
		return towards(fact, 0);
	if (tallies[fact->nr].of[READS][fact->task])
		return NOTHING;

	return up_to(fact->quantity == READS ? 1 : most_count(fact->event));
}

static long group_read_size(const struct event *event)
{
	long words = 3;

	for (int i = 0; i < run->script.nr_events; i++)
		words += run->script.events[i].leader == event->leader && run->fds[i] >= 0 ? 3 : 0;

	return words * sizeof(__u64);
}

/* The base has taken the parent's group apart, and its read fails or is short. */
static struct range exec_in_child(const struct fact *fact)
{
	const struct perf_event_attr *attr = &fact->event->attr;
	long size = total(fact->nr, READ_SIZE), whole = group_read_size(fact->event);

	if (!run->script.clones || !history.any_exec || !attr->remove_on_exec ||
	    !(attr->read_format & PERF_FORMAT_GROUP) || size == whole)
		return NOTHING;

	if (fact->quantity == READ_SIZE)
		return towards(fact, whole);
	if (fact->quantity == ENABLED || fact->quantity == RUNNING)
		return (struct range){ -fact->value, history.busy_ns - fact->value };
	if (size == -ECHILD && (fact->quantity == COUNT || fact->quantity == LOST))
		return up_to(most_count(fact->event));

	return NOTHING;
}

static const struct {
	const char	*row;
	struct range	(*allows)(const struct fact *fact);
} rules[] = {
	{ "shared-sample", shared_sample },
	{ "reset-children", reset_children },
	{ "new-period", new_period },
	{ "clock-period", clock_period },
	{ "frequency", frequency },
	{ "throttled-clock", throttled_clock },
	{ "late-member", late_member },
	{ "last-values", last_values },
	{ "thread-times", thread_times },
	{ "inherited-lost", inherited_lost },
	{ "read-records", read_records },
	{ "exec-in-child", exec_in_child },
};

/* " ROW LOW HIGH" for each rule that applies. */
const char *allowances(int nr, enum quantity quantity, int task)
{
	static char text[ARRAY_SIZE(rules) * 64];
	const struct fact fact = {
		.nr = nr, .task = task, .quantity = quantity,
		.value = tallies[nr].of[quantity][task],
		.event = &run->script.events[nr], .past = &history.events[nr],
	};
	char *end = text;

	for (int i = 0; i < ARRAY_SIZE(rules); i++) {
		struct range range = rules[i].allows(&fact);

		if (range.low || range.high)
			end += sprintf(end, " %s %ld %ld", rules[i].row, range.low, range.high);
	}
	*end = '\0';

	return text;
}

void print_rules(void)
{
	for (int i = 0; i < ARRAY_SIZE(rules); i++)
		puts(rules[i].row);
}
