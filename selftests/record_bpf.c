// SPDX-License-Identifier: GPL-2.0-only
/*
 * A BPF overflow handler, as raw instructions so that it needs no toolchain.
 */
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <linux/perf_event.h>

#include "record_bpf.h"

#define INSN(op, dst, src, offset, value) \
	{ .code = (op), .dst_reg = (dst), .src_reg = (src), .off = (offset), .imm = (value) }

#define LOAD	(BPF_LDX | BPF_MEM | BPF_DW)
#define STORE	(BPF_STX | BPF_MEM | BPF_DW)
#define SHARED(member)	offsetof(struct bpf_shared, member)

static int bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	return syscall(__NR_bpf, cmd, attr, sizeof(*attr));
}

static int create_map(enum bpf_map_type type, __u32 value_size, __u32 flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = sizeof(__u32);
	attr.value_size = value_size;
	attr.max_entries = 1;
	attr.map_flags = flags;

	return bpf(BPF_MAP_CREATE, &attr);
}

static int set_output(int events_map, int output_fd)
{
	union bpf_attr attr;
	__u32 key = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = events_map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&output_fd;

	return bpf(BPF_MAP_UPDATE_ELEM, &attr);
}

static int load(const struct bpf_insn *insns, unsigned int nr)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (unsigned long)insns;
	attr.insn_cnt = nr;
	attr.license = (unsigned long)"GPL";

	return bpf(BPF_PROG_LOAD, &attr);
}

static int load_program(int shared_map, int events_map)
{
	const struct bpf_insn insns[] = {
		/* r6 = shared */
		INSN(BPF_LD | BPF_IMM | BPF_DW, 6, BPF_PSEUDO_MAP_VALUE, 0, shared_map), {},

		/* shared->runs++ */
		INSN(LOAD, 2, 6, SHARED(runs), 0),
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, 1),
		INSN(STORE, 6, 2, SHARED(runs), 0),

		/* shared->addr_bits |= ctx->addr */
		INSN(LOAD, 2, 6, SHARED(addr_bits), 0),
		INSN(LOAD, 3, 1, offsetof(struct bpf_perf_event_data, addr), 0),
		INSN(BPF_ALU64 | BPF_OR | BPF_X, 2, 3, 0, 0),
		INSN(STORE, 6, 2, SHARED(addr_bits), 0),

		/* if (shared->size <= BPF_MAX_PAYLOAD) */
		INSN(LOAD, 5, 6, SHARED(size), 0),
		INSN(BPF_JMP | BPF_JGT | BPF_K, 5, 0, 7, BPF_MAX_PAYLOAD),

		/* shared->result = bpf_perf_event_output(ctx, events, 0, payload, size) */
		INSN(BPF_LD | BPF_IMM | BPF_DW, 2, BPF_PSEUDO_MAP_FD, 0, events_map), {},
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, 0),
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 4, 6, 0, 0),
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 4, 0, 0, SHARED(payload)),
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_output),
		INSN(STORE, 6, 0, SHARED(result), 0),

		/* return 1, so that the trigger's own sample is written too */
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};

	return load(insns, sizeof(insns) / sizeof(*insns));
}

/* Whether the kernel takes even the smallest program of that type. */
bool bpf_has_handlers(void)
{
	const struct bpf_insn insns[] = {
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	int program = load(insns, sizeof(insns) / sizeof(*insns));

	return program >= 0 && !close(program);
}

/*
 * Run the program on each overflow of @trigger_fd. It outputs to @output_fd,
 * unless that is -1. Returns NULL, with errno set, on failure. What this
 * creates lasts as long as the process.
 */
struct bpf_shared *bpf_attach_handler(int trigger_fd, int output_fd)
{
	int shared_map, events_map, program;
	struct bpf_shared *shared;

	shared_map = create_map(BPF_MAP_TYPE_ARRAY, sizeof(*shared), BPF_F_MMAPABLE);
	if (shared_map < 0)
		return NULL;

	events_map = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(output_fd), 0);
	if (events_map < 0 || (output_fd >= 0 && set_output(events_map, output_fd)))
		return NULL;

	program = load_program(shared_map, events_map);
	if (program < 0 || ioctl(trigger_fd, PERF_EVENT_IOC_SET_BPF, program))
		return NULL;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, shared_map, 0);

	return shared == MAP_FAILED ? NULL : shared;
}
