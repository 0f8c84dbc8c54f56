#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: test.sh [--resume] FILE...
#
# Run test files, which print TAP, and add up their results. A file that stops
# before its plan, runs no test without saying why, or exits non-zero with no failure counts as one.
# Most tests keep one core busy, so up to four files run at a time. With --resume, a file that
# has passed on the same inputs shows its old results instead.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

resume=''
[ "${1:-}" != --resume ] || { resume=1 && shift; }
[ $# -gt 0 ] || die "usage: test.sh [--resume] FILE..."
[ -z "$BACKPORTS" ] || die "the tests take no BASE=" "'scripts/test.sh tests/slow/bases.sh' tests the long-term bases"
unset BASE
mkdir -p "$BUILD/logs"

log_of() {
	local name=${1#tests/}
	echo "$BUILD/logs/test-${name//\//-}.tap"
}

# record_of FILE: where the cache keeps its log once it has passed. Its inputs are the compiler, QEMU, the settings
# that any script reads, and all of the repository but the pages and the other test files. A line "# Reads: PATH..." adds those.
record_of() {
	local more
	read -ra more < <(sed -n 's/^# Reads: //p' "$1") || :
	echo "$CACHE/results/passed-$({ echo "$shared" && cat "$1" && sums "${more[@]}"; } | digest)"
}
sums() { [ $# -eq 0 ] || (cd "$TOP" && find "$@" -type f ! -name '*~' -print0 | sort -z | xargs -0r sha256sum); }
shared=$({
	echo "$SOURCES"
	for tool in gcc qemu-system-x86_64; do "$tool" --version || :; done
	env | grep -f <(grep -rohE '\$\{[A-Z_]+:?[-+]' "$TOP"/{scripts,tests} | sed 's/^../^/; s/:\?[-+]$/=/' | sort -u) | grep -vE '^(TERM|JOBS)=' | sort || :
	sums "${REPO_FILES[@]}" | grep -vE '  (docs/.*|[A-Z]+\.md|tests/(slow/)?[^/]*\.sh)$' || :
} 2>/dev/null | digest)
# An editing tree is no input that can be named.
[[ ${SIDE:-} != */* ]] || resume=''

# run FILE RECORD: write its log, which ends with its exit status, and then show it.
run() {
	local log status TIMEFORMAT='%0R s, and %0U + %0S s of CPU'
	log=$(log_of "$1")
	if [[ $resume && -f $2 ]]; then
		say "==> $1 has passed on these inputs"
		cp "$2" "$log" && touch "$2"
		return
	fi
	say "==> Running $1"
	rm -f "$2"
	{ time bash "$1" </dev/null >"$log" 2>&3 3>&-; } 3>&2 2>"$SCRATCH/time.$$" | show_progress "$1" "$log"
	status=${PIPESTATUS[0]}
	echo "# $1 took $(<"$SCRATCH/time.$$"), status $status" >>"$log"
	if [[ $status == 0 && $(grep -c '^not ok' "$log") == 0 ]] && grep -qx "1\.\.$(grep -c '^ok ' "$log")" "$log" &&
		grep '^ok ' "$log" | grep -qv '# SKIP'; then
		install -D -m 644 "$log" "$2"
	fi
	flock "$SCRATCH" cat "$log"
}

# Not "&", whose jobs would ignore Ctrl-C. They cannot share one line of a terminal.
export -f log_of run say show_progress
export TERM=dumb
# shellcheck disable=SC2016 # that shell expands it
for file; do printf '%s\0' "$file" "$(record_of "$file")"; done |
	resume=$resume BUILD=$BUILD SCRATCH=$SCRATCH xargs -0 -n 2 -P $((JOBS < 4 ? JOBS : 4)) bash -c 'run "$0" "$1"'

passed=0 skipped=0 failures=()
for file; do
	log=$(log_of "$file")
	status=$(sed -n '$s/.*, status //p' "$log")
	ok=$(grep -c '^ok ' "$log" || :)
	skips=$(grep -c '^ok .* # SKIP' "$log" || :)
	mapfile -t failed < <(sed -n 's/^not ok [0-9]* *-\? *//p' "$log")
	if [[ $status == 0 && $(<"$log") == '1..0 # SKIP '* ]]; then
		ok=1 skips=1
	elif ! grep -qx "1\.\.$((ok + ${#failed[@]}))" "$log"; then
		failed+=("stopped early, with status $status")
	elif [ $((ok - skips + ${#failed[@]})) -eq 0 ]; then
		failed+=("ran no test")
	elif [[ $status != 0 && ${#failed[@]} -eq 0 ]]; then
		failed+=("exited with status $status")
	fi
	passed=$((passed + ok - skips)) skipped=$((skipped + skips))
	for failure in "${failed[@]}"; do
		failures+=("$file: $failure")
	done
done

echo
[ ${#failures[@]} -eq 0 ] || printf 'FAILED %s\n' "${failures[@]}"
[ "$skipped" -eq 0 ] || echo "$skipped skipped"
echo "$passed passed, ${#failures[@]} failed"
[ ${#failures[@]} -eq 0 ]
