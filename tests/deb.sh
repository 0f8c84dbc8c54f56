#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make deb KERNEL=dir, and its stop for options that would be lost, on a made-up kernel.
# slow/deb.sh has real ones.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"
# shellcheck source=lib/trees.sh
. "$TOP/tests/lib/trees.sh"

have dpkg-buildpackage || can_install || skip_all 'it needs dpkg'
use_small_series

# made_up [CONFIG_LINE...]: a tree whose Kconfig is the sed script "kconfig", and whose
# package is a tar of its source and its configuration.
made_up() {
	fresh
	sed -i '/^NAME =/q' "$TREE/Makefile"
	# shellcheck disable=SC2016 # make expands them
	printf '%s\n' 'olddefconfig: ; sed -i -f kconfig $(O)/.config' 'mrproper: ; rm .config' 'kernelversion: ; echo 9.1.0-rc2' \
		'bindeb-pkg: ; test ! -e .config && echo $$KDEB_PKGVERSION >version && tar -cf $(O)/../image.deb . -C $(O) .config' >>"$TREE/Makefile"
	printf '%s\n' '/_GONE/d' '/_FORCED/c CONFIG_FORCED=y' '/_VERSION=/s/=.*/=2/' >"$TREE/kconfig"
	echo '*.pem' >"$TREE/.gitignore"
	tree add .
	tree commit -qm 'A made-up kbuild'
	printf '%s\n' CONFIG_X86_64=y CONFIG_PERF_EVENTS=y "$@" >"$REPO/my config"
}

deb() { PERF_SERIES_CACHE=$SCRATCH/cache repo_make deb KERNEL="$TREE" CONFIG="$REPO/my config" "$@"; }
packed() { tar -xOf "$REPO/build/deb/image.deb" "$1"; }
built_nothing() { [ ! -e "$REPO/build/deb" ]; }

# builds: the package has each patch once, and the tree is as it was.
builds() {
	local before
	before=$(snapshot "$TREE")
	deb
	same 2 "$(packed ./kernel/events/callchain.c | grep -cE '/\* (first|second) \*/')"
	same '/* new */' "$(packed ./tools/perf/new.c)"
	same "$before" "$(snapshot "$TREE")"
}

builds_work_in_progress() {
	made_up
	echo '/* edited */' >>"$TREE/kernel/events/callchain.c"
	echo untracked >"$TREE/new file"
	tree rm -q .gitignore
	builds
	packed ./kernel/events/callchain.c | grep -Fx '/* edited */'
	same untracked "$(packed './new file')"
}

builds_configured_source() {
	made_up
	rm -rf "$TREE/.git"
	cp "$REPO/my config" "$TREE/.config"
	builds
}

builds_patched_tree() {
	made_up
	repo_make apply KERNEL="$TREE"
	builds
}

builds_a_part() {
	made_up
	deb PART=fixes
	packed ./kernel/events/callchain.c | grep -Fx '/* first */'
	fails_with 'Not found' packed ./tools/perf/new.c
}

states_the_release() {
	made_up
	deb
	packed ./version | grep -xE "9\.1\.0~rc2-[0-9]{14}\+series$VERSION"
	deb KDEB_PKGVERSION=1-mine
	same 1-mine "$(packed ./version)"
}

stops() {
	made_up CONFIG_SECURITY_GONE=y CONFIG_DRIVER_GONE=m '# CONFIG_FORCED is not set'
	fails_with "DRIVER_GONE: m -> dropped.*FORCED: n -> y.*SECURITY_GONE: y -> dropped  \(security\).*ACCEPT='DRIVER_GONE FORCED SECURITY_GONE'" deb
	built_nothing
}

accepts_only_what_is_named() {
	made_up CONFIG_SECURITY_GONE=y CONFIG_DRIVER_GONE=m
	fails_with 'nothing was compiled[[:space:]]+SECURITY_GONE' deb ACCEPT='DRIVER_GONE SECURITY'
	built_nothing
	deb ACCEPT='DRIVER_GONE CONFIG_SECURITY_GONE'
	packed .config
	deb ACCEPT=all 2>&1 | grep 'Accepted: SECURITY_GONE'
}

ignores_the_toolchain() {
	made_up CONFIG_GCC_VERSION=1 CONFIG_CC_HAS_GONE=y CONFIG_HAVE_GONE=y '# CONFIG_UNSET_GONE is not set'
	deb
	echo CONFIG_GCC_PLUGIN_GONE=y >>"$REPO/my config"
	fails_with "ACCEPT='GCC_PLUGIN_GONE'" deb
}

replaces_a_key_only_if_told() {
	made_up 'CONFIG_MODULE_SIG_KEY="output/key.pem"'
	fails_with "key 'output/key.pem' does not exist.*ACCEPT='MODULE_SIG_KEY'" deb
	built_nothing
	deb ACCEPT=MODULE_SIG_KEY
	packed .config | grep -Fx 'CONFIG_MODULE_SIG_KEY="certs/signing_key.pem"'
}

finds_ignored_keys() {
	made_up 'CONFIG_MODULE_SIG_KEY="my.pem"' 'CONFIG_SYSTEM_TRUSTED_KEYS="my.pem"'
	echo key >"$TREE/my.pem"
	deb
	same key "$(packed ./my.pem)"
}

refuses() {
	made_up
	fails_with 'not the top of a kernel tree' deb KERNEL="$REPO"
	fails_with 'KERNEL or SIDE' deb SIDE=base
	mkdir "$TREE/.git/rebase-merge"
	fails_with 'in the middle of a rebase' deb
	built_nothing
}

check 'a git tree is built with its uncommitted work, and stays as it was' builds_work_in_progress
check 'so is an unpacked source that has a .config' builds_configured_source
check 'a tree that has the series gets no patch twice' builds_patched_tree
check 'PART takes one part' builds_a_part
check "the package's version has the date and the series' release, unless the user gives one" states_the_release
check 'options that would be dropped or changed are named, and nothing is built' stops
check 'ACCEPT lets through what it names, and no more' accepts_only_what_is_named
check 'what only describes the toolchain does not stop it, but a plugin does' ignores_the_toolchain
check 'a missing signing key is replaced only if that is accepted' replaces_a_key_only_if_told
check 'keys that git ignores are found' finds_ignored_keys
check 'what cannot be built is refused' refuses
finish
