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
	has_release
	same $((PATCH_COUNT + 1)) "$(tree rev-list --count "$SLIM_BASE..")"
	same '?? notes' "$(tree status --short)"
}

applies_without_git() {
	fresh
	mv "$TREE/.git" "$REPO/aside"
	git init -q "$TREE/.."
	repo_make apply KERNEL="$TREE"
	mv "$REPO/aside" "$TREE/.git"
	tree add -Af
	has_release "$(tree write-tree)"
}

applies_alone() {
	fresh
	repo_make apply KERNEL="$TREE" PART="$1"
	same "$(series_files "$1")" "$(tree log --format= --name-only --no-renames "$SLIM_BASE..HEAD^" | sort -u)"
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
	status_says 0 "would refuse.*$new"
}

adds_the_rest() {
	local fixes before
	fresh
	fixes=$(series_patches fixes | wc -l)
	repo_make apply KERNEL="$TREE" PART=fixes
	repo_make apply KERNEL="$TREE" 2>&1 | grep "Skipped $fixes "
	has_release
	same $((PATCH_COUNT + 2)) "$(tree rev-list --count "$SLIM_BASE..")"
	before=$(snapshot "$TREE")
	repo_make apply KERNEL="$TREE" 2>&1 | grep "Nothing changed.* all $PATCH_COUNT patches"
	repo_make apply KERNEL="$TREE" PART=fixes 2>&1 | grep "Nothing changed.* all $fixes patches"
	same "$before" "$(snapshot "$TREE")"
}

# merges [SETUP]: once, and a second run finds the merged patches.
merges() {
	local before
	fresh
	edit_near_first_patch 1
	"${@:-:}"
	repo_make apply KERNEL="$TREE" 2>&1 | grep -x "Merged $FIRST_PATCH"
	same 3 "$(grep -cE '/\* (upstream|first|second) \*/' "$TREE/$FIRST_FILE")"
	before=$(snapshot "$TREE")
	repo_make apply KERNEL="$TREE" 2>&1 | grep 'Nothing changed'
	same "$before" "$(snapshot "$TREE")"
}
drop_git() { rm -rf "$TREE/.git"; }

needs_no_base() {
	fresh
	take_patches 1
	PERF_SERIES_CACHE=$REPO/cache TARBALL=/nonesuch repo_make apply KERNEL="$TREE"
	has_series
}

# Taken off first, the second of these patches would seem to be there.
applies_a_removal() {
	TOP=$SCRATCH/removal
	cp -r "$SCRATCH/small" "$TOP"
	small_patch tools/0003-Add tools/perf/builtin-list.c $'20a /* stays */\n60a /* goes */'
	small_patch tools/0004-Remove tools/perf/builtin-list.c '/goes \*/d'
	use_series
	fresh
	repo_make apply KERNEL="$TREE"
	has_series
}

# status_says STATUS PATTERN [ARGUMENT...]: make status exits so, prints that and changes nothing.
status_says() {
	local before output status=0
	before=$(snapshot "$TREE")
	output=$(repo_make status KERNEL="$TREE" "${@:3}") || status=1
	[[ $status == "$1" && $output =~ $2 ]] || die "expected status $1 and '$2':" "$output"
	same "$before" "$(snapshot "$TREE")"
}

status_of_base() { fresh; status_says 0 "$PATCH_COUNT apply, 0 already present, 0 conflict"; }
status_with_one() { fresh; take_patches 1; status_says 0 "present +$FIRST_PATCH.* 1 already present, 0 conflict"; }
status_with_all() { fresh; take_patches "$PATCH_COUNT"; status_says 0 "0 apply, $PATCH_COUNT already present"; }
status_of_merge() { fresh; edit_near_first_patch 0; status_says 0 "applies +$FIRST_PATCH \(by three-way"; }
status_of_conflict() { fresh; edit_near_first_patch 3; status_says 1 "conflicts +$FIRST_PATCH \(in $FIRST_FILE\).* 1 conflict"; }
status_of_part() { fresh; edit_near_first_patch 3; status_says 0 '2 apply, 0 already present, 0 conflict' PART=tools; }
status_of_dirty() { fresh; echo '# mine' >>"$TREE/Makefile"; status_says 0 'would refuse.*uncommitted'; }

status_of_absent_file() {
	fresh
	tree rm -q "$FIRST_FILE"
	echo 'obj-y := core.o' | install -D /dev/stdin "$TREE/kernel/events/Makefile"
	tree commit -qm 'Remove a file'
	status_says 1 "lacks $FIRST_FILE.*lacks $FIRST_FILE.* 2 conflict"
}

use_series
check 'apply commits every patch' applies
check 'apply patches an unpacked tarball' applies_without_git
check 'apply takes fixes alone' applies_alone fixes
check 'apply takes tools alone' applies_alone tools
check 'apply adds the rest after fixes, and then changes nothing' adds_the_rest
check 'status of the base' status_of_base
check 'status of a tree that has our first fix' status_with_one
check 'status of a tree with every patch' status_with_all

use_small_series
check 'apply reads CRLF, comments and blank lines' reads_untidy_files
check 'apply merges three-way' merges
check 'apply does so in an unpacked tarball' merges drop_git
check 'apply needs no base unless it must merge' needs_no_base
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
check 'status of one part' status_of_part
check 'status says that apply refuses a dirty tree' status_of_dirty
check 'status of a tree that lacks a file' status_of_absent_file
check 'apply takes a patch that only removes what another adds' applies_a_removal
finish
