# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Compiling the files that the series touches with W=1 and sparse, for a target
# of configs/cross, and finding the warnings that the base does not have.
# Call use_source first.

BASE_SRC=$SOURCES/base/linux

. "$TOP/scripts/lib/checker.sh"

all_targets() { awk '!/^#/ && NF { print $1 }' "$TOP/configs/cross"; }

read_target() {
	read -r TARGET TARGET_ARCH TARGET_DRIVERS TARGET_OPTIONS \
		< <(tr -d '\r' <"$TOP/configs/cross" | awk -v t="$1" '$1 == t') ||
		die "no target '$1'" "there are: $(all_targets | xargs)"
}

# use_target TARGET: set KBUILD_ARGS and COMPILER for it, and TARGET_DIR to its build directory.
use_target() {
	read_target "$1"
	TARGET_DIR=$OUT/cross-$TARGET
	need_packages kernel
	# One clang serves every other architecture; Debian 12 has no gcc for loongarch.
	if [ "$TARGET_ARCH" = x86_64 ]; then COMPILER=gcc KBUILD_ARGS=(); else use_clang; fi
	KBUILD_ARGS+=("ARCH=$TARGET_ARCH" "CC=ccache $COMPILER")
}

# touched_files: the C files of the kernel proper that differ from the base's.
touched_files() {
	cache_git diff-tree -r --name-only --diff-filter=d "v$BASE_VERSION" "$SRC_ID" |
		awk '/\.c$/ && !/^(tools|scripts)\//'
}

# target_files own|all: the files for the target. Its own are the touched ones under
# its arch/; x86-64 also owns those outside arch/. "all" adds the core and its drivers.
target_files() {
	local pattern="^arch/$TARGET_ARCH/"
	[[ $TARGET_ARCH != *86* ]] || pattern=^arch/x86/
	[ "$1" = own ] || pattern+='|^kernel/events/'
	# Not every architecture has breakpoints, and only the target x86_64 has uprobes.
	touched_files | awk -F / -v p="$pattern" -v t="$TARGET" -v options=" $TARGET_OPTIONS " '
		/^arch\// && index(options, " -" $NF " ") { next }
		($0 ~ p && !/hw_breakpoint|events\/uprobes/) || (t == "x86_64" && !/^arch\//)'
	[[ $1 == own || $TARGET_DRIVERS == - ]] || tr , '\n' <<<"$TARGET_DRIVERS"
}

target_options() {
	local option
	for option in PERF_EVENTS SMP KUNIT CC_OPTIMIZE_FOR_PERFORMANCE $TARGET_OPTIONS; do
		case $option in
		-*) ;;
		*.config) grep ^CONFIG_ "$TOP/configs/$option" ;;
		*) echo "CONFIG_$option=y" ;;
		esac
	done
}

# configure_target: one pass of Kconfig, since each probes the compiler for seconds.
configure_target() {
	local missing
	mkdir -p "$TARGET_DIR"
	# Older kernels have SYSCTL only by way of PROC_SYSCTL.
	{ target_options; cat "$TOP/configs/series.config"; echo CONFIG_PROC_SYSCTL=y; } >"$TARGET_DIR/options"
	kbuild "$TARGET_DIR" KCONFIG_ALLCONFIG="$TARGET_DIR/options" allnoconfig
	missing=$(target_options | grep -vxFf "$TARGET_DIR/.config" || :)
	[ -z "$missing" ] || die "a dependency is missing for: $(xargs <<<"$missing")"
}

# compile_files SPARSE FILE...: in TARGET_DIR, leave kbuild's commands in "commands"
# and the diagnostics in "log".
compile_files() {
	local sparse=$1 objects file
	shift
	objects=("${@/%.c/.o}")
	configure_target
	kbuild "$TARGET_DIR" W=1 prepare
	(cd "$TARGET_DIR" && rm -f "${objects[@]}")
	# kbuild's probe of sparse splits the quoted flags of mips and loongarch, fails, and
	# would turn C=1 off.
	kbuild "$TARGET_DIR" -O W=1 V=1 C=1 KBUILD_CHECKSRC=1 CHECK="$sparse" "${objects[@]}" \
		>"$TARGET_DIR/commands" 2>"$TARGET_DIR/log" || {
		cat "$TARGET_DIR/log"
		return 1
	}
	for file; do
		recorded_command "$sparse" "$file" >/dev/null
	done
}

# recorded_command PROGRAM FILE: the command with which kbuild ran PROGRAM on FILE,
# less FILE itself and the output's name.
recorded_command() {
	awk -v program="$1" -v file=" $SRC/$2" '$1 == program && (end = index($0, file)) {
		$0 = substr($0, 1, end)
		sub(/ -o [^ ]* $/, "")
		print
		found = 1
		exit
	} END { exit !found }' "$TARGET_DIR/commands" || die "kbuild did not run $1 on $2"
}

# replay PROGRAM FILE TREE INPUT [ARGUMENT...]: run that command on INPUT, with the
# headers of TREE. This saves configuring and preparing a second tree.
replay() {
	local command
	command=$(recorded_command "$1" "$2")
	(cd "$TARGET_DIR" && bash -c "${command//"$SRC"/"$3"} \"\$@\"" - "${@:4}")
}

# findings: the diagnostics of a log, without the line numbers that a patch shifts.
# One in a header counts once, however many files include it. The files of kernel/events
# count as one, because code moves between them with the findings that it has in the base.
findings() {
	sed -nE '/(warning|error):/ { s#^[^ :]*/linux/((arch|drivers|fs|include|kernel|lib|mm)/)#\1#; s#/\./#/#g; p }' |
		sort -u | sed -E 's/:[0-9]+(:[0-9]+)?:/:/; s#^(kernel/events/)[^:]*#\1#' | sort
}

# new_findings BASE_LOG LOG
new_findings() { comm -13 <(findings <"$1") <(findings <"$2"); }

# examine_target DIR: write the logs of both sides to DIR, for check_target's files and sparse.
examine_target() {
	local program file
	compile_files "$sparse" "${files[@]}"
	cp "$TARGET_DIR/log" "$1/series.log"
	touch "$1/base.log"
	# The compiler is slow and rarely has anything to say, so it comes last.
	for program in "$sparse" ccache; do
		for file in "${files[@]}"; do
			[[ ! -e $BASE_SRC/$file || -z $(new_findings "$1"/{base,series}.log) ]] ||
				replay "$program" "$file" "$BASE_SRC" "$BASE_SRC/$file" -o "$SCRATCH/base.o" 2>>"$1/base.log"
		done
	done
}

# check_target TARGET own|all: print a line for the target; fail on a new warning.
check_target() {
	local files key result sparse
	use_target "$1"
	mapfile -t files < <(target_files "$2")
	[ ${#files[@]} -gt 0 ] || die "the series touches no file of $1"
	sparse=$(sparse_program)
	key=$({
		printf '%s\n' "$SRC" "$sparse" "${files[@]}" "${KBUILD_ARGS[@]}"
		cache_git ls-tree "$SRC_ID" | grep -vwe tools -e Documentation -e MAINTAINERS
		"$COMPILER" --version
		target_options
		cat "$TOP/configs/series.config" "${BASH_SOURCE[0]}"
	} | digest)
	result=$(cached "cross-$1" "warnings-$key" step "Compiling for $1 with W=1 and sparse" examine_target)
	report_findings "$1: ${#files[@]} files" "$result"/{base,series}.log
}

# report_findings LABEL BASE_LOG LOG
report_findings() {
	local new
	mapfile -t new < <(new_findings "$2" "$3")
	[ ${#new[@]} -eq 0 ] || die "$1, ${#new[@]} new warnings" "${new[@]}" "the whole log is $3"
	echo "$1, no new warning ($(findings <"$3" | wc -l) as on the base)"
}

# use_commands FILE...: make `replay` work for each FILE, with ccache or CHECKER, which is
# sparse unless it is set. It keeps other runs out of TARGET_DIR.
use_commands() {
	CHECKER=${CHECKER:-$(sparse_program)}
	lock "cross-$TARGET"
	step "Compiling ${1##*/} for $TARGET" compile_files "$CHECKER" "$@"
}
