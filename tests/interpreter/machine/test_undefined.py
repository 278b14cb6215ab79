"""Each rule of undefined behaviour that needs no attribute."""

from collections import defaultdict

import pytest

from tests.interpreter.running import rule_of, run_ir

HEAP = "%p = call ptr @malloc(i64 8)"
OTHERS = """
define ptr @local() { %a = alloca i32 | ret ptr %a | }
define void @set(ptr %p) { store i32 1, ptr %p | ret void | }
declare void @_ZdlPv(ptr)
"""

CASES = [
    ("division-by-zero", "%x = udiv i8 1, 0"),
    ("division-by-zero", "%x = srem i8 1, poison"),
    ("division-by-zero", "%x = udiv i8 1, undef"),
    (None, "%odd = or i8 undef, 1 | %x = udiv i8 1, %odd"),
    ("division-by-zero", "%x = udiv <2 x i8> zeroinitializer, <i8 1, i8 0>"),
    ("division-overflow", "%x = sdiv i8 -128, -1"),
    ("division-overflow", "%x = srem i8 poison, -1"),
    ("branch", "br i1 poison, label %x, label %x | x:"),
    ("branch", "%c = icmp eq i8 undef, 3 | br i1 %c, label %x, label %x | x:"),
    ("branch", "%u = and i8 undef, 1 | switch i8 %u, label %x [] | x:"),
    ("branch", "indirectbr ptr @g, [label %x] | x:"),
    (None, "indirectbr ptr blockaddress(@f, %x), [label %x] | x:"),
    ("unreachable", "unreachable | x:"),
    ("null-pointer", "store i8 0, ptr null"),
    (None, "store volatile i8 0, ptr null"),
    ("undefined-pointer", "%x = load i8, ptr undef"),
    ("undefined-pointer", "store i8 0, ptr poison"),
    ("no-provenance", "%x = load i8, ptr inttoptr (i64 123456789 to ptr)"),
    ("out-of-bounds", "%x = load i64, ptr @g, align 1"),
    ("out-of-bounds", "%p = getelementptr i8, ptr @g, i64 -1 | store i8 0, ptr %p"),
    ("out-of-bounds", "%x = load i8, ptr @f"),
    ("out-of-bounds", "call void @llvm.memset.p0.i64(ptr @g, i8 0, i64 -1, i1 0)"),
    (None, "call void @llvm.memset.p0.i64(ptr null, i8 0, i64 0, i1 0)"),
    ("misaligned", "%x = load i32, ptr @g, align 8"),
    ("misaligned", "%p = getelementptr i8, ptr @g, i64 1 | store i16 0, ptr %p, align 2"),
    ("constant", "store i32 3, ptr @c"),
    ("dead-object", f"{HEAP} | call void @free(ptr %p) | %x = load i8, ptr %p"),
    ("dead-object", "%p = call ptr @local() | %x = load i8, ptr %p"),
    ("dead-object", "%p = alloca i8 | store i8 0, ptr %p | call void @llvm.lifetime.start.p0(ptr %p)"),
    (None, "%p = alloca i8 | call void @llvm.lifetime.start.p0(ptr %p) | store i8 0, ptr %p"),
    ("dead-object", "%s = call ptr @llvm.stacksave.p0() | %p = alloca i8 | call void @llvm.stackrestore.p0(ptr %s) | store i8 0, ptr %p"),
    ("stackrestore", "call void @llvm.stackrestore.p0(ptr @g)"),
    ("double-free", f"{HEAP} | call void @free(ptr %p) | call void @free(ptr %p)"),
    ("invalid-free", "call void @free(ptr @g)"),
    ("invalid-free", f"{HEAP} | %q = getelementptr i8, ptr %p, i64 1 | call void @free(ptr %q)"),
    ("invalid-free", f"{HEAP} | call void @_ZdlPv(ptr %p)"),
    (None, "call void @free(ptr null)"),
    ("alloca", "%p = alloca i8, i32 poison"),
    ("overlap", f"{HEAP} | %q = getelementptr i8, ptr %p, i64 1 | call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 0)"),
    (None, f"{HEAP} | call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 2, i1 0)"),
    ("callee", "call void null()"),
    ("callee", "call void @g()"),
    ("call-type", "call void @set(i32 1)"),
    ("calling-convention", "call fastcc void @set(ptr @g)"),
    ("undefined-operand", "%p = call ptr @malloc(i64 poison)"),
    ("va_arg", "%l = alloca ptr | %x = va_arg ptr %l, i32"),
    ("tail", "%p = alloca i32 | tail call void @set(ptr %p)"),
    (None, "%p = alloca i32 | tail call void @set(ptr @g) | call void @set(ptr %p)"),
    ("invariant", "%x = load i32, ptr @g, !invariant.load !{} | store i32 1, ptr @g"),
    ("invariant", "store i32 1, ptr @g | %x = load i32, ptr @g, !invariant.load !{}"),
    (None, "%x = load i32, ptr @g, !invariant.load !{} | store i32 7, ptr @g"),
    ("noalias.addrspace", "%s = alloca i32 | store i32 1, ptr %s, !noalias.addrspace !{i32 5, i32 6}"),
    ("noalias.addrspace", "%x = load i32, ptr @g, !noalias.addrspace !{i32 4, i32 2}"),
    (None, "%x = load i32, ptr @g, !noalias.addrspace !{i32 2, i32 10}"),
    ("invariant", "%t = call ptr @llvm.invariant.start.p0(i64 4, ptr @g) | store i32 1, ptr @g"),
    (None, "%t = call ptr @llvm.invariant.start.p0(i64 4, ptr @g) | call void @llvm.invariant.end.p0(ptr %t, i64 4, ptr @g) | store i32 1, ptr @g"),
    ("assume", "call void @llvm.assume(i1 false)"),
    ("assume", "call void @llvm.assume(i1 undef)"),
    ("assume", 'call void @llvm.assume(i1 true) ["nonnull"(ptr null)]'),
    ("assume", 'call void @llvm.assume(i1 true) ["noundef"(i8 undef)]'),
    ("assume", 'call void @llvm.assume(i1 true) ["align"(ptr @g, i64 8)]'),
    ("assume", 'call void @llvm.assume(i1 true) ["align"(ptr @g, i64 4, i64 1)]'),
    ("assume", 'call void @llvm.assume(i1 true) ["dereferenceable"(ptr @g, i64 5)]'),
    ("assume", 'call void @llvm.assume(i1 true) ["separate_storage"(ptr @g, ptr @g)]'),
    (None, 'call void @llvm.assume(i1 true) ["align"(ptr @g, i64 4), "dereferenceable"(ptr @g, i64 4), "nonnull"(ptr @g), "separate_storage"(ptr @g, ptr @h), "cold"()]'),
    ("noundef", "%x = load i32, ptr @g, !range !{i32 0, i32 7}, !noundef !{}"),
    (None, "%x = load i32, ptr @g, !range !{i32 0, i32 2, i32 7, i32 8}, !noundef !{}"),
    ("noundef", "%x = load ptr, ptr @h, !nonnull !{}, !noundef !{}"),
    ("noundef", "store ptr @g, ptr @h | %x = load ptr, ptr @h, !align !{i64 8}, !noundef !{}"),
    ("dereferenceable", "%x = load ptr, ptr @h, !dereferenceable !{i64 1}"),
    (None, "%x = load ptr, ptr @h, !dereferenceable_or_null !{i64 1}"),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "body"), CASES)
def test_rule(rule, body):
    run = run_ir(f"{OTHERS} define void @f() {{ {body} | ret void | }}")
    assert (run.outcome, rule_of(run)) == ("undefined" if rule else "returned", rule)


def test_null_has_memory_where_the_function_says_so():
    text = "define i8 @f(ptr dereferenceable(1) %p) null_pointer_is_valid { store i8 4, ptr %p | %x = load i8, ptr null | ret i8 %x | }"
    assert run_ir(text, None).value == 4


@pytest.mark.parametrize("has_memory", ["f", "g"])
@pytest.mark.parametrize(
    ("place", "holder"), [("passed", "f"), ("got", "f"), ("taken", "g"), ("given", "g")]
)
def test_null_is_dereferenceable_if_the_function_that_states_it_says_so(place, holder, has_memory):
    words = defaultdict(str, {place: "dereferenceable(8)", has_memory: "null_pointer_is_valid"})
    text = """
    define {given} ptr @callee(ptr {taken} %p) {g} {{ ret ptr %p }}
    define void @f() {f} {{ call {got} ptr @callee(ptr {passed} null) | ret void | }}"""
    run = run_ir(text.format_map(words))
    assert rule_of(run) == (None if holder == has_memory else "dereferenceable")


def test_a_fault_names_its_place():
    fault = run_ir(f"{OTHERS} define void @f() {{ call void @set(ptr null) | ret void | }}").fault
    assert (fault.instruction.opcode, fault.activation.parent.function.name) == ("store", "f")
    assert str(fault) == "null-pointer: a write through null, at `store i32 1, ptr %p` in @set"


SPIN = "{ e: | br label %l | l: | BODY | br label %l LOOP | }"
MUST_PROGRESS = ', !llvm.loop !{!{!"llvm.loop.mustprogress"}}'


@pytest.mark.parametrize(
    ("attribute", "body", "loop", "rule"),
    [
        ("", "", "", None),
        ("willreturn", "", "", "willreturn"),
        ("mustprogress", "store i32 1, ptr @g | store i32 2, ptr @g", "", "mustprogress"),
        ("", "", MUST_PROGRESS, "mustprogress"),
        ("mustprogress", "store volatile i32 1, ptr @g", "", None),
        ("willreturn", "store volatile i32 1, ptr @g", "", "willreturn"),
        ("willreturn", "call void @f()", "", "willreturn"),
        ("mustprogress", "call void @spin()", "", None),
    ],
)
def test_a_repeated_state_shows_that_a_run_never_ends(attribute, body, loop, rule):
    def spin(body, loop):
        return SPIN.replace("BODY", body).replace("LOOP", loop)

    run = run_ir(
        f"define void @spin() {spin('', '')} define void @f() {attribute} {spin(body, loop)}"
    )
    assert (rule_of(run), run.diverges) == (rule, rule is None)
    assert run.steps < 1000


def test_a_loop_that_only_changes_memory_is_not_taken_for_endless():
    run = run_ir("""define i1 @next() { %x = load i32, ptr @g | %y = add i32 %x, 1 | store i32 %y, ptr @g
      %c = icmp eq i32 %y, 1000 | ret i1 %c | }
    define void @f() willreturn { e: | br label %l | l: | %c = call i1 @next() | br i1 %c, label %x, label %l | x: | ret void | }""")
    assert run.outcome == "returned"
