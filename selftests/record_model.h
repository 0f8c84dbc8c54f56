/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_MODEL_H
#define RECORD_MODEL_H

#include "record_event.h"
#include "record_workload.h"

/* The lengths in the sample of a page fault on the fake stack. */
struct sample_shape {
	__u64	size, nr_ips, stack_size;
};

struct sample_shape model_shape(const struct event *event, unsigned int depth);
unsigned int model_lost_size(const struct event *event);

/* These set @rec->error if the record is not what the burst must give. */
void model_check_ids(struct record *rec, const struct event *event, const struct burst *burst);
void model_check_members(struct record *rec, const struct event *event);
void model_check_callchain(struct record *rec, __u64 nr_ips);
void model_check_sample(struct record *rec, const struct event *event,
			const struct burst *burst, unsigned int fault);

#endif /* RECORD_MODEL_H */
