#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [RECIPIENTS=0] dist.sh
#
# Write a release archive and print its path: the repository's files, the
# mailboxes in mbox/, the whole series as one diff in combined.patch, and a quilt folder
# for each base in quilt/. build/dist/ gets a copy whose name has the series' version.
. "$(dirname "$0")/../lib.sh"

# write_quilt BASE: its paths do not clash with a distribution's own patches.
write_quilt() (
	TARBALL='' use_base "$1"
	require_fresh_backports
	dir=$stage/quilt/$BASE_NAME
	for patch in $(series_patches); do
		patch_text "$patch" | install -D -m 644 /dev/stdin "$dir/perf-sample-series/$patch"
	done
	version_patch >"$dir/perf-sample-series/version.patch"
	{ series_patches && echo version.patch; } | sed 's|^|perf-sample-series/|' >"$dir/series"
)

unset FIX SKIP
need_base
# On another point release, the patches' line numbers would differ.
[ "$(base_release)" != "$BASE_VERSION" ] || "$TOP/scripts/series/export.sh" --check
name=perf-sample-series-$(base_release)
stage=$SCRATCH/$name

mkdir -p "$BUILD/dist"
copy_repo "$stage"
RECIPIENTS=${RECIPIENTS:-1} "$TOP/scripts/series/mbox.sh" "$stage/mbox"
tip=$(side_commit series)
cache_git diff-tree -p --binary "v$BASE_VERSION" "$tip" >"$stage/combined.patch"
version_patch | sed '/^diff --git /,$!d' >>"$stage/combined.patch"
for base in $(long_term_bases) ''; do write_quilt "$base"; done

tar -C "$SCRATCH" --sort=name --owner=0 --group=0 --numeric-owner -czf "$BUILD/$name.tar.gz" "$name"
cp "$BUILD/$name.tar.gz" "$BUILD/dist/$name-v$VERSION.tar.gz"
echo "$BUILD/$name.tar.gz"
