# SPDX-License-Identifier: GPL-2.0-only
# Reduce the runs of bench-time.sh: each is "run BLOCK SIDE", then lines of "ROW TICKS BYTES".
# Two more rows are geometric means: of the format/ rows, and of all but the floor and stack/.

function keep_least(block, row, ticks) {
	if (!((block, side, row) in least) || ticks < least[block, side, row])
		least[block, side, row] = ticks
}

function ticks(block, side, row,    r, sum, nr) {
	if (row !~ /^mean/)
		return least[block, side, row]
	for (r = 1; r <= nr_rows; r++)
		if (rows[r] ~ (row == "mean/all" ? "/" : "^format/") && rows[r] !~ /^stack\//) {
			sum += log(least[block, side, rows[r]])
			nr++
		}
	return exp(sum / nr)
}

function report(row,    b, ratio, low, high) {
	for (b in blocks) {
		ratio = ticks(b, 1, row) / ticks(b, 0, row)
		if (!low || ratio < low) low = ratio
		if (ratio > high) high = ratio
	}
	print row, bytes[0, row] + 0, ticks("all", 0, row), ticks("all", 1, row),
		ticks("all", 1, row) / ticks("all", 0, row), (high - low) / 2
}

$1 == "run" { blocks[block = $2]; side = $3; next }
!($1 in known) { known[$1]; rows[++nr_rows] = $1 }
{ bytes[side, $1] = $3; keep_least(block, $1, $2); keep_least("all", $1, $2) }

END {
	for (r = 1; r <= nr_rows; r++) {
		if (bytes[0, rows[r]] != bytes[1, rows[r]]) {
			print "error: the records of " rows[r] " differ in size" >"/dev/stderr"
			exit 1
		}
		report(rows[r])
		if (rows[r] ~ /^format\// && rows[r + 1] !~ /^format\//)
			report("mean/format")
	}
	if (!nr_rows)
		exit 1
	report("mean/all")
}
