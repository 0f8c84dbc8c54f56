// SPDX-License-Identifier: GPL-2.0-only
/*
 * Print every word of the records and reads of one fixed workload, as lines of
 * "CASE KIND WORD...". Only times and physical addresses are masked. Run it in a
 * fresh one-CPU guest with norandmaps, so that the rest repeats.
 */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record_event.h"
#include "record_workload.h"

#define ID_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRACEPOINT_ID	"/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id"

/* ax, cx, dx, bp, sp, ip, cs and ss: the others hold what the C library left. */
#define KNOWN_REGS	0xdcd

static char name[64];
static __u64 start_time;

static void print_word(__u64 word, const struct record *rec)
{
	if (word && (word == rec->time || word == rec->read.time_enabled ||
		     word == rec->read.time_running ||
		     (word >= start_time && word <= now_ns(CLOCK_REALTIME))))
		printf(" TIME");
	else if (word && word == rec->phys_addr)
		printf(" PHYS");
	else
		printf(" %llx", word);
}

static void print_records(struct event *event)
{
	const __u64 *ring = (void *)event->page + event->page->data_offset;
	struct record rec;

	while (event_next(event, &rec)) {
		if (rec.error[0])
			errx(1, "%s: %s", name, rec.error);

		printf("%s record-%u", name, rec.header.type);
		for (unsigned long at = event->pos - rec.header.size; at != event->pos; at += 8)
			print_word(ring[at % event->ring_size / 8], &rec);
		putchar('\n');
	}
}

static void print_read(struct event *event)
{
	__u64 words[64];
	ssize_t size = read(event->fd, words, sizeof(words));
	struct record rec;

	if (size <= 0)
		err(1, "%s: read", name);
	record_parse_read(&rec, event->attr.read_format, words, size);

	printf("%s read", name);
	for (int i = 0; i < size / 8; i++)
		print_word(words[i], &rec);
	putchar('\n');
}

static struct perf_event_attr software(__u64 config, __u64 fields)
{
	return (struct perf_event_attr) {
		.type			= PERF_TYPE_SOFTWARE,
		.config			= config,
		.sample_period		= 1,
		.sample_type		= fields,
		.disabled		= 1,
		.exclude_kernel		= 1,
		.sample_id_all		= 1,
		.sample_regs_user	= KNOWN_REGS,
		.sample_regs_intr	= KNOWN_REGS,
		.sample_stack_user	= 64,
		.branch_sample_type	= fields & PERF_SAMPLE_BRANCH_STACK ?
					  PERF_SAMPLE_BRANCH_ANY : 0,
	};
}

static struct event *open_mapped(const struct perf_event_attr *attr, size_t size)
{
	struct event *event = event_open(attr, 0, 0, NULL);

	if (!event)
		printf("%s refused: %d\n", name, errno);
	else if (event_map(event, size, false))
		err(1, "%s: mmap", name);

	return event;
}

static void sample_faults(struct perf_event_attr attr, int siblings)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};
	struct event *event = open_mapped(&attr, 256 << 10);
	struct burst burst = { .faults = 2, .depth = 5 };

	if (!event)
		return;
	while (siblings--)
		event_open(&dummy, 0, 0, event);

	burst_run(&burst);
	print_records(event);
	print_read(event);
	events_close();
}

static void samples(void)
{
	const __u64 all = (PERF_SAMPLE_MAX - 1) & ~(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT);
	struct perf_event_attr attr;

	for (__u64 field = 1; field < PERF_SAMPLE_MAX; field <<= 1) {
		sprintf(name, "field/%#llx", field);
		sample_faults(software(PERF_COUNT_SW_PAGE_FAULTS, field), 0);
	}

	for (int i = 0; i < 256; i++) {
		attr = software(PERF_COUNT_SW_PAGE_FAULTS, i < 32 ? all : lrand48() & all);
		attr.read_format = i % PERF_FORMAT_MAX;
		attr.write_backward = i % 3 == 0;
		sprintf(name, "mix/%d/%#llx", i, attr.sample_type);
		sample_faults(attr, i % 5);
	}

	/* The base shortens this dump soundly, and readers know its length. */
	sprintf(name, "full-stack");
	attr = software(PERF_COUNT_SW_PAGE_FAULTS, ID_FIELDS | PERF_SAMPLE_STACK_USER);
	attr.sample_stack_user = RECORD_MAX_SIZE;
	sample_faults(attr, 0);
}

static void tracepoint(void)
{
	struct perf_event_attr attr = software(0, ID_FIELDS | PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
	FILE *file = fopen(TRACEPOINT_ID, "r");
	struct event *event;

	if (!file || fscanf(file, "%llu", &attr.config) != 1)
		err(1, TRACEPOINT_ID);
	fclose(file);

	sprintf(name, "tracepoint");
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.exclude_kernel = 0;
	event = open_mapped(&attr, 0);
	events_switch(true);
	syscall(__NR_getppid);
	events_switch(false);
	print_records(event);
	events_close();
}

/* Overflow a ring of one page, so that records also cross its end. */
static void lost(__u64 fields)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_PAGE_FAULTS,
					       fields | PERF_SAMPLE_STACK_USER);
	struct burst burst = { .faults = BURST_MAX_FAULTS };
	struct event *event;

	sprintf(name, "%s/%#llx", __func__, fields);
	attr.read_format = PERF_FORMAT_LOST;
	event = open_mapped(&attr, 0);
	for (int i = 0; i < 2; i++) {
		burst_run(&burst);
		print_records(event);
		print_read(event);
	}
	events_close();
}

/* Use up process ids, so that the next one is @pid whatever ran before. */
static void skip_to_pid(pid_t pid)
{
	pid_t child;

	do {
		child = vfork();
		if (!child)
			_exit(0);
	} while (waitpid(child, NULL, 0) > 0 && child < pid - 1);
}

static int child_work(void *unused)
{
	return prctl(PR_SET_NAME, "child");
}

static void side_band(__u64 fields, int n)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_DUMMY, fields);
	struct event *event;
	void *map;

	skip_to_pid(1010 + 10 * n);
	sprintf(name, "side-band/%#llx", fields);
	attr.sample_id_all = fields != 0;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_REALTIME;
	attr.read_format = n % PERF_FORMAT_MAX;
	attr.mmap2 = n % 2;
	attr.mmap = 1;
	attr.comm = 1;
	attr.task = 1;
	attr.namespaces = 1;
	attr.inherit = 1;
	attr.inherit_stat = 1;
	event = open_mapped(&attr, 0);

	/* This one stays behind, so the child cannot swap events with us. */
	attr = software(PERF_COUNT_SW_DUMMY, 0);
	event_open(&attr, 0, 0, NULL);

	events_switch(true);
	map = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	run_in_child(child_work, NULL);
	events_switch(false);
	munmap(map, 4096);
	print_records(event);
	events_close();

	attr = software(PERF_COUNT_SW_DUMMY, fields);
	attr.context_switch = 1;
	event = open_mapped(&attr, 0);
	events_switch(true);
	usleep(20000);
	events_switch(false);
	print_records(event);
	events_close();
}

int main(void)
{
	__u64 fields = 0;
	int n = 0;

	/* Nothing may preempt the workload, as that would add records. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		err(1, "SCHED_FIFO");

	skip_to_pid(1000);
	if (fork())
		return wait(&n) < 0 || n;

	start_time = now_ns(CLOCK_REALTIME);
	samples();
	tracepoint();

	/* Each subset of the id trailer. */
	do {
		side_band(fields, n++);
		if (n % 8 == 0)
			lost(fields);
		fields = (fields - ID_FIELDS) & ID_FIELDS;
	} while (fields);

	return 0;
}
