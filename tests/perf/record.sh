# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage, in the guest: record.sh
#
# Make each kind of recording in each container, as out/KIND.CONTAINER.
set -e
cd out
work='dd if=/dev/zero of=/dev/null bs=1M count=8 2>/dev/null; sleep 0.01; ls / | cat >/dev/null; perf version >/dev/null'

# record NAME TOOL OPTION...: with "perf TOOL record", or "perf record" if TOOL is "-".
record() {
	local name=$1 tool=${2#-}
	shift 2
	echo "$name"
	case $name in
	*stream) set -- "$@" -o - ;;
	*) set -- "$@" -o "$name" ;;
	esac
	# shellcheck disable=SC2086 # it may be empty
	perf $tool record -q -N --no-bpf-event -m 256 "$@" sh -c "$work" >../output </dev/null
	case $name in *stream) mv ../output "$name" ;; esac
}

while read -r kind tool options; do
	# shellcheck disable=SC2086 # a list of options
	set -- $options
	record "$kind.file" "$tool" "$@"
	record "$kind.zfile" "$tool" "$@" -z
	record "$kind.stream" "$tool" "$@"
	record "$kind.zstream" "$tool" "$@" -z
	record "$kind.dir" "$tool" "$@" --threads
done <<'END'
profile - -g -e cpu-clock -F 200 --switch-events --namespaces --all-cgroups -k monotonic
dwarf - --call-graph dwarf,512 -e page-faults -c 64
memory - -d -W --phys-data --sample-cpu -e {page-faults,minor-faults}:S -c 64
mixed - -e cpu-clock/freq=200/ -e page-faults/period=64,time=0/ -e syscalls:sys_enter_write
sched - -a -e sched:sched_switch,sched:sched_waking,sched:sched_wakeup,sched:sched_stat_runtime -e irq:softirq_entry,irq:softirq_exit,irq:softirq_raise
syscalls - -e raw_syscalls:sys_enter,raw_syscalls:sys_exit
kmem - -e kmem:kmalloc,kmem:kfree,kmem:mm_page_alloc,kmem:mm_page_free -c 32 --sample-cpu
lock - -a -g -e lock:contention_begin,lock:contention_end
END

perf stat record -e task-clock,page-faults -o stat.file true 2>/dev/null
perf stat record -e task-clock,page-faults -o - true 2>/dev/null | cat >stat.stream
