#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [FIX=name,...] [SKIP=name,...] [ARCH=x86_64] status.sh KERNEL [PART]
#
# Say what apply.sh would do: of each patch, whether it applies to that tree, is already
# there, or conflicts. The tree is only read. The exit status is 1 if any conflicts.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

use_kernel "${1:-}"
make_plan "${2:-}"
while read -r verdict patch _ detail; do
	printf '%-9s  %s%s\n' "$verdict" "$patch" "${detail:+ ($detail)}"
done <"$PLAN"
echo "$(count_verdicts applies) apply, $(count_verdicts present) already present, $(count_verdicts conflicts) conflict"
[ -z "$REMOVED$STAMPED" ] || echo "The kernel has release $REMOVED$STAMPED of the series, and this is release $VERSION."
series_patches | awk '{ part = $1 ~ /\// ? $1 : $2; sub("/.*", "/", part) }
	FILENAME == "-" { if (!all[part]++) parts[++nr] = part; next } { n[part, $1]++; all[part]-- }
	END { for (i = 1; p = parts[i]; i++) printf "%-9s %3d to apply, %3d present, %3d left out, %3d in conflict\n",
		p, n[p, "applies"], n[p, "present"], all[p] + n[p, "omitted"], n[p, "conflicts"] }' - "$PLAN" \
	<([ -z "$STAMPED" ] || grep -vxF "$CHOSEN" <<<"${LISTED:-$(series_patches)}" | sed 's/^/present /')

if [ -e "$USER_TREE/.git" ]; then
	[[ -z $(tree_changes) ]] && tree_is_idle || echo "'make apply' would refuse: the tree has uncommitted work."
	in_the_way=$(files_in_the_way | xargs)
	[ -z "$in_the_way" ] || echo "'make apply' would refuse: these untracked files would be overwritten: $in_the_way"
fi

target=apply
# shellcheck disable=SC2034 # the loop reads it
PART=${2:-}
[ -z "$STUCK" ] || SKIP=$(skip_advice 2>/dev/null) || target=rebase
printf -v next 'make %s KERNEL=%q' "$target" "$USER_TREE"
for setting in BASE TARBALL ARCH PART FIX SKIP; do
	[ -z "${!setting:-}" ] || next+=" $setting=$(printf %q "${!setting}" | sed 's/\\,/,/g')"
done
[[ $STUCK || $(count_verdicts applies) -gt 0 ]] || next='nothing to do'
echo "Next: $next"
[ -z "$STUCK" ]
