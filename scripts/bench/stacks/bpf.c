// SPDX-License-Identifier: GPL-2.0-only
/*
 * Listeners that are BPF programs.
 */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/bpf.h>

#include "stacks.h"

#define STACK_BYTES	(MAX_FRAMES * sizeof(__u64))

/* Registers that a call keeps, and places below the frame pointer. */
enum { CONTEXT = BPF_REG_6, BUFFER = BPF_REG_7, KEY = -8, VALUE = -16 };

static struct bpf_insn program[64], *next = program;
static int stacks, counts;

/* The kernel wants the part of the union that a command does not use to be zero. */
static union bpf_attr args;

static int bpf(enum bpf_cmd cmd)
{
	int result = syscall(__NR_bpf, cmd, &args, sizeof(args));

	memset(&args, 0, sizeof(args));
	return result;
}

static int create_map(enum bpf_map_type type, int key_size, int value_size, int entries)
{
	args.map_type = type;
	args.key_size = key_size;
	args.value_size = value_size;
	args.max_entries = entries;
	return must(bpf(BPF_MAP_CREATE));
}

static int map_call(enum bpf_cmd cmd, int map, const void *key, void *value)
{
	args.map_fd = map;
	args.key = (__u64)key;
	args.value = (__u64)value;
	return bpf(cmd);
}

static void emit(int code, int dst, int src, int offset, int number)
{
	*next++ = (struct bpf_insn){ code, dst, src, offset, number };
}

static void copy(int dst, int src)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0);
}

static void set(int dst, int number)
{
	emit(BPF_ALU | BPF_MOV | BPF_K, dst, 0, 0, number);
}

static void set_map(int dst, int map)
{
	emit(BPF_LD | BPF_DW | BPF_IMM, dst, BPF_PSEUDO_MAP_FD, 0, map);
	emit(0, 0, 0, 0, 0);
}

static void call(enum bpf_func_id helper)
{
	emit(BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

static void point_at(int dst, int place)
{
	copy(dst, BPF_REG_10);
	emit(BPF_ALU64 | BPF_ADD | BPF_K, dst, 0, 0, place);
}

static void leave(void)
{
	set(BPF_REG_0, 0);
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Go on only if the last call's result compares so with 0. */
static void require(int comparison)
{
	emit(BPF_JMP | comparison | BPF_K, BPF_REG_0, 0, 2, 0);
	leave();
}

static void look_up_key(int map)
{
	set_map(BPF_REG_1, map);
	point_at(BPF_REG_2, KEY);
	call(BPF_FUNC_map_lookup_elem);
}

static void attach_program(void)
{
	int loaded;

	leave();
	args.prog_type = row->tracepoint ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_PERF_EVENT;
	args.insns = (__u64)program;
	args.insn_cnt = next - program;
	args.license = (__u64)"GPL";
	loaded = must(bpf(BPF_PROG_LOAD));
	must(ioctl(open_source((struct perf_event_attr){ }), PERF_EVENT_IOC_SET_BPF, loaded));
}

struct stack_ids {
	int kernel, user;
};

/* What a profiler does: count the hits of each pair of stacks. */
static void attach_counter(void)
{
	stacks = create_map(BPF_MAP_TYPE_STACK_TRACE, sizeof(int), STACK_BYTES, 16384);
	counts = create_map(BPF_MAP_TYPE_HASH, sizeof(struct stack_ids), sizeof(__u64), 4096);

	copy(CONTEXT, BPF_REG_1);
	for (int user = 0; user < 2; user++) {
		copy(BPF_REG_1, CONTEXT);
		set_map(BPF_REG_2, stacks);
		set(BPF_REG_3, user ? BPF_F_USER_STACK : 0);
		call(BPF_FUNC_get_stackid);
		emit(BPF_STX | BPF_MEM | BPF_W, BPF_REG_10, BPF_REG_0, KEY + user * sizeof(int), 0);
	}
	look_up_key(counts);
	emit(BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 4, 0);
	set(BPF_REG_1, 1);
	emit(BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_0, BPF_REG_1, 0, BPF_ADD);
	leave();

	emit(BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, VALUE, 1);
	set_map(BPF_REG_1, counts);
	point_at(BPF_REG_2, KEY);
	point_at(BPF_REG_3, VALUE);
	set(BPF_REG_4, BPF_NOEXIST);
	call(BPF_FUNC_map_update_elem);
	attach_program();
}

static long read_stack(int id, __u64 *ips)
{
	long nr = 0;

	if (id >= 0) {
		must(map_call(BPF_MAP_LOOKUP_ELEM, stacks, &id, ips));
		while (nr < MAX_FRAMES && ips[nr])
			nr++;
	}
	return nr;
}

/* The maps keep their entries, as in a long profile. */
static long collect_counts(void)
{
	static __u64 ips[MAX_FRAMES];
	static long before;
	struct stack_ids ids, *last = NULL;
	long hits = 0, kernel_frames = 0, count;

	for (; !map_call(BPF_MAP_GET_NEXT_KEY, counts, last, &ids); last = &ids) {
		/* A program on a tracepoint also runs between the batches. */
		if (!is_user_stack(ips, read_stack(ids.user, ips)))
			continue;
		must(map_call(BPF_MAP_LOOKUP_ELEM, counts, &ids, &count));
		hits += count;
		kernel_frames += count * read_stack(ids.kernel, ips);
	}
	if (kernel_frames < 3 * hits)
		fail("the kernel's frames are missing");

	count = hits - before;
	before = hits;
	return count;
}

const struct listener stack_map = { attach_counter, collect_counts };

/* Send each user stack to a perf buffer. */
static void attach_sender(void)
{
	int buffer = create_map(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int), STACK_BYTES, 1);
	int outputs = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int), 1);

	must(map_call(BPF_MAP_UPDATE_ELEM, outputs, &(int){ 0 }, &(int){ open_output() }));

	copy(CONTEXT, BPF_REG_1);
	emit(BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0, KEY, 0);
	look_up_key(buffer);
	require(BPF_JNE);
	copy(BUFFER, BPF_REG_0);

	copy(BPF_REG_1, CONTEXT);
	copy(BPF_REG_2, BUFFER);
	set(BPF_REG_3, STACK_BYTES);
	set(BPF_REG_4, BPF_F_USER_STACK);
	call(BPF_FUNC_get_stack);
	require(BPF_JSGT);

	copy(BPF_REG_5, BPF_REG_0);
	copy(BPF_REG_1, CONTEXT);
	set_map(BPF_REG_2, outputs);
	set(BPF_REG_3, (int)BPF_F_CURRENT_CPU);
	copy(BPF_REG_4, BUFFER);
	call(BPF_FUNC_perf_event_output);
	attach_program();
}

const struct listener stack_output = { attach_sender, collect_output };
