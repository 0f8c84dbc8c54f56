#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The bundle's `record_faults`: the programs below as one, with the options of each.
# The report files their cases under this name, so a case can move between them.

programs='record_shared record_stack_dump record_callchain record_ring record_bpf_handler record_group record_nested'
dir=$(dirname "$0")

while getopts :dhlF:f:V:v:t:T:r: option; do
	case $option in
	l) for program in $programs; do "$dir/$program" -l; done; exit ;;
	h | : | \?) exec "$dir/${programs%% *}" "$@" ;;
	*) ;;
	esac
done

for program in $programs; do
	"$dir/$program" "$@"
	echo "# end of $program"
done 2>&1 | {
	# An interrupted case may still have to say that it could not restore a sysctl.
	trap '' HUP INT TERM
	LC_ALL=C awk -v programs="$programs" -f "$dir/merge.awk"
}
