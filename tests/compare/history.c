// SPDX-License-Identifier: GPL-2.0-only
/* Keep what the rules and the tolerances need to know of the steps so far. */
#include <string.h>

#include "rules.h"

/* What a step can hit beside its work: a switch, a few new pages. */
#define STRAY_HITS	8

struct history history;

static bool reaches(const struct step *step, int nr)
{
	const struct event *events = run->script.events;
	bool group = step->op >= OP_ENABLE && step->op <= OP_RESET && step->arg;

	if (step->op == OP_PRCTL)
		return step->arg;

	return nr == step->event || (group && events[nr].leader == events[step->event].leader);
}

static void note_period(struct event_history *past, long period)
{
	past->period = period;
	if (!past->least_period || period < past->least_period)
		past->least_period = period;
	if (period > past->most_period)
		past->most_period = period;
}

static void note_call(const struct step *step, int nr)
{
	const struct event *event = &run->script.events[nr];
	struct event_history *past = &history.events[nr];
	bool running = step->task != OBSERVER || event->scope == SCOPE_CPU;

	if (step->op == OP_OPEN)
		note_period(past, event->attr.sample_period);
	past->may_lose |= event->pages == 1 || (step->op == OP_PAUSE_OUTPUT && step->arg);

	if (step->op == OP_PERIOD) {
		if (running && !is_clock(event) && !samples_each_hit(event)) {
			past->restarts++;
			past->restart_gain += past->most_period / step->arg;
		}
		note_period(past, step->arg);
	}

	/* An observation follows at once. */
	if (step->op == OP_RESET) {
		long count = total(nr, READ_SIZE) < 0 ? most_count(event) : total(nr, COUNT);

		past->residue = event->attr.inherit && history.left_ns ? count : 0;
		/* An exec may have taken the event out of the group that was reset. */
		if (nr == step->event || !history.any_exec) {
			past->late_count = 0;
			past->exec_count = 0;
		}
	}

	/* One step of work follows, and then a switch. */
	if (may_start(step->op) && running &&
	    event->source->pmu != run->script.events[event->leader].source->pmu) {
		long ns = step[0].ns + step[1].ns, hits = step[1].arg + STRAY_HITS;

		/* Its first hit counts the time since the one before. */
		if (event->source->hit == HIT_CPUTIME)
			ns += TICK;
		past->late_ns += ns;
		past->late_hits += hits;
		past->late_count += event->source->timed ? ns : hits;
	}
}

static void note_time(const struct step *step, int nr)
{
	const struct event *event = &run->script.events[nr];
	struct event_history *past = &history.events[nr];

	past->unread_ns += step->ns;
	if (event->cpu >= 0 && (event->cpu != history.cpus[step->task] || step->op == OP_MIGRATE))
		past->unread_off_ns += step->ns;

	if (!event->attr.inherit)
		return;

	if (step->op == OP_EXEC && event->attr.remove_on_exec) {
		past->exec_ns += past->unread_ns;
		past->exec_count += is_clock(event) ? past->unread_ns : 0;
		past->unread_ns = 0;
	} else if (step->op == OP_EXIT) {
		past->exit_ns += past->unread_off_ns;
		past->unread_off_ns = 0;
	}
}

void note_step(int nr)
{
	const struct step *step = &run->script.steps[nr];
	long busy = step->op == OP_NAP ? 0 : step->op == OP_BURSTS ? step->ns / 2 : step->ns;
	bool leaves = step->op == OP_EXEC || step->op == OP_EXIT;

	history.steps += step->op == OP_BURSTS ? step->arg : step->task != OBSERVER;
	history.hits += step->task == OBSERVER ? 0 : STRAY_HITS;
	if (step->op == OP_WORK || step->op == OP_BURSTS) {
		history.hits += step->arg;
		history.recent_hits[step->task] += step->arg;
	}
	history.busy_ns += busy;
	history.span += step->ns;
	history.recent_ns[step->task] += busy;
	history.recent_span[step->task] += step->ns;

	history.exited[step->task] |= step->op == OP_EXIT;
	history.execed[step->task] |= step->op == OP_EXEC;
	history.any_exec |= step->op == OP_EXEC;
	history.any_child |= step->op == OP_FORK || step->op == OP_THREAD;
	if (leaves && history.any_child)
		history.left_ns = history.busy_ns;

	for (int i = 0; i < run->script.nr_events; i++) {
		struct event_history *past = &history.events[i];

		note_time(step, i);
		if (step->op >= OP_OPEN && !run->results[nr] && reaches(step, i))
			note_call(step, i);

		if (step->task != OBSERVER && (past->restarts || past->late_hits)) {
			past->shifted_steps[step->task]++;
			past->shifted_steps[OBSERVER]++;
		}
	}

	if (step->op == OP_MIGRATE)
		history.cpus[step->task] = step->arg;
	if (step->op == OP_FORK || step->op == OP_THREAD)
		history.cpus[step->arg] = history.cpus[step->task];
}

void note_observation(void)
{
	memset(history.recent_ns, 0, sizeof(history.recent_ns));
	memset(history.recent_span, 0, sizeof(history.recent_span));
	memset(history.recent_hits, 0, sizeof(history.recent_hits));

	for (int i = 0; i < run->script.nr_events; i++) {
		history.events[i].unread_ns = 0;
		history.events[i].unread_off_ns = 0;

		/* A frequency is judged between two observations, so that silence shows. */
		if (run->script.events[i].attr.freq) {
			memset(tallies[i].of[SAMPLES], 0, sizeof(tallies[i].of[SAMPLES]));
			memset(tallies[i].of[PERIODS], 0, sizeof(tallies[i].of[PERIODS]));
		}
	}
}
