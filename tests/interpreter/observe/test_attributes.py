"""Each attribute has its meaning at a definition, at a declaration and at a call site."""

import pytest

from attributor.interpreter import POISON, UNDEF, Buffer
from tests.interpreter.running import rule_of, run_ir

READ, WRITE = "%x = load i32, ptr %p", "store i32 1, ptr %p"
KEEP = "store ptr %p, ptr @h"


def variants(body, after="", parameter="", function="", result=""):
    """Callers of one body, with the attributes on the callee and then on the call."""
    ending = "" if "ret " in body else "| ret ptr null"
    for on_callee in (True, False):
        p, f, r = (parameter, function, result) if on_callee else ("", "", "")
        cp, cf, cr = ("", "", "") if on_callee else (parameter, function, result)
        yield f"""
        define {r} ptr @callee(ptr {p} %p, ptr %q) {f} {{ {body} {ending} | }}
        define void @f(ptr %a, ptr %b) {{
          %r = call {cr} ptr @callee(ptr {cp} %a, ptr %b) {cf} | {after} | ret void
        }}"""


def rules(body, after="", **attributes):
    buffer = Buffer(bytes(8))
    return {
        rule_of(run_ir(text, buffer, buffer, record=record))
        for text in variants(body, after, **attributes)
        for record in (True, False)
    }


@pytest.mark.parametrize(
    ("attribute", "type", "argument", "outcome"),
    [
        ("nonnull", "ptr", None, POISON),
        ("nonnull", "ptr", UNDEF, POISON),
        ("nonnull", "ptr", "g", "kept"),
        ("align 8", "ptr", "g", POISON),
        ("align 4", "ptr", Buffer(8) + 2, POISON),
        ("align 4", "ptr", Buffer(8) + 4, "kept"),
        ("range(i8 -2, 3)", "i8", 3, POISON),
        ("range(i8 -2, 3)", "i8", UNDEF, POISON),
        ("range(i8 -2, 3)", "i8", -2, "kept"),
        ("nofpclass(nan nzero)", "float", -0.0, POISON),
        ("nofpclass(nan nzero)", "float", 0.0, "kept"),
        ("nofpclass(sub)", "float", 1e-40, POISON),
        ("noundef", "i8", UNDEF, "noundef"),
        ("noundef", "{ i8, i8 }", (1, POISON), "noundef"),
        ("noundef nonnull", "ptr", None, "noundef"),
        ("dereferenceable(4)", "ptr", None, "dereferenceable"),
        ("dereferenceable(4)", "ptr", Buffer(8) + 5, "dereferenceable"),
        ("dereferenceable(4)", "ptr", Buffer(8) + 4, "kept"),
        ("dereferenceable_or_null(5)", "ptr", "g", "dereferenceable_or_null"),
        ("dereferenceable_or_null(5)", "ptr", None, "kept"),
    ],
)
@pytest.mark.parametrize("place", range(6))
def test_an_attribute_of_a_value(attribute, type, argument, outcome, place):
    at = [attribute if index == place else "" for index in range(6)]
    run = run_ir(
        f"""declare {at[0]} {type} @same({type} {at[1]})
        define {at[2]} {type} @f({type} {at[3]} %x) {{
          %r = call {at[4]} {type} @same({type} {at[5]} %x) | ret {type} %r | }}""",
        argument,
        externals={"same": lambda machine, value: value},
    )
    assert (rule_of(run) or (POISON if run.value is POISON else "kept")) == outcome


@pytest.mark.parametrize(
    ("attribute", "body", "rule"),
    [
        ("noreturn", "", "noreturn"),
        ("noreturn", "call void @throws()", None),
        ("nounwind", "call void @throws()", "nounwind"),
        ("willreturn", "call void @exit(i32 0)", "willreturn"),
        ("mustprogress", "call void @exit(i32 0)", None),
        ("nofree", "call void @free(ptr %p)", "nofree"),
        ("nofree", "%m = call ptr @malloc(i64 1) | call void @free(ptr %m)", None),
        ("nosync", "fence acquire", "nosync"),
        ("nosync", 'fence syncscope("singlethread") acquire', None),
        ("nosync", "%x = load atomic i32, ptr %p acquire, align 4", "nosync"),
        ("nosync", "%x = atomicrmw add ptr %p, i32 1 monotonic", None),
        ("nosync", "store volatile i32 1, ptr %p", "nosync"),
        ("nosync", "call void @llvm.amdgcn.s.barrier()", "nosync"),
        ("memory(none)", READ, "memory"),
        ("memory(none)", "%s = alloca i32 | %x = load i32, ptr @c | store i32 %x, ptr %s", None),
        ("memory(read)", READ, None),
        ("memory(read)", WRITE, "memory"),
        ("memory(read)", "%x = call i32 @putchar(i32 65)", "memory"),
        ("memory(argmem: readwrite)", WRITE, None),
        ("memory(argmem: readwrite)", "store i32 1, ptr @g", "memory"),
        ("memory(argmem: readwrite)", "store volatile i32 1, ptr %p", "memory"),
        ("memory(argmem: write, inaccessiblemem: readwrite)", "store volatile i32 1, ptr %p", None),
        ("memory(readwrite, argmem: none)", f"{KEEP} | %k = load ptr, ptr @h | store i8 0, ptr %k", "memory"),
        ("memory(argmem: readwrite)", "%m = call ptr @malloc(i64 1)", "memory"),
        ("memory(inaccessiblemem: readwrite)", "%m = call ptr @malloc(i64 1) | store i8 0, ptr %m", None),
        ("memory(inaccessiblemem: readwrite)", "call void @free(ptr %p)", "memory"),
        ("memory(write)", "%x = load i32, ptr @g, !noundef !{}", "noundef"),
        ("memory(write)", "store i32 1, ptr @g | %x = load i32, ptr @g, !noundef !{}", None),
    ],
)  # fmt: skip
def test_an_attribute_of_a_function(attribute, body, rule):
    assert rules(body) == {None}
    assert rules(body, function=attribute) == {rule}


LOAD_KEPT = "%k = load ptr, ptr @h"


@pytest.mark.parametrize(
    ("attribute", "body", "after", "rule"),
    [
        ("readnone", READ, "", "readnone"),
        ("readnone", "store i32 1, ptr %q", "", None),
        ("readonly", READ, "", None),
        ("readonly", "%e = getelementptr i8, ptr %p, i64 1 | store i8 0, ptr %e", "", "readonly"),
        ("readonly", "%i = ptrtoint ptr %p to i64 | %e = inttoptr i64 %i to ptr | store i8 0, ptr %e", "", "readonly"),
        ("readonly", KEEP, f"{LOAD_KEPT} | store i8 0, ptr %k", None),
        ("writeonly", f"{READ}, !noundef !{{}}", "", "noundef"),
        ("writeonly", f"{WRITE} | {READ}, !noundef !{{}}", "", None),
        ("nofree", "call void @free(ptr %p)", "", "nofree"),
        ("nofree", "call void @free(ptr %q)", "", None),
        ("noalias", f"{WRITE} | %y = load i32, ptr %q", "", "noalias"),
        ("noalias", f"store i32 1, ptr %q | {READ}", "", "noalias"),
        ("noalias", f"{READ} | %y = load i32, ptr %q", "", None),
        ("noalias", f"{WRITE} | %e = getelementptr i8, ptr %q, i64 4 | store i8 0, ptr %e", "store i8 0, ptr %b", None),
        ("captures(none)", KEEP, f"{LOAD_KEPT} | %x = load i8, ptr %k", "captures"),
        ("captures(none)", KEEP, f"{LOAD_KEPT} | %x = icmp eq ptr %k, null", "captures"),
        ("captures(none)", f"{KEEP} | {LOAD_KEPT} | store i8 0, ptr %k", "store i8 0, ptr %a", None),
        ("captures(none)", "ret ptr %p", "store i8 0, ptr %r", "captures"),
        ("captures(address_is_null)", KEEP, f"{LOAD_KEPT} | %x = icmp eq ptr %k, null", None),
        ("captures(address_is_null)", KEEP, f"{LOAD_KEPT} | %x = icmp eq ptr %k, %a", "captures"),
        ("captures(read_provenance)", KEEP, f"{LOAD_KEPT} | %x = load i8, ptr %k", None),
        ("captures(read_provenance)", KEEP, f"{LOAD_KEPT} | store i8 0, ptr %k", "captures"),
        ("captures(ret: address, provenance)", "ret ptr %p", "store i8 0, ptr %r", None),
        ("captures(ret: address, provenance)", f"{KEEP} | ret ptr %p", f"{LOAD_KEPT} | store i8 0, ptr %k", "captures"),
        ("returned", "ret ptr %p", "", None),
        ("returned", "ret ptr @g", "", "returned"),
        ("initializes((0, 4))", f"{READ}, !noundef !{{}}", "", "noundef"),
        ("initializes((0, 4))", WRITE, "%x = load i64, ptr %a, !noundef !{}", None),
        ("initializes((0, 5))", WRITE, "%x = load i64, ptr %a, !noundef !{}", "noundef"),
        ("initializes((0, 4))", "store volatile i32 1, ptr %p", "", "initializes"),
        ("dead_on_return", WRITE, "%x = load i32, ptr %a, !noundef !{}", "noundef"),
        ("dead_on_unwind", WRITE, "%x = load i32, ptr %a, !noundef !{}", None),
        ("byref([9 x i8])", "", "", "byref"),
    ],
)  # fmt: skip
def test_an_attribute_of_a_pointer_argument(attribute, body, after, rule):
    assert rules(body, after) == {None}
    assert rules(body, after, parameter=attribute) == {rule}


@pytest.mark.parametrize(
    ("body", "after", "rule"),
    [
        ("%m = call ptr @malloc(i64 1) | ret ptr %m", "store i8 0, ptr %r", None),
        ("ret ptr null", "", None),
        ("ret ptr %p", "", "noalias"),
        ("ret ptr @g", "store i8 0, ptr %r | %x = load i8, ptr @g", "noalias"),
        ("%m = call ptr @malloc(i64 1) | store ptr %m, ptr @h | ret ptr %m", f"store i8 0, ptr %r | {LOAD_KEPT} | %x = load i8, ptr %k", "noalias"),
    ],
)  # fmt: skip
def test_a_noalias_result(body, after, rule):
    assert rules(body, after, result="noalias") == {rule}


@pytest.mark.parametrize(("marked", "rule"), [("f", None), ("a", "norecurse"), ("b", "norecurse")])
def test_norecurse_forbids_any_cycle_through_the_function(marked, rule):
    text = """define void @f() { call void @a(i1 true) | ret void | }
    define void @a(i1 %c) { br i1 %c, label %y, label %n | y: | call void @b() | ret void | n: | ret void | }
    define void @b() { call void @a(i1 false) | ret void | }"""
    head = {"f": "@f() {", "a": "@a(i1 %c) {", "b": "@b() {"}[marked]
    assert rule_of(run_ir(text.replace(head, head[:-1] + "norecurse {"))) == rule


def test_byval_passes_a_copy_that_dies_with_the_call():
    text = """define ptr @callee(ptr byval(i32) %p) ATTRIBUTE { %x = load i32, ptr %p | %y = add i32 %x, 1 | store i32 %y, ptr %p | ret ptr %p | }
    define ptr @f() memory(read) { %r = call ptr @callee(ptr byval(i32) @g) | ret ptr %r | }"""
    run = run_ir(text.replace("ATTRIBUTE", ""))
    assert (run.globals["g"], run.value.dereferenceable) == ((7, 0, 0, 0), 0)
    assert run.value.object.cells == [8, 0, 0, 0]
    assert rule_of(run_ir(text.replace("ATTRIBUTE", "memory(read)"))) == "memory"


def test_dead_on_unwind_poisons_what_was_written():
    text = "define void @f(ptr dead_on_unwind %p) { store i8 1, ptr %p | call void @throws() | ret void | }"
    assert run_ir(text, Buffer(b"ab")).buffers == [(POISON, ord("b"))]


def test_writable_needs_writable_memory():
    text = "define void @f(ptr writable dereferenceable(4) %p) { ret void | }"
    assert [rule_of(run_ir(text, name)) for name in "gc"] == [None, "writable"]


@pytest.mark.parametrize(
    ("attribute", "body", "rule"),
    [
        ("nounwind", lambda machine: machine.throw(), "nounwind"),
        ("willreturn", lambda machine: machine.hang(), "willreturn"),
        ("nosync", lambda machine: machine.synchronize(), "nosync"),
        ("memory(read)", lambda machine: machine.write(machine.address_of("g"), b"x"), "memory"),
        ("nocallback", lambda machine: machine.call("leaf"), "nocallback"),
    ],
)
def test_an_external_is_held_to_its_declaration(attribute, body, rule):
    text = f"declare void @e() {attribute} | define void @leaf() {{ ret void | }} define void @f() {{ call void @e() | ret void | }}"
    assert rule_of(run_ir(text, externals={"e": body})) == rule
    assert rule_of(run_ir(text.replace(attribute, ""), externals={"e": body})) is None


def test_a_volatile_memcpy_is_not_held_to_the_declaration_of_the_intrinsic():
    run = run_ir("""declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly, ptr noalias readonly, i64, i1) memory(argmem: readwrite)
    define void @f() { call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr @g, i64 4, i1 true) | ret void | }""")
    assert [event.kind for event in run.output] == ["volatile read", "volatile write"]
    assert run.outcome == "returned"


@pytest.mark.parametrize(
    ("callee", "site", "outcome"),
    [("noundef", "nonnull", "returned"), ("nonnull", "noundef", "undefined")],
)
def test_the_callee_s_result_attributes_come_before_the_call_site_s(callee, site, outcome):
    run = run_ir(
        f"""define ptr @f() {{
          %r = call {site} ptr @nothing()
          ret ptr %r
        }}
        define {callee} ptr @nothing() {{
          ret ptr null
        }}"""
    )
    assert run.outcome == outcome
