# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# The postings of configs/postings. read_postings sets POSTINGS to their names, and for each:
#
#   MEMBERS   the base's patches in it, separated by spaces; perhaps none
#   NEEDS     the postings that it goes on top of, directly or not, in order; see find_needs
#   PART_OF   its part
#   LETTER    its title, a blank line and its text
#   CAUTION   what its poster must be told
#   HELD      why it is not to be posted
#   SPARE     what is lost if its patch is left out for a conflict
#   LEFT_OUT  a paragraph for each of its patches that the base leaves out
. "$TOP/scripts/lib/needs.sh"

MAX_POSTING=15
declare -A MEMBERS NEEDS PART_OF LETTER CAUTION HELD SPARE LEFT_OUT STARTS

bad_postings() { die "configs/postings: $1" "${@:2}"; }

read_postings() {
	POSTINGS=() MEMBERS=() NEEDS=() PART_OF=() LETTER=() LEFT_OUT=() STARTS=() IN_ORDER=()
	read_faults
	read_posting_table
	assign_patches
}

read_posting_table() {
	local line name=''
	[ -f "$TOP/configs/postings" ] || bad_postings 'there is no such file'
	while IFS= read -r line || [ -n "$line" ]; do
		if [[ $line =~ ^\[([a-z0-9-]+)\]$ ]]; then
			name=${BASH_REMATCH[1]}
			[ -z "${LETTER[$name]+set}" ] || bad_postings "there are two postings named $name"
			POSTINGS+=("$name") LETTER[$name]='' MEMBERS[$name]=''
			continue
		fi
		case ${name:+in}:$line in
		:) ;;
		in:) [ -z "${LETTER[$name]}" ] || LETTER[$name]+=$'\n' ;;
		in:$'\tFrom '*) bad_postings "b4 takes a line that starts with 'From ' for a new mail; reword it" "$line" ;;
		in:$'\t'*) LETTER[$name]+=${line:1}$'\n' ;;
		in:'from: '*) add_start "$name" "${line#* }" ;;
		in:'needs: '*) WANTS[$name]+=" ${line#* }" ;;
		in:'held: '*) HELD[$name]=${line#* } ;;
		in:'spare: '*) SPARE[$name]=${line#* } ;;
		in:'caution: '*) CAUTION[$name]=${line#* } ;;
		*) bad_postings "cannot read the line '$line'" 'the lines of a cover letter begin with a tab' ;;
		esac
	done < <(sed -E '1s/^\xef\xbb\xbf//; s/[[:space:]]+$//; /^#/d' "$TOP/configs/postings")
}

# add_start NAME SUBJECT
add_start() {
	local patch found=()
	for patch in "${!SUBJECT[@]}"; do
		[[ ${SUBJECT[$patch]} != "$2"* ]] || found+=("$patch")
	done
	[ ${#found[@]} -eq 1 ] || bad_postings "${#found[@]} patches have the subject '$2', where $1 starts" "${found[@]}"
	patch=${found[0]}
	[ -z "${STARTS[$patch]:-}" ] || bad_postings "both ${STARTS[$patch]} and $1 start at $patch"
	STARTS[$patch]=$1 PART_OF[$1]=${patch%%/*}
}

# find_needs: set NEEDS, from what the patches of each posting need.
find_needs() {
	local name other patch all
	for name in "${POSTINGS[@]}"; do
		all='' NEEDS[$name]=''
		for patch in $(with_needs "$name"); do
			other=${POSTING_OF[$patch]}
			[ -n "${NEEDS[$other]+set}" ] || bad_postings "$name needs '$other', which is no posting above it"
			overlap "$other" "$name $all" || all+=" $other ${NEEDS[$other]}"
		done
		for other in "${POSTINGS[@]}"; do
			! overlap "$other" "$all" || NEEDS[$name]+="$other "
		done
	done
}

assign_patches() {
	local entries patch why name='' part='' members
	entries=$(series_entries)
	while read -r patch why; do
		# A base's own patch may stand before the part's first original.
		[[ $patch == "$part"/* ]] || part=${patch%%/*} name=${STARTS[$(original_patches "${patch%%/*}" | sed -n 1p)]:-}
		name=${STARTS[$patch]:-$name}
		[[ $name && $patch == "${PART_OF[$name]}"/* ]] || bad_postings "no posting of its part has $patch"
		if [ -z "$why" ]; then
			MEMBERS[$name]+="$patch " POSTING_OF[$patch]=$name IN_ORDER+=("$patch")
		else
			LEFT_OUT[$name]+=$'\n'"Left out: \"${SUBJECT[$patch]}\". $why"$'\n'
		fi
	done <<<"$entries"
	# shellcheck disable=SC2048 # lists of words
	for name in ${WANTS[*]}; do
		overlap "$name" "${FAULTS[*]} ${POSTINGS[*]}" || die "a line 'needs:' in configs/ has '$name', which is no fault or posting"
	done
	for name in "${POSTINGS[@]}"; do
		[ -n "${PART_OF[$name]:-}" ] || bad_postings "$name has no line 'from:'"
		[[ ${LETTER[$name]} =~ ^[^$'\n']+$'\n\n'[^$'\n'] ]] || bad_postings "$name needs a title, a blank line and a text"
		read -ra members <<<"${MEMBERS[$name]}"
		[ ${#members[@]} -le $MAX_POSTING ] ||
			bad_postings "$name has ${#members[@]} patches for Linux $BASE_NAME, which is more than $MAX_POSTING" 'cut it in two'
	done
}

posting_title() { printf '%s\n' "${LETTER[$1]%%$'\n'*}"; }

# posting_letter NAME RELEASE [OTHER...]: its cover letter, for that kernel with those postings.
posting_letter() {
	local other
	if [ -n "$BACKPORTS" ]; then
		# The text may speak of patches and of tests that this base lacks.
		posting_title "$1"
		printf '\n%s\n%s' "This is the backport to Linux $BASE_NAME.y. A patch that differs from its original says how, \
in square brackets at the end of its changelog. $(originals_caveat)" "${LEFT_OUT[$1]:-}" | fmt -w 72 -g 72
	else
		printf '%s\n' "$(printf %s "${LETTER[$1]}")" '' \
			"What was tested ran on Linux $BASE_VERSION, as part of a larger series, and" 'never on real PMU hardware.'
	fi
	if [ $# -eq 2 ]; then
		printf '\nIt applies to Linux %s.\n' "$2"
	else
		printf '\nIt applies to Linux %s, on top of these postings:\n\n' "$2"
		for other in "${@:3}"; do printf '  ' && posting_title "$other"; done
	fi
	echo && file_text "$TOP/configs/origin.txt"
}
