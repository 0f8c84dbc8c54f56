#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The series' version, make apply on a tree with an earlier release, and make unapply.
. "$(dirname "$0")/lib/tap.sh"
. "$TOP/tests/lib/trees.sh"

core=kernel/events/core.c

# take_release N [REGEX]: commit the patches of that release whose names match.
take_release() {
	tar -C "$REPO" --one-top-level="$1" -xf "$TOP/releases/$1.tar.xz"
	(cd "$REPO/$1/patches" && grep -E "^${2:-[a-z]}" ../series | xargs cat) | tree apply --index --whitespace=nowarn
	tree commit -qm "Release $1"
}

# as_tarball COMMAND...: while it runs, TREE is no git tree.
as_tarball() {
	mv "$TREE/.git" "$REPO/aside"
	"$@"
	mv "$REPO/aside" "$TREE/.git"
	tree add -Af
	tree commit -qm 'As it was patched'
}

# own_change: at the top of a file that every release patches, and in a file of its own.
own_change() {
	sed -i '2a /* mine */' "$TREE/$core"
	echo mine >"$TREE/mine"
	tree add .
	tree commit -qm Mine
}
only_own_change() { same '+/* mine */ +mine' "$(tree diff "$1" -- ":!$STAMP" | grep -E '^[-+]([^-+]|$)' | paste -sd ' ')"; }

apply() { repo_make apply KERNEL="$TREE" "$@" 2>&1 | tee "$REPO/output"; }
unapply() { repo_make unapply KERNEL="$TREE" 2>&1 | tee "$REPO/output"; }

# upgrades N [WRAPPER]
upgrades() {
	fresh
	take_release "$1"
	own_change
	"${@:2}" apply
	grep "patches of release $1, which those of release $VERSION replace" "$REPO/output"
	only_own_change "$SLIM_TIP"
	same "perf-sample-series $VERSION" "$(<"$TREE/$STAMP")"
}

upgrades_and_goes_back() {
	upgrades "$@"
	"${@:2}" unapply
	only_own_change "$SLIM_BASE"
	[ ! -e "$TREE/$STAMP" ] && [ ! -e "$TREE/kernel/events/tests" ]
}

# Release 2 has these changes too, in more patches, but not all of them.
upgrades_the_fixes() {
	fresh
	take_release 1 fixes/
	apply PART=fixes | grep 'It has 20 patches of release 1'
	tree diff --exit-code "$(slim_git rev-parse "$SLIM_TIP~$((PATCH_COUNT - $(series_patches fixes | wc -l)))")" -- ":!$STAMP"
}

# It keeps what the tree had, and adds no more than was asked for.
upgrades_a_part() {
	fresh
	take_release 2 'fixes/000[34]'
	take_release 1 tools/
	apply FIX=raw-padding
	same "$(series_patches | grep -E '^(fixes/000[345]|tools/)')" "$(sed -n 's/^patch //p' "$TREE/$STAMP")"
}

takes_off_an_earlier_release() {
	fresh
	take_release 2 '(fixes|helpers)/'
	unapply | grep '^Recognised helpers/0001'
	tree diff --exit-code "$SLIM_BASE"
	unapply | grep 'Nothing changed'
}

# stays_as_it_was PATTERN COMMAND...
stays_as_it_was() {
	local before
	before=$(snapshot "$TREE")
	fails_with "$@"
	same "$before" "$(snapshot "$TREE")"
}

refuses_a_changed_release() {
	fresh
	take_release 1 fixes/
	sed -i 's/The program loads ctx->addr.*/Mine. *\//' "$TREE/$core"
	tree commit -qam Mine
	stays_as_it_was 'release 1 cannot be taken off.*fixes/0002' apply FIX=raw-padding
}

refuses_a_change_in_another_architecture() {
	fresh
	apply FIX=power-weight
	sed -i 's|weight_fields->var3_w = 0;|& /* mine */|' "$TREE/arch/powerpc/perf/isa207-common.c"
	tree commit -qam Mine
	ARCH=x86_64 stays_as_it_was 'cannot be taken off.*powerpc' unapply
}

# Without the table of postings, it cannot tell what replaces the other parts.
keeps_the_other_parts() {
	fresh
	take_release 2 'fixes/0003'
	take_release 1 tools/
	rm "$REPO/configs/postings"
	stays_as_it_was configs/postings apply PART=fixes
}

keeps_to_one_base() {
	fresh
	apply FIX=empty-stack
	stays_as_it_was 'has the patches for Linux 7.3.*give BASE=7.3' apply BASE=6.18 FIX=raw-padding
	repo_make status KERNEL="$TREE" FIX=raw-padding | grep -E '^fixes/ +1 to apply, +1 present'
}

are_the_released_patches() {
	local release
	for release in 1:07f37c9 2:7f8188f; do
		tar -C "$SCRATCH" --one-top-level="is-${release%:*}" -xf "$TOP/releases/${release%:*}.tar.xz"
		(cd "$SCRATCH/is-${release%:*}" && find . -type f -printf '%P\n' | sort | xargs git hash-object) >"$SCRATCH/ids"
		git -C "$TOP" ls-tree -r "${release#*:}" | grep -P '\t(series|patches/|backports/|configs/base)' | sort -k4 | awk '{ print $3 }' |
			diff - "$SCRATCH/ids"
	done
}

# The kernel had the first patch of its own, and the second took a merge.
gives_back_what_was_there() {
	local before
	fresh
	take_patches 1
	sed -i '99s|$| /* near */|' "$TREE/$FIRST_FILE"
	tree commit -qam Near
	chmod 600 "$TREE/Makefile"
	rm -rf "$TREE/.git"
	before=$(snapshot "$TREE")
	apply | grep -x 'Merged fixes/0002-Second.patch'
	PERF_SERIES_CACHE=$REPO/cache TARBALL=/nonesuch unapply
	same "$before" "$(snapshot "$TREE")"
}

keeps_a_later_change() {
	fresh
	apply
	sed -i '49s|$| /* later */|' "$TREE/$FIRST_FILE"
	stays_as_it_was 'uncommitted changes' unapply
	tree commit -qam Later
	stays_as_it_was 'give no PART' repo_make unapply KERNEL="$TREE" PART=tools
	unapply
	same 1 "$(tree diff "$SLIM_BASE" | grep -c '^+[^+]')"
	grep -F '/* later */' "$TREE/$FIRST_FILE"
}

refuses_a_changed_patch() {
	fresh
	apply
	sed -i 's|/\* first \*/|/* mine */|' "$TREE/$FIRST_FILE"
	rm -rf "$TREE/.git"
	stays_as_it_was "cannot be taken off.*$FIRST_PATCH" unapply
}

needs_a_name_only_to_commit() {
	fresh
	apply PART=fixes
	git config -f "$REPO/gitconfig" user.useConfigOnly true
	export GIT_CONFIG_GLOBAL=$REPO/gitconfig
	apply PART=fixes | grep 'Nothing changed'
	stays_as_it_was 'who you are' apply
}

upgrades_to_the_next() {
	fresh
	apply PART=tools
	tar -C "$REPO" -cJf "$REPO/releases/$VERSION.tar.xz" series patches configs/base.conf
	echo $((VERSION + 1)) >"$REPO/VERSION"
	sed -i 's/third \*/third, mended */' "$REPO"/patches/tools/0001-*
	repo_make status KERNEL="$TREE" | grep -x "The kernel has release $VERSION of the series, and this is release $((VERSION + 1))."
	apply
	same '/* third, mended */' "$(grep -F '/* third' "$TREE/tools/perf/perf.c")"
	echo "$VERSION" >"$REPO/VERSION"
	stays_as_it_was "has release $((VERSION + 1)), which release $VERSION does not know" apply
}

reads_no_import() {
	fresh
	edit_near_first_patch 0
	{ slim_files && awk '!/^#/ { print $2 }' "$TOP/$BASE_SUMS"; } | sort -u | sed 's|^|linux/|' |
		tar -C "$SOURCES/base" -cf "$REPO/base.tar" --ignore-failed-read -T - 2>/dev/null
	PERF_SERIES_CACHE=$REPO/cache TARBALL=$REPO/base.tar apply
	grep -x "Merged $FIRST_PATCH" "$REPO/output"
	same '' "$(find "$REPO/cache" -name git)"
}

use_series
check 'release 1 is upgraded in a git tree, which keeps its own changes' upgrades 1
check 'so is release 2 in an unpacked tarball, and unapply leaves only those changes' upgrades_and_goes_back 2 as_tarball
check 'so are the fixes of release 1 alone' upgrades_the_fixes
check 'parts of two releases are upgraded, and no more is added' upgrades_a_part
check 'unapply takes off an earlier release' takes_off_an_earlier_release
check 'an upgrade that would lose a change does nothing' refuses_a_changed_release
check "so does unapply, also for a change in another architecture's code" refuses_a_change_in_another_architecture
check 'an upgrade of one part that cannot keep the others does nothing' keeps_the_other_parts
check "a tree that has one base's patches gets no other's, and status counts what it has" keeps_to_one_base
name='releases/ has the patches that were released'
if git -C "$TOP" cat-file -e 07f37c9 2>/dev/null; then check "$name" are_the_released_patches; else skip "$name" 'there is no history'; fi

use_small_series
check 'unapply gives back the bytes, after a merge too, and needs no base' gives_back_what_was_there
check 'it keeps a later change nearby' keeps_a_later_change
check 'it does nothing if a line of a patch was changed' refuses_a_changed_patch
check 'git must know the user only if there is something to commit' needs_a_name_only_to_commit
check 'the next release upgrades this one, and this one refuses the next' upgrades_to_the_next
check 'a merge reads only its files of the base' reads_no_import
finish
