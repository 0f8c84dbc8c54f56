#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# checkpatch, shellcheck, the tags of each patch, and MAINTAINERS-snippet.
# Reads: tests
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

need_packages lint
cd "$TOP"
mapfile -t patches < <(series_patches)
mapfile -t shell < <(find .ci/run scripts tests selftests -type f \( -name '*.sh' -o -name run \))
# The samples for the semantic patch are its input, and what spatch made of it.
mapfile -t c_files < <(find scripts tests -name '*.[ch]' ! -path 'tests/cocci/*')

checkpatch_is_awake() {
	local obsolete
	mkdir -p "$SCRATCH/repo/patches/test"
	cp -r VERSION configs scripts "$SCRATCH/repo"
	cat >"$SCRATCH/repo/patches/test/bad.patch" <<-'EOF'
		From: Tester <tester@invalid>
		Subject: [PATCH] perf: Add a file

		It has a licence that does not exist, a comparison to NULL, and an obsolete neighbour.
		---
		diff --git a/kernel/events/bad.c b/kernel/events/bad.c
		new file mode 100644
		--- /dev/null
		+++ b/kernel/events/bad.c
		@@ -0,0 +1,2 @@
		+// SPDX-License-Identifier: Nonesuch
		+bool bad = pointer == NULL;
	EOF
	obsolete=$(awk -v RS= '/\nS:\tObsolete/' "$SOURCES/base/linux/MAINTAINERS" | grep -m 1 -oP '^F:\t\K[\w/-]+\.c$')
	printf '%s\n' "diff --git a/$obsolete b/$obsolete" "--- a/$obsolete" "+++ b/$obsolete" '@@ -1,0 +2 @@' '+/* new */' \
		>>"$SCRATCH/repo/patches/test/bad.patch"
	fails_with 'SPDX_LICENSE_TAG.*COMPARISON_TO_NULL.*OBSOLETE' "$SCRATCH/repo/scripts/series/checkpatch.sh" test/bad.patch
}

has_right_tags() {
	cd patches
	same '' "$(grep -L '^Assisted-by: ' "${patches[@]}")"
	same '' "$(grep -lE '^(Signed-off|Reviewed|Acked|Tested)-by:' "${patches[@]}")"
}

# covered_by FILE PATH: an F: line of FILE matches PATH, by the rules of MAINTAINERS.
covered_by() {
	local pattern slashes=${2//[^\/]/}
	while read -r pattern; do
		# shellcheck disable=SC2053 # it is a glob
		[[ $pattern == */ && $2 == $pattern* || $2 == $pattern && $slashes == "${pattern//[^\/]/}" ]] && return
	done < <(sed -n 's/^F:[[:space:]]*//p' "$1")
	return 1
}

snippet_covers_new_files() {
	local tip file count=0 line
	tip=$(side_commit series)
	for file in $(cache_git diff-tree -r --name-only --diff-filter=A "v$BASE_VERSION" "$tip"); do
		covered_by MAINTAINERS-snippet "$file" || die "no F: line of MAINTAINERS-snippet covers $file"
		count=$((count + 1))
	done
	[ "$count" -gt 0 ]
	! covered_by MAINTAINERS-snippet kernel/fork.c || die "MAINTAINERS-snippet covers too much"
	cache_git show "$tip:MAINTAINERS" >"$SCRATCH/MAINTAINERS"
	while read -r line; do
		grep -qxF "$line" "$SCRATCH/MAINTAINERS" || die "the patched MAINTAINERS lacks: $line"
	done < <(grep '^[A-Z]:' MAINTAINERS-snippet)
	same '' "$(cache_git diff-tree -p "v$BASE_VERSION" "$tip" -- MAINTAINERS | grep '^+[MR]:')"
}

check 'checkpatch --strict' scripts/series/checkpatch.sh "${patches[@]}"
check 'checkpatch --strict, on the C files outside the series' scripts/series/checkpatch.sh --file "${c_files[@]}"
check 'checkpatch finds planted faults' checkpatch_is_awake
check 'every patch says Assisted-by, and has no tag that only a person can give' has_right_tags
check 'MAINTAINERS-snippet covers every new file, and names no new person' snippet_covers_new_files
check shellcheck shellcheck "${shell[@]}"
finish
