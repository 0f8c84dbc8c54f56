#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The selftests on the series, in a guest whose two CPUs really run at the same time.
# tests/slow/parallel.sh runs the stress for longer, on the base and under KCSAN.
# Reads: docs/behaviour.md
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/harness.sh
. "$TOP/tests/lib/harness.sh"

side=${SIDE:-series}
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "$side")
kernel=$("$TOP/scripts/build/kernel.sh" test "$side")

# These have no race, and their probes and static keys patch the kernel's code, which can panic such a guest.
patchers='record_(raw|listeners|deferred|target|probes)'
run() {
	"$TOP/scripts/guest/guest.sh" --smp 2 --parallel --add "$bundle" "$kernel" "sed -i -E '/$patchers/d' faults; run --tap" |
		tee "$SCRATCH/tap"
}

check 'the selftests pass on parallel CPUs, without a kernel warning' run
check 'the stress ran all its rounds' stress_held "$SCRATCH/tap"
finish
