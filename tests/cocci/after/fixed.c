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
	perf_sample_save_ip(data, rec->ip);

	/* The clock is the event's. */
	perf_sample_save_time(data, rec->when);

	perf_sample_save_weight(data, rec->cycles ? : 1);

	perf_sample_save_data_src(data, rec->source);

	perf_sample_save_txn(data, (u32)rec->abort);

	perf_sample_save_tid(data, rec->pid, rec->tid);

	perf_sample_mark_read(data);
}

void on_stack_flag_first(struct perf_event *ev, struct toy_record *rec,
			 struct pt_regs *regs)
{
	struct perf_sample_data sd;

	perf_sample_data_init(&sd, 0, 0);
	sd.period = ev->hw.last_period;

	perf_sample_save_addr(&sd, rec->va);

	perf_sample_save_tid(&sd, rec->pid, rec->tid);

	perf_event_overflow(ev, &sd, regs);
}

void flags_in_one_go(struct perf_event *event, struct perf_sample_data *data,
		     struct toy_record *rec)
{
	perf_sample_save_addr(data, rec->va);
	perf_sample_save_phys_addr(data, rec->pa);
	rec->va = 0;
}

void embedded(struct perf_event *event, struct toy_cpu *cpu, u64 va)
{
	perf_sample_save_addr(&cpu->sample, va);
}

void guarded(struct perf_event *event, struct perf_sample_data *data,
	     struct toy_record *rec)
{
	scoped_guard(rcu) {
		rec->cycles++;
		perf_sample_save_addr(data, rec->va);
	}
}

void braces(struct perf_event *event, struct perf_sample_data *data,
	    struct toy_record *rec)
{
	if (rec->va)
		perf_sample_save_addr(data, rec->va);

	if (rec->pa)
		perf_sample_save_phys_addr(data, rec->pa);
	else
		perf_sample_save_txn(data, rec->abort);

	if (rec->ip) {
		rec->cycles = 0;
		rec->source = 0;
	} else if (rec->when) {
		perf_sample_save_time(data, rec->when);
	}

	if (rec->pid) {
		rec->tid = 0;
	}
}

u64 readers(struct perf_sample_data *data)
{
	struct perf_sample_data copy = *data;

	if (perf_sample_has(data, PERF_SAMPLE_IP))
		return data->ip;
	if (!perf_sample_has(&copy, PERF_SAMPLE_ADDR | PERF_SAMPLE_TIME))
		return 0;
	if (data->period && perf_sample_has(data, PERF_SAMPLE_TIME))
		return data->time;
	if (unlikely(perf_sample_has(data, PERF_SAMPLE_TID)))
		return 1;
	return perf_sample_has(data, PERF_SAMPLE_ADDR) ? data->addr : 0;
}

void commented(struct perf_sample_data *data, struct toy_record *rec)
{
	if (rec->va) {
		/* Zero means none. */
		perf_sample_save_addr(data, rec->va);
	}
}

void whole_chain(struct perf_sample_data *data, struct toy_record *rec)
{
	if (rec->va)
		rec->pa = 0;
	else if (rec->pa)
		perf_sample_save_phys_addr(data, rec->pa);
	else
		rec->ip = 0;
}

void weight_in_parts(struct perf_sample_data *data, struct toy_record *rec)
{
	perf_sample_save_weight_struct(data, rec->cycles, rec->abort, 0);
}

void stored_twice(struct perf_sample_data *data, struct toy_record *rec)
{
	perf_sample_save_addr(data, 0);
	if (rec->va)
		data->addr = rec->va;
}

void only_in_a_guard(struct perf_sample_data *data, struct toy_record *rec)
{
	scoped_guard(rcu) {
		perf_sample_save_time(data, rec->when);
	}
}
