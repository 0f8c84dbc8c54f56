// SPDX-License-Identifier: GPL-2.0-only
/* Fixed-size fields: each shape of a store and its flag. */
#include <linux/perf_event.h>

struct toy_record {
	u64 ip, when, va, pa, cycles, source, abort;
	u32 pid, tid;
};

struct toy_cpu {
	struct perf_sample_data sample;
};

void by_pointer(struct perf_event *event, struct perf_sample_data *data,
		struct toy_record *rec)
{
	data->ip = rec->ip;
	data->sample_flags |= PERF_SAMPLE_IP;

	/* The clock is the event's. */
	data->time = rec->when;
	data->sample_flags |= PERF_SAMPLE_TIME;

	data->weight.full = rec->cycles ?: 1;
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;

	data->data_src.val = rec->source;
	data->sample_flags |= PERF_SAMPLE_DATA_SRC;

	data->txn = (u32)rec->abort;
	data->sample_flags |= PERF_SAMPLE_TRANSACTION;

	data->tid_entry.pid = rec->pid;
	data->tid_entry.tid = rec->tid;
	data->sample_flags |= PERF_SAMPLE_TID;

	data->sample_flags |= PERF_SAMPLE_READ;
}

void on_stack_flag_first(struct perf_event *ev, struct toy_record *rec,
			 struct pt_regs *regs)
{
	struct perf_sample_data sd;

	perf_sample_data_init(&sd, 0, 0);
	sd.period = ev->hw.last_period;

	sd.sample_flags |= PERF_SAMPLE_ADDR;
	sd.addr = rec->va;

	sd.sample_flags |= PERF_SAMPLE_TID;
	sd.tid_entry.tid = rec->tid;
	sd.tid_entry.pid = rec->pid;

	perf_event_overflow(ev, &sd, regs);
}

void flags_in_one_go(struct perf_event *event, struct perf_sample_data *data,
		     struct toy_record *rec)
{
	data->addr = rec->va;
	data->phys_addr = rec->pa;
	rec->va = 0;
	data->sample_flags |= PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR;
}

void embedded(struct perf_event *event, struct toy_cpu *cpu, u64 va)
{
	cpu->sample.addr = va;
	cpu->sample.sample_flags |= PERF_SAMPLE_ADDR;
}

void guarded(struct perf_event *event, struct perf_sample_data *data,
	     struct toy_record *rec)
{
	scoped_guard(rcu) {
		rec->cycles++;
		data->addr = rec->va;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
}

void braces(struct perf_event *event, struct perf_sample_data *data,
	    struct toy_record *rec)
{
	if (rec->va) {
		data->addr = rec->va;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}

	if (rec->pa) {
		data->phys_addr = rec->pa;
		data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
	} else {
		data->txn = rec->abort;
		data->sample_flags |= PERF_SAMPLE_TRANSACTION;
	}

	if (rec->ip) {
		rec->cycles = 0;
		rec->source = 0;
	} else if (rec->when) {
		data->time = rec->when;
		data->sample_flags |= PERF_SAMPLE_TIME;
	}

	if (rec->pid) {
		rec->tid = 0;
	}
}

u64 readers(struct perf_sample_data *data)
{
	struct perf_sample_data copy = *data;

	if (data->sample_flags & PERF_SAMPLE_IP)
		return data->ip;
	if (!(copy.sample_flags & (PERF_SAMPLE_ADDR | PERF_SAMPLE_TIME)))
		return 0;
	if (data->period && (data->sample_flags & PERF_SAMPLE_TIME))
		return data->time;
	if (unlikely(data->sample_flags & PERF_SAMPLE_TID))
		return 1;
	return data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0;
}

void commented(struct perf_sample_data *data, struct toy_record *rec)
{
	if (rec->va) {
		/* Zero means none. */
		data->addr = rec->va;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
}

void whole_chain(struct perf_sample_data *data, struct toy_record *rec)
{
	if (rec->va) {
		rec->pa = 0;
	} else if (rec->pa) {
		data->phys_addr = rec->pa;
		data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
	} else {
		rec->ip = 0;
	}
}

void weight_in_parts(struct perf_sample_data *data, struct toy_record *rec)
{
	data->weight.var1_dw = rec->cycles;
	data->weight.var2_w = rec->abort;
	data->weight.var3_w = 0;
	data->sample_flags |= PERF_SAMPLE_WEIGHT_STRUCT;
}

void stored_twice(struct perf_sample_data *data, struct toy_record *rec)
{
	data->addr = 0;
	if (rec->va)
		data->addr = rec->va;
	data->sample_flags |= PERF_SAMPLE_ADDR;
}

void only_in_a_guard(struct perf_sample_data *data, struct toy_record *rec)
{
	scoped_guard(rcu) {
		data->sample_flags |= PERF_SAMPLE_TIME;
		data->time = rec->when;
	}
}
