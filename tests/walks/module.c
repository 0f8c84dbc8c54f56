// SPDX-License-Identifier: GPL-2.0-only
/* Built twice: the same instructions at the same offsets, but for the size of the frame. */
#include <linux/module.h>

#include "walks.h"

static __no_sanitize_address void walks_in_module(const u8 *path)
{
	char space[FRAME_BYTES] __uninitialized;

	asm volatile("" : : "r" (space) : "memory");
	walks_next(path);
	barrier();	/* no tail call */
}

static int __init walks_module_init(void)
{
	static const u8 path[] = { HOP_MODULE, HOP_HIT, HOP_END };

	walks_module_hop = walks_in_module;
	walks_next(path);

	return 0;
}
module_init(walks_module_init);

static void __exit walks_module_exit(void)
{
	walks_module_hop = NULL;
}
module_exit(walks_module_exit);

MODULE_DESCRIPTION("A frame for the test of perf's stack walks");
MODULE_LICENSE("GPL");
