"""The rules go by what an embedder says that a value will become, not by what it is now."""

import pytest

from attributor import AttributorError, ir, parse_module, solve
from attributor.attributes import (
    CORE,
    Result,
    Simplification,
    integer_range,
    manifest,
    nofpclass,
    noreturn,
    noundef,
    nounwind,
    potential_constants,
    returned,
)
from tests.attributes.expectations import position_in

TEXT = """
@mode = internal constant i32 1
declare void @work()
declare i32 @llvm.umin.i32(i32, i32)
define internal i32 @one() { ret i32 1 }
define i32 @call() { %v = call i32 @one()  ret i32 %v }
define i32 @intrinsic() { %v = call i32 @llvm.umin.i32(i32 1, i32 2)  ret i32 %v }
define i32 @stated() { %v = call range(i32 0, 2) i32 @one()  ret i32 %v }
define float @magnitude(float %x) {
  %v = call nnan float @llvm.fabs.f32(float %x)
  %r = call float @llvm.copysign.f32(float 1.0, float %v)
  ret float %r
}
define i32 @load() { %v = load i32, ptr @mode  ret i32 %v }
define i32 @slot() { %s = alloca i32  store i32 1, ptr %s  %v = load i32, ptr %s  ret i32 %v }
define internal i32 @argument(i32 %v) { ret i32 %v }
define i32 @passes() { %r = call i32 @argument(i32 1)  ret i32 %r }
define void @unwinds() { call void @work()  ret void }
define void @branches(i1 %v) { br i1 %v, label %done, label %done
done: ret void }
define void @forwards(i1 %c) { call void @branches(i1 %c)  ret void }
define void @hangs_on_one() {
  %v = call i32 @one()  %c = icmp eq i32 %v, 1  br i1 %c, label %loop, label %done
loop: br label %loop
done: ret void
}
define ptr @address() { %v = load ptr, ptr @mode  ret ptr %v }
"""


def numbers(*values):
    return [ir.ConstantInt(ir.IntType(32), each) for each in values]


@pytest.fixture
def module():
    return parse_module(TEXT)


def solved(module, function, name, becomes):
    value = position_in(module.function(function), name)
    return solve(module, CORE, simplifications=[Simplification(value, becomes)], verify=True)


@pytest.mark.parametrize(
    ("function", "name", "asked"),
    [
        ("call", "%v", "call"),
        ("intrinsic", "%v", "intrinsic"),
        ("stated", "%v", "stated"),
        ("load", "%v", "load"),
        ("load", "@mode", "load"),
        ("slot", "%v", "slot"),
        ("argument", "%v", "passes"),
    ],
)
@pytest.mark.parametrize(
    ("promised", "constants", "interval"),
    [(numbers(5, 7), "{5, 7}", "5..7"), (None, "anything", "any")],
)
def test_a_value_is_what_it_will_become(
    module, function, name, asked, promised, constants, interval
):
    solution = solved(module, function, name, lambda q: promised)
    result = Result(module.function(asked))
    assert solution.text(potential_constants, result) == constants
    assert solution.text(integer_range, result) == interval


def test_a_replaced_float_loses_its_sign_and_its_flags(module):
    function = module.function("magnitude")
    solution = solved(module, function.name, "%v", lambda q: None)
    assert solution.text(nofpclass, position_in(function, "%v")) == "nothing"
    assert solution.text(nofpclass, Result(function)) == "nan inf zero sub"


def test_nothing_is_written_of_an_argument_that_calls_still_pass_another_value(module):
    manifest(solved(module, "argument", "%v", lambda q: numbers(5, 7)), CORE)
    assert not module.function("argument").arguments[0].attributes


def test_liveness_follows(module):
    function = module.function("hangs_on_one")
    assert solve(module, []).get(noreturn, function)
    assert not solved(module, function.name, "%v", lambda q: numbers(2)).get(noreturn, function)


def test_a_replaced_argument_is_neither_returned_nor_demanded(module):
    (kept,), (passed,) = (module.function(each).arguments for each in ("argument", "forwards"))
    assert solve(module, []).get(noundef, passed)
    assert not solved(module, "branches", "%v", lambda q: None).get(noundef, passed)
    assert not solved(module, "argument", "%v", lambda q: numbers(2)).get(returned, kept)


@pytest.mark.parametrize(("read", "constants"), [("one", "{2}"), ("unwinds", "{2, 3}")])
def test_the_callback_reads_facts(module, read, constants):
    def becomes(q):
        return numbers(2) if q.get(nounwind, module.function(read)) else numbers(2, 3)

    solution = solved(module, "call", "%v", becomes)
    assert solution.text(potential_constants, Result(module.function("call"))) == constants


@pytest.mark.parametrize(
    ("function", "name", "becomes", "message"),
    [
        ("call", "", lambda q: None, "it is no call, load, argument or variable"),
        ("address", "%v", lambda q: None, "it is no integer or floating-point number"),
        ("call", "%v", numbers(1), "becomes"),
        ("call", "%v", lambda q: [1], "a list of constants of type i32"),
        ("call", "%v", lambda q: numbers(1)[0], "a list of constants of type i32"),
    ],
)
def test_a_promise_that_cannot_be_kept_is_refused(module, function, name, becomes, message):
    with pytest.raises(AttributorError, match=message):
        solved(module, function, name, becomes)
