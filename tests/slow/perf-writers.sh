#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each line of tests/perf/writers, run in a guest, gives a recording that its readers take,
# or is refused with a message.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/perf-writers.sh
. "$TOP/tests/lib/perf-writers.sh"

need_archive
writer=$("$TOP/scripts/build/perf.sh" "${SIDE:-series}")
PERF=$("$TOP/scripts/build/perf-full.sh" "${SIDE:-series}")
kernel=$("$TOP/scripts/build/kernel.sh" x86_64 base)
RECORDINGS=$SCRATCH/recordings

# A core file with one page at the start of the kernel's text.
perl -e 'print pack("a16 SSL QQQ LS6 LLQ6 \@8192", "\177ELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0,
	1, 7, 4096, 0xffffffff81000000, 0, 4096, 4096, 4096)' >"$SCRATCH/kcore"

check 'the guest runs the writers' "$TOP/scripts/guest/guest.sh" --smp 2 --timeout 3600 --out "$RECORDINGS" \
	--add "$writer" --add "$SCRATCH/kcore" --add "$TOP/tests/perf/writers" --add "$TOP/tests/perf/write.sh" \
	"$kernel" 'sh write.sh'
while read -r name _ readers _; do
	check "$name" readable "$name" "$readers"
done < <(grep -vE '^(#|mock$)' "$TOP/tests/perf/writers")

# By the clock of --icount, a switch takes less than the 10 ms that a file's name resolves.
# shellcheck disable=SC2016 # the guest expands it
check 'files that are switched quickly keep apart' "$TOP/scripts/guest/guest.sh" --icount --add "$writer" "$kernel" '
	perf record -e page-faults:u --no-bpf-event --switch-output=1B -o r sleep 0.1 2>errors &&
	dumps=$(grep -c Dump errors) && [ "$dumps" -gt 1 ] && [ "$(ls r.* | wc -l)" = "$dumps" ]'
finish
