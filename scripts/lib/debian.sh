# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Packages and sources from the Debian archive.

# debian_mirror Debian|Debian-Security: the system's; a derivative has none, and gets Debian's own.
debian_mirror() {
	local mirror
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	echo "${mirror:-http://deb.debian.org/${1,,}}"
}

# private_apt deb|deb-src SUITE ARCH DIR COMMAND...: run an apt command in DIR, with lists of
# its own from a Debian mirror. The system's lists stay as they are.
private_apt() (
	label=Debian state=$(mktemp -d -p "$SCRATCH")
	[[ $2 != *-security ]] || label=Debian-Security
	have_apt || die "this needs Debian's archive, and there is no apt"
	mkdir -p "$state/lists/partial"
	echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror "$label") $2 main" >"$state/sources.list"
	options=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Lists=$state/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$state"
		-o "APT::Architecture=$3" -o "APT::Architectures=$3" -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)")
	apt-get "${options[@]}" update >&2
	cd "$4" && "${@:5}" "${options[@]}"
)

# debian_versions SUITE PACKAGE: the versions of that source package, oldest first.
debian_versions() {
	need_packages debian
	step "Looking up $2 in $1" write_sources "$@"
	sed -n 's/^Version: //p' "$SCRATCH/showsrc" | sort -V
}
write_sources() { private_apt deb-src "$1" amd64 . apt-cache showsrc --only-source "$2" >"$SCRATCH/showsrc"; }

# debian_source SUITE PACKAGE=VERSION: print a directory with that source package's files.
debian_source() { BASE_SUFFIX='' cached "source-${2%%=*}" "$(digest <<<"$2")" download_source "$@"; }
download_source() {
	need_packages debian
	step "Downloading the source of $2" private_apt deb-src "$1" amd64 "$3" apt-get source --only-source --download-only "$2"
}

# debian_binary SUITE ARCH PACKAGE: print a directory with that package unpacked.
debian_binary() { BASE_SUFFIX='' cached "$3-$2" "$1" download_binary "$@"; }
download_binary() {
	need_packages debian
	step "Downloading $3 for $2" private_apt deb "$1" "$2" "$4" apt-get download "$3"
	dpkg-deb -x "$4"/*.deb "$4"
}
