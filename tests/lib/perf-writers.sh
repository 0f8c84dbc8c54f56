# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The readers of tests/perf/writers. Each takes a recording, and prints what must not depend
# on its container. PERF is a perf with its libraries.

perf() { timeout 120 "$PERF" "$@"; }

# has REGEX: copy the input, which must match.
has() { awk -v regex="$1" '$0 ~ regex { found = 1 } { print } END { exit !found }'; }

read_writes() {
	perf script -i "$1" -F trace:comm,event,trace | sed -n /sys_enter_write/p
	perf report -i "$1" --stdio -q -F sample,comm | sed '/^$/d'
	perf buildid-list -i "$1" >/dev/null
	PYTHONPATH=${PERF%/*} /usr/bin/python3 "$TOP/tests/perf/module.py" "$1" | awk '$1 != $4 { exit 1 }'
}

read_stat() {
	perf stat report -i "$1" 2>&1 | grep -v 'Performance counter' | has '[1-9].* page-faults'
	perf report -i "$1" --header-only | awk '/^# (compressed|reference time)/ { found = 1 } END { exit found }'
}

read_sched() { perf sched -i "$1" latency | has ' dd:'; }
read_schedstat() { perf sched stats report -i "$1" | has '^CPU: 1'; }
read_kmem() { perf kmem -i "$1" --slab stat | has 'bytes requested: [1-9]'; }
read_lock() { perf lock -i "$1" report 2>&1 | has 'acquired' && perf lock -i "$1" info -t 2>&1 | has 'Thread ID'; }
read_kwork() { perf kwork -k softirq report -i "$1" | has '[(]s[)][A-Z]+:'; }
read_trace() { perf trace -i "$1" 2>&1 | has 'dd/[0-9]+ +write[(].* = 7$'; }
read_timechart() { perf timechart -i "$1" -o chart -f && has 'ms[)]<' <chart; }

read_mem() {
	perf c2c report -i "$1" --stats | has 'Total records *: *[1-9]'
	perf mem report -i "$1" -D | has '^[0-9]'
	perf mem report -i "$1" --stdio >/dev/null
}

# readable NAME READERS: they take each recording of NAME, and perf inject's copies of it alike.
readable() {
	local status recording copy
	cd "$RECORDINGS/$1" || return
	export HOME=$PWD PERF_CONFIG=/dev/null DEBUGINFOD_URLS=
	cat errors
	status=$(<status)
	if [ "$2" = refused ]; then
		((status > 0 && (status < 124 || status > 160)))
		grep -qE "Use '-o -'|not available in pipe mode|Failed to copy kcore" errors
		return
	fi
	same 0 "$status"
	for recording in r*; do
		"read_$2" "$recording" >direct
		cat direct >>all
		rm -rf file
		perf inject -i "$recording" -o file
		perf inject -i "$recording" -o - >stream
		for copy in file stream; do
			"read_$2" "$copy" | diff direct -
		done
	done
	[ "$2" != writes ] || same 200 "$(grep -cE 'count(=|: 0x0*)7\b' all)"
}
