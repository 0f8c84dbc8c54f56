#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: export.sh [TREE | --check]
#
# Write patches/, series and the plain copies from an editing tree; for a long-term
# base, its folder of backports. With --check, write nothing, and fail if exporting
# the series as it stands would change a file.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/export-backports.sh"

new=$SCRATCH/new

show() { $git log -1 --no-show-signature --encoding=UTF-8 --format="$1" "$2"; }

# context COMMIT: how many lines it takes so that no hunk fits its file in a second place. Where
# the line numbers have shifted, git and quilt would silently take the nearer one.
context() {
	local lines=3
	# shellcheck disable=SC2016 # perl expands it
	until perl -0777 -e 'sub old { "\n" . s/^[+\\].*\n//mgr =~ s/^.//mgr } ($whole, $diff) = map [split /^diff /m], <>;
		for (@$diff) { $file = (map old, shift @$whole)[0]; (undef, @hunks) = split /^@@.*\n/m;
			/\n./s and index($file, $_) != rindex($file, $_) and exit 1 for map old, @hunks }' \
		<($git diff-tree -p -U999999 "$1") <($git diff-tree -p "-U$lines" "$1") || [ "$lines" -eq 50 ]; do
		lines=$((lines + 1))
	done
	echo "$lines"
}

# No date and no hash, so a patch changes only when its text does. An index line
# stays only where it is the content: for an empty or binary file.
write_patch() {
	echo 'From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001'
	show 'From: %an <%ae>%nSubject: [PATCH] %s' "$1"
	if show '%an%B' "$1" | grep -P '[^\x00-\x7f]' >/dev/null; then
		printf 'MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n'
	fi
	echo
	show %b "$1" | git stripspace
	echo ---
	$git -c core.quotePath=true -c diff.suppressBlankEmpty=false -c diff.indentHeuristic=true \
		diff-tree --no-commit-id -p "-U$(context "$1")" --binary --full-index --stat=72 --summary "$1" |
		sed '/^index [0-9a-f]*\.\./{ N; s/^[^\n]*\n\(--- \)/\1/ }'
}

patch_name() { show %f "$1" | cut -c1-60 | sed 's/[-.]*$//'; }

require_folded() {
	[[ ! $1 =~ ^(fixup|squash|amend)! ]] || die "'$1' is not folded in yet" "run 'git rebase -i --autosquash'"
}

write_series() {
	local commit subject part='' number name
	printf '# Applies to Linux %s. Written by "make export": edit the git tree instead.\n' "$BASE_VERSION" >"$new/series"
	for commit in $($git rev-list --reverse "$base..$tip"); do
		subject=$(show %s "$commit")
		if [[ $subject == cover/* ]]; then
			[[ $subject =~ ^cover/([a-z0-9_-]+):\ (.+) ]] || die "'$subject' should read 'cover/PART: TITLE'"
			[ "${number:-}" != 0 ] || die "the part '$part' has no patch"
			part=${BASH_REMATCH[1]} number=0
			[[ $part != base && $part != series && $part != all ]] || die "a part cannot be called '$part'"
			[ ! -d "$new/patches/$part" ] || die "there are two cover commits for '$part'"
			$git diff-tree --quiet "$commit^" "$commit" || die "the cover commit of '$part' changes files" "it must be empty"
			mkdir -p "$new/patches/$part"
			printf '\n# %s/: %s\n' "$part" "${subject#*: }" >>"$new/series"
			{ echo "${subject#*: }"; show %n%b "$commit"; } | git stripspace >"$new/patches/$part/cover-letter.txt"
			continue
		fi
		! $git diff-tree --quiet "$commit^" "$commit" || die "'$subject' is empty and is no cover commit"
		require_folded "$subject"
		name=$(patch_name "$commit")
		printf -v name '%s/%04d-%s.patch' "$part" $((++number)) "$name"
		write_patch "$commit" >"$new/patches/$name"
		echo "$name" >>"$new/series"
	done
	[ "$number" != 0 ] || die "the part '$part' has no patch"
	printf '\nversion.patch\n' >>"$new/series"
	TOP=$new version_patch >"$new/patches/version.patch"
}

write_copies() {
	local mode blob path copy
	$git diff-tree -r -z --diff-filter=A "$base" "$tip" |
		while read -rd '' _ mode _ blob _ && read -rd '' path; do
			case $path in
			kernel/events/tests/*.[ch] | kernel/events/*_test*.[ch] | kernel/events/.kunitconfig) copy=kunit/${path##*/} ;;
			tools/testing/selftests/perf_events/*) copy=selftests/${path#*/perf_events/} ;;
			scripts/coccinelle/*) copy=$path ;;
			*) continue ;;
			esac
			$git cat-file blob "$blob" | install -D -m "${mode: -3}" /dev/stdin "$new/$copy"
		done
}

write_sums() {
	echo "# The git ids of the files of Linux $BASE_VERSION that the series touches. Written by \"make export\"."
	$git diff-tree -r --diff-filter=a "$base" "$tip" | awk '{ print $3, $6 }'
}

[ $# -le 1 ] || die "usage: export.sh [TREE | --check]"
set -- "${1:-$BUILD/linux$BASE_SUFFIX}"
if [ "$1" = --check ]; then
	git=cache_git
	tip=$(side_commit series)
else
	use_tree "$1"
	require_clean_tree
	part=$(tree_git config series.part) &&
		die "'$1' is a rebase of $part/ alone" "exporting it would remove the other parts"
	git=tree_git tip=HEAD
fi
# git would read the kernel's index for each diff. The attributes are in files too.
export GIT_INDEX_FILE=$SCRATCH/no.index
base=$(branch_base "$git" "$tip")
[ -n "$base" ] || die "'$1' has no 'cover/PART: TITLE' commit" "'make tree' makes an editing tree"
[ -z "$($git rev-list --merges "$base..$tip")" ] || die "the branch has a merge commit" "the series must be linear"
require_no_markers "$git" "$base..$tip"
version=$($git show "$base:Makefile" | kernel_version)
[ "$version" = "${BASE_VERSION/%.0/}" ] ||
	die "the branch is based on Linux $version, but $BASE_CONF says $BASE_VERSION" \
		"update $BASE_CONF first, or name the tree's base with BASE="

mkdir -p "$new"/{configs,scripts}
write_sums >"$new/$BASE_SUMS"
if [ -n "$BACKPORTS" ]; then
	[ "$1" = --check ] || require_current_tree
	EXPORTED=("$BACKPORTS" "$BASE_SUMS")
	write_backports
else
	EXPORTED=(series patches kunit selftests scripts/coccinelle "$BASE_SUMS")
	write_series
	write_copies
fi

changed=()
for path in "${EXPORTED[@]}"; do
	[[ -e $new/$path || -e $TOP/$path ]] || continue
	diff -ruN "$TOP/$path" "$new/$path" >>"$SCRATCH/changes" || changed+=("$path")
done

if [ "$1" = --check ]; then
	head -n 40 "$SCRATCH/changes" >&2
	[ ${#changed[@]} -eq 0 ] || die "exporting would change: ${changed[*]}" "edit in 'make tree', then run 'make export'"
	exit
fi

# What is replaced may hold edits made by hand, so it is kept.
if [ ${#changed[@]} -gt 0 ]; then
	mkdir -p "$BUILD/replaced" "$TOP/backports"
	old=$(mktemp -d "$BUILD/replaced/$(date +%Y%m%d-%H%M%S).XXX")
	for path in "${changed[@]}"; do
		[ ! -e "$TOP/$path" ] || mv "$TOP/$path" "$old"
		[ ! -e "$new/$path" ] || mv "$new/$path" "$TOP/$path"
	done
	say "Exported $(series_patches | wc -l) patches. Changed: ${changed[*]}. The old files are in ${old#"$TOP/"}."
else
	say "Exported $(series_patches | wc -l) patches. Nothing changed."
fi
