#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The parts of the selftest bundle that need no kernel: configs/faults against the patches,
# `run` and `record_faults` on programs that only print TAP, and record_bench -c.
# Reads: docs/faults.md
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/harness.sh
. "$TOP/tests/lib/harness.sh"

need_packages json
bundle=$("$TOP/scripts/build/selftests.sh" x86_64 "${SIDE:-series}")
mock="$SCRATCH/mock bundle"
mkdir "$mock" "$SCRATCH/out"
cp "$bundle"/{run,*.awk,VERSION} "$mock"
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
		needs a severity=a | | - | x.* | s
		unknown tag 'grave'=a | grave | - | x.* | s
		'low' and 'high' exclude=a | low high | - | x.* | s
		needs advice for stable=a | low | p | x.* | s
		only a row with patches=a | low stable | - | x.* | s
		belongs under a row=\tneeds: a
		begins with 'needs:'=a | low | - | x.* | s\n  need: b
		'upstream:' is empty=a | low | - | x.* | s\n  upstream:
	EOF
}

prints_tags_and_notes() {
	printf '%s\n' 'a | x86 older high none | p | untestable: w | s' '  needs: b c' $'\tupstream: (d|e): f\\.*' '  needs: g' >noted
	same "$(printf '%s\n' row,a,other,s,w severity,a,high,2 stable,a,none arch,a,x86 patch,a,p 'needs,a,b c' \
		'upstream,a,(d|e): f\.*' needs,a,g)" "$(table noted | tr '\t' ,)"
}

# "NAME SEVERITY" for each fault in the tables of docs/faults.md that have that column.
documented_severities() {
	awk -F ' *[|] *' '!/^[|]/ { rated = 0 } $3 == "Severity" { rated = 1 }
		rated { nr = split($2, name, "`"); for (i = 2; i <= nr; i += 2) print name[i], $3 }' "$TOP/docs/faults.md" | sort
}

docs_agree() {
	diff <(documented_severities) <(table "$TOP/configs/faults" |
		awk -F '\t' '$1 == "severity" { level[$2] = $3 } $1 == "patch" { print $2, level[$2] }' | sort -u)
	same "$(table "$TOP/configs/faults" | awk -F '\t' '$1 == "severity" { print $4, $3 }' | sort -u | cut -d' ' -f2)" \
		"$(sed -n '/^## Severity/,/^## /s/^| \([a-z]*\) |.*/\1/p' "$TOP/docs/faults.md")"
}

check 'configs/faults covers each fix, and names no other patch' same '' "$(mismatches "$TOP/configs/faults")"
check 'no row has the name of a withdrawn one' same '' "$(table "$TOP/configs/faults" | cut -f 2 | grep -x child-period)"
check 'a patch without a row and a row without a patch are found' finds_mismatches
check "configs/faults names each case of the scripted PMU" names_scripted_cases
check 'a table with CRLF, tabs and a byte order mark reads the same' reads_saved_table
check 'a bad row is named' refuses_bad_rows
check "a row's tags and the lines under it are printed" prints_tags_and_notes
check 'docs/faults.md defines the severities, and gives each fault the same one' docs_agree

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

# lists STATUS OPTIONS PATTERN...: the same, with a line for each fix.
lists() { gives "$1" "--all $2" "${@:3}"; }

end='# Totals: '
program record_pmu 0 "$end"

three_verdicts() {
	program record_faults 1 'ok 1 one.safe' 'not ok 2 one.a' 'ok 3 one.b' 'ok 4 one_older.a' 'ok 5 quiet.a' "$end"
	lists 1 --no-warn '^FAULT  One "breaks"$' '^ +one\.a$' '^  older +not affected$' '^4 passed, 1 failed, 0 skipped$'
	says run '^  one +affected: One "breaks"$' '^  two +not testable here: left out by --no-warn$' \
		'^  fake +not testable here: .*scripted PMU$' '^  three +not testable here: needs a moon$'
	same 'one two both fake race three' "$(tail -n 6 out/run | awk '{ print $1 }' | xargs)"
	gives 1 '--tap --no-warn' '^not ok 2 one\.a$' '^# record_pmu got: -F two$' '^#   one +affected'
}

guard_has_no_vote() {
	program record_faults 0 'ok 1 one.safe' 'ok 2 one.a # SKIP needs root' "$end"
	lists 0 --no-warn '^  one +not testable here: needs root$'
	program record_faults 1 'not ok 1 one.safe' 'ok 2 one.a' 'not ok 3 stray.a' "$end"
	lists 1 --no-warn '^  one +not affected$' 'No known fault explains .* one\.safe$' 'No known fault explains .* stray\.a$'
}

# One case passes, and another that could have failed gives no answer.
clears_only_if_all_ran() {
	program record_faults 0 'ok 1 one.a' 'ok 2 one.b # SKIP needs PERF_CHANGE_SYSCTL=1' "$end"
	lists 0 --no-warn '^  one +not testable here: .*needs --sysctl$'
	gives 0 '--no-warn --json' '"format": 1,' '"name": "one", "verdict": "not testable here"'
	program record_faults 1 'ok 1 one.a' '# b: Test terminated by timeout' 'not ok 2 one.b' "$end"
	lists 1 --no-warn '^  one +not testable here: .*a case timed out$'
	program record_faults 139 'ok 1 one.safe' 'ok 2 one.a'
	lists 1 --no-warn '^  one +not testable here: record_faults did not run to its end$'
	program record_faults 1 'not ok 1 one.a' 'ok 2 both.a' 'not ok 3 both.b' "$end"
	lists 1 --no-warn '^  both +not testable here: hidden by the fault one$'
	program record_faults 0 'ok 1 quiet.a' "$end"
	lists 0 --no-warn '^  two +not testable here: left out by --no-warn$'
}

needless_case_is_no_gap() {
	program record_faults 0 'ok 1 one.safe # SKIP needs root' 'ok 2 one.a' 'ok 3 one.b # SKIP the kernel lacks b' "$end"
	lists 0 --no-warn '^  one +not affected \(the kernel lacks b\)$'
	program record_faults 0 'ok 1 one.safe' 'ok 2 one.b # SKIP the kernel lacks b' "$end"
	lists 0 --no-warn '^  one +not testable here: the kernel lacks b$'
	program record_faults 1 'ok 1 one.safe' 'not ok 2 one.a' 'ok 3 one.b # SKIP needs root' "$end"
	lists 1 --no-warn '^  one +affected'
}

blames_one_fix() {
	program record_faults 1 'not ok 1 both.a' 'not ok 2 one.a' "$end"
	lists 1 --no-warn '^  one +affected' '^  both +not testable here: hidden by the fault one$'
	program record_faults 1 'not ok 1 both.a' 'ok 2 one.a' 'ok 3 one.safe' "$end"
	lists 1 --no-warn '^  one +not affected' '^  both +affected'
}

race_needs_two_cpus() {
	program record_faults 0 'ok 1 race.a' "$end"
	mkdir bin
	printf '#!/bin/sh\ncat %q\n' "$SCRATCH/cpus" >bin/nproc
	chmod +x bin/nproc
	echo 1 >cpus
	PATH=$SCRATCH/bin:$PATH lists 0 --no-warn '^  race +not testable here: needs two CPUs$'
	echo 2 >cpus
	PATH=$SCRATCH/bin:$PATH lists 0 --no-warn '^  race +not affected \(a race can hide'
}

accident_is_no_fault() {
	program record_faults 1 'ok 1 one.safe' '# a: Test terminated by timeout' 'not ok 2 one.a' "$end"
	lists 1 --no-warn '^  one +not testable here: a case timed out$'
	program record_faults 139 'ok 1 one.safe'
	lists 1 --no-warn '^error: record_faults did not run to its end' '^  one +not testable here: record_faults did not'
	rm "$mock/record_faults"
	lists 1 --no-warn '^error: record_faults did not run to its end'
}

other_statuses() {
	program record_faults 0 'ok 1 one.a # SKIP needs root' "$end"
	lists 4 --no-warn '^0 passed, 0 failed, 1 skipped$'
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

check 'run --all ends with a verdict for each fix' three_verdicts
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
	lists 1 --no-warn '^error: record_faults did not run to its end' '^  older +not testable here'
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

cat >"$mock/faults" <<-'EOF'
	small  | low stable            | a | small.* | Small
	  needs: worst
	  upstream: a|b
	big    | high none             | b | big.* | Big
	behind | medium none           | c | with=big:behind.* | Behind
	worst  | critical stable       | d | guard:worst.safe worst.* | Worst
	old    | high none older       | e | old.* | Old
	loud   | critical stable       | f | warns:loud.* | Loud
	intel  | medium none x86       | g | untestable: no case | Intel
	power  | critical none powerpc | h | untestable: no case | Power
	wide   | medium                | - | wide.* | Wide
EOF

# fakes COMMAND OPTION OUTPUT: for the rest of this check, COMMAND prints that for OPTION.
fakes() {
	local dir=$SCRATCH/fakes.$TAP_COUNT
	mkdir -p "$dir"
	# shellcheck disable=SC2016 # the script expands it
	printf '#!/bin/sh\nif [ "$1" = %s ]; then echo %s; else command -p %s "$@"; fi\n' "$2" "$3" "$1" >"$dir/$1"
	chmod +x "$dir/$1"
	PATH=$dir:$PATH
}

# failing FIXTURE...: an x86 machine on which the cases of these fail, and the others pass.
failing() {
	local name lines=()
	for name in small big behind worst old wide; do
		if [[ " $* " == *" $name "* ]]; then lines+=("not ok 1 $name.a"); else lines+=("ok 1 $name.a"); fi
	done
	program record_faults $(($# > 0)) "${lines[@]}" "$end"
	fakes uname -m x86_64
}

ends_with() { same "$(printf '%s\n' "$@")" "$(tail -n $# out/run | tr -s ' ')"; }
mend='make apply KERNEL=/path/to/linux FIX='

ends_with_the_faults() {
	failing small big behind worst old wide
	gives 1 --no-warn '^Cleared: 0 of the 7 ' 'without FIX= mends these too' '^Wider checks failed.*: wide$'
	ends_with 'This kernel has 5 faults, worst first:' ' critical worst Worst' ' high big Big' ' high old Old' \
		' medium behind Behind (probably: big hides it)' ' low small Small' \
		'To mend them, run this in the repository of the series:' " ${mend}worst,big,old,behind,small"
	never_says run 'small\.a|affected|needs|upstream'
}

other_formats_agree() {
	failing small big behind
	lists 1 --no-warn "^  ${mend}big,behind,small\$" '^  power +not testable here'
	gives 1 '--tap --no-warn' "^#   ${mend}big,behind,small\$"
	ends_with '# power not testable here: no case'
	gives 1 '--json --no-warn' .
	same "${mend}big,behind,small" "$(jq -r .command out/run)"
	same '["not testable here","medium","big"] ["power","powerpc"] ["old","wide"]' "$(jq -c '(.fixes[2] |
		[.verdict, .severity, .hidden_by]), (.fixes[-1] | [.name, .arch]), [.other_checks[].name]' out/run | paste -sd ' ')"
}

keeps_to_its_architecture() {
	local machine
	failing
	for machine in x86_64 i686; do
		fakes uname -m "$machine"
		gives 0 --no-warn '^ +intel$'
		never_says run power
	done
	fakes uname -m ppc64le
	gives 0 --no-warn '^ +power!$'
	never_says run intel
	fakes uname -m aarch64
	gives 0 --no-warn '^Cleared: 5 of the 6 '
}

says_what_would_test() {
	failing
	program record_faults 0 'ok 1 small.a # SKIP needs root to load' 'ok 2 worst.a # SKIP needs root, and more' \
		'ok 3 big.a # SKIP needs PERF_CHANGE_SYSCTL=1' 'ok 4 big.b # SKIP needs root' \
		'ok 5 behind.a # SKIP the kernel lacks b' 'ok 6 old.a' "$end"
	fakes id -u 1000
	gives 0 --no-warn .
	ends_with 'Cleared: 1 of the 7 known faults of this architecture.' 'Not tested, so not ruled out: 6 (! marks a critical one)' \
		' run as root:' ' worst!, small' ' run without --no-warn:' ' loud!' ' run with --sysctl; run as root:' ' big' \
		' the kernel lacks what their cases use:' ' behind' ' the bundle has no case for them:' ' intel' \
		'' 'No fault found. 6 could not be tested here: see above.'
	fakes id -u 0
	gives 0 --no-warn '^  needs root, and more:$'
}

failure_is_no_health() {
	local failed='No known fault was found, but the run failed: see above.'
	failing wide
	gives 1 --no-warn '^FAULT  No known fault explains .* wide: Wide$'
	ends_with "$failed"
	gives 1 '--json --no-warn' '"command": null'
	program record_faults 1 'not ok 1 worst.safe' '# a: Test terminated by timeout' 'not ok 2 big.a'
	gives 1 --no-warn '^FAULT  No known .* worst.safe$' '^error: big.a: a case timed out' '^error: record_faults did not run'
	ends_with "$failed"
	program record_faults 0 'ok 1 big.a # SKIP why' "$end"
	gives 4 --no-warn .
	ends_with 'Nothing was tested: every case was skipped.'
}

states_the_version() {
	cmp "$TOP/VERSION" "$bundle/VERSION"
	failing
	printf '4.1\r\n' >"$mock/VERSION"
	gives 0 --no-warn '^This bundle is from version 4\.1 of the series\.$'
	gives 0 '--tap --no-warn' '^# This bundle is from version 4\.1 '
	gives 0 '--json --no-warn' '"series_version": "4\.1",'
}

busybox_agrees() {
	local format
	failing small big behind worst wide
	mkdir applets
	ln -s "$(command -v busybox)" applets/awk
	for format in '' --all --tap --json; do
		gives 1 "--no-warn $format" '^ *#? *("command": ")?make apply'
		same "$(<out/run)" "$(PATH=$SCRATCH/applets:$PATH "$mock/run" --no-warn ${format:+"$format"} 2>&1)"
	done
}

check 'run ends with the faults, worst first, and the command that mends them' ends_with_the_faults
check '--all, --tap and --json give that command, and keep every row' other_formats_agree
check "another architecture's faults are neither named nor counted" keeps_to_its_architecture
check 'the faults that were not tested are grouped by what would test them' says_what_would_test
check 'a run that failed or tested nothing does not end as a healthy one' failure_is_no_health
check "each format states the series' version" states_the_version
if command -v busybox >/dev/null; then
	check "BusyBox's awk gives the same reports" busybox_agrees
else
	skip "BusyBox's awk gives the same reports" 'it needs busybox'
fi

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
