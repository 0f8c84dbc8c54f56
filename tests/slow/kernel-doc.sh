#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The page for driver authors builds without a warning, under the kernel's Sphinx
# configuration, and names every helper.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

need_packages docs
use_source "${SIDE:-series}"
page=perf-sample-records dir=$SRC/Documentation/core-api

# The kernel's extensions print their warnings, so -W would not see them.
builds() {
	local others
	others=$(find "$dir" -mindepth 1 -maxdepth 1 ! -name "$page.rst" -printf '%f,')
	srctree=$SRC sphinx-build -q -b text -c "$SRC/Documentation" -D root_doc="$page" \
		-D exclude_patterns="${others%,}" -D kerneldoc_srctree="$SRC" "$dir" "$SCRATCH/out" 2>&1 | tee "$SCRATCH/log"
	[ -s "$SCRATCH/out/$page.txt" ]
	same '' "$(grep -iE 'warning|error' "$SCRATCH/log" | grep -v 'for better output quality')"
}

helpers_in() { grep -oE 'perf_sample_(save_[a-z_]+|has|mark_read)\(' "$1" | sort -u; }

names_helpers() {
	helpers_in "$SRC/include/linux/perf_event.h" | grep . >"$SCRATCH/helpers"
	helpers_in "$dir/$page.rst" | diff "$SCRATCH/helpers" -
}

check 'the page builds without a warning' builds
check 'it names each helper of perf_event.h, and no other' names_helpers
finish
