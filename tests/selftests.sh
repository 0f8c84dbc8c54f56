#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The record selftests on the series, on two CPUs, and how they treat a user's machine.
# tests/slow/faults.sh runs them on the base.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

side=${SIDE:-series}
bundle=$("$TOP/scripts/selftests.sh" x86_64 "${TESTS_SIDE:-$side}")
series=$("$TOP/scripts/kernel.sh" test "$side")
guest() { "$TOP/scripts/guest.sh" --add "$bundle" "$@"; }

run_series() { guest --smp 2 "$series" 'run --tap' | tee "$SCRATCH/tap"; }
check 'the selftests end well on the series, without a kernel warning' run_series
check_tap selftests "$SCRATCH/tap"

# QEMU has no PMU for x86. Any other skip would hide a case that never ran.
only_hardware_skips() { same '' "$(grep '^ok .*# SKIP' "$SCRATCH/tap" | grep -vE 'cycles\.|branches\.|aux_area\.')"; }
check 'only the cases that need a PMU are skipped' only_hardware_skips

# One boot; each step's output goes to a file of its name.
# shellcheck disable=SC2016 # the guest expands it
as_a_user='
	sysctl=/proc/sys/kernel/perf_event_max_stack
	step() { name=$1; shift; "$@" >out/$name 2>&1; echo "status $?" >>out/$name; }
	mkdir /etc; echo "user:x:1000:1000::/:/bin/sh" >/etc/passwd; chmod -R a+rX /work /etc; chmod a+rx / /bin
	echo 99 >$sysctl
	step root run --no-warn
	step sysctl cat $sysctl
	step unprivileged su user -c "/work/record_faults -f deep_callchain -f raw_padding -f no_aux_buffer"

	setsid record_faults -f deep_callchain >/dev/null 2>&1 &
	until [ $(cat $sysctl) != 99 ]; do :; done
	kill -9 $(ps -o pid,sid | awk -v s=$! "\$2 == s { print \$1 }")
	for i in $(seq 50); do [ $(cat $sysctl) = 99 ] || sleep 0.1; done
	step killed cat $sysctl

	echo 1 >/proc/sys/kernel/panic_on_warn
	step panic run'
check 'the steps run' guest --timeout 300 --out "$SCRATCH/out" "$series" "$as_a_user"

# says STEP PATTERN...: the step's output has a line for each pattern.
says() {
	local pattern
	for pattern in "${@:2}"; do
		grep -qE "$pattern" "$SCRATCH/out/$1" || die "expected '$pattern' in:" "$(<"$SCRATCH/out/$1")"
	done
}
check 'run finds no fault' says root '^No fault found' '^status 0$'
check 'the sysctl is restored' says sysctl '^99$'
check 'the sysctl is restored when the tests are killed' says killed '^99$'
check 'without root, cases skip with a reason' says unprivileged \
	'SKIP cannot set kernel.perf_event_max_stack' 'SKIP needs root' '^ok .*no_aux_buffer.is_empty$' '^status 0$'
check 'run refuses to risk a panic_on_warn' says panic 'use --no-warn' '^status 2$'
finish
