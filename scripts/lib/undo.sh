# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Finding a release of the series in a kernel, and taking it off. A patched kernel has the file
# STAMP, whose first line is the release. Unless it got just the whole series as it is, "base X.Y"
# follows, and "patch NAME" for each in turn, with the change that was made if that took a merge.
# releases/N.tar.xz has the patches of each earlier release. The first two left no STAMP.

# read_stamp TREE: set STAMPED to its release and LISTED to its patches, or to nothing. A merge's
# change goes to SCRATCH/stamp.PART-NAME.
read_stamp() {
	rm -f "$SCRATCH"/stamp*
	slim_git show "$1:$STAMP" 2>/dev/null | sed '/^diff --git /,/^patch /!s/\r$//' >"$SCRATCH/stamp" || :
	STAMPED=$(sed -n '1s/^perf-sample-series //p' "$SCRATCH/stamp") LISTED=$(sed -n 's/^patch //p' "$SCRATCH/stamp")
	[[ $STAMPED || ! -s $SCRATCH/stamp ]] || die "$USER_TREE/$STAMP does not begin with 'perf-sample-series VERSION'"
	awk '/^patch / { close(file); sub("/", "-", $2); file = FILENAME "." $2; next } file { print >file }' "$SCRATCH/stamp"
}

kernel_base() { nearest_base "$(kernel_version <"$USER_TREE/Makefile")"; }

# stamp_base [NAME]: the base whose patches the kernel has. NAME stands in for the nearest.
stamp_base() { sed -n 's/^base //p' "$SCRATCH/stamp" | grep . || echo "${1:-$(kernel_base)}"; }

# in_release RELEASE COMMAND...: run it with that release's patches for the kernel.
in_release() (
	if [ "$1" != "$VERSION" ]; then
		[ -f "$TOP/releases/$1.tar.xz" ] || die "'$USER_TREE' has release $1, which release $VERSION does not know"
		tar -C "$SCRATCH" --one-top-level="release-$1" -xf "$TOP/releases/$1.tar.xz"
		THIS_TOP=$TOP TOP=$SCRATCH/release-$1
	fi
	ANCESTRY=() OTHER_FIX=()
	[[ -z $STAMPED && -f $TOP/configs/base-${BASE:-}.conf ]] || BASE=''
	use_base "$(stamp_base "$BASE")"
	"${@:2}"
)

# guess_release TREE WITH-THIS: without a STAMP. Releases share changes, so it is the one of which TREE
# has the most lines, and the later of two.
guess_release() {
	local release count most=0 best=''
	for release in $(basename -s .tar.xz "$TOP"/releases/*.tar.xz | sort -V) "$VERSION"; do
		[[ $release != "$VERSION" || $best || $2 ]] || continue
		in_release "$release" present_patches "$1" >/dev/null
		count=$(slim_git diff-index --cached --numstat "$1" | awk '{ lines += $1 + $2 } END { print lines + 0 }')
		((count == 0 || count < most)) || most=$count best=$release
	done
	echo "$best"
}

# undo_release TREE: set FOUND to the patches that it has, and CLEAN to the tree without them. The
# others must be absent as a whole: those that STAMP names, or else those of each part with a find.
undo_release() {
	CHOSEN=${LISTED:-$(series_patches)} STUCK=''
	FOUND=$(undo_patches "$1" "$CHOSEN")
	slim_git rm -qf --ignore-unmatch "$STAMP"
	CLEAN=$(slim_git write-tree)
	[ -n "$STAMPED" ] || CHOSEN=$(grep -f <(grep -o '^[^/]*/' <<<"$FOUND") <<<"$CHOSEN")
	[ "$(sort <<<"$CHOSEN")" != "$(sort <<<"$FOUND")" ] || return 0
	ARCH=all write_plan "$CLEAN" ''
	STUCK=$(grep -m 1 -v '^applies ' "$PLAN" || :)
}

# take_off TREE: print the tree without the release, and then the patches that it had.
take_off() {
	merging undo_release "$1"
	[ -z "$STUCK" ] || die "release $release cannot be taken off '$USER_TREE', which is as it was" \
		"the kernel has other changes to the lines of $(cut -d' ' -f2,4- <<<"$STUCK")" "undo those, and run this again"
	echo "$CLEAN $FOUND"
}

# remove_releases WITH-THIS: set START to ONTO, or to a slim commit on it without the earlier
# releases, or without any. REMOVED has their numbers, and HAD their patches.
remove_releases() {
	local tree=$ONTO release result
	START=$ONTO REMOVED='' HAD=''
	read_stamp "$tree"
	while :; do
		release=${STAMPED:-$(guess_release "$tree" "$1")}
		[[ $release && ($release != "$VERSION" || $1) && " $REMOVED " != *" $release "* ]] || break
		result=$(in_release "$release" take_off "$tree")
		tree=${result%% *} REMOVED+="${REMOVED:+ and }$release" HAD+=" ${result#* }"
	done
	[ -z "$REMOVED" ] || START=$(slim_git commit-tree -p "$ONTO" -m "Take off perf-sample-series $REMOVED" "$tree")
	read_stamp "$START"
}

# successors: the names of what replaces HAD. A patch that is no more stands for its whole part.
successors() {
	local old new names unit wants
	read_postings
	for old in $HAD; do
		names=${old%%/*}/
		for new in "${IN_ORDER[@]}"; do
			[[ $new != "${old%%/*}"/*"${old#*/[0-9][0-9][0-9][0-9]}" || $old != fixes/* ]] || { describe "$new" && names=$unit; }
		done
		echo "$names"
	done | sort -u | xargs
}

# stamp_text: STAMP as PLAN leaves it.
stamp_text() {
	local verdict patch after detail before=$START
	for patch in $(grep -xF "$PRESENT" <<<"${LISTED:-${STAMPED:+$(series_patches)}}" || :); do
		echo "patch $patch"
		cat "$SCRATCH/stamp.${patch/\//-}" 2>/dev/null || :
	done >"$SCRATCH/list"
	while read -r verdict patch after detail; do
		[ "$verdict" != applies ] || echo "patch $patch"
		[[ $verdict != applies || -z $detail ]] || slim_git diff-tree -p --binary "$before" "$after"
		before=$after
	done <"$PLAN" >>"$SCRATCH/list"
	echo "perf-sample-series $VERSION"
	[[ $(kernel_base) == "$BASE_NAME" && $(series_patches | sed 's/^/patch /') == "$(<"$SCRATCH/list")" ]] ||
		{ echo "base $BASE_NAME" && cat "$SCRATCH/list"; }
}
