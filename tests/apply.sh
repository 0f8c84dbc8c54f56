#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make apply and make status.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"

# refused PATTERN [ARGUMENT...]: make apply fails so, and leaves the tree as it was.
refused() {
	local before
	before=$(snapshot "$TREE")
	fails_with "$1" repo_make apply KERNEL="$TREE" "${@:2}"
	same "$before" "$(snapshot "$TREE")"
}

applies() {
	fresh
	echo mine >"$TREE/notes"
	repo_make apply KERNEL="$TREE"
	has_series
	same "$PATCH_COUNT" "$(tree rev-list --count "$SLIM_BASE..")"
	same '?? notes' "$(tree status --short)"
}

applies_without_git() {
	fresh
	mv "$TREE/.git" "$REPO/aside"
	git init -q "$TREE/.."
	repo_make apply KERNEL="$TREE"
	mv "$REPO/aside" "$TREE/.git"
	tree add -Af
	same "$SERIES_TREE" "$(tree write-tree)"
}

applies_alone() {
	fresh
	repo_make apply KERNEL="$TREE" PART="$1"
	same "$(series_files "$1")" "$(tree log --format= --name-only --no-renames "$SLIM_BASE.." | sort -u)"
}

reads_untidy_files() {
	fresh
	sed -i 's/patch$/& -p1 # a comment\n/' "$REPO/series"
	sed -i 's/$/\r/' "$REPO/series" "$REPO"/patches/*/*
	repo_make apply KERNEL="$TREE"
	has_series
}

refuses_dirty() { fresh; echo '# mine' >>"$TREE/Makefile"; refused 'uncommitted changes.*Makefile'; }
refuses_conflict() { fresh; edit_near_first_patch 3; refused "$FIRST_PATCH does not apply.*$FIRST_FILE"; }
refuses_conflict_without_git() { fresh; edit_near_first_patch 3; rm -rf "$TREE/.git"; refused "$FIRST_PATCH.*$FIRST_FILE"; }
refuses_unknown_part() { fresh; refused "no part 'nonesuch'" PART=nonesuch; }
refuses_missing_patch() { fresh; echo fixes/gone.patch >>"$REPO/series"; refused "lists 'fixes/gone.patch'"; }
refuses_other_directory() { fresh; fails_with 'not the top of a kernel' repo_make apply KERNEL="$TREE/kernel"; }

refuses_late_conflict() {
	local last
	fresh
	last=$(series_patches | tail -n 1)
	printf '%s\n' 'diff --git a/Makefile b/Makefile' '--- a/Makefile' '+++ b/Makefile' '@@ -1 +1 @@' -no +yes \
		>>"$REPO/patches/$last"
	refused "$last does not apply.*Makefile"
}

keeps_ignored_file() {
	local new
	fresh
	new=$(slim_git diff-tree -r --name-only --diff-filter=A "$SLIM_BASE" "$SLIM_TIP" | sed -n 1p)
	install -D "$TREE/Makefile" "$TREE/$new"
	echo "/$new" >>"$TREE/.git/info/exclude"
	refused "would be overwritten.*$new"
}

# status_says STATUS PATTERN: make status exits so, prints that and changes nothing.
status_says() {
	local before output status=0
	before=$(snapshot "$TREE")
	output=$(repo_make status KERNEL="$TREE") || status=1
	[[ $status == "$1" && $output =~ $2 ]] || die "expected status $1 and '$2':" "$output"
	same "$before" "$(snapshot "$TREE")"
}

status_of_base() { fresh; status_says 0 "$PATCH_COUNT apply, 0 already present, 0 conflict"; }
status_with_one() { fresh; take_patches 1; status_says 0 "present +$FIRST_PATCH.* 1 already present, 0 conflict"; }
status_with_all() { fresh; take_patches "$PATCH_COUNT"; status_says 0 "0 apply, $PATCH_COUNT already present"; }
status_of_merge() { fresh; edit_near_first_patch 0; status_says 0 "applies +$FIRST_PATCH \(by three-way"; }
status_of_conflict() { fresh; edit_near_first_patch 3; status_says 1 "conflicts +$FIRST_PATCH \(in $FIRST_FILE\).* 1 conflict"; }

use_series
check 'apply commits every patch' applies
check 'apply patches an unpacked tarball' applies_without_git
check 'apply takes fixes alone' applies_alone fixes
check 'apply takes tools alone' applies_alone tools
check 'status of the base' status_of_base
check 'status of a tree that has our first fix' status_with_one
check 'status of a tree with every patch' status_with_all

use_small_series
check 'apply reads CRLF, comments and blank lines' reads_untidy_files
check 'apply refuses a dirty tree' refuses_dirty
check 'apply names the patch and file of a conflict' refuses_conflict
check 'apply does so for an unpacked tarball' refuses_conflict_without_git
check 'apply leaves nothing behind if the last patch conflicts' refuses_late_conflict
check "apply does not overwrite a user's ignored file" keeps_ignored_file
check 'apply refuses an unknown part' refuses_unknown_part
check 'apply refuses a series with a missing patch' refuses_missing_patch
check 'apply refuses what is no kernel' refuses_other_directory
check 'status of a tree that needs a merge' status_of_merge
check 'status of a tree that conflicts' status_of_conflict
finish
