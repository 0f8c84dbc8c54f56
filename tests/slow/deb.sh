#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make deb packs a kernel that boots and has the fixes, and keeps what Debian's configuration asks for.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

have dpkg-buildpackage || can_install || skip_all 'it needs dpkg'
config="$SCRATCH/my config.gz" packages="$SCRATCH/my packages" root=$SCRATCH/root
# This configuration is compiled anyway, so ccache has its objects.
kernel=$("$TOP/scripts/build/kernel.sh" test series)
sed 's/$/\r/' "$kernel/config" | gzip >"$config"

packs() {
	KERNEL=$SOURCES/base/linux "$TOP/scripts/build/deb.sh" "$config" "$packages"
	same "linux-image-$(base_release)-perf" "$(dpkg-deb -f "$packages"/linux-image-*.deb Package)"
	dpkg-deb -f "$packages"/linux-image-*.deb Version | grep "+series$VERSION\$"
	dpkg-deb -x "$packages"/linux-image-*.deb "$root"
	grep -x CONFIG_CGROUP_PERF=y "$root"/boot/config-*
}

boots() {
	local bundle
	bundle=$("$TOP/scripts/build/selftests.sh" x86_64 series)
	"$TOP/scripts/guest/guest.sh" --smp 2 --add "$bundle" "$root"/boot/vmlinuz-* 'uname -r && uname -v && record_faults -f empty_stack' |
		tee "$SCRATCH/output"
	grep -x "$(base_release)-perf" "$SCRATCH/output"
	grep -E "^#[0-9]+\+series$VERSION " "$SCRATCH/output"
	grep -E '^# Totals: pass:[1-9][0-9]* fail:0' "$SCRATCH/output"
}

# refuses PATTERN SED: a configuration that was edited so.
refuses() {
	sed "$2" "$kernel/config" >"$SCRATCH/bad"
	fails_with "$1" make -C "$TOP" deb CONFIG="$SCRATCH/bad"
}

# configured ARGUMENT...: make deb, up to where it would compile.
configured() {
	mkdir -p "$SCRATCH/bin"
	printf '#!/bin/sh\necho would compile\nexit 1\n' >"$SCRATCH/bin/dpkg-buildpackage"
	chmod +x "$SCRATCH/bin/dpkg-buildpackage"
	PATH=$SCRATCH/bin:$PATH make -C "$TOP" deb "$@"
}

stops_until_told() {
	sed '$a CONFIG_SECURITY_OF_A_VENDOR=y' "$kernel/config" >"$SCRATCH/vendor"
	fails_with "nothing was compiled.*ACCEPT='SECURITY_OF_A_VENDOR'" configured CONFIG="$SCRATCH/vendor"
	fails_with 'would compile' configured CONFIG="$SCRATCH/vendor" ACCEPT=SECURITY_OF_A_VENDOR
}

# Debian 12's /boot/config-* is this file.
keeps_debians_options() {
	local configs source
	configs=$(debian_binary bookworm-security amd64 linux-config-6.12)
	source=$(debian_binary bookworm-security amd64 linux-source-6.12)
	xz -dc "$configs/usr/src/linux-config-6.12/config.amd64_none_amd64.xz" >"$SCRATCH/debian"
	tar -C "$SCRATCH" -xf "$source/usr/src/linux-source-6.12.tar.xz"
	fails_with 'SECURITY_PERF_EVENTS_RESTRICT: y -> dropped' configured CONFIG="$SCRATCH/debian" BASE=6.12
	fails_with 'would compile' configured CONFIG="$SCRATCH/debian" KERNEL="$SCRATCH/linux-source-6.12"
}

check 'a gzipped configuration with CRLF gives an image package' packs
check 'the packaged image boots, and passes a test that the base fails' boots
check 'no configuration is refused' fails_with 'say which configuration' make -C "$TOP" deb
check 'one without perf is refused' refuses 'with CONFIG_PERF_EVENTS=y' /^CONFIG_PERF_EVENTS=/d
check 'one for another architecture is refused' refuses 'not for x86_64' s/^CONFIG_X86_64=/CONFIG_ARM64=/
check 'one that names missing certificates is refused' \
	refuses "certificates 'debian/certs.pem'" '1i CONFIG_SYSTEM_TRUSTED_KEYS="debian/certs.pem"'
check 'an option that the base lacks stops it, until that is accepted' stops_until_told
name="Debian's configuration stops it on the base, and passes on Debian's source"
if can_install; then check "$name" keeps_debians_options; else skip "$name" "it needs Debian's archive"; fi
finish
