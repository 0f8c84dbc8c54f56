// SPDX-License-Identifier: GPL-2.0-only
/*
 * arm64's walk of made-up user stacks, with each max_stack. It needs no help from the kernel:
 * the chains that the base gives are known. Prints TAP.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "record_event.h"

#define PAGE		4096UL
#define AREA		0x20000000UL
#define FOURTH		(AREA + 512)
#define AREA_END	(AREA + 2 * PAGE)
#define UNREADABLE	0x21000000UL
#define UNTOUCHED	0x22000000UL
#define FRESH		0x23000000UL
#define TAG		(0x5aUL << 56)
#define RETURN(frame)	(0x70000000UL + 4 * (frame))

/* Three frames lead to @next. If there are more, the fourth is there and leads to @after. */
static const struct shape {
	const char	*name;
	unsigned long	next, after;
	unsigned int	frames;
} shapes[] = {
	{ "ends in zero",		0,			0,		3 },
	{ "ends in a small number",	8,			0,		3 },
	{ "ends in all ones",		-8UL,			0,		3 },
	{ "ends in the kernel",		0xffff800080000000UL,	0,		3 },
	{ "ends in the hole",		1UL << 55 | FOURTH,	0,		3 },
	{ "ends unaligned",		FOURTH + 4,		0,		3 },
	{ "ends unmapped",		AREA_END,		0,		3 },
	{ "ends unreadable",		UNREADABLE,		0,		3 },
	{ "ends untouched",		UNTOUCHED,		0,		3 },
	{ "straddles the end",		AREA_END - 8,		0,		3 },
	{ "is a cycle",			AREA,			0,		3 },
	{ "has a tag",			TAG | FOURTH,		0,		3 },
	{ "ends with its page",		AREA_END - 16,		0,		4 },
	{ "crosses pages",		AREA + PAGE - 8,	0,		4 },
	{ "is aligned to 8 bytes",	FOURTH + 8,		0,		4 },
	{ "points to itself",		FOURTH,			FOURTH,		4 },
}, tagged = { "has a tag that is allowed", TAG | FOURTH, 0, 4 };

static void put_frame(int index, unsigned long at, unsigned long next)
{
	((unsigned long *)at)[0] = next;
	((unsigned long *)at)[1] = RETURN(index);
}

static void map(unsigned long at, size_t size, int prot)
{
	if (mmap((void *)at, size, prot, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) == MAP_FAILED)
		ksft_exit_fail_perror("mmap");
}

static bool is_right(const struct record *rec, unsigned int frames, unsigned int max_stack)
{
	unsigned int nr = frames < max_stack ? frames : max_stack - 1;

	if (rec->error[0] || rec->nr_ips != 2 + nr || rec->ips[0] != PERF_CONTEXT_USER ||
	    rec->ips[1] != rec->ip)
		return false;

	while (nr--) {
		if (rec->ips[2 + nr] != RETURN(nr))
			return false;
	}

	return true;
}

static struct event *watch_faults(unsigned int max_stack)
{
	struct event *event = event_open(&(struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, .sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = max_stack,
	}, 0, -1, NULL);

	if (!event || event_map(event, 16 * PAGE, false))
		ksft_exit_fail_perror("opening an event");

	map(FRESH, PAGE, PROT_READ | PROT_WRITE);

	return event;
}

static bool has_chain(unsigned int frames, unsigned int max_stack)
{
	struct event *event = watch_faults(max_stack);
	struct record rec;
	bool right = false;

	asm volatile("mov x9, x29; mov x29, %0; strb wzr, [%1]; mov x29, x9"
		     : : "r" (AREA), "r" (FRESH) : "x9", "memory");
	while (event_next(event, &rec)) {
		if (rec.addr == FRESH)
			right = is_right(&rec, frames, max_stack);
	}
	event_close(event);

	return right;
}

static void try_shape(const struct shape *shape)
{
	bool right = true;

	put_frame(0, AREA, AREA + 32);
	put_frame(1, AREA + 32, AREA + 48);
	put_frame(2, AREA + 48, shape->next);
	/* A walk that wrongly goes on finds this. */
	put_frame(3, FOURTH, 0);
	if (shape->frames > 3)
		put_frame(3, shape->next & ~TAG, shape->after);

	for (unsigned int max_stack = 1; max_stack <= 6; max_stack++)
		right &= has_chain(shape->frames, max_stack);
	ksft_test_result(right, "a stack that %s\n", shape->name);
}

/* The callchain of a fault in a system call. Returns its length. */
static __attribute__((__noipa__)) size_t chain_in_kernel(unsigned int max_stack, __u64 *ips)
{
	struct event *event = watch_faults(max_stack);
	struct record rec;
	size_t nr = 0;

	asm volatile("mov x9, x29; mov x29, %0; mov x0, %1; mov x8, %2; svc #0; mov x29, x9"
		     : : "r" (AREA), "r" (FRESH), "i" (__NR_uname) : "x0", "x8", "x9", "memory");
	while (event_next(event, &rec)) {
		if (rec.addr - FRESH < PAGE && !rec.error[0]) {
			nr = rec.nr_ips;
			memcpy(ips, rec.ips, nr * sizeof(*ips));
		}
	}
	event_close(event);

	return nr;
}

/* Each cut has the first frames of the whole chain, and both markers. */
static void try_both_stacks(void)
{
	__u64 whole[2 * PERF_MAX_STACK_DEPTH], cut[2 * PERF_MAX_STACK_DEPTH];
	size_t nr, user;
	bool right;

	put_frame(0, AREA, 0);
	nr = chain_in_kernel(PERF_MAX_STACK_DEPTH, whole);
	user = nr - 3;
	right = nr > 8 && whole[0] == PERF_CONTEXT_KERNEL && whole[user] == PERF_CONTEXT_USER &&
		whole[nr - 1] == RETURN(0);

	for (size_t max_stack = 1; right && max_stack <= nr - 2; max_stack++) {
		size_t same = max_stack + (max_stack < user ? 1 : 2);

		right = chain_in_kernel(max_stack, cut) == max_stack + 2 &&
			!memcmp(cut, whole, same * sizeof(*cut)) &&
			(max_stack >= user || cut[same] == PERF_CONTEXT_USER);
	}
	ksft_test_result(right, "each cut of a chain through both stacks\n");
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(shapes) + 2);
	map(AREA, AREA_END - AREA, PROT_READ | PROT_WRITE);
	map(UNTOUCHED, PAGE, PROT_READ | PROT_WRITE);
	map(UNREADABLE, PAGE, PROT_READ | PROT_WRITE);
	put_frame(3, UNREADABLE, 0);
	if (mprotect((void *)UNREADABLE, PAGE, PROT_NONE))
		ksft_exit_fail_perror("mprotect");

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		try_shape(&shapes[i]);
	try_both_stacks();

	if (prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0))
		ksft_test_result_skip("the kernel has no ABI for tagged addresses\n");
	else
		try_shape(&tagged);
	ksft_finished();
}
