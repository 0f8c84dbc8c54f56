#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [FIX=name,...] [SKIP=name,...] [ARCH=x86_64] apply.sh KERNEL [PART]
#
# Commit the series, or some of it, onto a git tree, or patch an unpacked tarball. Patches that it has
# are skipped, and an earlier release is replaced. Nothing changes until all is known to apply.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

edit_kernel "${1:-}"
make_plan "${2:-}"
require_no_conflict "$1"
applied=$(count_verdicts applies) present=$(count_verdicts present)
if [ "$applied" -eq 0 ]; then
	say "Nothing changed: $1 already has all $present patches."
	exit
fi
change_kernel commit_plan
say "Applied $applied patches to $1, which now has release $VERSION."
[ "$present" -eq 0 ] || say "Skipped $present that it already had."
! grep -q '^applies [^ ]* [^ ]* .' "$PLAN" || say "A clean merge need not compile: 'make compile KERNEL=dir' checks that."
