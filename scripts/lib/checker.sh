# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Choosing a sparse, for warnings.sh. An old one gives up in the kernel's headers, reports
# nothing after that, and succeeds.

# sparse_program: print the path of SPARSE, or of the installed sparse, if it finds a planted
# breach; or else of one built from Debian's source. Do not hold a target's lock.
sparse_program() (
	if path=$(type -P "${SPARSE:-sparse}"); then
		path=$(realpath -s "$path")
		use_target x86_64
		dir=$(cached cross-x86_64 "sparse-$(cat - "$path" "${BASH_SOURCE[0]}" <<<"$path $BASE_SHA256" | digest)" \
			step "Trying $path" try_sparse "$path")
		[ ! -e "$dir/passed" ] || { echo "$dir/sparse" && exit; }
		problem="$path misses a breach planted in this kernel; its output is in $dir/log"
	else
		problem="the program ${SPARSE:-sparse} is missing"
	fi
	[ -z "${SPARSE:-}" ] || die "$problem"
	have_apt || die "$problem" "install sparse 0.6.5-rc1 or later, or name one with SPARSE=path"
	dir=$(cached sparse 0.6.5-rc1 build_sparse)
	echo "$dir/sparse"
)

# try_sparse PATH DIR: it must catch a store at the very end of a file of the perf core.
try_sparse() {
	local file=kernel/events/ring_buffer.c command
	ln -s "$1" "$2/sparse"
	compile_files true "$file"
	command=$(recorded_command true "$file")
	printf '%s\n' "#include \"$SRC/$file\"" 'struct planted { int __private member; };' \
		'void plant(struct planted *p);' 'void plant(struct planted *p) { p->member = 1; }' >"$2/planted.c"
	if (cd "$TARGET_DIR" && bash -c "$2/sparse ${command#*true} $2/planted.c") &>"$2/log" &&
		grep -q 'planted.c:4:.*noderef' "$2/log"; then
		touch "$2/passed"
	fi
}

# Debian's sid keeps only its newest version.
build_sparse() {
	local source version
	need_packages sparse
	version=$(debian_versions sid sparse | tail -n 1)
	source=$(debian_source sid "sparse=$version")
	mkdir "$SCRATCH/sparse"
	tar -xf "$source"/sparse_*.orig.tar.?z -C "$SCRATCH/sparse" --strip-components=1
	step "Building sparse" make -C "$SCRATCH/sparse" -j"$JOBS" CC=gcc \
		HAVE_LLVM=no HAVE_GTK=no HAVE_LIBXML=no HAVE_SQLITE=no sparse
	cp "$SCRATCH/sparse/sparse" "$1"
}
