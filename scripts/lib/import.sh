# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Getting the base's source, and making the cache's git repository of it.

cache_git() { plain_git --git-dir="$SOURCES/git" -c core.checkStat=minimal -c core.trustCtime=false "$@"; }

# base_release: the version that was imported. A long-term base's can differ from BASE_VERSION.
base_release() { kernel_version <"$SOURCES/base/linux/Makefile"; }

# source_id PATH: a checksum of a tarball, a git tree or a directory.
source_id() {
	if [ ! -d "$1" ]; then
		cat "$1"
	elif [ -e "$1/.git" ]; then
		git -C "$1" rev-parse 'HEAD^{tree}'
	else
		find "$1/" ! -type d -printf '%P %s %T@\n' | sort
	fi | sha256sum | cut -d' ' -f1
}

# identify_tarball: set BASE_SHA256. The scripts that this one starts need not read a file again.
identify_tarball() {
	local state
	state=$(stat -Lc '%d %i %s %z' "$TARBALL")
	[[ -f $TARBALL && ${PERF_SERIES_TARBALL_ID:-} == "$state "* ]] || PERF_SERIES_TARBALL_ID="$state $(source_id "$TARBALL")"
	export PERF_SERIES_TARBALL_ID
	BASE_SHA256=${PERF_SERIES_TARBALL_ID##* }
}

# unpack_source PATH DIR
unpack_source() {
	if [ ! -d "$1" ]; then
		tar -C "$2" -xf "$1" --strip-components=1 --no-same-owner
	elif [ -e "$1/.git" ]; then
		git -C "$1" archive HEAD | tar -C "$2" -x --no-same-owner
	else
		[[ ! -e $1/.config && ! -e $1/include/config ]] || die "a kernel was built in '$1'" "run 'make mrproper' there"
		cp -RP "$1/." "$2"
	fi
}

# differing_files DIR: the files that the series touches and that are not the base's there.
differing_files() {
	local blob file
	[ -s "$TOP/$BASE_SUMS" ] || die "$BASE_SUMS is missing" "'make export' writes it"
	while read -r blob file; do
		[[ -f $1/$file && $(plain_git hash-object --stdin <"$1/$file") == "$blob" ]] || echo "$file"
	done < <(file_text "$TOP/$BASE_SUMS" | grep '^[0-9a-f]')
}

# verify_source PATH DIR: what was unpacked from PATH can serve as the base.
verify_source() {
	local version files
	[[ -f $2/Makefile && -d $2/kernel/events ]] || die "'$1' is not the base: it holds no kernel"
	version=$(kernel_version <"$2/Makefile")
	[[ -z $BACKPORTS || $version == "$BASE_VERSION" || $(branch_of "$version") != "$BASE_NAME" ]] || return 0
	[ "$version" = "$BASE_VERSION" ] || die "'$1' is not the base, Linux $BASE_VERSION, but Linux $version" \
		"choose a base with BASE=, or use 'make apply KERNEL=dir' for any other kernel"
	files=$(differing_files "$2")
	[ -z "$files" ] || die "'$1' is not the base, Linux $BASE_VERSION" "these files differ: $(xargs <<<"$files")" \
		"for any other kernel, use 'make apply KERNEL=dir'"
}

# import_base PATH trusted|unknown
import_base() {
	rm -rf "$SOURCES"
	mkdir -p "$SOURCES/base/linux"
	trap '[ -e "$SOURCES/ready" ] || rm -rf "$SOURCES"' EXIT
	echo unpacking
	unpack_source "$1" "$SOURCES/base/linux"
	[ "$2" = trusted ] || verify_source "$1" "$SOURCES/base/linux"
	cd "$SOURCES/base/linux" || return
	cache_git init -q --bare --initial-branch=base
	# Hunk headers then come out as they do in a checkout.
	mkdir -p "$SOURCES/git/info"
	cp .gitattributes "$SOURCES/git/info/attributes"
	export GIT_INDEX_FILE=$SOURCES/base/index
	echo 'adding the files to git'
	# The threshold streams every file into one pack, which is much faster.
	cache_git --work-tree=. -c core.bigFileThreshold=1 -c pack.compression=1 add -Af
	cache_git --work-tree=. commit -qm "Linux $(base_release)"
	cache_git tag "v$BASE_VERSION"
	touch "$SOURCES/ready"
}

# archived_version: the Debian version to download. Debian keeps few point releases, so a
# long-term base falls back to the newest one.
archived_version() {
	local versions
	[ -n "$BACKPORTS" ] || { echo "$BASE_DEBIAN_VERSION" && return; }
	versions=$(debian_versions "$BASE_DEBIAN_SUITE" linux)
	grep -xF "$BASE_DEBIAN_VERSION" <<<"$versions" || grep "^${BASE_NAME/./\\.}\." <<<"$versions" | tail -n 1 ||
		die "Debian's $BASE_DEBIAN_SUITE no longer has any Linux $BASE_NAME" \
			"give any $BASE_NAME.y tarball or tree with TARBALL=path"
}

# fetch_base: set source to TARBALL, or to a download.
fetch_base() {
	local version
	source=${TARBALL:-}
	[[ -z $source || -e $source ]] || die "the tarball '$source' does not exist"
	[[ -z $source || ! -e $source/.git ]] || (use_tree "$source" && require_clean_tree)
	[[ -z $source && ! -e $SOURCES/ready ]] || return 0
	have_apt || die "without apt, Linux $BASE_VERSION cannot be downloaded for you" \
		"get linux-$BASE_VERSION.tar.xz from kernel.org, and give every command TARBALL=/path/to/it"
	version=$(archived_version)
	[ "$version" = "$BASE_DEBIAN_VERSION" ] || say "Debian no longer has linux $BASE_DEBIAN_VERSION; $version stands in for it."
	source=$(debian_source "$BASE_DEBIAN_SUITE" "linux=$version")/linux_${version%%-*}.orig.tar.xz
}

# need_base: get, verify and import the base, unless the cache has it.
need_base() (
	need_packages source
	[ -e "$SOURCES/ready" ] || lock base
	fetch_base
	[ ! -e "$SOURCES/ready" ] || exit 0
	[ "$(source_id "$source")" = "$PINNED_SHA256" ] && trust=trusted || trust=unknown
	step "Unpacking the source for Linux $BASE_VERSION" import_base "$(realpath "$source")" "$trust"
)

# extract_files DIR: tar fails for those that the series creates, so the result is what counts.
extract_files() {
	{ slim_files && awk '/^[0-9a-f]/ { print $2 }' "$TOP/$BASE_SUMS"; } | sed 's|^|*/|' | sort -u |
		tar -C "$1" -xf "$source" --strip-components=1 --wildcards --no-wildcards-match-slash -T - || :
	[[ $(source_id "$source") == "$PINNED_SHA256" && -f $1/Makefile ]] || verify_source "$source" "$1"
}

# base_files: print a directory with the base's slim_files. That takes no import.
base_files() (
	TOP=${THIS_TOP:-$TOP}
	need_packages source
	fetch_base
	if [ -e "$SOURCES/ready" ]; then
		echo "$SOURCES/base/linux"
	elif [ -d "$source" ]; then
		verify_source "$source" "$source" && echo "$source"
	else
		cached base-files "$({ echo "$BASE_SHA256" && slim_files; } | digest)" step "Reading what a merge needs of Linux $BASE_VERSION" extract_files
	fi
)
