# SPDX-License-Identifier: GPL-2.0-only
# usage: awk -v first=SEED -v last=SEED -f judge.awk ROWS BASE OTHER
#
# Compare the facts of two runs (see observe.c). ROWS has the names of the table's rows, one
# a line. Print "differs SEED KEY: WHY" for each fact that the base's tolerance and rules do
# not cover, "explained ROW N" for the rules that were needed, and "compared N".

function fail(message) {
	print "error: " message
	failed = 1
}

FILENAME == ARGV[1] { is_row[$1] = 1; next }

{ side = FILENAME == ARGV[2] ? "base" : "other" }

NF == 2 && $2 == "end" { ended[side, $1] = 1; next }

NF < 4 || NF % 3 != 1 || $1 !~ /^[0-9]+$/ { fail("no fact: " $0); next }

$1 < first || $1 > last { next }

{
	key = $1 " " $2
	if (!(key in seen))
		keys[++count] = key
	seen[key] = 1
	value[side, key] = $3
	if (side == "base")
		terms[key] = $0
}

function judge(key,    n, term, i, change, low, high, why) {
	n = split(terms[key], term)
	change = value["other", key] - value["base", key]
	low = -term[4]
	high = +term[4]
	why = "tolerance " (term[4] + 0)
	for (i = 5; i < n; i += 3) {
		if (!(term[i] in is_row) && !(term[i] in unknown)) {
			unknown[term[i]] = 1
			fail("the rule " term[i] " names no row of the table")
		}
		if (change < -term[4] && term[i + 1] < 0 || change > +term[4] && term[i + 2] > 0)
			needed[term[i]]++
		low += term[i + 1]
		high += term[i + 2]
		why = why ", " term[i] " " term[i + 1] " to " term[i + 2]
	}
	if (change < low || change > high) {
		printf "differs %s: %s, %.0f for the base's %.0f (%s)\n", key, change < 0 ? "lower" : "higher",
			value["other", key], value["base", key], why
		failed = 1
	}
}

END {
	for (seed = first; seed <= last; seed++) {
		if (!(("base", seed) in ended) || !(("other", seed) in ended))
			fail("seed " seed " did not run on both kernels")
	}
	for (k = 1; k <= count; k++)
		judge(keys[k])
	for (row in needed)
		print "explained " row " " needed[row]
	print "compared " count + 0
	if (!count)
		fail("nothing was compared")
	exit failed
}
