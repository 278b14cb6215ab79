"""A known name that is declared with another type is a named error, not a traceback or a guess."""

import pytest

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import DEFAULT_EXTERNALS, Machine, Unsupported, run
from attributor.interpreter.library.defaults import BUILTINS


def call(result, name, *operands, declared=None, externals=None):
    types = declared or ", ".join(operand.rpartition(" ")[0] for operand in operands)
    module = ir.parse_module(f"""
    declare {result} @{name}({types})
    define void @f() {{
      call {result} ({types}) @{name}({", ".join(operands)})
      ret void
    }}""")
    return run(module, "f", externals=externals)


def test_every_built_in_body_has_a_prototype():
    assert all("(" in BUILTINS[name].prototype for name in DEFAULT_EXTERNALS)


@pytest.mark.parametrize(
    "signature",
    [
        "ptr|calloc|i64 1",
        "ptr|malloc|i64 1|i64 64",
        "ptr|malloc|double 1.0",
        "i64|strlen|i64 1",
        "double|pow|double 1.0",
        "double|sqrt|i32 4",
        "void|sqrt|double 4.0",
        "i32|printf",
        "ptr|_Znwm",
        "i32|llvm.smax.i32|i32 1",
        "i32|llvm.smax.i32|i32 1|i64 1",
        "i12|llvm.bswap.i12|i12 4095",
        "i32|llvm.sadd.with.overflow.i32|i32 1|i32 1",
        "i1|llvm.is.fpclass.f32|float 1.0|i32 poison",
        "i1|llvm.is.fpclass.v2f32|<2 x float> zeroinitializer|i32 1",
        "i32|llvm.vector.reduce.add.v2i32|i32 1",
        "i8|llvm.vector.reduce.add.v2i32|<2 x i32> zeroinitializer",
        "void|llvm.masked.store.v2i8.p0|<2 x i8> undef|ptr null|<4 x i1> zeroinitializer",
        "void|llvm.memcpy.p0.p0.i64|ptr null|ptr null",
        "void|llvm.lifetime.start.p0",
        "i32|llvm.donothing",
    ],
)
def test_a_wrong_type_is_named(signature):
    result, name, *operands = signature.split("|")
    with pytest.raises(Unsupported, match=f"a call of @{name} as .*: it is "):
        call(result, name, *operands)


def test_the_table_is_checked_when_it_is_passed_in():
    with pytest.raises(Unsupported, match=r"as ptr\(i64\): it is ptr\(int, int\)"):
        call("ptr", "calloc", "i64 1", externals=DEFAULT_EXTERNALS)


def test_a_body_of_the_user_may_have_another_type():
    own = {"calloc": lambda machine, size: machine.exit(size)}
    assert call("ptr", "calloc", "i64 7", externals=own).value == 7


def test_old_c_declarations_run():
    assert call("i32", "putchar", "i32 65", declared="...").stdout == b"A"
    assert call("void", "putchar", "i8 65").stdout == b"A"
    assert call("i32", "exit", "i32 3").value == 3


def test_a_body_of_the_user_with_the_wrong_count_is_named():
    with pytest.raises(AttributorError, match="the external for @g cannot be called"):
        call("void", "g", "i32 1", externals={"g": lambda machine: None})


def test_a_mistake_inside_a_body_keeps_its_traceback():
    with pytest.raises(TypeError, match="has no len"):
        call("void", "g", "i32 1", externals={"g": lambda machine, number: len(number)})


def test_an_intrinsic_that_needs_a_caller():
    with pytest.raises(Unsupported, match="outside a function"):
        run(ir.parse_module("declare ptr @llvm.stacksave.p0()"), "llvm.stacksave.p0")


def test_a_huge_printf_width():
    module = ir.parse_module(r"""
    @text = constant [17 x i8] c"%99999999999999d\00"
    declare i32 @printf(ptr, ...)
    define void @f() {
      call i32 (ptr, ...) @printf(ptr @text, i32 1)
      ret void
    }""")
    with pytest.raises(Unsupported, match="too wide"):
        run(module, "f")


@pytest.mark.parametrize("bundle", ['"align"(ptr null)', '"nonnull"()', '"nonnull"(i32 1)'])
def test_an_assumption_with_wrong_operands(bundle):
    module = ir.parse_module(f"""
    declare void @llvm.assume(i1)
    define void @f() {{
      call void @llvm.assume(i1 true) [{bundle}]
      ret void
    }}""")
    with pytest.raises(Unsupported, match="the assumption"):
        run(module, "f")


@pytest.mark.parametrize("entries", ["[2 x {i32, ptr, ptr}] undef", "[2 x i32] zeroinitializer"])
def test_a_malformed_list_of_constructors(entries):
    module = ir.parse_module(f"""
    @llvm.global_ctors = appending global {entries}
    define i32 @main() {{ ret i32 0 }}""")
    with pytest.raises(Unsupported, match="not a list of priorities and functions"):
        Machine(module).run_program()


def test_catching_poison_is_undefined():
    assert call("ptr", "__cxa_begin_catch", "ptr poison").fault.rule == "undefined-operand"
