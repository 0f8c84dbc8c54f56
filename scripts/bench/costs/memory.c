// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory/ rows: all that the kernel allocates for the first user of a kind,
 * divided by the CPUs. The allocators' tracepoints give it to the byte.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "costs.h"

#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"
#define ROUNDS		5

static const struct user {
	const char *name;
	bool map, event;
	__u64 sample_type;
} users[] = {
	{ "plain-event", .event = true },
	{ "stack-map", .map = true },
	{ "callchains", .event = true, .sample_type = PERF_SAMPLE_CALLCHAIN },
	{ "both", .map = true, .event = true, .sample_type = PERF_SAMPLE_CALLCHAIN },
}, *user;

static const int depths[] = { PERF_MAX_STACK_DEPTH, 1024, 8192 };
static int depth;

static void set(const char *path, int value)
{
	int fd = must(open(path, O_WRONLY | O_TRUNC));

	/* The limit is busy until the buffers' last user is gone, which takes a map a while. */
	for (int tries = 0; dprintf(fd, "%d\n", value) < 0; tries++) {
		if (errno != EBUSY || tries == 100)
			err(1, "%s", path);
		usleep(20000);
	}
	close(fd);
}

static long traced_bytes(void)
{
	FILE *trace = fopen(TRACEFS "trace", "r");
	long page = getpagesize(), bytes = 0, compound = 0;
	char line[1024];

	if (!trace)
		err(1, TRACEFS "trace");
	while (fgets(line, sizeof(line), trace)) {
		char *order = strstr(line, " order="), *object = strstr(line, " bytes_alloc=");
		long size = object ? atol(strchr(object, '=') + 1) : 0;

		if (order)
			size = page << atoi(strchr(order, '=') + 1);

		if (order && strstr(line, "__GFP_COMP")) {
			/* A slab, whose objects count, or the pages of the next line. */
			compound = size;
		} else if (strstr(line, " kmalloc: ") && size > 2 * page) {
			/* Too large for a slab. Such a call is traced twice. */
			bytes += compound;
			compound = 0;
		} else {
			bytes += size;
		}
	}
	fclose(trace);
	if (!bytes)
		errx(1, "no allocation was traced");
	return bytes;
}

static long allocated(void)
{
	static union bpf_attr stack_map = {
		.map_type = BPF_MAP_TYPE_STACK_TRACE, .key_size = 4, .value_size = 8,
		.max_entries = 1,
	};
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1, .sample_type = user->sample_type,
	};
	int on = must(open(TRACEFS "tracing_on", O_WRONLY)), map, event;

	set(MAX_STACK, depth);
	set(TRACEFS "trace", 0);
	must(write(on, "1", 1));
	map = user->map ? bpf(BPF_MAP_CREATE, &stack_map) : -1;
	event = user->event ? open_event(attr, -1, -1) : -1;
	must(write(on, "0", 1));
	close(on);
	close(map);
	close(event);
	return traced_bytes();
}

static void trace_allocators(bool on)
{
	set(TRACEFS "events/kmem/kmalloc/enable", on);
	set(TRACEFS "events/kmem/kmem_cache_alloc/enable", on);
	set(TRACEFS "events/kmem/mm_page_alloc/enable", on);
	set(TRACEFS "events/percpu/percpu_alloc_percpu/enable", on);
}

static void measure(const char *name)
{
	long least = LONG_MAX;

	set(TRACEFS "tracing_on", 0);
	set(TRACEFS "set_event_pid", getpid());
	trace_allocators(true);
	/* Now and then, an allocator takes something for itself. */
	for (int round = 0; round < ROUNDS; round++) {
		long bytes = allocated();

		if (bytes < least)
			least = bytes;
	}
	trace_allocators(false);
	set(MAX_STACK, PERF_MAX_STACK_DEPTH);
	printf("memory/%s %ld\n", name, least / sysconf(_SC_NPROCESSORS_ONLN));
}

void memory_rows(void)
{
	char name[64];

	for (user = users; user < users + ARRAY_SIZE(users); user++) {
		for (int i = 0; i < ARRAY_SIZE(depths); i++) {
			depth = depths[i];
			snprintf(name, sizeof(name), "%s/%d-frames", user->name, depth);
			if (wanted("memory", name))
				run_row(name, measure);
		}
	}
}
