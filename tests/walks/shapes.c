// SPDX-License-Identifier: GPL-2.0-only
/*
 * Take a page fault and make a hit in the kernel, on each of enum shape, and then on real
 * frames. Without a C library, it builds for 32 bits wherever it builds for 64.
 */
#include <asm/ldt.h>
#include <asm/unistd.h>
#include <linux/mman.h>

#include "shapes.h"
#include "walks.h"

#define PAGE		4096UL
#define WORD		sizeof(long)
#define FRAME		(2 * WORD)

/* The memory is at fixed addresses, with nothing around it. */
#define AREA		0x20000000UL
#define AREA_END	(AREA + 16 * PAGE)
#define UNREADABLE	0x21000000UL
#define UNTOUCHED	0x22000000UL
#define FRESH		0x23000000UL

#ifdef __x86_64__
#define LAST_PAGE	0x7ffffffff000UL	/* no task can map it */
#define SYSCALL		"syscall"
#define ARGUMENTS(a, b, c)	"D" (a), "S" (b), "d" (c)
#define CLOBBERS	"rcx", "r11", "memory"
#define BP		"%%rbp"
#define SP		"%%rsp"
#else
#define LAST_PAGE	0xffffe000UL
#define SYSCALL		"int $0x80"
#define ARGUMENTS(a, b, c)	"b" (a), "c" (b), "d" (c)
#define CLOBBERS	"memory"
#define BP		"%%ebp"
#define SP		"%%esp"
#endif

static struct walks_run run = { .path = { HOP_HIT, HOP_TRACEPOINT, HOP_IRQ, HOP_NMI } };
static long control;

/* What the assembly takes from memory, as it has no stack. */
static unsigned long new_bp, new_sp, old_bp, old_sp, fresh = FRESH;

static long call(long nr, long a, long b, long c)
{
	asm volatile(SYSCALL : "+a" (nr) : ARGUMENTS(a, b, c) : CLOBBERS);
	if (nr < 0 && nr > -4096)
		__builtin_trap();

	return nr;
}

static void map(unsigned long addr, unsigned long size, long prot)
{
	long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
#ifdef __x86_64__
	register long r10 asm("r10") = flags, r8 asm("r8") = -1, r9 asm("r9") = 0;
	long result = __NR_mmap;

	asm volatile(SYSCALL : "+a" (result)
		     : ARGUMENTS(addr, size, prot), "r" (r10), "r" (r8), "r" (r9) : CLOBBERS);
#else
	long args[] = { addr, size, prot, flags, -1, 0 };
	long result = call(__NR_mmap, (long)args, 0, 0);
#endif
	if (result != addr)
		__builtin_trap();
}

static void poke(unsigned long addr, unsigned long word)
{
	asm volatile("mov %1, (%0)" : : "r" (addr), "r" (word) : "memory");
}

static void frame(enum shape shape, int index, unsigned long at, unsigned long next)
{
	poke(at, next);
	poke(at + WORD, SHAPE_RETURN(shape, index));
}

static void hit(unsigned long bp, unsigned long sp)
{
	long nr = __NR_ioctl;

	new_bp = bp;
	new_sp = sp;
	fresh += PAGE;
	asm volatile("mov " BP ", %[old_bp]; mov " SP ", %[old_sp];"
		     "mov %[bp], " BP "; mov %[sp], " SP ";"
		     "movb $1, (%[fresh]);" SYSCALL ";"
		     "mov %[old_bp], " BP "; mov %[old_sp], " SP
		     : "+a" (nr), [old_bp] "+m" (old_bp), [old_sp] "+m" (old_sp)
		     : ARGUMENTS(control, 0L, &run), [bp] "m" (new_bp), [sp] "m" (new_sp),
		       [fresh] "r" (fresh)
		     : CLOBBERS);
	if (nr)
		__builtin_trap();
}

/* Three frames, and then @next. The stack pointer is there too, for the dumps. */
static void end_in(enum shape shape, unsigned long next)
{
	frame(shape, 0, AREA + 64, AREA + 96);
	frame(shape, 1, AREA + 96, AREA + 2 * PAGE);
	frame(shape, 2, AREA + 2 * PAGE, next);
	hit(AREA + 64, next);
}

/* Those three, and one more at @at. */
static void go_on_at(enum shape shape, unsigned long at, unsigned long next)
{
	frame(shape, 3, at, next);
	end_in(shape, at);
}

static void endings(void)
{
	end_in(ENDS_IN_ZERO, 0);
	end_in(ENDS_IN_ONE, 1);
	end_in(ENDS_IN_PAGE_ZERO, PAGE - WORD);
	end_in(ENDS_IN_ALL_ONES, -1UL);
	end_in(ENDS_IN_HOLE, 1UL << (8 * WORD - 1) | (WORD == 8 ? AREA : 0));
	end_in(ENDS_IN_KERNEL, -0x7f000000UL);
	end_in(ENDS_IN_VSYSCALL, WORD == 8 ? -0xa00000UL : -FRAME);
	end_in(ENDS_AT_TOP, LAST_PAGE - WORD);
	end_in(ENDS_UNMAPPED, AREA_END);
	end_in(ENDS_UNREADABLE, UNREADABLE);
	end_in(ENDS_UNTOUCHED, UNTOUCHED);
	end_in(STRADDLES_WORDS, AREA_END - WORD);
	end_in(STRADDLES_POINTER, AREA_END - 1);
	end_in(STRADDLES_RETURN, AREA_END - FRAME + 1);
	end_in(STRADDLES_FROM_BELOW, AREA - WORD);
}

static void detours(void)
{
	go_on_at(LAST_IN_PAGE, AREA_END - FRAME, 0);
	go_on_at(CROSSES_PAGES, AREA + PAGE - WORD, 0);
	go_on_at(UNALIGNED, AREA + PAGE - 3, 0);
	go_on_at(DESCENDS, AREA, 0);
	go_on_at(OWN_CYCLE, AREA + PAGE, AREA + PAGE);
	go_on_at(LONG_CYCLE, AREA + PAGE, AREA + 64);

	frame(ZERO_RETURN, 4, AREA + PAGE + FRAME, 0);
	poke(AREA + PAGE, AREA + PAGE + FRAME);
	poke(AREA + PAGE + WORD, 0);
	end_in(ZERO_RETURN, AREA + PAGE);

	for (int i = 0; i < DEEP_FRAMES; i++)
		frame(DEEP, i, AREA + i * FRAME, i + 1 < DEEP_FRAMES ? AREA + (i + 1) * FRAME : 0);
	hit(AREA, AREA);

	map(0, PAGE, PROT_READ | PROT_WRITE);
	go_on_at(THROUGH_PAGE_ZERO, 64, AREA_END);
	go_on_at(THROUGH_ADDRESS_ZERO, 0, AREA_END);
	call(__NR_munmap, 0, PAGE, 0);
}

/* Dumps that end at the unmapped page after each number of bytes, and around longer ones. */
static void stack_pointers(void)
{
	for (unsigned long left = 0; left <= 72; left++)
		hit(0, AREA_END - left);
	for (unsigned long left = PAGE; left <= 8 * PAGE; left *= 2) {
		hit(0, AREA_END - left - 1);
		hit(0, AREA_END - left);
		hit(0, AREA_END - left + 1);
	}
}

#ifdef __i386__
static void set_segment(unsigned int index, unsigned long base, int contents)
{
	struct user_desc desc = {
		.entry_number = index, .base_addr = base, .limit = 0xfffff, .seg_32bit = 1,
		.contents = contents, .limit_in_pages = 1,
	};

	call(__NR_modify_ldt, 1, (long)&desc, sizeof(desc));
}

/* The selectors 7 and 15 are the LDT's first two. The last frame's address wraps around. */
static void segments(void)
{
	long nr = __NR_ioctl;

	set_segment(0, SHAPES_CODE_BASE, MODIFY_LDT_CONTENTS_CODE);
	set_segment(1, AREA + PAGE, MODIFY_LDT_CONTENTS_DATA);
	for (int i = 0; i < 3; i++) {
		poke(AREA + 2 * PAGE - i * PAGE, i < 2 ? -i * PAGE : 16 * PAGE);
		poke(AREA + 2 * PAGE - i * PAGE + WORD,
		     SHAPE_RETURN(IN_SEGMENTS, i) - SHAPES_CODE_BASE);
	}

	fresh += PAGE;
	asm volatile("push %%ebp; mov %[bp], %%ebp; mov $15, %%edi; mov %%edi, %%ss;"
		     "ljmp $7, $1f - %c[base];"
		     "1: movb $1, (%[fresh]);" SYSCALL "; ljmp $0x23, $2f;"
		     "2: mov %%ds, %%edi; mov %%edi, %%ss; pop %%ebp"
		     : "+a" (nr)
		     : ARGUMENTS(control, 0L, &run), [fresh] "S" (fresh), [bp] "i" (PAGE),
		       [base] "i" (SHAPES_CODE_BASE)
		     : "edi", CLOBBERS);
	if (nr)
		__builtin_trap();
}
#else
static void segments(void)
{
}
#endif

static __attribute__((__used__)) void innermost(void)
{
	call(__NR_ioctl, control, 0, (long)&run);
}

#define FUNCTION(mark, name, callee)							\
	asm volatile(".pushsection .text.probed, \"ax\"; .ascii \"" mark "\";" name ":"	\
		     "push " BP "; mov " SP ", " BP "; call " callee "; pop " BP "; ret;"	\
		     ".popsection" : : : "memory")

static void real_frames(void)
{
	void (*outer)(void);

	FUNCTION(PROBED_OUTER, "outer", "inner");
	FUNCTION(PROBED_INNER, "inner", "innermost");
	asm("mov $outer, %0" : "=r" (outer));
	outer();
}

void _start(void)
{
	control = call(__NR_open, (long)WALKS_CONTROL, 0, 0);
	map(AREA, AREA_END - AREA, PROT_READ | PROT_WRITE);
	map(UNREADABLE, PAGE, PROT_READ | PROT_WRITE);
	map(UNTOUCHED, PAGE, PROT_READ | PROT_WRITE);
	map(FRESH, 256 * PAGE, PROT_READ | PROT_WRITE);

	frame(ENDS_UNREADABLE, 3, UNREADABLE, 0);
	call(__NR_mprotect, UNREADABLE, PAGE, PROT_NONE);
	for (unsigned long at = AREA; at < AREA_END; at += WORD)
		poke(at, at * -0x61c88647UL);

	endings();
	detours();
	stack_pointers();
	segments();
	real_frames();
	call(__NR_exit, 0, 0, 0);
}
