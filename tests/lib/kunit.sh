# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running the KUnit suites, and reading their log.

# kunit_py NAME COMMAND [OPTION...]: SRC's own kunit.py, in the build directory NAME.
# It asks QEMU for KVM, which can exist and hang, so its QEMU ignores that.
kunit_py() (
	need_packages kernel kunit
	lock "kunit-$1"
	mkdir -p "$SCRATCH/bin" "$OUT/$1"
	cat >"$SCRATCH/bin/qemu-system-x86_64" <<-EOF
		#!/bin/bash
		exec $(command -v qemu-system-x86_64) "\${@/#kvm/tcg}"
	EOF
	chmod +x "$SCRATCH/bin/qemu-system-x86_64"
	cd "$SRC" || exit
	PATH=$SCRATCH/bin:$PATH tools/testing/kunit/kunit.py "$2" --arch=x86_64 --kunitconfig=kernel/events \
		--build_dir="$OUT/$1" --make_options='CC=ccache gcc' \
		--make_options=PAHOLE=no-pahole "${@:3}"
)

# check_kunit_py NAME LABEL [OPTION...]: the tests for one `kunit.py run`.
check_kunit_py() {
	local log=$OUT/$1/test.log
	rm -f "$log"
	check "$2: kunit.py run" kunit_py "$1" run --jobs="$JOBS" --timeout=900 "${@:3}"
	touch "$log"
	check "$2: the kernel did not warn" same '' "$(grep -E -m 1 -A 40 "$KERNEL_WARNING" "$log")"
	check_kunit_log "$2" "$log"
}

# check_kunit_log PREFIX LOG: one test per case, and one that no suite is missing.
check_kunit_log() {
	check_tap "$1" "$2" '    '
	check "$1: every suite passed" same \
		"$(sed -n 's/^\t\.name\s*= "\(perf_sample_.*\)",$/\1/p' "$SRC"/kernel/events/tests/*_kunit.c | sort | grep . || echo '?')" \
		"$(tr -d '\r' <"$2" | sed -n 's/^ok [0-9]* \(perf_sample_[a-z_]*\)$/\1/p' | sort)"
}
