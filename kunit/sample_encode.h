/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes that the KUnit tests of perf records expect. */
#ifndef _KERNEL_EVENTS_TESTS_SAMPLE_ENCODE_H
#define _KERNEL_EVENTS_TESTS_SAMPLE_ENCODE_H

#include <linux/perf_event.h>

#define SAMPLE_MAX_GROUP	5

/* The contents of a record. The attributes decide which of them it shows. */
struct sample_values {
	u16 misc;
	u32 pid, tid, cpu;
	u64 id, stream_id, ip, time, addr, period;
	u64 data_src, txn, phys_addr, cgroup, data_page_size, code_page_size;

	u64 weight;
	u32 weight_var1;
	u16 weight_var2, weight_var3;

	struct {
		u64 enabled, running;
		unsigned int nr;
		unsigned int self;	/* the entry of the sampled event */
		struct sample_count {
			u64 value, id, lost;
		} entry[SAMPLE_MAX_GROUP];
	} read;

	struct {
		const u64 *ips;
		unsigned int nr;
	} callchain;

	struct {
		const u8 *data;
		unsigned int size;	/* without padding */
	} raw;

	struct {
		const struct perf_branch_entry *entries;
		u64 *counters;		/* NULL stands for zeros */
		u64 hw_idx;
		unsigned int nr;
	} branches;

	/* NULL if the registers are not available. */
	struct pt_regs *regs_user, *regs_intr;

	/* Of @size bytes, the first @valid are @data. */
	struct sample_dump {
		const u8 *data;
		unsigned int size, valid;
	} stack, aux;
};

/* Consecutive records. Without @bytes, only their length is found. */
struct sample_records {
	u8 *bytes;
	size_t len;
	/* Bytes that the ABI leaves undefined. */
	size_t hole, hole_len;
};

void perf_test_encode_bytes(struct sample_records *out, const void *data, size_t len);
void perf_test_encode(struct sample_records *out, const struct perf_event_attr *attr,
		      const struct sample_values *v);
void perf_test_encode_other(struct sample_records *out, const struct perf_event_attr *attr,
			    const struct sample_values *v, u32 type, const void *body, size_t len);

#endif /* _KERNEL_EVENTS_TESTS_SAMPLE_ENCODE_H */
