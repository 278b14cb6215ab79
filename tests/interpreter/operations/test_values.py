"""What instructions compute: poison, undef, and which results depend on the seed."""

import math

import pytest

from attributor.interpreter import POISON, UNDEF, UndefBits, Unsupported
from tests.interpreter.running import run_body, run_ir

A = "%a = alloca [8 x i8], align 4 | %b = alloca i32, align 4"

CERTAIN = [
    ("i8", "%r = add i8 200, 100", 44),
    ("i8", "%r = add nuw i8 200, 100", POISON),
    ("i8", "%r = add nsw i8 200, 100", 44),
    ("i8", "%r = add nsw i8 100, 100", POISON),
    ("i8", "%r = sub nuw i8 1, 2", POISON),
    ("i8", "%r = mul nsw i8 -128, -1", POISON),
    ("i8", "%r = shl i8 1, 8", POISON),
    ("i8", "%r = shl nsw i8 64, 1", POISON),
    ("i8", "%r = lshr exact i8 3, 1", POISON),
    ("i8", "%r = udiv exact i8 7, 2", POISON),
    ("i8", "%r = sdiv i8 -7, 2", 253),
    ("i8", "%r = udiv i8 poison, 2", POISON),
    ("i8", "%r = or disjoint i8 3, 1", POISON),
    ("i8", "%r = and i8 poison, 0", POISON),
    ("i8", "%r = trunc nuw i16 256 to i8", POISON),
    ("i8", "%r = trunc nsw i16 128 to i8", POISON),
    ("i16", "%r = zext nneg i8 -1 to i16", POISON),
    ("i1", "%r = icmp samesign ult i8 -1, 1", POISON),
    ("i200", "%r = shl i200 3, 199", 1 << 199),
    ("i8", "%r = select i1 true, i8 1, i8 poison", 1),
    ("i8", "%r = select i1 poison, i8 1, i8 1", POISON),
    ("i8", "%r = add i8 undef, 1", UNDEF),
    ("i8", "%r = add nsw i8 undef, 1", POISON),
    ("i8", "%r = and i8 undef, 0", 0),
    ("i8", "%r = or i8 undef, 240", UndefBits(240, 15)),
    ("i8", "%z = zext i8 undef to i16 | %s = lshr i16 %z, 8 | %r = trunc i16 %s to i8", 0),
    ("i1", "%r = icmp eq i8 undef, 77", UNDEF),
    ("i8", "%r = freeze i8 5", 5),
    ("i8", "%unused = freeze i8 poison | %r = add i8 1, 1", 2),
    ("i8", "%r = fptosi double 128.0 to i8", POISON),
    ("i8", "%r = fptoui double -0.5 to i8", 0),
    ("double", "%r = fdiv ninf double 1.0, 0.0", POISON),
    ("double", "%r = fdiv nnan double 0.0, 0.0", POISON),
    ("double", "%r = fdiv double -1.0, 0.0", -math.inf),
    ("float", "%r = fadd float 16777216.0, 1.0", 16777216.0),
    ("bfloat", "%r = fadd bfloat 256.0, 1.0", 256.0),
    ("i32", "%f = bitcast i32 2139095041 to float | %r = bitcast float %f to i32", 2139095041),
    ("<2 x i8>", "%r = add nuw <2 x i8> <i8 1, i8 255>, splat (i8 1)", (2, POISON)),
    ("i8", "%r = extractelement <2 x i8> <i8 1, i8 2>, i32 2", POISON),
    ("<2 x i8>", "%r = insertelement <2 x i8> poison, i8 4, i32 1", (POISON, 4)),
    ("<2 x i8>", "%r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <2 x i32> <i32 3, i32 poison>", (4, POISON)),
    ("i4", "%r = bitcast <4 x i1> <i1 1, i1 0, i1 1, i1 1> to i4", 13),
    ("{ i8, [2 x i8] }", "%r = insertvalue { i8, [2 x i8] } zeroinitializer, i8 5, 1, 1", (0, (0, 5))),
    ("i32", f"{A} | %r = load i32, ptr %a", UNDEF),
    ("i16", f"{A} | store i8 1, ptr %a | %r = load i16, ptr %a", UndefBits(1, 0xFF00)),
    ("i16", f"{A} | store i16 1, ptr %a | store i8 poison, ptr %a | %r = load i16, ptr %a", POISON),
    ("i32", f"{A} | store {{ i8, i16 }} zeroinitializer, ptr %a | %r = load i32, ptr %a", UndefBits(0, 0xFF00)),
    ("i32", f"{A} | %r = load i32, ptr %b | call void @llvm.lifetime.start.p0(ptr %b)", POISON),
    ("i32", f"{A} | store i32 1, ptr %b | call void @llvm.lifetime.end.p0(ptr %b) | %r = load i32, ptr %b", POISON),
    ("ptr", f"{A} | %r = getelementptr inbounds i8, ptr %a, i64 9", POISON),
    ("ptr", f"{A} | %r = getelementptr inbounds [4 x i8], ptr %a, i64 3, i64 -8", POISON),
    ("ptr", f"{A} | %r = getelementptr nuw i8, ptr %a, i64 -1", POISON),
    ("ptr", "%r = getelementptr inbounds i8, ptr null, i64 1", POISON),
    ("i32", "%p = getelementptr i8, ptr @g, i64 99 | %q = getelementptr i8, ptr %p, i64 -99 | %r = load i32, ptr %q", 7),
    ("i1", f"{A} | %r = icmp eq ptr %a, %b", 0),
    ("i1", f"{A} | %e = getelementptr i8, ptr %a, i64 8 | %r = icmp ult ptr %a, %e", 1),
    ("i32", "%i = ptrtoint ptr @g to i64 | %p = inttoptr i64 %i to ptr | %r = load i32, ptr %p", 7),
    ("i64", f"{A} | %i = ptrtoint ptr %a to i64 | %j = add i64 %i, 5 | %r = sub i64 %j, %i", 5),
    ("i64", f"{A} | %i = ptrtoint ptr %a to i64 | %r = and i64 %i, 3", 0),
    ("i32", f"{A} | store ptr @g, ptr %a, align 4 | call void @llvm.memcpy.p0.p0.i64(ptr @h, ptr %a, i64 8, i1 0) | %p = load ptr, ptr @h, align 4 | %r = load i32, ptr %p", 7),
    ("i32", "%p = addrspacecast ptr @g to ptr addrspace(1) | %r = load i32, ptr addrspace(1) %p", 7),
    ("i32", "%r = load i32, ptr addrspace(1) null", 0),
    ("{ i32, i1 }", "%r = cmpxchg ptr @g, i32 6, i32 1 seq_cst seq_cst", (7, 0)),
    ("i32", "%old = atomicrmw umin ptr @g, i32 2 monotonic | %r = load i32, ptr @g", 2),
    ("i8", "%r = call i8 @llvm.ctlz.i8(i8 0, i1 true)", POISON),
    ("<2 x i32>", "%r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr @g, <2 x i1> <i1 1, i1 0>, <2 x i32> zeroinitializer)", (7, 0)),
]  # fmt: skip

CHOSEN = [
    ("i8", "%r = freeze i8 undef", "freeze"),
    ("i8", "%f = freeze i32 poison | store i32 %f, ptr @g | %r = add i8 0, 0", "freeze"),
    ("i8", "%r = mul i8 undef, 6", "undef"),
    ("i64", "%r = ptrtoint ptr @g to i64", "address"),
    ("i64", f"{A} | %i = ptrtoint ptr %a to i64 | %r = and i64 %i, 7", "address"),
    ("i1", f"{A} | %r = icmp ult ptr %a, %b", "address"),
    ("i1", f"{A} | %e = getelementptr i8, ptr %a, i64 8 | %r = icmp eq ptr %e, %b", "address"),
    ("i8", f"{A} | %c = icmp ult ptr %a, %b | br i1 %c, label %x, label %x | x: | %r = add i8 0, 0", "address"),
    ("i64", "%n = fdiv double 0.0, 0.0 | %r = bitcast double %n to i64", "NaN"),
    ("double", "%r = fadd reassoc double 1.0, 2.0", "fast-math"),
]  # fmt: skip


@pytest.mark.parametrize(("type", "body", "expected"), CERTAIN)
def test_a_result_that_no_seed_changes(type, body, expected):
    for seed in range(3):
        run = run_body(type, body, seed=seed, record=bool(seed))
        assert (run.outcome, run.value, run.choices) == ("returned", expected, [])


@pytest.mark.parametrize(("type", "body", "cause"), CHOSEN)
def test_a_result_that_rests_on_a_choice(type, body, cause):
    run = run_body(type, body)
    assert run.outcome == "returned"
    assert {choice.cause for choice in run.choices} == {cause}


def test_the_seed_decides_a_freeze_within_the_undef_bits():
    def frozen(seed):
        return run_body("i8", "%u = or i8 undef, 240 | %r = freeze i8 %u", seed=seed).value

    values = [frozen(seed) for seed in range(20)]
    assert values == [frozen(seed) for seed in range(20)]
    assert len(set(values)) > 2
    assert min(values) >= 240


def test_a_freeze_gives_only_a_value_that_was_possible():
    body = "%u = zext i1 undef to i8 | %m = mul i8 %u, 3 | %r = freeze i8 %m"
    assert {run_body("i8", body, seed=seed).value for seed in range(20)} == {0, 3}


def test_phis_take_their_values_together():
    run = run_ir("""define i8 @f() { e: | br label %l
    l: | %a = phi i8 [1, %e], [%b, %l] | %b = phi i8 [2, %e], [%a, %l] | %again = phi i1 [1, %e], [0, %l]
      br i1 %again, label %l, label %x
    x: | ret i8 %b | }""")
    assert run.value == 1


def test_the_data_layout_gives_byte_order_and_pointer_width():
    run = run_ir("""target datalayout = "E-p:32:32"
    define i8 @f() { %a = alloca [2 x ptr] | %p = getelementptr ptr, ptr %a, i32 1
      store i32 258, ptr %p | %q = getelementptr i8, ptr %a, i32 7 | %r = load i8, ptr %q | ret i8 %r | }""")
    assert run.value == 2


def test_a_gpu_pointer_cast_to_the_wrong_space_is_poison():
    text = """target triple = "amdgcn-amd-amdhsa" | @lds = addrspace(3) global i32 undef
    define ptr addrspace(3) @f(i1 %c) { %p = select i1 %c, ptr @g, ptr addrspacecast (ptr addrspace(3) @lds to ptr)
      %r = addrspacecast ptr %p to ptr addrspace(3) | ret ptr addrspace(3) %r | }"""
    assert run_ir(text, 1).value is POISON
    assert str(run_ir(text, 0).value) == "@lds"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('call void asm "nop", ""()', "inline assembly"),
        ("%x = call i32 (...) @personality()", "@personality, which has no body"),
        ("%x = alloca <vscale x 2 x i8>", "vscale"),
        ("%x = call i64 @llvm.readcyclecounter()", "@llvm.readcyclecounter"),
        ("%x = alloca i8, i64 1000000000000", "an object of"),
    ],
)
def test_what_is_unsupported_is_an_error_only_when_reached(body, words):
    text = f"define void @f(i1 %c) {{ br i1 %c, label %a, label %b | a: | {body} | ret void | b: | ret void | }}"
    assert run_ir(text, 0).outcome == "returned"
    with pytest.raises(Unsupported, match=rf":13:\d+: error: cannot interpret .*{words}.*in @f"):
        run_ir(text, 1)
