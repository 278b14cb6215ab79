"""Programs that call the user's library functions."""

import pytest

from attributor import AttributorError, ir
from attributor.attributes import calls
from attributor.engine import FLAG, attribute
from attributor.interpreter import NULL
from attributor.testing import CheckFailed, LibraryFunction, check_attribute, value_oracle
from attributor.testing.strategies import generate
from attributor.testing.strategies.library import is_called_as_stated


def take(machine, size):
    if size == 16:
        return NULL
    block = machine.allocate(size)
    machine.write(block, bytes(size))
    return block


TAKE = LibraryFunction("ptr @take(i64)", take, arguments={0: [8, 16]}, may_be_null=True)
LIBRARY = [
    TAKE,
    LibraryFunction("void @give(ptr)", lambda machine, block: None, arguments={0: "@take"}),
    LibraryFunction("i32 @log(ptr, ...)", lambda machine, *_: 0, arguments={0: b"%d"}),
    LibraryFunction("double @scale(double, i1, i8)", lambda machine, *_: 1.0, arguments={0: 2}),
    LibraryFunction("i16 @f(ptr) nounwind"),  # hostile, and named as a generated function is
]


def test_programs_are_valid_and_call_each_function_as_stated(llvm):
    called, runs = set(), []
    for seed in range(40):
        example = generate(seed, library=LIBRARY, closed_world=True)
        ir.verify(module := example.module())
        if seed % 8 == 0:
            llvm.verify(example.text)
        runs += [example.run(module, input) for input in example.inputs]
    for run in runs:
        called |= {call.function.name for call in run.calls}
        assert all(is_called_as_stated(each, run) for each in LIBRARY)
    assert called >= {each.name for each in LIBRARY}
    assert sum(run.fault is None for run in runs) > 0.8 * len(runs)


def test_a_wrong_belief_about_a_library_function_is_caught():
    @attribute(FLAG, positions=calls)
    def never_null(q, call):
        return call.callee.name == "take"

    oracle = value_oracle(lambda holds, value, type: value != NULL)
    with pytest.raises(CheckFailed, match=r"call ptr @take\(i64 16\)"):
        check_attribute(never_null, oracle=oracle, library=[TAKE], count=20)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LibraryFunction("getenv"), "declaration is not valid"),
        (lambda: LibraryFunction("void @f({ i8 })"), "cannot pass the { i8 } of @f"),
        (lambda: LibraryFunction("void @f()", 3), "the body of @f"),
        (lambda: LibraryFunction("i32 @f()", is_handle=True), "@f returns no pointer"),
        (lambda: LibraryFunction("void @f(i8)", arguments={1: 0}), "@f has no argument 1"),
        (lambda: LibraryFunction("void @f(ptr)", arguments={0: "x"}), "of @f cannot be 'x'"),
        (lambda: generate(0, library=LIBRARY[1:]), "the library has no such function"),
        (lambda: generate(0, library=["ptr @f()"]), "the library"),
        (
            lambda: generate(0, library=[LibraryFunction("ptr @f(ptr)", arguments={0: "@f"})]),
            "@f can never be called",
        ),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(AttributorError, match=message):
        make()
