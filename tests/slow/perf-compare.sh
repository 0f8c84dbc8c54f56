#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the base's perf reads, the series' reads, with every word of the base's output and no
# crash: each of tests/perf/commands, in each container, but for tests/perf/differences.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/perf-compare.sh
. "$TOP/tests/lib/perf-compare.sh"

need_archive
OLD=$("$TOP/scripts/build/perf-full.sh" base)
NEW=$("$TOP/scripts/build/perf-full.sh" "${SIDE:-series}")
RECORDINGS=$SCRATCH/recordings

check 'the base makes the recordings' make_recordings
while read -r kinds name command; do
	check "$name" compare "$kinds" "$name" "$command"
done < <(grep -v '^#' "$HERE/commands")
check 'each intended difference was seen' all_differences_seen
finish
