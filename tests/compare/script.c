// SPDX-License-Identifier: GPL-2.0-only
/* From a seed to a script, and from a script to text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

const char *const op_names[NR_OPS] = {
	"work", "bursts", "nap", "migrate", "fork", "thread", "exec", "exit",
	"open", "map", "close", "observe", "prctl",
	"ENABLE", "DISABLE", "RESET", "REFRESH", "PERIOD", "ID", "SET_OUTPUT",
	"SET_FILTER", "SET_BPF", "QUERY_BPF", "PAUSE_OUTPUT", "MODIFY_ATTRIBUTES",
};

long between(long low, long high)
{
	return low + random() % (high - low + 1);
}

void script_generate(struct script *script, unsigned long seed)
{
	static const enum theme themes[] = {
		THEME_FAMILY, THEME_FAMILY, THEME_STAT, THEME_FAMILY,
		THEME_THROTTLE, THEME_FAMILY, THEME_FAMILY, THEME_FREQUENCY,
	};

	memset(script, 0, sizeof(*script));
	srandom(seed);
	script->seed = seed;
	script->theme = themes[seed % ARRAY_SIZE(themes)];
	script->clones = one_in(2);
	script->max_rate = script->theme == THEME_THROTTLE ? 250 << between(0, 3) : 100000;
	choose_events(script);
	choose_steps(script);
}

static void print_flag(const char *name, bool set)
{
	if (set)
		printf(" %s", name);
}

static void print_event(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	printf("%s cpu=%d leader=e%d %s=%llu sample_type=%#llx read_format=%#llx",
	       event->source->name, event->cpu, event->leader, attr->freq ? "freq" : "period",
	       attr->sample_period, attr->sample_type, attr->read_format);
	if (event->ring)
		printf(" pages=%d", event->pages);
	print_flag("redirected", event->ring == RING_REDIRECTED);
	print_flag("cpu-wide", event->scope == SCOPE_CPU);
	print_flag("cgroup", event->scope == SCOPE_CGROUP);
	print_flag("disabled", attr->disabled);
	print_flag("pinned", attr->pinned);
	print_flag("exclude_kernel", attr->exclude_kernel);
	print_flag("inherit", attr->inherit);
	print_flag("inherit_thread", attr->inherit_thread);
	print_flag("inherit_stat", attr->inherit_stat);
	print_flag("enable_on_exec", attr->enable_on_exec);
	print_flag("remove_on_exec", attr->remove_on_exec);
	print_flag("sigtrap", attr->sigtrap);
	print_flag("side-band", attr->task);
	putchar('\n');
}

void script_print(const struct script *script)
{
	printf("max_rate=%d %s\n", script->max_rate, script->clones ? "clones" : "no-clones");

	for (int i = 0; i < script->nr_events; i++) {
		printf("e%d: ", i);
		print_event(&script->events[i]);
	}

	for (int i = 0; i < script->nr_steps; i++) {
		const struct step *step = &script->steps[i];

		printf("s%d: t%d %s", i, step->task, op_names[step->op]);
		if (step->event >= 0)
			printf(" e%d", step->event);
		printf(" %ld, %ld us\n", step->arg, step->ns / USEC);
	}
}
