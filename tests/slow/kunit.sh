#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# kunit.py run --arch=x86_64 --kunitconfig=kernel/events, with no further option set.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/kunit.sh
. "$TOP/tests/lib/kunit.sh"

use_source "${SIDE:-series}"
check_kunit_py kunit-alone kunit
finish
