"""`setjmp` and `longjmp`."""

import subprocess

import pytest

from attributor import ir
from attributor.interpreter import Buffer, Machine
from tests.interpreter.running import rule_of, run_ir

PROGRAM = r"""
#include <setjmp.h>
#include <stdio.h>
static jmp_buf outer, inner;
static void fall(int depth, int value) {
  if (!depth)
    longjmp(value % 2 ? outer : inner, value);
  fall(depth - 1, value);
  puts("not reached");
}
static void middle(int value) {
  int got = setjmp(inner);
  printf("inner %d\n", got);
  fall(3, got ? 3 : value);
}
int main(void) {
  volatile int turn = 0;
  printf("outer %d\n", setjmp(outer));
  if (turn < 3)
    middle(turn++);
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_program_prints_what_its_native_build_prints(llvm, tmp_path, level):
    text = llvm.run("clang-22", level, "-S", "-emit-llvm", "-x", "c", "-", "-o", "-", stdin=PROGRAM)
    llvm.run("clang-22", "-x", "ir", "-", "-o", tmp_path / "native", stdin=text)
    native = subprocess.run([tmp_path / "native"], capture_output=True, check=True)
    run = Machine(ir.parse_module(text), strict=True).run_program()
    assert (str(run), run.stdout) == ("exited 0", native.stdout)


def guarded(work="", *, parameter="", function="", pointer="%heap", read="load", **options):
    """@work stores 1 and jumps, and then @f reads what it stored."""
    text = f"""@env = global [64 x i64] zeroinitializer
    declare i32 @_setjmp(ptr) returns_twice
    declare void @longjmp(ptr, i32) noreturn nounwind
    declare void @through(ptr)
    define void @jump() {{ call void @longjmp(ptr @env, i32 1) | unreachable }}
    define void @work(ptr {parameter} %p) nounwind {function} {{
      store i8 1, ptr %p | {work or "call void @jump()"} | ret void }}
    define i8 @f(ptr %heap) {{
      %local = alloca i8 | store i8 0, ptr %local
      %jumped = call i32 @_setjmp(ptr @env) | %first = icmp eq i32 %jumped, 0
      br i1 %first, label %try, label %done
    try: | call void @work(ptr {pointer}) | ret i8 9
    done: | %r = {read} i8, ptr {pointer} | ret i8 %r }}"""
    externals = {"through": lambda machine, callee: machine.call(callee)}
    return run_ir(text, Buffer(b"\0"), externals=externals, **options)


def test_a_jump_ends_the_calls_between_even_those_of_an_external():
    run = guarded("call void @through(ptr @jump)")
    assert run.value == 1
    ended = {call.function.name: call.ended for call in run.calls}
    jumped = dict.fromkeys(["work", "through", "jump", "longjmp"], "jumped")
    assert ended == {"f": "returned", "_setjmp": "returned", **jumped}


def test_a_call_that_will_return_is_not_left_by_a_jump():
    assert rule_of(guarded(function="willreturn")) == "willreturn"


def test_a_jump_into_a_call_that_has_returned():
    text = """@env = global [64 x i64] zeroinitializer
    declare i32 @_setjmp(ptr) returns_twice
    declare void @longjmp(ptr, i32)
    define void @set() { call i32 @_setjmp(ptr @env) | ret void }
    define void @f() { call void @set() | call void @longjmp(ptr @env, i32 1) | unreachable }"""
    assert rule_of(run_ir(text)) == "longjmp"


@pytest.mark.parametrize(
    ("variant", "rule"),
    [
        ({}, None),
        ({"parameter": "noalias"}, "noalias"),
        ({"pointer": "%local"}, "longjmp"),
        ({"pointer": "%local", "read": "load volatile"}, None),
    ],
)
def test_a_strict_run_may_not_read_what_llvm_need_not_have_stored(variant, rule):
    assert guarded(**variant).value == 1
    assert rule_of(guarded(**variant, strict=True)) == rule
