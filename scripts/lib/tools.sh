# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# The tools that a script needs: installed on Debian and its derivatives, looked for elsewhere.

have() { type -P "$1" >/dev/null; }

have_apt() {
	have apt-get && have dpkg-query && grep -qsE '^ID(_LIKE)?=.*\b(debian|ubuntu)\b' "${OS_RELEASE:-/etc/os-release}"
}

can_install() { [ -z "${SKIP_PACKAGES:-}" ] && have_apt; }

# listed packages|tools PURPOSE...: the words that this file of configs/ has for them.
listed() {
	awk -v purposes="${*:2}" '{ sub(/\r$/, ""); sub(/#.*/, ""); words[$1] = $0 } END {
		for (n = split(purposes, wanted); n; n--) {
			if (!(wanted[n] in words)) exit 1
			for (i = split(words[wanted[n]], word); i > 1; i--) print word[i]
		}
	}' "$TOP/configs/$1" | sort -u || die "configs/$1 lacks a line for one of: ${*:2}"
}

# need_packages PURPOSE...: install them, or else require their tools.
need_packages() {
	local wanted missing sudo=()
	can_install || { require_tools "$@"; return; }
	wanted=$(listed packages "$@")
	mapfile -t missing < <(comm -23 <(echo "$wanted") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -nE 's/^(installed|triggers-[a-z]+) //p' | sort -u))
	[ ${#missing[@]} -gt 0 ] || return 0
	say "Missing packages: ${missing[*]}"
	[ "$(id -u)" -eq 0 ] || sudo=(sudo)
	(
		BASE_SUFFIX='' lock apt
		# Any question for a password comes here, where no progress line hides it.
		"${sudo[@]}" true || die "they cannot be installed without root" \
			"install them, or put their tools on PATH and set SKIP_PACKAGES=1"
		step "Updating package lists" "${sudo[@]}" apt-get update
		step "Installing packages" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
			apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "${missing[@]}"
	)
}

require_tools() {
	local tools tool missing=()
	tools=$(listed tools "$@")
	for tool in $tools; do
		case $tool in
		'<'*) gcc -E -x c - <<<"#include $tool" &>/dev/null || missing+=("the header $tool") ;;
		*.a) gcc -r -nostdlib "-l:$tool" -o "$SCRATCH/probe.$BASHPID" &>/dev/null || missing+=("the static library $tool") ;;
		python:*) python_with "${tool#*:}" >/dev/null || missing+=("the Python modules ${tool#*:}") ;;
		*) have "$tool" || missing+=("the program $tool") ;;
		esac
	done
	[ ${#missing[@]} -eq 0 ] || die "install these, and run the same command again" "${missing[@]}" \
		"Debian has them among: $(listed packages "$@" | xargs)" "configs/tools lists what the other targets need."
}

# python_with MODULE,...: print the first python3 on PATH that has them.
python_with() {
	local python
	while read -r python; do
		"$python" -c "import $1" 2>/dev/null && echo "$python" && return
	done < <(type -aP python3)
	return 1
}

# use_clang: set COMPILER, and KBUILD_ARGS to what names its other tools. It is CLANG, or else
# the newest on PATH, which must be able to build for LoongArch.
use_clang() {
	COMPILER=${CLANG:-$(newest_clang)}
	if [ -z "$COMPILER" ]; then
		need_packages clang
		COMPILER=$(newest_clang)
		[ -n "$COMPILER" ] || die "PATH has no clang 18 or later with its ld.lld and llvm-ar" \
			"install them, or name one with CLANG=program"
	fi
	have_llvm "$COMPILER" || die "CLANG is '$COMPILER', which is no clang with ld.lld and llvm-ar beside it"
	case $COMPILER in
	clang) KBUILD_ARGS=(LLVM=1) ;;
	clang-*) KBUILD_ARGS=("LLVM=${COMPILER#clang}") ;;
	*) KBUILD_ARGS=("LLVM=${COMPILER%/*}/") ;;
	esac
}

have_llvm() { [[ ${1##*/} == clang* ]] && have "$1" && have "${1%clang*}ld.lld${1##*clang}" && have "${1%clang*}llvm-ar${1##*clang}"; }

newest_clang() {
	local clang
	for clang in $(compgen -c clang | grep -xE 'clang(-[0-9]+)?' | sort -u); do
		! have_llvm "$clang" || echo "$("$clang" -dumpversion) $clang"
	done | sort -V | awk '$1 + 0 >= 18 { newest = $2 } END { print newest }'
}

# guest_busybox: print the path of a static busybox for the architecture. Call use_arch first.
guest_busybox() {
	local busybox=${BUSYBOX:-busybox}
	if [[ -z ${BUSYBOX:-} && $KARCH != x86_64 ]]; then
		have_apt || die "the guest needs a static busybox for $KARCH" "name one with BUSYBOX=path"
		busybox=$(debian_binary bookworm "$DEB_ARCH" busybox-static)/bin/busybox
	fi
	busybox=$(type -P "$busybox") || die "the program ${BUSYBOX:-busybox} is missing" "the guest needs a static busybox"
	[[ $(readelf -l "$busybox") != *INTERP* ]] || die "$busybox is not static" "name a static one with BUSYBOX=path"
	printf '%s\n' "$busybox"
}
