// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf records cost the program that they describe.
 *
 *   record_bench [-i] [PREFIX | SAMPLE_TYPE]...
 *   record_bench -c OLD NEW
 *
 * Most rows time one operation with and without the record, and print the
 * difference: everything from the overflow to the publishing of data_head.
 *
 *   format/    a sample in a common format
 *   trigger/   a sample, by what causes it
 *   hit/       all that a tracepoint adds to a system call, by who listens
 *   sideband/  a record that is not a sample
 *   read/      a whole read(2)
 *   scale/     a sample at a usual size, and at ten times that
 *   open/      opening a group, per member
 *   mask/      a sample with a SAMPLE_TYPE from the command line
 *
 * The figures are nanoseconds: the median of many batches, and the median
 * distance from it. -i is for a one-CPU guest of "qemu -icount shift=0", whose
 * clock advances by a nanosecond per instruction. Only interrupts disturb a
 * batch there, so the cheapest one is printed, as "ROW INSTRUCTIONS BYTES".
 *
 * A row that is not well above its spread gets no figure, but is said to be
 * swamped by noise, and the exit status is then 2. -c compares the saved output
 * of two runs.
 *
 * Needs root, tracefs and CONFIG_FTRACE_SYSCALLS. A row that cannot be
 * measured is skipped, with the reason.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/perf_event.h>

#include "../kselftest.h"
#include "record_bench.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define INSTANCE	TRACEFS "instances/record_bench/"
#define TRACEPOINT	"events/syscalls/sys_enter_getppid/"

#define RING_SIZE	(4 << 20)
#define MAX_BATCH	256
#define MAX_MEMBERS	800
#define ICOUNT_ROUNDS	9
#define TIMED_ROUNDS	201

#define EXIT_NOISY	2

#if defined(__x86_64__)
#define SAMPLED_REGS	0xff0fffULL	/* all but the data segments */
#elif defined(__aarch64__)
#define SAMPLED_REGS	0x1ffffffffULL
#else
#define SAMPLED_REGS	0xffULL
#endif

/* What "perf record" asks for: plain, with -a, and for a tracepoint. */
#define TYPE_DEFAULT	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define TYPE_WIDE	(TYPE_DEFAULT | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU)
#define TYPE_TRACE	(TYPE_WIDE | PERF_SAMPLE_RAW)
#define TYPE_MEM	(TYPE_DEFAULT | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_ADDR | \
			 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)
#define TYPE_GROUP	(TYPE_DEFAULT | PERF_SAMPLE_ID | PERF_SAMPLE_READ)
#define TYPE_DWARF	(TYPE_DEFAULT | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct cost {
	double value;
	double spread;
	unsigned int bytes;	/* of one record */
};

struct row {
	const char *name;
	struct cost (*measure)(const struct row *row);
	uint64_t sample_type;
	unsigned int members;	/* of the group, if there is one */
	unsigned int stack;	/* bytes of user stack to dump */
};

struct group {
	int fd[MAX_MEMBERS];
	unsigned int nr;
	struct perf_event_mmap_page *page;
};

static bool icount;
static unsigned int nr_rounds = TIMED_ROUNDS;
static size_t page_size;

/* Each row has a process to itself, whose exit releases what the row holds. */
static const char *row_name;
static unsigned int batch = MAX_BATCH;
static struct group group;
static int ping[2], pong[2];
static char *fault_page;

static void skip_unless(bool ok, const char *what)
{
	if (ok)
		return;
	printf("%s: skipped: %s: %s\n", row_name, what, strerror(errno));
	exit(KSFT_SKIP);
}

static double now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static struct cost summarize(double *took)
{
	struct cost cost = {};

	qsort(took, nr_rounds, sizeof(*took), compare);
	cost.value = took[icount ? 0 : nr_rounds / 2];

	for (unsigned int i = 0; i < nr_rounds; i++)
		took[i] = took[i] > cost.value ? took[i] - cost.value : cost.value - took[i];
	qsort(took, nr_rounds, sizeof(*took), compare);
	cost.spread = took[nr_rounds / 2];
	return cost;
}

static struct cost minus(struct cost with, struct cost without)
{
	with.value -= without.value;
	with.spread += without.spread;
	return with;
}

/*
 * Discard a batch's records, and return the size of one. A record that was not
 * written would look cheap, so insist on one for each operation.
 */
static unsigned int drain_perf(void)
{
	struct perf_event_mmap_page *page = group.page;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header *header;
	unsigned int size;

	header = (void *)page + page_size + page->data_tail % RING_SIZE;
	size = header->size;
	if (head == page->data_tail || header->type == PERF_RECORD_LOST ||
	    head - page->data_tail < (uint64_t)batch * size)
		errx(KSFT_FAIL, "%s: records are missing", row_name);

	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	return size;
}

/* The cost of one @op. @drain, if given, runs after each batch. */
static struct cost time_op(void (*op)(void), unsigned int (*drain)(void))
{
	double took[TIMED_ROUNDS];
	unsigned int bytes = 0;
	struct cost cost;

	for (unsigned int round = 0; round < nr_rounds; round++) {
		double start = now();

		for (unsigned int i = 0; i < batch; i++)
			op();
		took[round] = (now() - start) / batch;
		if (drain)
			bytes = drain();
	}

	cost = summarize(took);
	cost.bytes = bytes;
	return cost;
}

static void op_syscall(void)
{
	syscall(__NR_getppid);
}

static void op_fault(void)
{
	*fault_page = 1;
	madvise(fault_page, page_size, MADV_DONTNEED);
}

static void op_mmap(void)
{
	munmap(mmap(NULL, page_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	       page_size);
}

static void op_switch(void)
{
	char byte = 0;

	if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
		err(KSFT_FAIL, "%s: pipe", row_name);
}

static unsigned int read_counts(void)
{
	static uint64_t counts[3 + 2 * MAX_MEMBERS];
	ssize_t size = read(group.fd[0], counts, sizeof(counts));

	if (size <= 0)
		err(KSFT_FAIL, "%s: read", row_name);
	return size;
}

static void op_read(void)
{
	read_counts();
}

static struct perf_event_attr software_attr(const struct row *row, uint64_t config)
{
	return (struct perf_event_attr) {
		.type			= PERF_TYPE_SOFTWARE,
		.size			= sizeof(struct perf_event_attr),
		.config			= config,
		.sample_type		= row->sample_type,
		.read_format		= row->members ? PERF_FORMAT_GROUP | PERF_FORMAT_ID : 0,
		.sample_id_all		= 1,
		/* Without frame pointers, a walk of our stack goes wherever a register points. */
		.exclude_callchain_user	= 1,
		.sample_regs_user	= SAMPLED_REGS,
		.sample_regs_intr	= SAMPLED_REGS,
		.sample_stack_user	= row->stack ?: 512,
	};
}

static struct perf_event_attr tracepoint_attr(const struct row *row)
{
	FILE *file = fopen(TRACEFS TRACEPOINT "id", "r");
	struct perf_event_attr attr = software_attr(row, 0);
	unsigned int id;

	skip_unless(file && fscanf(file, "%u", &id) == 1, TRACEFS TRACEPOINT "id");
	fclose(file);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	return attr;
}

static int open_event(struct perf_event_attr *attr, int leader)
{
	int fd = syscall(__NR_perf_event_open, attr, 0, -1, leader, 0);

	if (fd < 0 && errno == EINVAL)
		err(KSFT_FAIL, "%s: perf_event_open", row_name);
	skip_unless(fd >= 0, "perf_event_open");
	return fd;
}

static void open_group(struct perf_event_attr *leader, unsigned int members)
{
	struct perf_event_attr sibling = {
		.type	= PERF_TYPE_SOFTWARE,
		.size	= sizeof(sibling),
		.config	= PERF_COUNT_SW_PAGE_FAULTS,
	};

	group.fd[0] = open_event(leader, -1);
	for (group.nr = 1; group.nr < members; group.nr++)
		group.fd[group.nr] = open_event(&sibling, group.fd[0]);
}

static void map_ring(void)
{
	group.page = mmap(NULL, page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			  group.fd[0], 0);
	skip_unless(group.page != MAP_FAILED, "mmap");
}

static void close_group(void)
{
	if (group.page)
		munmap(group.page, page_size + RING_SIZE);
	group.page = NULL;
	while (group.nr)
		close(group.fd[--group.nr]);
}

/* The cost of @op under an event which @records each one, or does not. */
static struct cost time_event(const struct row *row, struct perf_event_attr attr,
			      void (*op)(void), bool records)
{
	struct cost cost;

	open_group(&attr, row->members);
	map_ring();
	cost = time_op(op, records ? drain_perf : NULL);
	close_group();
	return cost;
}

static struct cost time_sample(const struct row *row, struct perf_event_attr attr,
			       void (*op)(void))
{
	struct cost counting = time_event(row, attr, op, false);

	attr.sample_period = 1;
	return minus(time_event(row, attr, op, true), counting);
}

static struct cost tracepoint_sample(const struct row *row)
{
	/* Keep a batch well within the ring, and within one timer tick. */
	if (row->stack || row->members > 8)
		batch = 16;
	return time_sample(row, tracepoint_attr(row), op_syscall);
}

static struct cost software_sample(const struct row *row)
{
	fault_page = mmap(NULL, page_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	skip_unless(fault_page != MAP_FAILED, "mmap");
	batch = 64;
	return time_sample(row, software_attr(row, PERF_COUNT_SW_PAGE_FAULTS), op_fault);
}

static struct cost counting_hit(const struct row *row)
{
	struct cost idle = time_op(op_syscall, NULL);

	return minus(time_event(row, tracepoint_attr(row), op_syscall, false), idle);
}

static struct cost perf_hit(const struct row *row)
{
	struct perf_event_attr attr = tracepoint_attr(row);
	struct cost idle = time_op(op_syscall, NULL);

	attr.sample_period = 1;
	return minus(time_event(row, attr, op_syscall, true), idle);
}

static void remove_instance(void)
{
	rmdir(INSTANCE);
}

/* In an instance, so that the machine's own trace stays as it is. */
static struct cost ftrace_hit(const struct row *row)
{
	struct cost idle = time_op(op_syscall, NULL);
	sigset_t all;
	bool enabled;
	int fd;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	skip_unless(!mkdir(INSTANCE, 0700), INSTANCE);
	atexit(remove_instance);

	fd = open(INSTANCE TRACEPOINT "enable", O_WRONLY);
	skip_unless(fd >= 0, INSTANCE TRACEPOINT "enable");
	enabled = write(fd, "1", 1) == 1;
	close(fd);
	skip_unless(enabled, "enabling the tracepoint");

	return minus(time_op(op_syscall, NULL), idle);
}

#define PAYLOAD_SIZE	32

static struct bpf_insn insns[32];
static unsigned int nr_insns;

static void emit(int code, int dst, int src, int off, int imm)
{
	insns[nr_insns++] = (struct bpf_insn) { code, dst, src, off, imm };
}

static void emit_move(int dst, int src)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0);
}

static void emit_number(int dst, int number)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, number);
}

static void emit_map(int dst, int fd)
{
	emit(BPF_LD | BPF_DW | BPF_IMM, dst, BPF_PSEUDO_MAP_FD, 0, fd);
	emit(0, 0, 0, 0, 0);
}

static void emit_call(enum bpf_func_id helper)
{
	emit(BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

/* The address of the payload in @dst, and its size in the next register. */
static void emit_payload(int dst)
{
	emit_move(dst, BPF_REG_10);
	emit(BPF_ALU64 | BPF_ADD | BPF_K, dst, 0, 0, -PAYLOAD_SIZE);
	emit_number(dst + 1, PAYLOAD_SIZE);
}

static void emit_store(int word)
{
	emit(BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, 8 * word - PAYLOAD_SIZE, 0);
}

/*
 * Put on the stack what perf and ftrace tell of a hit: the system call's
 * number, the task, the time and the CPU. r6 keeps the context.
 */
static void begin_program(void)
{
	nr_insns = 0;
	emit_move(BPF_REG_6, BPF_REG_1);
	emit(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_6, 8, 0);
	emit_store(0);
	emit_call(BPF_FUNC_get_current_pid_tgid);
	emit_store(1);
	emit_call(BPF_FUNC_ktime_get_ns);
	emit_store(2);
	emit_call(BPF_FUNC_get_smp_processor_id);
	emit_store(3);
}

/* The kernel wants the part of the union that a command does not use to be zero. */
static union bpf_attr bpf_args;

static int bpf(enum bpf_cmd cmd, const char *what)
{
	int ret = syscall(__NR_bpf, cmd, &bpf_args, sizeof(bpf_args));

	skip_unless(ret >= 0, what);
	memset(&bpf_args, 0, sizeof(bpf_args));
	return ret;
}

static int create_map(enum bpf_map_type type, unsigned int item_size, unsigned int entries)
{
	bpf_args.map_type = type;
	bpf_args.key_size = item_size;
	bpf_args.value_size = item_size;
	bpf_args.max_entries = entries;
	return bpf(BPF_MAP_CREATE, "creating a BPF map");
}

/* End the program, and time the system call with it on the tracepoint. */
static struct cost time_program(const struct row *row, unsigned int (*drain)(void))
{
	struct perf_event_attr attr = tracepoint_attr(row);
	struct bpf_prog_info info = {};
	struct cost cost;
	int prog, event;

	emit_number(BPF_REG_0, 0);
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);

	bpf_args.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	bpf_args.insns = (uintptr_t)insns;
	bpf_args.insn_cnt = nr_insns;
	bpf_args.license = (uintptr_t)"GPL";
	prog = bpf(BPF_PROG_LOAD, "loading a BPF program");

	bpf_args.info.bpf_fd = prog;
	bpf_args.info.info = (uintptr_t)&info;
	bpf_args.info.info_len = sizeof(info);
	bpf(BPF_OBJ_GET_INFO_BY_FD, "asking about a BPF program");
	errno = EOPNOTSUPP;
	skip_unless(info.jited_prog_len, "the BPF JIT");

	event = open_event(&attr, -1);
	skip_unless(!ioctl(event, PERF_EVENT_IOC_SET_BPF, prog), "attaching a BPF program");
	cost = time_op(op_syscall, drain);
	close(event);
	close(prog);
	return cost;
}

static struct cost time_bpf_output(const struct row *row)
{
	struct perf_event_attr attr = software_attr(row, PERF_COUNT_SW_BPF_OUTPUT);
	int map = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), 1), key = 0;

	attr.sample_period = 1;
	open_group(&attr, 1);
	map_ring();

	bpf_args.map_fd = map;
	bpf_args.key = (uintptr_t)&key;
	bpf_args.value = (uintptr_t)&group.fd[0];
	bpf(BPF_MAP_UPDATE_ELEM, "filling a BPF map");

	begin_program();
	emit_move(BPF_REG_1, BPF_REG_6);
	emit_map(BPF_REG_2, map);
	emit_number(BPF_REG_3, key);
	emit_payload(BPF_REG_4);
	emit_call(BPF_FUNC_perf_event_output);
	return time_program(row, drain_perf);
}

static struct cost bpf_output_sample(const struct row *row)
{
	struct cost silent;

	begin_program();
	silent = time_program(row, NULL);
	return minus(time_bpf_output(row), silent);
}

static struct cost bpf_output_hit(const struct row *row)
{
	struct cost idle = time_op(op_syscall, NULL);

	return minus(time_bpf_output(row), idle);
}

static unsigned long *ringbuf_consumer, *ringbuf_producer;

static unsigned int drain_ringbuf(void)
{
	unsigned long head = __atomic_load_n(ringbuf_producer, __ATOMIC_ACQUIRE);
	unsigned int size = BPF_RINGBUF_HDR_SZ + PAYLOAD_SIZE;

	if (head - *ringbuf_consumer < batch * size)
		errx(KSFT_FAIL, "%s: records are missing", row_name);
	__atomic_store_n(ringbuf_consumer, head, __ATOMIC_RELEASE);
	return size;
}

static struct cost ringbuf_hit(const struct row *row)
{
	int map = create_map(BPF_MAP_TYPE_RINGBUF, 0, RING_SIZE);
	struct cost idle = time_op(op_syscall, NULL);

	ringbuf_consumer = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	ringbuf_producer = mmap(NULL, page_size, PROT_READ, MAP_SHARED, map, page_size);
	skip_unless(ringbuf_consumer != MAP_FAILED && ringbuf_producer != MAP_FAILED, "mmap");

	begin_program();
	emit_map(BPF_REG_1, map);
	emit_payload(BPF_REG_2);
	/* Neither perf nor ftrace wakes its reader for each record. */
	emit_number(BPF_REG_4, BPF_RB_NO_WAKEUP);
	emit_call(BPF_FUNC_ringbuf_output);
	return minus(time_program(row, drain_ringbuf), idle);
}

static struct cost switch_record(const struct row *row)
{
	struct perf_event_attr attr = software_attr(row, PERF_COUNT_SW_DUMMY);
	struct cost silent, cost;
	pid_t partner;
	char byte;

	/* The fair scheduler's path would depend on the time that the records take. */
	skip_unless(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }), "SCHED_FIFO");
	skip_unless(!pipe(ping) && !pipe(pong), "pipe");
	partner = fork();
	skip_unless(partner >= 0, "fork");
	if (!partner) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	close(pong[1]);

	batch = 32;
	silent = time_event(row, attr, op_switch, false);
	attr.context_switch = 1;
	cost = minus(time_event(row, attr, op_switch, true), silent);
	close(ping[1]);
	waitpid(partner, NULL, 0);

	/* A round trip has two records: out, and in again. */
	cost.value /= 2;
	cost.spread /= 2;
	return cost;
}

static struct cost mmap_record(const struct row *row)
{
	struct perf_event_attr attr = software_attr(row, PERF_COUNT_SW_DUMMY);
	struct cost silent;

	batch = 32;
	silent = time_event(row, attr, op_mmap, false);
	attr.mmap = 1;
	attr.mmap2 = 1;
	return minus(time_event(row, attr, op_mmap, true), silent);
}

static struct cost read_call(const struct row *row)
{
	struct perf_event_attr attr = software_attr(row, PERF_COUNT_SW_PAGE_FAULTS);

	/* As "perf stat" does. */
	attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	open_group(&attr, row->members);
	batch = 32;
	return time_op(op_read, read_counts);
}

static struct cost open_member(const struct row *row)
{
	struct perf_event_attr attr = software_attr(row, PERF_COUNT_SW_PAGE_FAULTS);
	double took[TIMED_ROUNDS];

	attr.disabled = 1;
	/* Keeps the static keys on, whose patching would drown the rest. */
	open_event(&attr, -1);

	nr_rounds = ICOUNT_ROUNDS;
	for (unsigned int round = 0; round < nr_rounds; round++) {
		double start = now();

		open_group(&attr, row->members);
		took[round] = (now() - start) / row->members;
		close_group();
		/* Let RCU free these events before the next round. */
		usleep(100000);
	}
	return summarize(took);
}

static const struct row rows[] = {
	{ "format/ip",		tracepoint_sample, PERF_SAMPLE_IP },
	{ "format/default",	tracepoint_sample, TYPE_DEFAULT },
	{ "format/system-wide",	tracepoint_sample, TYPE_WIDE },
	{ "format/tracepoint",	tracepoint_sample, TYPE_TRACE },
	{ "format/mem",		tracepoint_sample, TYPE_MEM },
	{ "format/group-read",	tracepoint_sample, TYPE_GROUP, .members = 8 },
	{ "format/regs",	tracepoint_sample, TYPE_DEFAULT | PERF_SAMPLE_REGS_INTR },
	{ "format/callchain",	tracepoint_sample, TYPE_DEFAULT | PERF_SAMPLE_CALLCHAIN },
	{ "format/dwarf",	tracepoint_sample, TYPE_DWARF },

	{ "trigger/tracepoint",	tracepoint_sample, TYPE_DEFAULT },
	{ "trigger/software",	software_sample, TYPE_DEFAULT },
	{ "trigger/bpf-output",	bpf_output_sample, PERF_SAMPLE_RAW },

	{ "hit/counting",	counting_hit },
	{ "hit/perf",		perf_hit, TYPE_TRACE },
	{ "hit/ftrace",		ftrace_hit },
	{ "hit/bpf-output",	bpf_output_hit, PERF_SAMPLE_RAW },
	{ "hit/bpf-ringbuf",	ringbuf_hit },

	{ "sideband/switch",	switch_record, TYPE_WIDE },
	{ "sideband/mmap",	mmap_record, TYPE_WIDE },

	{ "read/single",	read_call },
	{ "read/group",		read_call, .members = 8 },

	{ "scale/group-8",	tracepoint_sample, TYPE_GROUP, .members = 8 },
	{ "scale/group-80",	tracepoint_sample, TYPE_GROUP, .members = 80 },
	{ "scale/stack-6k",	tracepoint_sample, TYPE_DWARF, .stack = 6 << 10 },
	{ "scale/stack-60k",	tracepoint_sample, TYPE_DWARF, .stack = 60 << 10 },

	{ "open/group-80",	open_member, .members = 80 },
	{ "open/group-800",	open_member, .members = MAX_MEMBERS },
};

static void measure_row(const struct row *row)
{
	char stack[64 << 10];
	struct cost cost;
	cpu_set_t cpus;

	row_name = row->name;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	skip_unless(!sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");

	/* A stack dump ends at the first page that is not present. */
	memset(stack, 1, sizeof(stack));
	asm volatile("" : : "r" (stack) : "memory");

	cost = row->measure(row);
	if (is_swamped(cost.value, icount ? 0 : cost.spread)) {
		printf("%s: " SWAMPED " of +- %.1f\n", row->name, cost.spread);
		exit(EXIT_NOISY);
	}

	if (icount)
		printf("%-20s %9.1f %6u\n", row->name, cost.value, cost.bytes);
	else
		printf("%-20s %9.1f +- %6.1f %6u\n", row->name, cost.value, cost.spread,
		       cost.bytes);
}

static unsigned int nr_measured, nr_noisy, nr_failed;

static void run_row(const struct row *row)
{
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		measure_row(row);
		exit(KSFT_PASS);
	}
	if (pid < 0 || waitpid(pid, &status, 0) != pid)
		err(KSFT_FAIL, "%s", row->name);

	if (WIFSIGNALED(status))
		warnx("%s: %s", row->name, strsignal(WTERMSIG(status)));
	if (!status)
		nr_measured++;
	else if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOISY)
		nr_noisy++;
	else if (!WIFEXITED(status) || WEXITSTATUS(status) != KSFT_SKIP)
		nr_failed++;
}

/* Call @fn for each row that @arg stands for, and return whether there is one. */
static bool visit_rows(const char *arg, void (*fn)(const struct row *row))
{
	char name[32], *end;
	struct row mask = { name, tracepoint_sample, strtoull(arg, &end, 0) };
	bool found = false;

	if (end != arg && !*end) {
		snprintf(name, sizeof(name), "mask/0x%llx", (unsigned long long)mask.sample_type);
		fn(&mask);
		return true;
	}

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (!strncmp(rows[i].name, arg, strlen(arg))) {
			fn(&rows[i]);
			found = true;
		}
	}
	return found;
}

static void ignore_row(const struct row *row)
{
}

static void list_row(const struct row *row)
{
	fprintf(stderr, "  %s\n", row->name);
}

static void show_help(void)
{
	fputs("usage: record_bench [-i] [PREFIX | SAMPLE_TYPE]...\n"
	      "       record_bench -c OLD NEW\n"
	      "-c compares the saved output of two runs.\n"
	      "-i counts instructions, in a guest of qemu -icount shift=0. The rows are:\n",
	      stderr);
	visit_rows("", list_row);
	exit(KSFT_FAIL);
}

/* Each architecture has its own words for the model. Those of the first CPU will do. */
static void print_cpu(void)
{
	static const char * const keys[] = {
		"model name", "Model Name", "cpu model", "cpu\t", "uarch", "machine",
		"CPU implementer", "CPU part",
	};
	FILE *file = fopen("/proc/cpuinfo", "r");
	bool found[ARRAY_SIZE(keys)] = {}, any = false;
	char line[256];

	fputs(CPU_LINE, stdout);
	while (file && fgets(line, sizeof(line), file)) {
		char value[sizeof(line)];

		for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
			if (found[i] || strncmp(line, keys[i], strlen(keys[i])) ||
			    sscanf(line, "%*[^:]: %255[^\n]", value) != 1)
				continue;
			printf("%s%s", any ? " " : "", value);
			found[i] = true;
			any = true;
		}
	}
	puts(any ? "" : "unknown");
	if (file)
		fclose(file);
}

static void print_heading(void)
{
	struct utsname uts;

	uname(&uts);
	printf(KERNEL_LINE "%s %s %s %s\n", uts.sysname, uts.release, uts.version, uts.machine);
	print_cpu();
	printf("# %-15s %12s %s%6s\n", "row", icount ? "instructions" : "nanoseconds",
	       icount ? "" : "   spread ", "bytes");
}

int main(int argc, char **argv)
{
	int opt;

	if (argc == 4 && !strcmp(argv[1], "-c"))
		return compare_runs(argv[2], argv[3]);

	while ((opt = getopt(argc, argv, "ih")) != -1) {
		if (opt != 'i')
			show_help();
		icount = true;
		nr_rounds = ICOUNT_ROUNDS;
	}
	for (int i = optind; i < argc; i++) {
		if (!visit_rows(argv[i], ignore_row)) {
			warnx("'%s' is neither the start of a row's name nor a number", argv[i]);
			show_help();
		}
	}

	page_size = getpagesize();
	print_heading();

	if (optind == argc)
		visit_rows("", run_row);
	for (int i = optind; i < argc; i++)
		visit_rows(argv[i], run_row);

	if (nr_failed)
		return KSFT_FAIL;
	if (nr_noisy) {
		warnx("noise swamps %u row(s): try again on a quieter machine", nr_noisy);
		return EXIT_NOISY;
	}
	return nr_measured ? KSFT_PASS : KSFT_SKIP;
}
