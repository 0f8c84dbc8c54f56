// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel writes a reference before each sample. An interrupt's pair can come between
 * the two, so the references that wait for their samples form a stack.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "judge.h"
#include "record_sysctl.h"

#define RING_SIZE	(32 << 20)
#define MAX_WAITING	8
#define MAX_FDS		1024
#define RECORD_WORDS	(RECORD_MAX_SIZE / 8)

static const char *const seen_names[NR_SEEN] = {
	[SEEN_TASK]		= "in a task",
	[SEEN_SOFTIRQ]		= "in a softirq",
	[SEEN_HARDIRQ]		= "in an interrupt",
	[SEEN_NMI]		= "in an NMI or a trap that counts as one",
	[SEEN_KTHREAD]		= "of a kernel thread",
	[SEEN_USER_MODE]	= "from user mode",
	[SEEN_OTHER_TASK]	= "for another task",
	[SEEN_ACCESS_OPEN]	= "from inside an access to user memory",
	[SEEN_IRQ_STACK]	= "on the interrupt stack",
	[SEEN_EXCEPTION_STACK]	= "on an exception stack",
	[SEEN_KERNEL_REGS]	= "through interrupted kernel code",
	[SEEN_MODULE]		= "through a module",
	[SEEN_BPF]		= "through JITed BPF",
	[SEEN_FTRACE_TRAMPOLINE] = "through a trampoline of ftrace",
	[SEEN_KRETPROBE]	= "through a kretprobe",
	[SEEN_GRAPH]		= "through the function-graph tracer",
	[SEEN_NOT_TEXT]		= "that end at a bad return address",
	[SEEN_COMPAT]		= "of a 32-bit task",
	[SEEN_UPROBE]		= "from a uprobe at a function's entry",
	[SEEN_URETPROBE]	= "through a uretprobe",
};

static struct event *ring;
static __u64 waiting[MAX_WAITING][RECORD_WORDS];
static unsigned int nr_waiting;
static long max_contexts;
static unsigned long nr_chains, nr_frames, nr_dumps, nr_seen[NR_SEEN], nr_samples[MAX_FDS];

void fail(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	printf("# ");
	vprintf(fmt, args);
	printf("\n");
	va_end(args);
	exit(KSFT_FAIL);
}

void need(bool holds, const char *what)
{
	if (!holds)
		fail("%s: %s", what, strerror(errno));
}

void show_frames(const char *label, const __u64 *ips, __u64 nr)
{
	printf("# %s:", label);
	for (__u64 i = 0; i < nr; i++)
		printf(" %llx(%s)", ips[i], ips[i] < PERF_CONTEXT_MAX ? symbol_of(ips[i]) : "");
	printf("\n");
}

struct event *watch(struct perf_event_attr attr, pid_t pid)
{
	struct event *event;

	if (!ring) {
		ring = event_open(&(struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		}, -1, 0, NULL);
		need(ring && !event_map(ring, RING_SIZE, false), "the ring");
		max_contexts = read_number(MAX_CONTEXTS_PATH);
	}

	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR;
	attr.sample_period = attr.sample_period ?: 1;
	attr.sample_max_stack = attr.sample_max_stack ?: max_stack_get();
	attr.disabled = 1;
	event = event_open(&attr, pid, 0, NULL);
	need(event && event->fd < MAX_FDS, "perf_event_open");
	nr_samples[event->fd] = 0;
	need(!ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd), "joining the ring");

	return event;
}

void unwatch_all(void)
{
	while (ring && ring->next)
		event_close(ring->next);
}

/* A callchain as the ABI cuts it. */
struct cut {
	__u64		ips[2 * WALKS_MAX_FRAMES];
	unsigned int	nr, frames_left, contexts_left;
};

static bool add_context(struct cut *cut, __u64 context, const __u64 *ips, __u32 nr)
{
	if (!cut->contexts_left)
		return false;

	cut->contexts_left--;
	cut->ips[cut->nr++] = context;
	for (__u32 i = 0; i < nr && cut->frames_left; i++, cut->frames_left--)
		cut->ips[cut->nr++] = ips[i];

	return true;
}

static bool is_deferred(const struct chain *chain)
{
	const struct record *sample = chain->sample;

	return attr_defers_callchains(&chain->event->attr) && sample->nr_ips >= 2 &&
	       sample->ips[sample->nr_ips - 2] == PERF_CONTEXT_USER_DEFERRED;
}

static void judge_callchain(const struct chain *chain)
{
	const struct perf_event_attr *attr = &chain->event->attr;
	const struct walks_reference *ref = chain->ref;
	const struct record *sample = chain->sample;
	static struct cut cut;

	cut.nr = 0;
	cut.frames_left = attr->sample_max_stack;
	cut.contexts_left = max_contexts;
	if (!attr->exclude_callchain_kernel && !(ref->seen & SEEN(USER_MODE)))
		add_context(&cut, PERF_CONTEXT_KERNEL, chain->kernel, ref->nr_kernel);
	if (!attr->exclude_callchain_user && ref->nr_user && !(ref->seen & SEEN(OTHER_TASK))) {
		if (!is_deferred(chain))
			add_context(&cut, PERF_CONTEXT_USER, chain->user, ref->nr_user);
		else if (add_context(&cut, PERF_CONTEXT_USER_DEFERRED, NULL, 0))
			cut.ips[cut.nr++] = sample->ips[sample->nr_ips - 1];
	}

	if (cut.nr != sample->nr_ips || memcmp(cut.ips, sample->ips, cut.nr * 8)) {
		show_frames("reference", cut.ips, cut.nr);
		show_frames("sample", sample->ips, sample->nr_ips);
		fail("the callchain differs (event %u:%llu, max_stack %u, address %#llx)",
		     attr->type, attr->config, attr->sample_max_stack, sample->addr);
	}
	nr_frames += cut.nr;
}

static void judge_dump(const struct chain *chain)
{
	const struct record *sample = chain->sample;
	__u32 size = chain->ref->nr_bytes;

	if (sample->stack_dyn_size != size)
		fail("the dump has %llu bytes, its reference %u", sample->stack_dyn_size, size);
	if (size && memcmp(sample->stack, chain->user + chain->ref->nr_user, size))
		fail("the dump of %u bytes differs", size);
	nr_dumps++;
}

static const struct event *event_with(__u64 id)
{
	for (const struct event *event = ring; event; event = event->next) {
		if (event->id == id)
			return event;
	}
	fail("a sample of the unknown event %llu", id);
}

static void judge_sample(const __u64 *words, void (*tally)(const struct chain *chain))
{
	struct record sample;
	struct chain chain = { .event = event_with(words[1]), .sample = &sample };
	const struct perf_event_attr *attr = &chain.event->attr;

	record_parse(&sample, attr, words);
	if (sample.error[0])
		fail("%s", sample.error);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT) {
		keep_answers(chain.event, &sample);
		return;
	}

	chain.ref = nr_waiting ? (void *)waiting[--nr_waiting] : NULL;
	if (!chain.ref || chain.ref->id != chain.event->id)
		fail("a sample has no reference");
	chain.kernel = chain.ref->data;
	chain.user = chain.kernel + chain.ref->nr_kernel;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		judge_callchain(&chain);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		judge_dump(&chain);
	judge_answers(&chain);

	nr_chains++;
	nr_samples[chain.event->fd]++;
	for (int i = 0; i < NR_SEEN; i++)
		nr_seen[i] += chain.ref->seen >> i & 1;
	if (tally)
		tally(&chain);
}

static void copy_out(void *to, __u64 pos, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t offset = pos % RING_SIZE, first = RING_SIZE - offset;

	if (first > size)
		first = size;
	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

void judge(void (*tally)(const struct chain *chain))
{
	__u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;
	static __u64 words[RECORD_WORDS];

	if (head - ring->page->data_tail > RING_SIZE - 2 * RECORD_MAX_SIZE)
		fail("the ring was full");

	for (__u64 pos = ring->page->data_tail; pos < head; pos += header.size) {
		copy_out(&header, pos, sizeof(header));
		if (!header.size || header.type == PERF_RECORD_LOST)
			fail("a record is empty or was lost");

		if (header.type == WALKS_RECORD) {
			if (nr_waiting == MAX_WAITING)
				fail("references have no samples");
			copy_out(waiting[nr_waiting++], pos, header.size);
		} else if (header.type == PERF_RECORD_SAMPLE) {
			copy_out(words, pos, header.size);
			judge_sample(words, tally);
		}
	}
	if (nr_waiting)
		fail("a reference has no sample");
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

unsigned long samples_of(const struct event *event)
{
	return nr_samples[event->fd];
}

void expect_some(unsigned long count, const char *what)
{
	if (!count)
		fail("there were no samples %s", what);
	printf("#   %lu %s\n", count, what);
}

void expect_seen(enum seen what)
{
	expect_some(nr_seen[what], seen_names[what]);
}

void report(const char *name)
{
	if (!nr_chains)
		fail("nothing was compared");
	printf("# compared in %s: %lu samples, %lu entries of callchains, %lu dumps\n",
	       name, nr_chains, nr_frames, nr_dumps);
}
