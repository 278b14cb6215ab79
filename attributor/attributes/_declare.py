"""Short forms for declaring attributes, and the lists of positions that they are asked at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from attributor._arguments import expect
from attributor.attributes._edits import Edits
from attributor.attributes._positions import CallArgument, Position, Result, written
from attributor.attributes._program import Program, intrinsic, is_copied, stated, stated_of_value
from attributor.engine import FLAG, Attribute, Query
from attributor.ir import (
    Argument,
    Call,
    Function,
    InlineAsm,
    Instruction,
    IntType,
    Load,
    Phi,
    PointerType,
    Select,
    VoidType,
)

P = TypeVar("P", bound=Position)
FunctionFlag = Attribute[Function | Call, bool]


def functions(program: Program) -> Iterable[Function]:
    """Every function with a body."""
    return program.definitions


def calls(program: Program) -> Iterator[Call]:
    """Every call, dead ones included."""
    for function in program.definitions:
        yield from [call for call in function.instructions() if isinstance(call, Call)]


def indirect_calls(program: Program) -> list[Call]:
    return [call for call in calls(program) if not isinstance(call.callee, (Function, InlineAsm))]


def arguments(program: Program) -> Iterator[Argument]:
    """Every argument of a function with a body."""
    for function in program.definitions:
        yield from function.arguments


def pointer_arguments(program: Program) -> list[Argument]:
    """Every pointer argument of a function with a body."""
    return [argument for argument in arguments(program) if isinstance(argument.type, PointerType)]


def signatures(program: Program) -> Iterator[Argument | Result]:
    """The arguments and the result of every function with a body."""
    for function in program.definitions:
        yield from function.arguments
        if not isinstance(function.return_type, VoidType):
            yield Result(function)


def values(program: Program) -> Iterator[Argument | Result | Instruction]:
    """Every argument, result and instruction with a value, in a function with a body."""
    yield from signatures(program)
    for function in program.definitions:
        yield from [each for each in function.instructions() if not isinstance(each.type, VoidType)]


def pointers_in_signatures(program: Program) -> list[Argument | Result]:
    return [each for each in signatures(program) if isinstance(each.type, PointerType)]


def integers_in_signatures(program: Program) -> list[Argument | Result]:
    return [each for each in signatures(program) if isinstance(each.type, IntType)]


def pointers_passed(program: Program) -> Iterator[Argument | Result | CallArgument]:
    """Pointers in signatures, and those at calls whose facts a reader could not see at a glance."""
    yield from pointers_in_signatures(program)
    for call in calls(program):
        if intrinsic(call) or isinstance(call.callee, InlineAsm) or call.tail == "musttail":
            continue
        if isinstance(call.callee, Function) and call.callee.has("speculatable"):
            continue  # the call may be moved to where its operands are anything
        for index, value in enumerate(call.arguments):
            if isinstance(value.type, PointerType) and isinstance(value, (Phi, Select, Load, Call)):
                passed = CallArgument(call, index)
                if not has_own_layout(passed):
                    yield passed


def has_own_layout(position: Argument | CallArgument) -> bool:
    """Whether `align` there is part of the calling convention."""
    return is_copied(position) or "byref" in written(position)


def flag_attribute(
    name: str, *, inductive: bool = False, at_call: Callable[[Query, Call], bool] | None = None
) -> Callable[[Callable[[Query, Function], bool]], FunctionFlag]:
    """Declare a function attribute that is known from the IR and written back to it.

    The rule is for functions. At a call the flag holds if the call states it or, unless
    `at_call` gives another rule, every callee has it. An attribute that LLVM does not know is
    named with its quotes, as in `'"pure"'`.
    """
    expect(name, str, "the name", ', as in @flag_attribute("nounwind")')

    def declare(rule: Callable[[Query, Function], bool]) -> FunctionFlag:
        def anywhere(q: Query, position: Function | Call) -> bool:
            if isinstance(position, Function):
                return rule(q, position)
            if at_call:
                return at_call(q, position)
            from attributor.attributes import _calls

            return all(q.require(flag, callee) for callee in _calls.callees(q, position))

        def manifest(edits: Edits, position: Function | Call, holds: bool) -> None:
            if holds:
                edits.add(position, name)

        anywhere.__doc__ = rule.__doc__
        flag: FunctionFlag = Attribute(
            name.strip('"'),
            FLAG,
            anywhere,
            known=lambda q, position: name in stated(q, position),
            inductive=inductive,
            positions=functions,
            manifest=manifest,
        )
        return flag

    return declare


def value_flag_attribute(
    name: str,
    *,
    positions: Callable[[Program], Iterable[Any]] = pointer_arguments,
    inductive: bool = False,
) -> Callable[[Callable[[Query, P], bool]], Attribute[P, bool]]:
    """Declare an attribute of arguments or results that is known from the IR and written back."""
    expect(name, str, "the name", ', as in @value_flag_attribute("nonnull")')

    def manifest(edits: Edits, position: Position, holds: bool) -> None:
        if holds and (isinstance(position, Call) or not isinstance(position, Instruction)):
            edits.add(position, name, result=True)

    def declare(rule: Callable[[Query, P], bool]) -> Attribute[P, bool]:
        return Attribute(
            name.strip('"'),
            FLAG,
            rule,
            known=lambda q, position: name in stated_of_value(q, position),
            inductive=inductive,
            positions=positions,
            manifest=manifest,
        )

    return declare
