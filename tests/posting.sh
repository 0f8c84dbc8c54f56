#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make post, up to the mail that b4 writes to a folder, and the table of postings, on a
# small series. mailbox.sh and slow/posting.sh have the real one. Nothing is sent.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"
# shellcheck source=lib/postings.sh
. "$TOP/tests/lib/postings.sh"
# shellcheck source=../scripts/lib/postings.sh
. "$TOP/scripts/lib/postings.sh"

fits() { TARBALL='' use_base "$1"; read_postings; }

small_table() {
	printf '%s\n' '[one]' 'from: First' $'\tTitle one' '' $'\tText one.' '' \
		'[two]' 'from: Sec' $'\tTitle two' '' $'\tText two.' '' \
		'[tools]' 'from: Third' 'needs: two' 'caution: Take care.' $'\tTitle of tools' '' $'\tText of tools.' \
		>"$TOP/configs/postings"
	printf '%s\n' 'first | low stable | First | untestable: no | One' 'second | low noautosel | Second | untestable: no | Two' \
		$'\tneeds: first' >"$TOP/configs/faults"
	sed -i 's/^---$/\nAssisted-by: LLM\n---\nA note.\n---/' "$TOP/patches/tools/0001-Third.patch"
}

has_recipients() {
	local mbx
	RECIPIENTS=1 "$TOP/scripts/series/mbox.sh" "$SCRATCH/mbox"
	for mbx in "$SCRATCH"/mbox/{all,fixes,tools,postings/01-one,postings/03-tools}.mbx; do
		same "$(grep -c '^Subject: ' "$mbx")" "$(grep -c '^To: .*@' "$mbx")"
		same "$(grep -c '^Subject: ' "$mbx")" "$(grep -cE '^(Cc:)? +linux-perf-users@' "$mbx")"
	done
	fails_with "RECIPIENTS must be 0 or 1, not 'yes'" env RECIPIENTS=yes "$TOP/scripts/series/mbox.sh" "$SCRATCH/mbox"
}

posts_a_thread() {
	cloned
	post tools 2>&1 | tee "$REPO/output"
	grep -x 'Post these first: one two.' "$REPO/output"
	grep -x 'Take care.' "$REPO/output"
	same '' "$(grep stable "$REPO/output")"
	diff -r -x build -x output "$TOP" "$REPO"
	write_mail
	is_fit_to_send "$SCRATCH/mbox/postings/03-tools.mbx"
	same 2 "$(prerequisites_in "${MAILS[0]}" | wc -l)"
	grep -x '  Title two' "${MAILS[0]}"
	same "# A line like a root prompt.||Assisted-by: LLM|Signed-off-by: $POSTER|---|A note." \
		"$(sed -n '/^# A line/,/^A note/p' "${MAILS[1]}" | paste -sd '|')"
	same '' "$(grep -l author@invalid "${MAILS[@]}")"
	fails_with 'is on b4/tools, which is a posting' post one
	tree checkout -q base
	same '' "$(tree config b4.prep-cover-template)"
	fails_with 'already has a branch b4/tools' post tools
}

# HEAD is detached, and only this tree has it.
skips_what_is_there() {
	cloned
	tree checkout -q --detach
	take_patches 1
	fails_with 'already has all patches of one' post one
	post two 2>&1 | tee "$REPO/output" | grep 'names no base-commit'
	same '  Second' "$(sed -n '/stable+noautosel@kernel.org/{ n; p }' "$REPO/output")"
	same '' "$(grep -F stable@vger "$REPO/output")"
	write_mail
	same 1 ${#MAILS[@]}
	grep -x 'Text two.' "${MAILS[0]}"
	same '' "$(grep -E '^(base-commit|prerequisite-patch-id):|Title one' "${MAILS[0]}")"
}

refuses() {
	local before
	cloned
	before=$(snapshot "$TREE"; tree config --local -l)
	fails_with 'no "three".*there are: one two tools' post three
	fails_with 'say which posting' post ''
	fails_with 'say which kernel' repo_make post POSTING=one
	GIT_CONFIG_GLOBAL=/dev/null fails_with 'does not know who signs' post one
	echo mine >"$TREE/tools/perf/new.c"
	fails_with 'would be overwritten.*tools/perf/new.c' post tools
	rm "$TREE/tools/perf/new.c"
	printf '#!/bin/sh\n! grep Fourth "$@"\n' | install /dev/stdin "$TREE/.git/hooks/commit-msg"
	fails_with 'Preparing b4/tools failed.*is as it was' post tools
	same "$before" "$(snapshot "$TREE"; tree config --local -l)"
	edit_near_first_patch 3
	edit_near_first_patch 2
	fails_with '0001-First.patch does not apply' post two
	echo '# mine' >>"$TREE/Makefile"
	fails_with 'uncommitted changes' post one
}

# rejects SED PATTERN: with the table edited so.
rejects() (
	sed -i.good "$1" "$TOP/configs/postings"
	trap 'mv "$TOP"/configs/postings{.good,}' EXIT
	fails_with "$2" eval 'read_postings; find_needs'
)

rejects_bad_tables() {
	rejects 's/from: Sec/from: Gone/' "0 patches have the subject 'Gone'"
	rejects 's/from: Sec/from: F/' "2 patches have the subject 'F'"
	rejects 's/from: Sec/from: First/' 'both one and two start at'
	rejects '/from: Sec/d' "two has no line 'from:'"
	rejects '/from: Third/d' 'no posting of its part has tools/0001'
	rejects 's/needs: two/needs: three/' "'three', which is no fault or posting"
	rejects '1,/Text one/{ H; d }; /Text of tools/G' "two needs 'one', which is no posting above"
	rejects 's/\[two/[one/' 'two postings named one'
	rejects '/Text two/d' 'two needs a title'
	rejects 's/\tText two/  Text two/' 'begin with a tab'
	rejects 's/Text two/From two/' 'reword it'
	MAX_POSTING=1 rejects '' 'tools has 2 patches.*more than 1'
}

# As for a base that has two patches of its own, and leaves out the first of a posting.
follows_a_ledger() {
	# shellcheck disable=SC2317 # read_postings calls it
	series_entries() {
		printf '%s\n' fixes/{0001-First,Own,0002-Second}.patch tools/Own.patch 'tools/0001-Third.patch Not here.' tools/0002-Fourth.patch
	}
	read_postings
	same 'fixes/0001-First.patch fixes/Own.patch |tools/Own.patch tools/0002-Fourth.patch ' "${MEMBERS[one]}|${MEMBERS[tools]}"
	BACKPORTS=old posting_letter tools 5.4.1 | grep -x 'Left out: "Third". Not here.'
}

reads_untidy_files() {
	fresh
	sed -i '1s/^/\xef\xbb\xbf# A comment\n\n/; s/$/ \r/' "$REPO/configs/postings"
	sed -i 's/$/\r/' "$REPO"/patches/*/*
	repo_make mbox RECIPIENTS=1
	diff -r -I '^From ' -I '^Date:' -I '@invalid>$' "$SCRATCH/mbox" "$REPO/build/mbox"
}

outlives_a_stale_table() {
	fresh
	repo_make mbox
	sed -i 's/Second/Renamed/' "$REPO/patches/fixes/0002-Second.patch"
	repo_make mbox 2>&1 | grep "^warning: configs/postings: 0 patches have the subject 'Sec'"
	grep Renamed "$REPO/build/mbox/all.mbx"
	same '' "$(ls "$REPO/build/mbox/postings")"
}

for base in $(long_term_bases); do
	check "no posting for $base has more than 15 patches" fits "$base"
done
use_poster
use_small_series
small_table
publish
check 'make mbox RECIPIENTS=1 addresses each mail' has_recipients
check 'make post and b4 write a signed thread, which names its base and prerequisites' posts_a_thread
check 'make post skips the patches that are there, and names no private commit' skips_what_is_there
check 'make post refuses or fails, and leaves the tree as it was' refuses
check 'a bad table of postings is refused' rejects_bad_tables
check "a base's own patches join a posting, and those left out are named" follows_a_ledger
check 'a table and patches with CRLF give the same mail' reads_untidy_files
check 'with a stale table, make mbox warns and writes the rest' outlives_a_stale_table
finish
