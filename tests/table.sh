#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A UAPI bit without a row in the field table fails the build, and a new
# fixed-size field takes one row: see Documentation/core-api/perf-sample-records.rst.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

use_flavour test
lock table
tip=$(side_commit "${SIDE:-series}")
value=0x1122334455667788

# edit FILE SED: change a file in the index that build takes its source from.
edit() {
	local blob
	blob=$(cache_git show ":$1" | sed -E "$2" | cache_git hash-object -w --stdin)
	[ "$blob" != "$(cache_git rev-parse ":$1")" ] || die "'$2' changed nothing in $1"
	cache_git update-index --cacheinfo "100644,$blob,$1"
}

# build EDIT...: compile the table's users, in a source tree with these edits.
build() {
	local change tree
	tree=$(
		export GIT_INDEX_FILE=$SCRATCH/index
		cache_git read-tree "$tip"
		for change; do "$change"; done
		cache_git write-tree
	)
	checkout_source table "$tree"
	configure "$OUT/test"
	kbuild "$OUT/test" KCFLAGS=-Werror kernel/events/{record_format,sample}.o
}

# add_bit SAMPLE|FORMAT: PERF_*_NEW takes the value of PERF_*_MAX, which moves up.
add_bit() {
	edit include/uapi/linux/perf_event.h "s/^\tPERF_$1_MAX\s*= (1U << [0-9]+),/\tPERF_$1_NEW = \1, PERF_$1_MAX = \1 << 1,/"
}
sample_bit() { add_bit SAMPLE; }
format_bit() { add_bit FORMAT; }
member() { edit include/linux/perf_event.h '/^struct perf_sample_data \{/,/^\}/s/^\tu64\s+aux_size;/&\n\tu64 new_field;/'; }
fill_function() {
	edit kernel/events/sample.c "s/^static .*void fill_txn\(/static void fill_new(struct perf_sample_data *data, \
		struct perf_event *event, struct pt_regs *regs) { data->new_field = $value; }\n&/"
}
row() {
	edit kernel/events/sample_fields.h 's/^\tVARIABLE\(PERF_SAMPLE_AUX,/\tFIXED(PERF_SAMPLE_NEW, fill_new, new_field, NOT_ID, 0) \\\n&/'
}

adds_a_field() {
	build sample_bit member fill_function row
	objdump -d "$OUT/test/kernel/events/sample.o" | grep "$value"
}

check 'a new field builds with its bit, member, fill function and one row' adds_a_field
check 'a PERF_SAMPLE_* bit without a row fails the build' \
	fails_with 'static assertion failed: "a PERF_SAMPLE_\* bit has no row' build sample_bit
check 'a PERF_FORMAT_* bit without a row fails the build' \
	fails_with 'static assertion failed: "a PERF_FORMAT_\* bit has no row' build format_bit
finish
