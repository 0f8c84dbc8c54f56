# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage, in the guest: cross-read.sh old|new
#
# Record many formats with one perf. The programs "old" and "new" must then give the
# same script and report, and a copy made by the new perf inject the same script. So must
# a live pipe, and the file that the new perf inject makes of it.
recorder=$1 count=0

same_output() {
	old "$@" >old.txt 2>errors && new "$@" >new.txt 2>errors && diff old.txt new.txt >errors &&
		grep -q '^[^#]' new.txt
}

# agree FIELDS OPTION...
agree() {
	local fields=$1
	shift
	"$recorder" record -q -N --no-bpf-event -o data "$@" -- dd if=/dev/zero of=/dev/null bs=1M count=40 2>errors &&
		same_output report -i data --stdio &&
		same_output script -i data -F "$fields" &&
		new inject -i data -o copy 2>errors &&
		old script -i copy -F "$fields" 2>errors | diff new.txt - >errors &&
		new inject -i data 2>errors | new script -i - -F "$fields" 2>errors | diff new.txt - >errors || return
	# The old perf writes the attrs of such a stream last, so that no perf reads it.
	[ "$recorder $1" != 'old --overwrite' ] || return 0
	"$recorder" record -q -N --no-bpf-event -o - "$@" -- dd if=/dev/zero of=/dev/null bs=1M count=40 2>errors |
		tee stream | new script -F "$fields" >new.txt 2>errors && grep -q . new.txt &&
		new inject -b -i stream -o copy 2>errors &&
		old script -i copy -F "$fields" 2>errors | diff new.txt - >errors
}

while read -r fields options; do
	count=$((count + 1))
	# shellcheck disable=SC2086 # a list of options
	if agree "tid,time,event,ip,$fields" $options </dev/null; then
		echo "ok $count - $options"
	else
		head -n 10 errors
		echo "not ok $count - $options"
	fi
done <<'END'
period,sym,dso -e cpu-clock
cpu -a -e cpu-clock
sym,dso -g -e cpu-clock
sym,uregs --call-graph dwarf,1024 -e page-faults -c 8
addr,data_src,weight,phys_addr -d -W --phys-data -e page-faults -c 8
data_page_size,code_page_size --data-page-size --code-page-size -e page-faults -c 8
iregs --intr-regs=ax,sp,ip -e page-faults -c 8
period -e {page-faults,minor-faults,context-switches}:S -c 8
trace -e syscalls:sys_enter_read
period,sym -e page-faults/period=8/ -e cpu-clock/call-graph=fp/ -e syscalls:sys_enter_write
period --switch-events --namespaces --all-cgroups -k monotonic -e cpu-clock
period --overwrite -e page-faults -c 8
period -z -e page-faults -c 8
END
