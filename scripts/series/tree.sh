#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: tree.sh [DIR]
#
# Make an editing tree: a git repository of the base with the series on a branch.
. "$(dirname "$0")/../lib.sh"

dir=${1:-$BUILD/linux$BASE_SUFFIX}
[[ ! -e $dir || (-d $dir && -z $(ls -A "$dir")) ]] || die "'$dir' already exists" "remove it, or choose another with TREE=dir"
tip=$(side_commit series)

step "Checking out the editing tree" clone_base "$dir" "$tip"
say "The series is on the branch 'series' of ${dir#"$TOP/"}, above the tag v$BASE_VERSION."
say "Edit it with git, then run 'make export${BACKPORTS:+ BASE=$BASE_NAME}'."
