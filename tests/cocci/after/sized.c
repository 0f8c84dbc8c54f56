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

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf_sample_save_callchain(&data, event, regs);

	if (has_branch_stack(event)) {
		toy_read_branches(cpu);
		perf_sample_save_brstack(&data, event, &cpu->branches, NULL);
	}

	raw.frag.size = sizeof(*regs);
	raw.frag.data = regs;
	perf_sample_save_raw_data(&data, event, &raw);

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
		perf_sample_save_brstack(&data, counter, &cpu->branches, NULL);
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
		perf_sample_save_brstack(&data, sibling, &cpu->branches, NULL);
		perf_event_overflow(sibling, &data, regs);
	}
}

void only_event(struct perf_sample_data *data, struct toy_cpu *cpu,
		struct perf_event *ev)
{
	if (has_branch_stack(ev))
		perf_sample_save_brstack(data, ev, &cpu->branches, NULL);
}

void only_local_event(struct perf_sample_data *data, struct toy_cpu *cpu)
{
	struct perf_event *first = cpu->events[0];

	if (has_branch_stack(first))
		perf_sample_save_brstack(data, first, &cpu->branches, NULL);
}

void older_signatures(struct perf_event *event, struct toy_cpu *cpu,
		      struct perf_raw_record *raw, struct pt_regs *regs)
{
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, 1);
	perf_sample_save_brstack(&data, event, &cpu->branches, NULL);
	perf_sample_save_raw_data(&data, event, raw);
	perf_event_overflow(event, &data, regs);
}
