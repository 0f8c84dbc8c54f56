// SPDX-License-Identifier: GPL-2.0-only
/*
 * A BPF program that asks bpf_get_stack() and bpf_get_stackid() a list of questions, and
 * writes the answers to the ring. They are compared when its event's sample comes.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "judge.h"

#define MAX_DEPTH	PERF_MAX_STACK_DEPTH
#define BUCKETS		4096
#define MAX_ASKERS	4
#define USER		BPF_F_USER_STACK

/*
 * The low byte of the flags is the number of frames to skip. The user stacks get shorter, as
 * bpf_get_stack() of Linux 6.18 cuts a sample's callchain for all later calls.
 */
static const struct question {
	__u32	depth, flags;
} questions[] = {
	{ MAX_DEPTH, 0 }, { MAX_DEPTH, 3 }, { 5, 0 }, { 5, 1 }, { 1, 0 }, { 5, 200 },
	{ MAX_DEPTH, USER }, { MAX_DEPTH, USER | 4 }, { 5, USER | 1 }, { 5, USER }, { 1, USER },
};

struct answer {
	__s64	size, id;
	__u64	ips[MAX_DEPTH];
};

static struct asker {
	struct event		*event, *output;
	enum attachment		how;
	int			maps[ARRAY_SIZE(questions)];
	bool			answered;
	struct answer		answers[ARRAY_SIZE(questions)];
} askers[MAX_ASKERS];

static struct asker *askers_end = askers;
static unsigned long nr_stacks, nr_ids, nr_refusals, nr_collisions;
static struct bpf_insn code[512];
static unsigned int code_size;

static int bpf(enum bpf_cmd cmd, union bpf_attr *attr, const char *what)
{
	int result = syscall(__NR_bpf, cmd, attr, sizeof(*attr));

	need(result >= 0, what);

	return result;
}

static int create_map(enum bpf_map_type type, __u32 value_size, __u32 entries)
{
	static union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = 4;
	attr.value_size = value_size;
	attr.max_entries = entries;

	return bpf(BPF_MAP_CREATE, &attr, "creating a map");
}

static void access_map(enum bpf_cmd cmd, int map, __u32 key, void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)value;
	bpf(cmd, &attr, "an element of a map");
}

static void emit(__u8 op, __u8 dst, __u8 src, __s16 off, __s32 imm)
{
	code[code_size++] = (struct bpf_insn){ op, dst, src, off, imm };
}

static void emit_number(__u8 dst, __s32 number)
{
	emit(BPF_ALU | BPF_MOV | BPF_K, dst, 0, 0, number);
}

static void emit_map(__u8 dst, __u8 kind, int map, __s32 offset)
{
	emit(BPF_LD | BPF_DW | BPF_IMM, dst, kind, 0, map);
	emit(0, 0, 0, 0, offset);
}

/* The context is in r6. */
static void emit_helper(enum bpf_func_id helper)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_X, 1, 6, 0, 0);
	emit(BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

static void emit_return(__s32 result)
{
	emit_number(0, result);
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static int load(enum bpf_prog_type type)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = code_size;
	attr.license = (unsigned long)"GPL";
	code_size = 0;

	return bpf(BPF_PROG_LOAD, &attr, "loading a program");
}

/* It has a frame, and calls a subprogram with one, which calls bpf_get_numa_node_id(). */
int load_calling_program(void)
{
	emit(BPF_ST | BPF_MEM | BPF_DW, 10, 0, -40, 0);
	emit(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 2);
	emit_return(0);
	emit_number(6, 0);
	emit(BPF_STX | BPF_MEM | BPF_DW, 10, 6, -16, 0);
	emit_helper(BPF_FUNC_get_numa_node_id);
	emit_return(0);

	return load(BPF_PROG_TYPE_KPROBE);
}

static void emit_questions(struct asker *asker)
{
	int answers = create_map(BPF_MAP_TYPE_ARRAY, sizeof(asker->answers), 1);
	int outputs = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 1);
	int output = asker->output->fd;

	access_map(BPF_MAP_UPDATE_ELEM, outputs, 0, &output);
	emit(BPF_ALU64 | BPF_MOV | BPF_X, 6, 1, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		__s32 answer = i * sizeof(struct answer), size = 8 * questions[i].depth;

		asker->maps[i] = create_map(BPF_MAP_TYPE_STACK_TRACE, size, BUCKETS);
		emit_map(7, BPF_PSEUDO_MAP_VALUE, answers, answer);

		emit_map(2, BPF_PSEUDO_MAP_VALUE, answers, answer + offsetof(struct answer, ips));
		emit_number(3, size);
		emit_number(4, questions[i].flags);
		emit_helper(BPF_FUNC_get_stack);
		emit(BPF_STX | BPF_MEM | BPF_DW, 7, 0, offsetof(struct answer, size), 0);

		emit_map(2, BPF_PSEUDO_MAP_FD, asker->maps[i], 0);
		emit_number(3, questions[i].flags);
		emit_helper(BPF_FUNC_get_stackid);
		emit(BPF_STX | BPF_MEM | BPF_DW, 7, 0, offsetof(struct answer, id), 0);
	}

	emit_map(2, BPF_PSEUDO_MAP_FD, outputs, 0);
	emit_number(3, 0);
	emit_map(4, BPF_PSEUDO_MAP_VALUE, answers, 0);
	emit_number(5, sizeof(asker->answers));
	emit_helper(BPF_FUNC_perf_event_output);
	emit_return(1);
}

/* Like watch(), with a program. A raw one goes on contention_end. */
struct event *watch_with_program(struct perf_event_attr attr, enum attachment how)
{
	static const enum bpf_prog_type types[] = {
		[ON_OVERFLOW]		= BPF_PROG_TYPE_PERF_EVENT,
		[ON_TRACEPOINT]		= BPF_PROG_TYPE_TRACEPOINT,
		[ON_PROBE]		= BPF_PROG_TYPE_KPROBE,
		[ON_RAW_TRACEPOINT]	= BPF_PROG_TYPE_RAW_TRACEPOINT,
	};
	struct asker *asker = askers_end++;
	union bpf_attr raw;
	int prog;

	need(asker < askers + MAX_ASKERS, "room for a program");
	asker->how = how;
	/* Its callchain is another walk in the middle of the event's sample. */
	asker->output = watch((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW, .sample_max_stack = 2,
	}, -1);
	emit_questions(asker);
	prog = load(types[how]);

	/* A tracepoint calls its probes in order, and the answers must precede the sample. */
	if (how == ON_RAW_TRACEPOINT) {
		memset(&raw, 0, sizeof(raw));
		raw.raw_tracepoint.name = (unsigned long)"contention_end";
		raw.raw_tracepoint.prog_fd = prog;
		bpf(BPF_RAW_TRACEPOINT_OPEN, &raw, "opening the raw tracepoint");
	}

	asker->event = watch(attr, -1);
	if (how != ON_RAW_TRACEPOINT)
		need(!ioctl(asker->event->fd, PERF_EVENT_IOC_SET_BPF, prog), "SET_BPF");

	return asker->event;
}

void keep_answers(const struct event *output, const struct record *rec)
{
	for (struct asker *asker = askers; asker < askers_end; asker++) {
		if (asker->output != output || rec->raw_size < sizeof(asker->answers))
			continue;
		memcpy(asker->answers, rec->raw, sizeof(asker->answers));
		asker->answered = true;
	}
}

/* The frames that a helper works on, of which it leaves out the first @hidden. */
struct frames {
	const __u64	*ips;
	__u32		nr, hidden;
};

/* A program on an event that samples callchains gets the sample's, markers and all. */
static struct frames sampled_frames(const struct record *sample, bool user)
{
	__u32 kernel = 0;

	while (kernel < sample->nr_ips && sample->ips[kernel] != PERF_CONTEXT_USER)
		kernel++;

	return (struct frames){ sample->ips, user ? sample->nr_ips : kernel, user ? kernel : 0 };
}

static bool is_function(__u64 ip, const char *prefix)
{
	return !strncmp(symbol_of(ip), prefix, strlen(prefix));
}

/*
 * A raw tracepoint's stack starts in the program, and joins the reference above the functions
 * that run programs. Those frames are known only by name; the first answer supplies them.
 */
static struct frames raw_frames(const struct asker *asker, const struct chain *chain)
{
	static __u64 ips[3 + WALKS_MAX_FRAMES];
	const __u64 *first = asker->answers[0].ips;
	__u32 own = 2 + is_function(first[2], "__bpf_trace_");

	if (!is_function(first[0], "bpf_prog_") || !is_function(first[1], "bpf_trace_run")) {
		show_frames("answer", first, own);
		fail("a raw tracepoint's stack does not start in its program");
	}
	memcpy(ips, first, 8 * own);
	memcpy(ips + own, chain->kernel, 8 * chain->ref->nr_kernel);

	return (struct frames){ ips, own + chain->ref->nr_kernel };
}

static struct frames frames_for(const struct asker *asker, const struct chain *chain, bool user)
{
	if (asker->how == ON_OVERFLOW && (chain->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return sampled_frames(chain->sample, user);
	if (user)
		return (struct frames){ chain->user, chain->ref->nr_user };
	if (asker->how == ON_RAW_TRACEPOINT)
		return raw_frames(asker, chain);

	return (struct frames){ chain->kernel, chain->ref->nr_kernel };
}

/* All of @got's @depth must be @nr frames and then zeros. */
static void judge_frames(const char *helper, const __u64 *got, __u32 depth,
			 const __u64 *ips, __u32 nr)
{
	for (__u32 i = 0; i < depth; i++) {
		/* Each call of a helper has its own return address in the program. */
		if (!i && nr && is_function(*ips, "bpf_prog_") && is_function(*got, "bpf_prog_"))
			continue;
		if (got[i] != (i < nr ? ips[i] : 0)) {
			show_frames("reference", ips, nr);
			show_frames(helper, got, depth);
			fail("the stack of %s differs", helper);
		}
	}
}

static void judge_answer(const struct asker *asker, const struct chain *chain, size_t i)
{
	const struct question *question = &questions[i];
	const struct answer *answer = &asker->answers[i];
	struct frames frames = frames_for(asker, chain, question->flags & USER);
	int skip = (question->flags & BPF_F_SKIP_FIELD_MASK) + frames.hidden;
	int nr = MIN(MIN(frames.nr, question->depth + skip), MAX_DEPTH);
	__u64 stored[MAX_DEPTH];

	nr -= skip;
	if (answer->size != (nr < 0 ? -EFAULT : 8 * nr)) {
		show_frames("reference", frames.ips, frames.nr);
		show_frames("answer", answer->ips, question->depth);
		fail("bpf_get_stack() differs: %lld for question %zu", answer->size, i);
	}
	judge_frames("bpf_get_stack()", answer->ips, question->depth, frames.ips + skip,
		     MAX(nr, 0));
	nr_stacks += nr > 0;

	if (nr <= 0 && answer->id == -EFAULT) {
		nr_refusals++;
	} else if (nr > 0 && answer->id == -EEXIST) {
		nr_collisions++;
	} else if (nr > 0 && answer->id >= 0) {
		access_map(BPF_MAP_LOOKUP_ELEM, asker->maps[i], answer->id, stored);
		judge_frames("bpf_get_stackid()", stored, question->depth, frames.ips + skip, nr);
		nr_ids++;
	} else {
		fail("bpf_get_stackid() differs: %lld for question %zu", answer->id, i);
	}
}

void judge_answers(const struct chain *chain)
{
	for (struct asker *asker = askers; asker < askers_end; asker++) {
		if (asker->event != chain->event)
			continue;
		if (!asker->answered)
			fail("the program did not answer");
		asker->answered = false;
		for (size_t i = 0; i < ARRAY_SIZE(questions); i++)
			judge_answer(asker, chain, i);
	}
}

/* No case fills an eighth of a map, so a fair hash refuses far fewer stacks than that. */
void expect_answers(void)
{
	expect_some(nr_stacks, "stacks from bpf_get_stack()");
	expect_some(nr_ids, "stacks from bpf_get_stackid()");
	expect_some(nr_refusals, "questions with no frame to give");
	if (nr_collisions > nr_ids / 8)
		fail("%lu stacks collided", nr_collisions);
}
