// SPDX-License-Identifier: GPL-2.0-only
/*
 * Listeners that are perf events, and the check of what their rings hold.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stacks.h"

/* As perf record has them. */
#define RING_SIZE	(512 << 10)
#define TYPE_G		(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
#ifdef __x86_64__
#define USER_REGS	0xff0fffULL
#define SP_INDEX	7
#define HAS_EPOLL	true
#else
#define USER_REGS	0x1ffffffffULL
#define SP_INDEX	31
#define HAS_EPOLL	false	/* in the arm64 flavour, whose wakeups so find no one */
#endif

/* Checks the words after a sample's header. */
typedef bool check_fn(const __u64 *words);

static struct perf_event_mmap_page *rings[MAX_EVENTS];
static int nr_rings, file;

static int open_event(struct perf_event_attr attr, bool whole_cpu)
{
	attr.size = sizeof(attr);
	attr.sample_id_all = 1;
	return must(syscall(__NR_perf_event_open, &attr, whole_cpu ? -1 : 0, 0, -1, 0));
}

static void map_ring(int event)
{
	size_t size = PAGE + (row->clock ? 4 : 1) * RING_SIZE;

	rings[nr_rings++] = (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
					      event, 0));
}

static __u64 tracepoint_id(void)
{
	char path[128];
	FILE *stream;
	__u64 id;

	snprintf(path, sizeof(path), TRACEFS "events/%s/id", row->tracepoint);
	stream = fopen(path, "r");
	if (!stream || fscanf(stream, "%llu", &id) != 1)
		fail("no such tracepoint");
	fclose(stream);
	return id;
}

/* An event for what the row's load causes, which is enabled for each batch. */
int open_source(struct perf_event_attr attr)
{
	attr.type = row->tracepoint ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
	attr.config = row->tracepoint ? tracepoint_id() :
		      row->clock ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
	attr.sample_period = row->clock ? CLOCK_NS : 1;
	attr.disabled = 1;

	switched[nr_switched] = open_event(attr, row->load == SWITCHES || row->long_run);
	return switched[nr_switched++];
}

static void open_samplers(struct perf_event_attr attr)
{
	attr.sample_type |= TYPE_G | (row->tracepoint ? PERF_SAMPLE_CPU | PERF_SAMPLE_RAW : 0);
	for (int i = 0; i < (row->events ?: 1); i++)
		map_ring(open_source(attr));
}

/* Pass the ring's new bytes to write(), in at most two pieces. */
static void save_ring(struct perf_event_mmap_page *ring)
{
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;

	while (tail != head) {
		__u64 offset = tail % ring->data_size, size = ring->data_size - offset;

		tail += must(write(file, (char *)ring + PAGE + offset,
				   size < head - tail ? size : head - tail));
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

/* Count the records that pass @check, after sending all of them through the file. */
static long count_records(check_fn *check)
{
	static __u64 words[8192];
	struct perf_event_header header;
	long nr = 0;

	for (int i = 0; i < nr_rings; i++)
		save_ring(rings[i]);

	must(lseek(file, 0, SEEK_SET));
	while (must(read(file, &header, sizeof(header)))) {
		if (header.type != PERF_RECORD_SAMPLE)
			fail("a record was lost or throttled");
		must(read(file, words, header.size - sizeof(header)));
		nr += check(words);
	}
	must(ftruncate(file, 0));
	must(lseek(file, 0, SEEK_SET));

	return nr / nr_rings;
}

static void open_file(void)
{
	file = must(open("/tmp", O_TMPFILE | O_RDWR, 0600));
}

static long kernel_frames;

/* Returns the marker of the user frames, or else *@end, which is set to the end of the chain. */
static const __u64 *skip_kernel_frames(const __u64 *words, const __u64 **end)
{
	const __u64 *nr = words + (row->tracepoint ? 5 : 4), *ip = nr + 1;

	*end = ip + *nr;
	for (; ip < *end && *ip != PERF_CONTEXT_USER; ip++)
		kernel_frames += *ip != PERF_CONTEXT_KERNEL;
	return ip;
}

static bool check_chain(const __u64 *words)
{
	const __u64 *end, *marker = skip_kernel_frames(words, &end);

	return marker < end && is_user_stack(marker + 1, end - marker - 1);
}

static bool check_dump(const __u64 *words)
{
	const __u64 *raw, *regs, *size;
	__u64 stack_left, copied;

	skip_kernel_frames(words, &raw);
	regs = raw + (sizeof(__u32) + *(__u32 *)raw) / sizeof(*raw) + 1;
	size = regs + __builtin_popcountll(USER_REGS);
	stack_left = (__u64)stack_top - regs[SP_INDEX];
	if (*size != DUMP_SIZE)
		return false;

	/* arm64's copy can stop a little short of a fault. */
	copied = size[1 + DUMP_SIZE / sizeof(*size)];
	return row->short_stack ? copied < DUMP_SIZE && stack_left - copied <= 128 :
				  copied == DUMP_SIZE;
}

static long collect(check_fn *check)
{
	long nr;

	kernel_frames = 0;
	nr = count_records(check);
	/* A kernel chain that ends early would look cheap. */
	if (row->kernel && kernel_frames < 3 * nr * nr_rings)
		fail("the kernel's frames are missing");
	return nr;
}

static void attach_samples(void)
{
	open_file();
	open_samplers((struct perf_event_attr){ });
}

static long collect_samples(void)
{
	return collect(check_chain);
}

const struct listener samples = { attach_samples, collect_samples };

static void *keep_saving(void *unused)
{
	struct pollfd ready = { .fd = switched[0], .events = POLLIN };

	while (must(poll(&ready, 1, -1)))
		save_ring(rings[0]);
	return NULL;
}

/* With a reader that preempts the load when the ring is half full. */
static void attach_saver(void)
{
	pthread_t thread;

	attach_samples();
	if (pthread_create(&thread, NULL, keep_saving, NULL) ||
	    pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ 2 }))
		fail("cannot start the reader");
}

const struct listener saved_samples = { attach_saver, collect_samples };

/* What perf record --call-graph dwarf asks for. */
static void attach_dumps(void)
{
	open_file();
	open_samplers((struct perf_event_attr){
		.sample_type		= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user	= USER_REGS,
		.sample_stack_user	= DUMP_SIZE,
		.exclude_callchain_user	= 1,
	});
}

static long collect_dumps(void)
{
	return collect(check_dump);
}

const struct listener dumps = { attach_dumps, collect_dumps };

/* The event for a BPF program's output, watched as libbpf's perf buffer does. */
int open_output(void)
{
	struct epoll_event watch = { .events = EPOLLIN };
	int event = open_event((struct perf_event_attr){
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_RAW,
		.wakeup_events	= row->wakeups,
	}, true);

	open_file();
	map_ring(event);

	if (HAS_EPOLL)
		must(epoll_ctl(must(epoll_create1(0)), EPOLL_CTL_ADD, event, &watch));
	return event;
}

static bool check_output(const __u64 *words)
{
	static __u64 ips[MAX_FRAMES];
	const __u32 *size = (const __u32 *)words;

	memcpy(ips, size + 1, sizeof(ips));
	return is_user_stack(ips, *size / sizeof(*ips));
}

long collect_output(void)
{
	return count_records(check_output);
}
