# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The half of export.sh that writes a long-term base's ledger and patches. It uses that
# script's git, base, tip, new, show and write_patch.

# is_original COMMIT PATCH: the original, applied as it is, makes the same change. It must have the same
# context too: git takes a hunk from the end of a file for its middle, which patch(1) calls fuzz.
is_original() (
	[ "$(write_patch "$1" | bare_diff)" = "$(file_text "$TOP/patches/$2" | bare_diff)" ] || return
	export GIT_INDEX_FILE=$SCRATCH/original.index
	rm -f "$GIT_INDEX_FILE"
	mapfile -t files < <($git diff-tree -r --name-only "$1^" "$1")
	$git ls-tree -r "$1^" -- "${files[@]}" | $git update-index --index-info
	file_text "$TOP/patches/$2" | $git apply --cached --whitespace=nowarn 2>/dev/null &&
		$git diff-index --cached --quiet "$1" -- "${files[@]}"
)

# ledger_line COMMIT: print it, and write the base's own version of the patch if it needs one.
ledger_line() {
	local subject stamp patch kind=ported note
	subject=$(show %s "$1")
	require_folded "$subject"
	note=$(show %b "$1" | backport_note)
	read -r stamp patch <<<"${originals[$subject]:-}"
	if $git diff-tree --quiet "$1^" "$1"; then
		[ -n "$patch" ] || die "'$subject' is empty, and has no original"
		kind=unneeded
	elif [ -z "$patch" ]; then
		kind=own stamp=- patch=$part/$(patch_name "$1").patch
	elif is_original "$1" "$patch"; then
		kind=same
	fi
	[[ $kind == same || $note ]] ||
		die "'$subject' is not as in patches/, and has no note that says why" \
			"add one above its tags, as '[ $BASE_NAME: ... ]'"
	case $kind in
	same) stamp=${stamp%-*} ;;
	unneeded) stamp=${stamp%-*} patch+=" $note" ;;
	*) write_patch "$1" | install -D -m 644 /dev/stdin "$new/$BACKPORTS/$patch" ;;
	esac
	printf '%-8s %-17s %s\n' "$kind" "$stamp" "$patch"
}

write_backports() {
	local stamp patch commit part='' wrong file=$new/$BACKPORTS/series
	local -A originals
	original_stamps >"$SCRATCH/stamps"
	while read -r stamp patch; do
		originals[$(file_text "$TOP/patches/$patch" | patch_subject)]="$stamp $patch"
	done <"$SCRATCH/stamps"
	mkdir -p "$new/$BACKPORTS"
	echo "# For Linux $BASE_VERSION. Written by \"make export BASE=$BASE_NAME\": see docs/bases.md." >"$file"
	for commit in $($git rev-list --reverse "$base..$tip"); do
		if [[ $(show %s "$commit") =~ ^cover/([^:]+): ]]; then
			part=${BASH_REMATCH[1]}
			$git diff-tree --quiet "$commit^" "$commit" || die "the cover commit of '$part' changes files" "it must be empty"
		else
			ledger_line "$commit"
		fi
	done >>"$file"
	mapfile -t wrong < <(diff <(cut -d' ' -f2 "$SCRATCH/stamps") <(TOP=$new ledger | awk '$1 != "own" { print $3 }') |
		awk '/^[<>] / && !seen[$2]++ { print $2 }')
	[ ${#wrong[@]} -eq 0 ] || die "the branch lacks these patches, or has them out of order" "${wrong[@]}" \
		"Each original needs a commit with its subject; an empty one with a note leaves it out."
}
