# SPDX-License-Identifier: GPL-2.0-only
# Join the TAP of several programs of the kselftest harness. The line "# end of PROGRAM" follows
# each. The plan and the totals come last, and only if all of `programs` ran to their end.

BEGIN { print "TAP version 13" }

/^(TAP version |1\.\.[0-9]+$|# Starting [0-9]+ tests |# (PASSED|FAILED): |# [0-9]+ skipped test)/ { next }
/^# Totals: / {
	for (i = 3; i <= NF; i++) { split($i, part, ":"); total[part[1]] += part[2] }
	has_totals = 1
	next
}
/^# end of / { ended[$4] = has_totals; has_totals = 0; next }
/^(not )?ok [0-9]+ / { sub(/[0-9]+/, ++cases) }
{ print; fflush() }

END {
	nr = split(programs, program, " ")
	for (i = 1; i <= nr; i++)
		if (!ended[program[i]]) broken = broken " " program[i]
	if (broken != "") {
		print "Bail out! These did not run to their end:" broken
		exit 1
	}
	print "1.." cases + 0
	printf "# Totals: pass:%d fail:%d xfail:%d xpass:%d skip:%d error:%d\n",
		total["pass"], total["fail"], total["xfail"], total["xpass"], total["skip"], total["error"]
	exit (total["fail"] > 0)
}
