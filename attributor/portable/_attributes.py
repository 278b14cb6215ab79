"""The shared rules, declared as attributes of a `Program`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from attributor.engine import FLAG, CappedSet, Input, Ordered, Query, attribute
from attributor.errors import AttributorError
from attributor.portable import _rules
from attributor.portable._protocol import Mention, Operation, Program


def _checked(program: object) -> Program:
    if not isinstance(program, Program):
        raise AttributorError(
            f"the attributes of attributor.portable need a portable.Program, not a"
            f" {type(program).__module__}.{type(program).__name__};"
            " for LLVM IR, use those of attributor.attributes"
        )
    return program


def _functions(program: object) -> Iterable[Any]:
    return _checked(program).functions()


def _operations(q: Query, function: Any) -> Iterable[Operation]:
    return _checked(q.program).operations(q, function)


def _live_uses(q: Query, function: Any) -> Iterator[Mention]:
    return _rules.live_uses(q, unused, function, _checked(q.program).uses(q, function))


def _states(name: str) -> Callable[[Query, Any], bool]:
    return lambda q, function: name in _checked(q.program).stated(q, function)


@attribute(FLAG, known=_states("nounwind"), positions=_functions)
def nounwind(q: Query, function: Any) -> bool:
    """No exception leaves the function."""
    return _rules.lack_effect(q, nounwind, _operations(q, function))


@attribute(FLAG, known=_states("nosync"), positions=_functions)
def nosync(q: Query, function: Any) -> bool:
    """The function does not communicate with another thread."""
    return _rules.lack_effect(q, nosync, _operations(q, function))


@attribute(FLAG, known=_states("nofree"), positions=_functions)
def nofree(q: Query, function: Any) -> bool:
    """The function frees no memory that existed before the call."""
    return _rules.lack_effect(q, nofree, _operations(q, function))


@attribute(FLAG, known=_states("norecurse"), positions=_functions, inductive=True)
def norecurse(q: Query, function: Any) -> bool:
    """The function is on no cycle of the dynamic call graph."""
    operations = _operations(q, function)
    return _rules.is_on_no_cycle(
        q, norecurse, reached_functions, function, operations, may_call, _calling_functions
    )


def _calling_functions(q: Query, function: Any) -> list[Any] | None:
    calls = q.get(callers, function)
    if calls is None or any(call.owner is None for call in calls):
        return None
    return [call.owner for call in calls]


@attribute(FLAG, positions=_functions)
def unused(q: Query, function: Any) -> bool:
    """The function has no live or virtual use, so it can be deleted."""
    return _rules.are_none(q, _live_uses(q, function))


@attribute(CappedSet[Mention](), positions=_functions)
def callers(q: Query, function: Any) -> frozenset[Mention] | None:
    """The live calls of the function."""
    return Ordered(_rules.calls_among(q, _live_uses(q, function)))


@Input
def _numbers(q: Query, _: None) -> Mapping[Any, int]:
    return {function: number for number, function in enumerate(_functions(q.program))}


def _number(q: Query, function: Any) -> int | None:
    number = _numbers(q, None).get(function)
    if number is None:
        raise AttributorError(f"{function!r} is not among the program's functions()")
    return number


@attribute(_rules.Members())
def reached_functions(q: Query, function: Any) -> int:
    """The functions that can run while a call of this one does."""
    if _states("nocallback")(q, function):
        return 0
    return _rules.reach(q, reached_functions, _number, _operations(q, function))


def may_call(q: Query, caller: Any, callee: Any) -> bool:
    """Whether `callee` can run at any depth below a call of `caller`."""
    return _rules.is_among(q, _number, callee, q.get(reached_functions, caller))
