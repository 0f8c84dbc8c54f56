// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read the events and their rings, and print the facts:
 *
 *	SEED KEY VALUE TOLERANCE [ROW LOW HIGH]...
 *
 * A fact that is not printed is exactly 0.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "rules.h"

#define PAGE		4096
#define MAX_WORDS	128

static const char *const quantity_names[NR_QUANTITIES] = {
	"read-size", "count", "enabled", "running", "lost",
	"hung-up", "signals", "lost-in-records", "throttles", "side-band", "wrong-ids",
	"samples", "from-original", "periods", "sampled-count", "sampled-enabled", "reads",
	"read-count",
};

struct tally tallies[MAX_EVENTS];
static struct perf_event_mmap_page *rings[MAX_EVENTS];
static __u64 ids[MAX_EVENTS];

struct values {
	long	count, enabled, running, lost;
};

static size_t map_size(int nr)
{
	return (1 + run->script.events[nr].pages) * PAGE;
}

long map_ring(int nr)
{
	void *ring = mmap(NULL, map_size(nr), PROT_READ | PROT_WRITE, MAP_SHARED,
			  run->ring_fds[nr], 0);

	if (ring == MAP_FAILED)
		return -1;
	rings[nr] = ring;

	return 0;
}

void unmap_ring(int nr)
{
	if (rings[nr])
		munmap(rings[nr], map_size(nr));
	rings[nr] = NULL;
}

/* The values of event @nr in a struct read_format. */
static struct values parse_values(int nr, const __u64 *word, const __u64 *end)
{
	struct values values = { .enabled = word[1], .running = word[2] };

	if (!(run->script.events[nr].attr.read_format & PERF_FORMAT_GROUP)) {
		values.count = word[0];
		values.lost = word[4];
		return values;
	}

	for (word += 3; word + 3 <= end; word += 3) {
		if (word[1] == ids[nr]) {
			values.count = word[0];
			values.lost = word[2];
		}
	}

	return values;
}

static int task_of(__u64 pid_and_tid)
{
	for (int task = 0; task < MAX_TASKS; task++) {
		if (run->tids[task] == (int)(pid_and_tid >> 32))
			return task;
	}

	return OBSERVER;
}

static void tally_sample(int nr, const __u64 *word, const __u64 *end)
{
	__u64 type = run->script.events[nr].attr.sample_type;
	struct tally *tally = &tallies[nr];
	int task = task_of(word[0]);

	tally->of[SAMPLES][task]++;
	tally->of[WRONG_IDS][OBSERVER] += word[1] != ids[nr];
	tally->of[FROM_ORIGINAL][task] += word[1] == word[2];
	word += 3;

	if (type & PERF_SAMPLE_PERIOD)
		tally->of[PERIODS][task] += *word++;
	if (type & PERF_SAMPLE_READ) {
		struct values values = parse_values(nr, word, end);

		tally->of[SAMPLED_COUNT][task] = values.count;
		tally->of[SAMPLED_ENABLED][task] = values.enabled;
	}
}

static void tally_record(int nr, __u32 type, const __u64 *word, const __u64 *end)
{
	struct tally *tally = &tallies[nr];

	if (type == PERF_RECORD_SAMPLE) {
		tally_sample(nr, word, end);
	} else if (type == PERF_RECORD_READ) {
		tally->of[READS][task_of(word[0])]++;
		tally->of[READ_COUNT][task_of(word[0])] += parse_values(nr, word + 1, end).count;
	} else if (type == PERF_RECORD_LOST) {
		tally->of[LOST_IN_RECORDS][OBSERVER] += word[1];
	} else if (type == PERF_RECORD_THROTTLE) {
		tally->of[THROTTLES][OBSERVER]++;
	} else if (type != PERF_RECORD_UNTHROTTLE) {
		tally->of[SIDE_BAND][OBSERVER]++;
	}
}

static void drain(int nr)
{
	struct perf_event_mmap_page *ring = rings[nr];
	const __u64 *data = (void *)ring + PAGE;
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	__u64 words[MAX_WORDS], mask = ring->data_size / 8 - 1;
	struct perf_event_header header;

	for (__u64 at = ring->data_tail; at != head; at += header.size) {
		memcpy(&header, &data[at / 8 & mask], sizeof(header));
		if (header.size < 8 || header.size % 8 || header.size > sizeof(words) ||
		    header.size > head - at)
			errx(1, "e%d has a record of %u bytes", nr, header.size);

		for (int i = 0; i < header.size / 8; i++)
			words[i] = data[(at / 8 + i) & mask];
		tally_record(nr, header.type, words + 1, words + header.size / 8);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

static void read_event(int nr)
{
	struct pollfd poller = { .fd = run->fds[nr] };
	struct tally *tally = &tallies[nr];
	__u64 words[MAX_WORDS] = {};
	struct values values;
	sigset_t signals;
	long size;

	if (ioctl(run->fds[nr], PERF_EVENT_IOC_ID, &ids[nr]))
		err(1, "the id of e%d", nr);

	size = read(run->fds[nr], words, sizeof(words));
	tally->of[READ_SIZE][OBSERVER] = size < 0 ? -errno : size;
	values = parse_values(nr, words, words + (size < 0 ? 0 : size / 8));
	tally->of[COUNT][OBSERVER] = values.count;
	tally->of[ENABLED][OBSERVER] = values.enabled;
	tally->of[RUNNING][OBSERVER] = values.running;
	tally->of[LOST][OBSERVER] = values.lost;
	tally->of[HUNG_UP][OBSERVER] = poll(&poller, 1, 0);

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN + nr);
	while (sigtimedwait(&signals, NULL, &(struct timespec){}) > 0)
		tally->of[SIGNALS][OBSERVER]++;

	if (rings[nr])
		drain(nr);
}

static void print_fact(int nr, enum quantity quantity, int task)
{
	long value = tallies[nr].of[quantity][task], margin = tolerance(nr, quantity, task);
	const char *rules = allowances(nr, quantity, task);

	if (!value && !margin && !*rules)
		return;

	printf("%lu s%d.e%d.%s.%s", run->script.seed, run->step, nr,
	       run->script.events[nr].source->name, quantity_names[quantity]);
	if (quantity >= SAMPLES)
		printf(".t%d", task);
	printf(" %ld %ld%s\n", value, margin, rules);
}

static void print_event(int nr)
{
	for (enum quantity quantity = 0; quantity < NR_QUANTITIES; quantity++) {
		int tasks = quantity >= SAMPLES ? run->script.nr_tasks : 1;

		for (int task = 0; task < tasks && is_comparable(nr, quantity); task++)
			print_fact(nr, quantity, task);
	}
}

void observe(void)
{
	const struct script *script = &run->script;
	static int next;

	for (int nr = 0; nr < script->nr_events; nr++) {
		if (run->fds[nr] >= 0)
			read_event(nr);
	}

	for (; next < run->step; next++) {
		enum op op = script->steps[next].op;

		note_step(next);
		if (op >= OP_OPEN && op != OP_OBSERVE)
			printf("%lu s%d.%s %ld 0\n", script->seed, next, op_names[op],
			       run->results[next]);
	}

	for (int nr = 0; nr < script->nr_events; nr++) {
		if (run->fds[nr] >= 0)
			print_event(nr);
	}

	for (int task = 0; task < script->nr_tasks; task++) {
		if (run->traps[task])
			printf("%lu s%d.traps.t%d %d 0\n", script->seed, run->step, task,
			       run->traps[task]);
	}
	note_observation();
}
