#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The `run` script of the selftest bundle. It needs only a POSIX shell and awk.

usage() {
	cat <<-END
		usage: run [--tap] [--no-warn] [--long]

		Test the running kernel's perf records, and list the faults that it has.
		As root, all cases run; otherwise some are skipped. The exit status is 0 if
		no case failed, 1 if one did, and 4 if all were skipped.

		  --tap      print each program's own TAP output instead of a summary
		  --no-warn  leave out the cases that make a kernel without the fixes WARN
		  --long     sweep 10000 setups instead of 200
	END
}

tap='' omit=''
for option; do
	case $option in
	--tap) tap=1 ;;
	--no-warn) omit='-F stack_top -F huge_max_stack -F aux_area' ;;
	--long) export PERF_SWEEP_SETUPS=10000 ;;
	-h | --help) usage; exit ;;
	*) usage >&2; exit 2 ;;
	esac
done
cd "$(dirname "$0")" || exit 2

# A warning would stop such a machine.
if [ -z "$omit" ] && grep -qsvx 0 /proc/sys/kernel/panic_on_warn; then
	echo "kernel.panic_on_warn is set, and some cases can WARN: use --no-warn" >&2
	exit 2
fi

for program in record_faults record_sweep record_pmu; do
	# shellcheck disable=SC2086 # a list of options
	"./$program" $omit 2>&1
	echo "# $program: exit status $?"
done | awk -v tap="$tap" -v kernel="$(uname -srm)" '
function fault(fixture) {
	if (fixture ~ /^shared_/) return "Events on one software counter get fields from each other"
	if (fixture == "full_stack") return "A large user stack dump overflows header.size"
	if (fixture == "empty_stack") return "An empty user stack dump shifts the fields after it"
	if (fixture == "stack_top") return "A stack dump at the top of the address space misaligns the ring"
	if (fixture == "deep_callchain") return "A deep callchain overflows header.size"
	if (fixture == "large_max_stack") return "A large kernel.perf_event_max_stack loses frames"
	if (fixture == "huge_max_stack") return "A huge kernel.perf_event_max_stack makes the allocator warn"
	if (fixture == "small_ring") return "A record about as large as its ring overwrites itself, or silences the ring"
	if (fixture == "after_lost") return "A LOST record changes the record after it"
	if (fixture == "large_raw") return "Large BPF output overflows header.size"
	if (fixture == "raw_padding") return "The padding of raw data holds old bytes of the ring"
	if (fixture == "deferred_callchain") return "A deferred callchain that does not fit is not cut to keep its cookie"
	if (fixture == "nested_callchain") return "BPF output replaces the callchain of the sample that ran the program"
	if (fixture == "bpf_addr") return "BPF reads an uninitialised ctx->addr"
	if (fixture == "group") return "A change of group gives records of the wrong size"
	if (fixture == "group_lost") return "A group read gives the wrong lost counts"
	if (fixture ~ /aux/) return "PERF_SAMPLE_AUX gives an unsound record or a warning"
	if (fixture == "sweep") return "A random setup gives a wrong record"
	if (fixture == "accounting") return "Samples read and samples lost do not add up"
	return "Samples of a PMU are wrong"
}
BEGIN { if (!tap) print "Testing the perf records of " kernel }
tap { print; fflush() }
/^ok .* # SKIP/ { skipped++; reason = $0; sub(/.* # SKIP /, "", reason); skips[reason]++; next }
/^ok / { passed++ }
/^not ok / {
	failed++; failed_here++
	split($4, name, "."); text = fault(name[1])
	if (!(text in cases)) order[++faults] = text
	cases[text] = cases[text] "\n         " $4
}
/^# record_[a-z]*: exit status / {
	if ($5 != 0 && !failed_here) { broken++; print "error: " $2 " did not run to its end" }
	failed_here = 0
}
END {
	if (!tap) {
		for (i = 1; i <= faults; i++) print "FAULT  " order[i] cases[order[i]]
		for (reason in skips) print "SKIP   " reason " (" skips[reason] ")"
		if (passed && !failed && !broken) print "No fault found."
		if (failed) print "For the details of a case: ./record_faults -r NAME, or ./run --tap"
	}
	printf "%s%d passed, %d failed, %d skipped\n", tap ? "# " : "", passed, failed + broken, skipped
	exit failed || broken ? 1 : passed ? 0 : 4
}'
