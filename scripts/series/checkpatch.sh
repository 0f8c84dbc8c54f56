#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: checkpatch.sh PATCH... | --file SOURCE...
#
# Print what checkpatch.pl --strict finds in these files under patches/, or in C files of
# this repository, beyond configs/checkpatch-exceptions, and fail if there is anything.
. "$(dirname "$0")/../lib.sh"

from=$TOP/patches options=()
if [ "${1:-}" = --file ]; then
	from=$TOP options=(--file)
	shift
fi
[ $# -gt 0 ] || die "usage: checkpatch.sh PATCH... | --file SOURCE..."
need_packages lint
need_base

# Outside a git tree checkpatch skips its SPDX check without a word, so it runs in one made
# of links. It starts two slow programs for each file, which are spared needless work:
# get_maintainer.pl is only asked whether a file is obsolete, and spdxcheck.py mostly the same.
run_checkpatch() {
	local dir=${*: -1} root=$SCRATCH/linux linux=$SOURCES/base/linux python
	python=$(python_with ply,git)
	plain_git clone -q --shared --no-checkout "$SOURCES/git" "$root"
	cp "$SOURCES/base/index" "$root/.git"
	cd "$root"
	ln -s "$linux"/* .
	ln -s "$from" ours
	rm MAINTAINERS scripts
	awk -v RS= -v ORS='\n\n' 'tolower($0) ~ /\ns:[^\n]*obsolete/' "$linux/MAINTAINERS" >MAINTAINERS
	mkdir scripts
	ln -s "$linux"/scripts/* scripts
	rm scripts/spdxcheck.py
	install /dev/stdin scripts/spdxcheck.py <<-EOF
		#!/bin/bash
		tag=\$(cat) answer=.spdx.\$(sha256sum <<<"\$tag")
		[ -e "\$answer" ] || ${python@Q} ${linux@Q}/scripts/spdxcheck.py - <<<"\$tag" >"\$answer"
		cat "\$answer"
	EOF
	perl scripts/checkpatch.pl --root=. --strict --emacs --show-types --summary-file \
		"${options[@]}" "${@:1:$#-1}" >"$dir/findings" || [ $? -eq 1 ]
}

excepted() {
	local type glob
	while read -r type glob; do
		# shellcheck disable=SC2053 # it is a glob
		[[ $type != "$2" || $1 != $glob ]] || return 0
	done <"$TOP/configs/checkpatch-exceptions"
	return 1
}

key=$(cd "$from" && sha256sum -- "$@" "$TOP/scripts/series/checkpatch.sh" | sed "s|  /.*|$BASE_SHA256|" | digest)
dir=$(cached checkpatch "$key" step "Running checkpatch" run_checkpatch "${@/#/ours/}")
[ "$(grep -c ' lines checked$' "$dir/findings")" -eq $# ] || die "checkpatch did not check every file" "$(<"$dir/findings")"

status=0
while IFS= read -r line; do
	[[ $line =~ ^ours/([^:]+):[0-9]*:\ (ERROR|WARNING|CHECK):([A-Z0-9_]+): ]] || continue
	excepted "${BASH_REMATCH[1]#../backports/*/}" "${BASH_REMATCH[3]}" || { echo "${line#ours/}" && status=1; }
done <"$dir/findings"
exit "$status"
