#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [APPLY=1] convert.sh DIR|FILE
#
# Convert a driver to the perf_sample_save_*() helpers. Standard output is a diff
# for `patch -p1` in DIR; what is left to do by hand goes to standard error.
# Files change only with APPLY=1. COCCI=file replaces perf_sample_save.cocci.
. "$(dirname "$0")/../lib.sh"

[ -n "${1:-}" ] || die "say which driver with DIR=path"
[ -e "$1" ] || die "'$1' does not exist"
[[ ${APPLY:-0} == [01] ]] || die "APPLY is '$APPLY'" "say APPLY=1 to change the files"
api=$TOP/scripts/coccinelle/api
cocci=${COCCI:-$api/perf_sample_save.cocci}
[ -f "$cocci" ] || die "the semantic patch '$cocci' does not exist"
cp "$cocci" "$SCRATCH/save.cocci"
cp "$api/perf_sample_output.cocci" "$SCRATCH/output.cocci"

root=$(realpath -- "$1") start=.
[ -d "$root" ] || start=./${root##*/} root=${root%/*}/
cd "$root"
find "$start" -name .git -prune -o -type f -name '*.[ch]' -print0 | sort -z >"$SCRATCH/sources"
[ -s "$SCRATCH/sources" ] || die "'$1' has no .c or .h file"
mapfile -d '' files < <(xargs -0 -a "$SCRATCH/sources" \
	grep -lZE 'sample_flags|perf_sample_|perf_prepare_header|-> *((id_)?header|read)_size' || :)
need_packages cocci

# run_spatch RULES MODE ARGUMENT...: print its output. Its complaints go to $SCRATCH/err.
run_spatch() {
	local options
	read -ra options < <(sed -n 's|^// Options:||p' "$SCRATCH/$1.cocci")
	spatch --no-show-diff --cocci-file "$SCRATCH/$1.cocci" "${options[@]}" \
		--all-includes -I "$SCRATCH/include" -D "${@:2}" 2>"$SCRATCH/err" </dev/null ||
		die "spatch failed on $file" "$(tail -n 10 "$SCRATCH/err")"
}

changed=() results=()
touch "$SCRATCH/left"
for file in "${files[@]#./}"; do
	# spatch hands paths to a shell and writes LF, so it gets a copy with a tame name
	# and line ends. The rest of the path stays: it marks the perf core's own files.
	copy=$(mktemp -d -p "$SCRATCH")$(printf %s "$PWD/$file" | tr -c 'A-Za-z0-9_./-' _)
	mkdir -p "${copy%/*}"
	ln -sfn "$(dirname "$PWD/$file")" "$SCRATCH/include"
	sed 's/\r$//' "./$file" >"$copy"
	cp "$copy" "$SCRATCH/before"

	run_spatch save patch --in-place "$copy" >/dev/null
	run_spatch output report "$copy" >"$SCRATCH/out"
	run_spatch save report --verbose-parsing "$copy" >>"$SCRATCH/out"
	while IFS= read -r line; do
		printf '%s:%s\n' "$file" "${line#"$copy":}"
	done < <(grep -F "$copy:" "$SCRATCH/out" | sort -t: -k2,2n) >>"$SCRATCH/left"
	if grep -qiE '^bad:.*(sample_flags|dyn_size)' "$SCRATCH/out" "$SCRATCH/err"; then
		echo "$file: WARNING: spatch cannot parse a function that uses sample_flags or dyn_size" >>"$SCRATCH/left"
	fi

	! cmp -s "$SCRATCH/before" "$copy" || continue
	if grep -q $'\r$' "./$file"; then
		! grep -qv $'\r$' "./$file" || die "'$file' mixes CRLF and LF line ends" "no file was changed"
		sed -i 's/$/\r/' "$copy"
	fi
	diff -up --label "a/$file"$'\t' --label "b/$file"$'\t' "./$file" "$copy" || [ $? -eq 1 ]
	changed+=("$file") results+=("$copy")
done

if [ -s "$SCRATCH/left" ]; then
	say "To convert by hand (line numbers are those after the conversion):"
	cat "$SCRATCH/left" >&2
fi
if [ ${#changed[@]} -eq 0 ]; then
	say "Nothing to convert automatically."
elif [ "${APPLY:-0}" = 0 ]; then
	say "Files to convert: ${#changed[@]}. None was changed; add APPLY=1 to do that."
else
	for file in "${changed[@]}"; do
		[ -w "$file" ] || die "'$file' is not writable" "no file was changed"
		[ -z "$(git --no-optional-locks --literal-pathspecs status --porcelain -uno -- "$file" 2>/dev/null)" ] ||
			die "'$file' has uncommitted changes; commit or stash them first" "no file was changed"
	done
	for i in "${!changed[@]}"; do
		cat "${results[i]}" >"./${changed[i]}"
	done
	say "Files converted: ${#changed[@]}."
fi
