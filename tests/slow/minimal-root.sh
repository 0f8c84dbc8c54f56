#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [SUITES='bookworm trixie'] [ROOTS=dir] [TARGETS='demo test'] minimal-root.sh
#
# configs/packages is complete: `make` and `make test` work from cold in a minimal Debian that has
# only make added. The times include installing the packages. With ROOTS the roots are kept,
# and a later run finds their packages and caches.
# Reads: tests docs
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

need_archive
[ "$(id -u)" -eq 0 ] || skip_all 'only root can enter a minimal root'
need_packages debian root
roots=$(realpath -m "${ROOTS:-$SCRATCH}")
mkdir -p "$roots"

make_root() {
	if [ ! -e "$root/ready" ]; then
		mmdebstrap --variant=minbase --include=make --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
			"$suite" "$root" "deb $(debian_mirror Debian) $suite main"
		touch "$root/ready"
	fi
	# The root reaches the mirror as this machine does.
	cp /etc/hosts /etc/resolv.conf "$root/etc"
	apt-config dump Acquire::{http::Proxy,Check-Valid-Until,Check-Date} >"$root/etc/apt/apt.conf.d/99host"
	rm -rf "${root:?}/repo"
	copy_repo "$root/repo"
	[ -z "${TARBALL:-}" ] || cp -RL "$TARBALL" "$root/tarball"
}

# in_root COMMAND...: its mounts end with it.
in_root() {
	# shellcheck disable=SC2016 # that shell expands it
	unshare --mount sh -ec 'for dir in dev proc sys; do mount --rbind /$dir "$0/$dir"; done; exec chroot "$0" "$@"' "$root" \
		env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin JOBS="$JOBS" ${http_proxy:+"http_proxy=$http_proxy"} \
		${TARBALL:+TARBALL=/tarball} "$@"
}

makes() {
	local TIMEFORMAT="# $suite: make $1 took %0R s, and %0U + %0S s of CPU"
	{ time in_root make -C /repo "$1" 2>&1 | tee "$BUILD/logs/minimal-root-$suite-$1.log"; } 2>>"$SCRATCH/times"
}

mkdir -p "$BUILD/logs"
for suite in ${SUITES:-bookworm trixie}; do
	root=$roots/$suite
	check "$suite: a minimal root" make_root
	for target in ${TARGETS-demo test}; do
		: >"$SCRATCH/times"
		check "$suite: make $target" makes "$target"
		cat "$SCRATCH/times"
	done
done
finish
