#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: bench-stacks.sh OLD NEW [PREFIX...]
#
# The guest instructions that a hit with stacks costs, on two kernels (directories from kernel.sh).
# Prints "ROW OLD NEW" for the rows that start with a PREFIX, or for all.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

[ $# -ge 2 ] || die "usage: bench-stacks.sh OLD NEW [PREFIX...]"
for kernel in "$1" "$2"; do
	[ -f "$kernel/arch" ] || die "'$kernel' is not a directory from scripts/build/kernel.sh"
done
prefixes=${*:3}
[[ $prefixes != *[^[:alnum:]/\ -]* ]] || die "'$prefixes' are not prefixes of rows"
use_arch "$(<"$1/arch")"
[[ $KARCH == x86_64 || $KARCH == arm64 ]] || die "the stack/ rows are for x86_64 and arm64"
need_packages kernel "$KARCH"
"${CROSS}gcc" -O2 -Wall -Werror -static -pthread -D_GNU_SOURCE -isystem "$1/include" \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-strict-aliasing \
	-o "$SCRATCH/stacks" "$TOP"/scripts/bench/stacks/*.c

for side in 1 2; do
	say "==> Measuring stacks on the $([ $side = 1 ] && echo old || echo new) kernel"
	"$TOP/scripts/guest/guest.sh" --icount --append 'tsc=reliable norandmaps' --timeout 1800 \
		--add "$SCRATCH/stacks" "${!side}" "stacks $prefixes" >"$SCRATCH/$side" ||
		die "the benchmark failed" "$(tail -n 5 "$SCRATCH/$side")"
	for prefix in $prefixes; do
		grep -q "^$prefix" "$SCRATCH/$side" || die "no row starts with '$prefix'" "docs/stacks.md lists them"
	done
done
paste "$SCRATCH"/{1,2} | awk '$1 != $3 || NF != 4 { exit 1 } { print $1, $2, $4 }' || die "the kernels gave different rows"
