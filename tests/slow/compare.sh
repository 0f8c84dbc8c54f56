#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/compare.sh with many more seeds. It also shows that the comparison catches the
# harm that release 2 did.
# Reads: docs/behaviour.md
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/compare.sh
. "$TOP/tests/lib/compare.sh"

RELEASE=7f8188f

start_comparison 1-2000

needs_each_rule() { same '' "$("$COMPARE" rules | grep -vxFf <(awk '$1 == "explained" { print $2 }' "$SCRATCH/series/verdict"))"; }

has_release() {
	git -C "$TOP" show "$RELEASE:configs/base.conf" 2>/dev/null | grep -x "BASE_VERSION=$BASE_VERSION" >/dev/null
}

# Its own scripts make commits of its patches.
release_kernel() {
	local commit
	mkdir "$SCRATCH/repo"
	git -C "$TOP" archive "$RELEASE" | tar -C "$SCRATCH/repo" -x
	# shellcheck disable=SC2016 # that shell expands it
	commit=$(bash -c '. "$0/scripts/lib.sh" && side_commit series' "$SCRATCH/repo")
	"$TOP/scripts/build/kernel.sh" x86_64 "commit:$commit"
}

release_differs() {
	local kernel
	LAST=$((LAST - FIRST < 200 ? LAST : FIRST + 199))
	kernel=${RELEASE_KERNEL:-$(release_kernel)}
	fails_with 'these seeds differ' agrees release "$kernel"
}

# catches FACT PATTERN...: a fact of the release that differs matches FACT, and its script has
# a line for each PATTERN, in which EVENT stands for the fact's event.
catches() {
	local seed key script pattern
	while read -r _ seed key _; do
		script=$("$COMPARE" show "$seed") key=${key#*.}
		for pattern in "${@:2}"; do
			grep -qE "${pattern//EVENT/${key%%.*}}" <<<"$script" || continue 2
		done
		return
	done < <(grep -E "^differs .*$1" "$SCRATCH/release/verdict")
	die "no such difference was found"
}

check "seeds $FIRST to $LAST run on the base" take_facts base "$BASE_KERNEL"
check 'the series differs only as the table says' agrees series "$OTHER_KERNEL"
report series
[ -n "${SEEDS:-}" ] || check 'each rule is needed' needs_each_rule

if [ -n "${RELEASE_KERNEL:-}" ] || has_release; then
	check 'release 2 differs' release_differs
	check "its IOC_PERIOD takes samples from children" \
		catches '\.samples\.t[2-9]: lower.*\(tolerance 0\)' no-clones 't0 PERIOD EVENT [1-9]'
	check 'its frequency goes silent when a hit counts more than 1' \
		catches 'sched_stat_runtime\.samples\.t.: lower, 0 ' '^EVENT: .* freq='
	check 'its throttled clocks lose time' catches 'cpu-clock\.count: lower.*throttled-clock' '^EVENT: .* period=[1-9]'
else
	skip 'release 2 differs' "it needs this repository's history, and that release's base"
fi
finish
