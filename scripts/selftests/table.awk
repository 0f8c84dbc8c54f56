# SPDX-License-Identifier: GPL-2.0-only
# Check configs/faults, and print it as lines of tab-separated fields:
#
#   row       NAME  fix|other  SYMPTOM  [WHY IT IS UNTESTABLE]
#   severity  NAME  critical|high|medium|low  ITS RANK, FROM 1 FOR THE WORST
#   stable    NAME  stable|noautosel|none     (if the row has patches)
#   arch      NAME  ARCHITECTURE              (if it is for only one)
#   patch     NAME  GLOB
#   case      NAME  PROGRAM  GLOB  KIND  [THE FIXTURE, IF IT CAN WARN]  [THE ROW THAT IT NEEDS]
#   scripted  NAME  GLOB
#   needs     NAME  WORDS
#   upstream  NAME  TEXT
#
# KIND is fault, guard, latent or parallel. A row of the type "other" has patches if it is
# tagged "older".

function fail(message) {
	print "error: " FILENAME ":" FNR ": " message | "cat >&2"
	failed = 1
	exit 1
}

function trim(text) {
	gsub(/^[ \t]+|[ \t\r]+$/, "", text)
	gsub(/\t/, " ", text)
	return text
}

function print_case(name, word,    part, nr, i, kind, warns, needs, program, glob, fixture) {
	kind = "fault"
	nr = split(word, part, ":")
	for (i = 1; i < nr; i++) {
		if (part[i] == "warns") warns = 1
		else if (part[i] ~ /^(guard|latent|parallel|scripted)$/) kind = part[i]
		else if (part[i] ~ /^with=./) needs = substr(part[i], 6)
		else fail("unknown flag '" part[i] ":'")
	}
	if (needs != "" && (!(needs in seen) || needs == name)) fail("no row above is named " needs)

	if (part[nr] !~ "^([a-z0-9_]+/)?[A-Za-z0-9_.*]+$") fail("'" word "' is not a glob for cases")
	nr = split(part[nr], part, "/")
	program = nr == 2 ? part[1] : "record_faults"
	glob = part[nr]
	if (warns) {
		fixture = glob
		if (!sub(/\..*/, "", fixture) || fixture ~ /\*/) fail("'" word "' must spell out its fixture")
	}
	if (kind == "scripted") print kind, name, glob
	else print "case", name, program, glob, kind, fixture, needs
}

function set_tag(kind, word) {
	if (kind in tag) fail("'" tag[kind] "' and '" word "' exclude each other")
	tag[kind] = word
}

function read_tags(text, has_patches,    word, nr, i) {
	split("", tag)
	nr = split(text, word, " ")
	for (i = 1; i <= nr; i++) {
		if (word[i] in rank) set_tag("severity", word[i])
		else if (word[i] ~ /^(stable|noautosel|none)$/) set_tag("stable", word[i])
		else if (word[i] ~ /^(x86|arm64|powerpc|s390|mips|loongarch|riscv)$/) set_tag("arch", word[i])
		else if (word[i] == "older") set_tag("older", word[i])
		else fail("unknown tag '" word[i] "'")
	}
	if (!("severity" in tag)) fail("a row needs a severity: critical, high, medium or low")
	if (has_patches && !("stable" in tag)) fail("a fix needs advice for stable: stable, noautosel or none")
	if (!has_patches && ("stable" in tag || "older" in tag)) fail("only a row with patches is older, or has advice for stable")
}

BEGIN {
	FS = "[|]"; OFS = "\t"
	rank["critical"] = 1; rank["high"] = 2; rank["medium"] = 3; rank["low"] = 4
}
FNR == 1 { sub("^\357\273\277", "") }
/^[ \t\r]*(#|$)/ { next }

/^[ \t]+[a-z]+:/ {
	key = trim(substr($0, 1, index($0, ":") - 1)); value = trim(substr($0, index($0, ":") + 1))
	if (key != "needs" && key != "upstream") fail("a line under a row begins with 'needs:' or 'upstream:'")
	if (!rows) fail("'" key ":' belongs under a row")
	if (value == "") fail("'" key ":' is empty")
	print key, name, value
	next
}

{
	if (NF != 5) fail("a row is NAME | TAGS | PATCHES | CASES | SYMPTOM")
	name = trim($1); patches = trim($3); cases = trim($4); symptom = trim($5); why = ""
	if (name !~ /^[a-z0-9-]+$/) fail("a name has lower-case letters, digits and dashes")
	if (name in seen) fail("there are two rows named " name)
	seen[name]
	if (sub(/^untestable: */, "", cases)) { why = cases; cases = "" }
	if (patches == "" || why cases == "" || symptom == "") fail("a field is empty")
	read_tags(trim($2), patches != "-")

	rows++
	print "row", name, (patches == "-" || "older" in tag ? "other" : "fix"), symptom, why
	print "severity", name, tag["severity"], rank[tag["severity"]]
	if ("stable" in tag) print "stable", name, tag["stable"]
	if ("arch" in tag) print "arch", name, tag["arch"]
	nr = patches == "-" ? 0 : split(patches, words, ";")
	for (i = 1; i <= nr; i++) print "patch", name, trim(words[i])
	nr = split(cases, words, " ")
	for (i = 1; i <= nr; i++) print_case(name, words[i])
}

END { if (!failed && !rows) fail("there is no row") }
