// SPDX-License-Identifier: GPL-2.0-only
/* The names of the kernel's functions. */
#include <stdlib.h>
#include <string.h>

#include "judge.h"

#define MAX_SYMBOLS	100000

static struct symbol {
	__u64	address;
	char	name[56];
} symbols[MAX_SYMBOLS];
static size_t nr_symbols;

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

void load_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[600];

	need(file, "/proc/kallsyms");
	for (nr_symbols = 0; fgets(line, sizeof(line), file); nr_symbols++) {
		struct symbol *symbol = &symbols[nr_symbols];

		need(nr_symbols < MAX_SYMBOLS, "room for the symbols");
		if (sscanf(line, "%llx %*c %55[^.\t\n]", &symbol->address, symbol->name) < 1)
			fail("cannot parse %s", line);
	}
	fclose(file);
	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
}

const char *symbol_of(__u64 ip)
{
	size_t low = 0, high = nr_symbols;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= ip)
			low = middle + 1;
		else
			high = middle;
	}

	return low ? symbols[low - 1].name : "";
}

__u64 symbol_address(const char *name)
{
	for (size_t i = 0; i < nr_symbols; i++) {
		if (!strcmp(symbols[i].name, name))
			return symbols[i].address;
	}
	fail("the kernel has no %s", name);
}

bool has_function(const struct chain *chain, const char *name)
{
	for (__u32 i = 0; i < chain->ref->nr_kernel; i++) {
		if (!strcmp(symbol_of(chain->kernel[i]), name))
			return true;
	}

	return false;
}
