#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# No call, and no use of memory, costs more than 1.1 of the base's, but for those of configs/costs.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

figures=$SCRATCH/figures table=$TOP/scripts/bench/costs-table.sh

measures() {
	local base side
	base=$("$TOP/scripts/build/kernel.sh" x86_64 base)
	side=$("$TOP/scripts/build/kernel.sh" x86_64 "${SIDE:-series}")
	"$TOP/scripts/bench/bench-costs.sh" "$base" "$side" >"$figures"
}

# base_has ROW LEAST MOST
base_has() {
	awk -v row="$1" -v least="$2" -v most="$3" '$1 == row { print; ok = $2 >= least && $2 <= most } END { exit !ok }' "$figures"
}

sees_what_is_known() {
	# Four entries of a little over 64K, rounded up to a power of two.
	base_has memory/stack-map/8192-frames $((512 << 10)) $((516 << 10))
	base_has sleeps/fork/inherit/4-events 1 2
	# Contexts that are no clones are switched event by event, and clones are swapped.
	base_has call/switch/private/400-events 40000 400000
	base_has call/switch/inherit/400-events 400 4000
}

all_are_needed() {
	local rows
	while read -r rows _; do
		awk -v rows="^($rows)$" '$1 ~ rows && $3 > 1.1 * $2 { found = 1 } END { exit !found }' "$figures" ||
			die "configs/costs accepts $rows, which are within 1.1"
	done < <(grep '^[^#]' "$TOP/configs/costs")
}

# judge LINE: the table of that figure, with one accepted cost.
judge() { "$table" <(echo "$1") <(echo 'call/dear/.* 2'); }

judges() {
	judge 'call/cheap/4-events 100 110' | grep -F '| 1.10 |'
	judge 'call/dear/4-events 100 200' | grep -F '| **2.00** |'
	fails_with 'no accepted cost' judge 'call/cheap/4-events 100 111'
	fails_with 'no accepted cost' judge 'call/dear/4-events 100 201'
	fails_with 'no accepted cost' judge 'sleeps/cheap/4-events 0 0.01'
	fails_with 'two figures' judge 'call/cheap/4-events 100 0'
	fails_with 'no figures' judge ''
}

# The targets for stacks are the benchmark's. Here no row may get dearer, on either unwinder.
stacks_cost_no_more() {
	local flavour base side
	for flavour in x86_64 distro; do
		base=$("$TOP/scripts/build/kernel.sh" "$flavour" base)
		side=$("$TOP/scripts/build/kernel.sh" "$flavour" "${SIDE:-series}")
		"$TOP/scripts/bench/bench-stacks.sh" "$base" "$side" >"$SCRATCH/stacks"
		awk '$3 > 1.1 * $2 { print; dearer = 1 } END { exit dearer || !NR }' "$SCRATCH/stacks"
	done
}

stacks_table() { printf '%s\n' "$@" | awk -f "$TOP/scripts/bench/stacks-table.awk"; }

sums_up_stacks() {
	stacks_table 'k stack/a/30 100 20' 'k stack/b/30 100 80' 'k stack/floor/30 9 9' >"$SCRATCH/table"
	grep 'geometric mean.* 0.40 |$' "$SCRATCH/table"
	grep 'worst row.* 0.80 |$' "$SCRATCH/table"
	fails_with 'two figures' stacks_table 'k stack/a/30 100 0'
	fails_with 'lacks a figure' stacks_table 'k stack/a/30 2 1' 'l stack/b/30 2 1'
}

check 'the table of stacks has the mean and the worst of the profiles alone' sums_up_stacks
check 'the table marks a row above 1.1, and fails unless it is within its bound' judges
check 'every row is measured on both sides' measures
check "the base's figures are what its code implies" sees_what_is_known
check 'no row is above 1.1 of the base, or above its accepted bound' "$table" "$figures"
check 'no cost is accepted without need' all_are_needed
check 'each hit with stacks is recorded, and is not above 1.1 of the base' stacks_cost_no_more
finish
