#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# On each long-term base: each fault's cases fail before the fixes and pass after them,
# all that the patches touch compiles, and the commands work. A base that has format/ also
# gets KUnit, the comparison of bytes and the benchmark. BASES='X.Y ...' picks some.
# shellcheck disable=SC2153 # trees.sh sets REPO and TREE
# Reads: tests/kunit.sh tests/slow/abi.sh tests/slow/pmu-faults.sh
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/harness.sh
. "$TOP/tests/lib/harness.sh"
# shellcheck source=../lib/ledger.sh
. "$TOP/tests/lib/ledger.sh"

need_archive
need_packages json
unset TARBALL

has_format() { [[ " $BASE_PARTS " == *' format '* ]]; }

# check_file FILE: the tests of another file, on this base.
check_file() {
	local log=$reports/${1##*/}.tap
	bash "$TOP/$1" </dev/null >"$log" 2>&1 || :
	check_tap "$BASE: $1" "$log"
	check "$BASE: $1 runs to its end" has_plan "$log"
}
has_plan() { tail -n 30 "$1" && grep -qx "1\.\.$(grep -cE '^(not )?ok [0-9]' "$1")" "$1"; }

# guest SIDE [OPTION...] COMMAND: with this base's own build of the selftests.
guest() {
	local bundle kernel flavour=x86_64
	[ "$1" != series ] || flavour='test'
	bundle=$("$TOP/scripts/build/selftests.sh" x86_64 series)
	kernel=$("$TOP/scripts/build/kernel.sh" "$flavour" "$1")
	"$TOP/scripts/guest/guest.sh" --smp 2 --timeout 1800 --append no_timer_check --add "$bundle" --out "$reports" \
		"${@:2:$#-2}" "$kernel" "${@: -1}"
}

# boot SIDE [OPTION...]: keep the selftests' report.
boot() {
	guest "$@" "$GUEST_FOR_ALL_CASES; PERF_OFFLINE_CPU=1 run --json --sysctl >out/$1.json; true"
	same "$(base_release) []" "$(jq -r '"\(.kernel.release | scan("^[0-9.]+")) \(.errors)"' "$reports/$1.json")"
}

# verdicts SIDE: for each row with a case that is sure to show its fault, "NAME|BEFORE|AFTER".
# A case that another fault hides still has to fail.
verdicts() {
	jq -rs 'def verdict: if any(. == "failed") then "fails" elif any(. == "passed") then "passes" else "skips" end;
		[map(.cases) | transpose[] | select(.[0].kind == "fault")] | group_by(.[0].row)[] |
		[.[0][0].row, (map(.[0].outcome) | verdict), (map(.[1].outcome) | verdict)] | join("|")' \
		"$reports"/{base,"$1"}.json
}

# none_fails SIDE
none_fails() {
	same '' "$(jq -r '.cases[] | select(.outcome != "passed" and .outcome != "skipped") | .name, .log' "$reports/$1.json")"
}

# Otherwise the bundle tells this base's users of a failure that no fix mends.
all_are_explained() {
	same '' "$(jq -r '.cases[] | select(.outcome == "failed" and (.kind == "guard" or .row == null)).name' "$reports/base.json")"
}

# A case that fails has to end with its teardown. Otherwise the next races with the return of the sysctl.
tears_down() {
	# shellcheck disable=SC2016 # the guest expands it
	guest base 'for i in $(seq 20); do PERF_CHANGE_SYSCTL=1 record_callchain -f large_max_stack; done; true' >"$SCRATCH/output"
	same 40 "$(grep -c '^not ok' "$SCRATCH/output")"
}

# check_faults SIDE: its cases, against those of the base.
check_faults() {
	local left_out row before after
	check "$BASE: the cases run on the $1 without a kernel warning" boot "$1"
	check "$BASE: none of them fails on the $1" none_fails "$1"
	verdicts "$1" >"$SCRATCH/verdicts" || :
	check "$BASE: there are faults to show with the $1" grep -q '|fails|passes$' "$SCRATCH/verdicts"
	left_out=" $(faults_left_out | xargs) "
	while IFS='|' read -r row before after; do
		if [ "$before $after" = 'skips skips' ]; then
			skip "$BASE: $row, with the $1" 'its cases do not run on this kernel'
		elif [[ $left_out == *" $row "* ]]; then
			check "$BASE: $row is not there, as the ledger says, nor with the $1" same 'passes passes' "$before $after"
		else
			check "$BASE: $row shows on the base and not with the $1" same 'fails passes' "$before $after"
		fi
	done <"$SCRATCH/verdicts"
}

# stress SIDE SECONDS [ARGUMENT...]: on two CPUs that really run at once.
stress() { guest "$1" --parallel "PERF_STRESS_SECONDS=$2 record_stress ${*:3}" | tee "$reports/stress-$1${4:+-$4}"; }
survives_stress() { stress series 10 && stress_held "$reports/stress-series"; }

# A base that writes no READ record at exit cannot stall on one, until that is fixed.
stalls() { { stress base 300 -t "$1" || :; } | grep -E 'has it stalled|SKIP .*writes no PERF_RECORD_READ'; }

profiles() {
	make -C "$TOP" BASE="$BASE" | tee "$SCRATCH/output"
	grep -x "Linux $(base_release)" "$SCRATCH/output"
	grep -F 'guest# perf report' "$SCRATCH/output"
}

# In a copy, which leaves the default base's results in build/bench/ alone.
benchmarks() {
	local repo=$SCRATCH/bench-$BASE
	copy_repo "$repo"
	make -C "$repo" bench BASE="$BASE" FLAVOURS=x86_64 ROWS=format/
	awk '$2 == "base" { base[$3] = $4 } $2 == "series" { rows++; if (!($4 < base[$3])) { print "no cheaper:", $0; bad = 1 } }
		END { exit bad || !rows }' "$repo/build/bench/figures.txt"
}

# The default base's checkpatch, since the exceptions were written for it.
passes_checkpatch() {
	local patches
	mapfile -t patches < <(cd "$TOP/patches" && ls "../$BACKPORTS"/*/*.patch)
	BASE='' "$TOP/scripts/series/checkpatch.sh" "${patches[@]}"
}

# The mailbox gives what make apply gives, which chooses this base by itself.
applies() {
	local tree="$SCRATCH/linux $BASE"
	need_packages import
	git init -q "$tree"
	{ slim_files && echo kernel/events/core.c; } | tar -C "$SOURCES/base/linux" -c --ignore-failed-read -T - | tar -C "$tree" -x
	cd "$tree"
	git config user.name Tester
	git config user.email tester@invalid
	git add -Af
	git commit -qm base
	git branch mailed
	BASE='' "$TOP/scripts/series/apply.sh" "$tree"
	git tag applied
	git checkout -q mailed
	"$TOP/scripts/series/mbox.sh" "$SCRATCH/mbox"
	XDG_DATA_HOME=$SCRATCH/b4 XDG_CACHE_HOME=$SCRATCH/b4 b4 --offline-mode --no-stdin am -m "$SCRATCH/mbox/all.mbx" -o - | git am -q
	same "$(git log --format='%T %B' applied)" "$(git log --format='%T %B' mailed)"
}

takes_its_quilt_folder() (
	. "$TOP/tests/lib/trees.sh"
	use_series
	fresh
	RECIPIENTS=0 repo_make dist
	tar -C "$REPO" --strip-components=1 -xf "$REPO"/build/perf-sample-series-*.tar.gz --wildcards '*/quilt'
	takes_quilt_folder "$REPO/quilt/$BASE"
)

# Release 2 was the first for the long-term bases.
upgrades() (
	. "$TOP/tests/lib/trees.sh"
	use_series
	fresh
	tar -C "$REPO" --one-top-level=old -xf "$TOP/releases/2.tar.xz"
	for patch in $(TOP=$REPO/old series_patches); do TOP=$REPO/old patch_text "$patch"; done | tree apply --index --whitespace=nowarn
	tree commit -qm 'Release 2'
	BASE='' repo_make apply KERNEL="$TREE"
	has_release
	BASE='' repo_make unapply KERNEL="$TREE"
	tree diff --exit-code "$SLIM_BASE"
)

# The kernel then seems nearest to the default base, whose patches touch other files.
comes_off_a_later_kernel() (
	. "$TOP/tests/lib/trees.sh"
	use_series
	fresh
	sed -i 's/^VERSION = .*/VERSION = 7/; s/^PATCHLEVEL = .*/PATCHLEVEL = 2/' "$TREE/Makefile"
	tree commit -qam Later
	tree tag later
	repo_make apply KERNEL="$TREE" FIX=selftests
	BASE='' repo_make unapply KERNEL="$TREE"
	tree diff --exit-code later
)

# Its configuration is made to name a point release that Debian never had.
outlives_its_release() {
	local repo=$SCRATCH/repo
	copy_repo "$repo"
	sed -i "s/^BASE_VERSION=.*/BASE_VERSION=$BASE.999/" "$repo/$BASE_CONF"
	mkdir -p "$SCRATCH/cache"
	ln -s "$CACHE/results" "$SCRATCH/cache"
	PERF_SERIES_CACHE=$SCRATCH/cache make -C "$repo" mbox BASE="$BASE" 2>&1 | tee "$SCRATCH/output"
	grep 'stands in for it' "$SCRATCH/output"
	grep -x "Made against Linux $BASE\.[0-9]*" "$repo/build/mbox-$BASE/all.mbx"
}

for BASE in ${BASES:-$(long_term_bases)}; do
	use_base "$BASE"
	export BASE
	need_base
	reports=$BUILD/logs/faults-$BASE
	rm -rf "$reports"
	mkdir -p "$reports"
	if [ "$(base_release)" = "$BASE_VERSION" ]; then
		check "$BASE: exporting changes nothing" "$TOP/scripts/series/export.sh" --check
	else
		skip "$BASE: exporting changes nothing" "Linux $(base_release) stands in for the base"
	fi
	check "$BASE: the backports pass checkpatch" passes_checkpatch
	check "$BASE: make apply and the mailbox give the same commits" applies
	check "$BASE: dpkg-source takes its quilt folder" takes_its_quilt_folder
	check "$BASE: release 2 is upgraded, and unapply gives back the base" upgrades
	check "$BASE: unapply takes its patches off a later kernel" comes_off_a_later_kernel
	check "$BASE: all that the patches touch compiles" "$TOP/scripts/series/compile.sh" "$SOURCES/base/linux"
	check "$BASE: make builds, boots and profiles it" profiles
	check "$BASE: the cases run to their end on the base" boot base --allow-warn
	check "$BASE: a known fault explains each case that fails there" all_are_explained
	check "$BASE: a case that fails there does not make the next one skip" tears_down
	check_faults series
	check "$BASE: the rings stand a stress with the series" survives_stress
	check "$BASE: redirected children stall a ring on the base" stalls redirected_children
	check "$BASE: so do exiting children, if they write to it" stalls exiting_children
	check_file tests/slow/pmu-faults.sh
	has_format || continue
	check_faults fixes
	check_file tests/kunit.sh
	check_file tests/slow/abi.sh
	check "$BASE: make bench runs, and each format costs less than on the base" benchmarks
done
check "$BASE: another point release stands in for one that Debian has dropped" outlives_its_release
finish
