# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage, in the guest: write.sh
#
# Run each line of "writers" in out/NAME, which gets the recordings r*, "status" and "errors".
# shellcheck disable=SC2034 # the table uses them
S='-m 64 --no-bpf-event' W="$S -e syscalls:sys_enter_write --filter count==7"
export HOME=/tmp

# A PMU of memory events that is the CPU clock, a NUMA node, a kernel of one page, and schedstat.
mock() {
	local pid
	export SYSFS_PATH=/tmp/sys PROCFS_PATH=/proc
	mkdir -p /tmp/proc /tmp/sys/bus/event_source/devices/ibs_op /tmp/sys/devices/system/node/node0
	cd /tmp/sys || exit
	ln -s /sys/kernel /sys/fs .
	ln -s /sys/devices/system/cpu devices/system
	ln -s /sys/bus/event_source/devices/* bus/event_source/devices
	echo 1 >bus/event_source/devices/ibs_op/type
	echo 0 >devices/system/node/online
	echo 0-1 >devices/system/node/node0/cpulist
	printf 'Node 0 %s: 1024 kB\n' MemTotal MemFree >devices/system/node/node0/meminfo

	mount -t proc proc /tmp/proc
	mount -t tmpfs tmpfs /proc
	cd /proc || exit
	pid=$(sh -c 'echo $$')
	seq "$pid" $((pid + 400)) | sed 's|^|/tmp/proc/|' | xargs sh -c 'ln -s "$@" /tmp/proc/[a-z]* .' -
	rm -f kallsyms kcore modules schedstat sys
	mkdir -p sys/kernel
	ln -s /tmp/proc/sys/kernel/perf_* /tmp/proc/sys/kernel/kptr_restrict sys/kernel
	cp /work/kcore .
	: >modules
	printf 'ffffffff8100%s\n' '0000 T _text' '0000 T _stext' '1000 T _etext' >kallsyms
	printf '%s\n' 'version 17' 'timestamp 1' 'cpu0 1 0 1 1 1 1 1 1 1' 'cpu1 1 0 1 1 1 1 1 1 1' >schedstat
}

run() {
	timeout -s KILL 60 perf "$@" -- sh -c "$work" 2>errors </dev/null
	echo $? >status
}

grep -v '^#' /work/writers | while read -r name output readers command; do
	[ "$name" != mock ] || { mock; continue; }
	mkdir "/work/out/$name"
	cd "/work/out/$name" || exit
	writes='dd if=/dev/zero of=/dev/null bs=7 count=100 2>/dev/null'
	case "$output $command " in
	file*'--switch-output '*) signal="kill -USR2 \$PPID; until [ -e r.* ]; do sleep 0.1; done" ;;
	*'--switch-output '*) signal="kill -USR2 \$PPID; sleep 1" ;;
	*) signal=: ;;
	esac
	work="$writes; $signal; $writes; echo text"
	eval "set -- $command"
	case $output in
	file) run "$@" -o r >/dev/null ;;
	pipe) run "$@" -o - | cat >r ;;
	saved) run "$@" -o - >r ;;
	append) run "$@" -o - >>r ;;
	fifo) mkfifo fifo && run "$@" -o fifo >/dev/null && rm fifo ;;
	esac
	# A writer that has gone wrong can say so without end.
	head -n 20 errors >../errors && mv ../errors .
	[ "$readers" != refused ] || rm -rf r ./-
done
