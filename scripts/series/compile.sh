#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [FIX=name,...] [SKIP=name,...] [TARGETS='x86_64 ...'] compile.sh KERNEL [PART]
#
# Compile what the series touches, in a copy of KERNEL as apply.sh would leave it: each C
# file of the kernel for a target of configs/cross that has it, the selftests, and perf.
# TARGETS limits that to some of those targets, "selftests" and "perf".
. "$(dirname "$0")/../lib.sh"
. "$TOP/scripts/lib/plan.sh"
. "$TOP/scripts/lib/warnings.sh"

known=$({ all_targets; echo selftests perf; } | xargs)
for target in ${TARGETS:-}; do
	[[ " $known " == *" $target "* ]] || die "no target '$target'" "there are: $known"
done
use_kernel "${1:-}"
[ ! -e "$USER_TREE/.git" ] || require_clean_tree
make_plan "${2:-}"
require_no_conflict "$1"
mapfile -t patches < <(awk '$1 != "omitted" { print $2 }' "$PLAN")
comm -12 <(patch_files "${patches[@]}" | sort -u) <(slim_git ls-tree -r --name-only "$RESULT" | sort) >"$SCRATCH/touched"

# The files that are still to be compiled; target_files picks from them.
awk '/\.c$/ && !/^(tools|scripts)\//' "$SCRATCH/touched" >"$SCRATCH/left"
touched_files() { cat "$SCRATCH/left"; }

# The path is always the same, for ccache.
require_plain_cache
BASE_SUFFIX='' lock compile
work=$CACHE/compile SRC=$CACHE/compile/linux OUT=$CACHE/compile/out
trap 'rm -rf "$SCRATCH" "$work"' EXIT

copy_kernel() {
	rm -rf "$work"
	mkdir -p "$SRC" "$OUT"
	unpack_source "$USER_TREE" "$SRC"
	patch_directory "$SRC"
}

build_objects() {
	configure_target
	kbuild "$TARGET_DIR" -k "${@/%.c/.o}"
}

build_selftests() {
	make -C "$SRC" O="$OUT/selftests" -j"$JOBS" headers
	make -C "$SRC/tools/testing/selftests/perf_events" -k -j"$JOBS" OUTPUT="$OUT/selftests" \
		KHDR_INCLUDES="-isystem $OUT/selftests/usr/include"
}

# With the libraries that this machine has, and without what stops the build if one is missing.
build_perf() {
	mkdir "$OUT/perf"
	make -C "$SRC/tools/perf" -f Makefile.perf O="$OUT/perf" -k -j"$JOBS" CC="ccache gcc" NO_JEVENTS=1 \
		NO_LIBPYTHON=1 NO_LIBBPF=1 BUILD_BPF_SKEL=0 NO_LIBLLVM=1 NO_RUST=1 NO_SHELLCHECK=1 WERROR=0 "$OUT/perf/perf"
}

passed=() failed=()

# try TARGET WHAT COMMAND...: a failure does not keep the other targets from their turn.
try() {
	set +e
	(set -e; step "Compiling $2" "${@:3}")
	# shellcheck disable=SC2181 # a condition would turn "set -e" off inside
	if [ $? -eq 0 ]; then passed+=("$1"); else failed+=("$1"); fi
	set -e
}

need_packages kernel
step "Copying the kernel" copy_kernel
for target in ${TARGETS:-$known}; do
	case $target in
	selftests)
		! grep -q '^tools/testing/' "$SCRATCH/touched" || try selftests 'the selftests' build_selftests
		;;
	perf)
		grep -qE '^tools/(perf|include|lib)/' "$SCRATCH/touched" || continue
		need_packages perf
		try perf perf build_perf
		;;
	*)
		read_target "$target"
		mapfile -t files < <(target_files own)
		[ ${#files[@]} -gt 0 ] || continue
		use_target "$target"
		try "$target" "${#files[@]} files for $target" build_objects "${files[@]}"
		comm -23 <(touched_files) <(printf '%s\n' "${files[@]}") >"$SCRATCH/next"
		mv "$SCRATCH/next" "$SCRATCH/left"
		;;
	esac
done

[ ${#failed[@]} -eq 0 ] || die "the patched kernel does not compile for: ${failed[*]}"
[ ${#passed[@]} -gt 0 ] || die "nothing was compiled" "the patches touch no file of: ${TARGETS:-$known}"
echo "Compiled: ${passed[*]}"
if [ -s "$SCRATCH/left" ]; then
	echo "Not compiled: $(xargs <"$SCRATCH/left")"
	[ -n "${TARGETS:-}" ] || die "configs/cross has no target for those files"
fi
