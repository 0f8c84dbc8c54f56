#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The real postings on each base, and from make post to mail in a folder, with the installed
# b4 and with that of Debian 13. Nothing is sent. POSTINGS='x86 sizes' picks other postings.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/trees.sh
. "$TOP/tests/lib/trees.sh"
# shellcheck source=../lib/postings.sh
. "$TOP/tests/lib/postings.sh"

posts() {
	cloned
	post "$1"
	write_mail
	is_fit_to_send "$SCRATCH"/mbox/postings/[0-9][0-9]-"$1".mbx
	same ${#MAILS[@]} "$(grep -l "^Subject: \[PATCH${BACKPORTS:+ $BASE_NAME.y}[] ]" "${MAILS[@]}" | wc -l)"
	# Of the postings that a long-term base tries, only the first ran.
	[[ $BACKPORTS && $1 == fields ]] && stable=${#MAILS[@]} || stable=0
	same "$stable" "$(grep -l 'stable@vger.kernel.org' "${MAILS[@]}" | wc -l)"
}

# As a maintainer would take the mail of `make mbox`.
takes() {
	local name
	fresh
	for name; do b4_am "$SCRATCH"/mbox/postings/[0-9][0-9]-"$name".mbx; done
	same "$(for name; do patch_ids "$SCRATCH"/mbox/postings/[0-9][0-9]-"$name".mbx; done)" \
		"$(tree log -p --reverse "$SLIM_BASE.." | patch_ids)"
}

takes_the_parts() {
	local part
	fresh
	for part in $(series_parts); do b4_am "$SCRATCH/mbox/$part.mbx"; done
	has_series
}

# An imported tarball has a commit that nobody else has, whatever its tags and remotes.
names_no_imported_commit() {
	cloned
	tree reset -q --hard "$(tree commit-tree -m Imported 'HEAD^{tree}')"
	tree update-ref refs/remotes/origin/base HEAD
	post mips 2>&1 | grep 'names no base-commit'
	write_mail
	grep -x "It applies to Linux $BASE_VERSION." "${MAILS[0]}"
	same '' "$(grep '^base-commit' "${MAILS[@]}")"
}

use_b4_of_debian_13() {
	local dir
	dir=$(debian_binary trixie amd64 b4)
	export PATH=$dir/usr/bin:$PATH PYTHONPATH=$dir/usr/lib/python3/dist-packages
}

check_b4() {
	local name label
	label="$BASE_NAME, b4 $(b4 --version): "
	check "${label}b4 am takes postings" takes rings sizes powerpc
	for name; do check "${label}make post and b4 send write $name" posts "$name"; done
}

read -ra postings <<<"${POSTINGS:-powerpc mips}"
use_poster
for base in $(long_term_bases) ''; do
	use_base "$base"
	rm -rf "$SLIM" "$SCRATCH/upstream"
	use_series
	publish
	check "$BASE_NAME: make mbox" env BASE="$base" "$TOP/scripts/series/mbox.sh" "$SCRATCH/mbox"
	[ -z "$base" ] || check_postings "$SCRATCH/mbox" "$BASE_NAME: "
	[ -z "$base" ] || check_b4 fields x86
done
check_b4 "${postings[@]}"
check 'b4 am | git am, part by part' takes_the_parts
check 'an imported commit is never named as the base' names_no_imported_commit
use_b4_of_debian_13
check_b4 "${postings[@]}"
finish
