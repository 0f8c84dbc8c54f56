#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: BASE=X.Y backport.sh [DIR]
#
# Make an editing tree of a long-term base from the originals as they are now. It stops
# at each patch that needs a look; run it again to go on.
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"

[ -n "$BACKPORTS" ] || die "say which long-term base with BASE=" "there are: $(long_term_bases | xargs)"
dir=${1:-$BUILD/linux$BASE_SUFFIX}
original_stamps >"$SCRATCH/stamps"

# queue: "KIND same|changed PATCH [OLD [WHY]]" for each patch that the tree needs. OLD is its
# name in the ledger, found by its subject or else by its diff. A patch of the base's own
# stays before the one that followed it.
queue() {
	ledger | awk '
		function slug(name) { sub(/\/[0-9]+-/, "/", name); return name }
		function flush(i) { printf "%s", own[i]; own[i] = "" }
		FILENAME == "-" {
			if ($1 == "own") { own[n + 1] = own[n + 1] "own same " $3 " " $3 "\n"; next }
			kind[++n] = $1; diff[n] = substr($2, 1, 8); by_slug[slug($3)] = by_diff[diff[n]] = n
			$1 = $2 = ""; rest[n] = $0
			next
		}
		{
			i = slug($2) in by_slug ? by_slug[slug($2)] : by_diff[substr($1, 1, 8)]
			flush(i)
			print i ? kind[i] : "new", diff[i] == substr($1, 1, 8) ? "same" : "changed", $2, rest[i]
		}
		END { for (i = 1; i <= n + 1; i++) flush(i) }' - "$SCRATCH/stamps"
}

# The branch "originals" is a slim copy of the series on the default base.
start() {
	git var GIT_COMMITTER_IDENT >/dev/null
	need_base
	(
		TARBALL='' && use_base
		load_ancestry plain
		slim_git branch originals "$SLIM_TIP"
	)
	step "Checking out the editing tree" clone_base "$dir" "v$BASE_VERSION"
	git -C "$dir" fetch -q "$SLIM" originals:originals
	cp "$SCRATCH/commits" "$dir/.git/originals"
	git -C "$dir" config core.commentChar ';'
}

commit() { tree_git commit-tree -p HEAD "$1" <"$SCRATCH/message"; }

# stop PROBLEM [ADVICE...]
stop() {
	local files
	tree_git update-ref BACKPORT_HEAD "$(commit 'HEAD^{tree}')"
	mapfile -t files < <(tree_git diff --name-only | uniq)
	die "$patch $1" "${@:2}" "${files[@]/#/$dir/}" \
		"Make the change in $dir, and commit it with 'git commit -a -c BACKPORT_HEAD'." \
		"Say above the tags how it differs, as '[ $BASE_NAME: ... ]'. To leave it out, say why" \
		"in such a note, after 'git reset --hard' and with --allow-empty. Then run this again."
}

take_original() {
	local original
	file_text "$TOP/patches/$patch" | tree_git apply --index --whitespace=nowarn 2>/dev/null && return
	original=$(awk -v patch="$patch" '$1 == patch { print $2 }' "$dir/.git/originals")
	tree_git cherry-pick -n "$original" &>/dev/null || stop conflicts
	if tree_git diff --cached --quiet; then
		add_note "$SCRATCH/message" "Linux $(base_release) already has this change."
	else
		add_note "$SCRATCH/message" 'Only the context differs.'
	fi
}

take_backport() {
	[ "$kind" = own ] || add_note "$SCRATCH/message" "$(file_text "$TOP/$BACKPORTS/$old" | backport_note)"
	file_text "$TOP/$BACKPORTS/$old" | tree_git apply --index --whitespace=nowarn 2>/dev/null && return
	file_text "$TOP/$BACKPORTS/$old" | patch -d "$dir" -p1 -f --merge --no-backup-if-mismatch >&2 || :
	tree_git add -N .
	stop "has a backport that no longer applies as it is" "The original is patches/$patch."
}

[ -e "$dir" ] || start
use_tree "$dir"
[ -f "$dir/.git/originals" ] || die "'$dir' exists, and 'make backport' did not make it" "remove it, or choose another with TREE=dir"
require_current_tree
require_clean_tree
subjects=$'\n'$(tree_git log --format=%s "v$BASE_VERSION..")$'\n'

part=''
while read -r kind state patch old why <&3; do
	source=patches/$patch
	[ "$kind" != own ] || source=$BACKPORTS/$patch
	read_patch "$patch" "$SCRATCH" notes < <(file_text "$TOP/$source")
	if [[ $part != "${patch%%/*}" && $subjects != *$'\n'"cover/${patch%%/*}: "* ]]; then
		tree_git update-ref HEAD "$(cover_commit tree_git HEAD "${patch%%/*}")"
	fi
	part=${patch%%/*}
	[[ $kind/$state != @(new|same)/changed ]] || echo "$patch" >>"$SCRATCH/look"
	[[ $subjects != *$'\n'"$(head -n 1 "$SCRATCH/message")"$'\n'* ]] || continue
	case $kind in
	new | same) take_original ;;
	own | ported) take_backport ;;
	unneeded) add_note "$SCRATCH/message" "$why" ;;
	esac
	[[ $kind/$state != @(ported|unneeded)/changed ]] ||
		stop "has changed since it was looked at for $BASE_NAME" \
			"'git log -p --follow patches/$patch' shows how. The old backport, if any, is staged."
	tree_git update-ref -m backport HEAD "$(commit "$(tree_git write-tree)")"
done 3< <(queue)

if [ -e "$SCRATCH/look" ]; then
	echo "These are new or have changed. Read each on $BASE_NAME, since a patch can apply and be wrong:"
	sed 's/^/  /' "$SCRATCH/look"
fi
echo "$dir has every patch. To keep them, run: make export BASE=$BASE_NAME${1:+ TREE=$(printf %q "$1")}"
