#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: test.sh FILE...
#
# Run test files, which print TAP, and add up their results. A file that stops
# before its plan, runs no test or exits non-zero with no failure counts as one.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -gt 0 ] || die "usage: test.sh FILE..."
mkdir -p "$BUILD/logs"
passed=0 skipped=0 failures=()

for file; do
	name=${file#tests/}
	log=$BUILD/logs/test-${name//\//-}.tap
	status=0 start=$SECONDS
	echo "# $file"
	bash "$file" </dev/null | tee "$log" || status=$?
	echo "# $file took $((SECONDS - start)) s"

	ok=$(grep -c '^ok ' "$log" || :)
	skips=$(grep -c '^ok .* # SKIP' "$log" || :)
	mapfile -t failed < <(sed -n 's/^not ok [0-9]* *-\? *//p' "$log")
	if ! grep -qx "1\.\.$((ok + ${#failed[@]}))" "$log"; then
		failed+=("stopped early, with status $status")
	elif [ $((ok + ${#failed[@]})) -eq 0 ]; then
		failed+=("ran no test")
	elif [[ $status -ne 0 && ${#failed[@]} -eq 0 ]]; then
		failed+=("exited with status $status")
	fi
	passed=$((passed + ok - skips)) skipped=$((skipped + skips))
	failures+=("${failed[@]/#/$file: }")
done

echo
[ ${#failures[@]} -eq 0 ] || printf 'FAILED %s\n' "${failures[@]}"
[ "$skipped" -eq 0 ] || echo "$skipped skipped"
echo "$passed passed, ${#failures[@]} failed"
[[ ${#failures[@]} -eq 0 && $passed -gt 0 ]]
