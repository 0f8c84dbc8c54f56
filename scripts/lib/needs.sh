# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Names for sets of patches, and what each patch needs. A patch goes by the names of its fault,
# its posting and its part (as "part/"). Its unit is its fault, or else its posting. It needs the
# earlier patches of its unit, and of the names in that unit's lines "needs:".

declare -A SUBJECT FAULT_OF POSTING_OF WANTS OTHER_FIX STABLE

# read_subjects: SUBJECT, also for the originals that the base leaves out.
read_subjects() {
	local patches file subject
	mapfile -t patches < <(original_patches && series_patches)
	wait $!
	# shellcheck disable=SC2016 # perl expands it
	while read -r file subject; do
		SUBJECT[$file]=$subject
	done < <(patch_paths "${patches[@]}" | xargs -d '\n' perl -0ne \
		'print join(" ", $ARGV =~ s{.*/(?=.*/)}{}r, split " ", $_), "\n" for /^Subject: (?:\[PATCH.*?\])?(.*(?:\n[ \t].*)*)/m')
}

# read_faults: set FAULTS to the rows of configs/faults that have patches on any base.
read_faults() {
	local table key name value patch
	SUBJECT=() FAULT_OF=() WANTS=() OTHER_FIX=() STABLE=() FAULTS=()
	read_subjects
	table=$(awk -f "$TOP/scripts/selftests/table.awk" "$TOP/configs/faults")
	while IFS=$'\t' read -r key name value; do
		case $key in
		stable) STABLE[$name]=$value FAULTS+=("$name") ;;
		needs) WANTS[$name]+=" $value" ;;
		upstream) OTHER_FIX[$name]=$value ;;
		patch)
			for patch in "${!SUBJECT[@]}"; do
				# shellcheck disable=SC2053 # it is a glob
				[[ $patch != fixes/* || ${SUBJECT[$patch]} != $value ]] || FAULT_OF[$patch]=$name
			done
			;;
		esac
	done <<<"$table"
}

# overlap WORDS WORDS
overlap() {
	local word
	for word in $1; do [[ " $2 " != *" $word "* ]] || return 0; done
	return 1
}

# describe PATCH: set names, unit and wants. Call read_postings first.
describe() {
	unit=${FAULT_OF[$1]:-${POSTING_OF[$1]}}
	names="$unit ${POSTING_OF[$1]} ${1%%/*}/" wants="$unit ${WANTS[$unit]:-}"
}

# with_needs NAMES: their patches and all that those need, in order.
with_needs() {
	local wanted=$1 patch names unit wants
	for ((patch = ${#IN_ORDER[@]} - 1; patch >= 0; patch--)); do
		describe "${IN_ORDER[patch]}"
		! overlap "$names" "$wanted" || { wanted+=" $wants" && echo "${IN_ORDER[patch]}"; }
	done | tac
}

# with_dependants NAMES: their patches and all that need those, in order.
with_dependants() {
	local broken='' patch names unit wants
	for patch in "${IN_ORDER[@]}"; do
		describe "$patch"
		if overlap "$names" "$1" || overlap "$wants" "$broken"; then broken+=" $names" && echo "$patch"; fi
	done
}

# units_beyond NAMES PATCHES: the units of those that go by none of NAMES.
units_beyond() {
	local patch names unit wants
	for patch in $2; do describe "$patch" && { overlap "$names" "$1" || echo "$unit"; }; done | awk '!seen[$0]++' | xargs
}

# parse_names VARIABLE: the names in it. Those of a part that this base lacks count too.
parse_names() {
	local name words parts
	parts=$(original_patches | cut -d/ -f1 | uniq | xargs)
	read -ra words < <(tr , ' ' <<<"${!1:-}")
	for name in "${words[@]}"; do
		if [[ " $parts " == *" ${name%/} "* ]]; then
			name=${name%/}/
		elif [[ " ${FAULTS[*]} ${POSTINGS[*]} " != *" $name "* ]]; then
			die "$1: there is no fault, posting or part '$name'" "faults: ${FAULTS[*]}" "postings: ${POSTINGS[*]}" "parts: $parts"
		fi
		[ -n "$(with_needs "$name")" ] || say "The series has no patch of $name for Linux $BASE_NAME."
		printf '%s ' "$name"
	done
}

# choose_patches PART [NAMES]: set CHOSEN to the patches that PART, FIX and SKIP ask for,
# and those of NAMES with their needs. Without FIX and PART, that starts from all.
choose_patches() {
	local fix skip more needed dropped
	CHOSEN=$(series_patches "$1")
	[ -n "${FIX:-}${SKIP:-}${2:-}" ] || return 0
	read_postings
	fix=$(parse_names FIX)
	skip=$(parse_names SKIP)
	[[ $fix || -z ${FIX:-} ]] || die "FIX names nothing"
	[[ $1 || -z $fix ]] || CHOSEN=''
	needed=$(with_needs "$fix") dropped=$(with_dependants "$skip")
	more=$(units_beyond '' "$(grep -xF "$dropped" <<<"$needed")")
	[ -z "$more" ] || die "FIX=$FIX needs what SKIP=$SKIP leaves out: $more"
	CHOSEN+=$'\n'$(with_needs "$fix ${2:-}")
	units_beyond "$fix" "$needed" | sed -n 's/..*/Also taking what that needs: &./p' >&2
	units_beyond "$skip" "$(grep -xF "$CHOSEN" <<<"$dropped")" | sed -n 's/..*/Also leaving out what needs that: &./p' >&2
	CHOSEN=$(series_patches | grep -xF "$CHOSEN" | grep -vxF "$dropped" || :)
}
