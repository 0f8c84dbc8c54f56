#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every posting compiles, without a warning, on just the postings that it says it needs.
# POSTINGS='split table' picks some.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
read -ra picked <<<"${POSTINGS:-}"
unset POSTINGS
# shellcheck source=../lib/builds.sh
. "$TOP/tests/lib/builds.sh"
# shellcheck source=../../scripts/lib/postings.sh
. "$TOP/scripts/lib/postings.sh"

# with_postings COMMIT NAME...: print a commit on top of it that has their patches.
with_postings() (
	export GIT_INDEX_FILE=$SCRATCH/posting.index
	cache_git read-tree "$1"
	for name in "${@:2}"; do
		for patch in ${MEMBERS[$name]}; do patch_text "$patch"; done
	done | cache_git apply --cached --allow-empty --whitespace=nowarn
	cache_git commit-tree -p "$1" -m "With ${*:2}" "$(cache_git write-tree)"
)

builds_on_its_needs() {
	local needs commit
	read -ra needs <<<"${NEEDS[$1]}"
	commit=$(with_postings "v$BASE_VERSION" "${needs[@]}")
	commit=$(with_postings "$commit" "$1")
	builds "$commit"
}

read_postings
find_needs
[ ${#picked[@]} -gt 0 ] || picked=("${POSTINGS[@]}")

lock each-patch
check 'the base' builds_base
for name in "${picked[@]}"; do
	[ "${MEMBERS[$name]+set}" ] || die "there is no posting '$name'" "there are: ${POSTINGS[*]}"
	[ -z "${MEMBERS[$name]}" ] || check "$name, on: ${NEEDS[$name]:-the base}" builds_on_its_needs "$name"
done
finish
