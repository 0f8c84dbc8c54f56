#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: apply.sh KERNEL [PART]
#
# Commit the series, or one part, onto a git tree, or patch an unpacked tarball.
# Nothing in the tree changes until every patch is known to apply.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

use_kernel "${1:-}"
part=${2:-}

if [ -e "$USER_TREE/.git" ]; then
	require_clean_tree
	tree_git var GIT_COMMITTER_IDENT >/dev/null
	git=tree_git start=HEAD
else
	git=slim_git start=$(slim_commit "$USER_TREE")
fi

set +e
tip=$(set -e; commit_series "$git" "$start" plain "$part")
status=$?
set -e
[ "$status" -eq 0 ] || die "'$1' is as it was" "'make status KERNEL=dir' says what each patch would do"

if [ "$git" = tree_git ]; then
	tree_git merge -q --ff-only --no-overwrite-ignore "$tip" || die "'$1' is as it was"
else
	slim_git diff-tree -p --binary "$start" "$tip" |
		plain_git -C "$USER_TREE" --git-dir="$SLIM/.git" --work-tree=. apply --whitespace=nowarn
fi
say "Applied $(series_patches "$part" | wc -l) patches to $1."
