"""Pointers that get somewhere although no operand of the module shows it."""

from attributor import parse_module, solve
from attributor.attributes import UNKNOWN, Privacy, Result, points_to, privacy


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
