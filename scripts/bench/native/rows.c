// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time the kernel's own code for each kind of record, with an event and a ring that
 * are made by hand. Prints "ROW TICKS BYTES": the TSC ticks of one record in the
 * fastest batch, and its size.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <asm/tsc.h>

#include "internal.h"
#include "process.h"

#define RING_PAGES	64
#define BATCH		250
#define BATCHES		24
#define FRAMES		8
#define MEMBERS		8

#define TYPE_DEFAULT	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define TYPE_WIDE	(TYPE_DEFAULT | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU)
#define TYPE_MEM	(TYPE_DEFAULT | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_ADDR | \
			 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)

/* Static on one side or both. The second link knows where they are. */
extern atomic_t nr_comm_events, nr_mmap_events;
DECLARE_PER_CPU(struct pmu_event_list, pmu_sb_events);
void perf_event__header_size(struct perf_event *event);
void perf_event__id_header_size(struct perf_event *event);
u64 bpf_perf_event_output(struct pt_regs *regs, struct bpf_map *map, u64 flags, void *data,
			  u64 size);

static void read_nothing(struct perf_event *event)
{
}

static char pages[1 + RING_PAGES][PAGE_SIZE] __aligned(PAGE_SIZE);
static struct perf_cpu_pmu_context pmu_context, *pmu_contexts = &pmu_context;
static struct pmu pmu = { .cpu_pmu_context = &pmu_contexts, .read = read_nothing };
static struct pt_regs user_regs = { .ip = 0x401000, .cs = __USER_CS };
static struct perf_event group[MEMBERS], *const event = group;
static struct perf_event_context context;
static struct bpf_array *bpf_events;
static struct perf_buffer *ring;
static HLIST_HEAD(listeners);
static u64 payload[4];

/* On the base, samples have no buffers of their own. */
int __weak get_sample_callchain_buffers(int event_max_stack)
{
	return get_callchain_buffers(event_max_stack);
}

static void set_up(void)
{
	static struct bpf_event_entry entry = { .event = group };

	ring = allocate(struct_size(ring, data_pages, RING_PAGES));
	ring->user_page = (void *)pages[0];
	ring->nr_pages = RING_PAGES;
	ring->watermark = RING_PAGES * PAGE_SIZE;
	for (int i = 0; i < RING_PAGES; i++)
		ring->data_pages[i] = pages[1 + i];

	bpf_events = allocate(sizeof(*bpf_events) + sizeof(void *));
	bpf_events->map.max_entries = 1;
	bpf_events->ptrs[0] = &entry;

	INIT_LIST_HEAD(&this_cpu_ptr(&pmu_sb_events)->list);
	RCU_INIT_POINTER(current->perf_event_ctxp, &context);
	atomic_inc(&nr_comm_events);
	atomic_inc(&nr_mmap_events);
	if (get_sample_callchain_buffers(FRAMES))
		fail("no callchain buffers");
}

void size_records(struct perf_event *event)
{
#if __has_include("sample_fields.h")
	perf_record_format_init(event);
#else
	perf_event__header_size(event);
	perf_event__id_header_size(event);
#endif
}

struct perf_event *open_event(u64 sample_type, int variant)
{
	for (int i = 0; i < MEMBERS; i++) {
		group[i] = (struct perf_event) {
			.pmu		= &pmu,
			.ctx		= &context,
			.group_leader	= event,
			.state		= PERF_EVENT_STATE_ACTIVE,
			.cpu		= -1,
		};
		INIT_LIST_HEAD(&group[i].sibling_list);
		if (i)
			list_add_tail(&group[i].sibling_list, &event->sibling_list);
	}

	event->attr = (struct perf_event_attr) {
		.type			= PERF_TYPE_SOFTWARE,
		.config			= PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period		= !!sample_type,
		.sample_type		= sample_type,
		.read_format		= PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		.sample_regs_intr	= 0xff0fff,	/* all but the data segments */
		.sample_max_stack	= FRAMES,
		.sample_id_all		= 1,
		.comm			= 1,
		.mmap2			= 1,
		.freq			= variant == FREQUENCY,
		.write_backward		= variant == BACKWARD,
	};
	event->hw.sample_period = event->attr.sample_period;
	event->hw.last_period = event->attr.sample_period;
	event->nr_siblings = MEMBERS - 1;
	event->ns = &init_pid_ns;
	event->clock = local_clock;
#if __has_include("sample_fields.h")
	event->overflow_handler = perf_event_output_handler;
#else
	event->overflow_handler = variant == BACKWARD ? perf_event_output_backward :
							perf_event_output_forward;
#endif
	RCU_INIT_POINTER(event->rb, ring);

	INIT_HLIST_HEAD(&listeners);
	hlist_add_head(&event->hlist_entry, &listeners);
	INIT_LIST_HEAD(&context.event_list);
	list_add(&event->event_entry, &context.event_list);
	size_records(event);

	return event;
}

/* The least that a default sample can cost: the clock, and the record's stores. */
static void bare_record(void)
{
	unsigned long head = local_add_return(40, &ring->head);
	u64 *record = (void *)pages[1] + head % (RING_PAGES / 2 * PAGE_SIZE);

	record[0] = PERF_RECORD_SAMPLE | 40ULL << 48;
	record[1] = user_regs.ip;
	record[2] = current->tgid | (u64)current->pid << 32;
	record[3] = local_clock();
	record[4] = 1;
	/* As the ring does, after the record. */
	smp_store_release(&ring->user_page->data_head, head);
}

/* A PMU driver's part, less the throttling that would end a batch. */
static __always_inline void overflow_at(struct pt_regs *regs)
{
	struct perf_sample_data data;

	event->hw.interrupts = 0;
	perf_sample_data_init(&data, 0, 1);
	perf_event_overflow(event, &data, regs);
}

static void overflow(void)
{
	overflow_at(&user_regs);
}

static void kernel_overflow(void)
{
	static struct pt_regs regs;

	perf_fetch_caller_regs(&regs);
	overflow_at(&regs);
}

static void tracepoint(void)
{
	perf_tp_event(1, 1, payload, 20, &user_regs, &listeners,
		      perf_swevent_get_recursion_context(), NULL);
}

static void bpf_output(void)
{
	bpf_perf_event_output(&user_regs, &bpf_events->map, 0, payload, sizeof(payload));
}

static void comm(void)
{
	perf_event_comm(current, false);
}

static void mmap(void)
{
	static struct vm_area_struct vma = {
		.vm_mm = &init_mm, .vm_start = SZ_4M, .vm_end = SZ_8M,
	};

	vm_flags_init(&vma, VM_READ | VM_EXEC);
	perf_event_mmap(&vma);
}

static const struct row {
	const char	*name;
	void		(*cause)(void);
	u64		sample_type;	/* or 0 to count */
	int		variant;
} rows[] = {
	{ "floor",		bare_record,	 TYPE_DEFAULT },
	{ "format/ip",		overflow,	 PERF_SAMPLE_IP },
	{ "format/default",	overflow,	 TYPE_DEFAULT },
	{ "format/system-wide",	overflow,	 TYPE_WIDE },
	{ "format/mem",		overflow,	 TYPE_MEM },
	{ "format/regs",	overflow,	 TYPE_DEFAULT | PERF_SAMPLE_REGS_INTR },
	{ "format/tracepoint",	tracepoint,	 TYPE_WIDE | PERF_SAMPLE_RAW },
	{ "other/frequency",	overflow,	 TYPE_DEFAULT, FREQUENCY },
	{ "other/backward",	overflow,	 TYPE_DEFAULT, BACKWARD },
	{ "other/group-read",	overflow,	 TYPE_DEFAULT | PERF_SAMPLE_ID | PERF_SAMPLE_READ },
	{ "other/callchain",	kernel_overflow, TYPE_DEFAULT | PERF_SAMPLE_CALLCHAIN },
	{ "other/bpf-output",	bpf_output,	 PERF_SAMPLE_RAW },
	{ "other/counting",	tracepoint },
	{ "sideband/comm",	comm,		 TYPE_WIDE },
	{ "sideband/mmap",	mmap,		 TYPE_WIDE },
};

/* Recursion gives a callchain its frames. */
static noinline u64 time_batch(void (*cause)(void), int depth)
{
	u64 ticks;

	if (depth) {
		ticks = time_batch(cause, depth - 1);
		barrier();
		return ticks;
	}

	ticks = rdtsc_ordered();
	for (int i = 0; i < BATCH; i++)
		cause();

	return rdtsc_ordered() - ticks;
}

static void time_row(const struct row *row)
{
	long direction = row->variant == BACKWARD ? -1 : 1;
	u64 least = U64_MAX, bytes = 0;

	open_event(row->sample_type, row->variant);
	for (int i = 0; i < BATCHES; i++) {
		unsigned long head = local_read(&ring->head);

		/* The reader has caught up, and needs no waking. */
		ring->user_page->data_tail = head;
		local_set(&ring->wakeup, direction * head);

		least = min(least, time_batch(row->cause, FRAMES));

		/* A record that was not written would look cheap. */
		bytes = direction * (ring->user_page->data_head - head);
		if (row->sample_type ? !bytes || bytes % (BATCH * sizeof(u64)) :
				       local64_xchg(&event->count, 0) != BATCH)
			fail(row->name);
		if ((row->sample_type & PERF_SAMPLE_CALLCHAIN) &&
		    bytes < BATCH * FRAMES * sizeof(u64))
			fail("the callchain lacks frames");
	}
	print("%s %llu.%03llu %llu\n", row->name, least / BATCH, least % BATCH * 1000 / BATCH,
	      bytes / BATCH);
}

void time_rows(void)
{
	set_up();
	for (int i = 0; i < ARRAY_SIZE(rows); i++)
		time_row(&rows[i]);
}
