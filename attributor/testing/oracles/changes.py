"""The oracle of backward facts: change what is claimed not to matter, and compare the runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from random import Random
from typing import Any, TypeAlias

from attributor import ir
from attributor.attributes import CallArgument, Result
from attributor.engine import Attribute, Solution
from attributor.interpreter import POISON, Computed, Pointer, Run, Value, show

from .observations import values_at
from .refinement import difference
from .visits import visits_at

Alike: TypeAlias = Callable[[Any, int, int, ir.IntType], object]
"""`alike(claim, a, b, type)` says whether, by the claim, `b` may stand for `a`."""

Rerun: TypeAlias = Callable[..., Run | None]
"""`rerun(**options)` repeats a run with other options of `interpreter.run`, if that can be done."""

_Operand: TypeAlias = tuple[ir.Instruction, int]
_Change: TypeAlias = Callable[[Value], Value]

_ADDRESS = ir.IntType(64)
# The faults of an attribute that restricts a value. Whoever changes the value drops those.
_BROKEN_PROMISES = frozenset({
    "byref", "dereferenceable", "dereferenceable_or_null", "noundef", "returned", "speculatable",
    "sret", "writable",
})  # fmt: skip
# What a number is moved toward, as far as the claim lets it. A far one alone would miss much:
# flipping all bits keeps `x == 5` false, and flipping two bits keeps their parity.
_GOALS: tuple[Callable[[int, int], int], ...] = (
    lambda number, bits: ~number,
    lambda number, bits: 0,
    lambda number, bits: number + 1,
    lambda number, bits: number ^ 1 << bits - 1,
    lambda number, bits: Random(number).getrandbits(bits),
)


def change_oracle(alike: Alike) -> Callable[..., Iterator[object]]:
    """The oracle of a fact that says what does not matter of a value.

    It repeats each run with other values that are `alike`, and fails if the program then does
    something else. A position is an argument, an instruction, a `Result`, a `CallArgument`, or a
    store, which stands for the value that it stores. Integers are unsigned, and a pointer comes as
    its address, an `i64`. Values of other types are left alone.
    """

    def oracle(
        run: Run,
        position: Any,
        claim: Any,
        *,
        rerun: Rerun,
        solution: Solution,
        attribute: Attribute[Any, Any],
    ) -> Iterator[object]:
        type = position.value.type if isinstance(position, ir.Store) else position.type
        if not (run.is_deterministic and isinstance(type, ir.IntType | ir.PointerType)):
            return
        if isinstance(position, ir.Value) and position.type is type and not position.uses:
            return
        seen = _values_seen(run, position)
        tried = [seen]
        for goal in _GOALS:
            change = _change(partial(alike, claim), goal, type)
            if (changed := list(map(change, seen))) in tried:
                continue
            tried.append(changed)
            other = rerun(changes=dict.fromkeys(_places(position), change))
            if other is None or not (found := difference(run, other)):
                continue
            if not _is_excused(
                run, other, lambda at: solution.get(attribute, at) == attribute.best
            ):
                old, new = next(pair for pair in zip(seen, changed) if pair[0] != pair[1])  # noqa: B905
                yield (
                    f"with {show(new)} in place of {show(old)}, {found.kind}\n"
                    f"as it is: {found.before}\nchanged: {found.after}"
                )

    return oracle


def _values_seen(run: Run, position: Any) -> list[Value]:
    if not isinstance(position, ir.Store):
        return [each.value for each in values_at(run, position)]
    stored = position.value
    plain = stored.value if isinstance(stored, ir.ConstantInt) else 0
    return [visit.values.get(stored, plain) for visit in visits_at(run, position)]


def _places(position: Any) -> list[ir.Value | _Operand]:
    """The keys of the interpreter's `changes` for a position."""
    match position:
        case Result():
            return [(i, 0) for i in position.function.instructions() if isinstance(i, ir.Return)]
        case CallArgument():
            return [(position.call, position.index)]
        case ir.Store():
            return [(position, 0)]
    return [position]


def _change(
    alike: Callable[[int, int, ir.IntType], object], goal: Callable[[int, int], int], type: ir.Type
) -> _Change:
    integer = type if isinstance(type, ir.IntType) else _ADDRESS

    @cache
    def moved(number: int) -> int:
        target = goal(number, integer.bits) % (1 << integer.bits)
        if alike(number, target, integer):
            return target
        found = number
        for bit in (1 << n for n in range(integer.bits)):
            if (found ^ target) & bit and alike(number, found ^ bit, integer):
                found ^= bit
        return found

    def change(value: Value) -> Value:
        if isinstance(value, Pointer):
            return value + (moved(value.address) - value.address)
        return value if not isinstance(value, int) or moved(value) == value else moved(int(value))

    return change


def _is_excused(run: Run, changed: Run, is_dead: Callable[[ir.Instruction], bool]) -> bool:
    """Whether the change first broke a promise, which is no use of the value.

    That is an attribute or metadata, or a flag of an instruction whose own value does not matter.
    """
    if _poisoned_arguments(changed) - _poisoned_arguments(run):
        return True
    old = set(_poisoned_instructions(run))
    for instruction in _poisoned_instructions(changed):
        if instruction not in old:
            return isinstance(instruction, ir.Load | ir.Call) or is_dead(instruction)
    return changed.fault is not None and changed.fault.rule in _BROKEN_PROMISES


def _poisoned_instructions(run: Run) -> list[ir.Instruction]:
    return [event.instruction for event in run.events_of(Computed) if event.value is POISON]


def _poisoned_arguments(run: Run) -> set[tuple[ir.Call | None, int]]:
    return {
        (call.call, index)
        for call in run.calls
        for index, (passed, got) in enumerate(zip(call.passed, call.arguments, strict=False))
        if got is POISON and passed is not POISON
    }
