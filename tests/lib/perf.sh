# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running `perf test`.

# perf_test PERF SUITE: print the results of the matching suites as TAP, each after its log.
perf_test() {
	{ "$1" test -v "$2" 2>&1 || :; } | awk -F ' *: ' '
		/^ *[0-9.]+: .*: (Ok|FAILED!|Skip)/ {
			print ($3 ~ /^FAILED/ ? "not ok " : "ok ") ++n " - " $2 ($3 ~ /^Skip/ ? " # SKIP" : "")
			next
		}
		{ print }'
}
