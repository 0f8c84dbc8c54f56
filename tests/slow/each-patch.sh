#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every patch builds on top of those before it, without a warning in what it touches.
# PATCHES=regex picks some by their subjects.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/builds.sh
. "$TOP/tests/lib/builds.sh"

mapfile -t commits < <(cache_git log --reverse --format='%H %s' "v$BASE_VERSION..$tip" |
	awk '$2 !~ /^cover\// && substr($0, length($1) + 2) ~ ENVIRON["PATCHES"]')
[ ${#commits[@]} -gt 0 ] || die "no patch's subject matches '${PATCHES:-}'"

lock each-patch
check 'the base' builds_base
for commit in "${commits[@]}"; do
	check "${commit#* }" builds "${commit%% *}" include/
done
finish
