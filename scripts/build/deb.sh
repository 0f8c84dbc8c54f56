#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: [KERNEL=dir [PART=fixes] [FIX=name,...] [SKIP=name,...] | SIDE=series] [ACCEPT='OPTION...'|all] [ARCH=x86_64]
#        [LOCALVERSION=-perf] deb.sh CONFIG [DIR]
#
# Build the patched kernel from the configuration CONFIG, which may be gzipped, with
# kbuild's bindeb-pkg. Put the packages in DIR (build/deb), and print their paths.
# The source is a copy of KERNEL as it stands, or else the base. If it would drop or change
# an option of CONFIG that ACCEPT does not name, nothing is compiled.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=../lib/plan.sh
. "$TOP/scripts/lib/plan.sh"

[ -n "${1:-}" ] || die "say which configuration, as in: make deb KERNEL=dir CONFIG=/boot/config-$(uname -r)"
[ -f "$1" ] || die "the configuration '$1' is not a file"
given=$1 wanted=$SCRATCH/wanted config=$SCRATCH/config
gzip -dcf -- "$1" | tr -d '\r' | tee "$wanted" >"$config"
grep -qx CONFIG_PERF_EVENTS=y "$config" || die "'$1' is not the .config of a kernel with CONFIG_PERF_EVENTS=y"

use_arch "${ARCH:-x86_64}"
symbol=${KARCH^^}
[ "$KARCH" != i386 ] || symbol=X86_32
grep -qx "CONFIG_$symbol=y" "$config" || die "'$1' is not for $KARCH" "name its architecture with ARCH="
need_packages kernel deb "$KARCH"

# The release must differ from the running kernel's, so that installing keeps that one.
export LOCALVERSION=${LOCALVERSION--perf}
KBUILD_BUILD_TIMESTAMP=$(date -u)
KBUILD_ARGS=("CROSS_COMPILE=$CROSS" "ARCH=$KARCH" "CC=ccache ${CROSS}gcc")
# As for the flavours, so that ccache has the objects of one that was built.
grep -qx CONFIG_DEBUG_INFO_BTF=y "$config" || KBUILD_ARGS+=(PAHOLE=no-pahole)

copy_kernel() {
	rm -rf "$work"
	mkdir -p "$SRC"
	if [ -e "$USER_TREE/.git" ]; then
		tree_git ls-files -z --cached --others --exclude-standard |
			rsync -lpt --chmod=u+w --files-from=- --from0 --ignore-missing-args "$USER_TREE/" "$SRC"
	else
		rsync -rlpt --chmod=u+w --exclude='*.o' --exclude='*.ko' "$USER_TREE/" "$SRC"
	fi
	# kbuild refuses a source in which a kernel was configured.
	[[ ! -e $SRC/.config && ! -e $SRC/include/config ]] || make -C "$SRC" "${KBUILD_ARGS[@]}" mrproper
	patch_directory "$SRC"
}

use_own_kernel() {
	[ -z "${SIDE:-}" ] || die "give KERNEL or SIDE, not both"
	use_kernel "$KERNEL"
	[ ! -e "$USER_TREE/.git" ] || tree_is_idle ||
		die "'$KERNEL' is in the middle of a rebase, am or merge" "finish or abort it first"
	make_plan "${PART:-}"
	require_no_conflict "$KERNEL"
	say "A copy of $KERNEL gets $(count_verdicts applies) patches; it already has $(count_verdicts present)."

	# The path is always the same, for ccache.
	require_plain_cache
	BASE_SUFFIX='' lock own-deb
	work=$CACHE/deb SRC=$CACHE/deb/linux OUT=$CACHE/deb/out
	trap 'rm -rf "$SCRATCH" "$work"' EXIT
	step "Copying the kernel" copy_kernel
}

# has_file PATH: kbuild will find it. The copy of KERNEL lacks what git ignores, such as keys.
has_file() {
	[[ $1 != /* ]] || { [ -e "$1" ]; return; }
	[ -e "$SRC/$1" ] || { [[ ${KERNEL:-} && $1 != *../* && -f $USER_TREE/$1 ]] && install -D -m 600 "$USER_TREE/$1" "$SRC/$1"; }
}

# Distributions name certificates and keys that only their own builds have.
check_keys() {
	local option file
	while IFS='="' read -r option _ file _; do
		if [[ $file == pkcs11:* || $file == certs/signing_key.pem ]] || has_file "$file"; then
			continue
		fi
		[ "$option" = CONFIG_MODULE_SIG_KEY ] || die "'$given' names the certificates '$file', which do not exist" \
			"in a copy of it, give an absolute path or set $option=\"\""
		say "The signing key '$file' does not exist. As certs/signing_key.pem, kbuild makes a new one."
		sed -i "s|^$option=.*|$option=\"certs/signing_key.pem\"|" "$config"
	done < <(grep -E '^CONFIG_(SYSTEM_(TRUSTED|REVOCATION)_KEYS|MODULE_SIG_KEY)="[^"]' "$wanted")
}

write_config() {
	mkdir -p "$OUT/deb"
	cp "$config" "$OUT/deb/.config"
	kbuild "$OUT/deb" olddefconfig
}

check_options() {
	local changes change accept refused=() names advice=()
	changes=$(awk -f "$TOP/scripts/build/config-changes.awk" "$wanted" "$OUT/deb/.config")
	[ -n "$changes" ] || return 0
	accept=" ${ACCEPT:-} " accept=${accept//[[:space:],]/ } accept=${accept// CONFIG_/ }
	while read -r change; do
		if [[ $accept == *" all "* || $accept == *" ${change%%:*} "* ]]; then
			say "Accepted: $change"
		else
			refused+=("$change")
		fi
	done <<<"$changes"
	[ ${#refused[@]} -gt 0 ] || return 0

	names=$(cut -d: -f1 <<<"$changes" | xargs)
	[ "$(wc -l <<<"$changes")" -le 20 ] || names=all
	[ -n "${KERNEL:-}" ] || advice=("This source lacks your distribution's patches. KERNEL=dir builds its own.")
	die "Linux $release would not keep these options of '$given', so nothing was compiled" "${refused[@]}" \
		"${advice[@]}" "To build with these changes, add ACCEPT='$names'."
}

# bindeb-pkg writes to the directory above the one in which it builds. The date makes a later
# build an upgrade. kbuild puts what follows the dash in "uname -v".
build() {
	local upstream
	upstream=$(kbuild "$OUT/deb" -s --no-print-directory kernelversion)
	rm -f "$OUT"/*.{deb,buildinfo,changes}
	KDEB_PKGVERSION=${KDEB_PKGVERSION:-${upstream/-rc/\~rc}-$(date -u +%Y%m%d%H%M%S)+series$VERSION} kbuild "$OUT/deb" bindeb-pkg
}

if [ -n "${KERNEL:-}" ]; then
	use_own_kernel
else
	[ -z "${FIX:-}${SKIP:-}" ] || die "FIX and SKIP need KERNEL=dir"
	use_source "${SIDE:-series}"
	lock deb
fi
release=$(kernel_version <"$SRC/Makefile") dest=${2:-$BUILD/deb$BASE_SUFFIX}
check_keys
step "Configuring Linux $release" write_config
check_options
mkdir -p "$dest"
step "Building the packages of Linux $release" build
for package in "$OUT"/*.deb; do
	mv "$package" "$dest"
	echo "$dest/${package##*/}"
done
say "Install the linux-image package with 'apt install'. Its kernel is not signed for Secure Boot."
