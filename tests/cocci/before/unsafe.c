// SPDX-License-Identifier: GPL-2.0-only
/* Nothing here may be converted, and all of it is to be reported. */
#include <linux/perf_event.h>

#define TOY_SET_ADDR(d, a)					\
	do {							\
		(d)->addr = (a);				\
		(d)->sample_flags |= PERF_SAMPLE_ADDR;		\
	} while (0)

struct toy_cpu {
	struct perf_event *event;
	struct perf_branch_stack branches;
};

extern struct perf_branch_stack toy_branches;

u32 toy_pop(void);
void toy_get_weight(u64 *weight);
void toy_read_branches(struct toy_cpu *cpu);

void alone(struct perf_event *event, struct perf_sample_data *data)
{
	data->sample_flags |= PERF_SAMPLE_ADDR;
	data->txn = 1;
	data->cpu_entry.cpu = 0;
}

void wrong_flag(struct perf_event *event, struct perf_sample_data *data)
{
	data->addr = 1;
	data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
}

void two_samples(struct perf_event *event, struct perf_sample_data *a,
		 struct perf_sample_data *b)
{
	a->addr = 1;
	b->sample_flags |= PERF_SAMPLE_ADDR;
}

void not_on_every_path(struct perf_event *event, struct perf_sample_data *data,
		       u64 v)
{
	if (v)
		data->addr = v;
	data->sample_flags |= PERF_SAMPLE_ADDR;

	data->time = v;
	if (v > 1)
		data->sample_flags |= PERF_SAMPLE_TIME;

	data->txn = v;
	if (v > 2)
		return;
	data->sample_flags |= PERF_SAMPLE_TRANSACTION;
}

void used_between(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_sample_data data;

	data.addr = 1;
	perf_sample_data_init(&data, 0, 1);
	data.sample_flags |= PERF_SAMPLE_ADDR;
	perf_event_overflow(event, &data, regs);
}

void piecemeal(struct perf_event *event, struct perf_sample_data *data)
{
	data->weight.var1_dw = 1;
	toy_get_weight(&data->weight.full);
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;

	data->data_src.val |= 1;
	data->sample_flags |= PERF_SAMPLE_DATA_SRC;
}

void order_matters(struct perf_event *event, struct perf_sample_data *data)
{
	data->tid_entry.pid = toy_pop();
	data->tid_entry.tid = toy_pop();
	data->sample_flags |= PERF_SAMPLE_TID;
}

void sizes_by_hand(struct perf_event *event, struct perf_sample_data *data,
		   struct perf_raw_record *raw, struct pt_regs *regs)
{
	data->raw = raw;
	data->sample_flags |= PERF_SAMPLE_RAW;
	data->dyn_size += raw->size + sizeof(u32);

	data->regs_intr.regs = regs;
	data->sample_flags |= PERF_SAMPLE_REGS_INTR;
}

void filled_late(struct perf_event *event, struct toy_cpu *cpu,
		 struct pt_regs *regs)
{
	struct perf_sample_data data;
	struct perf_raw_record raw;

	data.raw = &raw;
	data.sample_flags |= PERF_SAMPLE_RAW;
	raw.frag.size = 4;

	data.br_stack = &cpu->branches;
	data.sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	toy_read_branches(cpu);

	perf_event_overflow(event, &data, regs);
}

void no_event(struct perf_sample_data *data)
{
	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
}

void either_event(struct perf_event *a, struct perf_event *b,
		  struct perf_sample_data *data)
{
	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
}

void event_set_late(struct toy_cpu *cpu, struct perf_sample_data *data,
		    struct pt_regs *regs)
{
	struct perf_event *event;

	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	event = cpu->event;
	perf_event_overflow(event, data, regs);
}

void event_out_of_scope(struct toy_cpu *cpu, struct perf_sample_data *data)
{
	if (cpu) {
		struct perf_event *event = cpu->event;

		event->hw.state = 0;
	}
	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
}

void event_declared_late(struct toy_cpu *cpu, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	if (cpu) {
		struct perf_event *event = cpu->event;

		perf_event_overflow(event, data, regs);
	}
}

void shared_by_events(struct perf_event *leader, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	struct perf_event *sibling;

	data->br_stack = &toy_branches;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	for_each_sibling_event(sibling, leader)
		perf_event_overflow(sibling, data, regs);
}

u64 whole_words(struct perf_sample_data *data)
{
	data->sample_flags &= ~PERF_SAMPLE_TIME;
	return (data->sample_flags & PERF_SAMPLE_IP) + data->dyn_size;
}
