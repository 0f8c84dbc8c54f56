#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The record selftests on the series, on two CPUs, and how they treat a user's machine.
# tests/slow/faults.sh runs them on the base.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/harness.sh
. "$TOP/tests/lib/harness.sh"

need_packages json
side=${SIDE:-series}
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "$side")
series=$("$TOP/scripts/build/kernel.sh" test "$side")
profiler_program "$SCRATCH/profiler"
guest() { "$TOP/scripts/guest/guest.sh" --add "$bundle" --add "$SCRATCH/profiler" "$@"; }

run_series() {
	guest --smp 2 "$series" "$GUEST_FOR_ALL_CASES
		PERF_OFFLINE_CPU=1 run --tap --sysctl && grep -x 0-1 /sys/devices/system/cpu/online" |
		tee "$SCRATCH/tap"
}
check 'the selftests end well on the series, without a kernel warning' run_series
check_tap selftests "$SCRATCH/tap"

# QEMU has no PMU for x86, and tests/parallel.sh has the races. Any other skip would hide a case that never ran.
in_turns='SKIP needs two CPUs that run at the same time'
only_hardware_skips() { same '' "$(grep '^ok .*# SKIP' "$SCRATCH/tap" | grep -ve 'SKIP no PMU offers' -e "$in_turns")"; }
check 'only the cases that need a PMU or a race are skipped' only_hardware_skips
check 'no race passes on CPUs that take turns' same 3 "$(grep -c "$in_turns" "$SCRATCH/tap")"

# The guest has no PMU with AUX data to ask, and two cases and two programs open nothing but dummy events.
refusal_fails() {
	local dir=$SCRATCH/refusing
	use_source "$side"
	cp -R "$bundle" "$dir"
	find "$dir" -name 'record_*' ! -name record_faults -delete
	gcc -O2 -Wall -Werror -c "$TOP/tests/bundle/refuser.c" -o "$SCRATCH/refuser.o"
	make -C "$SRC/tools/testing/selftests/perf_events" -j"$JOBS" OUTPUT="$dir" \
		KHDR_INCLUDES="-isystem $series/include" USERLDFLAGS="-static -s -Wl,--wrap=syscall $SCRATCH/refuser.o"
	"$TOP/scripts/guest/guest.sh" --smp 2 --add "$dir" --out "$SCRATCH/out" "$series" \
		"$GUEST_FOR_ALL_CASES; PERF_OFFLINE_CPU=1 run --json --sysctl >out/refused; true"
	same "$(cases_in "$SCRATCH/tap")" "$(jq -r '.cases[].name' "$SCRATCH/out/refused")"
	same '' "$(jq -r '.cases[] | select(.why != "no PMU offers AUX data in samples") |
		select(.name | test("^after_lost.*side_band$") | not) | select(.program | test("listeners|loss") | not) |
		select(.outcome != "failed" or (.log | test("Invalid argument") | not)) | .name' "$SCRATCH/out/refused")"
}
check 'each case fails if the kernel refuses its valid attr' refusal_fails

# shellcheck disable=SC2016 # the guest expands it
as_a_user=$GUEST_STEP'
	sysctl=/proc/sys/kernel/perf_event_max_stack
	mkdir /etc; echo "user:x:1000:1000::/:/bin/sh" >/etc/passwd; chmod -R a+rX /work /etc; chmod a+rx / /bin
	export PERF_SWEEP_SETUPS=5 PERF_STRESS_SECONDS=1
	echo 99 >$sysctl

	# A plain file in its place shows any write, even one that is undone.
	echo 99 >/tmp/sysctl; touch -t 200001010000 /tmp/sysctl; mount --bind /tmp/sysctl $sysctl
	PERF_CHANGE_SYSCTL=1 run --json >out/json
	step alone record_faults -f deep_callchain -f large_max_stack -f huge_max_stack
	step written date -r /tmp/sysctl +%Y
	umount $sysctl

	step root run --all --no-warn --sysctl
	step sysctl cat $sysctl
	step probes cat /sys/kernel/tracing/dynamic_events
	export PERF_CHANGE_SYSCTL=1
	step unprivileged su user -c "/work/record_faults -f deep_callchain -f raw_padding -f no_aux_buffer"

	setsid record_faults -f deep_callchain >/dev/null 2>&1 &
	until [ $(cat $sysctl) != 99 ]; do :; done
	kill -9 $(ps -o pid,sid | awk -v s=$! "\$2 == s { print \$1 }")
	for i in $(seq 50); do [ $(cat $sysctl) = 99 ] || sleep 0.1; done
	step killed cat $sysctl

	profiler /tmp/started &
	step profiled run --all --no-warn --sysctl
	kill $!

	step bench record_bench format/ip read/single hit/counting

	echo 1 >/proc/sys/kernel/panic_on_warn
	step panic run'
check 'the steps run' guest --timeout 600 --out "$SCRATCH/out" "$series" "$as_a_user"

report() { jq -r "$1" "$SCRATCH/out/json"; }

table_fits_the_cases() {
	same "$(cases_in "$SCRATCH/tap")" "$(report '.cases[].name')"
	same '' "$(report '.cases[] | select(.row == null) | .name + " is in no row of configs/faults"')"
	same '' "$(report '(.fixes + .other_checks)[].untested | strings | select(test("record_\\w+ has no case"))')"
	same "$(cd "$bundle" && printf '%s\n' record_* | grep -vx record_bench | sort)" \
		"$({ report '[.cases[].program] | unique[]'; parts_of_record_faults; } | sort)"
}

none_failed() { same '' "$(report '.cases[] | select(.outcome == "failed") | .name, .log')"; }

names_the_machine() {
	[[ $(report .kernel.release) == "$BASE_VERSION"* && $(report '.cpu["model name"]') == QEMU* ]]
	same 'true 0 0' "$(report '(.pmus | has("software")), (.pmu_features_exercised | length), .status' | xargs)"
}

# Under emulation, any row may be noisy.
bench_is_honest() {
	local status=0
	! grep -q ': swamped by noise' "$SCRATCH/out/bench" || status=2
	says bench "^# kernel: Linux $BASE_VERSION" '^# cpu: QEMU' "^status $status$"
	same 3 "$(grep -cE '^[a-z/]+(: swamped by noise| +[0-9.]+ \+- )' "$SCRATCH/out/bench")"
}

check 'every case belongs to a row of configs/faults, and every glob there has a case' table_fits_the_cases
check 'no case fails on one CPU' none_failed
check 'the report names the kernel, the CPU and the PMUs' names_the_machine
check 'by default, neither run nor record_faults writes the sysctl' says written '^2000$'
check 'and the fixes whose cases need that are not cleared' same 'not testable here' \
	"$(report '[.fixes[] | select(.name | test("^(restarted-clock|stopped-clock|unbounded-walk)$")).verdict] | unique[]')"
check 'record_faults says how to get the cases that do' says alone 'SKIP .*needs PERF_CHANGE_SYSCTL=1' '^status 0$'
check 'run finds no fault' says root '^No fault found' '^  deep-callchain +not affected$' '^status 0$' \
	"^This bundle is from version $(<"$TOP/VERSION") "
check 'no probe or user event is left behind' same 'status 0' "$(cat "$SCRATCH/out/probes")"
check 'the sysctl is restored' says sysctl '^99$'
check 'the sysctl is restored when the tests are killed' says killed '^99$'
check 'run says so if a profiler keeps the sysctl from being restored' says profiled \
	'^error: SYSCTL NOT RESTORED' 'sysctl kernel.perf_event_max_stack=99$' 'an earlier test could not restore' '^status 3$'
check 'and does not take that for a fault' never_says profiled '^FAULT|  affected|^No fault|make apply'
check 'without root, cases skip with a reason' says unprivileged \
	'SKIP cannot set kernel.perf_event_max_stack: Perm' 'SKIP needs root' '^ok .*no_aux_buffer.is_empty$' '^status 0$'
check 'record_bench names the machine, and gives a time or says why not' bench_is_honest
check 'run refuses to risk a panic_on_warn' says panic 'use --no-warn' '^status 2$'
finish
