# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The ledger of a long-term base, backports/X.Y/series. It has a line for each patch:
#
#   same      STAMP PATCH      the original applies as it is
#   ported    STAMP PATCH      backports/X.Y/PATCH replaces it
#   unneeded  STAMP PATCH WHY  it is left out
#   own       -     PATCH      backports/X.Y/PATCH has no original
#
# STAMP identifies the original as it was when somebody last looked at it for this base:
# its diff, and for a ported patch also its text.

# ledger: those lines. A new base has none.
ledger() {
	[ ! -e "$TOP/$BACKPORTS/series" ] ||
		sed -E '1s/^\xef\xbb\xbf//; s/\r$//; /^[[:space:]]*(#|$)/d' "$TOP/$BACKPORTS/series"
}

bare_diff() { sed '/^diff --git /,$!d; /^index /d; s/^@@ .*/@@/'; }

# original_stamps: "STAMP PATCH" for each original of the base's parts. A stamp is a hash
# of the diff without its line numbers, a dash, and a hash of the text above the diff.
original_stamps() {
	local part patches patch diff text
	for part in $BASE_PARTS; do
		patches=$(original_patches "$part")
		[ -n "$patches" ] || die "$BASE_CONF names the part '$part', which the series lacks"
		while read -r patch; do
			diff=$(file_text "$TOP/patches/$patch" | bare_diff | sha256sum)
			text=$(file_text "$TOP/patches/$patch" | sed '/^diff --git /,$d' | sha256sum)
			echo "${diff:0:8}-${text:0:8} $patch"
		done <<<"$patches"
	done
}

originals_key() { { echo "$BASE_VERSION" && original_stamps; } | digest; }

# require_current_tree: exporting an older editing tree would vouch for patches that it never had.
require_current_tree() {
	[ "$(tree_git config series.originals)" = "$(originals_key)" ] ||
		die "'$USER_TREE' was not made from Linux $BASE_VERSION and patches/ as they are now" \
			"make another with 'make backport BASE=$BASE_NAME TREE=dir'"
}

require_fresh_backports() {
	local stamps recorded stale kind patch
	[ -n "$BACKPORTS" ] || return 0
	stamps=$(original_stamps)
	recorded=$(ledger | awk '$1 != "own" { print $2, $3 }')
	# Only a copy repeats the original's text.
	stamps=$(awk 'NR == FNR { ported[$2] = $1 ~ /-/; next } !ported[$2] { sub(/-[^ ]*/, "") } 1' \
		<(echo "$recorded") - <<<"$stamps")
	if [ "$stamps" != "$recorded" ]; then
		mapfile -t stale < <(diff <(echo "$recorded") <(echo "$stamps") | awk '/^[<>] ./ && !seen[$3]++ { print $3 }')
		die "these patches have changed since their backports to $BASE_NAME were looked at" "${stale[@]}" \
			"Run 'make backport BASE=$BASE_NAME', then 'make export BASE=$BASE_NAME'."
	fi
	while read -r kind _ patch _; do
		case $kind in
		ported | own) [ -f "$TOP/$BACKPORTS/$patch" ] || die "$BACKPORTS/$patch is missing" ;;
		same | unneeded) [ ! -e "$TOP/$BACKPORTS/$patch" ] || die "$BACKPORTS/series does not use $BACKPORTS/$patch" ;;
		*) die "$BACKPORTS/series: '$kind' is none of: same ported unneeded own" ;;
		esac
	done < <(ledger)
}

# backport_note: the text of the note "[ X.Y: ... ]" in the changelog on standard input.
backport_note() {
	perl -0ne 's/^---\n.*//ms; print $1 =~ s/\s+/ /gr if /^\[ \d+\.\d+: (.*?)\s*\]$/ms'
}

# add_note FILE TEXT: put such a note above the tags of the changelog in FILE.
add_note() {
	NOTE=$(fmt -w 72 -g 72 <<<"[ $BASE_NAME: $2~]" | sed '$s/~]$/ ]/') perl -0pi \
		-e 's/\n\n(?=(?:[\w-]+: .*\n)+(?:\n?---\n|\z))/\n\n$ENV{NOTE}\n\n/ or s/\n(?=---\n|\z)/\n\n$ENV{NOTE}\n/' "$1"
}

# originals_caveat: a backport keeps the changelog of its original.
originals_caveat() (
	read_base_conf configs/base.conf
	echo "Outside those brackets, the figures and the tests in a changelog are those of the original, on Linux $BASE_VERSION."
)

# backport_cover PART: the original's cover letter counts patches that may not be here.
backport_cover() {
	local kind patch why
	file_text "$TOP/patches/$1/cover-letter.txt" | sed -n 1p
	printf '\n%s\n%s\n' "This is the backport to Linux $BASE_NAME.y. A patch that differs from its" \
		"original says how, in square brackets at the end of its changelog."
	printf '\n%s\n' "$(originals_caveat)" | fmt -w 72 -g 72
	while read -r kind _ patch why; do
		[[ $kind == unneeded && $patch == "$1"/* ]] || continue
		printf '\nLeft out: "%s". %s\n' "$(file_text "$TOP/patches/$patch" | patch_subject)" "$why" | fmt -w 72 -g 72
	done < <(ledger)
}

# patch_subject: of the mail on standard input.
patch_subject() { plain_git mailinfo -b /dev/null /dev/null | sed -n 's/^Subject: //p'; }
