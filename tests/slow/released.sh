#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make status, apply and rebase on a whole released kernel that really conflicts:
# Linux 7.3.4 lacks the SIMD register code. Linux 7.1 lies between two bases.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/trees.sh
. "$TOP/tests/lib/trees.sh"

need_archive
need_packages json
tarball=$(debian_source trixie-backports 'linux=7.3.4-1~bpo13+1')/linux_7.3.4.orig.tar.xz
kernel="$SCRATCH/linux 7.3.4" REPO=$SCRATCH/repo TREE=$SCRATCH/repo/build/rebase
mkdir "$kernel"
tar -C "$kernel" --strip-components=1 -xf "$tarball"
copy_repo "$REPO"
touch "$SCRATCH/start"

run() { repo_make "$1" KERNEL="$kernel" >"$SCRATCH/$1" 2>&1; }

finds_conflicts() {
	! run status || die 'nothing conflicts'
	cat "$SCRATCH/status"
	grep -qE '^[1-9][0-9]* apply, [0-9]+ already present, [1-9][0-9]* conflict$' "$SCRATCH/status"
	same "$(series_patches)" "$(awk '/^(applies|present|conflicts) / { print $2 }' "$SCRATCH/status")"
}

stops_at_the_first() {
	local patch
	patch=$(awk '$1 == "conflicts" || /as it is in/ { print $2; exit }' "$SCRATCH/status")
	fails_with "conflict in: .*git add" repo_make rebase KERNEL="$kernel"
	same "$(sed -n 's/^Subject: \[PATCH\] //p' "$TOP/patches/$patch")" "$(tree log -1 --format=%s REBASE_HEAD)"
}

# Each conflict is settled by taking the patch's version of the file.
resumes_to_the_end() {
	local files
	until run rebase; do
		grep 'conflict in: ' "$SCRATCH/rebase" || die 'the rebase failed' "$(<"$SCRATCH/rebase")"
		mapfile -t files < <(tree diff --name-only --diff-filter=U)
		tree checkout REBASE_HEAD -- "${files[@]}"
	done
	grep -E '^ *[0-9]+: +[0-9a-f]+ ! +[0-9]+: ' "$SCRATCH/rebase"
	same "$(series_patches | wc -l)" \
		$(($(tree log --format=%s new-base..series | grep -vc ^cover/) + $(grep -c '^Dropped: ' "$SCRATCH/rebase" || :)))
	tree show series:Makefile | grep -x 'SUBLEVEL = 4'
	tree cat-file -e series:kernel/fork.c
}

exports_for_the_new_base() {
	fails_with 'based on Linux 7.3.4.*update configs/base.conf' repo_make export TREE=build/rebase
	sed -i 's/^BASE_VERSION=.*/BASE_VERSION=7.3.4/' "$REPO/configs/base.conf"
	repo_make export TREE=build/rebase
	tree checkout -q new-base
	repo_make apply KERNEL="$TREE"
	tree diff --exit-code --stat series HEAD^
}

takes_the_fixes() {
	cp -al "$kernel" "$SCRATCH/fixed"
	repo_make status KERNEL="$SCRATCH/fixed" PART=fixes | grep -F 'by three-way merge'
	repo_make apply KERNEL="$SCRATCH/fixed" PART=fixes 2>&1 | grep "Applied $(series_patches fixes | wc -l) patches"
	repo_make apply KERNEL="$SCRATCH/fixed" PART=fixes 2>&1 | grep 'Nothing changed'
	repo_make compile KERNEL="$SCRATCH/fixed" PART=fixes TARGETS=x86_64
}

# The selftests show whether the mix of two bases' patches is right.
fixes_a_kernel_between() {
	local source bundle work=$CACHE/between
	source=$(debian_source trixie-backports 'linux=7.1.13-1~bpo13+1')
	bundle=$("$TOP/scripts/build/selftests.sh" x86_64 series)
	# The path is always the same, for ccache.
	lock between
	rm -rf "$work"
	mkdir -p "$work/linux"
	unpack_source "$source/linux_7.1.13.orig.tar.xz" "$work/linux"
	make -C "$TOP" apply KERNEL="$work/linux" PART=fixes 2>&1 | grep 'as it is in backports/6.18/'
	SRC=$work/linux SRC_ID=v$BASE_VERSION
	use_flavour test
	configure "$work/out"
	kbuild "$work/out" bzImage
	"$TOP/scripts/guest/guest.sh" --smp 2 --timeout 1800 --add "$bundle" --out "$SCRATCH/out" "$work/out/$IMAGE" \
		'run --json --sysctl >out/report; true'
	# Linux 7.1 has two faults that the base has not.
	same '7.1.13 [] ["listeners.deferred.alone"] ["listener-headers"]' "$(jq -r '[.kernel.release, .errors,
		[.cases[] | select(.outcome != "passed" and .outcome != "skipped" and .row != "listener-headers").name],
		[(.fixes + .other_checks)[] | select(.verdict == "affected").name]] | map(tostring) | join(" ")' "$SCRATCH/out/report")"
	rm -rf "$work"
}

check 'status names each patch, and finds conflicts' finds_conflicts
check 'apply refuses' fails_with 'does not apply.*is as it was' repo_make apply KERNEL="$kernel"
check 'apply merges the fixes alone, once, and they compile' takes_the_fixes
check 'rebase stops at the first conflict that status named' stops_at_the_first
check 'rebase resumes after each conflict, and shows a range-diff' resumes_to_the_end
check 'the result exports, and then applies to that kernel' exports_for_the_new_base
check 'the kernel was only read' same '' "$(find "$kernel" -newer "$SCRATCH/start")"
check 'Linux 7.1 takes the fixes, and passes their selftests' fixes_a_kernel_between
finish
