# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A user's kernel tree, and slim copies of it on which to try the patches.

# use_tree DIR: check that DIR is the top of a git tree, and point tree_git at it.
use_tree() {
	[ -d "$1" ] || die "'$1' is not a directory"
	USER_TREE=$(realpath "$1")
	[ "$(tree_git rev-parse --show-toplevel 2>/dev/null)" = "$USER_TREE" ] ||
		die "'$1' is not the top of a git tree"
	tree_git rev-parse -q --verify HEAD >/dev/null || die "'$1' has no commit yet"
}

tree_git() { git -C "$USER_TREE" "$@"; }

# tree_is_idle: no am, rebase, merge or cherry-pick is under way.
tree_is_idle() {
	local state
	for state in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD; do
		[ ! -e "$(tree_git rev-parse --absolute-git-dir)/$state" ] || return 1
	done
}

tree_changes() { tree_git --no-optional-locks status --short --untracked-files=no; }

require_clean_tree() {
	local changes
	tree_is_idle || die "'$USER_TREE' is in the middle of a rebase, am or merge" "finish or abort it first"
	mapfile -t changes < <(tree_changes)
	[ ${#changes[@]} -eq 0 ] ||
		die "'$USER_TREE' has uncommitted changes; commit or stash them first" "${changes[@]:0:10}"
}

# branch_base GIT REV: print the parent of the first cover commit below REV, or
# nothing. The search ends after 1000 commits, since a kernel has a million.
branch_base() {
	$1 log --first-parent --max-count=1000 --format='%P %s' "$2" |
		awk '$2 ~ /^cover\/.*:$/ { base = $1 } END { if (base) print base }'
}

# require_no_markers GIT RANGE: no commit of RANGE adds or removes a conflict marker.
require_no_markers() {
	local commits
	mapfile -t commits < <($1 log --reverse --format='%h %s' -G '^(<{7}|>{7}) ' "$2")
	[ ${#commits[@]} -eq 0 ] || die "there are conflict markers in these commits" "${commits[@]}" \
		"Amend them with 'git rebase -i', and run the same command again."
}

# use_kernel DIR: as use_tree, for a kernel that may also be an unpacked tarball.
use_kernel() {
	[ -n "$1" ] || die "say which kernel tree with KERNEL=dir"
	[ -d "$1" ] || die "'$1' is not a directory"
	[[ -f $1/Makefile && -d $1/kernel/events ]] || die "'$1' is not the top of a kernel tree"
	USER_TREE=$(realpath "$1")
	[ ! -e "$1/.git" ] || use_tree "$1"
}

# A slim commit has only the Makefile and the files that any release touches on any base, which
# makes it a thousandth of a kernel. SLIM is the repository for them.
SLIM=$SCRATCH/slim
slim_git() { plain_git -C "$SLIM" -c core.looseCompression=0 "$@"; }
slim_init() { plain_git init -q --initial-branch=slim "$SLIM" 2>/dev/null; }
slim_files() {
	printf '%s\n' Makefile "$STAMP"
	{ series_files && { grep -rhs --include='*.patch' '^diff --git ' "$TOP/backports" || :; } | diff_files &&
		find "$TOP" -maxdepth 2 -path '*/releases/*.tar.xz' -exec tar -xOf {} \; | diff_files; } | sort -u
}

# slim_commit DIR: commit those files as they are in DIR, and print the commit.
slim_commit() (
	slim_init
	export GIT_INDEX_FILE=$SCRATCH/slim.index
	rm -f "$GIT_INDEX_FILE"
	slim_files | plain_git -C "$1" --git-dir="$SLIM/.git" --work-tree=. update-index --add --remove --stdin
	slim_git commit-tree -m "Slim copy" "$(slim_git write-tree)"
)
