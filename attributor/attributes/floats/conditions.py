"""What the outcome of `fcmp` or `llvm.is.fpclass` says about the class of its operand."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.floats import classes, denormal_mode, operations
from attributor.attributes.floats.classes import ALL, INF, NAN, NEGATIVE, ZERO
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.value.guards import guards_at
from attributor.attributes.value.ssa import definition, operands_of, uses_of
from attributor.engine import Input, Query

_MAX_TESTS = 32
_LESS, _EQUAL, _GREATER, _UNORDERED = 1, 2, 4, 8
_RELATIONS = {
    "eq": _EQUAL,
    "ne": _LESS | _GREATER,
    "lt": _LESS,
    "le": _LESS | _EQUAL,
    "gt": _GREATER,
    "ge": _GREATER | _EQUAL,
}
_WHOLE_PREDICATES = {"false": 0, "ord": _UNORDERED - 1, "uno": _UNORDERED, "true": ~0}


@Input
def tests_of(q: Query, value: ir.Argument | ir.Instruction) -> Sequence[ir.Instruction]:
    """The comparisons and class tests of a scalar, and of its absolute value."""
    if not isinstance(value.type, ir.FloatType):
        return ()
    users = [user for user, _ in uses_of(q, value)]
    users += [user for each in users if is_fabs(q, each) for user, _ in uses_of(q, each)]
    tests = (
        each
        for each in dict.fromkeys(users)
        if isinstance(each, ir.FCmp)
        or (isinstance(each, ir.Call) and _computes(q, each, "is.fpclass."))
    )
    return list(tests)[:_MAX_TESTS]


def is_fabs(q: Query, value: ir.Value) -> bool:
    return (
        isinstance(value, ir.Call)
        and _computes(q, value, "fabs.")
        and not operations.ignores_sign_of_zero(value)
    )


def _computes(q: Query, call: ir.Call, name: str) -> bool:
    return intrinsic(call).startswith(name) and not is_simplified(q, call)


def guarded(q: Query, value: object, place: ir.Instruction | None) -> int:
    """The classes that the branches and assumptions before `place` leave for a value."""
    possible = ALL
    if place is not None and isinstance(value, ir.Argument | ir.Instruction):
        for test in tests_of(q, value):
            for predicate, constant, _ in guards_at(q, test, place):
                if predicate in ("eq", "ne"):
                    possible &= given(q, value, test, (predicate == "eq") != constant.is_zero)
    return possible


def given(q: Query, value: ir.Value, condition: ir.Value, holds: bool) -> int:
    """The classes that a value can be in if a condition has this outcome."""
    test = definition(q, condition)
    if not isinstance(value, ir.Argument | ir.Instruction) or test not in tests_of(q, value):
        return ALL
    assert isinstance(test, ir.Instruction)
    left, right = operands_of(q, test)[:2]
    if isinstance(test, ir.FCmp):
        is_right = isinstance(left, ir.Constant)
        tested, other = (right, left) if is_right else (left, right)
        passing = _compared(q, test, holds, other, is_right)
    elif isinstance(right, ir.ConstantInt):
        tested, passing = left, right.value if holds else ~right.value
    else:
        return ALL
    if tested is value:
        return passing & ALL
    return classes.union(each for each in classes.members(ALL) if classes.absolute(each) & passing)


def _accepted_by(predicate: str) -> int:
    if predicate in _WHOLE_PREDICATES:
        return _WHOLE_PREDICATES[predicate]
    return _RELATIONS[predicate[1:]] | _UNORDERED * (predicate[0] == "u")


def outcome(predicate: str, left: ir.Constant, right: ir.Constant) -> bool | None:
    """What `fcmp` gives for two constants. None if that is open, as for a subnormal number."""
    if not isinstance(left, ir.ConstantFloat) or not isinstance(right, ir.ConstantFloat):
        return None
    a, b = left.value, right.value
    if a is None or b is None or (classes.of_number(left) | classes.of_number(right)) & classes.SUB:
        return None
    relation = _LESS if a < b else _GREATER if a > b else _EQUAL if a == b else _UNORDERED
    return bool(relation & _accepted_by(predicate))


def _compared(q: Query, test: ir.FCmp, holds: bool, other: ir.Value, is_right: bool) -> int:
    wanted = _accepted_by(test.predicate) if holds else ~_accepted_by(test.predicate)
    if not isinstance(other, ir.ConstantFloat):
        return ALL if wanted & _UNORDERED else ALL & ~NAN
    _, ways = denormal_mode.ways_for(q, test.function, other.type)
    bounds = classes.of_number(other)
    bounds |= classes.flushed(bounds, ways)
    # Nothing in its class is nearer to zero, so on that side the class cannot lie.
    beyond = (_GREATER if bounds & NEGATIVE else _LESS) * classes.is_least_normal(other)
    passing = 0
    for each in classes.members(ALL):
        relations = _relations(each | classes.flushed(each, ways), bounds)
        relations &= ~beyond if each == bounds else ~0
        if is_right and relations & (_LESS | _GREATER) in (_LESS, _GREATER):
            relations ^= _LESS | _GREATER
        passing |= each if relations & wanted else 0
    return passing


@classes.for_sets
def _relations(a: int, b: int) -> int:
    if (a | b) & NAN:
        return _UNORDERED
    if a | b == ZERO or a == b:
        return _EQUAL if a & (ZERO | INF) else _LESS | _EQUAL | _GREATER
    return _LESS if a < b else _GREATER
