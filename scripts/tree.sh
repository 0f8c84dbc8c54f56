#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: tree.sh DIR
#
# Make an editing tree: a git repository of the base with the series on a branch.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

[ -n "${1:-}" ] || die "usage: tree.sh DIR"
[[ ! -e $1 || (-d $1 && -z $(ls -A "$1")) ]] || die "'$1' already exists" "remove it, or choose another with TREE=dir"
tip=$(side_commit series)

clone() {
	git clone -q --no-checkout --single-branch "$SOURCES/git" "$1"
	git -C "$1" checkout -q -b series "$tip"
	git -C "$1" remote remove origin
}
step "Checking out the editing tree" clone "$1"
say "The series is on the branch 'series' of $1, above the tag v$BASE_VERSION."
say "Edit it with git, then run 'make export'."
