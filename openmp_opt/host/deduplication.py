"""Asking the runtime only once for what stays the same in all of a task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

from attributor import ir
from attributor.attributes import dominators, precedes
from attributor.engine import Query
from openmp_opt.host.calls import plain_call, replace_calls
from openmp_opt.host.control_variables import TASK, sources_of
from openmp_opt.host.runtime import THREAD_ID, Role, calls_with
from openmp_opt.rewrites.plan import Plan


def merge_queries(plan: Plan) -> None:
    q = plan.q
    alike: dict[Hashable, list[ir.Call]] = defaultdict(list)
    for call in calls_with(plan.module, Role.QUERY):
        if all(isinstance(each, ir.Constant) for each in call.arguments):
            asked = () if call.callee.name == THREAD_ID else call.arguments  # a source location
            alike[call.function, call.callee, *asked].append(call)
    for calls in alike.values():
        if len(calls) > 1 and q.program.may_change(calls[0].function):
            by_task: dict[ir.Value | None, list[ir.Call]] = defaultdict(list)
            for call in calls:
                for task in sources_of(q, TASK, call):
                    by_task[task].append(call)
            for task, merged in by_task.items():
                if len(merged) > 1 and (place := _common_place(q, merged, task)):
                    name = merged[0].callee.name
                    plan.remark(170, merged[0], f"replaced {len(merged)} calls of {name} by one")
                    plan.edits.later(partial(_merge, merged, place.block))


def _common_place(q: Query, calls: list[ir.Call], task: ir.Value | None) -> ir.Instruction | None:
    """The last place that comes before all the calls, if it is in their task."""
    function = calls[0].function
    tree = dominators(q, function)
    home: ir.Block | None = calls[0].block
    while home and not all(tree.dominates(home, call.block) for call in calls):
        home = tree.immediate(home)
    if home is None:
        return None
    place = _first_in(home, calls)
    if place not in calls and any(isinstance(e, ir.FuncletPad) for e in function.instructions()):
        return None  # a new call might need a bundle
    is_open = not isinstance(task, ir.Call) or precedes(q, task, place)
    return place if is_open and task in sources_of(q, TASK, place) else None


def _first_in(block: ir.Block, calls: list[ir.Call]) -> ir.Instruction:
    return next(filter(set(calls).__contains__, block.instructions), block.terminator)


def _merge(calls: list[ir.Call], home: ir.Block) -> None:
    """The place is found anew, since another merge may have replaced the block's `invoke`."""
    place = _first_in(home, calls)
    if isinstance(place, ir.Call) and place in calls:
        kept = plain_call(place)
    else:
        kept = ir.Call(calls[0].callee, calls[0].arguments, name=calls[0].name)
        home.insert(kept, place)
    replace_calls([each for each in calls if each is not place], kept)
