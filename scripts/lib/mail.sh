# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Mailboxes of commits in SLIM.

# git am drops the notes below a changelog's "---", so this stands for it meanwhile.
NOTES_MARK='[ notes for reviewers ]'

# patch_mails NAME...: those patches as one mailbox, with LF and with the mark.
patch_mails() {
	# shellcheck disable=SC2016 # perl expands it
	patch_paths "$@" | MARK=$NOTES_MARK xargs -d '\n' perl -0pe 's/\r$//mg if /\A.*\r$/m;
		s/\A(From .*\n)?/From 0 Mon Sep 17 00:00:00 2001\n/;
		s/\A.*?(?=^diff --git )/$& =~ s{^---$(?=.*^---$)}{$ENV{MARK}}msgr/mse'
}

# mail_commits BASE: as `commit_series slim_git BASE notes` for CHOSEN, in a fraction of the time. That
# takes over where git am fails: it can adapt to a point release, or says what is wrong.
mail_commits() {
	local patches
	mapfile -t patches <<<"$CHOSEN"
	slim_git reset -q --hard "$1"
	if patch_mails "${patches[@]}" | slim_git am -q --keep-non-patch --keep-cr --whitespace=nowarn &>/dev/null &&
		[ "$(slim_git rev-list --count "$1..")" -eq ${#patches[@]} ]; then
		printf '%s\n' "${patches[@]}" | paste -d ' ' - <(slim_git rev-list --reverse "$1..") >"$SCRATCH/commits"
		slim_git rev-parse HEAD
	else
		slim_git am --quit &>/dev/null || :
		slim_git reset -q --hard "$1"
		ONLY=$CHOSEN commit_series slim_git "$1" notes
	fi
}

get_maintainers() {
	cd "$SOURCES/base/linux" || return
	perl scripts/get_maintainer.pl --nogit-fallback --non --roles --norolestats "$1" >"$2/list"
	grep -q maintainer: "$2/list"
}

# recipients FROM TO: "to ADDRESS" for each maintainer, "cc ADDRESS" for the rest.
# That takes over a minute for the series, so there are none without RECIPIENTS=1.
recipients() {
	local found
	[ "${RECIPIENTS:-}" = 1 ] || return 0
	slim_git diff-tree -p "$1" "$2" >"$SCRATCH/diff"
	found=$(cached recipients "$({ echo "$BASE_SHA256" && declare -f get_maintainers && cat "$SCRATCH/diff"; } | digest)" \
		step "Finding recipients" get_maintainers "$SCRATCH/diff")
	awk 'match($0, /[^ <]+@[^ >]+/) { print /[(,](maintainer|supporter):/ ? "to" : "cc", substr($0, RSTART, RLENGTH) }' \
		"$found/list"
}

# format_mbox FROM TO LETTER RECIPIENTS RELEASE [FOOT]: print a thread. FOOT ends its cover letter.
format_mbox() {
	local headers=() name email
	# An address that is both kinds stays in To.
	[ -z "$4" ] || mapfile -t headers < <(sort -k2,2 -k1,1r <<<"$4" | awk 'NF && !seen[$2]++ { print "--" $1 "=" $2 }')
	slim_git branch -f mail "$2"
	IFS=$'\t' read -r name email < <(slim_git log -1 --format='%an%x09%ae' "$2")
	# b4 0.12 crashes on a folded From: or Subject: header.
	GIT_COMMITTER_NAME=$name GIT_COMMITTER_EMAIL=$email \
		slim_git -c branch.mail.description="$3" format-patch --stdout --thread --cover-letter \
		--cover-from-description=subject --subject-prefix="PATCH${BACKPORTS:+ $BASE_NAME.y}" \
		--signature="Made against Linux $5" "${headers[@]}" "$1..mail" |
		MARK=$NOTES_MARK FOOT=${6:-} perl -0pe '1 while s/^(From [0-9a-f]{40} .*\n(?:.+\n)*?(?:From|Subject): .*)\n /$1 /mg;
			s/^\Q$ENV{MARK}\E$/---/mg; s/^(?=-- \nMade against )/$ENV{FOOT}/m'
}
