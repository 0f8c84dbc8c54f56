# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Guest programs of our own that use the selftests' harness and reader.

# harness_program OUTPUT KERNEL SOURCE [FLAG...]: build for x86-64, with KERNEL's UAPI headers.
harness_program() (
	use_source base
	gcc -O2 -Wall -Werror -static -D_GNU_SOURCE -isystem "$2/include" -I"$SRC/tools/testing/selftests" \
		-I"$TOP/selftests" "${@:3}" "$TOP"/selftests/record_{event,model,reader,sysctl,workload}.c -o "$1"
)

# outcomes CASE TAP...: "passes", "fails" or "skips", for each log of the harness.
outcomes() {
	awk -v c="$1" '/^ok / && $3 == c { print /# SKIP/ ? "skips" : "passes" }
		/^not ok / && $4 == c { print "fails" }' "${@:2}" | xargs
}

# cases_in TAP
cases_in() { sed -nE 's/^(not )?ok [0-9]+ ([^ ]+).*/\2/p' "$1"; }
