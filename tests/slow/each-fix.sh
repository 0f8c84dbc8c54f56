#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# On every base, each fix applies with just its needs, and the C files that they touch compile
# without a warning. BASES='7.3 6.12' and FIXES='full-stack raw-hole' pick some.
. "$(dirname "$0")/../lib/tap.sh"
. "$TOP/tests/lib/needs.sh"
. "$TOP/scripts/lib/warnings.sh"

need_archive

# compiles FAULT: for each target of configs/cross that has one of the files.
compiles() {
	local tree target files count=0
	GIT_INDEX_FILE=$SCRATCH/fix.index cache_git read-tree "v$BASE_VERSION"
	with_needs "$1" | GIT_INDEX_FILE=$SCRATCH/fix.index apply_all cache_git
	tree=$(GIT_INDEX_FILE=$SCRATCH/fix.index cache_git write-tree)
	checkout_source each-fix "$tree"
	# Of the other architectures' files, the needs have their own turn.
	cache_git diff-tree -r --name-only "v$BASE_VERSION" "$tree" | awk '/\.c$/ && !/^(arch|tools)\//' >"$SCRATCH/left"
	for patch in "${IN_ORDER[@]}"; do
		[ "${FAULT_OF[$patch]:-}" != "$1" ] || patch_files "$patch" | sed -n '/^arch.*\.c$/p; s|^[ik].*\.h$|kernel/events/core.c|p'
	done >>"$SCRATCH/left"
	touched_files() { sort -u "$SCRATCH/left"; }
	for target in $(all_targets); do
		read_target "$target"
		mapfile -t files < <(target_files own)
		[ ${#files[@]} -gt 0 ] || continue
		use_target "$target"
		[ "$TARGET_DIR/options" -nt "$SCRATCH/start" ] || configure_target
		# 6.12's own asm-generic/io.h has that warning on s390.
		kbuild "$TARGET_DIR" KCFLAGS='-Werror -Wno-null-pointer-arithmetic' "${files[@]/%.c/.o}"
		touched_files | comm -23 - <(printf '%s\n' "${files[@]}") >"$SCRATCH/next"
		mv "$SCRATCH/next" "$SCRATCH/left"
		count=$((count + ${#files[@]}))
	done
	same '' "$(touched_files)"
	[ "$count" -gt 0 ]
}

touch "$SCRATCH/start"
for base in ${BASES:-$BASE_NAME $(long_term_bases)}; do
	[ "$base" = "$BASE_NAME" ] || unset TARBALL
	use_base "$base"
	need_base
	lock each-fix
	SLIM_BASE=$(slim_commit "$SOURCES/base/linux")
	check "$base: each fix applies with just its needs, and the rest without it" needs_suffice
	read_postings
	for fault in ${FIXES:-${FAULTS[*]}}; do
		[ -z "$(with_needs "$fault")" ] || check "$base: $fault compiles with just its needs" compiles "$fault"
	done
done
finish
