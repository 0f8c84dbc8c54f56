#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: costs-table.sh FIGURES [ACCEPTED]
#
# Turn bench-costs.sh's lines into a Markdown table, with a line for the three sizes of a row.
# A ratio above 1.1 is bold. The status is 2 if one is not within a bound of ACCEPTED (configs/costs).
set -euo pipefail

LC_ALL=C awk '
function fail(message) { print "error: " message >"/dev/stderr"; failed = 1; exit 1 }
function accepted(row, old, new,    rows) {
	for (rows in bound) if (row ~ "^(" rows ")$" && new <= bound[rows] * old) return 1
}

{ sub(/\r$/, "") }
/^[ \t]*(#|$)/ { next }
FILENAME == ARGV[1] {
	if (NF != 2 || $2 !~ /^[0-9]+(\.[0-9]+)?$/) fail(FILENAME ":" FNR ": expected rows and a bound")
	bound[$1] = $2
	next
}
{
	sleeps = $1 ~ /^sleeps\//
	if (NF != 3 || !match($1, /\/[0-9]+-[a-z]+$/) || ($2 $3) !~ /^[0-9.]+$/ || !sleeps && $2 * $3 == 0)
		fail(FILENAME ":" FNR ": expected a row and two figures")
	split(substr($1, RSTART + 1), size, "-")
	line = substr($1, 1, RSTART - 1) " | " size[2]
	if (!(line in sizes)) lines[++nr_lines] = line
	sizes[line] = sizes[line] (sizes[line] ? ", " : "") size[1]

	ratio = $2 ? sprintf("%.2f", $3 / $2) : $3 ? "new" : "1.00"
	if ($3 > 1.1 * $2) {
		ok = accepted($1, $2, $3)
		ratio = "**" ratio "**" (ok ? "" : " !")
		if (!ok) over = over "\n  " $0
	}
	olds[line] = olds[line] ", " $2; news[line] = news[line] ", " $3; ratios[line] = ratios[line] ", " ratio
	if ($2 || $3) shown[line]
}

END {
	if (failed) exit 1
	if (!nr_lines) fail("no figures")
	print "| Row | Of | Sizes | base | series | ratio |\n|:--|:--|:--|--:|--:|--:|"
	for (i = 1; i <= nr_lines; i++) {
		line = lines[i]
		if (line in shown)
			print "| " line " | " sizes[line] " | " substr(olds[line], 3) " | " substr(news[line], 3) " | " substr(ratios[line], 3) " |"
		else
			sleepless++
	}
	if (sleepless) print "\nLeft out: " sleepless " lines of sleeps/, in which neither side sleeps."
	fflush()
	if (over) {
		print "Above 1.1 of the base, and no accepted cost (marked !):" over >"/dev/stderr"
		exit 2
	}
}' "${2:-$(dirname "$0")/../../configs/costs}" "${1:?usage: costs-table.sh FIGURES [ACCEPTED]}"
