#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: unapply.sh KERNEL [PART]
#
# Take any release of the series off an unpacked tarball, or off a git tree by one more commit.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

[ -z "${2:-}${FIX:-}${SKIP:-}" ] || die "it takes off all of the series, so give no PART, FIX or SKIP" "then 'make apply' what you want to keep"
edit_kernel "${1:-}"
choose_base '' 2>/dev/null
ONTO=$(slim_kernel)
remove_releases with-this
[ -n "$REMOVED" ] || { say "Nothing changed: $1 has no patch of the series." && exit; }
RESULT=$START
change_kernel echo "$START"
# No file said which were the series', so the user may have taken some by other means.
slim_git cat-file -e "$ONTO:$STAMP" 2>/dev/null || xargs printf 'Recognised %s\n' <<<"$HAD"
say "Took $(wc -w <<<"$HAD") patches of release $REMOVED off $1."
