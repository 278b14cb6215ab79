"""How often a function runs, and so whether an object's name stands for one piece of memory."""

from __future__ import annotations

from collections.abc import Callable

from attributor import ir
from attributor.attributes.aliasing.callees import may_share_new
from attributor.attributes.aliasing.refining.contexts import all_callers, is_main
from attributor.attributes.aliasing.targets import Object
from attributor.attributes.control.shape import may_repeat
from attributor.attributes.framework.sets import Choices
from attributor.engine import FLAG, Attribute, Ordered, Query, attribute
from attributor.graphs import components

_FUNCTIONS = Choices[ir.Function]()


def _callers(q: Query, function: ir.Function) -> list[ir.Call] | None:
    return [] if is_main(q, function) else all_callers(q, function)


@attribute(FLAG)
def only_under_main(q: Query, function: ir.Function) -> bool:
    """Only known calls lead to the function, from `main`. So no other thread runs it."""
    if (calls := _callers(q, function)) is None:
        q.give_up("unknown code or a library may start it", at=function)
    return all(q.require(only_under_main, call.function) for call in calls)


# These two are facts of the module, since a flag for each function would have to be inductive. It
# could then improve after `survey` holds.


@attribute(_FUNCTIONS)
def with_many_frames(q: Query, module: ir.Module) -> frozenset[ir.Function] | None:
    """The functions of which two calls may be under way at one time."""
    return _with_callees(q, lambda calls: False)


@attribute(_FUNCTIONS)
def started_often(q: Query, module: ir.Module) -> frozenset[ir.Function] | None:
    """The functions that a run of the program may start more than once."""
    return _with_callees(
        q, lambda calls: len(calls) > 1 or any(may_repeat(q, each.block) for each in calls)
    )


def _with_callees(
    q: Query, is_picked: Callable[[list[ir.Call]], bool]
) -> frozenset[ir.Function] | None:
    """The functions that are picked, recursive or open to unknown code, and all that they call."""
    calls = {each: _callers(q, each) for each in q.program.definitions}
    callers = {each: [call.function for call in calls[each] or ()] for each in calls}
    others: set[ir.Function] = set()
    for function, *_ in components(callers, callers.__getitem__):  # callers first
        known = calls[function]
        if known is not None and others.issuperset(callers[function]) and not is_picked(known):
            others.add(function)
    return Ordered(each for each in calls if each not in others)


def _is_outside(
    q: Query, function: ir.Function, group: Attribute[ir.Module, frozenset[ir.Function] | None]
) -> bool:
    members = q.get(group, q.program.module)
    return members is not None and function not in members


def has_one_frame(q: Query, function: ir.Function) -> bool:
    return _is_outside(q, function, with_many_frames)


def _runs_once(q: Query, call: ir.Call) -> bool:
    return not may_repeat(q, call.block) and _is_outside(q, call.function, started_often)


def is_single(q: Query, found: Object) -> bool:
    """Whether at most one object of this name is alive at a time."""
    match found:
        case ir.GlobalVariable():
            return not found.thread_local
        case ir.Alloca():
            return not may_repeat(q, found.block) and has_one_frame(q, found.function)
        case ir.Argument():
            return has_one_frame(q, found.function)
        case ir.Call():  # one that hands out objects in other ways may allocate many
            return not may_share_new(q, found) and _runs_once(q, found)
    return False
