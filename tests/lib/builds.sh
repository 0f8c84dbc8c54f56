# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Compiling a commit between the base and the series. Hold the lock each-patch, and
# call builds_base first.
# shellcheck source=../../scripts/lib/warnings.sh
. "$TOP/scripts/lib/warnings.sh"

use_source base
vmlinux=$("$TOP/scripts/build/kernel.sh" x86_64 base)/vmlinux
tip=$(side_commit "${SIDE:-series}")

# objects_in REGEX: the objects of the series' C files whose paths start so.
objects_in() {
	cache_git diff-tree -r --name-only "v$BASE_VERSION" "$tip" | sed -nE "s#^($1.*)\.c\$#\1.o#p"
}

symbols() { nm --format=just-symbols "$@" | grep -v ':$' | sort -u; }

# A header change would rebuild most of a kernel. So build only the objects that the
# series touches, and check that what they need is in them or in the rest of the base.
build_x86() {
	local objects
	# The test kernel has no fprobes, synthetic events, ORC or 32-bit tasks. tests/sparse.sh compiles those.
	mapfile -t objects < <(objects_in '(arch/x86|fs|kernel)/' | grep -vE '^kernel/events/|fprobe|synth|_orc|_32')
	use_flavour test
	configure "$OUT/test"
	kbuild "$OUT/test" KCFLAGS=-Werror kernel/events/ "${objects[@]}"
	cd "$OUT/test" || exit
	objects+=(kernel/events/built-in.a)
	symbols --defined-only --extern-only "${objects[@]}" >"$SCRATCH/own"
	symbols --undefined-only "${objects[@]}" | comm -23 - "$SCRATCH/own" >"$SCRATCH/needed"
	[ -s "$SCRATCH/needed" ]
	# The first call is for the base.
	[ -e "$SCRATCH/rest" ] || symbols --defined-only "$vmlinux" | comm -23 - "$SCRATCH/own" |
		sort -u - "$SCRATCH/needed" >"$SCRATCH/rest"
	same '' "$(comm -23 "$SCRATCH/needed" "$SCRATCH/rest")"
}

build_other_arch() {
	local objects
	use_target "$1"
	[ "$TARGET_DIR/.config" -nt "$SCRATCH/rest" ] || configure_target
	mapfile -t objects < <(objects_in "arch/$TARGET_ARCH/")
	kbuild "$TARGET_DIR" KCFLAGS=-Werror "${objects[@]}"
}

touches() { grep -qE "^($1)" "$SCRATCH/files"; }

# builds COMMIT [PATHS]: compile what it changes. Every architecture is compiled if it
# changes a path that begins with the regex PATHS.
builds() {
	local target
	cache_git diff-tree -r --name-only --no-commit-id --root "$1" >"$SCRATCH/files"
	[ -s "$SCRATCH/files" ]
	# These two are built on the patch's own commit, by scripts with a source tree of their own.
	! touches 'tools/(perf|include|lib)/' || "$TOP/scripts/build/perf.sh" "commit:$1"
	! touches tools/testing/ || "$TOP/scripts/build/selftests.sh" x86_64 "commit:$1"

	checkout_source each-patch "$(cache_git rev-parse "$1^{tree}")"
	! touches '(arch/x86|fs|include|init|kernel|lib)/' || (build_x86)
	for target in arm64:arm64 ppc64le:powerpc s390:s390 mips:mips loongarch:loongarch; do
		! touches "${2:+$2|}arch/${target#*:}/" || build_other_arch "${target%:*}"
	done
}

builds_base() {
	checkout_source each-patch "$SRC_ID"
	build_x86
}
