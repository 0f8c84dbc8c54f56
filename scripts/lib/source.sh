# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Commits of the cache's repository, and source trees checked out from it.
#
# A SIDE is "base", "series", the name of a part (that part alone on the base),
# the path of a git tree (its tracked files as they stand), or "commit:HASH" for
# a commit of the cache's repository.

# side_commit SIDE: print SIDE's commit in the cache's repository. For the
# series or a part, it is the tip of an editing branch.
side_commit() {
	local ref commit
	need_base
	case $1 in
	base) cache_git rev-parse "v$BASE_VERSION" ;;
	commit:*) cache_git rev-parse --verify "${1#commit:}" ;;
	*/* | . | ..) snapshot_tree "$1" ;;
	*)
		require_fresh_backports
		ref=refs/sides/$(digest <<<"$1")-$(series_key)
		cache_git rev-parse -q --verify "$ref" && return
		say "==> Applying the patches ($1)"
		commit=$(commit_series cache_git "v$BASE_VERSION" covers "${1#series}")
		cache_git update-ref "$ref" "$commit"
		printf '%s\n' "$commit"
		;;
	esac
}

# clone_base DIR COMMIT: make an editing tree, with that commit on the branch "series".
clone_base() {
	git clone -q --no-checkout --single-branch "$SOURCES/git" "$1"
	git -C "$1" checkout -q -b series "$2"
	git -C "$1" remote remove origin
	[ -z "$BACKPORTS" ] || git -C "$1" config series.originals "$(originals_key)"
}

snapshot_tree() (
	use_tree "$1"
	base=$(branch_base tree_git HEAD)
	tree_git diff-index -p --binary "${base:-v$BASE_VERSION}" >"$SCRATCH/snapshot.diff"
	export GIT_INDEX_FILE=$SCRATCH/snapshot.index
	cache_git read-tree "v$BASE_VERSION"
	cache_git apply --cached --allow-empty --whitespace=nowarn "$SCRATCH/snapshot.diff" ||
		die "'$1' is not based on Linux $BASE_VERSION" "if it is a tree of another base, name that with BASE="
	cache_git commit-tree -p "v$BASE_VERSION" -m "$1" "$(cache_git write-tree)"
)

# use_source SIDE: set SRC to SIDE's source tree, SRC_ID to its git tree id, and
# OUT to the directory for its build directories. Treat SRC as read-only.
#
# A side always lives at the same path and only files that differ are rewritten,
# so builds are incremental. A shared lock keeps the tree as it is until the
# script exits; the scripts that it starts inherit its choice of SRC_ID, as they
# could never get the lock for another.
use_source() {
	local name=${1%%:*} pin
	case $1 in */* | . | ..) name=tree-$(realpath -m "$1" | digest) ;; esac
	pin=PERF_SERIES_PIN_$(digest <<<"$SOURCES/$name")
	if [ -z "${!pin:-}" ]; then
		SRC_ID=$(side_commit "$1")
		SRC_ID=$(cache_git rev-parse "$SRC_ID^{tree}")
		export "$pin=$SRC_ID"
	fi
	checkout_source "$name" "${!pin}"
}

require_plain_cache() {
	[[ $CACHE != *[[:space:]:]* ]] ||
		die "kbuild cannot work in '$CACHE', which has a space or a colon" "set PERF_SERIES_CACHE to another directory"
}

# checkout_source NAME TREE: as use_source, for any tree of the cache's repository.
checkout_source() {
	local dir=$SOURCES/$1 fd
	require_plain_cache
	# shellcheck disable=SC2034
	SRC=$dir/linux OUT=$dir/out SRC_ID=$2
	mkdir -p "$dir"
	exec {fd}>"$dir/lock"
	while flock -s "$fd" && ! grep -qsx "$2" "$dir/id"; do
		flock -u "$fd"
		if flock -w 5 "$fd"; then
			grep -qsx "$2" "$dir/id" || update_source "$dir" "$2"
		elif [ -z "${SOURCE_WAITED:-}" ]; then
			say "==> Waiting for another run to finish with the source of '$1'"
			SOURCE_WAITED=1
		fi
	done
}

update_source() {
	rm -f "$1/id" "$1/index.lock"
	if [ ! -e "$1/index" ]; then
		# Hard links are safe: git replaces a file, it never writes into one.
		rm -rf "$1/linux"
		cp -al "$SOURCES/base/linux" "$1/linux"
		cp -p "$SOURCES/base/index" "$1/index"
	fi
	GIT_INDEX_FILE=$1/index cache_git --work-tree="$1/linux" read-tree --reset -u "$2"
	echo "$2" >"$1/id"
}
