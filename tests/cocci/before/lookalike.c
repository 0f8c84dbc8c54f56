// SPDX-License-Identifier: GPL-2.0-only
/* The same member names in other structures, and sound uses of a sample. */
#include <linux/perf_event.h>

#define TOY_SAMPLE_REPORT 1

struct toy_stream {
	u64 sample_flags, dyn_size, addr;
};

void stream(struct perf_event *event, struct toy_stream *data)
{
	struct toy_stream other = {};

	data->sample_flags |= TOY_SAMPLE_REPORT;
	data->dyn_size += 8;

	if (data->sample_flags & TOY_SAMPLE_REPORT) {
		other.addr = 1;
		other.sample_flags |= PERF_SAMPLE_ADDR;
	}
}

u64 converted(struct perf_event *event, struct perf_sample_data *data)
{
	data->period = event->hw.last_period;
	if (!perf_sample_has(data, PERF_SAMPLE_ADDR)) {
		perf_sample_save_addr(data, 1);
	}
	return data->addr;
}
