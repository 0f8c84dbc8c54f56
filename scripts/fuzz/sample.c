// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target for the perf tool's sample parser, its synthesizer and
 * the printers of synthesized events. An input is an attribute and a record.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/off_cpu.h"
#include "util/sample.h"
#include "util/synth-payload.h"
#include "util/synthetic-events.h"

struct input {
	u32 sample_type;
	u32 branch_sample_type;
	u64 regs;
	u8 read_format;
	u8 config;
	u8 record_type;
	u8 swapped:1, sample_id_all:1, defer_callchain:1, off_cpu:1;
};

static FILE *sink;

static void require(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "not true: %s\n", what);
		abort();
	}
}

/* Each record has an allocation of its exact size, so that ASan sees any overrun. */
static union perf_event *new_record(u32 type, size_t size)
{
	struct perf_event_header *header = malloc(size);

	*header = (struct perf_event_header) { .type = type, .size = size };
	return (union perf_event *)header;
}

static union perf_event *synthesize(const struct perf_sample *s, size_t max_size)
{
	const struct perf_event_attr *attr = &s->evsel->core.attr;
	size_t size = perf_event__sample_event_size(s, attr->sample_type, attr->read_format,
						    attr->branch_sample_type);
	union perf_event *event;

	require(size <= max_size && size % 8 == 0, "a copy is aligned and no larger");
	event = new_record(PERF_RECORD_SAMPLE, size);
	perf_event__synthesize_sample(event, attr->sample_type, attr->read_format,
				      attr->branch_sample_type, s);
	return event;
}

static void check_round_trip(const struct perf_sample *s, size_t size)
{
	union perf_event *first = synthesize(s, size), *second;
	struct perf_sample again;

	require(!__evsel__parse_sample(s->evsel, first, &again, false), "a copy parses");
	second = synthesize(&again, size);
	require(!memcmp(first, second, first->header.size), "a copy of a copy is the same");
	perf_sample__exit(&again);
	free(first);
	free(second);
}

static struct evsel *new_evsel(const struct input *in)
{
	struct perf_event_attr attr = {
		.type = in->off_cpu ? PERF_TYPE_SOFTWARE : PERF_TYPE_SYNTH,
		.config = in->off_cpu ? PERF_COUNT_SW_BPF_OUTPUT : in->config,
		.sample_type = in->sample_type,
		.read_format = in->read_format,
		.branch_sample_type = in->branch_sample_type,
		.sample_regs_user = in->regs,
		.sample_regs_intr = in->regs >> 32,
		.sample_id_all = in->sample_id_all,
		.defer_callchain = in->defer_callchain,
	};
	struct evsel *evsel = evsel__new(&attr);

	if (in->off_cpu)
		evsel->name = strdup(OFFCPU_EVENT);
	evsel->needs_swap = in->swapped;
	return evsel;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	verbose = -1;
	sink = fopen("/dev/null", "w");
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* The session checks the other records' own fields before they are parsed. */
	static const u32 types[] = {
		PERF_RECORD_SAMPLE, PERF_RECORD_SAMPLE, PERF_RECORD_CALLCHAIN_DEFERRED,
		PERF_RECORD_SWITCH, PERF_RECORD_KSYMBOL, PERF_RECORD_TEXT_POKE,
	};
	union perf_event *event;
	struct evlist *evlist;
	struct evsel *evsel;
	struct perf_sample s;
	struct input in;
	u64 time;

	if (size < sizeof(in) || size > UINT16_MAX)
		return 0;
	memcpy(&in, data, sizeof(in));
	size -= sizeof(in);

	event = new_record(types[in.record_type % ARRAY_SIZE(types)], sizeof(event->header) + size);
	memcpy((char *)event + sizeof(event->header), data + sizeof(in), size);
	evlist = evlist__new();
	evsel = new_evsel(&in);
	evlist__add(evlist, evsel);

	evsel__parse_sample_timestamp(evsel, event, &time);
	if (!evsel__parse_sample(evsel, event, &s)) {
		if (s.callchain)
			fwrite(s.callchain->ips, sizeof(u64), s.callchain->nr, sink);
		synth_event__fprintf_payload(in.config, &s, sink);

		/* An off-CPU sample's fields come from its payload, so it may grow. */
		if (event->header.type == PERF_RECORD_SAMPLE && !in.off_cpu)
			check_round_trip(&s, sizeof(event->header) + size);
	}

	perf_sample__exit(&s);
	evlist__put(evlist);
	free(event);
	return 0;
}
