#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: perf-full.sh [SIDE]
#
# Build a perf with the libraries that distributions give it, and print its path. The Python
# module is beside it. It is not optimized, and has no BPF skeletons: with those, it would
# load a program even to read a recording.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

side=${1:-series}
need_packages perf perf-full
use_source "$side"

options=(WERROR=1 DEBUG=1 'EXTRA_CFLAGS=-O0 -g0' PYTHON=/usr/bin/python3 LIBPERL=1 CORESIGHT=1
	NO_JEVENTS=1 BUILD_BPF_SKEL=0 NO_LIBLLVM=1 NO_CAPSTONE=1 NO_LIBDEBUGINFOD=1 NO_JVMTI=1 NO_SDT=1
	NO_RUST=1 NO_SHELLCHECK=1)

build() {
	local feature module
	# Debian 12 has the library of the CTF writer, but not its headers.
	if ! gcc -E -x c - <<<'#include <babeltrace2-ctf-writer/writer.h>' &>/dev/null; then
		export C_INCLUDE_PATH
		C_INCLUDE_PATH=$(debian_binary trixie amd64 libbabeltrace2-dev)/usr/include
	fi
	mkdir -p "$OUT/perf-full"
	module=$OUT/perf-full/python/perf$(/usr/bin/python3-config --extension-suffix)
	make -C "$SRC/tools/perf" -f Makefile.perf O="$OUT/perf-full" -j"$JOBS" CC="ccache gcc" "${options[@]}" \
		"$OUT/perf-full/perf" "$module"
	cp "$OUT/perf-full/perf" "$module" "$1"
	# A library that is not found only gives a warning.
	for feature in babeltrace2-ctf-writer bpf libdw-dwarf-unwind libopencsd libperl libpfm4 libpython libslang \
		libtraceevent lzma zstd; do
		"$1/perf" check feature "$feature"
	done
}

key=$({
	cache_git ls-tree "$SRC_ID" tools/{arch,build,include,lib,perf,scripts}
	echo "$BASE_SHA256"
	gcc --version
	cat "$0"
} | digest)
dir=$(cached "perf-full-$(basename "${SRC%/linux}")" "$key" step "Building the full perf ($side)" build)
echo "$dir/perf"
