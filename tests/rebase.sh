#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make rebase, on small trees. tests/slow/released.sh tries a real kernel.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"

rebase() { repo_make rebase KERNEL="$TREE"; }
result() { git -C "$REPO/build/rebase" "$@"; }
patches_left() { result log --format=%s new-base..series | grep -vc ^cover/; }

drops_and_exports() {
	local before
	fresh
	take_patches 1
	before=$(snapshot "$TREE")
	rebase | tee "$REPO/output"
	same "Dropped: $(tree log -1 --format=%s)" "$(grep ^Dropped: "$REPO/output")"
	grep -qE '^ *3: +[0-9a-f]+ = +2: ' "$REPO/output"
	same "$SERIES_TREE" "$(result rev-parse 'series^{tree}')"
	same "$before" "$(snapshot "$TREE")"
	repo_make export TREE=build/rebase
	same $((PATCH_COUNT - 1)) "$(grep -c '/.*\.patch$' "$REPO/series")"
}

drops_a_whole_part() {
	local count
	fresh
	count=$(series_patches fixes | wc -l)
	tree checkout -q --detach
	take_patches "$count"
	rebase
	same $((PATCH_COUNT - count)) "$(patches_left)"
	same "$SERIES_TREE" "$(result rev-parse 'series^{tree}')"
	repo_make export TREE=build/rebase
	[ ! -e "$REPO/patches/fixes" ]
}

drops_everything() {
	fresh
	take_patches "$PATCH_COUNT"
	rebase | grep -x 'Dropped: Fourth'
	same '' "$(result rev-list new-base..series)"
}

merges_into_a_tarball() {
	fresh
	edit_near_first_patch 0
	rm -rf "$TREE/.git"
	rebase
	same "$PATCH_COUNT" "$(patches_left)"
	result show "series~$((PATCH_COUNT + $(series_parts | wc -l) - 2)):$FIRST_FILE" | grep -F '/* upstream */'
	[ ! -e "$TREE/.git" ]
}

stops_and_resumes() {
	fresh
	edit_near_first_patch 3
	fails_with "conflict in: .*$FIRST_FILE.*git add" rebase
	fails_with "conflict in: .*$FIRST_FILE" rebase
	result add "$FIRST_FILE"
	fails_with 'not resolved yet' rebase
	result checkout REBASE_HEAD -- "$FIRST_FILE"
	rebase | tee "$REPO/output"
	grep -F '/* upstream */' "$REPO/output"
	same "$SERIES_TREE" "$(result rev-parse 'series^{tree}')"
	diff -u <(result log --format=%B old-base..old-series) <(result log --format=%B new-base..series)
}

# Merged again, such a patch would add its function a second time.
sees_a_patch_behind_a_later_edit() {
	fresh
	tree am -q "$TOP"/patches/tools/*-perf-ordered-events-*.patch
	sed -i "$(tree show -U3 --format= | sed -n 's/^@@ .* +\([0-9]*\),.*/\1/p' | sed -n 1p)s|\$| /* upstream */|" \
		"$TREE/$(tree show --name-only --format= | sed -n 1p)"
	tree commit -qam 'An upstream change'
	repo_make status KERNEL="$TREE" | grep '^present .*-perf-ordered-events-'
	rebase | grep -Fx "Dropped: $(tree log -1 --format=%s HEAD^)"
	same 1 "$(result diff old-series series | grep -c '^+[^+]')"
}

conflict_staged() {
	fresh
	edit_near_first_patch 3
	fails_with 'conflict in: ' rebase
	result checkout REBASE_HEAD -- "$FIRST_FILE"
}

resumes_after_a_pull() {
	conflict_staged
	echo '# later' >>"$TREE/Makefile"
	tree commit -qam 'A later change'
	touch "$REPO/patches/fixes/.0001-First.patch.swp"
	fails_with 'has changed since this rebase began' rebase
	same "$SERIES_TREE" "$(result rev-parse 'series^{tree}')"
}

names_unstaged_files() {
	conflict_staged
	echo '# mine' >>"$REPO/build/rebase/Makefile"
	fails_with 'not staged.*Makefile' rebase
	same '# mine' "$(tail -n 1 "$REPO/build/rebase/Makefile")"
}

refuses_committed_markers() {
	fresh
	edit_near_first_patch 3
	fails_with 'conflict in: ' rebase
	result commit -qa --no-edit
	fails_with "conflict markers.*First" rebase
	fails_with "conflict markers.*First" repo_make export TREE=build/rebase
}

drops_a_skipped_part() {
	fresh
	sed -i '/^fixes.0002/d' "$REPO/series"
	edit_near_first_patch 3
	fails_with 'conflict in: ' rebase
	result rebase --skip
	rebase | grep -x 'Dropped: First'
	repo_make export TREE=build/rebase
	same 'tools version.patch' "$(cd "$REPO/patches" && echo *)"
}

sees_a_changed_tarball() {
	fresh
	rm -rf "$TREE/.git"
	rebase
	rebase
	sed -i 's/^SUBLEVEL = .*/SUBLEVEL = 99/' "$TREE/Makefile"
	fails_with 'has changed since this rebase began' rebase
}

moves_one_part() {
	fresh
	edit_near_first_patch 3
	repo_make rebase KERNEL="$TREE" PART=tools
	same 'Fourth Third' "$(result log --format=%s new-base..series | grep -v ^cover/ | xargs)"
	fails_with 'is a rebase with PART=tools' rebase
	fails_with 'would remove the other parts' repo_make export TREE=build/rebase
}

refuses_other_work() {
	fresh
	install -D "$TREE/Makefile" "$REPO/build/rebase/mine"
	fails_with 'exists, and is not a rebase' rebase
	same mine "$(ls "$REPO/build/rebase")"
}

refuses_dirty() { fresh; echo '# mine' >>"$TREE/Makefile"; fails_with 'uncommitted changes' rebase; }

use_series
check 'a fix that the kernel has is dropped, and the rest exports' drops_and_exports
check 'so is one whose surroundings have changed since' sees_a_patch_behind_a_later_edit

use_small_series
check 'a part that a detached HEAD has is dropped with its cover letter' drops_a_whole_part
check 'so is the whole series' drops_everything
check 'a nearby change in an unpacked tarball is merged' merges_into_a_tarball
check 'a conflict stops with instructions, and resumes' stops_and_resumes
check 'it resumes although the kernel has moved on, and says so' resumes_after_a_pull
check 'a change that is not staged is named and kept' names_unstaged_files
check 'committed conflict markers stop the rebase and the export' refuses_committed_markers
check 'a part whose patches were all skipped is dropped' drops_a_skipped_part
check 'a result for an earlier state of a tarball is no success' sees_a_changed_tarball
check 'PART moves that part alone, which cannot be exported' moves_one_part
check 'a directory with other work is refused' refuses_other_work
check 'a dirty kernel is refused' refuses_dirty
finish
