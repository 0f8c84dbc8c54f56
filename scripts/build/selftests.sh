#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: selftests.sh [ARCH [SIDE]]
#
# Build SIDE's perf_events selftests and benchmark as static programs, and print
# a directory that holds them, their `run` script, its table and the series' version. Without
# arguments, as `make selftests [ARCH=x86_64]` calls it, that directory is under build/.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

[ $# -le 2 ] || die "usage: selftests.sh [ARCH [SIDE]]"
side=${2:-${SIDE:-series}} tests=tools/testing/selftests
use_arch "${1:-${ARCH:-x86_64}}"
need_packages kernel "$KARCH"
use_source "$side"
[ -f "$SRC/$tests/perf_events/record_reader.c" ] || die "the side '$side' lacks the record selftests"

build() {
	local dir=$OUT/selftests-$KARCH
	make -C "$SRC" O="$dir" -j"$JOBS" ARCH="$KARCH" CROSS_COMPILE="$CROSS" headers
	make -C "$SRC/$tests/perf_events" -j"$JOBS" OUTPUT="$1" ARCH="$KARCH" CC="${CROSS}gcc" \
		KHDR_INCLUDES="-isystem $dir/usr/include" USERLDFLAGS='-static -s'
	rm -f "$1"/record_*.o
}

# The table changes more often than the programs, which need not be built again for it.
assemble() {
	# First, as a side that builds a program of this name keeps its own.
	install -m 755 "$TOP/scripts/selftests/record_faults.sh" "$1/record_faults"
	cp "$programs"/* "$TOP"/scripts/selftests/*.awk "$TOP/configs/faults" "$TOP/VERSION" "$1"
	install -m 755 "$TOP/scripts/selftests/run.sh" "$1/run"
}

awk -f "$TOP/scripts/selftests/table.awk" "$TOP/configs/faults" >/dev/null
key=$({
	cache_git ls-tree "$SRC_ID" include/uapi $tests/{perf_events,lib.mk,kselftest.h,kselftest_harness.h}
	echo "$BASE_SHA256"
	"${CROSS}gcc" --version
	cat "$0"
} | digest)
programs=$(cached "selftests-$KARCH" "$key" step "Building the selftests ($KARCH)" build)
key=$(cat - "$TOP"/scripts/selftests/* "$TOP/configs/faults" "$TOP/VERSION" <<<"$key" | digest)
bundle=$(cached "bundle-$KARCH" "$key" assemble)

if [ $# -eq 0 ]; then
	name=perf-selftests-$KARCH
	mkdir -p "$BUILD"
	rm -rf "${BUILD:?}/$name"
	cp -R "$bundle" "$BUILD/$name"
	tar -C "$BUILD" -czf "$BUILD/$name.tar.gz" "$name"
	say "Copy build/$name.tar.gz to a machine, unpack it, and start $name/run there."
	bundle=$BUILD/$name
fi
printf '%s\n' "$bundle"
