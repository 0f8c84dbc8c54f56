/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_FRAMES_H
#define RECORD_FRAMES_H

/*
 * outer() calls @inner through middle(), with the other arguments. The three
 * have frame pointers whatever the compiler does, and the chain ends there.
 */
long outer(long a, long b, long c, long nr, void (*inner)(void));
void middle(void);
void inner_syscall(void);
void inner_plain(void);
void inner_nop(void);
/* It has a frame too, and calls getppid(). */
void framed_handler(int signal);

#ifdef __x86_64__
asm(".pushsection .text\n"
	"outer:		push %rbp; xor %ebp, %ebp; call middle; pop %rbp; ret\n"
	"middle:	push %rbp; mov %rsp, %rbp; call *%r8; pop %rbp; ret\n"
	"inner_syscall:	push %rbp; mov %rsp, %rbp; mov %rcx, %rax; syscall; pop %rbp; ret\n"
	"inner_plain:	push %rbp; mov %rsp, %rbp; pop %rbp; ret\n"
	"framed_handler: push %rbp; mov %rsp, %rbp; mov $110, %eax; syscall; pop %rbp; ret\n"
	/* After its first hit, a probe on this no-op can become a call. */
	".balign 16\n"
	"inner_nop:	.byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; ret\n"
	".popsection");
#else
long outer(long a, long b, long c, long nr, void (*inner)(void)) { return -1; }
void middle(void) {}
void inner_syscall(void) {}
void inner_plain(void) {}
void inner_nop(void) {}
void framed_handler(int signal) {}
#endif

static inline long framed_syscall(long nr, long a, long b, long c)
{
	return outer(a, b, c, nr, inner_syscall);
}

#endif /* RECORD_FRAMES_H */
