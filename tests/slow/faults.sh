#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each case does on the base what configs/faults says, and passes both with the fixes
# alone and with the whole series. And what the bundle tells of kernels without the fixes.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/harness.sh
. "$TOP/tests/lib/harness.sh"
# shellcheck source=../lib/edit.sh
. "$TOP/tests/lib/edit.sh"
# shellcheck source=../lib/ledger.sh
. "$TOP/tests/lib/ledger.sh"

need_packages json
side=${SIDE:-series}
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "$side")
base=$("$TOP/scripts/build/kernel.sh" test base)
fixes=$("$TOP/scripts/build/kernel.sh" test fixes)
series=$("$TOP/scripts/build/kernel.sh" test "$side")

guest() { "$TOP/scripts/guest/guest.sh" --smp 2 --add "$bundle" --out "$SCRATCH/out" "$@"; }
report() { jq -r "${@:2}" "$SCRATCH/out/$1"; }

# boot NAME KERNEL [OPTION...]: leave the report of all cases in $SCRATCH/out/NAME.
boot() {
	guest "${@:3}" "$2" "$GUEST_FOR_ALL_CASES; PERF_OFFLINE_CPU=1 run --json --sysctl >out/$1; true"
	same '[]' "$(report "$1" .errors)"
}

check 'the cases run to their end on the base' boot base "$base" --allow-warn
check 'the cases run on the fixes without a kernel warning' boot fixes "$fixes"
check 'the cases run on the series without a kernel warning' boot series "$series"

# "PROGRAM/CASE KIND" and the outcome on each kernel, for the cases that need no PMU.
results=$(cd "$SCRATCH/out" && jq -rs '[.[].cases] | transpose[] | select(.[0].program != "record_pmu") |
	[.[0].program + "/" + .[0].name, .[0].kind, .[].outcome] | join(" ")' base fixes series)
check 'there are cases that show a fault' test "$(grep -c ' fault ' <<<"$results")" -gt 0
while read -r case kind outcomes; do
	after=passed
	case $kind in
	fault) on_base=failed ;;
	# These guests run their CPUs in turns, so a race may or may not show, and cannot pass.
	parallel) on_base=${outcomes%% *} after=skipped ;;
	*) on_base=passed ;;
	esac
	# The base's period overshoots if the host holds the guest up at the wrong moment.
	[[ $case != */large_hits.* ]] || on_base=${outcomes%% *}
	check "$case $on_base on the base, $after with the fixes and the series" same "$on_base $after $after" "$outcomes"
done <<<"$results"

# The fixtures with a case that blamed itself for a warning are those that the table flags.
warns_where_flagged() {
	same "$(awk -f "$bundle/table.awk" "$bundle/faults" |
		awk -F '\t' '$1 == "case" && $3 != "record_pmu" && $6 != "" { print $6 }' | sort -u)" \
		"$(report base '.cases[] | select(.log // "" | test("the kernel warned")) | .name | split(".")[0]' | sort -u)"
}
check 'only the cases that can WARN say that the kernel warned' warns_where_flagged

# The base zeroes its stack variables, which hides this fault. Here those of core.c start as
# 0xfe bytes. guests.sh runs the same cases on the series with all files built so.
# shellcheck disable=SC2016 # $a is sed's
poison_core() { edit kernel/events/Makefile '$a CFLAGS_core.o += -ftrivial-auto-var-init=pattern'; }
shows_bpf_addr() {
	local kernel
	kernel=$(edited_kernel x86_64 base poison_core)
	guest "$kernel" "$GUEST_STEP; step bpf_addr record_faults -f bpf_addr"
	says bpf_addr '^not ok [0-9]+ bpf_addr.is_zero_if_unknown' "addr_bits \($(printf %u 0xfefefefefefefefe)\)" \
		'^ok [0-9]+ bpf_addr.is_kept_if_known$'
}
check 'bpf_addr fails on the base once its stack variables are not zeroed' shows_bpf_addr

check 'run --no-warn leaves the base without a warning' guest "$base" "$GUEST_STEP; step quiet run --no-warn"
check "and names its faults" says quiet '^  critical +shared-sample ' '^  high +full-stack ' \
	'^  make apply KERNEL=/path/to/linux FIX=shared-sample,.*,full-stack,' '^status 1$'

# untested REMEDY: the faults that the report lists under it.
untested() { awk -v heading="  $1:" '!/^      / { under = $0 == heading; next } under' "$SCRATCH/out/quiet"; }
names_the_untested() {
	[[ $(untested 'run without --no-warn') == *stack-top!* && $(untested 'run with --sysctl') == *large-max-stack* ]]
	never_says quiet 'mips-sample|power-imc|s390-pid'
}
check 'and those of x86 that it did not test' names_the_untested

disturb() {
	harness_program "$SCRATCH/bystander" "$base" "$TOP/tests/bundle/bystander.c"
	profiler_program "$SCRATCH/profiler"
	# shellcheck disable=SC2016 # the guest expands it
	guest --allow-warn --add "$SCRATCH/bystander" --add "$SCRATCH/profiler" "$base" "$GUEST_STEP"'
		step bystander bystander
		export PERF_CHANGE_SYSCTL=1
		step first record_faults -f huge_max_stack
		step again record_faults -f huge_max_stack

		profiler /tmp/started &
		setsid run --sysctl >out/interrupted 2>&1 &
		until [ -e /tmp/started ]; do sleep 0.1; done
		kill -TERM -$!
		wait $!
		echo "status $?" >>out/interrupted'
}
check 'the cases run beside other programs' disturb
check "another program's warning fails no case" says bystander 'ignoring 1 warning' '^ok 1 ' '^status 0$'
check "a case's own warning is quoted" says first 'the kernel warned: WARNING: .*mm/page_alloc' '^status 1$'
check 'a warning that is spent does not pass for a fix' says again '^ok 1 .*SKIP the warning comes once per boot'
check 'an interrupted run still says that the sysctl is not restored' says interrupted \
	'^error: SYSCTL NOT RESTORED' '^status 3$'

# debian_kernel SUITE METAPACKAGE: print the path of its image.
debian_kernel() {
	local meta image
	meta=$(debian_binary "$1" amd64 "$2")
	image=$(debian_binary "$1" amd64 "$(dpkg-deb -f "$meta"/*.deb Depends | cut -d' ' -f1)")
	printf '%s\n' "$image"/boot/vmlinuz-*
}

# verdicts_of REPORT ROW...
verdicts_of() {
	local row
	for row in "${@:2}"; do
		report "$1" "(.fixes + .other_checks)[] | select(.name == \"$row\").verdict"
	done | paste -sd '|'
}

# Linux 6.1 refuses PERF_SAMPLE_READ with inherit, and has a fault that the base has not.
old_kernel() {
	local image
	image=$(debian_kernel bookworm linux-image-cloud-amd64)
	boot old "$image" --allow-warn
	same '' "$(report old '.cases[] | select(.log // "" | test("Invalid argument")) | .name')"
	same 'the kernel lacks inherit with PERF_SAMPLE_READ' \
		"$(report old '.cases[] | select(.name == "group_lost.sample_of_child") | .why')"
	same 'affected|not affected|affected' "$(verdicts_of old inherited-lost shared-sample read-at-exit)"
}

# Linux 6.12 throttles no groups, so only the cases that need --sysctl show the clocks' faults.
clears_no_fault() {
	local image left_out name
	image=$(debian_kernel bookworm-security linux-image-6.12-cloud-amd64)
	guest --timeout 1200 "$image" 'run --json --no-warn >out/careful; run --json --no-warn --sysctl >out/thorough; true'
	same '' "$(report thorough '.cases[] | select(.log // "" | test("Invalid argument")) | .name')"
	same 'not testable here|not testable here' "$(verdicts_of careful restarted-clock stopped-clock)"
	same 'affected|affected' "$(verdicts_of thorough restarted-clock stopped-clock)"

	# Only the faults that 6.12 lacks are cleared, and those that its configuration may hide.
	left_out=$(use_base 6.12 && faults_left_out)
	for name in careful thorough; do
		# shellcheck disable=SC2016 # jq's variable
		same '' "$(report "$name" '[.cases[] | select(.kind == "fault" or .kind == "parallel").row] as $sure |
			.fixes[] | select(.verdict == "not affected").name | select(IN($sure[]))' | grep -vxF "$left_out")"
	done
}

check_debian() { if can_install; then check "$@"; else skip "$1" "it needs Debian's archive"; fi; }
check_debian "on Debian's Linux 6.1, a feature that it lacks is no fault, and an older fault has its own line" old_kernel
check_debian "on Debian's Linux 6.12, no fault that it has is called not affected" clears_no_fault
finish
