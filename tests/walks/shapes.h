/* SPDX-License-Identifier: GPL-2.0-only */
/* The user stacks that shapes.c makes. Their return addresses tell them apart. */
#ifndef SHAPES_H
#define SHAPES_H

#define SHAPE_RETURN(shape, frame)	(0x70000000UL + ((shape) << 16) + (frame))
#define UNENDING			(~0U)
#define DEEP_FRAMES			1100
#define SHAPES_CODE_BASE		0x1000

/* Each of two functions follows its name in the file, so that a uprobe can be put on it. */
#define PROBED_OUTER	"@outer:"
#define PROBED_INNER	"@inner:"

enum shape {
	ENDS_IN_ZERO,
	ENDS_IN_ONE,
	ENDS_IN_PAGE_ZERO,
	ENDS_IN_ALL_ONES,
	ENDS_IN_HOLE,
	ENDS_IN_KERNEL,
	ENDS_IN_VSYSCALL,
	ENDS_AT_TOP,
	ENDS_UNMAPPED,
	ENDS_UNREADABLE,
	ENDS_UNTOUCHED,
	LAST_IN_PAGE,
	STRADDLES_WORDS,
	STRADDLES_POINTER,
	STRADDLES_RETURN,
	STRADDLES_FROM_BELOW,
	CROSSES_PAGES,
	UNALIGNED,
	DESCENDS,
	ZERO_RETURN,
	OWN_CYCLE,
	LONG_CYCLE,
	DEEP,
	THROUGH_PAGE_ZERO,
	THROUGH_ADDRESS_ZERO,
	IN_SEGMENTS,		/* 32-bit only: code and stack segments with a base */
	NR_SHAPES
};

#endif /* SHAPES_H */
