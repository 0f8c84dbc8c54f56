/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_BPF_H
#define RECORD_BPF_H

#include <stdbool.h>
#include <linux/types.h>

#define BPF_MAX_PAYLOAD	140000

/* Memory that the BPF program shares with the test. */
struct bpf_shared {
	__u64	size;		/* how much of @payload to output */
	__s64	result;		/* of the last bpf_perf_event_output() */
	__u64	runs;
	__u64	addr_bits;	/* all values of ctx->addr, ORed */
	__u8	payload[BPF_MAX_PAYLOAD];
};

bool bpf_has_handlers(void);
struct bpf_shared *bpf_attach_handler(int trigger_fd, int output_fd);

#endif /* RECORD_BPF_H */
