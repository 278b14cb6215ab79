"""How often a function runs, and so whether an object's name stands for one piece of memory."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.aliasing.callees import may_share_new
from attributor.attributes.aliasing.refining.contexts import all_callers, is_main
from attributor.attributes.aliasing.targets import Object
from attributor.attributes.control.shape import may_repeat
from attributor.engine import FLAG, Query, attribute


def _callers(q: Query, function: ir.Function) -> list[ir.Call]:
    calls = [] if is_main(q, function) else all_callers(q, function)
    if calls is None:
        q.give_up("unknown code or a library may start it", at=function)
    return calls


@attribute(FLAG)
def only_under_main(q: Query, function: ir.Function) -> bool:
    """Only known calls lead to the function, from `main`. So no other thread runs it."""
    return all(q.require(only_under_main, call.function) for call in _callers(q, function))


@attribute(FLAG, inductive=True)
def has_one_frame(q: Query, function: ir.Function) -> bool:
    """No two calls of the function are under way at one time."""
    return all(q.get(has_one_frame, call.function) for call in _callers(q, function))


@attribute(FLAG, inductive=True)
def starts_once(q: Query, function: ir.Function) -> bool:
    """A run of the program starts the function at most once."""
    calls = _callers(q, function)
    return len(calls) <= 1 and all(_runs_once(q, call) for call in calls)


def _runs_once(q: Query, call: ir.Call) -> bool:
    return not may_repeat(q, call.block) and q.get(starts_once, call.function)


def is_single(q: Query, found: Object) -> bool:
    """Whether at most one object of this name is alive at a time."""
    match found:
        case ir.GlobalVariable():
            return not found.thread_local
        case ir.Alloca():
            return not may_repeat(q, found.block) and q.get(has_one_frame, found.function)
        case ir.Argument():
            return q.get(has_one_frame, found.function)
        case ir.Call():  # one that hands out objects in other ways may allocate many
            return not may_share_new(q, found) and _runs_once(q, found)
    return False
