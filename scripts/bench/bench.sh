#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [FLAVOURS='x86_64 distro arm64'] [SIDE=series] [ROWS='format/ 0x107 stack/ call/'] bench.sh
#
# Compare SIDE with the base: the time of a record on this processor, the guest instructions of
# record_bench's rows, both again for records with stacks, what perf record does to a workload,
# and, for the first x86-64 flavour, the cost of calls and memory. ROWS asks for some of the rows
# that are counted, and for no time. build/bench/ gets the tables and the raw figures.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

[ $# -eq 0 ] || die "usage: [FLAVOURS=...] [SIDE=...] [ROWS=...] bench.sh"
read -ra flavours <<<"${FLAVOURS:-x86_64 distro arm64}"
[[ ${ROWS:-} != *[^[:alnum:]/\ -]* ]] || die "ROWS takes prefixes of rows, and masks" "for example: ROWS='format/ 0x107'"
side=${SIDE:-series} scripts=$TOP/scripts results=$BUILD/bench figures=$SCRATCH/figures

record_rows=() stack_rows=() cost_rows=() cost_flavour=''
for row in ${ROWS:-}; do
	case ${row%%/*} in
	call | sleeps | memory) cost_rows+=("$row") ;;
	stack) stack_rows+=("$row") ;;
	*) record_rows+=("$row") ;;
	esac
done

# wanted [ROW...]: ROWS has some rows of this kind, or asks for everything.
wanted() { [[ $# -gt 0 || ! ${record_rows[*]}${stack_rows[*]}${cost_rows[*]} ]]; }

# measure FLAVOUR SIDE: print "ROW VALUE BYTES" lines.
measure() {
	local kernel bundle
	kernel=$("$scripts/build/kernel.sh" "$1" "$2")
	bundle=$("$scripts/build/selftests.sh" "$(<"$kernel/arch")" "$side")
	say "==> Measuring the $1 kernel ($2)"
	"$scripts/guest/guest.sh" --icount --timeout 1800 --add "$bundle/record_bench" "$kernel" \
		"record_bench -i ${record_rows[*]}" >"$SCRATCH/output" || die "the benchmark failed" "$(tail "$SCRATCH/output")"
	! grep ': skipped' "$SCRATCH/output" >&2 || die "the $1 kernel lacks something that the benchmark needs"
	grep -v '^#' "$SCRATCH/output"
	[ -n "${ROWS:-}" ] || "$scripts/bench/bench-size.sh" "$1" "$2"
}

for flavour in "${flavours[@]}"; do
	use_flavour "$flavour"
	[[ $cost_flavour || $KARCH != x86_64 ]] || cost_flavour=$flavour
done
[[ $cost_flavour || ! ${cost_rows[*]} ]] || die "${cost_rows[*]} needs an x86-64 kernel among FLAVOURS"
for flavour in "${flavours[@]}"; do
	wanted "${record_rows[@]}" || break
	measure "$flavour" base | sed "s/^/$flavour base /"
	measure "$flavour" "$side" | sed "s/^/$flavour series /"
done >"$figures"

for flavour in "${flavours[@]}"; do
	use_flavour "$flavour"
	wanted "${stack_rows[@]}" || break
	[[ ${stack_rows[*]} || $KARCH == x86_64 || $KARCH == arm64 ]] || continue
	old=$("$scripts/build/kernel.sh" "$flavour" base)
	new=$("$scripts/build/kernel.sh" "$flavour" "$side")
	"$scripts/bench/bench-stacks.sh" "$old" "$new" "${stack_rows[@]}" | sed "s/^/$flavour /" >>"$SCRATCH/stacks"
done

if [[ $cost_flavour ]] && wanted "${cost_rows[@]}"; then
	old=$("$scripts/build/kernel.sh" "$cost_flavour" base)
	new=$("$scripts/build/kernel.sh" "$cost_flavour" "$side")
	"$scripts/bench/bench-costs.sh" "$old" "$new" "${cost_rows[@]}" >"$SCRATCH/costs"
fi

for flavour in "${flavours[@]}"; do
	use_flavour "$flavour"
	[[ -z ${ROWS:-} && $KARCH == x86_64 ]] || continue
	"$scripts/bench/bench-record.sh" "$flavour" base "$side" | sed "s/^/$flavour /" >>"$SCRATCH/slowdowns"
	"$scripts/bench/bench-time.sh" "$flavour" base "$side" | sed "s/^/$flavour /" >>"$SCRATCH/times"
done

rm -rf "$results"
mkdir -p "$results"
cp "$figures" "$results/figures.txt"
if [ -e "$SCRATCH/times" ]; then
	cp "$SCRATCH/times" "$results/times.txt"
	{
		echo "TSC ticks per record, on this $(sed -n '/^model name/{s/.*: //p; q}' /proc/cpuinfo):"
		echo
		grep -v ' stack/' "$SCRATCH/times" | awk -f "$scripts/bench/time-table.awk"
	} | tee "$results/times.md"
	printf '\nTSC ticks per hit with stacks, by the number of user frames:\n\n'
	grep ' stack/' "$SCRATCH/times" | awk -f "$scripts/bench/time-table.awk" | tee "$results/stack-times.md"
	"$scripts/bench/bench-chart.sh" <(awk '{ print $1, "base", $2, $4; print $1, "series", $2, $5 }' "$SCRATCH/times") \
		'TSC ticks' >"$results/times.svg"
	printf '\nGuest instructions:\n\n'
fi
if wanted "${record_rows[@]}"; then
	"$scripts/bench/bench-table.sh" "$figures" | tee "$results/table.md"
fi
if [ -e "$SCRATCH/stacks" ]; then
	cp "$SCRATCH/stacks" "$results/stacks.txt"
	printf '\nGuest instructions per hit with stacks, by the number of user frames:\n\n'
	awk -f "$scripts/bench/stacks-table.awk" "$SCRATCH/stacks" | tee "$results/stacks.md"
fi
if [ -e "$SCRATCH/slowdowns" ]; then
	echo
	awk 'BEGIN {
		print "Slowdown under perf record, emulated:\n"
		print "| Kernel | Workload | Tracepoints | base | series |\n|:--|:--|:--|--:|--:|"
	} { printf "| %s | %s | `%s` | %.2f | %.2f |\n", $1, $2, $3, $4, $5 }' "$SCRATCH/slowdowns" | tee "$results/slowdowns.md"
fi
if [ -e "$SCRATCH/costs" ]; then
	cp "$SCRATCH/costs" "$results/costs.txt"
	printf '\nGuest instructions and sleeps for each call, and bytes for each CPU, on %s:\n\n' "$cost_flavour"
	# A row that costs too much is marked here, and fails tests/slow/costs.sh.
	"$scripts/bench/costs-table.sh" "$SCRATCH/costs" | tee "$results/costs.md" || [ $? -eq 2 ]
fi
if grep -q ' format/' "$figures"; then
	"$scripts/bench/bench-chart.sh" "$figures" >"$results/chart.svg"
fi
say "The results are in build/bench/."
