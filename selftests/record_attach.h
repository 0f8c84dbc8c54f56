/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Glue between the harness and the BPF overflow handler.
 */
#ifndef RECORD_ATTACH_H
#define RECORD_ATTACH_H

#include "record_bpf.h"
#include "record_harness.h"

static inline struct bpf_shared *attach_handler(struct __test_metadata *_metadata,
						struct event *trigger, struct event *output)
{
	struct bpf_shared *shared = bpf_attach_handler(trigger->fd, output ? output->fd : -1);
	int error = shared ? 0 : errno;

	if (error == EPERM)
		SKIP_TEST("needs root to load a BPF program");
	if (error && !bpf_has_handlers())
		SKIP_TEST("needs CONFIG_BPF_EVENTS");
	ASSERT_EQ(0, error)
		TH_LOG("cannot attach the BPF program: %s", strerror(error));

	/* No byte is zero, so none can pass for padding. */
	for (int i = 0; i < BPF_MAX_PAYLOAD; i++)
		shared->payload[i] = 1 + i % 251;

	return shared;
}

#endif /* RECORD_ATTACH_H */
