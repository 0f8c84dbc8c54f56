# SPDX-License-Identifier: GPL-2.0-only
# usage: awk -f config-changes.awk WANTED.config RESULT.config
#
# Print "NAME: OLD -> NEW" for each option that WANTED sets or turns off and RESULT has otherwise.
# Those whose names suggest security come last, where a long list cannot scroll them away.

# What Kconfig finds out about the tools and the architecture. Nobody chooses these, and a
# choice that rests on one is listed itself.
function describes(name) {
	if (name ~ /^(GCC_PLUGIN|CC_OPTIMIZE_|CC_STACKPROTECTOR|LD_DEAD_CODE_)/) return 0
	return name ~ /^(CC|GCC[0-9]*|CLANG|AS|LD|LLD|RUSTC|BINDGEN|PAHOLE|TOOLS)_/ ||
		name ~ /^(HAVE_|ARCH_(HAS|HAVE|SUPPORTS|WANTS?)_|RUST_IS_AVAILABLE$)/
}

function protects(name) {
	return name ~ /SECUR|SECCOMP|LSM|LOCK_?DOWN|HARDEN|MITIGAT|RETPOLINE|STRICT|PROTECTOR|FORTIFY|UNPRIV/ ||
		name ~ /RANDOMIZE|RANDSTRUCT|GCC_PLUGIN|INIT_(STACK|ON)_|_SIG(_|$)|TRUSTED|INTEGRITY_|^(IMA|EVM|CFI)(_|$)|DEVMEM/ ||
		name ~ /X32_DISABLED|IOMMU_DEFAULT/
}

/^# CONFIG_[A-Za-z0-9_]+ is not set$/ { $0 = $2 "=n" }
match($0, /^CONFIG_[A-Za-z0-9_]+=/) {
	name = substr($0, 8, RLENGTH - 8)
	if (FILENAME != ARGV[1]) {
		got[name] = substr($0, RLENGTH + 1)
	} else {
		if (!(name in wanted)) names[++count] = name
		wanted[name] = substr($0, RLENGTH + 1)
	}
}

END {
	for (last = 0; last <= 1; last++) for (i = 1; i <= count; i++) {
		name = names[i]
		if (describes(name) || protects(name) != last) continue
		if (name in got ? got[name] == wanted[name] : wanted[name] ~ /^(n|"")$/) continue
		print name ": " wanted[name] " -> " (name in got ? got[name] : "dropped") (last ? "  (security)" : "")
	}
}
