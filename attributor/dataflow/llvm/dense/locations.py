"""Which objects of `points_to` are a single location, so that a store replaces what they hold."""

from __future__ import annotations

from collections.abc import Hashable

from attributor import ir
from attributor.attributes import doubt, may_repeat, use_list
from attributor.attributes.aliasing.callees import only_returned
from attributor.dataflow.dense.parts import part
from attributor.engine import FLAG, Query
from attributor.portable import norecurse, nosync


def is_main(q: Query, function: ir.Function) -> bool:
    """Whether the program starts with the function, and never calls it. Another module could."""
    if function.name != "main" or not q.program.closed_world or doubt(q, function):
        return False
    return not use_list(q, function) and function not in q.program.virtually_used


@part(FLAG)
def runs_once(q: Query, function: ir.Function) -> bool:
    """The function is called at most once in a run of the program."""
    if is_main(q, function):
        return True
    calls, is_open = q.program.callers(q, function)
    if is_open or len(calls) > 1:
        q.give_up("it has several callers")
    return all(not may_repeat(q, c.block) and q.require(runs_once, c.function) for c in calls)


@part(FLAG)
def in_main_thread(q: Query, function: ir.Function) -> bool:
    """Only known calls lead to the function, from `main`."""
    if is_main(q, function):
        return True
    calls, is_open = q.program.callers(q, function)
    if is_open:
        q.give_up("unknown code may call it")
    return all(q.require(in_main_thread, call.function) for call in calls)


def is_single(q: Query, found: Hashable) -> bool:
    """Whether at most one object of this name can be accessed at any time."""
    if isinstance(found, ir.GlobalVariable):
        is_plain = not (found.thread_local or found.externally_initialized or found.is_constant)
        return is_plain and q.program.is_final(found)
    if not isinstance(found, ir.Alloca | ir.Call) or may_repeat(q, found.block):
        return False
    function = found.function
    if isinstance(found, ir.Call):  # what a wrapper returns has another name in its callers
        return q.get(runs_once, function) and found not in only_returned(q, function)
    if q.get(runs_once, function):
        return True
    if doubt(q, function) or not q.get(norecurse, function):
        return False
    return q.get(in_main_thread, function) or q.get(nosync, function)


def is_slot_of(found: Hashable, function: ir.Function) -> bool:
    return isinstance(found, ir.Alloca) and found.function is function
