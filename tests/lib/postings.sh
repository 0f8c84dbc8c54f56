# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Checks of postings, which read only their mail. Load trees.sh first.

# git am would spend most of its time in zlib.
git config --global core.compression 0

b4_am() { (cd "$TREE" && b4 --offline-mode --no-stdin am -m "$1" -o - | git am -q); }
subjects_in() { sed -n 's/^Subject: \[PATCH[^]]*\] //p' "$@"; }
patch_ids() { cat "$@" | git patch-id --stable | cut -d' ' -f1; }
prerequisites_in() { sed -n 's/^prerequisite-patch-id: //p' "$@"; }

# held [PART]: the patches that are not posted, as upstream has their like.
held() (
	. "$TOP/scripts/lib/postings.sh"
	read_postings
	for name in "${!HELD[@]}"; do
		for patch in ${MEMBERS[$name]}; do [[ $patch != ${1:-*}/* ]] || patch_text "$patch"; done
	done
)

# split_postings DIR: each mailbox becomes a directory under $SCRATCH/postings, where 0001 is
# the cover letter. $SCRATCH/by-id has each patch under its id.
split_postings() {
	local mbx dir id mail
	rm -rf "$SCRATCH"/{postings,by-id}
	mkdir "$SCRATCH"/{postings,by-id}
	for mbx in "$1"/postings/*.mbx; do
		dir=$SCRATCH/postings/$(basename "$mbx" .mbx)
		mkdir "$dir"
		git mailsplit -o"$dir" "$mbx"
		paste <(patch_ids "$mbx") <(printf '%s\n' "$dir"/* | sed 1d) | while read -r id mail; do
			ln "$mail" "$SCRATCH/by-id/$id"
		done
	done
	diff -u <(patch_ids "$1/all.mbx" | sed '$d' | grep -vxFf <(held | patch_ids) | sort) <(ls "$SCRATCH/by-id")
}

are_short_threads() {
	local dir mails
	for dir in "$SCRATCH"/postings/*; do
		echo "$dir"
		mails=("$dir"/*)
		[ ${#mails[@]} -le 16 ]
		same $((${#mails[@]} - 1)) "$(grep -lxF "In-Reply-To: $(sed -n 's/^Message-I[dD]: //p' "$dir/0001")" "${mails[@]}" | wc -l)"
		grep "^It applies to Linux $BASE_NAME" "$dir/0001"
	done
	same '' "$(subjects_in "$SCRATCH"/postings/*/0001 | sort | uniq -d)"
	same '' "$(grep -rlE '^(base-commit|Signed-off-by):' "$SCRATCH/postings")"
}

# If a patch is for one architecture alone, all patches of its posting touch that architecture.
keep_architectures_apart() {
	local dir mail places count=0
	for dir in "$SCRATCH"/postings/*; do
		for mail in $(cd "$dir" && grep -l '^diff --git a/arch/' ./*); do
			places=$(sed -nE 's#^diff --git a/(arch/[^/]*|[^/]*)/.*#\1#p' "$dir/$mail" | sort -u)
			[[ $places != *$'\n'* ]] || continue
			same "$dir/0001" "$(grep -L "^diff --git a/$places/" "$dir"/*)"
			count=$((count + 1))
		done
	done
	[ "$count" -gt 0 ]
}

# A posting that needs just an earlier one and its prerequisites starts from that one's result.
apply_on_their_prerequisites() {
	local dir needs mails
	local -A results
	fresh
	held fixes | tree am -q
	results[:]=$(tree rev-parse HEAD)
	for dir in "$SCRATCH"/postings/*; do
		echo "$dir"
		mapfile -t needs < <(prerequisites_in "$dir/0001")
		mails=("$dir"/*)
		tree checkout -q --detach "${results[:${needs[*]}]:-${results[:]}}"
		[ -n "${results[:${needs[*]}]:-}" ] || (cd "$SCRATCH/by-id" && cat "${needs[@]}") | tree am -q
		cat "${mails[@]:1}" | tree am -q
		mapfile -t -O ${#needs[@]} needs < <(patch_ids "${mails[@]:1}")
		results[:${needs[*]}]=$(tree rev-parse HEAD)
	done
}

give_the_series() {
	fresh
	{ held fixes && find "$SCRATCH/postings" -type f ! -name 0001 | sort | xargs -d '\n' cat && held format; } | tree am -q
	has_series
}

# check_postings DIR [LABEL]: of the mailboxes that mbox.sh wrote there. Call use_series first.
check_postings() {
	check "${2:-}the postings have each patch once, but for those that upstream has" split_postings "$1"
	check "${2:-}each is a thread of at most 15 patches, with its own title, its base and no hash" are_short_threads
	check "${2:-}each architecture has its own" keep_architectures_apart
	check "${2:-}each applies on its stated prerequisites alone" apply_on_their_prerequisites
	check "${2:-}in order, they give the series" give_the_series
}

POSTER='Zoë Poster <zoe@poster.invalid>'

# use_poster: give git that identity, and a key with which b4 signs mail.
use_poster() {
	need_packages post
	export XDG_DATA_HOME=$SCRATCH/b4 XDG_CACHE_HOME=$SCRATCH/b4 PERF_SERIES_CACHE=$CACHE
	git config --global user.name "${POSTER% <*}"
	git config --global user.email zoe@poster.invalid
	(cd "$SCRATCH" && patatt genkey -n test 2>/dev/null)
	git config --global patatt.signingkey ed25519:test
	git config --global patatt.selector test
}

# publish: make UPSTREAM, the slim base with a history and with what get_maintainer.pl needs.
publish() {
	local dir
	UPSTREAM=$SCRATCH/upstream
	git clone -q -b base "$SLIM" "$UPSTREAM"
	(cd "$SOURCES/base/linux" && cp --parents -t "$UPSTREAM" COPYING CREDITS Kbuild Kconfig MAINTAINERS README scripts/get_maintainer.pl)
	for dir in Documentation arch drivers fs include init ipc lib; do
		install -D /dev/null "$UPSTREAM/$dir/empty"
	done
	git -C "$UPSTREAM" add -A
	git -C "$UPSTREAM" commit -qm 'A release'
}

# cloned: as fresh, but TREE is a clone of UPSTREAM.
cloned() { fresh; rm -rf "$TREE"; git clone -q "$UPSTREAM" "$TREE"; }

post() { repo_make post KERNEL="$TREE" POSTING="$1" "${@:2}"; }

# write_mail: set MAILS to the files that b4 writes for TREE's branch. It sends nothing.
write_mail() {
	(cd "$TREE" && b4 --offline-mode --no-stdin send -o "$REPO/outbox")
	MAILS=("$REPO"/outbox/*.eml)
}

# is_fit_to_send MBOX: MAILS are that posting of `make mbox`, signed, addressed and on UPSTREAM.
is_fit_to_send() {
	local mail count
	count=$(patch_ids "$1" | wc -l)
	same "$(patch_ids "$1")" "$(for mail in "${MAILS[@]}"; do patch_ids "$mail"; done)"
	same "$(prerequisites_in "$1")" "$(prerequisites_in "${MAILS[0]}")"
	same "base-commit: $(git -C "$UPSTREAM" rev-parse HEAD)" "$(grep -h '^base-commit:' "${MAILS[@]}")"
	if [ "$count" -gt 1 ]; then
		same "$(subjects_in "$1" | sed -n 1p)" "$(patch_subject <"${MAILS[0]}")"
		same "$count" "$(grep -lF "In-Reply-To: $(sed -n 's/^Message-I[dD]: //p' "${MAILS[0]}")" "${MAILS[@]}" | wc -l)"
	fi
	for mail in "${MAILS[@]}"; do
		git mailinfo "$REPO/body" /dev/null <"$mail" | grep -x 'Email: zoe@poster.invalid'
		same "Signed-off-by: $POSTER" "$(grep . "$REPO/body" | tail -n 1)"
		same 1 "$(grep -c '^To: .*@' "$mail")"
		grep -q 'linux-kernel@' "$mail"
		# Given by name, a file that is no mailbox passes unread.
		(cd "$TREE" && patatt validate) <"$mail" 2>&1 | grep 'PASS | zoe@poster.invalid'
	done
}
