#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The stress of rings on two CPUs that run at the same time: it stalls the base,
# and passes for ten minutes on the series. KCSAN finds no race between the writers.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/harness.sh
. "$TOP/tests/lib/harness.sh"

side=${SIDE:-series}
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "$side")

# boot FLAVOUR SIDE COMMAND [OPTION...]
boot() {
	local kernel
	kernel=$("$TOP/scripts/build/kernel.sh" "$1" "$2")
	"$TOP/scripts/guest/guest.sh" --smp 2 --parallel --timeout 1800 --add "$bundle" "${@:4}" "$kernel" "$3"
}

# stress FLAVOUR SIDE SECONDS [BEFORE AFTER OPTION...]: the three cases, between two commands.
stress() {
	boot "$1" "$2" "${4:-true} && PERF_STRESS_SECONDS=$3 record_stress && ${5:-true}" "${@:6}" |
		tee "$SCRATCH/tap"
	stress_held "$SCRATCH/tap"
}

stalls() { fails_with 'has it stalled' boot x86_64 base "PERF_STRESS_SECONDS=300 record_stress -t $1"; }

# The kernel has races that are not ours, so only a ring's code counts, on both sides.
RING_CODE='(__)?(perf_(output|ring|record|cursor|event_output)|write_|memcpy_common)[a-z_]*(\.[a-z0-9.]+)?'
race_free() {
	stress kcsan "$side" 20 'mount -t debugfs none /sys/kernel/debug && echo on >/sys/kernel/debug/kcsan' \
		'cat /sys/kernel/debug/kcsan' --allow-warn --log "$SCRATCH/log"
	grep -E '^setup_watchpoints: [1-9]' "$SCRATCH/tap"
	same '' "$(grep -E "$KERNEL_WARNING" "$SCRATCH/log" | grep -v 'BUG: KCSAN:')"
	same '' "$(grep -E -A 40 "BUG: KCSAN: data-race in $RING_CODE / $RING_CODE$" "$SCRATCH/log")"
}

check 'children that are redirected to one ring stall it on the base' stalls redirected_children
check 'children that exit on another CPU stall it on the base' stalls exiting_children
check 'a minute passes with the fixes' stress x86_64 fixes 20
check 'ten minutes pass with the series' stress test "$side" 200
check 'a minute passes under KCSAN and lockdep, with no race between writers' race_free
finish
