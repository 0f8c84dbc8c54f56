// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plain encoder of perf records, which follows the comments in
 * include/uapi/linux/perf_event.h line by line. It is the reference for the
 * real writer, so it must not use sample_fields.h or struct perf_record_format.
 */
#include <linux/string.h>

#include "sample_encode.h"

/* Append @len bytes of @data, or zeros if that is NULL. */
void perf_test_encode_bytes(struct sample_records *out, const void *data, size_t len)
{
	if (out->bytes && data)
		memcpy(out->bytes + out->len, data, len);
	else if (out->bytes)
		memset(out->bytes + out->len, 0, len);
	out->len += len;
}

static void put16(struct sample_records *out, u16 value)
{
	perf_test_encode_bytes(out, &value, sizeof(value));
}

static void put32(struct sample_records *out, u32 value)
{
	perf_test_encode_bytes(out, &value, sizeof(value));
}

static void put64(struct sample_records *out, u64 value)
{
	perf_test_encode_bytes(out, &value, sizeof(value));
}

static void put64_if(struct sample_records *out, u64 condition, u64 value)
{
	if (condition)
		put64(out, value);
}

static void put_pair_if(struct sample_records *out, u64 condition, u32 first, u32 second)
{
	if (condition) {
		put32(out, first);
		put32(out, second);
	}
}

static size_t begin_record(struct sample_records *out, u32 type, u16 misc)
{
	size_t start = out->len;

	put32(out, type);
	put16(out, misc);
	put16(out, 0);
	return start;
}

static void end_record(struct sample_records *out, size_t start)
{
	struct sample_records size = {
		.bytes	= out->bytes,
		.len	= start + offsetof(struct perf_event_header, size),
	};

	put16(&size, out->len - start);
}

static void put_read(struct sample_records *out, u64 format, const struct sample_values *v)
{
	const struct sample_count *count = &v->read.entry[v->read.self];

	if (!(format & PERF_FORMAT_GROUP)) {
		put64(out, count->value);
		put64_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, v->read.enabled);
		put64_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, v->read.running);
		put64_if(out, format & PERF_FORMAT_ID, count->id);
		put64_if(out, format & PERF_FORMAT_LOST, count->lost);
		return;
	}

	put64(out, v->read.nr);
	put64_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, v->read.enabled);
	put64_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, v->read.running);
	for (count = v->read.entry; count < v->read.entry + v->read.nr; count++) {
		put64(out, count->value);
		put64_if(out, format & PERF_FORMAT_ID, count->id);
		put64_if(out, format & PERF_FORMAT_LOST, count->lost);
	}
}

/* perf_event_open(2) adds that the data is padded with zeros to 64-bit alignment. */
static void put_raw(struct sample_records *out, const struct sample_values *v)
{
	u32 size = v->raw.size;

	while ((sizeof(size) + size) % sizeof(u64))
		size++;

	put32(out, size);
	perf_test_encode_bytes(out, v->raw.data, v->raw.size);
	perf_test_encode_bytes(out, NULL, size - v->raw.size);
}

static void put_branches(struct sample_records *out, u64 type, const struct sample_values *v)
{
	put64(out, v->branches.nr);
	put64_if(out, type & PERF_SAMPLE_BRANCH_HW_INDEX, v->branches.hw_idx);
	perf_test_encode_bytes(out, v->branches.entries, v->branches.nr * 3 * sizeof(u64));
	if (type & PERF_SAMPLE_BRANCH_COUNTERS)
		perf_test_encode_bytes(out, v->branches.counters, v->branches.nr * sizeof(u64));
}

static void put_simd(struct sample_records *out, struct pt_regs *regs, u64 mask, u16 qwords,
		     bool predicates)
{
	for (int reg = 0; reg < 64; reg++) {
		for (int i = 0; (mask & BIT_ULL(reg)) && i < qwords; i++)
			put64(out, perf_simd_reg_value(regs, reg, i, predicates));
	}
}

static void put_regs(struct sample_records *out, const struct perf_event_attr *attr,
		     struct pt_regs *regs, u64 mask, u64 vectors, u32 predicates)
{
	u64 abi = regs ? perf_reg_abi(current) : PERF_SAMPLE_REGS_ABI_NONE;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE) {
		put64(out, abi);
		return;
	}

	if (attr->sample_simd_regs_enabled)
		abi |= PERF_SAMPLE_REGS_ABI_SIMD;
	put64(out, abi);

	for (int reg = 0; reg < 64; reg++) {
		if (mask & BIT_ULL(reg))
			put64(out, perf_reg_value(regs, reg));
	}

	if (abi & PERF_SAMPLE_REGS_ABI_SIMD) {
		put64(out, hweight64(vectors));
		put64(out, attr->sample_simd_vec_reg_qwords);
		put64(out, hweight32(predicates));
		put64(out, attr->sample_simd_pred_reg_qwords);
		put_simd(out, regs, vectors, attr->sample_simd_vec_reg_qwords, false);
		put_simd(out, regs, predicates, attr->sample_simd_pred_reg_qwords, true);
	}
}

static void put_dump(struct sample_records *out, const struct sample_dump *dump)
{
	put64(out, dump->size);
	perf_test_encode_bytes(out, dump->data, dump->valid);
	perf_test_encode_bytes(out, NULL, dump->size - dump->valid);
}

/* perf_event_open(2) adds that there is no dyn_size if the size is 0. */
static void put_stack(struct sample_records *out, const struct sample_dump *stack)
{
	put_dump(out, stack);
	out->hole_len = stack->size - stack->valid;
	out->hole = out->len - out->hole_len;
	put64_if(out, stack->size, stack->valid);
}

static void put_weight_struct(struct sample_records *out, const struct sample_values *v)
{
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)) {
		put16(out, v->weight_var3);
		put16(out, v->weight_var2);
		put32(out, v->weight_var1);
	} else {
		put32(out, v->weight_var1);
		put16(out, v->weight_var2);
		put16(out, v->weight_var3);
	}
}

/* Append a PERF_RECORD_SAMPLE. */
void perf_test_encode(struct sample_records *out, const struct perf_event_attr *attr,
		      const struct sample_values *v)
{
	size_t start = begin_record(out, PERF_RECORD_SAMPLE, v->misc);
	u64 type = attr->sample_type;

	put64_if(out, type & PERF_SAMPLE_IDENTIFIER, v->id);
	put64_if(out, type & PERF_SAMPLE_IP, v->ip);
	put_pair_if(out, type & PERF_SAMPLE_TID, v->pid, v->tid);
	put64_if(out, type & PERF_SAMPLE_TIME, v->time);
	put64_if(out, type & PERF_SAMPLE_ADDR, v->addr);
	put64_if(out, type & PERF_SAMPLE_ID, v->id);
	put64_if(out, type & PERF_SAMPLE_STREAM_ID, v->stream_id);
	put_pair_if(out, type & PERF_SAMPLE_CPU, v->cpu, 0);
	put64_if(out, type & PERF_SAMPLE_PERIOD, v->period);
	if (type & PERF_SAMPLE_READ)
		put_read(out, attr->read_format, v);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		put64(out, v->callchain.nr);
		perf_test_encode_bytes(out, v->callchain.ips, v->callchain.nr * sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		put_raw(out, v);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, attr->branch_sample_type, v);
	if (type & PERF_SAMPLE_REGS_USER)
		put_regs(out, attr, v->regs_user, attr->sample_regs_user,
			 attr->sample_simd_vec_reg_user, attr->sample_simd_pred_reg_user);
	if (type & PERF_SAMPLE_STACK_USER)
		put_stack(out, &v->stack);
	put64_if(out, type & PERF_SAMPLE_WEIGHT, v->weight);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		put_weight_struct(out, v);
	put64_if(out, type & PERF_SAMPLE_DATA_SRC, v->data_src);
	put64_if(out, type & PERF_SAMPLE_TRANSACTION, v->txn);
	if (type & PERF_SAMPLE_REGS_INTR)
		put_regs(out, attr, v->regs_intr, attr->sample_regs_intr,
			 attr->sample_simd_vec_reg_intr, attr->sample_simd_pred_reg_intr);
	put64_if(out, type & PERF_SAMPLE_PHYS_ADDR, v->phys_addr);
	put64_if(out, type & PERF_SAMPLE_CGROUP, v->cgroup);
	put64_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, v->data_page_size);
	put64_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, v->code_page_size);
	if (type & PERF_SAMPLE_AUX)
		put_dump(out, &v->aux);

	end_record(out, start);
}

/* Append a record of another @type: @body, and struct sample_id. */
void perf_test_encode_other(struct sample_records *out, const struct perf_event_attr *attr,
			    const struct sample_values *v, u32 type, const void *body, size_t len)
{
	u64 id_type = attr->sample_id_all ? attr->sample_type : 0;
	size_t start = begin_record(out, type, 0);

	perf_test_encode_bytes(out, body, len);

	put_pair_if(out, id_type & PERF_SAMPLE_TID, v->pid, v->tid);
	put64_if(out, id_type & PERF_SAMPLE_TIME, v->time);
	put64_if(out, id_type & PERF_SAMPLE_ID, v->id);
	put64_if(out, id_type & PERF_SAMPLE_STREAM_ID, v->stream_id);
	put_pair_if(out, id_type & PERF_SAMPLE_CPU, v->cpu, 0);
	put64_if(out, id_type & PERF_SAMPLE_IDENTIFIER, v->id);

	end_record(out, start);
}
