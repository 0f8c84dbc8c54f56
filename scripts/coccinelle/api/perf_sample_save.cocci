// SPDX-License-Identifier: GPL-2.0-only
///
/// Fill a struct perf_sample_data with the perf_sample_save_*() helpers, which
/// keep a field's value, its flag and its size together, and test its flags
/// with perf_sample_has().
///
//# The patch mode converts a store only if its flag is set on the same paths,
//# and the sample is not handed to a function in between. Raw data and branch
//# stacks must also be complete, and their event must be beyond doubt.
//# The other modes show every direct access. Run them afterwards to see what
//# has to be converted by hand.
//
// Confidence: High
// Keywords: perf_sample_data, sample_flags, dyn_size
// Options: --include-headers --include-headers-for-types --keep-comments --max-width 100

virtual patch
virtual context
virtual org
virtual report

@initialize:python@
@@

import collections
import os
import re

# member: (suffix of the helper, flags)
FIELDS = {
    "ip":        ("ip", ["IP"]),
    "tid_entry": ("tid", ["TID"]),
    "time":      ("time", ["TIME"]),
    "addr":      ("addr", ["ADDR"]),
    "phys_addr": ("phys_addr", ["PHYS_ADDR"]),
    "weight":    ("weight", ["WEIGHT_TYPE", "WEIGHT", "WEIGHT_STRUCT"]),
    "data_src":  ("data_src", ["DATA_SRC"]),
    "txn":       ("txn", ["TRANSACTION"]),
    "callchain": ("callchain", ["CALLCHAIN"]),
    "raw":       ("raw_data", ["RAW"]),
    "br_stack":  ("brstack", ["BRANCH_STACK"]),
    "regs_user": ("regs_user", ["REGS_USER"]),
    "regs_intr": ("regs_intr", ["REGS_INTR"]),
}
HELPER = {m: "perf_sample_save_" + h for m, (h, _) in FIELDS.items()}
MEMBER = {"PERF_SAMPLE_" + f: m for m, (_, flags) in FIELDS.items() for f in flags}

# What the rules have learnt about each position.
facts = collections.defaultdict(lambda: collections.defaultdict(set))

def at(p):
    return (p[0].file, p[0].line, p[0].column)

def function(p):
    return (p[0].file, p[0].current_element)

def whole_chain(link, seen=frozenset()):
    seen = seen | {link}
    return seen.union(*(whole_chain(n, seen) for n in facts[link]["chain"] - seen))

def outside_core(p):
    return not re.search(r"/(kernel/events/[^/]*|include/linux/perf_event\.h)$",
                         os.path.abspath(p[0].file))

def is_pure(e):
    return not re.search(r"\b(?!task_\w*nr)\w+ ?\(|\+\+|--|tid_entry|\. ?weight|-> ?weight", e)

def warn(mode, p, text):
    if mode == "org":
        coccilib.org.print_safe_todo(p[0], "WARNING: " + text)
    else:
        coccilib.report.print_report(p[0], "WARNING: " + text)

def flags_advice(flags):
    helpers = ["perf_sample_mark_read" if f == "PERF_SAMPLE_READ" else HELPER.get(MEMBER.get(f))
               for f in re.findall(r"PERF_SAMPLE_\w+", flags)]
    names = " and ".join(h + "()" for h in helpers if h) or "perf_sample_save_*()"
    return "sample_flags is changed by hand, use " + names

def store_advice(member):
    if member in HELPER:
        return "%s is stored by hand, use %s()" % (member, HELPER[member])
    return "%s is overwritten by perf_prepare_sample(), drop the store" % member

READ_ADVICE = "sample_flags is private, use perf_sample_has()"
SIZE_ADVICE = ("dyn_size is private, use perf_sample_save_callchain(), perf_sample_save_raw_data(), "
               "perf_sample_save_brstack(), perf_sample_save_regs_user() or perf_sample_save_regs_intr()")

// Spare spatch from parsing the files that have nothing to do with samples.

@names_type@
iterator name scoped_guard, scoped_cond_guard, for_each_sibling_event;
position p : script:python() { outside_core(p) };
@@

struct perf_sample_data@p

@names_init@
position p : script:python() { outside_core(p) };
@@

perf_sample_data_init@p(...)

// A sample inside another struct needs no mention of its type. spatch skips such
// a file unless a rule with an action depends on the call.

@script:python@
p << names_init.p;
@@

pass

@names_flags@
expression E;
position p : script:python() { outside_core(p) };
@@

\(E->sample_flags@p\|E.sample_flags@p\)

// ----------------------------------------------------------------------------
// Patch mode. D is a sample or a pointer to one. A new call is first written as
// NEW_CALL(helper, D, ...), so that the last rules can tell it from old code.
// ----------------------------------------------------------------------------

// Give each flag a statement of its own.

@depends on patch && names_flags disable bitor_comm@
{struct perf_sample_data, struct perf_sample_data *} D;
identifier A, B, C, F;
expression L;
@@

(
  \(\(D->sample_flags\|D.sample_flags\) \& L\) |=
- (A | B | C | F)
+ A
  ;
+ L |= B;
+ L |= C;
+ L |= F;
|
  \(\(D->sample_flags\|D.sample_flags\) \& L\) |=
- (A | B | C)
+ A
  ;
+ L |= B;
+ L |= C;
|
  \(\(D->sample_flags\|D.sample_flags\) \& L\) |=
- (A | B)
+ A
  ;
+ L |= B;
)

// Turn the stores to the parts of a field into one. They become arguments,
// whose order of evaluation is unspecified, hence is_pure().

@depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
expression X : script:python() { is_pure(X) };
expression Y : script:python() { is_pure(Y) };
@@

(
- \(D->tid_entry\|D.tid_entry\).pid = X;
- \(D->tid_entry\|D.tid_entry\).tid = Y;
- \(D->sample_flags\|D.sample_flags\) |= PERF_SAMPLE_TID;
+ NEW_CALL(perf_sample_save_tid, D, X, Y);
|
- \(D->tid_entry\|D.tid_entry\).tid = Y;
- \(D->tid_entry\|D.tid_entry\).pid = X;
- \(D->sample_flags\|D.sample_flags\) |= PERF_SAMPLE_TID;
+ NEW_CALL(perf_sample_save_tid, D, X, Y);
|
- \(D->sample_flags\|D.sample_flags\) |= PERF_SAMPLE_TID;
- \(D->tid_entry\|D.tid_entry\).pid = X;
- \(D->tid_entry\|D.tid_entry\).tid = Y;
+ NEW_CALL(perf_sample_save_tid, D, X, Y);
|
- \(D->sample_flags\|D.sample_flags\) |= PERF_SAMPLE_TID;
- \(D->tid_entry\|D.tid_entry\).tid = Y;
- \(D->tid_entry\|D.tid_entry\).pid = X;
+ NEW_CALL(perf_sample_save_tid, D, X, Y);
)

@depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
identifier F = {PERF_SAMPLE_WEIGHT_TYPE, PERF_SAMPLE_WEIGHT_STRUCT};
expression X : script:python() { is_pure(X) };
expression Y : script:python() { is_pure(Y) };
expression Z : script:python() { is_pure(Z) };
@@

(
- \(D->weight\|D.weight\).var1_dw = X;
- \(D->weight\|D.weight\).var2_w = Y;
- \(D->weight\|D.weight\).var3_w = Z;
- \(D->sample_flags\|D.sample_flags\) |= F;
+ NEW_CALL(perf_sample_save_weight_struct, D, X, Y, Z);
|
- \(D->sample_flags\|D.sample_flags\) |= F;
- \(D->weight\|D.weight\).var1_dw = X;
- \(D->weight\|D.weight\).var2_w = Y;
- \(D->weight\|D.weight\).var3_w = Z;
+ NEW_CALL(perf_sample_save_weight_struct, D, X, Y, Z);
)

// Find each store of a whole field, and the flag that goes with it.

@store depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
identifier m = {ip, time, addr, phys_addr, weight, data_src, txn, callchain, raw, br_stack};
expression V;
position ps;
@@

\(D->m\|D.m\|D->m.full\|D.m.full\|D->m.val\|D.m.val\) =@ps V;

@flag depends on store@
{struct perf_sample_data, struct perf_sample_data *} store.D;
identifier F : script:python(store.m) { MEMBER.get(F) == m };
position pf;
@@

\(D->sample_flags\|D.sample_flags\) |=@pf F;

// One of the two is always followed by the other ...

@pair@
{struct perf_sample_data, struct perf_sample_data *} store.D;
expression L1, L2, R1, R2, X;
position store.ps, flag.pf;
identifier f;
@@

(
L1 =@ps R1;
... when strict
    when != f(..., \(D\|&D\), ...)
    when != \(D->sample_flags\|D.sample_flags\) & X
    when != \(D->sample_flags\|D.sample_flags\) &= X
    when != \(D->sample_flags\|D.sample_flags\) = X
    when != D = X
L2 |=@pf R2;
|
L2 |=@pf R2;
... when strict
    when != f(..., \(D\|&D\), ...)
    when != \(D->sample_flags\|D.sample_flags\) & X
    when != \(D->sample_flags\|D.sample_flags\) &= X
    when != \(D->sample_flags\|D.sample_flags\) = X
    when != D = X
L1 =@ps R1;
)

// ... which cannot be reached in any other way.

@flag_alone depends on pair exists@
expression L1, L2, R1, R2;
position store.ps, flag.pf;
@@

... when != L1 =@ps R1;
    when any
L2 |=@pf R2;

@store_alone depends on pair exists@
expression L1, L2, R1, R2;
position store.ps, flag.pf;
@@

... when != L2 |=@pf R2;
    when any
L1 =@ps R1;

// The helpers of variable-size fields take the size when they are called, so
// nothing may add it by hand, or change the data later.

@sized_by_hand depends on pair@
{struct perf_sample_data, struct perf_sample_data *} store.D;
@@

\(D->dyn_size\|D.dyn_size\)

@script:python source@
V << store.V;
root;
@@

coccinelle.root = cocci.make_ident((re.findall(r"[A-Za-z_]\w*", V) or ["NULL"])[0])

@changed_later depends on pair exists@
{struct perf_sample_data, struct perf_sample_data *} store.D;
expression L, R, X;
identifier source.root, f, g;
assignment operator op;
position store.ps;
@@

L =@ps R;
... when != f(..., \(D\|&D\), ...)
    when any
(
 (<+... root ...+>) op X
|
g(..., \(root\|&root\|R\), ...)
)

// Their event is the one that the sample is submitted to ...

@submitted depends on pair exists@
{struct perf_sample_data, struct perf_sample_data *} store.D;
expression L, R, E;
identifier submit = {perf_event_overflow, perf_event_output};
position store.ps;
@@

L =@ps R;
...
submit(E, \(D\|&D\), ...)

@script:python@
ps << store.ps;
E << submitted.E;
@@

facts[at(ps)]["events"].add(E)

@event_changes exists@
expression submitted.E, L, R, X;
identifier submitted.submit;
iterator loop;
statement S;
position store.ps;
@@

L =@ps R;
... when != submit(E, ...)
    when any
(
E = X;
|
loop(..., E, ...) S
)
... when any
submit(E, ...)

@script:python depends on event_changes@
ps << store.ps;
@@

facts[at(ps)]["events"].add(None)

// ... or else the only one in the function, if it is set by then.

@variable depends on pair exists@
idexpression struct perf_event *E;
position p;
@@

E@p

@script:python@
p << variable.p;
E << variable.E;
@@

facts[function(p)]["variables"].add(E)

@argument depends on pair@
identifier f, E;
position p;
@@

f@p(..., struct perf_event *E, ...)
{
... when any
}

@script:python@
p << argument.p;
f << argument.f;
E << argument.E;
@@

facts[p[0].file, f]["variables"].add(E)
facts[p[0].file, f]["parameters"].add(E)

@assigned depends on pair exists@
idexpression struct perf_event *E;
expression L, R, X;
position store.ps;
@@

E = X;
... when any
L =@ps R;

@unassigned exists@
idexpression struct perf_event *assigned.E;
expression L, R, X;
position store.ps;
@@

... when != E = X
    when any
L =@ps R;

@script:python depends on !unassigned@
ps << store.ps;
E << assigned.E;
@@

facts[at(ps)]["assigned"].add(E)

@initialized depends on pair exists@
identifier E;
expression L, R;
expression X != NULL;
position store.ps;
@@

{
... when any
struct perf_event *E = X;
... when any
L =@ps R;
... when any
}

@script:python@
ps << store.ps;
E << initialized.E;
@@

facts[at(ps)]["assigned"].add(E)

@script:python depends on sized_by_hand@
ps << store.ps;
@@

facts[at(ps)]["size kept"].add(True)

@script:python depends on changed_later@
ps << store.ps;
@@

facts[at(ps)]["changed"].add(True)

@script:python call depends on pair && (!flag_alone || !store_alone)@
ps << store.ps;
pf << flag.pf;
m << store.m;
V << store.V;
helper;
event;
@@

here, around = facts[at(ps)], facts[function(ps)]
events = here["events"]
if not events and around["variables"] <= around["parameters"] | here["assigned"]:
    events = around["variables"]

if m == "callchain":
    safe = V.startswith("perf_callchain (") and not here["size kept"]
elif m in ("raw", "br_stack"):
    safe = len(events) == 1 and None not in events and V != "NULL" and \
           not here["size kept"] and not here["changed"]
else:
    safe = True

# A statement can be rewritten only once.
safe = safe and not here["taken"] and not facts[at(pf)]["taken"]
if safe:
    here["taken"].add(True)
    facts[at(pf)]["taken"].add(True)

cocci.include_match(safe)
coccinelle.helper = cocci.make_ident(HELPER[m])
coccinelle.event = cocci.make_expr(next(iter(events), None) or "NULL")

@convert depends on patch && call@
{struct perf_sample_data, struct perf_sample_data *} store.D;
expression call.event, L, R, E, REGS;
identifier call.helper;
position store.ps, flag.pf;
@@

(
- \(D->callchain\|D.callchain\) =@ps perf_callchain(E, REGS)
+ NEW_CALL(helper, D, E, REGS)
  ;
|
- \(D->raw\|D.raw\) =@ps R
+ NEW_CALL(helper, D, event, R)
  ;
|
- \(D->br_stack\|D.br_stack\) =@ps R
+ NEW_CALL(helper, D, event, R, NULL)
  ;
|
- L =@ps R
+ NEW_CALL(helper, D, R)
  ;
|
- L |=@pf R
+ OLD_FLAG()
  ;
)

// Removing these in the same rule would take the blank lines around them along.

@depends on patch && convert@
@@

- OLD_FLAG();

@depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
@@

- \(D->sample_flags\|D.sample_flags\) |= PERF_SAMPLE_READ
+ NEW_CALL(perf_sample_mark_read, D)
  ;

// Drop the braces that a removed flag has made needless, unless another branch
// of the same if-else chain needs its own. The statement is replaced by itself,
// or else spatch leaves an empty line.

@chain depends on patch && names_flags disable neg_if, ne_if@
statement S1, S2, S3;
position p, q;
@@

if@p (...) S1 else \(if@q (...) S2 else S3\|if@q (...) S2\)

@script:python@
p << chain.p;
q << chain.q;
@@

facts[at(p)]["chain"].add(at(q))
facts[at(q)]["chain"].add(at(p))

@simple depends on patch && names_flags disable neg_if, ne_if, braces0, braces1, braces2, braces3, braces4@
expression X, Y;
statement S1, S2;
position p;
@@

(
if@p (...) \({ X; }\|X;\) else \({ Y; }\|Y;\|if (...) S1 else S2\|if (...) S1\)
|
if@p (...) \({ X; }\|X;\)
)

@script:python@
p << simple.p;
@@

facts[at(p)]["simple"].add(True)

// A branch with a comment keeps its braces.

@then_branch depends on patch && names_flags disable neg_if, ne_if, braces0, braces1, braces2, braces3, braces4@
comments c : script:python() { bool(c[0].before) };
statement S, S2;
position p;
@@

if@p (...) { S@c } else S2

@else_branch depends on patch && names_flags disable neg_if, ne_if, drop_else, braces0, braces1, braces2, braces3, braces4@
comments c : script:python() { bool(c[0].before) };
statement S, S1;
position p;
@@

if@p (...) S1 else { S@c }

@script:python@
p << then_branch.p;
@@

facts[at(p)]["simple"].clear()

@script:python@
p << else_branch.p;
@@

facts[at(p)]["simple"].clear()

@touched depends on patch && names_flags disable neg_if, ne_if@
statement S;
position p;
@@

(
if@p (...) { NEW_CALL(...); } else S
|
if@p (...) S else { NEW_CALL(...); }
|
if@p (...) { NEW_CALL(...); }
)

@script:python@
p << touched.p;
@@

links = whole_chain(at(p))
if all(facts[link]["simple"] for link in links):
    for link in links:
        facts[link]["unbrace"].add(True)

@depends on patch && touched disable neg_if, ne_if, drop_else, braces0, braces1, braces2, braces3, braces4@
expression X, Y;
statement S;
position p : script:python() { bool(facts[at(p)]["unbrace"]) };
@@

(
  if@p (...)
- {
- X
+ X
  ;
- }
  else
- {
- Y
+ Y
  ;
- }
|
  if@p (...)
- {
- X
+ X
  ;
- }
  else S
|
  if@p (...) S else
- {
- Y
+ Y
  ;
- }
|
  if@p (...)
- {
- X
+ X
  ;
- }
)

// Readers, where only the truth of the result counts.

@depends on patch && names_flags disable paren, unlikely, not_int1, not_int2, neg_if, neg_if_exp@
{struct perf_sample_data, struct perf_sample_data *} D;
identifier test = {likely, unlikely, WARN_ON, WARN_ON_ONCE};
expression F;
statement S1, S2;
@@

(
  if (
- \(D->sample_flags\|D.sample_flags\) & F
+ NEW_CALL(perf_sample_has, D, F)
  ) S1 else S2
|
  if (
- \(D->sample_flags\|D.sample_flags\) & F
+ NEW_CALL(perf_sample_has, D, F)
  ) S1
|
  test(
- \(D->sample_flags\|D.sample_flags\) & F
+ NEW_CALL(perf_sample_has, D, F)
  )
)

@depends on patch && names_flags disable unlikely, not_int1, not_int2, neg_if_exp@
{struct perf_sample_data, struct perf_sample_data *} D;
expression F, X, Y;
@@

(
  !
- (\(D->sample_flags\|D.sample_flags\) & F)
+ NEW_CALL(perf_sample_has, D, F)
|
- (\(D->sample_flags\|D.sample_flags\) & F)
+ NEW_CALL(perf_sample_has, D, F)
  ? X : Y
)

@depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
binary operator op = {&&, ||};
expression F, X;
@@

  X op
- (\(D->sample_flags\|D.sample_flags\) & F)
+ NEW_CALL(perf_sample_has, D, F)

@depends on patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
binary operator op = {&&, ||};
expression F, X;
@@

- (\(D->sample_flags\|D.sample_flags\) & F)
+ NEW_CALL(perf_sample_has, D, F)
  op X

@depends on patch && names_flags disable paren@
symbol perf_sample_has;
expression D, F;
@@

- NEW_CALL(perf_sample_has, D, (F))
+ NEW_CALL(perf_sample_has, D, F)

// Spell the new calls out.

@depends on patch && names_flags@
struct perf_sample_data S;
expression helper;
@@

  NEW_CALL(helper,
- S
+ &S
  , ...)

@depends on patch && names_flags@
identifier helper;
expression list arguments;
@@

- NEW_CALL(helper, arguments)
+ helper(arguments)

// The helpers' older signatures.

@depends on patch@
expression D, E, B;
@@

  perf_sample_save_brstack(D, E, B
+ , NULL
  )

@depends on patch exists@
expression D, E, R;
identifier submit = {perf_event_overflow, perf_event_output};
@@

- perf_sample_save_raw_data(D, R)
+ perf_sample_save_raw_data(D, E, R)
  ;
  ... when != E = ...
  submit(E, D, ...)

// ----------------------------------------------------------------------------
// The other modes
// ----------------------------------------------------------------------------

// Where the type is unknown, as in a macro, go by the name of the flag.

@other_type depends on !patch && names_flags@
identifier T != perf_sample_data;
{struct T, struct T *} O;
position p;
@@

\(O->sample_flags@p\|O.sample_flags@p\)

@flags_changed depends on !patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
expression U, F;
expression G =~ "PERF_SAMPLE_";
assignment operator op;
position p != other_type.p;
@@

(
* \(D->sample_flags@p\|D.sample_flags@p\) op F
|
* \(U->sample_flags@p\|U.sample_flags@p\) op \(G \& F\)
)

@flags_read depends on !patch && names_flags@
{struct perf_sample_data, struct perf_sample_data *} D;
expression U;
expression G =~ "PERF_SAMPLE_";
position p != {other_type.p, flags_changed.p};
@@

(
* \(D->sample_flags@p\|D.sample_flags@p\)
|
* \(U->sample_flags@p\|U.sample_flags@p\) & G
)

@size depends on !patch && (names_type || names_init)@
{struct perf_sample_data, struct perf_sample_data *} D;
position p;
@@

* \(D->dyn_size@p\|D.dyn_size@p\)

@stored depends on !patch && (names_type || names_init || names_flags)@
{struct perf_sample_data, struct perf_sample_data *} D;
identifier m = {ip, tid_entry, time, addr, phys_addr, weight, data_src, txn, callchain, raw,
		br_stack, regs_user, regs_intr, id, stream_id, cpu_entry};
identifier part;
assignment operator op;
expression V;
position p;
@@

(
* \(D->m@p\|D.m@p\|D->m@p.part\|D.m@p.part\) op V
|
* &\(D->m@p\|D.m@p\|D->m@p.part\|D.m@p.part\)
)

@script:python depends on report@
p << flags_changed.p;
F << flags_changed.F;
@@

warn("report", p, flags_advice(F))

@script:python depends on report@
p << flags_read.p;
@@

warn("report", p, READ_ADVICE)

@script:python depends on report@
p << size.p;
@@

warn("report", p, SIZE_ADVICE)

@script:python depends on report@
p << stored.p;
m << stored.m;
@@

warn("report", p, store_advice(m))

@script:python depends on org@
p << flags_changed.p;
F << flags_changed.F;
@@

warn("org", p, flags_advice(F))

@script:python depends on org@
p << flags_read.p;
@@

warn("org", p, READ_ADVICE)

@script:python depends on org@
p << size.p;
@@

warn("org", p, SIZE_ADVICE)

@script:python depends on org@
p << stored.p;
m << stored.m;
@@

warn("org", p, store_advice(m))
