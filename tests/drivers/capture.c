// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feed each unit of the scripted hardware to its driver, for many setups, and save what
 * arrives in the rings as out/UNIT. Nothing here may depend on the kernel or on the boot.
 */
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../pmu/check.h"
#include "capture.h"

#define MIXES		96
#define ALL_FIELDS	((PERF_SAMPLE_MAX - 1) & ~PERF_SAMPLE_WEIGHT)
#define XMM_REGS	(0xfULL << PERF_REG_X86_XMM0)

/* Pages for the sampled code, the sampled data and the stack. Nothing follows the last. */
#define TEXT		0x10000000UL
#define DATA		(TEXT + 4096)
#define STACK_END	(TEXT + 3 * 4096)
#define STACK_FRAMES	6

static struct capture capture;
static struct feed feed;
static FILE *out;
static int feed_fd, pass_all_fd;

static bool is_pebs(void)
{
	return feed.unit < FEED_BTS;
}

static bool is_ibs(void)
{
	return feed.unit > FEED_BTS;
}

static unsigned int pick(unsigned int choices)
{
	return lrand48() % choices;
}

/* write(2), from a stack and with registers that are the same in every run. */
static long write_feed(void)
{
	static unsigned long sp, bp;
	long result = __NR_write;

	asm volatile("mov %%rsp, %1; mov %%rbp, %2; mov %[fake], %%rsp; mov %%rsp, %%rbp\n"
		     ".irp reg, rbx, r8, r9, r10, r12, r13, r14, r15; xor %%\\reg, %%\\reg; .endr\n"
		     "syscall; mov %1, %%rsp; mov %2, %%rbp"
		     : "+a" (result), "+m" (sp), "+m" (bp)
		     : "D" ((long)feed_fd), "S" (&feed), "d" (sizeof(feed)),
		       [fake] "i" (STACK_END - 16 * STACK_FRAMES)
		     : "rbx", "rcx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
		       "memory");

	return result;
}

static void map_pages(struct __test_metadata *_metadata)
{
	__u64 *frame = (__u64 *)STACK_END - 2 * STACK_FRAMES;

	ASSERT_EQ((void *)TEXT, mmap((void *)TEXT, STACK_END - TEXT, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	for (int i = 0; i < STACK_FRAMES; i++, frame += 2) {
		frame[0] = (__u64)(frame + 2);
		frame[1] = FAKE_RETURN(i);
	}
}

/* With a BPF program, the core prepares a sample twice. */
static void load_pass_all(struct __test_metadata *_metadata)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = 2 };

	attr.insns = (__u64)program;
	attr.license = (__u64)"GPL";
	pass_all_fd = syscall(__NR_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	ASSERT_LE(0, pass_all_fd);
}

static void set_context(unsigned int n)
{
	feed.context = n % (is_ibs() ? FEED_DRAIN : FEED_CONTEXTS);
}

/* An event of the unit, with those of @fields that its driver accepts. */
static struct perf_event_attr sampling(__u64 fields)
{
	struct perf_event_attr attr = {
		.type			= PMU_TYPE("ds"),
		.config			= is_pebs() ? DS_LOAD_LATENCY : DS_BTS,
		.precise_ip		= is_pebs() ? 2 : 0,
		.sample_period		= 4096,
		.sample_type		= fields,
		.sample_id_all		= 1,
		.read_format		= PERF_FORMAT_LOST,
		.sample_regs_user	= REGS_MASK,
		.sample_regs_intr	= REGS_MASK,
		.sample_stack_user	= 64,
	};

	if (is_ibs()) {
		attr.type = feed.unit == FEED_IBS_FETCH ? PMU_TYPE("ibs_fetch") :
							  PMU_TYPE("ibs_op");
		attr.config = 0;
		attr.config2 = 1;	/* filter in software */
		attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	}
	/* Without an interrupt's registers the kernel unwinds itself, and each build differs. */
	attr.exclude_callchain_kernel = feed.unit == FEED_BTS || feed.context == FEED_DRAIN;
	if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;

	return attr;
}

static struct perf_event_attr random_sampling(__u64 branch_fields)
{
	struct perf_event_attr attr = sampling(lrand48() & ALL_FIELDS);
	static const __u32 stacks[] = { 64, 256, 0 };

	if (pick(2) && attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr.sample_type ^= PERF_SAMPLE_WEIGHT_TYPE;
	if (attr.branch_sample_type)
		attr.branch_sample_type |= branch_fields;
	if (is_pebs()) {
		attr.config = pick(DS_PEBS_EVENTS);
		attr.precise_ip = 1 + pick(3);
	}
	if (is_pebs() && feed.unit >= FEED_PEBS_FMT4 && pick(2))
		attr.sample_regs_intr |= XMM_REGS;

	attr.read_format = pick(PERF_FORMAT_MAX);
	attr.sample_max_stack = pick(2) * pick(FEED_BRANCHES);
	attr.exclude_kernel = !pick(4);
	attr.exclude_callchain_kernel |= !pick(4);
	attr.exclude_callchain_user = !pick(4);

	/* After an empty dump the base writes into the next record, so that must be a later one. */
	attr.sample_stack_user = stacks[pick(feed.unit == FEED_BTS ? 2 : 3)];
	attr.write_backward = !(attr.sample_type & PERF_SAMPLE_STACK_USER) && pick(2);

	return attr;
}

static struct event *open_soiled(struct __test_metadata *_metadata, struct perf_event_attr attr,
				 struct event *leader)
{
	struct event *event = open_event(_metadata, attr, leader);

	map_ring(_metadata, event, CAPTURE_RING, attr.write_backward && pick(2));
	/* The records that follow often cross the end of a page, and of the ring. */
	soil_ring(_metadata, event, CAPTURE_RING - 32 - 8 * pick(128));

	return event;
}

static void run_feed(struct __test_metadata *_metadata, unsigned int nr)
{
	feed.first = pick(64);
	feed.nr = nr;
	feed.seed++;
	ASSERT_EQ(sizeof(feed), write_feed())
		TH_LOG("%s", capture.setup.name);
}

static void save(struct __test_metadata *_metadata, struct event *event, unsigned int samples)
{
	capture.setup.attr = event->attr;
	/* The unit says which PMU it is. Its number depends on what others the kernel has. */
	capture.setup.attr.type = PERF_TYPE_MAX;
	capture.setup.feed = feed;
	capture.setup.samples = event->attr.exclude_kernel ? 0 : samples;
	capture.pid = getpid();
	capture.size = event_discard(event);

	ASSERT_EQ(1, fwrite(&capture, sizeof(capture), 1, out));
	for (unsigned long at = event->end - capture.size; at != event->end; at += 8)
		ASSERT_EQ(1, fwrite(&(__u64){ ring_word(event, at) }, 8, 1, out));
	capture.setup.shared_limit = 0;
}

static void one_event(struct __test_metadata *_metadata, __u64 fields)
{
	struct event *event = open_soiled(_metadata, sampling(fields), NULL);

	run_feed(_metadata, 5);
	save(_metadata, event, 5);
	events_close();
}

/* From Nehalem on, two events share the PEBS buffer. Elsewhere the second only counts. */
static void mix(struct __test_metadata *_metadata)
{
	bool both = is_pebs() && feed.unit != FEED_PEBS_FMT0 && pick(3);
	struct perf_event_attr counting = { .type = PMU_TYPE("ds") };
	__u64 branch_fields = pick(2) * PERF_SAMPLE_BRANCH_HW_INDEX;
	struct event *first, *second = NULL;

	if (feed.unit >= FEED_PEBS_FMT5 && pick(2))
		branch_fields |= PERF_SAMPLE_BRANCH_COUNTERS;

	first = open_soiled(_metadata, random_sampling(branch_fields), NULL);
	if (both)
		second = open_soiled(_metadata, random_sampling(branch_fields),
				     pick(2) ? first : NULL);
	else
		open_event(_metadata, is_ibs() ? dummy_attr(false) : counting, first);
	if (!pick(4))
		ASSERT_EQ(0, ioctl(first->fd, PERF_EVENT_IOC_SET_BPF, pass_all_fd));

	run_feed(_metadata, both ? 8 : 4);
	save(_metadata, first, 4);
	if (both) {
		if (first->attr.branch_sample_type)
			capture.setup.shared_limit = first->attr.sample_max_stack;
		save(_metadata, second, 4);
	}
	events_close();
}

static void two_branch_limits(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK);
	struct event *shallow, *deep;

	attr.sample_max_stack = 2;
	shallow = open_mapped(_metadata, attr, 0);
	attr.sample_max_stack = 0;
	deep = open_mapped(_metadata, attr, 0);

	run_feed(_metadata, 8);
	save(_metadata, shallow, 4);
	capture.setup.shared_limit = shallow->attr.sample_max_stack;
	save(_metadata, deep, 4);
	events_close();
}

/* The second batch overflows the ring, so the third starts with a LOST. */
static void full_ring(struct __test_metadata *_metadata, __u64 fields, unsigned int nr)
{
	struct event *event = open_mapped(_metadata, sampling(fields), 0);

	run_feed(_metadata, nr);
	run_feed(_metadata, nr);
	save(_metadata, event, 0);
	run_feed(_metadata, 3);
	save(_metadata, event, 3);
	events_close();
}

#define NAME(...)	snprintf(capture.setup.name, sizeof(capture.setup.name), __VA_ARGS__)

RECORD_FIXTURE(unit) { enum feed_unit unit; };

FIXTURE_VARIANT_ADD(unit, pebs_fmt0) { FEED_PEBS_FMT0 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt1) { FEED_PEBS_FMT1 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt2) { FEED_PEBS_FMT2 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt3) { FEED_PEBS_FMT3 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt4) { FEED_PEBS_FMT4 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt5) { FEED_PEBS_FMT5 };
FIXTURE_VARIANT_ADD(unit, pebs_fmt6) { FEED_PEBS_FMT6 };
FIXTURE_VARIANT_ADD(unit, pebs_arch) { FEED_PEBS_ARCH };
FIXTURE_VARIANT_ADD(unit, pebs_arch_split) { FEED_PEBS_ARCH_SPLIT };
FIXTURE_VARIANT_ADD(unit, bts) { FEED_BTS };
FIXTURE_VARIANT_ADD(unit, ibs_fetch) { FEED_IBS_FETCH };
FIXTURE_VARIANT_ADD(unit, ibs_op_zen3) { FEED_IBS_OP_ZEN3 };
FIXTURE_VARIANT_ADD(unit, ibs_op_zen4) { FEED_IBS_OP_ZEN4 };

TEST_F(unit, capture)
{
	char path[32];

	sprintf(path, "out/%u", variant->unit);
	out = fopen(path, "w");
	ASSERT_NE(NULL, out);
	feed_fd = open_control(_metadata, "/proc/scripted_feed");
	feed = (struct feed){ .unit = variant->unit, .text = TEXT, .data = DATA };
	srand48(variant->unit);
	map_pages(_metadata);
	load_pass_all(_metadata);

	for (unsigned int bit = 0; 1ULL << bit < PERF_SAMPLE_MAX; bit++) {
		NAME("field %u alone", bit);
		set_context(bit);
		one_event(_metadata, 1ULL << bit);
	}
	for (unsigned int context = 0; context < FEED_CONTEXTS; context++) {
		NAME("all fields, context %u", context);
		set_context(context);
		one_event(_metadata, ALL_FIELDS);
	}

	NAME("full ring");
	set_context(FEED_NMI_IN_USER);
	full_ring(_metadata, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			     PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN, 24);

	NAME("two branch limits");
	if (is_pebs() && feed.unit != FEED_PEBS_FMT0)
		two_branch_limits(_metadata);

	for (unsigned int i = 0; i < MIXES; i++) {
		NAME("mix %u", i);
		set_context(i);
		mix(_metadata);
	}
	ASSERT_EQ(0, fclose(out));
}

TEST_HARNESS_MAIN
