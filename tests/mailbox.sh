#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every way to take the series gives the same tree, and each posting stands on what it names.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"
# shellcheck source=lib/postings.sh
. "$TOP/tests/lib/postings.sh"

need_packages import
mbox=$SCRATCH/mbox
export XDG_DATA_HOME=$SCRATCH/b4 XDG_CACHE_HOME=$SCRATCH/b4 PERF_SERIES_CACHE=$CACHE

same_messages() {
	diff -u <(slim_git log --format='%an <%ae>%n%B' "$SLIM_BASE..$SLIM_TIP") \
		<(tree log --format='%an <%ae>%n%B' "$SLIM_BASE..HEAD^")
}

by_b4() { fresh; b4_am "$mbox/all.mbx"; has_release; same_messages; }

by_b4_from_crlf() {
	fresh
	sed 's/$/\r/' "$mbox/postings/"01-*.mbx >"$REPO/crlf.mbx"
	b4_am "$REPO/crlf.mbx"
	same "$(patch_ids "$mbox/postings/"01-*.mbx)" "$(tree log -p --reverse "$SLIM_BASE.." | patch_ids)"
}

by_am_in_parts() {
	local part
	fresh
	for part in $(series_parts); do tree am -q --empty=drop "$mbox/$part.mbx"; done
	has_series
}

by_quiltimport() {
	fresh
	# git quiltimport cannot work in a path with a space.
	mv "$TREE" "$SCRATCH/quiltimport"
	TREE=$SCRATCH/quiltimport
	tree quiltimport --patches "$REPO/patches" --series "$REPO/series"
	has_release
	same_messages
}

by_quilt() {
	fresh
	(cd "$TREE" && QUILT_PATCHES=$TOP/patches QUILT_SERIES=$TOP/series quilt --quiltrc - push -aq --fuzz=0)
	rm -r "$TREE/.pc"
	tree add -Af
	has_release "$(tree write-tree)"
}

is_a_thread() {
	local count title
	count=$(series_patches "$1" | wc -l)
	title=$(patch_text "$1/cover-letter.txt" | sed -n 1p)
	mkdir "$SCRATCH/$1"
	same $((count + 1)) "$(git mailsplit -o"$SCRATCH/$1" "$mbox/$1.mbx")"
	cd "$SCRATCH/$1"
	same "Subject: $title" "$(git mailinfo body diff <./0001 | grep ^Subject:)"
	grep -qF -e "$(patch_text "$1/cover-letter.txt" | sed -n 3p)" 0001
	same "$count" "$(grep -l '^In-Reply-To: <cover' 0* | wc -l)"
}

# notes: of the mails on standard input, each "---" above a diff and what follows it, but no diffstat.
notes() { sed -n '/^---$/,/^diff --git /p' | grep -v -e '^ ' -e '^diff --git ' -e '^$'; }

keeps_notes() {
	diff -u <(cd "$TOP/patches" && { series_patches && echo version.patch; } | xargs cat | notes) <(sed '1,/^-- $/d' "$mbox/all.mbx" | notes)
	notes <"$mbox/all.mbx" | grep -vx -e ---
}

refuses_false_separator() {
	fresh
	echo 'From here on, b4 would see another mail.' >>"$REPO/patches/fixes/cover-letter.txt"
	fails_with 'reword it.*fixes/cover-letter.txt' repo_make mbox
}

# Upstream has the series' first two fixes.
begins_with_small_fixes() {
	local first=("$mbox"/postings/01-*.mbx)
	same '' "$(grep -lE '^Subject: .*(Start a new sample|BPF read a sample address)' "$mbox"/postings/*)"
	same 5 "$(patch_ids "${first[0]}" | wc -l)"
	same '' "$(prerequisites_in "${first[0]}")"
	same '' "$(grep -L '^A large language model wrote' "$mbox"/postings/*)"
}

use_series
check 'make mbox' "$TOP/scripts/series/mbox.sh" "$mbox"
check 'b4 am | git am' by_b4
check 'b4 am | git am, from a mailbox saved with CRLF' by_b4_from_crlf
check 'git am, part by part' by_am_in_parts
check 'git quiltimport' by_quiltimport
check 'quilt push -a' by_quilt
for part in $(series_parts); do
	check "$part.mbx has its cover letter and thread" is_a_thread "$part"
done
check 'the notes for reviewers are mailed' keeps_notes
check_postings "$mbox"
check 'the postings begin with a few fixes that upstream lacks, and say who wrote them' begins_with_small_fixes

# needs_only PART POSTING...: of fixes/, no posting of that part needs another than these.
needs_only() (
	# shellcheck source=../scripts/lib/postings.sh
	. "$TOP/scripts/lib/postings.sh"
	read_postings
	find_needs
	for name in "${POSTINGS[@]}"; do
		[ "${PART_OF[$name]}" = "$1" ] || continue
		for need in ${NEEDS[$name]}; do [ "${PART_OF[$need]}" != fixes ] || echo "$need"; done
	done | sort -u >"$SCRATCH/needs"
	same "$(printf '%s\n' "${@:2}" | sort)" "$(<"$SCRATCH/needs")"
)
layout=(upstream fields rings sizes branches-aux x86 powerpc s390)
check 'helpers/ needs only the fixes of layout' needs_only helpers "${layout[@]}"
check 'format/ needs only those and the fixes of code that it changes' needs_only format "${layout[@]:1}" \
	writers callchains reads listeners deferred tracing selftests
check 'stacks/ needs only the fixes up to those of callchains' needs_only stacks upstream fields rings sizes branches-aux callchains
check "a line that starts with 'From ' is refused" refuses_false_separator
finish
