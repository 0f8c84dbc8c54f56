#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The README's two commands work in the unpacked release archive and in a git clone.
# Reads: tests docs
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

works_in() {
	make -C "$1" | tee "$SCRATCH/output"
	grep -F 'guest# perf report' "$SCRATCH/output"
	make -C "$1" test | tee "$SCRATCH/output"
	grep -E '^[0-9]+ passed, 0 failed$' "$SCRATCH/output"
}

unpacked() {
	local archive
	archive=$("$TOP/scripts/series/dist.sh")
	mkdir "$SCRATCH/a release"
	tar -C "$SCRATCH/a release" --strip-components=1 -xf "$archive"
	works_in "$SCRATCH/a release"
}

cloned() {
	git clone -q "file://$TOP" "$SCRATCH/a clone"
	works_in "$SCRATCH/a clone"
	same '' "$(git -C "$SCRATCH/a clone" status --short)"
}

check 'make and make test, in the unpacked archive' unpacked
if [ -e "$TOP/.git" ]; then
	check 'make and make test, in a clone' cloned
else
	skip 'make and make test, in a clone' 'this is no git repository'
fi
finish
