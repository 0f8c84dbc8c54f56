#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The harness itself: a guest that hangs, panics or warns fails, and so does a test
# file that stops early or runs nothing.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

kernel=$("$TOP/scripts/build/kernel.sh" test series)
guest() { "$TOP/scripts/guest/guest.sh" --memory 256 "${@:2}" "$kernel" "$1"; }

passes_things_through() {
	local status=0 output
	echo hello >"$SCRATCH/a file"
	output=$(guest 'cp "a file" out; printf "one\ntwo"; exit 3' --add "$SCRATCH/a file" --out "$SCRATCH/out") || status=$?
	same $'3 one\ntwo hello' "$status $output $(<"$SCRATCH/out/a file")"
}

# counts PATTERN TEXT: test.sh fails a test file with that text, and says so.
counts() {
	mkdir -p "$SCRATCH/repo/tests"
	cp -r "$TOP"/{VERSION,configs,scripts} "$SCRATCH/repo"
	cd "$SCRATCH/repo"
	echo 'echo ok 1 - fine; echo 1..1' >tests/good.sh
	echo "$2" >tests/bad.sh
	fails_with "FAILED tests/bad.sh: $1.*[12] passed, 1 failed$" scripts/test.sh tests/{bad,good}.sh
}

skips_as_a_whole() {
	counts 'ran no test' 'echo 1..0'
	echo 'echo "1..0 # SKIP why"' >tests/bad.sh
	same $'1 skipped\n1 passed, 0 failed' "$(scripts/test.sh tests/{bad,good}.sh | tail -n 2)"
}

# runs: the files that a resumed run starts.
runs() { { scripts/test.sh --resume tests/{bad,good}.sh 2>&1 || :; } | sed -n 's|^==> Running tests/||p' | sort | xargs; }

resumes() {
	export PERF_SERIES_CACHE=$SCRATCH/cache
	counts broken 'echo not ok 1 - broken; echo 1..1'
	same bad.sh "$(runs)"
	printf '%s\n' '# Reads: README.md' ": \${PICK:-}; echo ok 1; echo 1..1" >tests/bad.sh
	touch README.md
	same bad.sh "$(runs)"
	same '' "$(runs)"
	scripts/test.sh --resume tests/{bad,good}.sh | grep -x '2 passed, 0 failed'
	echo more >README.md
	same bad.sh "$(runs)"
	same 'bad.sh good.sh' "$(PICK=some runs)"
	echo '# more' >>configs/flavours
	same 'bad.sh good.sh' "$(runs)"
}

check 'files, output and exit status come through' passes_things_through
check 'a program takes its shared libraries along' same "$BASH_VERSION" \
	"$(guest "./${BASH##*/} -c 'echo \$BASH_VERSION'" --add "$BASH")"
check 'a guest that hangs fails' fails_with 'the guest hung' guest 'sleep 1000' --timeout 3
check 'a guest that panics fails' fails_with 'kernel panicked' guest true --append rdinit=/nonesuch
check 'a guest that warns fails' fails_with 'kernel warned' guest 'echo "WARNING: planted" >/dev/kmsg'
check 'a failed test is counted' counts broken 'echo not ok 1 - broken; echo 1..1'
check 'a file that stops early fails' counts 'stopped early' 'echo ok 1 - fine'
check 'a file that only skips fails' counts 'ran no test' 'echo "ok 1 - none # SKIP why"; echo 1..1'
check 'a file that exits non-zero fails' counts 'exited with status 3' 'echo ok 1 - fine; echo 1..1; exit 3'
check 'a file may skip as a whole, if it says why' skips_as_a_whole
check 'a resumed run starts only the files that have not passed on their inputs' resumes
finish
