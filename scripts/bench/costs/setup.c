// SPDX-License-Identifier: GPL-2.0-only
/*
 * The events, rings and children that a call is measured with.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/hw_breakpoint.h>

#include "setup.h"

#define RING_PAGES	32
#define NEVER		1000000000000ULL

#define SOFTWARE(name)	.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name
#define FAULTS		SOFTWARE(PAGE_FAULTS)
#define SAMPLES		.sample_period = 1, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID
#define STAT		.inherit = 1, .inherit_stat = 1
#define GROUP_READ	.read_format = PERF_FORMAT_GROUP

static const struct perf_event_attr faults = { FAULTS }, cpu_clock = { SOFTWARE(CPU_CLOCK) };

static const struct variant variants[] = {
	{ "private", { FAULTS, .sample_period = NEVER } },
	{ "private-clock", { SOFTWARE(TASK_CLOCK), .sample_period = NEVER } },
	{ "inherit", { FAULTS, .sample_period = NEVER, .inherit = 1 } },
	{ "clock", { SOFTWARE(TASK_CLOCK), .sample_period = NEVER, .inherit = 1 } },
	{ "stat", { FAULTS, STAT } },
	{ "stat-rings", { FAULTS, STAT, .sample_period = NEVER }, RING_PER_CPU },
	{ "stat-groups", { FAULTS, STAT, GROUP_READ }, RING_PER_CPU, .group = 2 },
	{ "on-exec", { FAULTS, .inherit = 1, .remove_on_exec = 1 } },
	{ "group", { FAULTS, .inherit = 1, GROUP_READ }, .group = MAX_SIZE },
	{ "on-exec-group", { FAULTS, .inherit = 1, .remove_on_exec = 1 }, .group = MAX_SIZE },
	{ "mixed-group", { FAULTS, .inherit = 1 }, .group = MAX_SIZE, .mixed = true },
	{ "redirected", { FAULTS, .inherit = 1, .sample_period = NEVER }, REDIRECTED },
	{ "sampled-stat", { FAULTS, STAT, SAMPLES }, RING_PER_CPU },
	{ "sampled-redirected", { FAULTS, .inherit = 1, SAMPLES }, REDIRECTED },
	{ "member", { SOFTWARE(TASK_CLOCK) }, .member = &faults },
	{ "member-among-peers", { FAULTS }, .member = &faults },
	{ "foreign-member", { SOFTWARE(TASK_CLOCK) }, .member = &cpu_clock },
	{ "tracepoint", { .type = PERF_TYPE_TRACEPOINT, .inherit = 1 } },
	{ "breakpoint", { .type = PERF_TYPE_BREAKPOINT, .inherit = 1, .exclude_kernel = 1,
			  .bp_type = HW_BREAKPOINT_W, .bp_len = HW_BREAKPOINT_LEN_8 } },
};

struct setup setup;

static struct perf_event_mmap_page *rings[2];
static int nr_rings, dummy = -1, leash[2];
static pthread_t children[MAX_SIZE];
static __u64 tracepoint, watched;

const struct variant *find_variant(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(variants); i++) {
		if (!strcmp(variants[i].name, name))
			return &variants[i];
	}
	errx(1, "no variant %s", name);
}

/*
 * The first event of a kind patches the kernel and waits for a grace period, as
 * does the last. These disabled ones, which no row inherits, keep that out.
 */
void hold_events(void)
{
	int fd = must(open(TRACEFS "events/syscalls/sys_enter_getppid/id", O_RDONLY));
	struct perf_event_attr attr = { FAULTS, .disabled = 1 };
	char id[16] = "";

	must(read(fd, id, sizeof(id) - 1));
	close(fd);
	tracepoint = atoi(id);

	open_event(attr, -1, -1);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = tracepoint;
	open_event(attr, -1, -1);
}

/* Groups alternate between the CPUs, as do events that are in none. */
int cpu_of(int event)
{
	return setup.variant->rings == RING_PER_CPU ? event / (setup.variant->group ?: 1) % 2 : -1;
}

int open_dummy(int cpu)
{
	return open_event((struct perf_event_attr){ SOFTWARE(DUMMY) }, cpu, -1);
}

void *map_ring(int fd, int pages)
{
	void *ring = mmap(NULL, (pages + 1) * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd, 0);

	checked(-(ring == MAP_FAILED), "mmap");
	return ring;
}

void unmap_ring(void *ring, int pages)
{
	must(munmap(ring, (pages + 1) * getpagesize()));
}

/* Returns whether there was a record. */
bool drain_rings(void)
{
	bool any = false;

	for (int i = 0; i < nr_rings; i++) {
		any |= rings[i]->data_tail != rings[i]->data_head;
		rings[i]->data_tail = rings[i]->data_head;
	}
	return any;
}

void open_events(void)
{
	const struct variant *v = setup.variant;
	int i = 0;

	setup.attr = v->attr;
	setup.attr.size = sizeof(setup.attr);
	if (v->attr.type == PERF_TYPE_TRACEPOINT)
		setup.attr.config = tracepoint;
	if (v->attr.type == PERF_TYPE_BREAKPOINT)
		setup.attr.bp_addr = (unsigned long)&watched;

	if (v->member) {
		setup.fd[i++] = open_event(faults, -1, -1);
		setup.fd[i++] = open_event(*v->member, -1, setup.fd[0]);
	}
	for (; i < setup.nr_events; i++) {
		int rank = v->group ? i % v->group : 0;

		if (v->mixed)
			setup.attr.remove_on_exec = rank % 2;
		setup.fd[i] = open_event(setup.attr, cpu_of(i), rank ? setup.fd[i - rank] : -1);
	}
}

void close_events(void)
{
	while (nr_rings)
		unmap_ring(rings[--nr_rings], RING_PAGES);
	for (int i = setup.nr_events - 1; i >= 0; i--) {
		if (setup.fd[i] >= 0)
			must(close(setup.fd[i]));
	}
}

static void attach_rings(void)
{
	int owner[2] = { -1, -1 };

	if (setup.variant->rings == REDIRECTED) {
		/* An inherited event for any CPU cannot be mapped itself. */
		dummy = open_dummy(-1);
		owner[0] = dummy;
		rings[nr_rings++] = map_ring(dummy, RING_PAGES);
	}
	for (int i = 0; i < setup.nr_events; i++) {
		int *fd = &owner[cpu_of(i) == 1];

		if (*fd >= 0) {
			must(ioctl(setup.fd[i], PERF_EVENT_IOC_SET_OUTPUT, *fd));
		} else {
			*fd = setup.fd[i];
			rings[nr_rings++] = map_ring(*fd, RING_PAGES);
		}
	}
}

static void *child(void *unused)
{
	char byte;

	must(read(leash[0], &byte, 1));
	return NULL;
}

void set_up(void)
{
	pthread_attr_t attr;

	open_events();
	if (setup.variant->rings)
		attach_rings();

	must(pipe(leash));
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&attr, 0);
	for (int i = 0; i < setup.nr_children; i++) {
		errno = pthread_create(&children[i], &attr, child, NULL);
		checked(-errno, "pthread_create");
	}
	/* Let them fall asleep. */
	sched_yield();
}

void tear_down(void)
{
	close(leash[1]);
	for (int i = 0; i < setup.nr_children; i++)
		pthread_join(children[i], NULL);
	close(leash[0]);
	close_events();
	close(dummy);
	dummy = -1;
}
