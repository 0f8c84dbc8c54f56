#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# FIX= and SKIP=, kernels that have somebody else's fix, and conflicts that do not concern the user.
. "$(dirname "$0")/lib/tap.sh"
. "$TOP/tests/lib/trees.sh"
. "$TOP/tests/lib/needs.sh"

core=kernel/events/core.c

applied() { sed -n 's/^patch //p' "$TREE/perf-sample-series.txt"; }
apply() { repo_make apply KERNEL="$TREE" "$@" 2>&1 | tee "$REPO/output"; }
said() { grep -E "$1" "$REPO/output"; }

# The BTS change keeps the core's from dropping whole batches. Nothing but the table says so.
takes_a_fix_and_its_needs() {
	fresh
	apply FIX=ring-overrun,raw-padding
	said '^Also taking what that needs: after-lost ring-silenced bts-batch\.$'
	same 'Pad LOST LOST LOST BTS Drop' "$(applied | grep -oE 'Pad|LOST|BTS|Drop' | xargs)"
	same 7 "$(tree rev-list --count "$SLIM_BASE..")"

	repo_make mbox FIX='raw-padding, ring-overrun'
	same 'all.mbx fixes.mbx' "$(find "$REPO/build/mbox" -type f -printf '%P\n' | sort | xargs)"
	tree checkout -q --detach "$SLIM_BASE"
	tree am -q --empty=drop "$REPO/build/mbox/all.mbx"
	tree diff --exit-code base^
}

adds_to_a_choice() {
	fresh
	apply FIX=stated-period
	apply PART=fixes
	same "$(series_patches fixes)" "$(applied | sort)"
	tree diff --exit-code --stat "$(slim_git rev-parse "$SLIM_TIP~$((PATCH_COUNT - $(applied | wc -l)))")" -- ':!*.txt'
	repo_make unapply KERNEL="$TREE"
	tree diff --exit-code "$SLIM_BASE"
}

skips_what_needs_it() {
	fresh
	repo_make status KERNEL="$TREE" SKIP=waker-leak,tools >"$REPO/output" 2>&1
	said '^Also leaving out what needs that: woken-group woken-twice woken-task woken-bpf\.$'
	said '^fixes/ +[0-9]+ to apply, +0 present, +5 left out'
	said '^format/ +[0-9]+ to apply, +0 present, +0 left out'
	said '^tools/ +0 to apply'
	same "Next: make apply KERNEL=$(printf %q "$TREE") SKIP=waker-leak,tools" "$(grep -v ^make "$REPO/output" | tail -n 1)"
}

refuses_bad_names() {
	fresh
	fails_with "no fault, posting or part 'stack'.*faults: .* full-stack " apply FIX=raw-padding,stack
	fails_with "SKIP: .*'sweep'" apply SKIP=sweep
	fails_with 'needs what SKIP=large-raw leaves out' apply FIX=full-stack SKIP=large-raw
	fails_with 'FIX names nothing' apply FIX=,
	apply FIX=read-at-exit
	said 'no patch of read-at-exit for Linux 7.3'
	same "$SLIM_BASE" "$(tree rev-parse HEAD)"
}

# Stand-ins for upstream's two fixes. As those do, one moves the sample into do_perf_sw_event().
fix_as_upstream() {
	perl -0pi -e 's/(void do_perf_sw_event\(.*?)struct perf_sample_data \*data,(.*?)\{\n/$1u64 address,$2\{\n\tstruct perf_sample_data own, *data = &own;\n/s;
		s/(\t\tif \(perf_swevent_match\(.*\))\n(.*\n)/$1 {\n\t\t\tperf_sample_data_init(data, address, 0);\n$2\t\t}\n/;
		s/(void ___perf_sw_event\(.*\n\{\n).*\n\n((?:.*\n){3}).*\n(.*)&data/$1$2$3addr/;
		s/\t\tret = bpf_prog_run\(prog, &ctx\);/\t\tif (~data->sample_flags & PERF_SAMPLE_ADDR)\n\t\t\tdata->addr = 0;\n$&/' "$TREE/$core"
	tree commit -qam 'Two fixes from upstream'
}

takes_the_rest_beside_upstream() {
	fresh
	fix_as_upstream
	tree tag before
	apply SKIP=tools
	said "^Left out fixes/0001-.*like upstream's b57e800b6e70"
	said "^Left out fixes/0002-.*like upstream's c9ef606bc68a"
	same 4 "$(said '^Left out ' | wc -l)"
	same $((PATCH_COUNT - 4 - $(series_patches tools | wc -l))) "$(applied | wc -l)"
	sed -n '/void do_perf_sw_event(/,/^}/p' "$TREE/$core" | xargs | grep 'perf_hit_begin.*(data, address, 0).*perf_hit_end'
	repo_make unapply KERNEL="$TREE"
	tree diff --exit-code before
}

names_what_to_skip() {
	fresh
	sed -i '/^static void _perf_event_reset(/,/^}/s/local64_set(&event->count, 0);/&\n\tatomic64_and(0, \&event->child_count);/' "$TREE/$core"
	sed -i '/^static void _perf_event_reset(/,/^}/s/perf_event_update_userpage(event);/& \/* theirs *\//' "$TREE/$core"
	tree commit -qam 'A fix that the table does not know'
	fails_with 'does not apply.*give SKIP=reset-children' apply FIX=reset-children,raw-padding
	repo_make status KERNEL="$TREE" SKIP=reset-children,tools | grep -E '^format/ .* 0 left out, +0 in conflict'
}

spares_other_architectures() {
	fresh
	sed -i 's/perf_sample_data_init(.*/& \/* theirs *\//' "$TREE/arch/mips/kernel/perf_event_mipsxx.c"
	tree commit -qam 'A change for MIPS'
	ARCH=mips fails_with 'MIPS.* does not apply' apply FIX=mips-sample,raw-padding
	ARCH=x86_64 apply FIX=mips-sample,raw-padding
	said '^Left out .*MIPS.*do not build the result for that architecture'
	same 1 "$(applied | wc -l)"
}

# As in Linux 7.1, the ring is as in 6.18.
takes_another_bases_version() {
	fresh
	sed -i 's/memset(&lost_event, .*//; /^static __always_inline int$/,/^}/s/lost_event\.id  .*/& \/* theirs *\//' "$TREE/kernel/events/ring_buffer.c"
	tree commit -qam 'Another ring'
	patch=$(series_patches | grep LOST-record-out-of-line)
	sed '/^-.*lost_event\.id  /s/$/ \/* theirs *\//' "$TOP/patches/$patch" >"$REPO/backports/6.18/$patch"
	apply FIX=after-lost
	said "^Merged $patch as it is in backports/6.18/"
}

stable_needs_only_stable() {
	local fault patch
	read_postings
	for fault in "${FAULTS[@]}"; do
		[ "${STABLE[$fault]}" = stable ] || continue
		for patch in $(with_needs "$fault"); do same "$fault: stable" "$fault: ${STABLE[${FAULT_OF[$patch]}]}"; done
	done
}

use_series
check 'each fix applies with just its needs, and the rest without it' needs_suffice
check 'a fix that is advised for stable needs only such fixes' stable_needs_only_stable
check 'FIX takes a fix and its needs, to a tree and to a mailbox' takes_a_fix_and_its_needs
check 'earlier fixes can be added later, and all comes off again' adds_to_a_choice
check 'SKIP says what else it leaves out, and status ends with the parts and the next command' skips_what_needs_it
check 'an unknown name gets the list' refuses_bad_names
check "a kernel with upstream's fixes takes the rest, the rewrite included" takes_the_rest_beside_upstream
check 'for a fix that is not known, it names the SKIP that helps' names_what_to_skip
check "a conflict in another architecture's code does not stop it" spares_other_architectures
check "a kernel between the bases takes the other base's version of a patch" takes_another_bases_version
finish
