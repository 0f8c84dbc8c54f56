# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Reading series and patches/, and turning them into commits.

# series_patches [PART]: the patches in order, as paths relative to patches/.
series_patches() {
	local patch
	local -A seen
	[ -f "$TOP/series" ] || die "$TOP/series does not exist"
	while read -r patch; do
		[[ $patch == */* ]] || die "series: '$patch' is in no part" "a line reads PART/NAME.patch"
		[ -f "$TOP/patches/$patch" ] || die "series lists '$patch', which is not in patches/"
		[ -z "${seen[$patch]:-}" ] || die "series lists '$patch' twice"
		seen[$patch]=1
		[[ $patch != ${1:-*}/* ]] || printf '%s\n' "$patch"
	done < <(sed -E '1s/^\xef\xbb\xbf//; s/\r$//; s/(^|[[:space:]])#.*//; s/[[:space:]]+(-p1[[:space:]]*)?$//' \
		"$TOP/series" | grep .)
	[ ${#seen[@]} -gt 0 ] || die "series lists no patch"
}

series_parts() { series_patches | cut -d/ -f1 | uniq; }

# series_key: a hash of everything that decides the series' commits.
series_key() {
	{
		series_patches
		cat "$TOP/scripts/lib/series.sh"
		cd "$TOP/patches" && { series_patches; find . -name cover-letter.txt | sort; } | xargs -d '\n' sha256sum
	} | digest
}

# patch_text NAME: a file under patches/, with CRLF line ends undone if it was saved so.
patch_text() {
	if [[ $(head -n 1 "$TOP/patches/$1") == *$'\r' ]]; then
		sed 's/\r$//' "$TOP/patches/$1"
	else
		cat "$TOP/patches/$1"
	fi
}

# series_files [PART]: the kernel files that the series touches.
series_files() {
	local patch
	series_patches "$@" | while read -r patch; do
		patch_text "$patch" | sed -n 's|^diff --git a/.* b/||p; s/^rename from //p'
	done | sort -u
}

# commit_series GIT PARENT plain|notes|covers [PART]: commit the patches on PARENT and
# print the last commit. GIT is the command that runs git in the repository;
# no branch, index or file of it changes. With "notes", what stands below a patch's
# "---" stays in its message. "covers" adds the cover commits of an editing branch.
commit_series() (
	git=$1 head=$2 style=$3 part=
	patches=$(series_patches "${4:-}")
	[ -n "$patches" ] || die "the series has no part '$4'" "its parts are: $(series_parts | xargs)"
	tmp=$(mktemp -d -p "$SCRATCH")
	export GIT_INDEX_FILE=$tmp/index
	$git read-tree "$head"
	while read -r patch; do
		patch_text "$patch" | $git mailinfo -b "$tmp/body" "$tmp/diff" >"$tmp/info"
		GIT_AUTHOR_NAME=$(sed -n 's/^Author: //p' "$tmp/info")
		GIT_AUTHOR_EMAIL=$(sed -n 's/^Email: //p' "$tmp/info")
		subject=$(sed -n 's/^Subject: //p' "$tmp/info")
		[[ $GIT_AUTHOR_EMAIL && $subject ]] || die "patches/$patch is not a mail: it needs From: and Subject:"
		export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL

		if [[ $style == covers && $part != "${patch%%/*}" ]]; then
			part=${patch%%/*}
			[ -f "$TOP/patches/$part/cover-letter.txt" ] || die "patches/$part/cover-letter.txt is missing"
			head=$({ printf 'cover/%s: ' "$part"; patch_text "$part/cover-letter.txt"; } |
				$git commit-tree -p "$head" "$head^{tree}")
		fi

		$git apply --cached --whitespace=nowarn "$tmp/diff" 2>"$tmp/errors" || {
			mapfile -t errors < <(sed 's/^error: //' "$tmp/errors")
			die "$patch does not apply" "${errors[@]}"
		}
		head=$({
			printf '%s\n\n' "$subject"
			cat "$tmp/body"
			# Notes stand between the first and the last "---" above the diff.
			[ "$style" = plain ] ||
				awk '/^diff --git / { exit } $0 == "---" { printf "%s", held; held = "" }
					{ held = held $0 "\n" }' "$tmp/diff"
		} | $git stripspace | $git commit-tree -p "$head" "$($git write-tree)")
	done <<<"$patches"
	printf '%s\n' "$head"
)
