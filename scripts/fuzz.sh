#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: fuzz.sh [SECONDS]
#
# Fuzz the perf tool's sample parser, synthesizer and payload printers with
# libFuzzer and ASan, on one core, for 20 minutes by default. The corpus and
# any failing input are kept in build/fuzz.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${1:-1200} work=$BUILD/fuzz
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "'$seconds' is not a number of seconds"
need_packages fuzz
use_source "${SIDE:-series}"
perf=$("$TOP/scripts/perf.sh" "${SIDE:-series}")

# Only the code under test is instrumented. It comes first, so it wins over its
# copy in perf's libraries, which supply the rest.
build() {
	cd "$SRC/tools/perf"
	clang -g -O1 -std=gnu11 -fsanitize=fuzzer,address -fno-strict-aliasing -D_GNU_SOURCE \
		-I. -Iutil -Iutil/include -Iarch/x86/include -I../include -I../include/uapi \
		-I../arch/x86/include -I../arch/x86/include/uapi -I../lib -I../lib/perf/include \
		-DHAVE_LIBTRACEEVENT -I/usr/include/traceevent -o "$work/sample" \
		"$TOP/scripts/fuzz/sample.c" util/{sample-parse,sample-write,synth-payload}.c \
		-Wl,--allow-multiple-definition,--start-group "${perf%/perf}"/lib/*.a -Wl,--end-group \
		-lelf -ltraceevent -lz -lzstd -lm
}

mkdir -p "$work/corpus"
step "Building the fuzzer" build
step "Fuzzing" nice "$work/sample" -max_total_time="$seconds" -max_len=1024 -timeout=20 \
	-use_value_profile=1 -artifact_prefix="$work/" "$work/corpus"
grep '^Done [1-9][0-9]* runs' "$BUILD/logs/fuzzing.log" || die "the fuzzer ran no input"
