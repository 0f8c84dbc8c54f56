# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The seeded comparison with the base: see docs/behaviour.md.

COMPARE=$SCRATCH/compare

# start_comparison SEEDS: set FIRST, LAST, BASE_KERNEL and OTHER_KERNEL, and build the program.
# $SEEDS goes before the argument.
start_comparison() {
	local seeds=${SEEDS:-$1} number='([1-9][0-9]{0,8})'
	[[ $seeds =~ ^$number(-$number)?$ ]] || die "SEEDS must be a number or a range such as 1-100, not '$seeds'"
	FIRST=${BASH_REMATCH[1]} LAST=${BASH_REMATCH[3]:-${BASH_REMATCH[1]}}
	[ "$FIRST" -le "$LAST" ] || die "the range SEEDS=$seeds is empty"

	BASE_KERNEL=${BASE_KERNEL:-$("$TOP/scripts/build/kernel.sh" x86_64 base)}
	OTHER_KERNEL=${OTHER_KERNEL:-$("$TOP/scripts/build/kernel.sh" test "${SIDE:-series}")}
	[ -d "$BASE_KERNEL/include" ] || die "'$BASE_KERNEL' is no directory from kernel.sh"
	gcc -O2 -Wall -Werror -static -D_GNU_SOURCE -isystem "$BASE_KERNEL/include" "$TOP"/tests/compare/*.c -o "$COMPARE"
	# shellcheck disable=SC2016 # Markdown's backquotes
	sed -nE 's/^\| `([a-z-]+)`[^|]*\|.*\|.*\|.*\|$/\1/p' "$TOP/docs/behaviour.md" >"$SCRATCH/rows"
}

# take_facts NAME KERNEL: run the seeds, into $SCRATCH/NAME/facts.
take_facts() {
	"$TOP/scripts/guest/guest.sh" --icount --smp 2 --timeout $((600 + LAST - FIRST)) --add "$COMPARE" --out "$SCRATCH/$1" \
		--append "norandmaps tsc=reliable sysctl.kernel.sched_rt_runtime_us=-1" "$2" "compare run $FIRST $LAST >out/facts"
}

# judge BASE_FACTS OTHER_FACTS [ROWS]
judge() { awk -v first="$FIRST" -v last="$LAST" -f "$TOP/tests/compare/judge.awk" "${3:-$SCRATCH/rows}" "$1" "$2"; }

# agree_alone KERNEL SEED...: each does, in guests of its own. A rare script meets
# the kernel's housekeeping at a switch, whereas a change of behaviour repeats.
agree_alone() {
	local FIRST LAST
	for FIRST in "${@:2}"; do
		LAST=$FIRST
		take_facts alone/base "$BASE_KERNEL" && take_facts alone/other "$1" &&
			judge "$SCRATCH"/alone/{base,other}/facts >/dev/null || return
	done
}

# agrees NAME KERNEL: it does as the base did. The verdict stays in $SCRATCH/NAME/verdict.
agrees() {
	local verdict=$SCRATCH/$1/verdict seeds
	take_facts "$@"
	! judge "$SCRATCH/base/facts" "$SCRATCH/$1/facts" >"$verdict" || return 0

	mapfile -t seeds < <(awk '$1 == "differs" { print $2 }' "$verdict" | sort -nu)
	if [ "$FIRST" = "$LAST" ]; then
		"$COMPARE" show "$FIRST"
	elif [ ${#seeds[@]} -le $((1 + (LAST - FIRST) / 500)) ] && ! grep -q ^error: "$verdict" && agree_alone "$2" "${seeds[@]}"; then
		echo "agreed only alone: ${seeds[*]}" >>"$verdict"
		return
	fi
	awk '$1 == "error:" || $1 == "differs" && ++shown[$2] <= 4' "$verdict" | sed -n 1,40p
	[ ${#seeds[@]} -gt 0 ] || return 1
	die "these seeds differ: ${seeds[*]}" "to run one alone and see its script: SEEDS=${seeds[0]} tests/compare.sh"
}

# report NAME: say how much was compared, and how many facts each row explained.
report() { [ ! -f "$SCRATCH/$1/verdict" ] || sed -nE 's/^(compared|explained|agreed) /# &/p' "$SCRATCH/$1/verdict" | sort; }

rules_name_rows() {
	local rules
	rules=$("$COMPARE" rules)
	[ -n "$rules" ]
	same '' "$(grep -vxFf "$SCRATCH/rows" <<<"$rules")"
}

# Each kind of event was read, and has counted and sampled if the guest can make it.
covers_everything() {
	local facts=$SCRATCH/base/facts name
	has() { grep -qE "^[0-9]+ s[0-9]+\.$1" "$facts" || die "no fact matches $1"; }

	for name in $("$COMPARE" sources); do
		has "e.\.$name\.read-size [1-9]"
		[[ $name != @(major-faults|alignment-faults|emulation-faults|dummy|bpf-output) ]] || continue
		has "e.\.$name\.count [1-9]"
		has "e.\.$name\.samples\.t. [1-9]"
	done
	for name in prctl close $(sed -nE 's/^#define PERF_EVENT_IOC_([A-Z_]+).*/\1/p' "$BASE_KERNEL/include/linux/perf_event.h"); do
		has "$name [0-9]"
	done
	for name in lost lost-in-records throttles signals side-band 'reads\.t.' 'sampled-count\.t.'; do
		has "e.*\.$name [1-9]"
	done
	# A cgroup that has no perf_event, or a tracepoint that is not there.
	same '' "$(grep -E '\.open -2 ' "$facts")"
	has 'traps\.t[2-9] [1-9]'
	# Only after a swap of contexts does a child have the original event.
	has 'e.*\.from-original\.t[2-9] [1-9]'
}
