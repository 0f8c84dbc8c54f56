# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Throw-away copies of the repository and of the kernel, for testing the commands.
# Every path has a space in it.

export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1
git config --global user.name Tester
git config --global user.email tester@invalid

need_base
SLIM_BASE=$(slim_commit "$SOURCES/base/linux")
SLIM_TIP=$(commit_series slim_git "$SLIM_BASE" plain)
slim_git branch base "$SLIM_BASE"
SERIES_TREE=$(slim_git rev-parse "$SLIM_TIP^{tree}")
PATCH_COUNT=$(series_patches | wc -l)
FIRST_PATCH=$(series_patches | sed -n 1p)
FIRST_FILE=$(patch_text "$FIRST_PATCH" | sed -n 's|^+++ b/||p' | sed -n 1p)

# fresh: set REPO to a new copy of the repository, and TREE to a new git tree
# with those files of the base that the series touches.
fresh() {
	local dir
	dir=$(mktemp -d "$SCRATCH/a test.XXX")
	REPO="$dir/the repo" TREE="$dir/my linux"
	mkdir "$REPO"
	tar -C "$TOP" -c --exclude=./.git --exclude=./build . | tar -C "$REPO" -x
	git clone -q -b base "$SLIM" "$TREE"
}

repo_make() { make -C "$REPO" "$@"; }
tree() { git -C "$TREE" "$@"; }
has_series() { same "$SERIES_TREE" "$(tree rev-parse 'HEAD^{tree}')"; }

# snapshot DIR: a hash of every name and file in DIR, with git's state if it has any.
snapshot() {
	{
		(cd "$1" && find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum)
		[ ! -e "$1/.git" ] || { git -C "$1" show-ref --head && git -C "$1" ls-files -s; }
	} | digest
}

# take_patches N: commit the first N patches to TREE, as if upstream had taken them.
take_patches() {
	local patch
	for patch in $(series_patches | sed -n "1,$1p"); do
		tree am -q "$TOP/patches/$patch"
	done
}

# edit_near_first_patch OFFSET: commit a change to the line at OFFSET in the first
# patch's first hunk. Line 0 is only context; line 3 is where the change starts.
edit_near_first_patch() {
	local line
	line=$(patch_text "$FIRST_PATCH" | sed -n 's/^@@ -\([0-9]*\),.*/\1/p' | sed -n 1p)
	sed -i "$((line + $1))s|\$| /* upstream */|" "$TREE/$FIRST_FILE"
	tree commit -qam 'An upstream change'
}
