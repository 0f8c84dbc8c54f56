# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running one command of the perfs OLD and NEW on the recordings in RECORDINGS.

HERE=$TOP/tests/perf

make_recordings() {
	local perf kernel form kind
	perf=$("$TOP/scripts/build/perf.sh" base)
	kernel=$("$TOP/scripts/build/kernel.sh" x86_64 base)
	"$TOP/scripts/guest/guest.sh" --smp 2 --timeout 1800 --add "$perf" --add "$HERE/record.sh" \
		--out "$RECORDINGS" "$kernel" 'sh record.sh'
	cd "$RECORDINGS" || return
	install -D "$perf" .symfs/work/perf
	perl -0777 -pi "$HERE/add-node.pl" memory.file memory.zfile memory.dir/data
	for form in file stream; do
		perl "$HERE/construct.pl" "$form" 20 branches branches >"branches.$form"
		perl "$HERE/construct.pl" "$form" 20 branches plain >"branches-some.$form"
		perl "$HERE/construct.pl" "$form" 20 raw plain >"nameless.$form"
		for kind in sched syscalls kmem lock; do
			perl "$HERE/drop-formats.pl" <"$kind.$form" >"$kind-bare.$form"
		done
	done
	cat profile.stream - <<<'[ perf record: Woken up 1 times to write data ]' >profile-text.stream
	head -c -100 profile.stream >profile-cut.stream
	head -c -100 profile.zstream >profile-cut.zstream
}

# run_perf PERF INPUT COMMAND OUTPUT: print the status. OUTPUT gets the sorted words, but for
# tips, dates, rulers and temporary names. A stream whose name ends in "pipe" comes through a pipe.
run_perf() {
	local home=$SCRATCH/home in=$RECORDINGS/$2 stdin=/dev/null status=0
	[[ $2 != *pipe ]] || stdin=${in%pipe}stream in=-
	rm -rf "$home"
	mkdir -p "$home/bin"
	ln -s "$1" "$home/bin/perf"
	ln -s "$OLD" "$home/bin/old"
	(
		cd "$home"
		export HOME=$home PATH=$home/bin:/usr/bin:/bin PYTHONPATH=${1%/*} PERF_CONFIG=/dev/null DEBUGINFOD_URLS=
		export IN=$in HERE RECORDINGS SYMFS=--symfs=$RECORDINGS/.symfs
		timeout 120 bash -o pipefail -c "set -f; IFS=; $3" < <(cat "$stdin")
	) >"$4.raw" 2>"$4.errors" || status=$?
	sed -E '/^# (\(Tip|captured on)|"captured-on"|^[#. ]*$/d; s/(perf-vdso\.so)-\w{6}/\1/g' "$4.raw" |
		tee "$4.lines" | tr -s ' \t\n' '\n' | sort >"$4"
	echo "$status"
}

# A timeout, or death by a signal. perf's own errors are small or negative, and 129 is its usage.
crashed() { (($1 == 124 || ($1 > 129 && $1 < 160))); }

# intended NAME INPUT VERDICT: whether tests/perf/differences lists this, which is then noted.
intended() {
	awk -v name="$1" -v input="$2" -v verdict="$3" '
		!/^#/ && NF && name ~ "^(" $1 ")$" && input ~ "^(" $2 ")$" && verdict == $3 { print NR; found = 1; exit }
		END { exit !found }' "$HERE/differences" >>"$SCRATCH/seen"
}

# verdict INPUT COMMAND: print how the series' result relates to the base's.
verdict() {
	local old=$SCRATCH/old new=$SCRATCH/new old_status new_status
	old_status=$(run_perf "$OLD" "$1" "$2" "$old")
	new_status=$(run_perf "$NEW" "$1" "$2" "$new")
	if crashed "$new_status"; then
		if crashed "$old_status"; then echo both-crash; else echo crashes; fi
	elif [[ $old_status -ne 0 || ! -s $old ]]; then
		echo unread
	elif [ "$new_status" -ne 0 ]; then
		echo refused
	elif [ -z "$(comm -23 "$old" "$new")" ]; then
		echo kept
	elif [ "$(grep -avc '^#' "$new.lines")" -ge "$(grep -avc '^#' "$old.lines")" ]; then
		echo reworded
	else
		echo shorter
	fi
}

# compare KINDS NAME COMMAND
compare() {
	local input result compared=0 failed=0
	for input in $(cd "$RECORDINGS" && printf '%s\n' * | grep -E "^[^.]*($1)" | sed -n 'p; s/stream$/pipe/p'); do
		result=$(verdict "$input" "$3")
		[ "$result" = unread ] || compared=$((compared + 1))
		[[ $result == @(unread|kept) ]] || intended "$2" "$input" "$result" || {
			failed=1
			echo "$input: $result"
			echo "  missing: $(comm -23 "$SCRATCH/old" "$SCRATCH/new" | uniq | sed -n 1,6p | paste -sd ' ' | cut -c 1-200)"
			sed -n '1s/^/  /p' "$SCRATCH/new.errors"
		}
	done
	[ "$compared" -gt 0 ] || die 'the base read none of the recordings'
	return "$failed"
}

all_differences_seen() {
	same '' "$(awk 'FILENAME == ARGV[1] { seen[$1]; next } !/^#/ && NF && !(FNR in seen)' "$SCRATCH/seen" "$HERE/differences")"
}
