#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every backport is up to date. The commands for long-term bases are tried on a
# made-up one of a few files; tests/slow/bases.sh has the real ones.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"

file=kernel/events/callchain.c old=$SCRATCH/linux-5.4.1
first=fixes/0001-First.patch second=fixes/0002-Second.patch

is_fresh() {
	TARBALL='' use_base "$1"
	require_fresh_backports
	[ -s "$TOP/$BASE_SUMS" ]
}

# Linux "5.4.1" has changed a line next to the second patch. The cache is a private one,
# which borrows the default base.
make_old_base() {
	mkdir -p "$old"/{Documentation,arch,drivers,fs,include,init,ipc,lib} "$SCRATCH/cache"
	ln -s "$SOURCES" "$SCRATCH/cache"
	(cd "$SOURCES/base/linux" && cp --parents -t "$old" .gitattributes COPYING CREDITS Kbuild README \
		MAINTAINERS scripts/get_maintainer.pl "$file")
	printf 'VERSION = 5\nPATCHLEVEL = 4\nSUBLEVEL = 1\n' >"$old/Makefile"
	sed -i '99s|$| /* old */|' "$old/$file"
	tar -C "$SCRATCH" -cf "$old.tar" "${old##*/}"
	rm -r "$TOP"/backports/* "$TOP"/configs/base-*
	printf '%s\n' BASE_VERSION=5.4.1 "BASE_SHA256=$(source_id "$old.tar")" BASE_PARTS=fixes >"$TOP/configs/base-5.4.conf"
	export PERF_SERIES_CACHE=$SCRATCH/cache
	[ "$BASE_SHA256" = "$PINNED_SHA256" ] || ln -s "$SOURCES" "$SCRATCH/cache/linux-$BASE_VERSION-${PINNED_SHA256:0:12}"
	unset TARBALL
	BASE=5.4 TARBALL=$old.tar bash -c '. "$0/scripts/lib.sh"; need_base' "$TOP"
}

old_make() { repo_make BASE=5.4 "$@"; }
editing() { git -C "$REPO/build/linux-5.4" "$@"; }
edited_file() { echo "$REPO/build/linux-5.4/$file"; }
kinds() { awk '!/^#/ { print $1 }' "$REPO/backports/5.4/series" | xargs; }
commit_with_note() { GIT_EDITOR="sed -i '3a\\\\n[ 5.4: $1 ]'" editing commit -qa -c BACKPORT_HEAD "${@:2}"; }

settles_a_conflict() {
	fresh
	fails_with "have changed since.*$first.*make backport" old_make tree
	fails_with "$second conflicts.*$file.*BACKPORT_HEAD" old_make backport
	fails_with 'uncommitted changes' old_make backport
	editing reset -q --hard
	fails_with "lacks these patches.*$second" old_make export
	sed -i '100a /* second, ported */' "$(edited_file)"
	editing commit -qa -C BACKPORT_HEAD
	fails_with "'Second' is not as in patches/, and has no note" old_make export
	commit_with_note 'The line above differs.' --amend
	old_make backport
	old_make export
	same 'same ported' "$(kinds)"
	same "$second" "$(cd "$REPO/backports/5.4" && find fixes -type f)"
	grep -x 'From: Author <author@invalid>' "$REPO/backports/5.4/$second"
	# The tests below start from here.
	cp -r "$REPO"/{backports,configs} "$TOP"
}

round_trips() {
	fresh
	old_make tree
	old_make export 2>&1 | grep 'Nothing changed'
	old_make backport TREE=build/again
	old_make export TREE=build/again 2>&1 | grep 'Nothing changed'
	fails_with 'based on Linux 5.4.1.*BASE=' repo_make export TREE=build/again
}

sees_changed_original() {
	fresh
	old_make tree TREE=build/before
	sed -i 's|^+/\* second|& again|' "$REPO/patches/$second"
	fails_with "have changed since.*$second" old_make mbox
	fails_with 'not made from .* as they are now' old_make export TREE=build/before
	fails_with "$second has changed since" old_make backport
	sed -i 's|/\* second, ported|& again|' "$(edited_file)"
	editing commit -qa -C BACKPORT_HEAD
	old_make backport
	old_make export
	grep -F '+/* second, ported again' "$REPO/backports/5.4/$second"
	BASE=5.4 "$REPO/scripts/series/export.sh" --check
}

sees_change_without_a_copy() {
	fresh
	sed -i 's|^+/\* first|& again|' "$REPO/patches/$first"
	fails_with "have changed since.*$first" old_make tree
	old_make backport | grep -x "  $first"
}

follows_a_new_subject() {
	fresh
	mv "$REPO/patches/$second" "$REPO/patches/fixes/0002-Renamed.patch"
	sed -i s/Second/Renamed/ "$REPO"/{series,patches/fixes/0002-Renamed.patch}
	old_make backport
	old_make export
	same fixes/0002-Renamed.patch "$(cd "$REPO/backports/5.4" && find fixes -type f)"
	grep -Fx '[ 5.4: The line above differs. ]' "$REPO/backports/5.4/fixes/0002-Renamed.patch"
}

leaves_out_and_adds() {
	fresh
	old_make tree
	editing reset -q --hard HEAD^
	echo '/* own */' >>"$(edited_file)"
	editing commit -qa -m 'Our own' -m '[ 5.4: Only here. ]'
	editing commit -q --allow-empty -m Second -m '[ 5.4: It lacks the fault. ]'
	old_make export
	same 'same own unneeded' "$(kinds)"
	old_make tree TREE=build/tree
	old_make export TREE=build/tree 2>&1 | grep 'Nothing changed'
	old_make backport TREE=build/again
	old_make export TREE=build/again 2>&1 | grep 'Nothing changed'
	git clone -q -b v5.4.1 "$REPO/build/tree" "$REPO/old"
	old_make rebase KERNEL="$REPO/old" | grep -x 'Dropped: Second'
	old_make mbox
	grep -F 'Left out: "Second". It lacks the fault.' "$REPO/build/mbox-5.4/all.mbx"
	same '0/3 1/3 2/3 3/3' "$(sed -n 's/^Subject: \[PATCH 5.4.y \(.*\)\].*/\1/p' "$REPO/build/mbox-5.4/all.mbx" | xargs)"
}

# old_tree VERSION SUBLEVEL: set TREE to a copy of the old kernel that claims that version.
old_tree() {
	fresh
	TREE="$REPO/old linux"
	cp -r "$old" "$TREE"
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = %s\n' "${1%.*}" "${1#*.}" "$2" >"$TREE/Makefile"
}

applies_nearest() {
	old_tree 5.10 7
	repo_make apply KERNEL="$TREE" 2>&1 | grep 'This is Linux 5.10.7. Taking the patches for 5.4.1: fixes'
	grep -F 'second, ported' "$TREE/$file"
	repo_make apply KERNEL="$TREE" 2>&1 | grep 'Nothing changed'
}

obeys_base() {
	old_tree 5.4 1
	fails_with "Taking the patches for $BASE_VERSION: fixes tools" repo_make apply KERNEL="$TREE" BASE="$BASE_NAME"
	fails_with "Taking the patches for $BASE_VERSION: tools.*lacks tools/perf/perf.c" repo_make apply KERNEL="$TREE" PART=tools
	fails_with "5.4.1 has no part 'tools'" old_make apply KERNEL="$TREE" PART=tools
}

packs_a_release() {
	old_tree 5.4 1
	old_make dist
	tar -xOf "$REPO/build/perf-sample-series-5.4.1.tar.gz" --wildcards '*/combined.patch' | patch -d "$TREE" -p1
	grep -F 'second, ported' "$TREE/$file"
}

takes_another_point_release() {
	old_tree 5.4 2
	patch -d "$TREE" -p1 <"$REPO/patches/$first"
	old_make mbox TARBALL="$TREE" 2>&1 | grep "Linux 5.4.2 already has $first"
	same '0/2 1/2 2/2' "$(sed -n 's/^Subject: \[PATCH 5.4.y \(.*\)\].*/\1/p' "$REPO/build/mbox-5.4/all.mbx" | xargs)"
}

checks_touched_files() {
	old_tree 5.4 1
	echo mine >>"$TREE/README"
	tar -C "$REPO" -czf "$REPO/my tarball.tar.gz" 'old linux'
	old_make tree TARBALL="$REPO/my tarball.tar.gz"
	same mine "$(editing show HEAD:README | tail -n 1)"
	echo '/* mine */' >>"$TREE/$file"
	fails_with "is not the base.*these files differ: $file" old_make mbox TARBALL="$TREE"
	fails_with "is not the base, Linux $BASE_VERSION, but Linux 5.4.1" repo_make mbox TARBALL="$old.tar"
}

reads_untidy_files() {
	fresh
	sed -i 's/$/\r/' "$REPO"/backports/5.4/{series,fixes/*} "$REPO"/configs/base-5.4.* "$REPO"/patches/*/*
	old_make tree
	grep -F 'second, ported' "$(edited_file)"
}

refuses_unknown_base() { fresh; fails_with "no base '5.5'.*there are: 5.4 $BASE_VERSION" repo_make BASE=5.5; }

for base in $(long_term_bases); do
	check "the backports to $base were looked at since their originals changed" is_fresh "$base"
done

need_base
use_small_series
make_old_base
check 'a new base stops at a conflict, needs a note, and keeps only the patch that differs' settles_a_conflict
check 'a tree from make tree or make backport exports unchanged' round_trips
check 'a changed original stops everything until its backport was looked at' sees_changed_original
check 'so does one that has no copy' sees_change_without_a_copy
check 'a backport follows its original to a new subject' follows_a_new_subject
check 'a base can leave a patch out, and have one of its own' leaves_out_and_adds
check "apply takes the nearest base's patches" applies_nearest
check 'unless BASE or PART needs another' obeys_base
check 'the release archive has the backports as its combined patch' packs_a_release
check 'another point release stands in, less the patches that it has' takes_another_point_release
check "a tarball or tree is the base if the touched files are the base's" checks_touched_files
check 'files with CRLF are read' reads_untidy_files
check 'an unknown base is refused' refuses_unknown_base
finish
