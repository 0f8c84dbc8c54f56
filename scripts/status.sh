#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: status.sh KERNEL
#
# Say of each patch whether it applies to that tree, is already there, or
# conflicts. The tree is only read. The exit status is 1 if any conflicts.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

use_kernel "${1:-}"
need_base
onto=$(slim_commit "$USER_TREE")
base=$(slim_commit "$SOURCES/base/linux")
tip=$(commit_series slim_git "$base" plain)
present=$(present_commits "$onto" "$base..$tip")
slim_git checkout -q --detach "$onto"

unmerged() { slim_git diff --name-only --diff-filter=U; }

# try COMMIT: set verdict and detail, and stage the result.
try() {
	verdict=applies detail=
	if [[ $present == *$1* ]]; then
		verdict=present
	elif slim_git diff-tree -p --binary "$1" | slim_git apply --index 2>/dev/null; then
		:
	elif ! slim_git cherry-pick -n "$1" &>/dev/null; then
		verdict=conflicts detail=" (in $(unmerged | xargs))"
		# Let the patch win, so that later ones are not blamed for its absence.
		slim_git reset -q --hard
		slim_git cherry-pick -n -X theirs "$1" &>/dev/null || slim_git add -A
	elif slim_git diff --cached --quiet; then
		verdict=present
	else
		detail=' (by three-way merge)'
	fi
}

declare -A count=([applies]=0 [present]=0 [conflicts]=0)
while read -r commit patch; do
	try "$commit"
	slim_git commit -q --allow-empty -m "$patch"
	printf '%-9s  %s%s\n' "$verdict" "$patch" "$detail"
	count[$verdict]=$((count[$verdict] + 1))
done < <(paste <(slim_git rev-list --reverse "$base..$tip") <(series_patches))

echo "${count[applies]} apply, ${count[present]} already present, ${count[conflicts]} conflict"
[ "${count[conflicts]}" -eq 0 ]
