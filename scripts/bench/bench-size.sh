#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: bench-size.sh FLAVOUR SIDE
#
# Print, as rows of the benchmark, the bytes of code in kernel/events,
# sizeof(struct perf_sample_data), and the stack that writing a sample takes.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

[ $# -eq 2 ] || die "usage: bench-size.sh FLAVOUR SIDE"
flavour=$1
use_flavour "$flavour"
use_source "$2"

measure() {
	local dir=$OUT/$flavour compile file handler
	lock "kernel-$flavour-$(basename "${SRC%/linux}")"
	configure "$dir"
	kbuild "$dir" kernel/events/
	cd "$dir"
	"${CROSS}size" -A kernel/events/built-in.a |
		awk '$1 ~ /\.text/ { sum += $2 } END { if (!sum) exit 1; print "size/text", sum }' >"$1/sizes"

	# The command that compiled a file of kernel/events, less its input and output.
	compile=$(sed -n '1s/^[^=]*= \(.*\) -c -o .*/\1/p' kernel/events/.core.o.cmd)
	printf '#include <linux/perf_event.h>\nchar probe[sizeof(struct perf_sample_data)];\n' >"$SCRATCH/probe.c"
	sh -c "$compile -c -o \"\$0.o\" \"\$0.c\"" "$SCRATCH/probe"
	"${CROSS}nm" -S -t d "$SCRATCH/probe.o" |
		awk '$4 == "probe" { print "size/perf_sample_data", $2 + 0 }' | grep . >>"$1/sizes"

	for file in core ring_buffer callchain read_format record sample sample_addr sample_aux sample_regs; do
		[ ! -e "$SRC/kernel/events/$file.c" ] ||
			sh -c "${compile#ccache } -fcallgraph-info=su -c -o \"\$0\" \"\$1\"" "$SCRATCH/$file.o" "$SRC/kernel/events/$file.c"
	done
	handler=$(grep -om1 'perf_event_output_\(handler\|forward\)' "$SRC/include/linux/perf_event.h")
	depth() { awk -v from="$handler" -v to="$1" -f "$TOP/scripts/bench/stack-depth.awk" "$SCRATCH"/*.ci; }
	depth '' | sed 's|^|size/stack |' >>"$1/sizes"
	depth perf_callchain | sed 's|^|size/stack-at-callchain |' >>"$1/sizes"
}

key=$({
	echo "$SRC_ID"
	"$COMPILER" --version
	cat "${FRAGMENTS[@]}" "$0" "$TOP/scripts/bench/stack-depth.awk"
} | digest)
dir=$(cached "size-$flavour" "$key" step "Sizing kernel/events of the $flavour kernel ($2)" measure)
cat "$dir/sizes"
