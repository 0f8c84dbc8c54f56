#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: rebase.sh KERNEL DIR [PART]
#
# Move the series, or one part, onto KERNEL, a git tree or an unpacked tarball that is only read.
# The result is a new editing tree, DIR. Run it again to resume after a conflict.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

[[ $# == [23] ]] || die "usage: rebase.sh KERNEL DIR [PART]"
use_kernel "$1"
kernel=$USER_TREE dir=$2 part=${3:-}
# Only the default base has the whole series.
[ -z "$part" ] || choose_base "$part"
require_fresh_backports
[ ! -e "$kernel/.git" ] || require_clean_tree
job="$kernel $(source_id "$kernel") $(series_key)"

copy_kernel() {
	if [ -e "$kernel/.git" ]; then
		git clone -q --no-checkout "$kernel" "$1"
	else
		plain_git init -q --initial-branch=base "$1"
		plain_git -C "$kernel" --git-dir="$1/.git" --work-tree=. \
			-c core.bigFileThreshold=1 -c pack.compression=1 add -Af
		plain_git -C "$1" commit -qm "Copy of $kernel"
	fi
	plain_git -C "$1" tag -f new-base
	git -C "$1" checkout -qf --detach new-base
}

# git_rebase ARGUMENT...: if it stops, say how to go on.
git_rebase() {
	local files=()
	GIT_EDITOR=true tree_git rebase "$@" &>"$SCRATCH/git.log" && return
	tree_is_idle || mapfile -t files < <(tree_git diff --name-only | uniq)
	[ ${#files[@]} -gt 0 ] || die "git could not go on in $dir" "$(tr '\r' '\n' <"$SCRATCH/git.log" | tail)"
	die "conflict in: $(tree_git log -1 --format=%s REBASE_HEAD)" \
		"These files have conflicts, or changes that are not staged:" "${files[@]/#/$dir/}" \
		"Edit them, mark them with 'git add', and run the same command again." \
		"To drop the patch, run 'git rebase --skip' there first. To give up, remove $dir."
}

# move_series UPSTREAM DROP: rebase UPSTREAM..series onto new-base, less the commits in DROP.
move_series() {
	tree_git log --reverse --format='%H %s' "$1..series" |
		DROP=$2 awk '{ print index(ENVIRON["DROP"], $1) ? "drop" : "pick", $0 }' >"$SCRATCH/todo"
	GIT_SEQUENCE_EDITOR="cp ${SCRATCH@Q}/todo" git_rebase -i --empty=drop --onto new-base "$1" series
}

# The branch old-series is a slim copy, which gives the merges their ancestors.
start() {
	local patch present left_out
	git var GIT_COMMITTER_IDENT >/dev/null
	load_ancestry covers
	if [ -n "$part" ]; then
		SLIM_BASE=$(slim_git rev-list --grep="^cover/$part: " -1 "$SLIM_TIP")^
		SLIM_TIP=${ANCESTRY[$(series_entries "$part" | awk 'END { print $1 }')]}
	fi
	present=$(present_patches "$(slim_kernel)")
	left_out=$(series_entries | awk 'NF > 1 { print $1 }')

	step "Copying the kernel" copy_kernel "$(realpath -m "$dir")"
	use_tree "$dir"
	slim_git push -qf "$USER_TREE" "$SLIM_BASE:refs/heads/old-base" "$SLIM_TIP":refs/heads/{old-series,series}
	# A changelog may have lines that start with #, as a root prompt does.
	tree_git config core.commentChar ';'
	tree_git config series.job "$job"
	[ -z "$part" ] || tree_git config series.part "$part"
	move_series old-base "$(for patch in $present $left_out; do echo "${ANCESTRY[$patch]:-}"; done)"
}

resume() {
	local markers
	# Only in files that gain a "<<<<<<<" or a ">>>>>>>": a heading can be underlined with "=======".
	markers=$(tree_git diff --cached --check -G '^(<{7}|>{7}) ' | grep 'conflict marker' || :)
	[ -z "$markers" ] || die "a conflict is not resolved yet" "$markers"
	git_rebase --continue
}

subjects() { tree_git log --reverse --format=%s "$1"; }

if [ ! -e "$dir" ]; then
	start
else
	[[ -e $dir/.git && $(git -C "$dir" config series.job) == "$kernel "* ]] ||
		die "'$dir' exists, and is not a rebase onto this kernel" "choose another with TREE=dir"
	use_tree "$dir"
	[ "$(tree_git config series.part)" = "$part" ] ||
		die "'$dir' is a rebase with PART=$(tree_git config series.part)" "give the same PART, or choose another with TREE=dir"
	tree_is_idle || resume
fi
tree_git merge-base --is-ancestor new-base series || die "the rebase was aborted" "remove $dir to start again"
require_no_markers tree_git new-base..series
# A part can lose all its patches: present, skipped, or empty once merged.
lone_covers=$(tree_git log --format='%H %s' new-base..series |
	awk '{ cover = $2 ~ /^cover\// } cover && !patch_above { print $1 } { patch_above = !cover }')
[ -z "$lone_covers" ] || move_series new-base "$lone_covers"
[ "$(tree_git config series.job)" = "$job" ] ||
	die "the kernel or the series has changed since this rebase began" \
		"$dir has the finished rebase of both as they were, and can be exported." \
		"For another of both as they are, choose a new directory with TREE=dir."

[ -z "$(subjects new-base..series)" ] || tree_git --no-pager range-diff --creation-factor=200 old-base..old-series new-base..series
echo
subjects old-base..old-series | grep -vxFf <(subjects new-base..series) | sed 's/^/Dropped: /' || :
if [[ $part || $BACKPORTS ]]; then
	parts=${part:-$BASE_PARTS}
	echo "${parts// //, }/ now stands on the new kernel, as new-base..series in $dir."
else
	echo "The series now stands on the new kernel, in $dir."
	echo "To keep it, name that kernel in configs/base.conf and run: make export TREE=$(printf %q "$dir")"
fi
