#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf report --stats takes at most 1.02 of the base's instructions, by callgrind.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

need_packages callgrind
old=$("$TOP/scripts/build/perf.sh" base)
new=$("$TOP/scripts/build/perf.sh" "${SIDE:-series}")
samples=100000

instructions() {
	PERF_CONFIG=/dev/null valgrind -q --tool=callgrind --callgrind-out-file="$SCRATCH/counts" \
		"$1" report --stats -i "$SCRATCH/input" >"$SCRATCH/output"
	grep -qE "SAMPLE events: +$samples " "$SCRATCH/output" || die 'perf did not count every sample'
	sed -n 's/^totals: //p' "$SCRATCH/counts" | grep '^[1-9]'
}

# costs_no_more CONTAINER EVENT...
costs_no_more() {
	local before after
	perl "$TOP/tests/perf/construct.pl" "$1" "$samples" "${@:2}" >"$SCRATCH/input"
	before=$(instructions "$old")
	after=$(instructions "$new")
	echo "# $*: $((after / samples)) instructions a sample, and $((before / samples)) on the base" >"$SCRATCH/figures"
	[ $((100 * after)) -le $((102 * before)) ]
}

for container in file stream; do
	for events in plain callchain raw branches 'callchain plain'; do
		# The base refuses a file whose tracepoints have no formats.
		[ "$container $events" != 'file raw' ] || continue
		: >"$SCRATCH/figures"
		# shellcheck disable=SC2086 # a list of events
		check "a $container of $events" costs_no_more "$container" $events
		cat "$SCRATCH/figures"
	done
done
finish
