# SPDX-License-Identifier: GPL-2.0-only
# Print what verdicts.awk found, as text, as comments after the TAP, or as JSON.

function say(text) { print (format == "tap" ? "# " : "") text }

function print_failures(    row, c) {
	for (row = 1; row <= rows; row++) {
		if (verdict[row] != "affected") continue
		say("FAULT  " row_symptom[row])
		for (c = 1; c <= cases; c++)
			if (case_row[c] == row && case_kind[c] != "guard" && case_outcome[c] == "failed")
				say("         " case_name[c])
	}
	for (c = 1; c <= cases; c++) {
		if (case_outcome[c] == "error")
			say("error: " case_name[c] ": " case_why[c])
		else if (case_outcome[c] == "failed" && (!case_row[c] || case_kind[c] == "guard"))
			say("FAULT  No known fault explains the failure of " case_name[c])
	}
}

function print_skips(    c, count, order, nr) {
	for (c = 1; c <= cases; c++)
		if (case_outcome[c] == "skipped" && !count[case_why[c]]++) order[++nr] = case_why[c]
	for (c = 1; c <= nr; c++) say("SKIP   " order[c] " (" count[order[c]] ")")
}

function print_verdicts(type, heading,    row, detail) {
	say(heading)
	for (row = 1; row <= rows; row++) {
		if (row_type[row] != type) continue
		if (verdict[row] == "affected") detail = ": " row_symptom[row]
		else if (verdict[row] != "not affected") detail = ": " row_why[row]
		else detail = row_why[row] == "" ? "" : " (" row_why[row] ")"
		say(sprintf("  %-17s %s%s", row_name[row], verdict[row], detail))
	}
}

function print_text(    i) {
	if (format == "text") { print_failures(); print_skips() }
	for (i = 1; i <= broken; i++) say("error: " errors[i])
	if (format == "text" && status == 0) say("No fault found.")
	if (format == "text" && status == 1) say("For the details of a case: ./run --tap, or ./record_faults -r NAME")
	say(sprintf("%d passed, %d failed, %d skipped", total["passed"], total["failed"], total["skipped"]))
	print_verdicts("other", "Other checks:")
	print_verdicts("fix", "Fixes:")
}

function quote(text,    i, char, out) {
	for (i = 1; i <= length(text); i++) {
		char = substr(text, i, 1)
		out = out (char == "\n" ? "\\n" : char == "\"" || char == "\\" ? "\\" char : char ~ /[ -~]/ ? char : "?")
	}
	return "\"" out "\""
}

function pair(key, value) { return quote(key) ": " (value == "" ? "null" : quote(value)) }
function join(list, item) { return list (list == "" ? "" : ",") "\n    " item }

function json_facts(section,    i, list) {
	for (i = 1; i <= facts; i++)
		if (fact_section[i] == section) list = join(list, pair(fact_key[i], fact[section, fact_key[i]]))
	print "  " quote(section) ": {" list "\n  },"
}

function json_rows(key, type,    row, list) {
	for (row = 1; row <= rows; row++)
		if (row_type[row] == type)
			list = join(list, "{" pair("name", row_name[row]) ", " pair("verdict", verdict[row]) ", " \
				pair("untested", row_why[row]) ", " pair("symptom", row_symptom[row]) "}")
	print "  " quote(key) ": [" list "\n  ],"
}

function json_strings(key, items, nr,    i, list) {
	for (i = 1; i <= nr; i++) list = join(list, quote(items[i]))
	print "  " quote(key) ": [" list "\n  ],"
}

function print_json(    c) {
	print "{\n  \"format\": 1,"
	json_facts("kernel"); json_facts("cpu"); json_facts("pmus"); json_facts("run")
	json_strings("pmu_features_exercised", features, nr_features)
	json_strings("errors", errors, broken)
	json_rows("fixes", "fix"); json_rows("other_checks", "other")
	print "  \"cases\": ["
	for (c = 1; c <= cases; c++)
		print "    {" pair("program", case_program[c]) ", " pair("name", case_name[c]) ", " \
			pair("row", row_name[case_row[c]]) ", " pair("kind", case_kind[c]) ", " \
			pair("outcome", case_outcome[c]) ", " pair("why", case_why[c]) ", " \
			pair("log", case_log[c]) "}" (c < cases ? "," : "")
	printf "  ],\n  \"passed\": %d, \"failed\": %d, \"skipped\": %d, \"status\": %d\n}\n",
		total["passed"], total["failed"], total["skipped"], status
}

format == "text" && !greeted++ {
	print "Testing the perf records of " fact["kernel", "name"], fact["kernel", "release"], fact["kernel", "arch"]
	fflush()
}
format == "tap" { print; fflush() }

END {
	judge()
	if (not_restored != "") errors[++broken] = not_restored
	status = not_restored != "" ? 3 : total["failed"] ? 1 : total["passed"] ? 0 : 4
	if (format == "json") print_json()
	else print_text()
	exit status
}
