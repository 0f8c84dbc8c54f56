#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Seeded programs see the same on the base and on the series, but for the rows of
# docs/behaviour.md. That page has the variables.
# Reads: docs/behaviour.md
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/compare.sh
. "$TOP/tests/lib/compare.sh"

start_comparison 1-200

# judges BASE_FACT OTHER_FACT: of one seed, with a table that has one row.
judges() {
	FIRST=1 LAST=1 judge <(printf '%s\n' ${1:+"$1"} '1 end') <(printf '%s\n' ${2:+"$2"} "${3-1 end}") <(echo row)
}

judge_is_awake() {
	judges '1 count 100 2' '1 count 98 0'
	judges '1 count 100 2 row 0 5' '1 count 107 0'
	fails_with 'differs 1 count: lower' judges '1 count 100 2' '1 count 97 0'
	fails_with 'differs 1 count: higher' judges '1 count 100 2 row 0 5' '1 count 108 0'
	fails_with 'differs 1 count: lower' judges '1 count 100 0 row 0 5' '1 count 99 0'
	fails_with 'differs 1 count: higher' judges '1 count 100 0' '1 count 101 9 row 0 5'
	fails_with 'differs 1 count: lower' judges '1 count 100 0' ''
	fails_with 'differs 1 count: higher' judges '' '1 count 100 0'
	fails_with 'rule other names no row' judges '1 count 100 0 other 0 5' '1 count 100 0'
	fails_with 'seed 1 did not run' judges '1 count 100 0' '1 count 100 0' '2 end'
	fails_with 'no fact: 1 count' judges '1 count 0 0' '1 count'
	fails_with 'nothing was compared' judges '' ''
}

check 'the judge refuses what no tolerance and no row covers' judge_is_awake
check 'each rule names a row of docs/behaviour.md' rules_name_rows
check "seeds $FIRST to $LAST run on the base" take_facts base "$BASE_KERNEL"
[ -n "${SEEDS:-}" ] || check 'they cover each kind of event and each ioctl' covers_everything
check 'the series differs only as the table says' agrees series "$OTHER_KERNEL"
report series
finish
