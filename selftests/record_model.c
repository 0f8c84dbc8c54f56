// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the sample of a page fault must hold, given the event and the burst that
 * the fault was part of. No other event has a say in it.
 */
#include <string.h>
#include <unistd.h>

#include "record_model.h"
#include "record_sysctl.h"

#define ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* How far the clock in a sample may be from that of clock_gettime(). */
#define CLOCK_SLACK_NS	10000000

static unsigned int bits(__u64 mask)
{
	return __builtin_popcountll(mask);
}

static __u64 min_u64(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static unsigned int read_words(const struct event *event)
{
	__u64 format = event->attr.read_format;
	unsigned int entry = 1 + bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	unsigned int times = bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					    PERF_FORMAT_TOTAL_TIME_RUNNING));

	return times + (format & PERF_FORMAT_GROUP ? 1 + event_group_size(event) * entry : entry);
}

/* Too large a record loses stack bytes first, then its outermost frames. */
static void shorten(struct sample_shape *shape)
{
	__u64 cut;

	if (shape->size > RECORD_MAX_SIZE && shape->stack_size) {
		cut = min_u64(shape->size - RECORD_MAX_SIZE, shape->stack_size);
		shape->stack_size -= cut;
		shape->size -= cut + (shape->stack_size ? 0 : 8);
	}

	if (shape->size > RECORD_MAX_SIZE) {
		shape->nr_ips -= (shape->size - RECORD_MAX_SIZE) / 8;
		shape->size = RECORD_MAX_SIZE;
	}
}

struct sample_shape model_shape(const struct event *event, unsigned int depth)
{
	const struct perf_event_attr *attr = &event->attr;
	__u64 type = attr->sample_type;
	struct sample_shape shape = {};
	/* The header, and the first word of each field. */
	__u64 words = 1 + bits(type);

	if (type & PERF_SAMPLE_READ)
		words += read_words(event) - 1;
	if (type & PERF_SAMPLE_REGS_USER)
		words += bits(attr->sample_regs_user);
	if (type & PERF_SAMPLE_REGS_INTR)
		words += bits(attr->sample_regs_intr);

	/* PERF_CONTEXT_USER, then the ip and the return addresses. */
	if ((type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_user)
		shape.nr_ips = 1 + min_u64(1 + depth, attr->sample_max_stack ?: max_stack_get());

	if ((type & PERF_SAMPLE_STACK_USER) && attr->sample_stack_user) {
		shape.stack_size = attr->sample_stack_user;
		words++;
	}

	shape.size = (words + shape.nr_ips) * 8 + shape.stack_size;
	shorten(&shape);

	return shape;
}

unsigned int model_lost_size(const struct event *event)
{
	__u64 trailer = event->attr.sample_id_all ? event->attr.sample_type & ID_FIELDS : 0;

	return 8 * (3 + bits(trailer));
}

static void check_time(struct record *rec, clockid_t clock, const struct burst *burst)
{
	if (rec->time + CLOCK_SLACK_NS < burst->start[clock] ||
	    rec->time > burst->end[clock] + CLOCK_SLACK_NS)
		record_reject(rec, "time %llu is not within %llu..%llu of clock %d",
			      rec->time, burst->start[clock], burst->end[clock], clock);
}

/* For a sample or a PERF_RECORD_LOST, which always has the parent's stream id. */
void model_check_ids(struct record *rec, const struct event *event, const struct burst *burst)
{
	bool sample = rec->header.type == PERF_RECORD_SAMPLE;
	__u64 type = sample || event->attr.sample_id_all ? event->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID) {
		record_expect(rec, "pid", rec->pid, burst->pid);
		record_expect(rec, "tid", rec->tid, burst->pid);
	}
	if ((type & PERF_SAMPLE_TIME) && event->attr.use_clockid)
		check_time(rec, event->attr.clockid, burst);
	if (type & PERF_SAMPLE_ID)
		record_expect(rec, "id", rec->id, event->id);
	if (type & PERF_SAMPLE_IDENTIFIER)
		record_expect(rec, "identifier", rec->identifier, event->id);
	if (type & PERF_SAMPLE_CPU)
		record_expect(rec, "cpu", rec->cpu, burst->cpu);

	if (!(type & PERF_SAMPLE_STREAM_ID))
		return;
	if (!sample || !burst->in_child)
		record_expect(rec, "stream_id", rec->stream_id, event->id);
	else if (rec->stream_id <= event->id)
		record_reject(rec, "stream_id %llu is not that of a child of event %llu",
			      rec->stream_id, event->id);
}

/* @rec->read has one entry for each event that it covers, in order. */
void model_check_members(struct record *rec, const struct event *event)
{
	bool group = event->attr.read_format & PERF_FORMAT_GROUP;
	const struct event *member = group ? event->leader : event;

	record_expect(rec, "read nr", rec->read.nr, group ? event_group_size(event) : 1);
	if (!(event->attr.read_format & PERF_FORMAT_ID) || rec->error[0])
		return;

	for (__u64 i = 0; i < rec->read.nr; i++, member = event_next_member(member))
		record_expect(rec, "a read id", read_entry(&rec->read, i).id, member->id);
}

static void check_ip(struct record *rec, const char *what, __u64 ip)
{
	if (!is_fault_ip(ip))
		record_reject(rec, "%s is %#llx, which is not where the fault was", what, ip);
}

/* The callchain is the first @nr_ips entries of that of the fake stack. */
void model_check_callchain(struct record *rec, __u64 nr_ips)
{
	record_expect(rec, "callchain nr", rec->nr_ips, nr_ips);

	for (__u64 i = 0; i < rec->nr_ips; i++) {
		if (i == 0)
			record_expect(rec, "the context", rec->ips[i], PERF_CONTEXT_USER);
		else if (i == 1)
			check_ip(rec, "the first frame", rec->ips[i]);
		else
			record_expect(rec, "a frame", rec->ips[i], FAKE_RETURN(i - 2));
	}
}

static void check_regs(struct record *rec, const struct sample_regs *regs, unsigned long sp)
{
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		record_reject(rec, "a fault in user mode has no registers");
	if (!HAVE_FAKE_STACK)
		return;

	if (regs->mask & 1ULL << REG_NR_SP)
		record_expect(rec, "the sp register", sample_reg(regs, REG_NR_SP), sp);
	if (regs->mask & 1ULL << REG_NR_IP)
		check_ip(rec, "the ip register", sample_reg(regs, REG_NR_IP));
}

static void check_stack(struct record *rec, __u64 size, unsigned long sp)
{
	record_expect(rec, "stack size", rec->stack_size, size);
	record_expect(rec, "stack dyn_size", rec->stack_dyn_size, size);
	if (size && !rec->error[0] && memcmp(rec->stack, (void *)sp, size))
		record_reject(rec, "the stack dump differs from the stack");
}

static void check_page_size(struct record *rec, const char *what, __u64 size)
{
	if (size % getpagesize())
		record_reject(rec, "%s is %llu", what, size);
}

/* What only a PMU can tell is there, but empty. */
static void check_unknowns(struct record *rec, __u64 type)
{
	static const __u8 zeros[4];

	if (type & PERF_SAMPLE_RAW) {
		record_expect(rec, "raw size", rec->raw_size, sizeof(zeros));
		if (!rec->error[0] && memcmp(rec->raw, zeros, sizeof(zeros)))
			record_reject(rec, "empty raw data is not zero");
	}
	if (type & PERF_SAMPLE_DATA_SRC) {
		union perf_mem_data_src src = { .val = rec->data_src };

		record_expect(rec, "mem_op", src.mem_op, PERF_MEM_OP_NA);
		record_expect(rec, "mem_lvl", src.mem_lvl, PERF_MEM_LVL_NA);
		record_expect(rec, "mem_dtlb", src.mem_dtlb, PERF_MEM_TLB_NA);
	}
	record_expect(rec, "weight", rec->weight, 0);
	record_expect(rec, "transaction", rec->transaction, 0);
	record_expect(rec, "aux size", rec->aux_size, 0);
}

/* @fault counts from 0 within @burst. The values that a read holds are left to the caller. */
void model_check_sample(struct record *rec, const struct event *event,
			const struct burst *burst, unsigned int fault)
{
	struct sample_shape shape = model_shape(event, burst->depth);
	__u64 type = event->attr.sample_type;

	record_expect(rec, "header.type", rec->header.type, PERF_RECORD_SAMPLE);
	record_expect(rec, "header.misc", rec->header.misc, PERF_RECORD_MISC_USER);
	model_check_ids(rec, event, burst);

	if (type & PERF_SAMPLE_IP)
		check_ip(rec, "ip", rec->ip);
	if (type & PERF_SAMPLE_ADDR)
		record_expect(rec, "addr", rec->addr, burst->addr + fault * getpagesize());
	if (type & PERF_SAMPLE_PERIOD)
		record_expect(rec, "period", rec->period, 1);
	if (type & PERF_SAMPLE_READ)
		model_check_members(rec, event);
	if (type & PERF_SAMPLE_REGS_USER)
		check_regs(rec, &rec->regs_user, burst->sp);
	if (type & PERF_SAMPLE_REGS_INTR)
		check_regs(rec, &rec->regs_intr, burst->sp);
	if ((type & PERF_SAMPLE_CGROUP) && !rec->cgroup)
		record_reject(rec, "the cgroup id is 0");

	model_check_callchain(rec, shape.nr_ips);
	check_stack(rec, shape.stack_size, burst->sp);
	check_unknowns(rec, type);
	check_page_size(rec, "phys_addr", rec->phys_addr);
	check_page_size(rec, "data_page_size", rec->data_page_size);
	check_page_size(rec, "code_page_size", rec->code_page_size);
	record_expect(rec, "header.size", rec->header.size, shape.size);
}
