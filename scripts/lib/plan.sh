# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the series would do to a user's kernel. `make status` prints the plan, `make apply`
# carries it out, and `make compile` builds its result. Call use_kernel first.

. "$TOP/scripts/lib/postings.sh"
. "$TOP/scripts/lib/undo.sh"

PLAN=$SCRATCH/plan LISTED=''

# choose_base [PART]: unless BASE names one, take the base that is nearest to the kernel.
choose_base() {
	local version
	version=$(kernel_version <"$USER_TREE/Makefile")
	[ -n "${BASE:-}" ] || use_base "$(nearest_base "$version" "$1")"
	require_fresh_backports
	require_part "$1"
	[[ $version == "$BASE_VERSION" && -z $BACKPORTS ]] ||
		say "This is Linux $version. Taking the patches for $BASE_VERSION: ${1:-$(series_parts | xargs)}."
}

# slim_kernel: a slim commit of the kernel; of its HEAD if git has no other work there.
slim_kernel() (
	if [[ ! -e $USER_TREE/.git || $(tree_changes) ]]; then
		slim_commit "$USER_TREE"
		exit
	fi
	slim_init
	mapfile -t files < <(slim_files)
	tree_git ls-tree -r HEAD -- "${files[@]}" >"$SCRATCH/entries"
	awk '{ print $3 }' "$SCRATCH/entries" | tree_git pack-objects -q --stdout | slim_git unpack-objects -q
	export GIT_INDEX_FILE=$SCRATCH/slim.index
	rm -f "$GIT_INDEX_FILE"
	slim_git update-index --index-info <"$SCRATCH/entries"
	slim_git commit-tree -m "Slim copy" "$(slim_git write-tree)"
)

# The commit that each patch makes on a slim copy of the base. A merge needs it for
# its ancestor, and nothing else here needs the base.
declare -A ANCESTRY=()

# load_ancestry plain|covers: fill ANCESTRY, and set SLIM_BASE and SLIM_TIP.
load_ancestry() {
	local patch commit files
	files=$(base_files)
	SLIM_BASE=$(slim_commit "$files")
	# shellcheck disable=SC2034
	SLIM_TIP=$(commit_series slim_git "$SLIM_BASE" "$1")
	slim_git reset -q --hard "$SLIM_BASE"
	while read -r patch commit; do
		ANCESTRY[$patch]=$commit
	done <"$SCRATCH/commits"
}

# merging COMMAND...: run it, and if that leaves STUCK set, again with ANCESTRY.
merging() {
	"$@"
	[ -n "$STUCK" ] || return 0
	load_ancestry plain
	"$@"
}

# These work on the index and the files of SLIM.
slim_apply() { patch_text "$1" | slim_git apply --index --whitespace=nowarn "${@:2}" 2>/dev/null; }
slim_merge() { slim_git "$1" -n "${@:3}" "${ANCESTRY[$2]}" &>/dev/null; }
slim_reset() { slim_git read-tree --reset -u "$1"; }

# undo_by_merge PATCH: take it off, if merging it would change nothing.
undo_by_merge() {
	local before
	[ -n "${ANCESTRY[$1]:-}" ] || return
	before=$(slim_git write-tree)
	slim_merge cherry-pick "$1" && [ "$(slim_git write-tree)" = "$before" ] && slim_merge revert "$1" && return
	slim_reset "$before"
	return 1
}

# undo_patches TREE PATCHES: take off those that it has, from the top, and print them.
# A merge can add a patch's lines a second time if those around them have changed,
# so a patch that does not apply either way is first looked for with less context.
undo_patches() {
	local patch merged patches
	slim_reset "$1"
	mapfile -t patches < <(grep . <<<"$2")
	# Mostly they all apply, which is quick to see.
	! patch_paths "${patches[@]}" | xargs -d '\n' cat | slim_git apply --check &>/dev/null || return 0
	for patch in $(tac <<<"$2"); do
		merged=$SCRATCH/stamp.${patch/\//-}
		if [ ! -e "$merged" ] || ! slim_git apply --index --whitespace=nowarn -R -C1 "$merged" 2>/dev/null; then
			[[ ${ANCESTRY[$patch]:-} ]] || slim_apply "$patch" -R -C1 --check || continue
			slim_apply "$patch" -R || { ! slim_apply "$patch" --check && { slim_apply "$patch" -R -C1 || undo_by_merge "$patch"; }; } || continue
		fi
		echo "$patch"
	done
}

# present_patches ONTO: those whose change that slim commit already has. A later one can hide an earlier one.
present_patches() { undo_patches "$1" "$(series_patches | grep -vxF "$LISTED"; echo "$LISTED")"; }

# fixed_upstream PATCH: the kernel has the other fix that configs/faults knows for its fault.
fixed_upstream() {
	local commit file function regex
	read -r commit file function regex <<<"${OTHER_FIX[${FAULT_OF[$1]:-none}]:-}"
	[[ $commit && -f $SLIM/$file ]] && sed -n "/^[a-z].*[ *]$function(/,/^}/p" "$SLIM/$file" | grep -E "$regex" >/dev/null &&
		detail="the kernel has a fix like upstream's $commit"
}

# is_foreign FILE...: all are for other architectures than ARCH, which may be "all".
is_foreign() {
	local own file
	own=$(sed -E 's/^(x86_64|amd64|i.86)$/x86/; s/aarch64/arm64/; s/^ppc.*/powerpc/; s/^(s390|mips|loongarch|riscv).*/\1/' <<<"${ARCH:-$(uname -m)}")
	for file; do [[ $own != all && $file == arch/* && $file != arch/$own/* ]] || return; done
}

# apply_variant PATCH BEFORE: a kernel between two bases has some code as the one and some as the other.
apply_variant() {
	local dir
	slim_reset "$2"
	for dir in patches $(long_term_bases | tac | sed 's|^|backports/|'); do
		detail="as it is in $dir/"
		[ -f "$TOP/$dir/$1" ] && file_text "$TOP/$dir/$1" | slim_git apply --index --whitespace=nowarn 2>/dev/null && return
	done
	return 1
}

# merge_patch PATCH BEFORE: set verdict and detail, and stage the result.
merge_patch() {
	local files absent
	detail='by three-way merge'
	if [ -z "${ANCESTRY[$1]:-}" ]; then
		verdict=conflicts detail="in $(patch_files "$1" | xargs)"
	elif slim_merge cherry-pick "$1"; then
		[ "$(slim_git write-tree)" != "$2" ] || verdict=present detail=''
	elif mapfile -t files < <(slim_git diff --name-only --diff-filter=U) && apply_variant "$1" "$2"; then
		:
	elif is_foreign "${files[@]}"; then
		slim_merge cherry-pick "$1" || slim_git restore -s "$2" -SW -- "${files[@]}"
		detail="without ${files[*]}, where it conflicts; do not build the result for that architecture"
		[ "$(slim_git write-tree)" != "$2" ] || verdict=omitted
	elif detail=$(read_postings 2>/dev/null && echo "${SPARE[${POSTING_OF[$1]}]:-}") && [ -n "$detail" ]; then
		verdict=omitted
	else
		mapfile -t absent < <(cd "$SLIM" && for file in "${files[@]}"; do [ -e "$file" ] || echo "$file"; done)
		verdict=conflicts detail="in ${files[*]}${absent[*]:+; this kernel lacks ${absent[*]}}"
		# Let the patch win, so that later ones are not blamed for its absence.
		slim_merge cherry-pick "$1" -X theirs || { (cd "$SLIM" && rm -f "${absent[@]}") && slim_git add -A; }
	fi
}

# write_plan TREE PRESENT: plan for CHOSEN, and set STUCK to the first conflict. Without ANCESTRY, it
# ends at the first patch that needs a merge. The file PLAN gets a line for each patch:
#   applies|present|omitted|conflicts PATCH TREE [DETAIL]
write_plan() {
	local patch verdict detail tree changed=''
	slim_reset "$1"
	tree=$(slim_git write-tree)
	for patch in $CHOSEN; do
		verdict=applies detail=''
		if [[ $2 == *"$patch"* ]]; then
			# A patch that only removes what an earlier one adds looks present without both.
			[[ $changed ]] && ! slim_apply "$patch" -R --check && slim_apply "$patch" || verdict=present
		elif fixed_upstream "$patch"; then
			verdict=present
		elif ! slim_apply "$patch"; then
			merge_patch "$patch" "$tree"
		fi
		[[ $verdict == @(present|omitted) ]] || tree=$(slim_git write-tree) changed=1
		echo "$verdict $patch $tree $detail"
		[[ $verdict != conflicts || ${#ANCESTRY[@]} -gt 0 ]] || break
	done >"$PLAN"
	STUCK=$(grep -m 1 '^conflicts ' "$PLAN" || :)
}

# plan_chosen: write PLAN for the slim commit START, and set RESULT to the tree after the last patch.
plan_chosen() {
	PRESENT=$(present_patches "$START")
	write_plan "$START" "$PRESENT"
	RESULT=$(slim_git write-tree)
}

# make_plan PART: set ONTO to a slim commit of the kernel, and plan for PART, FIX and SKIP.
# What the kernel has of an earlier release is replaced. RESULT has the new STAMP.
make_plan() {
	local had
	choose_base "$1"
	choose_patches "$1"
	ONTO=$(slim_kernel)
	remove_releases ''
	[ -z "$REMOVED" ] || say "It has $(wc -w <<<"$HAD") patches of release $REMOVED, which those of release $VERSION replace."
	[[ -z $REMOVED || -z ${SKIP:-} ]] || say "Those come off also where SKIP leaves out the new ones."
	[[ -z $REMOVED || -z $1${FIX:-} ]] || { had=$(successors); choose_patches "$1" "$had" 2>/dev/null; }
	[[ -z $STAMPED || $(stamp_base) == "$BASE_NAME" ]] ||
		die "'$USER_TREE' has the patches for Linux $(stamp_base), which do not mix with those for $BASE_NAME" \
			"give BASE=$(stamp_base), or run 'make unapply' first"
	read_faults
	merging plan_chosen
	[ "$(count_verdicts applies)" -gt 0 ] || return 0
	stamp_text >"$SLIM/$STAMP"
	slim_git add -f "$STAMP"
	RESULT=$(slim_git write-tree)
}

count_verdicts() { grep -c "^$1 " "$PLAN" || :; }

# files_in_the_way: those that the plan creates, and that git does not track there.
files_in_the_way() {
	local file
	for file in $(slim_git diff-tree -r --name-only --diff-filter=A "$ONTO" "$RESULT"); do
		[[ ! -e $USER_TREE/$file && ! -L $USER_TREE/$file ]] || echo "$file"
	done
}

require_room() {
	local files
	mapfile -t files < <(files_in_the_way)
	[ ${#files[@]} -eq 0 ] || die "these untracked files would be overwritten" "${files[@]}" "'$USER_TREE' is as it was"
}

# skip_advice: a value of SKIP that leaves out every conflict.
skip_advice() (
	read_postings
	skip=$(parse_names SKIP)
	while read -r _ patch _; do
		describe "$patch"
		# shellcheck disable=SC2154 # describe sets it
		[[ $(with_dependants "$skip") == *"$patch"* ]] || skip+="$unit "
	done < <(grep '^conflicts ' "$PLAN")
	xargs <<<"${skip//\//}" | tr ' ' ,
)

# require_no_conflict KERNEL: and say what the plan does other than apply a patch as it is.
require_no_conflict() {
	local patch detail skip
	if read -r _ patch _ detail <<<"$STUCK" && [ -n "$patch" ]; then
		skip=$(skip_advice 2>/dev/null) || skip=''
		die "$patch does not apply" "it conflicts $detail" "'$1' is as it was" \
			${skip:+"if the kernel has another fix for that, or you can do without it, give SKIP=$skip"} \
			"'make status' says what each patch would do, and 'make rebase' lets you settle the conflicts"
	fi
	sed -nE 's/^applies (\S+) \S+ by three-way merge/Merged \1/p; s/^applies (\S+) \S+ (.+)/Merged \1 \2/p
		s/^(present|omitted) (\S+) \S+ (.+)/Left out \2: \3/p' "$PLAN" >&2
}

# commit_plan: commit the patches that apply on START, then the STAMP, and print the last commit.
commit_plan() (
	head=$START
	while read -r _ patch after _; do
		read_patch "$patch" "$SCRATCH" plain < <(patch_text "$patch")
		head=$(slim_git commit-tree -p "$head" "$after" <"$SCRATCH/message")
	done < <(grep '^applies ' "$PLAN")
	read_patch version.patch "$SCRATCH" plain < <(version_patch)
	slim_git commit-tree -p "$head" "$RESULT" <"$SCRATCH/message"
)

# patch_directory DIR: make the change from ONTO to RESULT to the files of DIR, all or nothing.
patch_directory() {
	slim_git diff-tree -p --binary "$ONTO" "$RESULT" |
		plain_git -C "$1" --git-dir="$SLIM/.git" --work-tree=. apply --allow-empty --whitespace=nowarn
}

# edit_kernel DIR: as use_kernel, to change it. Commits are then made by its user.
edit_kernel() {
	local committer
	use_kernel "$1"
	[ -e "$USER_TREE/.git" ] || return 0
	require_clean_tree
	committer=$(tree_git var GIT_COMMITTER_IDENT 2>/dev/null) || return 0
	GIT_COMMITTER_EMAIL=${committer#*<}
	export GIT_COMMITTER_NAME=${committer% <*} GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL%>*}
	export GIT_AUTHOR_NAME=$GIT_COMMITTER_NAME GIT_AUTHOR_EMAIL=$GIT_COMMITTER_EMAIL
}

# change_kernel COMMAND...: make it RESULT. For a git tree, COMMAND prints the slim commit that has that.
change_kernel() {
	local tip
	require_room
	[ -e "$USER_TREE/.git" ] || { patch_directory "$USER_TREE"; return; }
	tree_git var GIT_COMMITTER_IDENT >/dev/null
	tip=$("$@")
	tip=$(graft slim_git "$ONTO" "$tip" tree_git HEAD)
	tree_git merge -q --ff-only --no-overwrite-ignore "$tip" || die "'$USER_TREE' is as it was"
}
