# SPDX-License-Identifier: GPL-2.0-only
# File each case under a row of the table, and judge the rows. The input is the lines
# of table.awk, those about the machine, and the programs' TAP. report.awk prints.

# The first glob of the table that matches, or 0.
function find_glob(program, name,    g) {
	for (g = 1; g <= globs; g++)
		if (glob_program[g] == program && name ~ glob_regex[g]) return g
	return 0
}

function add_case(name, outcome, why,    g) {
	g = find_glob(program, name)
	glob_used[g] = 1
	cases++
	case_program[cases] = program; case_name[cases] = name; case_log[cases] = messages
	case_row[cases] = glob_row[g]; case_kind[cases] = glob_kind[g]; case_needs[cases] = glob_needs[g]
	case_outcome[cases] = outcome; case_why[cases] = why
	total[outcome]++
	if (outcome == "failed" || outcome == "error") failed_here = 1
	messages = trouble = ""
}

function add_reason(row, why) {
	if ((row, why) in has_reason) return
	has_reason[row, why]
	row_why[row] = row_why[row] (row_why[row] == "" ? "" : "; ") why
}

# A case that could have shown the fault gave no answer, so the row cannot be cleared.
function add_gap(row, why) {
	gap[row, ++gaps[row]] = why
	add_reason(row, why)
}

# Its case failed, as it does with either fault. So the kernel probably has this one too.
function hide(row, other) {
	hidden_by[row] = row_name[other]
	add_gap(row, "hidden by the fault " row_name[other])
}

# A guard passes with and without the fault, so it has no vote. Nor can a case show the
# fault on a kernel that lacks what it tests.
function judge_row(row,    c, votes) {
	for (c = 1; c <= cases; c++) {
		if (case_row[c] != row || case_kind[c] == "guard") continue
		if (case_outcome[c] == "failed" && case_needs[c] && verdict[case_needs[c]] == "affected")
			hide(row, case_needs[c])
		else if (case_outcome[c] == "passed" && case_kind[c] == "parallel" && fact["run", "cpus"] < 2)
			add_gap(row, "needs two CPUs")
		else if (case_why[c] ~ /^the kernel lacks /)
			add_reason(row, case_why[c])
		else if (case_why[c] != "")
			add_gap(row, case_why[c])
		else
			votes[case_outcome[c]]++
		if (case_kind[c] == "parallel") is_race[row]
	}
	verdict[row] = votes["failed"] ? "affected" : \
		votes["passed"] && !gaps[row] ? "not affected" : "not testable here"
	if (verdict[row] == "affected") hidden_by[row] = ""
	if (verdict[row] == "not affected" && row in is_race) add_reason(row, "a race can hide from its case")
	if (verdict[row] == "not testable here" && row_why[row] == "" && row in is_scripted)
		add_reason(row, "needs a kernel with the project's scripted PMU")
}

function judge(    g, row, why) {
	for (g = 1; g <= globs; g++) {
		if (glob_used[g]) continue
		if (no_warn && glob_warns[g]) why = "left out by --no-warn"
		else if (glob_program[g] in is_broken) why = glob_program[g] " did not run to its end"
		else why = glob_program[g] " has no case " glob_text[g]
		if (glob_kind[g] == "guard") add_reason(glob_row[g], why)
		else add_gap(glob_row[g], why)
	}
	# A program that broke off may have had more cases for any of its globs.
	for (g = 1; g <= globs; g++)
		if (glob_program[g] in is_broken && glob_kind[g] != "guard")
			add_gap(glob_row[g], glob_program[g] " did not run to its end")
	for (row = 1; row <= rows; row++) judge_row(row)
	total["failed"] += total["error"] + broken
}

/^(row|severity|stable|arch|patch|case|scripted|needs|upstream|machine)\t/ && program == "" {
	split($0, field, "\t")
	if (field[1] == "row") {
		row_name[++rows] = field[2]; row_type[rows] = field[3]; row_named[field[2]] = rows
		row_symptom[rows] = field[4]; row_why[rows] = field[5]
	} else if (field[1] == "severity") {
		row_severity[rows] = field[3]; row_rank[rows] = field[4] + 0
	} else if (field[1] == "arch") {
		row_arch[rows] = field[3]
	} else if (field[1] == "patch") {
		has_fix[rows]
	} else if (field[1] == "case") {
		has_case[rows]
		glob_row[++globs] = rows; glob_program[globs] = field[3]; glob_text[globs] = field[4]
		glob_kind[globs] = field[5]; glob_warns[globs] = field[6] != ""; glob_needs[globs] = row_named[field[7]]
		gsub(/\./, "[.]", field[4]); gsub(/\*/, ".*", field[4])
		glob_regex[globs] = "^" field[4] "$"
	} else if (field[1] == "scripted") {
		is_scripted[rows]
	} else if (field[1] == "machine") {
		fact_section[++facts] = field[2]; fact_key[facts] = field[3]; fact[field[2], field[3]] = field[4]
	}
	next
}

/^# [a-z0-9_]+: start$/ { program = $2; sub(/:/, "", program); failed_here = ended = 0 }
/^# +RUN / { messages = trouble = "" }
/^# Totals: / { ended = 1 }
/^# [a-z0-9_]+: exit status / && (!ended || $5 != 0 && !failed_here) {
	is_broken[program]
	errors[++broken] = program " did not run to its end"
}

# These fail a case, but say nothing about the kernel.
/^# SYSCTL NOT RESTORED/ { trouble = "the sysctl could not be restored"; not_restored = substr($0, 3) }
/^# .*Test terminated by timeout/ { trouble = "a case timed out" }

/^# .*:PMU feature exercised: / {
	feature = $0; sub(/.*exercised: /, "", feature)
	if (!exercised[feature]++) features[++nr_features] = feature
}
/^# [^ ]+:[0-9]+:|^# [^ ]+: Test / { messages = messages substr($0, 3) "\n" }

/^ok [0-9]+ .* # SKIP/ {
	reason = $0; sub(/.* # SKIP ?/, "", reason); sub(/PERF_CHANGE_SYSCTL=1/, "--sysctl", reason)
	add_case($3, "skipped", reason == "" ? "skipped without a reason" : reason)
}
/^ok [0-9]+ / && !/ # SKIP/ { add_case($3, "passed", "") }
/^not ok [0-9]+ / { add_case($4, trouble == "" ? "failed" : "error", trouble) }
