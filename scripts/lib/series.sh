# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Reading series and patches/, and turning them into commits.

read -r VERSION <"$TOP/VERSION"
VERSION=${VERSION%$'\r'} STAMP=perf-sample-series.txt

# version_patch: the mail that ends the whole series, and is in no part.
version_patch() {
	sed -n '/^From/p; /^$/q' "$TOP/patches/$(original_patches | sed -n 1p)" | tr -d '\r'
	printf '%s\n' "Subject: [PATCH] Say that this tree has perf-sample-series $VERSION" '' \
		"The series' \"make apply\" and \"make unapply\" read this file. It is not" 'meant for upstream.' '' 'Assisted-by: LLM' --- \
		"diff --git a/$STAMP b/$STAMP" 'new file mode 100644' '--- /dev/null' "+++ b/$STAMP" '@@ -0,0 +1 @@' "+perf-sample-series $VERSION"
}

# series_patches [PART]: the base's patches in order, as PART/NAME.patch.
series_patches() { series_entries "$@" | awk 'NF == 1'; }

# series_entries [PART]: also those that the base leaves out, each followed by its reason.
series_entries() {
	if [ -n "$BACKPORTS" ]; then
		ledger | awk -v part="${1:-}" 'part == "" || index($3, part "/") == 1 { $1 = $2 = ""; print substr($0, 3) }'
	else
		original_patches "$@"
	fi
}

# original_patches [PART]: those of the default base, which are in patches/.
original_patches() {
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
		"$TOP/series" | grep -vx -e '' -e version.patch)
	[ ${#seen[@]} -gt 0 ] || die "series lists no patch"
}

series_parts() { series_patches | cut -d/ -f1 | uniq; }

# require_part [PART]
require_part() {
	local patches
	patches=$(series_patches "${1:-}")
	[ -n "$patches" ] || die "the series for Linux $BASE_VERSION has no part '${1:-}'" "its parts are: $(series_parts | xargs)"
}

# series_key: a hash of everything that decides the series' commits.
series_key() {
	{
		series_patches
		cat "$TOP/scripts/lib/series.sh"
		[ -z "$BACKPORTS" ] || find "$TOP/$BACKPORTS" -name series -o -name '*.patch' | sort | xargs -d '\n' cat
		cd "$TOP/patches" && { original_patches; find . -name cover-letter.txt | sort; } | xargs -d '\n' sha256sum
	} | digest
}

# file_text FILE: with CRLF line ends undone if it was saved so.
file_text() {
	local line=''
	IFS= read -r line <"$1" || :
	if [[ $line == *$'\r' ]]; then
		sed 's/\r$//' "$1"
	else
		cat "$1"
	fi
}

# patch_paths NAME...: for each, the file under patches/, or the base's own version of it.
patch_paths() {
	local name
	for name; do
		if [[ $BACKPORTS && -f $TOP/$BACKPORTS/$name ]]; then
			printf '%s\n' "$TOP/$BACKPORTS/$name"
		else
			printf '%s\n' "$TOP/patches/$name"
		fi
	done
}

# patch_text NAME
patch_text() { file_text "$(patch_paths "$1")"; }

# cover_text PART
cover_text() {
	[ -f "$TOP/patches/$1/cover-letter.txt" ] || die "patches/$1/cover-letter.txt is missing"
	if [ -n "$BACKPORTS" ]; then backport_cover "$1"; else patch_text "$1/cover-letter.txt"; fi
}

# patch_files NAME...: the kernel files that they touch.
patch_files() { patch_paths "$@" | xargs -r -d '\n' cat | diff_files; }
diff_files() { sed -n '/^diff --git /{ s/\r$//; s|^diff --git a/\(.*\) b/\(.*\)|\1\n\2|p }' | uniq; }

# series_files [PART]: the kernel files that the series touches.
series_files() {
	local patches
	mapfile -t patches < <(series_patches "${1:-}")
	wait $! && patch_files "${patches[@]}" | sort -u
}

# read_patch NAME DIR plain|notes: split the mail on standard input into DIR/message and
# DIR/diff, and make its author that of the next commit. With "notes", what stands
# below its "---" stays in the message.
read_patch() {
	local key value subject=''
	GIT_AUTHOR_NAME='' GIT_AUTHOR_EMAIL=''
	plain_git mailinfo -b "$2/body" "$2/diff" >"$2/info"
	while read -r key value; do
		case $key in
		Author:) GIT_AUTHOR_NAME=$value ;;
		Email:) GIT_AUTHOR_EMAIL=$value ;;
		Subject:) subject=$value ;;
		esac
	done <"$2/info"
	[[ $GIT_AUTHOR_EMAIL && $subject ]] || die "patches/$1 is not a mail: it needs From: and Subject:"
	export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL
	{
		printf '%s\n\n' "$subject"
		cat "$2/body"
		# Notes stand between the first and the last "---" above the diff.
		[ "$3" = plain ] ||
			awk '/^diff --git / { exit } $0 == "---" { printf "%s", held; held = "" }
				{ held = held $0 "\n" }' "$2/diff"
	} | git stripspace >"$2/message"
}

# cover_commit GIT PARENT PART
cover_commit() { { printf 'cover/%s: ' "$3" && cover_text "$3"; } | $1 commit-tree -p "$2" "$2^{tree}"; }

# cut_commit GIT COMMIT [PART]: fill the index with only those files of COMMIT that the
# patches touch, and print a commit of them. git names those of a diff that it did not write.
cut_commit() {
	local patches files
	mapfile -t patches < <(series_patches "${3:-}")
	mapfile -t files < <(patch_files "${patches[@]}" | sort -u
		patch_paths "${patches[@]}" | xargs -d '\n' git -C / apply --numstat -z 2>/dev/null | cut -z -f 3- | sort -zu | tr '\0' '\n')
	$1 --literal-pathspecs ls-tree -r "$2" -- Makefile "${files[@]}" | $1 update-index --index-info
	$1 commit-tree -m 'Slim copy' "$($1 write-tree)"
}

# graft FROM_GIT ROOT TIP TO_GIT ONTO: repeat the commits ROOT..TIP, which have only some of
# ONTO's files, on ONTO, and print the last. That takes no index, whereas git spends half a
# second on a kernel's for each commit.
graft() {
	local onto tip options=(--reference-excluded-parents --reencode=no)
	onto=$($4 rev-parse --verify "$5^{commit}")
	[ "$2" != "$3" ] || { echo "$onto" && return; }
	[ "$1" != "$4" ] || options+=(--no-data)
	# The stream names its branch after TIP; the reset keeps that from being stored.
	{ $1 fast-export "${options[@]}" "^$2" "$3" | sed "s/^from $2\$/from $onto/" && echo "reset $3"; } |
		$4 fast-import --quiet --export-marks="$SCRATCH/marks.$3"
	tip=$(awk 'END { print $2 }' "$SCRATCH/marks.$3")
	[ "$($1 diff-tree -r --name-status "$2" "$3")" = "$($4 diff-tree -r --name-status "$onto" "$tip")" ] ||
		die "the series adds a file where the kernel has a directory, or the reverse"
	echo "$tip"
}

# commit_series GIT PARENT plain|notes|covers [PART]: commit the patches on PARENT and
# print the last commit. GIT is the command that runs git in the repository;
# no branch, index or file of it changes. "covers" is "notes" with the empty commits of
# an editing branch. SCRATCH/commits gets a line "PATCH COMMIT" for each patch, or each in ONLY.
#
# Another point release of a long-term base may have changed a patch's surroundings,
# or have the patch. The release that it was made for may be gone, so nothing can be merged.
commit_series() (
	git=$1 style=$3 part='' release=$BASE_VERSION
	require_fresh_backports
	[ -z "$BACKPORTS" ] || release=$($git show "$2:Makefile" | kernel_version)
	require_part "${4:-}"
	tmp=$(mktemp -d -p "$SCRATCH")
	export GIT_INDEX_FILE=$tmp/index
	root=$(cut_commit "$git" "$2" "${4:-}") head=$root
	apply() { $git apply --cached --whitespace=nowarn "$@" "$tmp/diff" 2>"$tmp/errors"; }
	while read -r patch why; do
		[[ (-z $why || $style == covers) && ${ONLY:-$patch} == *"$patch"* ]] || continue
		read_patch "$patch" "$tmp" "$style" < <(patch_text "$patch")
		if [[ $style == covers && $part != "${patch%%/*}" ]]; then
			part=${patch%%/*}
			head=$(cover_commit "$git" "$head" "$part")
		fi

		if [ -n "$why" ]; then
			add_note "$tmp/message" "$why"
		elif apply; then
			:
		elif [ "$release" != "$BASE_VERSION" ] && apply --check -R -C1; then
			say "Linux $release already has $patch"
			continue
		elif [ "$release" != "$BASE_VERSION" ] && apply -C1; then
			say "On Linux $release, $patch applies with less context"
		else
			mapfile -t errors < <(sed 's/^error: //' "$tmp/errors")
			die "$patch does not apply" "${errors[@]}"
		fi
		head=$($git commit-tree -p "$head" "$($git write-tree)" <"$tmp/message")
		echo "$patch $head"
	done < <(series_entries "${4:-}") >"$tmp/commits"
	tip=$(graft "$git" "$root" "$head" "$git" "$2")
	paste <($git rev-list "$root..$head") <($git rev-list "$2..$tip") |
		awk 'FILENAME == "-" { full[$1] = $2; next } { print $1, full[$2] }' - "$tmp/commits" >"$SCRATCH/commits"
	printf '%s\n' "$tip"
)
