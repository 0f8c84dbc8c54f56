# SPDX-License-Identifier: GPL-2.0-only
# Print what verdicts.awk found, as text, as comments after the TAP, or as JSON.

function say(text) { print (format == "tap" ? "# " : "") text }

function counted(nr, noun) { return nr " " noun (nr == 1 ? "" : "s") }
function append(list, separator, item) { return list (list == "" ? "" : separator) item }

# Break TEXT at its spaces, into lines that begin with INDENT.
function say_wrapped(indent, text,    word, nr, i, line) {
	nr = split(text, word, " ")
	for (i = 1; i <= nr; i++) {
		if (line != "" && length(indent line word[i]) >= 100) { say(indent line); line = "" }
		line = append(line, " ", word[i])
	}
	say(indent line)
}

# The table's name for what `uname -m` says.
function arch_of(machine) {
	if (machine ~ /^(x86_64|i.86)$/) return "x86"
	if (machine ~ /^aarch64/) return "arm64"
	if (machine ~ /^ppc/) return "powerpc"
	return match(machine, /^(s390|mips|loongarch|riscv)/) ? substr(machine, 1, RLENGTH) : machine
}

# Put each row that has a fix into found[] or untested[], worst first, or count it as cleared.
function sort_faults(    arch, rank, row, done, names) {
	arch = arch_of(fact["kernel", "arch"])
	for (rank = 1; done < rows; rank++)
		for (row = 1; row <= rows; row++) {
			if (row_rank[row] != rank) continue
			done++
			if (!(row in has_fix)) continue
			if (verdict[row] == "affected" || hidden_by[row] != "") {
				found[++nr_found] = row
				names = append(names, ",", row_name[row])
			} else if (row_arch[row] == "" || row_arch[row] == arch) {
				if (verdict[row] == "not affected") nr_cleared++
				else untested[++nr_untested] = row
			}
		}
	if (nr_found) command = "make apply KERNEL=/path/to/linux FIX=" names
}

# What the user can do about a case that gave no answer, or else why it gave none.
function remedy(why) {
	if (why == "left out by --no-warn") return "run without --no-warn"
	if (why ~ /PERF_OFFLINE_CPU/) return "run with PERF_OFFLINE_CPU=1 and --sysctl"
	if (why ~ /needs --sysctl/) return "run with --sysctl"
	if (why ~ /^needs root|Permission denied$/ && fact["run", "uid"] != 0) return "run as root"
	if (why ~ /^needs two CPUs/) return "run on two CPUs that work at the same time"
	if (why ~ /^no PMU offers /) return "run on hardware whose PMU has the feature"
	return why
}

function remedies(row,    i, text, seen, list) {
	if (!gaps[row]) return row in has_case && row_why[row] ~ /^the kernel lacks / ? \
		"the kernel lacks what their cases use" : "the bundle has no case for them"
	for (i = 1; i <= gaps[row]; i++)
		if (!seen[text = remedy(gap[row, i])]++) list = append(list, "; ", text)
	return list
}

# Those come first that another run can test.
function print_untested(    i, row, text, names, order, nr, can_run) {
	for (i = 1; i <= nr_untested; i++) {
		text = remedies(row = untested[i])
		if (!(text in names)) order[++nr] = text
		names[text] = append(names[text], ", ", row_name[row] (row_rank[row] == 1 ? "!" : ""))
	}
	for (can_run = 1; can_run >= 0; can_run--)
		for (i = 1; i <= nr; i++) {
			if ((order[i] ~ /^run /) != can_run) continue
			say("  " order[i] ":")
			say_wrapped("      ", names[order[i]])
		}
}

# A wider check has no fix of its own.
function print_wider_checks(    row, names) {
	for (row = 1; row <= rows; row++) {
		if (verdict[row] != "affected" || row in has_fix) continue
		if (nr_found) names = append(names, ", ", row_name[row])
		else say("FAULT  No known fault explains the failure of the check " row_name[row] ": " row_symptom[row])
	}
	if (names != "") say_wrapped("", "Wider checks failed, perhaps for the faults below; run again once those are mended: " names)
}

function print_faults(    i, row) {
	say("This kernel has " counted(nr_found, "fault") ", worst first:")
	for (i = 1; i <= nr_found; i++) {
		row = found[i]
		say(sprintf("  %-8s  %-17s %s", row_severity[row], row_name[row], row_symptom[row]) \
			(hidden_by[row] == "" ? "" : " (probably: " hidden_by[row] " hides it)"))
	}
	say("To mend " (nr_found == 1 ? "it" : "them") ", run this in the repository of the series:")
	say("  " command)
}

function print_summary() {
	print_wider_checks()
	say("Cleared: " (nr_cleared + 0) " of the " counted(nr_cleared + nr_untested + nr_found, "known fault") " of this architecture.")
	if (nr_untested) say("Not tested, so not ruled out: " nr_untested " (! marks a critical one)")
	print_untested()
	if (nr_untested && nr_found) say("The command below without FIX= mends these too.")
	if (format == "text") say("")
	if (nr_found) print_faults()
	else if (status == 4) say("Nothing was tested: every case was skipped.")
	else if (status) say("No known fault was found, but the run failed: see above.")
	else say("No fault found." (nr_untested ? " " nr_untested " could not be tested here: see above." : ""))
}

function print_failures(    row, c) {
	for (row = 1; row <= rows; row++) {
		if (verdict[row] != "affected") continue
		say("FAULT  " row_symptom[row])
		for (c = 1; c <= cases; c++)
			if (case_row[c] == row && case_kind[c] != "guard" && case_outcome[c] == "failed")
				say("         " case_name[c])
	}
}

function print_unexplained(    c) {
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
	if (format == "text") {
		if (all) print_failures()
		print_unexplained()
		if (all) print_skips()
	}
	for (i = 1; i <= broken; i++) say("error: " errors[i])
	if (format == "text" && status == 1)
		say(all ? "For the details of a case: ./run --tap, or ./record_faults -r NAME" : \
			"For each fix and its cases: ./run --all. For their messages: ./run --tap")
	say(sprintf("%d passed, %d failed, %d skipped", total["passed"], total["failed"], total["skipped"]))
	print_summary()
	if (format == "text" && !all) return
	if (format == "text") say("")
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
				pair("untested", row_why[row]) ", " pair("symptom", row_symptom[row]) ", " \
				pair("severity", row_severity[row]) ", " pair("arch", row_arch[row]) ", " \
				pair("hidden_by", hidden_by[row]) "}")
	print "  " quote(key) ": [" list "\n  ],"
}

function json_strings(key, items, nr,    i, list) {
	for (i = 1; i <= nr; i++) list = join(list, quote(items[i]))
	print "  " quote(key) ": [" list "\n  ],"
}

function print_json(    c) {
	print "{\n  \"format\": 1,"
	print "  " pair("series_version", series) ",\n  " pair("command", command) ","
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

format != "json" && !greeted++ {
	say("Testing the perf records of " fact["kernel", "name"] " " fact["kernel", "release"] " " fact["kernel", "arch"])
	say("This bundle is from version " series " of the series.")
	fflush()
}
format == "tap" { print; fflush() }

END {
	judge()
	sort_faults()
	if (not_restored != "") errors[++broken] = not_restored
	status = not_restored != "" ? 3 : total["failed"] ? 1 : total["passed"] ? 0 : 4
	if (format == "json") print_json()
	else print_text()
	exit status
}
