// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keep the samples that have an ip and an address on an odd page. Like the perf
 * tool's filter, it finds sample_flags by name and keeps nothing without it.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* Not the kernel's order, so that these offsets are no use unless relocated. */
struct perf_sample_data {
	__u64 addr;
	__u64 sample_flags;
} __attribute__((preserve_access_index));

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
} __attribute__((preserve_access_index));

SEC("perf_event")
int filter(void *ctx)
{
	struct bpf_perf_event_data_kern *kernel_ctx = ctx;
	struct perf_sample_data *data = BPF_CORE_READ(kernel_ctx, data);

	if (!bpf_core_field_exists(data->sample_flags))
		return 0;
	if (!(BPF_CORE_READ(data, sample_flags) & PERF_SAMPLE_IP))
		return 0;
	return BPF_CORE_READ(data, addr) / 4096 % 2;
}

char program_license[] SEC("license") = "GPL";
