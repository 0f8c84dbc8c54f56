# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Signs of life from a command whose output goes to a log.

# show_progress LABEL LOG: until standard input ends, show the time and the log's last line.
# On a terminal that is one line, updated each second; elsewhere a line each half minute.
show_progress() {
	local start=$SECONDS period=${PROGRESS_SECONDS:-30} format='%.*s\n' width=120 line
	# For a step within a step, it would go to the outer one's log.
	[ -z "${PERF_SERIES_IN_STEP:-}" ] || return 0
	if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then
		period=1 format='%.*s\e[K\r'
		read -r _ width < <(stty size <&2)
		[ "${width:-0}" -gt 0 ] || width=80
	fi
	while read -rt "$period"; [ $? -gt 128 ]; do
		printf -v line '    %d:%02d %s: %s' $(((SECONDS - start) / 60)) $(((SECONDS - start) % 60)) "$1" \
			"$(tail -n 1 "$2" | tr -cs '[:graph:]' ' ' | sed 's/^ //; s/ $//')"
		# shellcheck disable=SC2059 # it is one of the two above
		printf "$format" $((width - 1)) "${line%: }"
	done >&2
	[[ $format != *K* ]] || printf '\e[K' >&2
}
