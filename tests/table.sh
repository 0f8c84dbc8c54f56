#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A UAPI bit without a row in the field table fails the build, and a new
# field takes one row: see Documentation/core-api/perf-sample-records.rst.
# A new side-band record takes one call, and calls between the files only go down.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/new-field.sh
. "$TOP/tests/lib/new-field.sh"

use_flavour test
lock table

# build CHANGE: compile the table's users, in a source tree with that change.
build() {
	local commit
	commit=$(edited "${SIDE:-series}" "$1")
	checkout_source table "$(cache_git rev-parse "$commit^{tree}")"
	configure "$OUT/test"
	kbuild "$OUT/test" KCFLAGS=-Werror kernel/events/{record_format,sample,sideband}.o
}

adds_a_field() {
	build "$1"
	objdump -d "$OUT/test/kernel/events/sample.o" | grep "$NEW_VALUE"
}

adds_a_record() {
	build new_record
	objdump -d "$OUT/test/kernel/events/sideband.o" | grep "$NEW_VALUE"
}

# calls: "CALLER CALLEE" for the files of a built kernel/events. They may share data.
calls() (
	cd "$OUT/test/kernel/events"
	nm -A {aux_output,callchain,core,read_format,record*,ring_buffer,sample*,sideband}.o |
		awk '{ sub(/\.o:.*/, "", $1) } $2 ~ /[TW]/ { home[$3] = $1 } $2 == "U" { used[$1, $3] }
		END { for (use in used) { split(use, u, SUBSEP); if (u[2] in home) print u[1], home[u[2]] } }' | sort -u
)

has_no_cycle() {
	build true
	kbuild "$OUT/test" kernel/events/
	calls | tee "$SCRATCH/calls"
	grep -qx 'core sample' "$SCRATCH/calls"
	tsort "$SCRATCH/calls"
	(cd "$SRC/kernel/events" && grep -o '^#include "[a-z_]*\.h' ./*.h | sed 's/^..//; s/:.*"/ /' | grep . | tsort)
}

has_no_table() {
	build true
	kbuild "$OUT/test" kernel/events/
	nm "$OUT"/test/kernel/events/*.o >"$SCRATCH/symbols"
	grep -w perf_record_format_init "$SCRATCH/symbols"
	same '' "$(grep -w perf_fields "$SCRATCH/symbols")"
}

check 'neither the calls nor the headers of the record path form a cycle' has_no_cycle
check 'the table is read at compile time, and is in no object' has_no_table
check 'a new side-band record builds with one definition and one call' adds_a_record
check 'a new word builds with its bit, its member, one function and one row' adds_a_field new_word
check 'a new field of variable size builds with its bit, one function and one row' adds_a_field new_field
check 'a PERF_SAMPLE_* bit without a row fails the build' \
	fails_with 'error: a PERF_SAMPLE_\* bit has no row' build sample_bit
check 'a PERF_FORMAT_* bit without a row fails the build' \
	fails_with 'static assertion failed: "a PERF_FORMAT_\* bit has no row' build format_bit
finish
