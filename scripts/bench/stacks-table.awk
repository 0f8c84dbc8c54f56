# SPDX-License-Identifier: GPL-2.0-only
# Turn lines of "FLAVOUR stack/NAME/FRAMES OLD NEW" into a Markdown table for each depth, with
# the geometric mean and the worst ratio of the profiles. The other rows are there to compare.

function fail(message) { print "error: " message >"/dev/stderr"; failed = 1; exit 1 }
function is_profile(name) { return name !~ /^(floor|ftrace-|ten-events)/ }
function cells(base, series) { printf " %11.0f | %6.0f | %5.2f |", base, series, series / base }

function print_rows(depth, profiles,    n, f, key, nr) {
	for (n = 1; n <= nr_names; n++) {
		if (!((names[n], depth) in rows) || is_profile(names[n]) != profiles) continue
		nr++
		printf "| %-18s |", names[n]
		for (f = 1; f <= nr_flavours; f++) {
			key = flavours[f] SUBSEP names[n] SUBSEP depth
			if (!(key in old)) fail(flavours[f] " lacks a figure for " names[n] "/" depth)
			cells(old[key], new[key])
		}
		print ""
	}
	return nr
}

function print_table(depth,    f, nr) {
	printf "| %-18s |", depth " frames"
	for (f = 1; f <= nr_flavours; f++) printf " %11s | series | ratio |", flavours[f] " base"
	printf "\n|:-------------------|"
	for (f = 1; f <= nr_flavours; f++) printf "------------:|-------:|------:|"
	print ""

	nr = print_rows(depth, 1)
	if (nr > 1) {
		printf "| %-18s |", "**geometric mean**"
		for (f = 1; f <= nr_flavours; f++)
			cells(exp(log_old[flavours[f], depth] / nr), exp(log_new[flavours[f], depth] / nr))
		printf "\n| %-18s |", "**worst row**"
		for (f = 1; f <= nr_flavours; f++) printf " %11s | %6s | %5.2f |", "", "", worst[flavours[f], depth]
		print ""
	}
	print_rows(depth, 0)
}

NF != 4 || split($2, part, "/") != 3 || !($3 + 0 > 0 && $4 + 0 > 0) { fail("line " NR ": expected a flavour, a row and two figures") }
!($1 in known_flavour) { known_flavour[$1]; flavours[++nr_flavours] = $1 }
!(part[2] in known_name) { known_name[part[2]]; names[++nr_names] = part[2] }
!(part[3] in known_depth) { known_depth[part[3]]; depths[++nr_depths] = part[3] }
{ rows[part[2], part[3]]; old[$1, part[2], part[3]] = $3; new[$1, part[2], part[3]] = $4 }
is_profile(part[2]) {
	log_old[$1, part[3]] += log($3)
	log_new[$1, part[3]] += log($4)
	if ($4 / $3 > worst[$1, part[3]]) worst[$1, part[3]] = $4 / $3
}

END {
	if (failed) exit 1
	if (!NR) fail("no figures")
	for (d = 1; d <= nr_depths; d++) {
		if (d > 1) print ""
		print_table(depths[d])
	}
}
