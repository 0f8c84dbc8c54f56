# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # $a is sed's
# Scratch kernels that write a reference before each sample, and make stacks to order.
# shellcheck source=../lib/edit.sh
. "$TOP/tests/lib/edit.sh"
# shellcheck source=../lib/harness.sh
. "$TOP/tests/lib/harness.sh"

# The base's unwinders, under other names. Their warnings are told apart by a prefix.
add_base_unwinders() {
	local name
	for name in frame orc; do
		cache_git show "v$BASE_VERSION:arch/x86/kernel/unwind_$name.c" | sed -E '
			/^(EXPORT_SYMBOL|ORC_HEADER|early_param)/d
			s/^static int __init unwind_debug_cmdline/__maybe_unused &/
			s/\b(__unwind_start|unwind_(next_frame|get_return_address(_ptr)?|init|module_init))\b/base_&/
			s/"WARNING: /"reference: /
			/^#include <asm\/unwind.h>/a #include "walks.h"' | put "kernel/events/walks/base_$name.c"
	done
}

add_walks() {
	local file
	for file in Kbuild hook.h hops.c reference.c walks.h; do
		put "kernel/events/walks/$file" <"$TOP/tests/walks/$file"
	done
	for file in small.c large.c; do
		put "kernel/events/walks/$file" <"$TOP/tests/walks/module.c"
	done
	add_base_unwinders
	edit kernel/events/Makefile '$a obj-y += walks/'
	edit kernel/events/core.c '/^#include "internal.h"/a #include "walks/hook.h"'
	edit kernel/events/core.c '/^static .* perf_event_overflow_sample\(/,/^\{/ s/^\{/&\n\twalks_write_reference(event, regs);/'
}

build_with_modules() {
	configure "$1"
	kbuild "$1" "${IMAGE##*/}" modules
	kbuild "$1" headers_install INSTALL_HDR_PATH="$2"
	mkdir "$2/modules"
	cp "$1"/kernel/events/walks/*.ko "$2/modules"
	cp "$1/$IMAGE" "$2/image"
	cp "$1/vmlinux" "$2/vmlinux"
	echo "$KARCH" >"$2/arch"
}

# walks_kernel FLAVOUR [FUNCTION...]: print the directory of a kernel of SIDE or the series, with the
# changes that the functions make. All share one source tree, so each builds on the last.
walks_kernel() (
	ref=refs/edited/walks
	commit=$(edited "${SIDE:-series}" add_walks "${@:2}")
	lock "$ref"
	cache_git update-ref "$ref" "$commit"
	cd /
	use_flavour "$1"
	use_source "commit:$ref"
	key=$({
		echo "$SRC_ID ${KBUILD_ARGS[*]}"
		"$COMPILER" --version
		declare -f build_with_modules
		cat "${FRAGMENTS[@]}" "$TOP/scripts/lib/kbuild.sh"
	} | digest)
	cached "kernel-$1" "$key" step "Building the $1 kernel" build_with_modules "$OUT/$1"
)

# walks_programs KERNEL DIR: build the guest's programs there.
walks_programs() {
	local bits dir=$TOP/tests/walks
	mkdir -p "$2"
	cp "$1"/modules/*.ko "$2"
	harness_program "$2/check" "$1" "$dir"/{check,bpf,judge,symbols}.c -fno-omit-frame-pointer
	for bits in 32 64; do
		gcc -m$bits -O2 -Wall -Werror -static -nostdlib -ffreestanding -fno-pie -no-pie -fno-stack-protector \
			-fno-omit-frame-pointer -mgeneral-regs-only -isystem "$1/include" "$dir/shapes.c" -o "$2/shapes$bits"
	done
}

# arm64_program KERNEL OUTPUT
arm64_program() (
	use_source base
	use_arch arm64
	"${CROSS}gcc" -O2 -Wall -Werror -static -D_GNU_SOURCE -isystem "$1/include" -I"$TOP/selftests" \
		-I"$SRC/tools/testing/selftests/perf_events" "$TOP/tests/walks/arm64.c" \
		"$TOP"/selftests/record_{event,reader}.c -o "$2"
)
