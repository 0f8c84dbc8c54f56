// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: check [CASE...]
 *
 * Put things on stacks, sample them on a kernel from kernel.sh, and compare each sample with
 * its reference. A case fails unless what it is about was in the chains. Prints TAP.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "judge.h"
#include "record_sysctl.h"
#include "shapes.h"

#define TRACING		"/sys/kernel/tracing/"
#define SOURCES		"/sys/bus/event_source/devices/"
#define ALL_TASKS	(-1)
#define RETURN_PROBE	1	/* in the config of a kprobe or uprobe */

#define SHAPED_HOPS	HOP_PLAIN, HOP_SAVES, HOP_LARGE, HOP_ALLOCA, HOP_ALIGNED, HOP_DRAP
#define HITS		HOP_HIT, HOP_HIT_DRAP, HOP_TRACEPOINT
#define PATH(...)	((struct walks_run){ .path = { __VA_ARGS__ } })

static const char *const shaped_names[] = {
	"walks_hop_plain", "walks_hop_saves", "walks_hop_large", "walks_hop_alloca",
	"walks_hop_aligned", "walks_hop_drap",
};

/* Events */

static struct perf_event_attr software(__u64 config)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = config, .sample_type = PERF_SAMPLE_CALLCHAIN,
	};
}

static struct perf_event_attr hits(void)
{
	return software(PERF_COUNT_SW_EMULATION_FAULTS);
}

static struct perf_event_attr user_faults(void)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_PAGE_FAULTS);

	attr.exclude_kernel = 1;

	return attr;
}

static struct perf_event_attr timer(__u64 nanoseconds)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = nanoseconds;

	return attr;
}

static struct perf_event_attr tracepoint(const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	char path[128];

	snprintf(path, sizeof(path), TRACING "events/%s/id", name);
	need(!access(path, R_OK), path);
	attr.config = read_number(path);
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;

	return attr;
}

static struct perf_event_attr hop_tracepoint(void)
{
	return tracepoint("lock/contention_end");
}

static struct perf_event_attr on_kprobe(const char *function)
{
	return (struct perf_event_attr){
		.type = read_number(SOURCES "kprobe/type"), .sample_type = PERF_SAMPLE_CALLCHAIN,
		.kprobe_func = (unsigned long)function,
	};
}

static struct perf_event_attr on_uprobe(const char *program, const char *mark, __u64 config)
{
	static char text[1 << 16];
	int fd = open(program, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text));
	const char *at = size > 0 ? memmem(text, size, mark, strlen(mark)) : NULL;

	need(at, mark);
	close(fd);

	return (struct perf_event_attr){
		.type = read_number(SOURCES "uprobe/type"), .sample_type = PERF_SAMPLE_CALLCHAIN,
		.config = config, .uprobe_path = (unsigned long)program,
		.probe_offset = at - text + strlen(mark),
	};
}

static struct perf_event_attr cut_at(struct perf_event_attr attr, __u16 max_stack)
{
	attr.sample_max_stack = max_stack;

	return attr;
}

static struct perf_event_attr with_dump(struct perf_event_attr attr, __u32 size)
{
	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = size;

	return attr;
}

static struct perf_event_attr without_callchain(struct perf_event_attr attr)
{
	attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;

	return attr;
}

static void watch_hops(void)
{
	watch(hits(), ALL_TASKS);
	watch(hop_tracepoint(), ALL_TASKS);
}

/* Workloads. Each has the events on only while it runs. */

static __printf(1, 2) void shell(const char *fmt, ...)
{
	char command[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);

	events_switch(true);
	if (system(command))
		fail("'%s' failed", command);
	events_switch(false);
}

/* It is busy until the programs of earlier cases are freed. */
static void set_sysctl(const char *path, long value)
{
	for (int tries = 0; read_number(path) != value; tries++) {
		if (tries == 10)
			fail("cannot set %s", path);
		shell("echo %ld 2>/dev/null >%s || sleep 1", value, path);
	}
}

static void run_program(const char *program)
{
	int status;

	events_switch(true);
	if (!vfork())
		_exit(execl(program, program, NULL));
	if (wait(&status) < 0 || status)
		fail("%s ended with status %#x", program, status);
	events_switch(false);
}

static void control(struct walks_run *run)
{
	static int fd;

	fd = fd ?: open(WALKS_CONTROL, O_RDONLY);
	need(!ioctl(fd, 0, run), WALKS_CONTROL);
}

static __attribute__((__noipa__)) void descend(struct walks_run *run, int user_frames)
{
	if (user_frames)
		descend(run, user_frames - 1);
	else
		control(run);
	asm volatile("");	/* no tail call */
}

/* Returns the number of steps. */
static __u32 take(struct walks_run run, int user_frames)
{
	events_switch(true);
	descend(&run, user_frames);
	events_switch(false);

	return run.steps;
}

static __u8 *add_random_frames(__u8 *hop, enum hop special)
{
	static const __u8 shaped[] = { SHAPED_HOPS }, hitting[] = { HITS };

	for (int left = random() % 5; left; left--)
		*hop++ = special && random() % 4 == 0 ? special : shaped[random() % sizeof(shaped)];
	*hop++ = hitting[random() % sizeof(hitting)];

	return hop;
}

/* Each path goes through some of the contexts, with frames and a hit in each. */
static void take_random_paths(int count, enum hop special)
{
	events_switch(true);
	while (count--) {
		struct walks_run run = {};
		__u8 *hop = add_random_frames(run.path, special);

		for (enum hop context = HOP_KTHREAD; context <= HOP_NMI; context++) {
			if (random() % (context == HOP_KTHREAD ? 8 : 2))
				continue;
			*hop++ = context;
			hop = add_random_frames(hop, special);
		}
		descend(&run, random() % 8);
	}
	events_switch(false);
}

/* Tallies */

static unsigned long from[NR_ORIGINS], through_shaped[ARRAY_SIZE(shaped_names)];
static unsigned long stepped_entries[ARRAY_SIZE(shaped_names)];

static bool is_hit(const struct chain *chain)
{
	return chain->event->attr.type == PERF_TYPE_SOFTWARE &&
	       chain->event->attr.config == PERF_COUNT_SW_EMULATION_FAULTS;
}

static void tally_hops(const struct chain *chain)
{
	static __u64 entries[ARRAY_SIZE(shaped_names)];

	if (is_hit(chain))
		from[chain->sample->addr]++;

	for (size_t i = 0; i < ARRAY_SIZE(shaped_names); i++) {
		entries[i] = entries[i] ?: symbol_address(shaped_names[i]);
		through_shaped[i] += has_function(chain, shaped_names[i]);
		stepped_entries[i] += is_hit(chain) && chain->sample->addr == FROM_STEP &&
				      chain->kernel[0] == entries[i];
	}
}

static void expect_contexts(void)
{
	for (enum seen what = SEEN_TASK; what <= SEEN_KTHREAD; what++)
		expect_seen(what);
}

static unsigned long shapes_seen[NR_SHAPES][2];

/* How many frames a walk must find, as shapes.c lays them out. */
static __u32 frames_of(enum shape shape)
{
	switch (shape) {
	case LAST_IN_PAGE:
	case CROSSES_PAGES:
	case UNALIGNED:
	case DESCENDS:
	case THROUGH_PAGE_ZERO:
	case THROUGH_ADDRESS_ZERO:
		return 4;
	case ZERO_RETURN:
		return 5;
	case DEEP:
		return DEEP_FRAMES;
	case OWN_CYCLE:
	case LONG_CYCLE:
		return UNENDING;
	default:
		return 3;
	}
}

static void tally_shapes(const struct chain *chain)
{
	static __u32 limit;
	__u32 frames = chain->ref->nr_user - 1;

	limit = limit ?: max_stack_get() - 1;
	for (enum shape shape = 0; shape < NR_SHAPES; shape++) {
		if (chain->ref->nr_user < 2 || chain->user[1] != SHAPE_RETURN(shape, 0))
			continue;
		if (frames != (frames_of(shape) < limit ? frames_of(shape) : limit))
			fail("the reference has %u frames of shape %d", frames, shape);
		shapes_seen[shape][!!(chain->ref->seen & SEEN(USER_MODE))]++;
	}
}

static void expect_shapes(enum shape end)
{
	unsigned long total = 0;

	for (enum shape shape = 0; shape < end; shape++) {
		if (!shapes_seen[shape][0] || !shapes_seen[shape][1])
			fail("shape %d was not sampled from both modes", shape);
		total += shapes_seen[shape][0] + shapes_seen[shape][1];
	}
	expect_some(total, "of made-up user stacks, each shape from both modes");
}

/* The kernel's stack */

static void contexts(void)
{
	watch_hops();
	take_random_paths(400, 0);
	judge(tally_hops);

	expect_contexts();
	expect_seen(SEEN_IRQ_STACK);
	expect_seen(SEEN_EXCEPTION_STACK);
	expect_seen(SEEN_KERNEL_REGS);
	expect_some(from[FROM_INT3], "with a trap's registers");
	expect_some(from[FROM_NMI], "with an NMI's registers");
	for (size_t i = 0; i < ARRAY_SIZE(shaped_names); i++)
		expect_some(through_shaped[i], shaped_names[i]);
}

/* The registers are those of the realigned frame itself, so the chain starts in its caller. */
static void tally_drap(const struct chain *chain)
{
	const char *first = symbol_of(chain->kernel[0]);

	if (is_hit(chain) && strstr(first, "walks_hop_") && !strstr(first, "hit_drap"))
		from[chain->sample->addr]++;
}

static void drap_frames(void)
{
	watch_hops();
	for (enum hop outer = HOP_PLAIN; outer <= HOP_DRAP; outer++) {
		for (enum hop inner = HOP_PLAIN; inner <= HOP_DRAP; inner++)
			take(PATH(outer, HOP_HIT, inner, HOP_HIT_DRAP, HOP_DRAP, inner, HITS), 0);
	}
	judge(tally_drap);
	expect_some(from[FROM_DRAP], "that start in a realigned frame");
}

static void broken_frames(void)
{
	watch_hops();
	take_random_paths(100, HOP_BROKEN);
	judge(NULL);
	expect_seen(SEEN_NOT_TEXT);
}

/* One event must be watching the hits. */
static void step(struct walks_run run)
{
	unsigned long before = from[FROM_STEP];
	__u32 steps = take(run, 2);

	judge(tally_hops);
	if (from[FROM_STEP] - before != steps || from[FROM_STEP_NMI] != from[FROM_STEP])
		fail("%u steps gave %lu samples", steps, from[FROM_STEP] - before);
}

static void expect_steps(void)
{
	expect_some(from[FROM_STEP], "with a stepped instruction's registers, in an NMI");
	expect_some(from[FROM_STEP_NMI], "of an NMI inside the debug trap");
	expect_some(from[FROM_STEP_IRQ], "of an interrupt at a stepped instruction");
}

static void expect_stepped_prologues(void)
{
	expect_steps();
	for (size_t i = 0; i < ARRAY_SIZE(shaped_names); i++) {
		if (!stepped_entries[i])
			fail("no sample at the first instruction of %s", shaped_names[i]);
	}
}

static void prologues(void)
{
	watch(hits(), ALL_TASKS);
	step(PATH(HOP_STEP, SHAPED_HOPS, HOP_DRAP, HOP_SAVES, HOP_ALLOCA, HOP_PLAIN));
	step(PATH(HOP_SOFTIRQ, HOP_STEP, SHAPED_HOPS));
	step(PATH(HOP_SOFTIRQ, HOP_IRQ, HOP_STEP, SHAPED_HOPS));
	step(PATH(HOP_KTHREAD, HOP_STEP, SHAPED_HOPS));
	expect_stepped_prologues();
}

static struct walks_run limited(struct walks_run run, __u32 max_visits)
{
	run.max_visits = max_visits;

	return run;
}

/* Walks interrupt a walk, also while it fills a cache, or has user memory open. */
static void inside_a_walk(void)
{
	watch(hits(), ALL_TASKS);
	step(limited(PATH(SHAPED_HOPS, HOP_STEP, HOP_HIT), 2));
	expect_steps();
	expect_seen(SEEN_ACCESS_OPEN);
}

static __u64 module_return;
static unsigned long in_module_init;

static void tally_module(const struct chain *chain)
{
	in_module_init += has_function(chain, "do_init_module");
	for (__u32 i = 1; i < chain->ref->nr_kernel; i++) {
		if (!strcmp(symbol_of(chain->kernel[i - 1]), "walks_next") &&
		    !strcmp(symbol_of(chain->kernel[i]), "walks_in_module"))
			module_return = chain->kernel[i];
	}
}

/* Returns the address that a call in the module returns to. */
static __u64 use_module(const char *name)
{
	module_return = 0;
	shell("insmod %s.ko", name);
	load_symbols();
	take_random_paths(20, HOP_MODULE);
	judge(tally_module);
	step(PATH(HOP_STEP, HOP_MODULE, HOP_DRAP, HOP_MODULE));
	shell("rmmod %s; sleep 1", name);
	if (!module_return)
		fail("%s was on no stack", name);

	return module_return;
}

/* The kernel may take turns between a few addresses, so each module gets several rounds. */
static void modules(void)
{
	unsigned long replaced = 0;
	__u64 small[3];

	watch_hops();
	for (size_t i = 0; i < ARRAY_SIZE(small); i++)
		small[i] = use_module("small");
	for (size_t i = 0; i < ARRAY_SIZE(small); i++) {
		__u64 address = use_module("large");

		replaced += address == small[0] || address == small[1] || address == small[2];
	}
	expect_seen(SEEN_MODULE);
	expect_some(in_module_init, "in a module's init function");
	expect_some(replaced, "rounds with a module at the address of an earlier, other one");
}

static void jited_bpf(void)
{
	struct walks_run run = PATH(HOP_DRAP, HOP_STEP, HOP_BPF);

	run.prog_fd = load_calling_program();
	watch(hits(), ALL_TASKS);
	step(limited(run, 2));
	expect_steps();

	watch(on_kprobe("bpf_get_numa_node_id"), ALL_TASKS);
	run.path[1] = HOP_BPF;
	run.path[2] = HOP_IRQ;
	run.path[3] = HOP_BPF;
	take(run, 0);
	judge(NULL);
	expect_seen(SEEN_BPF);
}

/* On a function's first instruction a kprobe uses ftrace. After that it traps, or jumps. */
static void kprobe_hits(void)
{
	struct perf_event_attr attr = on_kprobe("walks_hop_large");
	struct event *entry = watch(attr, ALL_TASKS), *body;

	attr.probe_offset = 5;
	body = watch(attr, ALL_TASKS);
	watch_hops();
	for (int optimize = 0; optimize < 2; optimize++) {
		shell("echo %d >/proc/sys/debug/kprobes-optimization; sleep 1", optimize);
		take_random_paths(50, 0);
	}
	judge(NULL);
	expect_some(samples_of(entry), "of a kprobe at a function's entry");
	expect_some(samples_of(body), "of a kprobe in its prologue");
}

static void add_kretprobe(const char *function)
{
	shell("echo 'r64:walks/%s %s' >>" TRACING "kprobe_events", function, function);
}

/* Some probes are on frames between the hit and the walk, which it passes over. */
static void start_kretprobes(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(shaped_names); i++)
		add_kretprobe(shaped_names[i]);
	add_kretprobe("walks_hop_hit");
	add_kretprobe("walks_hop_hit_drap");
	add_kretprobe("__perf_sw_event");
	add_kretprobe("perf_tp_event");
	shell("echo 1 >" TRACING "events/walks/enable");
}

static void start_graph_tracer(void)
{
	shell("echo 'walks_hop_* *ioctl *perf_* *sysvec* *unwind*' >" TRACING "set_ftrace_filter");
	shell("echo function_graph >" TRACING "current_tracer");
}

static void take_hooked_paths(void)
{
	watch_hops();
	take_random_paths(100, 0);
	judge(tally_hops);
	expect_contexts();
	step(limited(PATH(HOP_PLAIN, HOP_STEP, HOP_SAVES, HOP_DRAP), 1));
	expect_steps();
	expect_seen(SEEN_FTRACE_TRAMPOLINE);
}

static void kretprobes(void)
{
	struct event *returns;

	start_kretprobes();
	take_hooked_paths();
	expect_seen(SEEN_KRETPROBE);

	returns = watch(tracepoint("walks/walks_hop_saves"), ALL_TASKS);
	take_random_paths(30, 0);
	judge(NULL);
	expect_some(samples_of(returns), "of a kretprobe itself");
}

static void graph_tracer(void)
{
	start_graph_tracer();
	take_hooked_paths();
	expect_seen(SEEN_GRAPH);
}

static void both_return_hooks(void)
{
	start_kretprobes();
	start_graph_tracer();
	watch_hops();
	take_random_paths(60, 0);
	judge(NULL);
	expect_seen(SEEN_KRETPROBE);
	expect_seen(SEEN_GRAPH);
}

#define WORKLOAD	"for i in 1 2; do cat /proc/self/maps /proc/interrupts | wc >/dev/null;" \
			"ls -l /sys/kernel >/dev/null; usleep 5000; done"

/* Real stacks, with more return addresses than a cache holds. */
static void real_tracepoints(void)
{
	static const char *const names[] = {
		"sched/sched_switch", "sched/sched_waking", "sched/sched_process_exit",
		"sched/sched_process_exec", "irq/softirq_entry", "irq_vectors/local_timer_entry",
		"exceptions/page_fault_user", "exceptions/page_fault_kernel", "kmem/kmalloc",
		"kmem/mm_page_free", "raw_syscalls/sys_exit",
	};
	struct event *events[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		events[i] = watch(tracepoint(names[i]), ALL_TASKS);
	shell(WORKLOAD);
	judge(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect_some(samples_of(events[i]), names[i]);
}

/*
 * Not with page_fault_kernel: the registers of this event are in a buffer that the tracepoint
 * overwrites, when the reference walk faults.
 */
static void real_switches(void)
{
	watch(software(PERF_COUNT_SW_CONTEXT_SWITCHES), ALL_TASKS);
	watch(software(PERF_COUNT_SW_CONTEXT_SWITCHES), ALL_TASKS);
	shell(WORKLOAD);
	judge(NULL);
	expect_seen(SEEN_TASK);
	expect_seen(SEEN_KTHREAD);
}

static void real_interrupts(void)
{
	watch(timer(250000), ALL_TASKS);
	shell("for round in 1 2 3; do " WORKLOAD "; done");
	judge(NULL);
	expect_seen(SEEN_HARDIRQ);
	expect_seen(SEEN_USER_MODE);
	expect_seen(SEEN_KTHREAD);
}

/* The user's stack */

static void sample_shapes(const char *program, enum shape end)
{
	watch_hops();
	watch(user_faults(), ALL_TASKS);
	run_program(program);
	judge(tally_shapes);
	expect_shapes(end);
}

static void user_shapes(void)
{
	sample_shapes("./shapes64", IN_SEGMENTS);
}

static void user_shapes_32(void)
{
	sample_shapes("./shapes32", NR_SHAPES);
	expect_seen(SEEN_COMPAT);
}

static void long_chains(void)
{
	set_sysctl(MAX_STACK_PATH, WALKS_MAX_FRAMES);
	user_shapes();
	unwatch_all();
	user_shapes_32();
}

static void probe_user(const char *program)
{
	watch(hits(), ALL_TASKS);
	watch(on_uprobe(program, PROBED_OUTER, RETURN_PROBE), ALL_TASKS);
	watch(on_uprobe(program, PROBED_INNER, RETURN_PROBE), ALL_TASKS);
	for (int max_stack = 0; max_stack <= 4; max_stack++)
		watch(cut_at(on_uprobe(program, PROBED_INNER, 0), max_stack), ALL_TASKS);
	watch_with_program(on_uprobe(program, PROBED_INNER, 0), ON_PROBE);
	run_program(program);
	judge(NULL);
	expect_seen(SEEN_UPROBE);
	expect_seen(SEEN_URETPROBE);
	expect_answers();
}

static void uprobes(void)
{
	probe_user("./shapes64");
}

static void uprobes_32(void)
{
	probe_user("./shapes32");
	expect_seen(SEEN_COMPAT);
}

static unsigned long whole_dumps, short_dumps, empty_dumps;

static void tally_dumps(const struct chain *chain)
{
	__u32 size = chain->ref->nr_bytes;

	whole_dumps += size == chain->event->attr.sample_stack_user;
	short_dumps += size && size < chain->event->attr.sample_stack_user;
	empty_dumps += !size;
}

static void stack_dumps(void)
{
	static const __u32 sizes[] = { 8, 64, 520, 8192, WALKS_MAX_DUMP };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		watch(with_dump(user_faults(), sizes[i]), ALL_TASKS);
	watch(with_dump(without_callchain(hits()), 4104), ALL_TASKS);
	run_program("./shapes64");
	run_program("./shapes32");
	judge(tally_dumps);

	expect_some(whole_dumps, "whole dumps");
	expect_some(short_dumps, "dumps that end at an unreadable page");
	expect_some(empty_dumps, "empty dumps");
	expect_seen(SEEN_NMI);
	expect_seen(SEEN_COMPAT);
}

/* Limits, and several events */

static unsigned long cuts_in_kernel, cuts_between, cuts_in_user;

static void tally_cuts(const struct chain *chain)
{
	__u32 max_stack = chain->event->attr.sample_max_stack, kernel = chain->ref->nr_kernel;

	cuts_in_kernel += max_stack < kernel;
	cuts_between += max_stack == kernel;
	cuts_in_user += max_stack > kernel && max_stack < kernel + chain->ref->nr_user;
}

static void take_deep_path(void)
{
	take(PATH(SHAPED_HOPS, HOP_HIT, HOP_SOFTIRQ, HOP_PLAIN, HOP_IRQ, HITS, HOP_NMI), 130);
}

static void expect_cuts(void)
{
	expect_some(cuts_in_kernel, "cut in the kernel's part");
	expect_some(cuts_between, "cut between the parts");
	expect_some(cuts_in_user, "cut in the user's part");
}

static void each_cut(void)
{
	for (int max_stack = 1; max_stack <= PERF_MAX_STACK_DEPTH; max_stack++) {
		watch(cut_at(hits(), max_stack), ALL_TASKS);
		take_deep_path();
		judge(tally_cuts);
		unwatch_all();
	}
	expect_cuts();
}

/* In an order that goes up and down. */
static void all_cuts_at_once(void)
{
	for (int i = 0; i < PERF_MAX_STACK_DEPTH; i++)
		watch(cut_at(hits(), 1 + i * 50 % PERF_MAX_STACK_DEPTH), ALL_TASKS);
	take_deep_path();
	judge(tally_cuts);
	expect_cuts();
}

static unsigned long deferred;

static void tally_variants(const struct chain *chain)
{
	const struct record *sample = chain->sample;

	deferred += sample->nr_ips > 1 &&
		    sample->ips[sample->nr_ips - 2] == PERF_CONTEXT_USER_DEFERRED;
}

/* Half of them are the plain event, so that equal ones are next to each other and apart. */
static struct event *watch_variant(struct perf_event_attr attr)
{
	switch (random() % 16) {
	case 0:
		attr.exclude_callchain_kernel = 1;
		break;
	case 1:
		attr.exclude_callchain_user = 1;
		break;
	case 2:
		attr.exclude_callchain_kernel = 1;
		attr.exclude_callchain_user = 1;
		break;
	case 3:
		attr = cut_at(attr, 1 + random() % 20);
		break;
	case 4:
		attr = with_dump(without_callchain(attr), 64);
		break;
	case 5:
		attr_defer_callchains(&attr);
		break;
	case 6:
		attr.sample_period = 2;
		break;
	case 7:
		return watch(attr, 0);
	}

	return watch(attr, ALL_TASKS);
}

static void several_events(void)
{
	struct perf_event_attr probe = {};
	unsigned long busy_events = 0;

	for (int round = 0; round < 24; round++) {
		struct event *events[6];

		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			events[i] = watch_variant(round % 2 ? hits() : hop_tracepoint());
		take_random_paths(12, 0);
		judge(tally_variants);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			busy_events += !!samples_of(events[i]);
		unwatch_all();
	}
	expect_some(busy_events, "events that shared their hits with five others");
	expect_contexts();
	if (attr_defer_callchains(&probe))
		expect_some(deferred, "with the user's part deferred");
}

/* Other walks come between those of one hit's events, at each instruction. */
static void interrupted_events(void)
{
	for (int i = 0; i < 3; i++)
		watch(hop_tracepoint(), ALL_TASKS);
	watch(hits(), ALL_TASKS);
	step(limited(PATH(HOP_DRAP, HOP_STEP, HOP_TRACEPOINT), 2));
	expect_steps();
}

static void few_contexts(long limit)
{
	set_sysctl(MAX_CONTEXTS_PATH, limit);
	watch(user_faults(), ALL_TASKS);
	watch(hits(), ALL_TASKS);
	watch_hops();
	take_random_paths(20, 0);
	run_program("./shapes32");
	judge(NULL);
	expect_seen(SEEN_USER_MODE);
	expect_seen(SEEN_COMPAT);
}

static void one_context(void)
{
	few_contexts(1);
}

static void no_context(void)
{
	few_contexts(0);
}

/* BPF's helpers */

static void ask_on_paths(void)
{
	load_symbols();
	take_random_paths(60, 0);
	take_deep_path();
	judge(NULL);
	expect_answers();
	expect_contexts();
}

static void bpf_overflow(void)
{
	watch_with_program(without_callchain(hits()), ON_OVERFLOW);
	ask_on_paths();
}

static void bpf_sampled_callchain(void)
{
	watch(hits(), ALL_TASKS);
	watch_with_program(hits(), ON_OVERFLOW);
	watch(hits(), ALL_TASKS);
	watch_with_program(cut_at(hits(), 9), ON_OVERFLOW);
	ask_on_paths();
}

static void bpf_tracepoint(void)
{
	watch_with_program(hop_tracepoint(), ON_TRACEPOINT);
	ask_on_paths();
}

static void bpf_raw_tracepoint(void)
{
	watch_with_program(hop_tracepoint(), ON_RAW_TRACEPOINT);
	ask_on_paths();
}

static void bpf_kprobe(void)
{
	watch_with_program(on_kprobe("walks_hop_drap"), ON_PROBE);
	ask_on_paths();
}

static void bpf_off_cpu(void)
{
	watch_with_program(tracepoint("sched/sched_switch"), ON_TRACEPOINT);
	shell(WORKLOAD);
	judge(NULL);
	expect_answers();
	expect_seen(SEEN_KTHREAD);
}

static void bpf_user_shapes(void)
{
	watch_with_program(without_callchain(user_faults()), ON_OVERFLOW);
	watch_with_program(hop_tracepoint(), ON_TRACEPOINT);
	run_program("./shapes64");
	run_program("./shapes32");
	judge(tally_shapes);
	expect_answers();
	expect_shapes(NR_SHAPES);
}

#define CASE(function)	{ #function, function }

static const struct test {
	const char	*name;
	void		(*run)(void);
} tests[] = {
	CASE(contexts), CASE(drap_frames), CASE(broken_frames), CASE(prologues),
	CASE(inside_a_walk), CASE(modules), CASE(jited_bpf), CASE(kprobe_hits), CASE(kretprobes),
	CASE(graph_tracer), CASE(both_return_hooks), CASE(real_tracepoints), CASE(real_switches),
	CASE(real_interrupts),
	CASE(user_shapes), CASE(user_shapes_32), CASE(long_chains), CASE(uprobes), CASE(uprobes_32),
	CASE(stack_dumps), CASE(each_cut), CASE(all_cuts_at_once), CASE(several_events),
	CASE(interrupted_events), CASE(one_context), CASE(no_context),
	CASE(bpf_overflow), CASE(bpf_sampled_callchain), CASE(bpf_tracepoint),
	CASE(bpf_raw_tracepoint), CASE(bpf_kprobe), CASE(bpf_off_cpu), CASE(bpf_user_shapes),
};

static bool passes(const struct test *test)
{
	int status;

	if (!fork()) {
		test->run();
		report(test->name);
		exit(KSFT_PASS);
	}
	need(wait(&status) > 0, "wait");

	/* Undo whatever the case has left on. */
	shell("echo nop >" TRACING "current_tracer && echo >" TRACING "set_ftrace_filter");
	shell("echo 0 >" TRACING "events/enable && : >" TRACING "kprobe_events");
	shell("rmmod small large 2>/dev/null; true");
	set_sysctl(MAX_STACK_PATH, PERF_MAX_STACK_DEPTH);
	set_sysctl(MAX_CONTEXTS_PATH, PERF_MAX_CONTEXTS_PER_STACK);

	return !status;
}

static bool is_wanted(const struct test *test, char **names)
{
	for (char **name = names; *name; name++) {
		if (!strcmp(*name, test->name))
			return true;
	}

	return !*names;
}

int main(int argc, char **argv)
{
	int count = 0, failed = 0;

	setlinebuf(stdout);
	load_symbols();
	for (const struct test *test = tests; test < tests + ARRAY_SIZE(tests); test++) {
		bool ok;

		if (!is_wanted(test, argv + 1))
			continue;
		ok = passes(test);
		failed += !ok;
		printf("%s %d %s\n", ok ? "ok" : "not ok", ++count, test->name);
	}
	printf("1..%d\n", count);
	if (count < argc - 1)
		fail("a case does not exist");

	return !!failed;
}
