#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The KUnit suites, run by the kernel's kunit.py, with the debug option and as the code ships.
# It gets the test kernel's options as well as .kunitconfig, so that ccache has every object already.
# tests/slow/kunit.sh builds from .kunitconfig alone.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/kunit.sh
. "$TOP/tests/lib/kunit.sh"

use_source "${SIDE:-series}"
kernel=$("$TOP/scripts/build/kernel.sh" test "${SIDE:-series}")

check 'the test kernel has the options that the series adds' \
	same '' "$(grep ^CONFIG_ "$TOP/configs/series.config" | grep -vxFf "$kernel/config")"
check '.kunitconfig is complete by itself' kunit_py kunit-alone config
# Kconfig probes these tools, which may have changed since that kernel was built.
grep -vE '^CONFIG_(RUST|BINDGEN)' "$kernel/config" >"$SCRATCH/config"
check_kunit_py kunit 'with the debug option' --kunitconfig="$SCRATCH/config"

# The same build directory compiles only the files that test the option.
sed -i 's/^\(CONFIG_DEBUG_PERF_RECORD_SIZE\)=y$/# \1 is not set/' "$SCRATCH/config"
check_kunit_py kunit 'without it' --kunitconfig="$SCRATCH/config"
check 'the option was off' grep -x '# CONFIG_DEBUG_PERF_RECORD_SIZE is not set' "$OUT/kunit/.config"

globals_have_a_prefix() {
	nm --defined-only --extern-only --format=just-symbols "$OUT"/kunit/kernel/events/tests/*.o | grep -v -e ':$' -e '^$' >"$SCRATCH/globals"
	same '' "$(grep -v '^\(__pfx_\)\?perf_test_' "$SCRATCH/globals")"
}
check 'the suites add no global without their prefix' globals_have_a_prefix
finish
