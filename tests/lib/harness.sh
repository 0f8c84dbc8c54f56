# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Guest programs of our own that use the selftests' harness and reader, and their output.

# harness_program OUTPUT KERNEL SOURCE [FLAG...]: build for x86-64, with KERNEL's UAPI headers.
harness_program() (
	use_source base
	gcc -O2 -Wall -Werror -static -D_GNU_SOURCE -isystem "$2/include" -I"$SRC/tools/testing/selftests/perf_events" \
		-I"$TOP/selftests" "${@:3}" "$TOP"/selftests/record_{event,model,reader,sysctl,warning,workload}.c -o "$1"
)

# outcomes CASE TAP...: "passes", "fails" or "skips", for each log of the harness.
outcomes() {
	awk -v c="$1" '/^ok / && $3 == c { print /# SKIP/ ? "skips" : "passes" }
		/^not ok / && $4 == c { print "fails" }' "${@:2}" | xargs
}

# cases_in TAP
cases_in() { sed -nE 's/^(not )?ok [0-9]+ ([^ ]+).*/\2/p' "$1"; }

# parts_of_record_faults: the programs that it runs, one a line.
parts_of_record_faults() { sed -n "s/^programs='\(.*\)'$/\1/p" "$TOP/scripts/selftests/record_faults.sh" | tr ' ' '\n'; }

# stress_held TAP: each case of record_stress ran all its rounds. It may then skip, as a busy
# host can keep even parallel CPUs on one core.
stress_held() {
	same 3 "$(grep -cE '^ok [0-9]+ (shared_ring|side_band)\.[a-z_]+( # SKIP .* at the same time)?$' "$1")"
}

# profiler_program OUTPUT: build the profiler that keeps the sysctl from being restored.
profiler_program() { gcc -O2 -Wall -Werror -static "$TOP/tests/bundle/profiler.c" -o "$1"; }

# For a guest's command: `step NAME COMMAND...` leaves the output and the status in out/NAME.
# shellcheck disable=SC2016,SC2034 # the guest expands it
GUEST_STEP='step() { name=$1; shift; "$@" >out/$name 2>&1; echo "status $?" >>out/$name; }'

# For a guest's command, before the selftests. No case mounts a hierarchy or lowers a sysctl itself,
# and cgroup2 gives perf no cgroup to watch until a controller is enabled.
# shellcheck disable=SC2034
GUEST_FOR_ALL_CASES='mkdir /sys/fs/cgroup/perf_event && mount -t cgroup -o perf_event none /sys/fs/cgroup/perf_event
	echo 1 >/proc/sys/kernel/perf_event_paranoid'

# says STEP PATTERN...: that step's output, in $SCRATCH/out, has a line for each pattern.
says() {
	local pattern
	for pattern in "${@:2}"; do
		grep -qE "$pattern" "$SCRATCH/out/$1" || die "expected '$pattern' in:" "$(<"$SCRATCH/out/$1")"
	done
}

# never_says STEP PATTERN
never_says() { same '' "$(grep -E "$2" "$SCRATCH/out/$1" 2>&1)"; }
