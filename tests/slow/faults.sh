#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each regression case of record_faults fails on the base, and passes both with
# the fixes alone and with the whole series.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/harness.sh
. "$TOP/tests/lib/harness.sh"

# What the base gets right and a fix could break. All other cases are regressions.
guards=(
	'full_stack.alone.*' 'full_stack.dwarf.*' 'small_ring.*.exact_fit_arrives'
	'large_raw.alone.arrives' 'large_raw.fixed_fields.arrives'
	'group.sibling_closed' 'group.leader_closed' 'group.read_record_at_exit'
	'group_lost.read' 'group_lost.sample' 'no_aux_buffer.is_empty'
	# The x86_64 flavour zeroes the kernel's stack, which hides this fault.
	'bpf_addr.*'
)

side=${SIDE:-series}
bundle=$("$TOP/scripts/selftests.sh" x86_64 "${TESTS_SIDE:-$side}")

# boot NAME KERNEL [OPTION...]: leave record_faults' TAP output in $SCRATCH/NAME.
boot() {
	"$TOP/scripts/guest.sh" --smp 2 --add "$bundle" "${@:3}" "$2" 'record_faults; true' >"$SCRATCH/$1"
	grep -q '^# Totals:' "$SCRATCH/$1"
}

base=$("$TOP/scripts/kernel.sh" x86_64 base)
fixes=$("$TOP/scripts/kernel.sh" x86_64 fixes)
series=$("$TOP/scripts/kernel.sh" test "$side")
check 'the cases run to their end on the base' boot base "$base" --allow-warn
check 'the cases run on the fixes without a kernel warning' boot fixes "$fixes"
check 'the cases run on the series without a kernel warning' boot series "$series"

names_faults() {
	"$TOP/scripts/guest.sh" --add "$bundle" "$base" 'run --no-warn; echo status $?' >"$SCRATCH/run"
	grep -A 1 '^FAULT  A deep callchain' "$SCRATCH/run" | grep ' deep_callchain\.'
	grep -x 'status 1' "$SCRATCH/run"
}
check "run --no-warn names the base's faults, and leaves it without a warning" names_faults

mapfile -t cases < <(cases_in "$SCRATCH/series")
check 'there are cases' test "${#cases[@]}" -gt "${#guards[@]}"
for case in "${cases[@]}"; do
	on_base=fails
	for guard in "${guards[@]}"; do
		# shellcheck disable=SC2053 # a glob
		[[ $case != $guard ]] || on_base=passes
	done
	check "$case $on_base on the base, passes with the fixes and the series" \
		same "$on_base passes passes" "$(outcomes "$case" "$SCRATCH"/{base,fixes,series})"
done
finish
