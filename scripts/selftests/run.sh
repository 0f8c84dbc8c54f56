#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The `run` script of the selftest bundle. It needs only a shell and tools that BusyBox has.

usage() {
	cat <<-END
		usage: run [--tap | --json] [--all] [--no-warn] [--sysctl] [--long]

		Test the running kernel's perf records, and end with the faults that it has,
		worst first, and the command that mends them. Without root, some cases are skipped.

		  --tap      print each program's own TAP output instead of a summary
		  --json     print a report for machines, with the kernel, the CPU and the PMUs
		  --all      also list the cases that failed, and end with a line for each fix
		  --no-warn  leave out the cases that make a kernel without the fixes WARN
		  --sysctl   also run the cases that change a kernel.perf_event_* sysctl
		  --long     sweep 10000 setups instead of 200

		The exit status is 0 if no case failed, 1 if one did, 2 if none was started,
		3 if the sysctl could not be restored, and 4 if all cases were skipped.
	END
}

refuse() {
	echo "$1" >&2
	exit 2
}

export LC_ALL=C PERF_CHANGE_SYSCTL=0
format=text no_warn='' all=''
for option; do
	case $option in
	--tap | --json)
		[ "$format" = text ] || [ "--$format" = "$option" ] || refuse "choose one of --tap and --json"
		format=${option#--}
		;;
	--all) all=1 ;;
	--no-warn) no_warn=1 ;;
	--sysctl) PERF_CHANGE_SYSCTL=1 ;;
	--long) export PERF_SWEEP_SETUPS=10000 ;;
	-h | --help) usage; exit ;;
	*) usage >&2; exit 2 ;;
	esac
done
cd "$(dirname "$0")" || exit 2
table=$(awk -f table.awk faults) || exit 2
series=$(awk '{ sub(/\r$/, ""); print $1; exit }' VERSION) || exit 2

# A warning could stop such a machine.
for setting in panic_on_warn warn_limit; do
	if [ -z "$no_warn" ] && grep -qsvx 0 /proc/sys/kernel/$setting; then
		refuse "kernel.$setting is set, and some cases can WARN: use --no-warn"
	fi
done

# query ARGUMENT...: awk on the table.
query() { printf '%s\n' "$table" | awk -F '\t' "$@"; }

# The lines "machine SECTION KEY VALUE". None of them tells one machine from its like.
describe_machine() {
	printf 'machine\tkernel\t%s\t%s\n' name "$(uname -s)" release "$(uname -r)" version "$(uname -v)" \
		arch "$(uname -m)" tainted "$(cat /proc/sys/kernel/tainted)" \
		perf_event_paranoid "$(cat /proc/sys/kernel/perf_event_paranoid)" \
		perf_event_max_stack "$(cat /proc/sys/kernel/perf_event_max_stack)"
	printf 'machine\trun\t%s\t%s\n' options "$*" uid "$(id -u)" cpus "$(nproc)"
	awk -F '[ \t]*: *' -v OFS='\t' '
		/^processor/ { count++ }
		$1 == "flags" && / hypervisor( |$)/ { $1 = "hypervisor"; $2 = "yes" }
		$1 ~ /^(vendor_id|cpu|cpu family|cpu model|model|model name|Model Name|stepping|microcode)$/ ||
		$1 ~ /^(CPU (implementer|part|variant|revision)|revision|machine|uarch|hypervisor)$/ {
			if (!seen[$1]++) print "machine", "cpu", $1, $2
		}
		END { print "machine", "cpu", "count", count }' /proc/cpuinfo
	for pmu in /sys/bus/event_source/devices/*; do
		[ ! -e "$pmu" ] || printf 'machine\tpmus\t%s\t%s\n' "${pmu##*/}" "$(cat "$pmu/caps/pmu_name" 2>/dev/null)"
	done
}

# shellcheck disable=SC2016 # awk's fields
run_programs() {
	for program in $(query '$1 == "case" && !seen[$3]++ { print $3 }' | sort); do
		omit=''
		[ -z "$no_warn" ] || omit=$(query -v p="$program" '$1 == "case" && $3 == p && $6 != "" { print "-F", $6 }')
		echo "# $program: start"
		# shellcheck disable=SC2086 # a list of options
		"./$program" $omit 2>&1
		echo "# $program: exit status $?"
	done
}

# The sysctls that a profiler can pin, as NAME=VALUE.
callchain_limits() { (cd /proc/sys/kernel && grep . perf_event_max_stack perf_event_max_contexts_per_stack | tr : =); }
rate_sysctl=/proc/sys/kernel/perf_event_max_sample_rate
limits=$(callchain_limits) rate=$(cat $rate_sysctl) interrupted=''
[ $PERF_CHANGE_SYSCTL = 0 ] || trap 'interrupted=1' HUP INT TERM

{
	printf '%s\n' "$table"
	describe_machine "$@"
	run_programs
} | awk -v format="$format" -v no_warn="$no_warn" -v all="$all" -v series="$series" -f verdicts.awk -f report.awk
status=$?

# The kernel does this by itself when a PMU's interrupts take long, whoever samples.
[ "$(cat $rate_sysctl)" = "$rate" ] ||
	echo "note: kernel.perf_event_max_sample_rate went from $rate to $(cat $rate_sysctl): see dmesg" >&2
[ $PERF_CHANGE_SYSCTL = 1 ] || exit $status

# An interrupted case puts the value back from another session, which can take a while.
tries=${interrupted:+20}
until [ "$(callchain_limits)" = "$limits" ]; do
	if [ $((tries -= 1)) -lt 0 ]; then
		echo "error: SYSCTL NOT RESTORED: kernel.$(callchain_limits | grep -vxF "$limits")" >&2
		echo "  stop all profilers and run: sysctl kernel.$(echo "$limits" | grep -vxF "$(callchain_limits)")" >&2
		exit 3
	fi
	sleep 1
done
exit $status
