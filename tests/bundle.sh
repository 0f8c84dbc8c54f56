#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The parts of the selftest bundle that need no kernel: configs/faults against the patches,
# `run` and `record_faults` on programs that only print TAP, and record_bench -c.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/harness.sh
. "$TOP/tests/lib/harness.sh"

need_packages json
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "${SIDE:-series}")
mock="$SCRATCH/mock bundle"
mkdir "$mock" "$SCRATCH/out"
cp "$bundle"/{run,*.awk} "$mock"
cd "$SCRATCH"

table() { awk -f "$bundle/table.awk" "$1"; }

# mismatches TABLE: each patch of fixes/, on any base, that no row covers, and each glob that covers none.
mismatches() {
	local patch subject glob globs covered
	local -A used
	mapfile -t globs < <(table "$1" | awk -F '\t' '$1 == "patch" { print $3 }')
	for patch in "$TOP"/patches/fixes/*.patch "$TOP"/backports/*/fixes/*.patch; do
		subject=$(file_text "$patch" | plain_git mailinfo /dev/null /dev/null | sed -n 's/^Subject: //p') covered=''
		for glob in "${globs[@]}"; do
			# shellcheck disable=SC2053 # a glob
			[[ $subject != $glob ]] || { covered=1; used[$glob]=1; }
		done
		[[ $covered || $subject == selftests/* ]] || echo "no row covers ${patch#"$TOP"/}"
	done
	for glob in "${globs[@]}"; do
		[ -n "${used[$glob]:-}" ] || echo "no patch matches $glob"
	done
}

# The scripted PMU's cases, but for its guards, are those that the table names.
names_scripted_cases() {
	same "$(sed -nE 's/^TEST_F\((\w+), (\w+)\)/\1.\2/p' "$TOP/tests/pmu/check.c" | grep -v 'guard$' | sort)" \
		"$(table "$TOP/configs/faults" | awk -F '\t' '$1 == "scripted" { print $3 }' | sort -u)"
}

finds_mismatches() {
	sed '/^raw-padding /s/|[^|]*/| nonesuch /2' "$TOP/configs/faults" >stale
	[[ $(mismatches stale) == *'no row covers patches/fixes/'*-Pad-*'no patch matches nonesuch'* ]]
}

reads_saved_table() {
	{ printf '\xef\xbb\xbf'; sed 's/ | /\t|\t/; s/$/\r/' "$TOP/configs/faults"; } >saved
	same "$(table "$TOP/configs/faults")" "$(table saved)"
}

refuses_bad_rows() {
	local message rows
	while IFS='=' read -r message rows; do
		printf '%b\n' "$rows" >bad
		fails_with "bad:[12]: .*$message" table bad
	done <<-'EOF'
		a row is NAME=a | - | x.* | s
		two rows named a=a | low | - | x.* | s\na | low | - | y.* | s
		a field is empty=a | low | - | untestable: | s
		unknown flag 'warn:'=a | low | - | warn:x.* | s
		spell out its fixture=a | low | - | warns:x*.y | s
		no row above is named b=a | low | - | with=b:x.* | s
		not a glob=a | low | - | x.[ab] | s
		no row=# nothing
	EOF
}

check 'configs/faults covers each fix, and names no other patch' same '' "$(mismatches "$TOP/configs/faults")"
check 'no row has the name of a withdrawn one' same '' "$(table "$TOP/configs/faults" | cut -f 2 | grep -x child-period)"
check 'a patch without a row and a row without a patch are found' finds_mismatches
check "configs/faults names each case of the scripted PMU" names_scripted_cases
check 'a table with CRLF, tabs and a byte order mark reads the same' reads_saved_table
check 'a bad row is named' refuses_bad_rows

cat >"$mock/faults" <<-'EOF'
	one   | medium none | first  | guard:one.safe one.* | One "breaks"
	two   | medium none | second | warns:record_pmu/two.* quiet.* | Two breaks
	both  | medium none | fourth | with=one:both.* | Both break
	fake  | medium none | fifth  | scripted:pmu.a | A fake breaks
	race  | medium none | sixth  | parallel:race.* | A race breaks
	three | medium none | third  | untestable: needs a moon | Three breaks
	older | medium | -      | one_older.* | An older fault
EOF

# program NAME STATUS LINE...: a program that prints its arguments and the lines.
program() {
	printf '%s\n' "${@:3}" >"$mock/$1.tap"
	# shellcheck disable=SC2016 # the program expands it
	printf '#!/bin/sh\necho "# %s got: $*"; cat "$0.tap"; exit %s\n' "$1" "$2" >"$mock/$1"
	chmod +x "$mock/$1"
}

# gives STATUS OPTIONS PATTERN...
gives() {
	local status=0
	# shellcheck disable=SC2086 # a list of options
	"$mock/run" $2 >out/run 2>&1 || status=$?
	says run "${@:3}"
	same "$1" "$status"
}

end='# Totals: '
program record_pmu 0 "$end"

three_verdicts() {
	program record_faults 1 'ok 1 one.safe' 'not ok 2 one.a' 'ok 3 one.b' 'ok 4 one_older.a' 'ok 5 quiet.a' "$end"
	gives 1 --no-warn '^FAULT  One "breaks"$' '^ +one\.a$' '^  older +not affected$' '^4 passed, 1 failed, 0 skipped$'
	says run '^  one +affected: One "breaks"$' '^  two +not testable here: left out by --no-warn$' \
		'^  fake +not testable here: .*scripted PMU$' '^  three +not testable here: needs a moon$'
	same 'one two both fake race three' "$(tail -n 6 out/run | awk '{ print $1 }' | xargs)"
	gives 1 '--tap --no-warn' '^not ok 2 one\.a$' '^# record_pmu got: -F two$' '^#   one +affected'
}

guard_has_no_vote() {
	program record_faults 0 'ok 1 one.safe' 'ok 2 one.a # SKIP needs root' "$end"
	gives 0 --no-warn '^  one +not testable here: needs root$'
	program record_faults 1 'not ok 1 one.safe' 'ok 2 one.a' 'not ok 3 stray.a' "$end"
	gives 1 --no-warn '^  one +not affected$' 'No known fault explains .* one\.safe$' 'No known fault explains .* stray\.a$'
}

# One case passes, and another that could have failed gives no answer.
clears_only_if_all_ran() {
	program record_faults 0 'ok 1 one.a' 'ok 2 one.b # SKIP needs PERF_CHANGE_SYSCTL=1' "$end"
	gives 0 --no-warn '^  one +not testable here: .*needs --sysctl$'
	gives 0 '--no-warn --json' '"format": 1,' '"name": "one", "verdict": "not testable here"'
	program record_faults 1 'ok 1 one.a' '# b: Test terminated by timeout' 'not ok 2 one.b' "$end"
	gives 1 --no-warn '^  one +not testable here: .*a case timed out$'
	program record_faults 139 'ok 1 one.safe' 'ok 2 one.a'
	gives 1 --no-warn '^  one +not testable here: record_faults did not run to its end$'
	program record_faults 1 'not ok 1 one.a' 'ok 2 both.a' 'not ok 3 both.b' "$end"
	gives 1 --no-warn '^  both +not testable here: hidden by the fault one$'
	program record_faults 0 'ok 1 quiet.a' "$end"
	gives 0 --no-warn '^  two +not testable here: left out by --no-warn$'
}

needless_case_is_no_gap() {
	program record_faults 0 'ok 1 one.safe # SKIP needs root' 'ok 2 one.a' 'ok 3 one.b # SKIP the kernel lacks b' "$end"
	gives 0 --no-warn '^  one +not affected \(the kernel lacks b\)$'
	program record_faults 0 'ok 1 one.safe' 'ok 2 one.b # SKIP the kernel lacks b' "$end"
	gives 0 --no-warn '^  one +not testable here: the kernel lacks b$'
	program record_faults 1 'ok 1 one.safe' 'not ok 2 one.a' 'ok 3 one.b # SKIP needs root' "$end"
	gives 1 --no-warn '^  one +affected'
}

blames_one_fix() {
	program record_faults 1 'not ok 1 both.a' 'not ok 2 one.a' "$end"
	gives 1 --no-warn '^  one +affected' '^  both +not testable here: hidden by the fault one$'
	program record_faults 1 'not ok 1 both.a' 'ok 2 one.a' 'ok 3 one.safe' "$end"
	gives 1 --no-warn '^  one +not affected' '^  both +affected'
}

race_needs_two_cpus() {
	program record_faults 0 'ok 1 race.a' "$end"
	mkdir bin
	printf '#!/bin/sh\ncat %q\n' "$SCRATCH/cpus" >bin/nproc
	chmod +x bin/nproc
	echo 1 >cpus
	PATH=$SCRATCH/bin:$PATH gives 0 --no-warn '^  race +not testable here: needs two CPUs$'
	echo 2 >cpus
	PATH=$SCRATCH/bin:$PATH gives 0 --no-warn '^  race +not affected \(a race can hide'
}

accident_is_no_fault() {
	program record_faults 1 'ok 1 one.safe' '# a: Test terminated by timeout' 'not ok 2 one.a' "$end"
	gives 1 --no-warn '^  one +not testable here: a case timed out$'
	program record_faults 139 'ok 1 one.safe'
	gives 1 --no-warn '^error: record_faults did not run to its end' '^  one +not testable here: record_faults did not'
	rm "$mock/record_faults"
	gives 1 --no-warn '^error: record_faults did not run to its end'
}

other_statuses() {
	program record_faults 0 'ok 1 one.a # SKIP needs root' "$end"
	gives 4 --no-warn '^0 passed, 0 failed, 1 skipped$'
	gives 2 --nonesuch '^usage: '
	gives 2 '--tap --json' 'choose one'
}

json_holds_any_text() {
	program record_faults 1 $'# a.c:1:a:"x" \\ \t\xff' 'not ok 1 one.a' 'ok 2 quiet.a' "$end"
	program record_pmu 0 '# b.c:'{1,2}':a:PMU feature exercised: branch stacks' 'ok 1 two.a' "$end"
	gives 1 '--json --no-warn' .
	same "$(printf '%s\n' "$(uname -r)" 'branch stacks' 'a.c:1:a:"x" \ ??' '' 'affected' 'not affected' 'not testable here' 1)" \
		"$(jq -r '.kernel.release, .pmu_features_exercised[], .cases[0].log, .fixes[0, 1, -1].verdict, .status' out/run)"
}

check 'run ends with a verdict for each fix' three_verdicts
check 'a guard decides no verdict, but its failure is reported' guard_has_no_vote
check 'a fix is not cleared while a case that can show its fault has not run' clears_only_if_all_ran
check 'a guard, or a case of what the kernel lacks, need not run' needless_case_is_no_gap
check 'a case that needs two fixes is not blamed on the wrong one' blames_one_fix
check 'a race that passes on one CPU proves nothing' race_needs_two_cpus
check 'a timeout, a crash and a missing program fail the run, but blame no fault' accident_is_no_fault
check 'run has a status for nothing tested, and for a bad option' other_statuses
check 'the JSON report is valid whatever a case prints' json_holds_any_text

mapfile -t parts < <(parts_of_record_faults)

# The real record_faults, on programs of which only the first and the last have cases.
mock_parts() {
	local part
	cp "$bundle/record_faults" "$mock"
	program record_pmu 0 "$end"
	for part in "${parts[@]}"; do
		program "$part" 0 'TAP version 13' 1..0 '# PASSED: 0 / 0 tests passed.' "${end}pass:0 fail:0"
	done
	program "${parts[0]}" 1 'TAP version 13' 1..2 'ok 1 one.safe' 'not ok 2 one.a' "${end}pass:1 fail:1"
	program "${parts[-1]}" 0 'TAP version 13' 1..2 'ok 1 quiet.a' 'ok 2 both.a # SKIP why' "${end}pass:1 skip:1"
}

joins_its_programs() {
	local status=0
	mock_parts
	"$mock/record_faults" -F 'a b' >out/joined || status=$?
	same 1 "$status"
	same "$(printf '# %s got: -F a b\n' "${parts[@]}")" "$(grep ' got: ' out/joined)"
	same "$(printf '%s\n' 'TAP version 13' 'ok 1 one.safe' 'not ok 2 one.a' 'ok 3 quiet.a' 'ok 4 both.a # SKIP why' 1..4 \
		"${end}pass:2 fail:1 xfail:0 xpass:0 skip:1 error:0")" "$(grep -v ' got: ' out/joined)"
	gives 1 '--json --no-warn' .
	same '["record_faults"] []' "$(jq -c '([.cases[].program] | unique), .errors' out/run | paste -sd ' ')"
	program "${parts[0]}" 0 'ok 1 one.a' "${end}pass:1"
	"$mock/record_faults"
}

misses_no_accident() {
	mock_parts
	program "${parts[1]}" 139 'TAP version 13' 1..2 'ok 1 one_older.a'
	gives 1 --no-warn '^error: record_faults did not run to its end' '^  older +not testable here'
	rm "$mock/${parts[2]}"
	fails_with "did not run to their end: ${parts[1]} ${parts[2]}\$" "$mock/record_faults"
}

# Listing opens no event. A fixture in two programs would give two cases one name.
lists_its_fixtures() {
	local part
	for part in record_faults "${parts[@]}"; do
		{ "$bundle/$part" -l 2>&1 || :; } | awk '/^[a-z]/ && $1 != "global" { print $1 }' >"out/$part"
		[ -s "out/$part" ]
	done
	same "$(cd out && sort -u "${parts[@]}")" "$(sort out/record_faults)"
	fails_with 'invalid option.*Usage: ' "$bundle/record_faults" -x
}

check 'record_faults runs its programs as one' joins_its_programs
check 'a crash or the lack of one of them is not hidden by the others' misses_no_accident
check 'record_faults lists the fixtures of each, and refuses a bad option' lists_its_fixtures

compares() {
	printf '%s\n' '# kernel: Linux 1' '# cpu: A' '# row nanoseconds spread bytes' 'a/fast 100.0 +- 1.0 40' \
		'a/same 100.0 +- 5.0 40' 'a/noisy: swamped by noise of +- 9.0' 'a/negative -3.0 +- 1.0 8' 'a/gone 5.0 +- 0.1 0' >old
	printf '%s\r\n' $'\xef\xbb\xbf# kernel: Linux 2' '# cpu: B' '# row nanoseconds spread bytes' '' '# row one is fast' \
		'a/fast 50.0 +- 1.0 40' 'a/same 110.0 +- 5.0 48' 'a/noisy 7.0 +- 1.0 8' 'a/negative 3.0 +- 1.0 8' >'new run'
	"$bundle/record_bench" -c old 'new run' >out/compared
	says compared '^# new: Linux 2 on B$' 'CPUs differ' '^a/fast +100.0 +50.0 +0.50$' '^a/gone: only in the old run' \
		'^a/same .* 1.10  within the noise  of 40 and 48 bytes$' '^a/noisy: .*swamped' '^a/negative: .*swamped'
}

refuses_to_compare() {
	printf '%s\n' '# row instructions bytes' 'a/fast 343.0 40' >counted
	fails_with 'old is in nanoseconds, but counted in instructions' "$bundle/record_bench" -c old counted
	fails_with 'nonesuch: No such file' "$bundle/record_bench" -c old nonesuch
	fails_with 'not the output of record_bench' "$bundle/record_bench" -c old /dev/null
	fails_with 'faults:[0-9]+: not a row' "$bundle/record_bench" -c old "$bundle/faults"
}

check 'record_bench compares two saved runs' compares
check 'record_bench refuses what it cannot compare' refuses_to_compare
finish
