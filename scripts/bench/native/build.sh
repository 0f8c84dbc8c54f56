#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: build.sh FLAVOUR SIDE
#
# Link the objects of an x86-64 kernel with rows.c and stacks.c into an ordinary program, and print its path.
# shellcheck source=../../lib.sh
. "$(dirname "$0")/../../lib.sh"

[ $# -eq 2 ] || die "usage: build.sh FLAVOUR SIDE"
flavour=$1 here=$TOP/scripts/bench/native
use_flavour "$flavour"
use_source "$2"

# link PROGRAM [SCRIPT]: at a process's addresses. Some relocations of the boot code then overflow.
link() {
	local name wrap=(--wrap=kmalloc_size_roundup --defsym=__wrap_kmalloc_size_roundup=allocated_size)
	for name in {,node_}noprof; do
		wrap+=("--wrap=__kmalloc_$name" "--defsym=__wrap___kmalloc_$name=allocate")
		wrap+=("--wrap=__kmalloc_cache_$name" "--defsym=__wrap___kmalloc_cache_$name=allocate_small")
	done
	wrap+=(--wrap=bpf_map_area_alloc --defsym=__wrap_bpf_map_area_alloc=allocate)
	wrap+=(--wrap=pcpu_alloc_noprof --defsym=__wrap_pcpu_alloc_noprof=allocate)
	ld -m elf_x86_64 -z noexecstack --noinhibit-exec --unresolved-symbols=ignore-all "${wrap[@]}" \
		-e process_start -T "$SCRATCH/layout" -o "$@" --whole-archive vmlinux.a --no-whole-archive \
		lib/lib.a arch/x86/lib/lib.a "$SCRATCH"/{process,rows,stacks}.o || [ -x "$1" ]
}

build() {
	local dir=$OUT/$flavour model=kernel/events/ring_buffer command file
	lock "kernel-$flavour-$(basename "${SRC%/linux}")"
	configure "$dir"
	kbuild "$dir" vmlinux
	cd "$dir"

	# Compile, and run objtool, as kbuild did for a file of kernel/events.
	command=$(sed -n "1{s/^[^=]*= \(ccache \)\?//; s/ -Wp,-MMD,[^ ]*//; s|$model\.o|\"\$1\"|g;
		s|[^ ]*$model\.c|-I\"\$3\" \"\$2\"|p}" kernel/events/.ring_buffer.o.cmd)
	for file in process rows stacks; do
		sh -ec "$command" sh "$SCRATCH/$file.o" "$here/$file.c" "$SRC/kernel/events"
	done

	sed 's/0xffffffff80000000/0/g; s/FLAGS([56])/FLAGS(7)/' arch/x86/kernel/vmlinux.lds >"$SCRATCH/layout"
	link "$SCRATCH/first"
	# Link again, now that the static symbols which those files name have addresses.
	nm "$SCRATCH/first" | awk 'NR == FNR { wanted[$2]; next }
		$2 ~ /^[bdt]$/ && $3 in wanted { print "PROVIDE(" $3 " = 0x" $1 ");" }' \
		<(nm -u "$SCRATCH"/{process,rows,stacks}.o) - >"$SCRATCH/statics"
	link "$1/time" "$SCRATCH/statics"
	scripts/sorttable "$1/time"
}

key=$({
	echo "$SRC_ID"
	"$COMPILER" --version
	cat "${FRAGMENTS[@]}" "$here"/*
} | digest)
dir=$(cached "native-$flavour" "$key" step "Linking the $flavour kernel ($2) into a process" build)
echo "$dir/time"
