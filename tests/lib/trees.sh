# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Throw-away copies of the repository and of the kernel, for testing the commands.
# Every path has a space in it.

export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1
git config --global user.name Tester
git config --global user.email tester@invalid

# use_series: describe the series in TOP, as commits of SLIM.
use_series() {
	need_base
	SLIM_BASE=$(slim_commit "$SOURCES/base/linux")
	SLIM_TIP=$(commit_series slim_git "$SLIM_BASE" plain)
	slim_git branch -f base "$SLIM_BASE"
	SERIES_TREE=$(slim_git rev-parse "$SLIM_TIP^{tree}")
	PATCH_COUNT=$(series_patches | wc -l)
	FIRST_PATCH=$(series_patches | sed -n 1p)
	FIRST_FILE=$(patch_text "$FIRST_PATCH" | sed -n 's|^+++ b/||p' | sed -n 1p)
}

# use_small_series: from here on, TOP is a copy of the repository whose series has
# two parts of two patches. It is quick, and what conflicts with it is known.
use_small_series() {
	copy_repo "$SCRATCH/small"
	TOP=$SCRATCH/small
	rm -r "$TOP"/{series,patches,scripts/coccinelle}
	small_patch fixes/0001-First kernel/events/callchain.c '50a /* first */'
	small_patch fixes/0002-Second kernel/events/callchain.c '100a /* second */'
	small_patch tools/0001-Third tools/perf/perf.c '50a /* third */'
	small_patch tools/0002-Fourth tools/perf/new.c
	use_series
}

# small_patch PART/NAME FILE [SED]: add a patch that edits FILE so, or creates it.
small_patch() {
	local dir=$SCRATCH/small.linux part=$TOP/patches/${1%/*}
	mkdir -p "$part"
	printf 'The %s\n\nA cover letter.\n' "${1%/*}" >"$part/cover-letter.txt"
	echo "$1.patch" >>"$TOP/series"
	plain_git init -q --initial-branch=small "$dir" 2>/dev/null
	if [ -n "${3:-}" ]; then
		[ -e "$dir/$2" ] || install -D -m 644 "$SOURCES/base/linux/$2" "$dir/$2"
		git -C "$dir" add "$2"
		sed -i "$3" "$dir/$2"
	else
		echo '/* new */' >"$dir/$2"
		git -C "$dir" add -N "$2"
	fi
	{
		printf 'From: Author <author@invalid>\nSubject: [PATCH] %s\n\n# A line like a root prompt.\n---\n' "${1##*-}"
		git -C "$dir" diff -- "$2"
	} >"$TOP/patches/$1.patch"
}

# fresh: set REPO to a new copy of the repository, and TREE to a new git tree
# with those files of the base that the series touches.
fresh() {
	local dir
	dir=$(mktemp -d "$SCRATCH/a test.XXX")
	REPO="$dir/the repo" TREE="$dir/my linux"
	copy_repo "$REPO"
	git clone -q -b base "$SLIM" "$TREE"
}

repo_make() { make -C "$REPO" "$@"; }
tree() { git -C "$TREE" "$@"; }

# has_series [TREE]: HEAD, or that tree, is the series. has_release: and says which release it is.
has_series() { same "$SERIES_TREE" "$(tree ls-tree "${1:-HEAD}" | grep -vF "$STAMP" | tree mktree)"; }
has_release() { has_series "$@" && same "perf-sample-series $VERSION" "$(tree show "${1:-HEAD}:$STAMP")"; }

# takes_quilt_folder DIR: TREE does, as debian/patches. dpkg-source allows no fuzz.
takes_quilt_folder() {
	mkdir -p "$TREE/debian/source"
	cp -r "$1" "$TREE/debian/patches"
	if have dpkg-source; then
		echo '3.0 (quilt)' >"$TREE/debian/source/format"
		printf 'Source: linux\n\nPackage: linux\nArchitecture: any\n' >"$TREE/debian/control"
		printf 'linux (1-1) unstable; urgency=low\n\n  * Test.\n\n -- T <t@invalid>  Thu, 01 Jan 2026 00:00:00 +0000\n' >"$TREE/debian/changelog"
		dpkg-source --before-build "$TREE"
	else
		(cd "$TREE" && QUILT_PATCHES=debian/patches quilt --quiltrc - push -aq --fuzz=0)
	fi
	rm -r "$TREE"/{.pc,debian}
	tree add -Af
	has_release "$(tree write-tree)"
}

# snapshot DIR: a hash of every name and file in DIR, with git's state if it has any.
snapshot() {
	{
		(cd "$1" && find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum)
		[ ! -e "$1/.git" ] || { git -C "$1" show-ref --head && git -C "$1" ls-files -s; }
	} | digest
}

# take_patches N: commit the first N patches to TREE, as if upstream had taken them.
take_patches() {
	local patches
	mapfile -t patches < <(series_patches | sed -n "1,$1p")
	tree am -q "${patches[@]/#/$TOP/patches/}"
}

# edit_near_first_patch OFFSET: commit a change to the line at OFFSET in the first
# patch's first hunk. Line 0 is only context; line 3 is where the change starts.
edit_near_first_patch() {
	local line
	line=$(patch_text "$FIRST_PATCH" | sed -n 's/^@@ -\([0-9]*\),.*/\1/p' | sed -n 1p)
	sed -i "$((line + $1))s|\$| /* upstream */|" "$TREE/$FIRST_FILE"
	tree commit -qam 'An upstream change'
}
