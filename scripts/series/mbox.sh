#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [RECIPIENTS=1] [FIX=name,...] [SKIP=name,...] mbox.sh [DIR]
#
# Write all.mbx and one mailbox per part to DIR (build/mbox, or build/mbox-X.Y), and one per
# posting to DIR/postings: threaded, with cover letters, and not signed. With RECIPIENTS=1 they
# are addressed as get_maintainer.pl says. Nothing is sent; post.sh is the way to the lists.
# FIX and SKIP give only all.mbx and the parts, of those patches.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/mail.sh"
. "$TOP/scripts/lib/postings.sh"

declare -A COMMIT PARENT PATCH_IDS

# gather COMMIT...: set under and top to a range of just those. Most are one already.
gather() {
	local commit
	under=${PARENT[$1]} top=${PARENT[$1]}
	for commit; do
		[ "${PARENT[$commit]}" = "$top" ] || break
		top=$commit
		shift
	done
	[ $# -gt 0 ] || return 0
	slim_git checkout -q --detach "$top"
	slim_git cherry-pick --cleanup=verbatim "$@" &>/dev/null || return
	top=$(slim_git rev-parse HEAD)
}

write_postings() {
	local name patch commits other needs number=0 to foot file
	read_postings
	find_needs
	mkdir "$SCRATCH/postings"
	for name in "${POSTINGS[@]}"; do
		[ -z "${HELD[$name]:-}" ] || continue
		number=$((number + 1)) commits=() needs=() foot=''
		# Another point release may have some of the patches.
		for patch in ${MEMBERS[$name]}; do
			[ -z "${COMMIT[$patch]:-}" ] || commits+=("${COMMIT[$patch]}")
		done
		[ ${#commits[@]} -gt 0 ] || continue
		for other in ${NEEDS[$name]}; do
			[ -z "${PATCH_IDS[$other]:-}${HELD[$other]:-}" ] || needs+=("$other") foot+=${PATCH_IDS[$other]:+${PATCH_IDS[$other]}$'\n'}
		done
		gather "${commits[@]}" || bad_postings "$name does not apply without the patches between its runs"
		to=$(recipients "$under" "$top")
		echo "$to" >>"$SCRATCH/postings/${PART_OF[$name]}.recipients"
		printf -v file '%s/postings/%02d-%s.mbx' "$SCRATCH" "$number" "$name"
		format_mbox "$under" "$top" "$(posting_letter "$name" "$release" "${needs[@]}")" "$to" "$release" "${foot:+$foot$'\n'}" >"$file"
		PATCH_IDS[$name]=$(slim_git patch-id --stable <"$file" | sed 's/ .*//; s/^/prerequisite-patch-id: /')
	done
}

write_parts() {
	local part first last=0 from=$base to letter these all_to='' all_letter
	all_letter=$'perf: Derive sample records from one field table\n\nThe series has these parts, which can be posted separately.'
	for part in $parts; do
		first=$((last + 1)) last=$((last + $(grep -c "^$part/" "$SCRATCH/commits")))
		to=$tip~$((total - last))
		letter=$(cover_text "$part")
		[ -z "$choice" ] || letter=${letter%%$'\n'*}$'\n\n'"These are the patches of $part/ for$choice."$'\n\n'$(file_text "$TOP/configs/origin.txt")
		all_letter+=$'\n\n'"== Patches $first-$last: $letter"
		these=$(cat "$SCRATCH/postings/$part.recipients" 2>/dev/null || recipients "$from" "$to")
		all_to+=$these$'\n'
		format_mbox "$from" "$to" "$letter" "$these" "$release" >"$SCRATCH/$part.mbx"
		from=$to
	done
	[ "$parts" != "$part" ] || all_letter=$letter
	slim_git checkout -q --detach "$tip"
	[ -n "$choice" ] || version_patch | slim_git am -q
	format_mbox "$base" HEAD "$all_letter" "$all_to" "$release" >"$SCRATCH/all.mbx"
}

dir=${1:-$BUILD/mbox$BASE_SUFFIX}
[[ ${RECIPIENTS:-} == ?([01]) ]] || die "RECIPIENTS must be 0 or 1, not '$RECIPIENTS'"
need_packages mail
mapfile -t lines < <(cd "$TOP" && grep -rn '^From ' patches backports | grep -v '\.patch:1:')
[ ${#lines[@]} -eq 0 ] || die "b4 takes a line that starts with 'From ' for a new mail; reword it" "${lines[@]}"
choice=${FIX:+ FIX=$FIX}${SKIP:+ SKIP=$SKIP}
require_fresh_backports
choose_patches ''
[ -n "$CHOSEN" ] || die "that leaves no patch for Linux $BASE_NAME"
need_base
slim_init
# Most of the time would go into zlib.
slim_git config core.compression 0
base=$(slim_commit "$SOURCES/base/linux")
cp "$SOURCES/git/info/attributes" "$SLIM/.git/info/attributes"
tip=$(mail_commits "$base")
parent=$base
while read -r patch commit; do
	COMMIT[$patch]=$commit PARENT[$commit]=$parent parent=$commit
done <"$SCRATCH/commits"
total=${#COMMIT[@]} parts=$(cut -d/ -f1 "$SCRATCH/commits" | uniq) release=$(base_release)

# Whoever has edited the series can take it without mending the table of postings first.
set +e
(set -e; [ -z "$choice" ]; write_postings) 2>&1 | sed -u 's/^error:/warning:/' >&2
status=$?
set -e
[ "$status" -eq 0 ] || rm -rf "$SCRATCH/postings"
write_parts

mkdir -p "$dir/postings"
rm -f "$dir"/postings/[0-9][0-9]-*.mbx
for part in $(series_parts); do rm -f "$dir/$part.mbx"; done
mv "$SCRATCH"/*.mbx "$dir"
say "Wrote all.mbx ($total patches) and $(xargs printf '%s.mbx ' <<<"$parts")to ${dir#"$TOP/"}."
if [ "$status" -eq 0 ]; then
	postings=("$SCRATCH"/postings/*.mbx)
	mv "${postings[@]}" "$dir/postings"
	say "Wrote ${#postings[@]} postings to ${dir#"$TOP/"}/postings."
else
	say "Wrote no postings."
fi
