#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The repository is exactly what make export writes, and make dist packs it.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"

editing() {
	slim_git branch -f editing "$(GIT_AUTHOR_DATE=2001-02-03T04:05:06 commit_series slim_git "$SLIM_BASE" covers)"
	fresh
	tree checkout -q editing
	cp "$SOURCES/git/info/attributes" "$TREE/.git/info"
}
export_tree() { repo_make export TREE="$TREE"; }

is_stable() {
	local before
	editing
	before=$(snapshot "$REPO")
	tree config diff.noprefix true
	tree config diff.algorithm histogram
	tree config diff.context 7
	export_tree
	same "$before" "$(snapshot "$REPO")"
}

sees_hand_edit() {
	fresh
	echo '# by hand' >>"$REPO/kunit/.kunitconfig"
	fails_with 'exporting would change: kunit' "$REPO/scripts/series/export.sh" --check
}

keeps_hand_edit() {
	editing
	echo mine >"$REPO/patches/notes"
	export_tree
	same mine "$(cat "$REPO"/build/replaced/*/patches/notes)"
}

round_trips() {
	editing
	printf 'Zo\xc3\xab\n' >"$TREE/new.sh"
	chmod +x "$TREE/new.sh"
	tree add new.sh
	tree commit -q -m $'perf: Add na\xc3\xafve' -m Why. -m $'---\nA note.'
	export_tree
	grep -x 'A note.' "$REPO/patches/$(grep na-ve "$REPO/series")"
	tree checkout -q base
	repo_make apply KERNEL="$TREE"
	tree diff --exit-code editing HEAD^
	same $'perf: Add na\xc3\xafve\n\nWhy.' "$(tree log -1 --format=%B HEAD^)"
}

# The file has the same six lines twice. Once it has grown at the top, the first are where the second were.
fits_in_one_place() {
	local file=$FIRST_FILE
	editing
	{ echo first && seq 6 && echo second && seq 6 && echo end; } >>"$TREE/$file"
	tree commit -qam Twins
	sed -i '/^second$/,/^3$/s/^3$/&\nnew/' "$TREE/$file"
	tree commit -qam Between
	export_tree
	tree checkout -q HEAD^
	sed -i '1s/^/\n\n\n\n\n\n\n/' "$TREE/$file"
	tree apply "$REPO/patches/$(grep Between "$REPO/series")"
	same 'second 1 2 3 new 4 5 6 end' "$(tail -n 9 "$TREE/$file" | xargs)"
}

refuses_dirty() { editing; echo '# mine' >>"$TREE/Makefile"; fails_with 'uncommitted changes' export_tree; }
refuses_fixup() { editing; echo '# more' >>"$TREE/Makefile"; tree commit -qa --fixup HEAD; fails_with 'not folded in' export_tree; }
refuses_plain_branch() { fresh; take_patches 1; fails_with "no 'cover/PART" export_tree; }

packs_a_release() {
	local archive
	fresh
	archive=$(RECIPIENTS=0 "$REPO/scripts/series/dist.sh")
	mkdir "$REPO/unpacked"
	tar -C "$REPO/unpacked" --strip-components=1 -xf "$archive"
	diff -r -x build -x unpacked -x mbox -x quilt -x combined.patch "$REPO" "$REPO/unpacked"
	[ ! -e "$TOP/.git" ] || git -C "$TOP" ls-files -z | (cd "$REPO/unpacked" && xargs -0 ls >/dev/null)
	same $((PATCH_COUNT + 2)) "$(grep -c '^Subject: \[PATCH' "$REPO/unpacked/mbox/all.mbx")"
	tree apply --index "$REPO/unpacked/combined.patch"
	has_release "$(tree write-tree)"
	same "$REPO/build/perf-sample-series-$BASE_VERSION.tar.gz" "$archive"
	cmp "$archive" "$REPO/build/dist/perf-sample-series-$BASE_VERSION-v$VERSION.tar.gz"
	same "$(long_term_bases | xargs) $BASE_NAME" "$(cd "$REPO/unpacked/quilt" && printf '%s\n' * | sort -V | xargs)"
	tree reset -q --hard
	takes_quilt_folder "$REPO/unpacked/quilt/$BASE_NAME"
}

use_series
check 'exporting changes nothing' "$TOP/scripts/series/export.sh" --check
check 'nor with other dates, hashes and git settings' is_stable
check 'an edit to a plain copy is noticed' sees_hand_edit
check 'the release archive has every file, the mailboxes, the combined patch and the quilt folders' packs_a_release

use_small_series
check 'what export replaces is kept' keeps_hand_edit
check 'modes, notes and UTF-8 survive' round_trips
check 'a hunk gets the context that tells its place from a like one' fits_in_one_place
check 'a dirty tree is refused' refuses_dirty
check 'a fixup commit is refused' refuses_fixup
check 'a branch without covers is refused' refuses_plain_branch
finish
