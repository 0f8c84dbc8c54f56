// SPDX-License-Identifier: GPL-2.0-only
/* The idioms from before the callchain, raw and branch stack helpers. */
#include <linux/perf_event.h>

struct toy_cpu {
	struct perf_event *events[4];
	struct perf_branch_stack branches;
};

void toy_read_branches(struct toy_cpu *cpu);

void all_three(struct perf_event *event, struct toy_cpu *cpu,
	       struct pt_regs *regs)
{
	struct perf_raw_record raw = {};
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, event->hw.last_period);

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		data.callchain = perf_callchain(event, regs);
		data.sample_flags |= PERF_SAMPLE_CALLCHAIN;
	}

	if (has_branch_stack(event)) {
		toy_read_branches(cpu);
		data.br_stack = &cpu->branches;
		data.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	}

	raw.frag.size = sizeof(*regs);
	raw.frag.data = regs;
	data.sample_flags |= PERF_SAMPLE_RAW;
	data.raw = &raw;

	perf_event_overflow(event, &data, regs);
}

void event_per_counter(struct toy_cpu *cpu, struct pt_regs *regs)
{
	struct perf_sample_data data;
	int i;

	for (i = 0; i < 4; i++) {
		struct perf_event *counter = cpu->events[i];

		toy_read_branches(cpu);
		perf_sample_data_init(&data, 0, counter->hw.last_period);
		data.br_stack = &cpu->branches;
		data.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
		perf_event_overflow(counter, &data, regs);
	}
}

void two_events(struct perf_event *leader, struct toy_cpu *cpu,
		struct pt_regs *regs)
{
	struct perf_event *sibling;
	struct perf_sample_data data;

	for_each_sibling_event(sibling, leader) {
		perf_sample_data_init(&data, 0, 1);
		data.br_stack = &cpu->branches;
		data.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
		perf_event_overflow(sibling, &data, regs);
	}
}

void only_event(struct perf_sample_data *data, struct toy_cpu *cpu,
		struct perf_event *ev)
{
	if (has_branch_stack(ev)) {
		data->br_stack = &cpu->branches;
		data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	}
}

void only_local_event(struct perf_sample_data *data, struct toy_cpu *cpu)
{
	struct perf_event *first = cpu->events[0];

	if (has_branch_stack(first)) {
		data->br_stack = &cpu->branches;
		data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	}
}

void older_signatures(struct perf_event *event, struct toy_cpu *cpu,
		      struct perf_raw_record *raw, struct pt_regs *regs)
{
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, 1);
	perf_sample_save_brstack(&data, event, &cpu->branches);
	perf_sample_save_raw_data(&data, raw);
	perf_event_overflow(event, &data, regs);
}
