#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: post.sh KERNEL POSTING
#
# Make the branch b4/POSTING on the HEAD of a git tree, ready for `b4 send`: the patches with
# the tree's user as their author and signer, a cover letter and the recipients. Below them,
# one commit has what the posting needs and the tree lacks. Nothing is sent.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

GET_MAINTAINER='scripts/get_maintainer.pl --nogit --nogit-fallback --nogit-chief-penguins --norolestats'

tree_b4() { (cd "$USER_TREE" && b4 --offline-mode --no-stdin "$@"); }

# sign_off: unlike `git commit --signoff`, it stays above the notes. No line is a comment.
sign_off() { plain_git -c core.commentChar=$'\1' interpret-trailers --trailer "Signed-off-by: $poster"; }

# is_published: HEAD is a commit that others can have, not an imported tarball or local work.
is_published() {
	[ "$(tree_git cat-file commit HEAD | sed -n '2s/ .*//p')" = parent ] &&
		[[ $(tree_git for-each-ref --count=1 --contains HEAD refs/remotes) ||
			$(tree_git for-each-ref --points-at HEAD --format='%(objecttype)' 'refs/tags/v[0-9]*') == *tag* ]]
}

# lacking POSTING: "PATCH TREE" for each of its patches that the plan applies.
lacking() { awk -v members=" ${MEMBERS[$1]}" '$1 == "applies" && index(members, " " $2 " ") { print $2, $3 }' "$PLAN"; }

# advised stable|noautosel: the subjects of the patches to post for which configs/faults advises that.
advised() {
	local patch
	while read -r patch _; do
		[ "${STABLE[${FAULT_OF[$patch]:-none}]:-}" != "$1" ] || echo "  ${SUBJECT[$patch]}"
	done <"$SCRATCH/own"
}

# stage FROM TO: make the change between two slim trees in the user's.
stage() { slim_git diff-tree -p --binary "$1" "$2" | tree_git apply --index --whitespace=nowarn; }

# branch_config ARGUMENT...: `git config`, for settings that hold only on the new branch.
branch_config() { git config -f "$state.config" "$@"; }

# b4 would name the fork point as the base, which nobody else has if it holds the prerequisites,
# and b4 0.12 knows no prerequisites. So this branch gets a cover template of its own.
# shellcheck disable=SC2016 # b4 expands them
cover_template() {
	printf '%s\n' '${cover}' '' --- '${shortlog}' '' '${diffstat}' ---
	[ -z "$published" ] || echo "base-commit: $published"
	echo 'change-id: ${change_id}'
	sed 's/ .*//; s/^/prerequisite-patch-id: /' "$SCRATCH/ids"
	printf '%s\n' '' 'Best regards,' '-- ' '${signature}'
}

make_branch() {
	local other patch after before=$ONTO
	tree_git checkout -q -b "$branch"
	for after in $(for other in "${needs[@]}"; do lacking "$other"; done | cut -d' ' -f2); do
		slim_git diff-tree -p -M "$before" "$after" | slim_git patch-id --stable
		before=$after
	done >"$SCRATCH/ids"
	if [ ${#needs[@]} -gt 0 ]; then
		stage "$ONTO" "$before"
		tree_git commit -q --no-verify -m "Prerequisites of $name, not for posting" -m "${needs[*]}"
	fi

	cover_template | install -D -m 644 /dev/stdin "$state.template"
	posting_letter "$name" "$release" "${needs[@]}" | sign_off >"$SCRATCH/letter"
	[[ -z $BACKPORTS || -z $(advised stable) ]] ||
		plain_git interpret-trailers --in-place --trailer 'To: stable@vger.kernel.org' "$SCRATCH/letter"
	tree_git config "includeIf.onbranch:$branch.path" "$state.config"
	branch_config b4.prep-cover-template "$state.template"
	branch_config b4.prep-cover-strategy commit
	# These are b4's defaults, which fail if the tree's path has a space.
	tree_git config b4.send-auto-to-cmd || branch_config b4.send-auto-to-cmd "$GET_MAINTAINER --nol"
	tree_git config b4.send-auto-cc-cmd || branch_config b4.send-auto-cc-cmd "$GET_MAINTAINER --nom"
	# "b4 prep --new" cannot start from a detached HEAD.
	tree_b4 prep --enroll "$(tree_git rev-parse HEAD)" ${BACKPORTS:+--set-prefixes "$BASE_NAME.y"}
	branch_config core.editor "cp ${SCRATCH@Q}/letter"
	tree_b4 prep --edit-cover
	branch_config --unset core.editor

	while read -r patch after; do
		(read_patch "$patch" "$SCRATCH" notes < <(patch_text "$patch"))
		stage "$before" "$after"
		sign_off <"$SCRATCH/message" | tree_git commit -q --author="$poster" --cleanup=whitespace -F -
		before=$after
	done <"$SCRATCH/own"
	tree_b4 prep --auto-to-cc
}

# undo: the tree was clean and had no such branch, so all that this discards is ours.
undo() {
	[ "$(tree_git branch --show-current)" != "$branch" ] || tree_git checkout -qf "$start" --
	tree_git branch -qD "$branch" 2>/dev/null || :
	tree_git config --remove-section "includeIf.onbranch:$branch" 2>/dev/null || :
	rm -rf "$state".{template,config} "$SCRATCH"
	say "'$USER_TREE' is as it was."
}

name=${2:-} branch=b4/${2:-}
read_postings
[[ $name && ${LETTER[$name]:-} ]] ||
	die "say which posting with POSTING=name${name:+; there is no \"$name\"}" "there are: ${POSTINGS[*]}"
[ -z "${HELD[$name]:-}" ] || die "$name is not to be posted" "${HELD[$name]}"
use_kernel "${1:-}"
use_tree "$1"
require_clean_tree
poster="$(tree_git config user.name) <$(tree_git config user.email)>" || :
[[ $poster == ?*' <'?*'>' ]] || die "git does not know who signs in '$1'" "set user.name and user.email with 'git config'"
start=$(tree_git symbolic-ref -q --short HEAD || tree_git rev-parse HEAD)
[[ $start != b4/* ]] || die "'$1' is on $start, which is a posting" "check out the commit to post against"
! tree_git show-ref -q --verify "refs/heads/$branch" ||
	die "'$1' already has a branch $branch" "check it out, or delete it with 'git branch -D $branch'"
need_packages post

release=$(kernel_version <"$USER_TREE/Makefile")
[ -n "${BASE:-}" ] || use_base "$(nearest_base "$release" "${PART_OF[$name]}")"
require_fresh_backports
read_postings
[ -n "${MEMBERS[$name]}" ] || die "the series for Linux $BASE_VERSION has no patch of $name"
find_needs
CHOSEN=$(for other in ${NEEDS[$name]} "$name"; do echo "${MEMBERS[$other]}"; done)
ONTO=$(slim_kernel) START=$ONTO
ARCH=all merging plan_chosen
require_no_conflict "$1"
lacking "$name" >"$SCRATCH/own"
[ -s "$SCRATCH/own" ] || die "'$1' already has all patches of $name"
needs=()
for other in ${NEEDS[$name]}; do [ -z "$(lacking "$other")" ] || needs+=("$other"); done
require_room

published=$(! is_published || tree_git rev-parse HEAD)
state=$(tree_git rev-parse --path-format=absolute --git-common-dir)/postings/$name
trap undo EXIT
step "Preparing $branch" make_branch
trap 'rm -rf "$SCRATCH"' EXIT

say "$1 is now on $branch: $(wc -l <"$SCRATCH/own") patches, signed off by $poster."
[ ${#needs[@]} -eq 0 ] || say "Post these first: ${needs[*]}."
[ -n "$published" ] || say "The mail names no base-commit, as $start is not known to be a published commit."
advised stable | sed '1i Their tests ran, so these can have "Cc: stable@vger.kernel.org":' >&2
advised noautosel | sed '1i These need "Cc: <stable+noautosel@kernel.org> # changes what programs see":' >&2
[ -z "${CAUTION[$name]:-}" ] || say "${CAUTION[$name]}"
say "There, 'b4 --offline-mode send -o DIR' writes the mail to DIR and sends nothing."
