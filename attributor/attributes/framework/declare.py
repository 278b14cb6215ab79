"""Short forms for declaring attributes, and the lists of positions that they are asked at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from attributor import ir
from attributor._arguments import expect
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, Position, Result, written
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.framework.stated import stated, stated_of_value
from attributor.engine import FLAG, Attribute, Query

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program


P = TypeVar("P", bound=Position)
FunctionFlag = Attribute[ir.Function | ir.Call, bool]


def functions(program: Program) -> Iterable[ir.Function]:
    """Every function with a body."""
    return program.definitions


def calls(program: Program) -> Iterator[ir.Call]:
    """Every call, dead ones included."""
    for function in program.definitions:
        yield from [call for call in function.instructions() if isinstance(call, ir.Call)]


def indirect_calls(program: Program) -> list[ir.Call]:
    return [
        call for call in calls(program) if not isinstance(call.callee, (ir.Function, ir.InlineAsm))
    ]


def arguments(program: Program) -> Iterator[ir.Argument]:
    """Every argument of a function with a body."""
    for function in program.definitions:
        yield from function.arguments


def pointer_arguments(program: Program) -> list[ir.Argument]:
    """Every pointer argument of a function with a body."""
    return [
        argument for argument in arguments(program) if isinstance(argument.type, ir.PointerType)
    ]


def signatures(program: Program) -> Iterator[ir.Argument | Result]:
    """The arguments and the result of every function with a body."""
    for function in program.definitions:
        yield from function.arguments
        if not isinstance(function.return_type, ir.VoidType):
            yield Result(function)


def values(program: Program) -> Iterator[ir.Argument | Result | ir.Instruction]:
    """Every argument, result and instruction with a value, in a function with a body."""
    yield from signatures(program)
    for function in program.definitions:
        yield from [
            each for each in function.instructions() if not isinstance(each.type, ir.VoidType)
        ]


def pointers_in_signatures(program: Program) -> list[ir.Argument | Result]:
    return [each for each in signatures(program) if isinstance(each.type, ir.PointerType)]


def integers_in_signatures(program: Program) -> list[ir.Argument | Result]:
    return [each for each in signatures(program) if isinstance(each.type, ir.IntType)]


def pointers_passed(program: Program) -> Iterator[ir.Argument | Result | CallArgument]:
    """Pointers in signatures, and those operands of calls that are loaded, merged or returned.

    A function whose calls are all in sight is left out: what holds at all is on its arguments.
    """
    yield from pointers_in_signatures(program)
    local = (each for each in program.module.functions if each.is_local)
    in_sight = {each for each in local if len(ir.direct_calls(uses := each.uses)) == len(uses)}
    for call in calls(program):
        # A call of what is or turns out `speculatable` may move to where its operands are anything.
        if not isinstance(call.callee, ir.Function) or call.callee.has("speculatable"):
            continue
        if call.callee.is_intrinsic or call.callee in in_sight or call.tail == "musttail":
            continue
        for index, value in enumerate(call.arguments):
            if isinstance(value.type, ir.PointerType) and isinstance(
                value, (ir.Phi, ir.Select, ir.Load, ir.Call)
            ):
                passed = CallArgument(call, index)
                if not has_own_layout(passed):
                    yield passed


def has_own_layout(position: ir.Argument | CallArgument) -> bool:
    """Whether `align` there is part of the calling convention."""
    return is_copied(position) or "byref" in written(position)


def flag_attribute(
    name: str, *, inductive: bool = False, at_call: Callable[[Query, ir.Call], bool] | None = None
) -> Callable[[Callable[[Query, ir.Function], bool]], FunctionFlag]:
    """Declare a function attribute that is known from the IR and written back to it.

    The rule is for functions. At a call the flag holds if the call states it or, unless
    `at_call` gives another rule, every callee has it. An attribute that LLVM does not know is
    named with its quotes, as in `'"pure"'`.
    """
    expect(name, str, "the name", ', as in @flag_attribute("nounwind")')

    def declare(rule: Callable[[Query, ir.Function], bool]) -> FunctionFlag:
        def anywhere(q: Query, position: ir.Function | ir.Call) -> bool:
            if isinstance(position, ir.Function):
                return rule(q, position)
            if at_call:
                return at_call(q, position)
            from attributor.attributes.control.call_targets import callees

            return all(q.require(flag, callee) for callee in callees(q, position))

        def manifest(edits: Edits, position: ir.Function | ir.Call, holds: bool) -> None:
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
        if holds and (isinstance(position, ir.Call) or not isinstance(position, ir.Instruction)):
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
