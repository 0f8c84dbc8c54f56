# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Checks of what configs/faults and configs/postings say that each patch needs.
. "$TOP/scripts/lib/postings.sh"

# apply_all GIT: the patches named on standard input, to the index, exactly as they are.
apply_all() {
	local patches
	mapfile -t patches
	[ ${#patches[@]} -eq 0 ] || patch_paths "${patches[@]}" | xargs -d '\n' cat | $1 apply --cached --whitespace=nowarn "${@:2}"
}

# needs_suffice: on the base in SLIM_BASE. The perf tool's patches need none of the kernel's.
needs_suffice() {
	local name patch
	read_postings
	slim_git read-tree "$SLIM_BASE"
	for patch in $(series_patches fixes | grep -v selftests); do [ -n "${FAULT_OF[$patch]:-}" ] || die "$patch is of no fault"; done
	for name in "${FAULTS[@]}" "${POSTINGS[@]}"; do
		[[ $name != tools-* ]] || continue
		echo "$name"
		with_needs "$name" | apply_all slim_git --check
		printf '%s\n' "${IN_ORDER[@]}" | grep -vxFf <(with_dependants "$name tools/") | apply_all slim_git --check
	done
}
