#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each callchain, BPF stack and stack dump equals a plain walk of the same sample, with both of
# x86's unwinders, under KASAN. Faults that are planted in the walks are caught. arm64's
# user callchains are those that the base gives.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../walks/kernel.sh
. "$TOP/tests/walks/kernel.sh"
# shellcheck source=../walks/faults.sh
. "$TOP/tests/walks/faults.sh"

# QEMU's default processor has no SMAP.
need_packages guest x86_64
mkdir "$SCRATCH/bin"
printf '#!/bin/sh\nexec "%s" -cpu qemu64,+smap,+smep "$@"\n' "$(command -v qemu-system-x86_64)" |
	install /dev/stdin "$SCRATCH/bin/qemu-system-x86_64"

# boot KERNEL COMMAND [OPTION...]
boot() {
	local programs=$SCRATCH/${1##*/}
	[ -d "$programs" ] || walks_programs "$1" "$programs"
	PATH=$SCRATCH/bin:$PATH "$TOP/scripts/guest/guest.sh" --icount --timeout 3600 --append tsc=reliable \
		--add "$programs" "${@:3}" "$1" "$2"
}

# It is the compiler that decides to realign a frame in this way.
has_drap_frames() {
	local kernel function
	kernel=$(walks_kernel "$1")
	for function in walks_hop_drap walks_hop_hit_drap; do
		objdump --disassemble="$function" "$kernel/vmlinux" | grep -E 'pushq? +-0x8\(%r1[03]\)'
	done
}

# new_warnings LOG. The base warns if a walk meets a half-written entry of the function-graph
# tracer, and where its unwinder gets lost; the reference then says the same.
new_warnings() {
	sed -n 's/^reference: /WARNING: /p' "$1" >"$SCRATCH/expected"
	grep -E "$KERNEL_WARNING" "$1" | grep -vxFf "$SCRATCH/expected" |
		grep -vE 'cut here|fgraph\.c.* ftrace_graph_ret_addr' || :
}

run_cases() {
	local kernel
	kernel=$(walks_kernel "$1")
	boot "$kernel" 'check; true' --allow-warn --log "$SCRATCH/log" | tee "$SCRATCH/$1"
	grep -q '^1\.\.' "$SCRATCH/$1"
	same '' "$(new_warnings "$SCRATCH/log")"
}

# is_caught FAULT CASE PATTERN
is_caught() {
	local kernel
	kernel=$(walks_kernel walks-orc plant_faults)
	fails_with "$3" boot "$kernel" "check $2" --append "walks_fault=$1"
}

run_arm64() {
	local kernel
	kernel=$("$TOP/scripts/build/kernel.sh" arm64 "${SIDE:-series}")
	arm64_program "$kernel" "$SCRATCH/check"
	"$TOP/scripts/guest/guest.sh" --add "$SCRATCH/check" "$kernel" 'check; true' | tee "$SCRATCH/arm64"
	grep -q '^# Totals:' "$SCRATCH/arm64"
}

for flavour in walks-fp walks-orc; do
	touch "$SCRATCH/$flavour"
	check "$flavour: two hops have realigned frames" has_drap_frames $flavour
	check "$flavour: the cases run to their end with no warning that the base does not give" run_cases $flavour
	check_tap $flavour "$SCRATCH/$flavour"
	grep '^# compared in ' "$SCRATCH/$flavour" || :
done

while read -r fault case pattern; do
	check "the planted fault '$fault' fails $case" is_caught "$fault" "$case" "$pattern"
done <<<"$PLANTED_FAULTS"

touch "$SCRATCH/arm64"
check 'arm64: the cases run to their end without a kernel warning' run_arm64
check_tap arm64 "$SCRATCH/arm64"
finish
