"""Pointers that get somewhere although no operand of the module shows it."""

import pytest

from attributor import parse_module, solve
from attributor.attributes import UNKNOWN, Privacy, Result, may_alias, points_to, privacy
from attributor.engine import FLAG, attribute


def solved(text):
    module = parse_module(text)
    named = {each.name: each for f in module.functions for each in f.instructions()}
    return solve(module, []), named | {each.name: each for each in module.symbols}


def may_point_to(solution, pointer, target):
    targets = solution.get(points_to, pointer)
    has_escaped = solution.get(privacy, target) is not Privacy.PRIVATE
    return target in targets or (UNKNOWN in targets and has_escaped)


def test_a_body_that_may_be_replaced_does_not_tell_its_result():
    solution, named = solved("define weak ptr @f() { ret ptr null }")
    assert UNKNOWN in solution.get(points_to, Result(named["f"]))


def test_an_async_context_is_read_back_from_the_frame():
    solution, named = solved("""
        declare ptr @llvm.swift.async.context.addr()
        define internal void @resume(ptr swiftasync %p) {
          %place = call ptr @llvm.swift.async.context.addr()
          %back = load ptr, ptr %place
          ret void
        }
        define void @f() {
          %context = alloca i64
          call void @resume(ptr swiftasync %context)
          ret void
        }
    """)
    assert may_point_to(solution, named["back"], named["context"])


def test_a_thunk_passes_its_variadic_arguments_on():
    solution, named = solved("""
        declare void @llvm.va_start.p0(ptr)
        define internal void @target(i32 %n, ...) {
          %list = alloca ptr
          call void @llvm.va_start.p0(ptr %list)
          %area = load ptr, ptr %list
          %first = load ptr, ptr %area
          ret void
        }
        define internal void @thunk(i32 %n, ...) {
          musttail call void (i32, ...) @target(i32 %n, ...)
          ret void
        }
        define void @f() {
          %object = alloca i64
          call void (i32, ...) @thunk(i32 0, ptr %object)
          ret void
        }
    """)
    assert may_point_to(solution, named["first"], named["object"])


@pytest.mark.parametrize(
    "constant",
    [
        "ptrauth (ptr @g, i32 2)",
        "getelementptr (i8, ptr getelementptr (i8, ptr null, i64 ptrtoint (ptr @g to i64)), i64 8)",
        "getelementptr (i8, ptr " * 40 + "@g" + ", i64 1)" * 40,
    ],
    ids=["signed", "inner index", "deep"],
)
def test_a_symbol_in_a_constant_that_is_not_followed_escapes(constant):
    solution, named = solved(f"""
        @g = internal global [64 x i8] zeroinitializer
        define void @f() {{
          %p = freeze ptr {constant}
          ret void
        }}
    """)
    assert may_point_to(solution, named["p"], named["g"])


def test_prefix_data_is_read_through_its_function():
    solution, named = solved("""
        @g = internal global i8 0
        define internal void @code() prefix ptr @g { ret void }
        define void @f() {
          %p = load ptr, ptr getelementptr (i8, ptr @code, i64 -8)
          ret void
        }
    """)
    assert may_point_to(solution, named["p"], named["g"])


@pytest.mark.parametrize(
    "write",
    [
        "store i8 0, ptr @cell",
        "call void @llvm.memset.p0.i64(ptr @cell, i8 0, i64 1, i1 false)",
        "call ptr @memset(ptr @cell, i32 0, i64 1)",
    ],
)
def test_zeros_in_part_of_a_pointer_move_it(write):
    solution, named = solved(f"""
        target triple = "x86_64-unknown-linux-gnu"
        @g = internal global [256 x i8] zeroinitializer, align 256
        @cell = internal global ptr null
        declare ptr @memset(ptr, i32, i64)
        define void @main() {{
          store ptr getelementptr (i8, ptr @g, i64 5), ptr @cell
          {write}
          %p = load ptr, ptr @cell
          ret void
        }}
    """)

    @attribute(FLAG)
    def is_apart(q, pointer):
        return not may_alias(q, pointer, named["g"])

    assert not solution.get(is_apart, named["p"])


def test_an_ignored_result_may_have_another_type_than_the_callee_returns():
    solution, named = solved("""
        @g = internal global ptr null
        define internal ptr @one() {
          %held = load ptr, ptr @g
          ret ptr %held
        }
        define internal {ptr, ptr} @two() { ret {ptr, ptr} {ptr @g, ptr @g} }
        define void @f() {
          %pair = call {ptr, ptr} @one()
          %single = call ptr @two()
          ret void
        }
    """)
    assert may_point_to(solution, named["single"], named["g"])


def test_a_number_far_into_an_object_needs_no_mask_of_that_size():
    padding = f"[{1 << 50} x i8]"
    solution, named = solved(f"""
        @g = internal global {{ptr, {padding}, i64}} {{ptr @g, {padding} zeroinitializer, i64 1}}
        define void @f() {{
          %near = load ptr, ptr @g
          %far = load ptr, ptr getelementptr (i8, ptr @g, i64 {8 + (1 << 50)})
          ret void
        }}
    """)
    assert list(solution.get(points_to, named["near"])) == [named["g"]]
    assert UNKNOWN in solution.get(points_to, named["far"])


@pytest.mark.parametrize(
    "is_found",
    [
        "%distance = sub i64 %address, %zero\n %found = icmp eq i64 %distance, %guess",
        "%probe = getelementptr i8, ptr null, i64 %guess\n %other = ptrtoint ptr %probe to i64\n"
        "%found = icmp eq i64 %address, %other",
        "%back = sub i64 0, %guess\n %probe = getelementptr i8, ptr %object, i64 %back\n"
        "%rest = ptrtoint ptr %probe to i64\n %found = icmp eq i64 %rest, 0",
    ],
    ids=["distance from null", "two addresses", "test for null"],
)
@pytest.mark.parametrize("start", ["0", "%elsewhere"])
def test_an_address_that_is_rebuilt_from_comparisons_reaches_its_object(is_found, start):
    solution, named = solved(f"""
        define void @f() {{
        entry:
          %object = alloca i32
          %decoy = alloca i32
          %address = ptrtoint ptr %object to i64
          %elsewhere = ptrtoint ptr %decoy to i64
          %zero = ptrtoint ptr null to i64
          br label %search
        search:
          %guess = phi i64 [ {start}, %entry ], [ %next, %search ]
          %next = add i64 %guess, 1
          {is_found}
          br i1 %found, label %done, label %search
        done:
          %rebuilt = inttoptr i64 %guess to ptr
          ret void
        }}
    """)
    assert may_point_to(solution, named["rebuilt"], named["object"])


def test_a_distance_from_null_that_is_used_as_an_index_reaches_its_object():
    solution, named = solved("""
        define void @f() {
          %object = alloca i32
          %address = ptrtoint ptr %object to i64
          %zero = ptrtoint ptr null to i64
          %distance = sub i64 %address, %zero
          %bare = getelementptr i8, ptr null, i64 %distance
          %again = ptrtoint ptr %bare to i64
          %rebuilt = inttoptr i64 %again to ptr
          ret void
        }
    """)
    assert may_point_to(solution, named["rebuilt"], named["object"])


@pytest.mark.parametrize("callee", ["@strlen", "%pointer"])
def test_a_library_s_inline_copy_gets_its_operands(callee):
    solution, named = solved(f"""
        @slot = internal global ptr @strlen
        define available_externally i64 @strlen(ptr %text) {{
          %first = getelementptr i8, ptr %text, i64 0
          ret i64 0
        }}
        define i64 @f() {{
          %buffer = alloca i8
          %pointer = load ptr, ptr @slot
          %length = call i64 {callee}(ptr %buffer)
          ret i64 %length
        }}
    """)
    assert named["buffer"] in solution.get(points_to, named["first"])
    assert solution.get(privacy, named["buffer"]) is Privacy.PRIVATE


@pytest.mark.parametrize(("integer", "pointer"), [("i8", "ptr"), ("i64", "ptr addrspace(3)")])
def test_an_address_that_loses_bits_on_the_way_back_may_be_anywhere(integer, pointer):
    solution, named = solved(f"""
        target datalayout = "p3:32:32"
        define void @f() {{
          %object = alloca i32
          %address = ptrtoint ptr %object to {integer}
          %back = inttoptr {integer} %address to {pointer}
          ret void
        }}
    """)
    assert UNKNOWN in solution.get(points_to, named["back"])
