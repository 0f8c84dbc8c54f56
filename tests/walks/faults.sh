# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # $a is sed's
# Faults to plant in the ORC kernel. Each is dormant without the kernel parameter walks_fault=NAME.

# fault case pattern: the case must fail, and say that.
# shellcheck disable=SC2034
PLANTED_FAULTS='drap drap_frames the callchain differs .*address 0x1
cache real_tracepoints the callchain differs
page_zero user_shapes the callchain differs
open_access user_shapes left user access open
shared_cut all_cuts_at_once frames, but sample_max_stack is|the callchain differs'

plant_faults() {
	local file core=arch/x86/events/core.c orc=arch/x86/kernel/unwind_orc.c chain=kernel/events/callchain.c
	put include/linux/walks_fault.h <<-'EOF'
		extern char walks_fault[16];
		#define planted(name) (walks_fault[0] == name[0] && walks_fault[1] == name[1])
	EOF
	for file in $core $orc $chain; do edit "$file" '0,/^#include/ s/^#include/#include <linux\/walks_fault.h>\n&/'; done
	edit $chain '$a char walks_fault[16];\n#undef MODULE_PARAM_PREFIX\n#define MODULE_PARAM_PREFIX\nmodule_param_string(walks_fault, walks_fault, 16, 0);'

	# Start from the caller's frame address, which is wrong if that frame is realigned.
	edit $core '/unwind_start.*\(void \*\)regs->sp\);$/a if (planted("drap")) { state.ip = regs->ip; state.sp = regs->sp + 16; state.bp = *(long *)regs->sp; }'
	# Take any entry of the cache for the right one.
	edit $orc 's/cached.ip != \(u32\)ip/planted("cache") ? !cached.ip : &/'
	# Never look for a frame in page zero.
	edit $core 's/&& has_low_pages\(\)/& \&\& !planted("page_zero")/'
	# Leave SMAP off.
	edit $core 's/__uaccess_end\(\);/if (!planted("open_access")) &/'
	# Share a chain between events with different limits.
	edit $chain 's/\(u32\)max_stack << 4/(planted("shared_cut") ? 0 : &)/'
}
