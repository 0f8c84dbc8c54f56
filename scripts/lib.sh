# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What every script starts with: paths, messages, logged steps and locks.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$TOP/build
CACHE=$(realpath -m "${PERF_SERIES_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-sample-series}")
JOBS=${JOBS:-$(nproc)}
REPO_FILES=(.ci .gitattributes .gitignore .shellcheckrc CHANGELOG.md COPYING MAINTAINERS-snippet Makefile
	README.md VERSION backports configs docs kunit patches releases scripts selftests series tests)

# A kernel log with a line like this fails a test.
KERNEL_WARNING='WARNING:|BUG:|UBSAN:|Oops|rcu.*detected stall|\[ cut here \]'

# Our own make's variables must not reach kbuild, nor a caller's repository git.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

say() { printf '%s\n' "$*" >&2; }

# die MESSAGE [ADVICE...]
die() {
	printf 'error: %s\n' "$1" >&2
	[ $# -eq 1 ] || printf '  %s\n' "${@:2}" >&2
	exit 1
}

[[ $JOBS =~ ^[1-9][0-9]*$ ]] || die "JOBS must be a positive number, not '$JOBS'"

# copy_repo DIR: copy the repository's files, without its history and its builds.
copy_repo() {
	mkdir -p "$1"
	tar -C "$TOP" -c --exclude=__pycache__ --exclude='*~' "${REPO_FILES[@]}" | tar -C "$1" -x
}

# digest: a short hash of standard input, for cache keys.
digest() { sha256sum | cut -c1-16; }

# step LABEL COMMAND...: say LABEL and show progress; the output goes to a log, whose end
# is shown if COMMAND fails. COMMAND runs in a subshell.
step() {
	local label=$1 log status
	shift
	mkdir -p "$BUILD/logs"
	log=$BUILD/logs/$(printf %s "${label,,}" | tr -cs 'a-z0-9_.' -).log
	say "==> $label"
	set +e
	# The outer shell holds the pipe open until COMMAND ends.
	{ (set -e; export PERF_SERIES_IN_STEP=1; "$@") &>"$log" </dev/null; exit; } | show_progress "$label" "$log"
	status=${PIPESTATUS[0]}
	set -e
	[ "$status" -ne 0 ] || return 0
	tail -n 30 "$log" >&2
	die "$label failed" "the whole log is $log"
}

# lock NAME: hold the cache's lock NAME until this shell or subshell exits. Each base has
# locks of its own; what they all share is locked with an empty BASE_SUFFIX.
lock() {
	local fd
	mkdir -p "$CACHE/locks"
	exec {fd}>"$CACHE/locks/${1//\//-}$BASE_SUFFIX"
	flock -n "$fd" && return
	say "==> Waiting for another run to finish with $1"
	flock "$fd"
}

# cached NAME KEY COMMAND...: print the directory that holds the result for KEY.
# If there is none yet, `COMMAND... DIR` fills it, under the lock NAME.
cached() (
	name=$1 dir=$CACHE/results/${1//\//-}-$2
	shift 2
	[ -d "$dir" ] || lock "$name"
	if [ ! -d "$dir" ]; then
		rm -rf "$dir.new"
		mkdir -p "$dir.new"
		"$@" "$dir.new" >&2
		mv "$dir.new" "$dir"
		touch "$dir"
		find "$CACHE/results" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} +
	fi
	touch "$dir"
	printf '%s\n' "$dir"
)

# plain_git ARGUMENT...: git, free of the user's settings.
plain_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
		git -c user.name=nobody -c user.email=nobody@invalid -c gc.auto=0 "$@"
}

# SCRATCH is a directory that lasts as long as the script.
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

. "$TOP/scripts/lib/progress.sh"
. "$TOP/scripts/lib/tools.sh"
. "$TOP/scripts/lib/bases.sh"
. "$TOP/scripts/lib/debian.sh"
. "$TOP/scripts/lib/series.sh"
. "$TOP/scripts/lib/tree.sh"
. "$TOP/scripts/lib/backports.sh"
. "$TOP/scripts/lib/import.sh"
. "$TOP/scripts/lib/source.sh"
. "$TOP/scripts/lib/kbuild.sh"

# These must mean the same in another directory.
for setting in TARBALL CLANG SPARSE BUSYBOX; do
	[[ -z ${!setting:-} || ($setting != TARBALL && ${!setting} != */*) || ! -e ${!setting} ]] ||
		export "$setting=$(realpath -s -- "${!setting}")"
done
use_base "${BASE:-}"
