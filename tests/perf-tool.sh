#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The perf tool's own tests of records. They open no event, so they run here.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/perf.sh
. "$TOP/tests/lib/perf.sh"

perf=$("$TOP/scripts/build/perf.sh" "${SIDE:-series}")

for suite in 'Recordings in any' 'Recordings through' 'Recordings of other' \
	'Recordings with mixed' 'Recordings with synthesized' 'Recordings with rare' \
	'Compression of data' 'Random sample layouts' 'Sample parsing' 'Parse with no sample_id_all'; do
	perf_test "$perf" "$suite" >"$SCRATCH/tap"
	check_tap 'perf test' "$SCRATCH/tap"
done
finish
