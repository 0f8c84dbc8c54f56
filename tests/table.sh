#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A UAPI bit without a row in the field table fails the build, and a new
# fixed-size field takes one row: see Documentation/core-api/perf-sample-records.rst.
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
	kbuild "$OUT/test" KCFLAGS=-Werror kernel/events/{record_format,sample}.o
}

adds_a_field() {
	build new_field
	objdump -d "$OUT/test/kernel/events/sample.o" | grep "$NEW_VALUE"
}

check 'a new field builds with its bit, member, fill function and one row' adds_a_field
check 'a PERF_SAMPLE_* bit without a row fails the build' \
	fails_with 'static assertion failed: "a PERF_SAMPLE_\* bit has no row' build sample_bit
check 'a PERF_FORMAT_* bit without a row fails the build' \
	fails_with 'static assertion failed: "a PERF_FORMAT_\* bit has no row' build format_bit
finish
