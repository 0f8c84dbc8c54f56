# SPDX-License-Identifier: GPL-2.0-only
# Each target is one script. Variables reach it through the environment, so a
# value may hold spaces, quotes and dollar signs.

# path VARIABLE: its value as a quoted shell word, with a leading ~ expanded.
path = "$${$(1)/\#\~/$$HOME}"
SHELL := /bin/bash
override CMD := $(value CMD)
export CMD

.SILENT:
.NOTPARALLEL:
.PHONY: demo help test test-all run apply unapply status compile deb mbox post tree export backport \
	rebase dist selftests convert cross bench fuzz clean

demo: ## (the default) Build the patched kernel and perf, boot them, show a profile
	scripts/guest/demo.sh
help: ## List the targets
	sed -n 's/^\([a-z-]*\): ## /\1|/p' Makefile | awk -F'|' '{ printf "make %-10s %s\n", $$1, $$2 }'
	echo; echo "BASE=X.Y chooses a long-term kernel: $$(ls backports | sort -V | xargs). See docs/bases.md."
	echo 'TARBALL=path supplies the base, JOBS=n limits builds. See docs/workflow.md.'
test: ## Lint, export check, script tests, KUnit and selftests
	scripts/test.sh tests/*.sh
test-all: ## Also the slow checks: each patch alone, other architectures, sanitizers. It resumes.
	scripts/test.sh --resume tests/*.sh tests/slow/*.sh
run: ## CMD='...' [FLAVOUR=test] [SIDE=series] [ADD=path]: run a command in the guest
	scripts/guest/run.sh
apply: ## KERNEL=dir [PART=fixes] [FIX=name,...] [SKIP=name,...]: put the series onto your tree, or upgrade it
	scripts/series/apply.sh $(call path,KERNEL) "$$PART"
unapply: ## KERNEL=dir: take the series off your tree
	scripts/series/unapply.sh $(call path,KERNEL) "$$PART"
status: ## KERNEL=dir [PART=] [FIX=] [SKIP=]: say of each patch whether it applies, is there, or conflicts
	scripts/series/status.sh $(call path,KERNEL) "$$PART"
compile: ## KERNEL=dir [PART=] [FIX=] [SKIP=] [TARGETS=x86_64]: compile what the series touches there
	scripts/series/compile.sh $(call path,KERNEL) "$$PART"
deb: ## CONFIG=file [KERNEL=dir] [ACCEPT=options]: build Debian packages of your kernel, or the base, patched
	KERNEL=$(call path,KERNEL) scripts/build/deb.sh $(call path,CONFIG)
mbox: ## [RECIPIENTS=1] [FIX=] [SKIP=]: write build/mbox/all.mbx, and a mailbox per part and per posting
	scripts/series/mbox.sh
post: ## KERNEL=dir POSTING=name: sign a posting on a branch of your tree, for b4; sends nothing
	scripts/series/post.sh $(call path,KERNEL) "$$POSTING"
tree: ## [TREE=build/linux]: make a git tree in which to edit the series
	scripts/series/tree.sh $(call path,TREE)
export: ## [TREE=build/linux]: write patches/, series and the plain copies from it
	scripts/series/export.sh $(call path,TREE)
backport: ## BASE=X.Y [TREE=build/linux-X.Y]: bring that base up to date with patches/
	scripts/series/backport.sh $(call path,TREE)
rebase: ## KERNEL=dir [PART=fixes] [TREE=build/rebase]: move the series onto it; run again to resume
	TREE=$${TREE:-build/rebase}; scripts/series/rebase.sh $(call path,KERNEL) $(call path,TREE) "$$PART"
dist: ## Write a release archive to build/
	scripts/series/dist.sh
selftests: ## Build a static bundle of the selftests to copy to any machine
	scripts/build/selftests.sh
convert: ## DIR=path [APPLY=1]: convert a driver to the perf_sample_save_*() helpers
	scripts/series/convert.sh $(call path,DIR)
cross: ## Compile every touched driver, for each architecture, with W=1 and sparse
	scripts/build/cross.sh
bench: ## [ROWS='format/ stack/ call/fork']: measure records, calls and memory on the base and on the series
	scripts/bench/bench.sh
fuzz: ## Fuzz the perf tool's readers
	scripts/fuzz/fuzz.sh
clean: ## Remove logs, mailboxes and archives; keep the editing tree and the cache
	rm -rf build/logs build/mbox build/mbox-* build/dist build/*.tar.gz
