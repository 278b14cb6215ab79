"""Deleting parallel regions that have no effect, together with their clauses.

A clause such as `num_threads` is a call of its own, which the next region takes up. Left behind, it
would go to another one. With an `if` clause, one such call serves a fork and a serialized copy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from attributor import ir
from attributor.attributes import intrinsic
from attributor.engine import Query
from attributor.graphs import closure
from openmp_opt.host.calls import erase_call
from openmp_opt.host.idleness import idle
from openmp_opt.host.runtime import OUTLINED, SERIALIZE, Role, calls_with, role_of
from openmp_opt.rewrites.plan import Plan


def delete_idle_regions(plan: Plan) -> None:
    parts = {call: _parts_of(plan.q, call) for call in _region_starts(plan.module)}
    partners: dict[ir.Call, list[ir.Call]] = defaultdict(list)
    for push in _pushes(plan.module):
        ahead = _up_to_a_region(push)
        if any(isinstance(each, ir.Return) or each.unwinds_to_caller for each in ahead):
            return  # any region of the module may get the clause
        may_go = role_of(push) and not any(map(_may_open_a_region, ahead))
        parts[push] = [push] if may_go else []
        for start in (e for e in ahead if isinstance(e, ir.Call) and _starts_a_region(e)):
            partners[push].append(start)
            partners[start].append(push)
    kept = set(closure([call for call in parts if not parts[call]], partners.__getitem__))
    for call in parts:
        if call not in kept and plan.q.program.may_change(call.function):
            if role_of(call) is Role.FORK:
                plan.remark(160, call, "removed a parallel region with no effect")
            for part in parts[call]:
                plan.edits.later(partial(erase_call, part))


def _region_starts(module: ir.Module) -> list[ir.Call]:
    return list(filter(_starts_a_region, calls_with(module, Role.FORK, Role.OPEN)))


def _starts_a_region(instruction: ir.Instruction) -> bool:
    role = role_of(instruction)
    return role is Role.FORK or (role is Role.OPEN and instruction.operands[-1].name == SERIALIZE)


def _pushes(module: ir.Module) -> list[ir.Call]:
    """The calls for clauses, unknown ones too."""
    prefixes = ("__kmpc_push_num_threads", "__kmpc_push_proc_bind")
    functions = (each for each in module.functions if each.name.startswith(prefixes))
    return [call for each in functions for call in ir.direct_calls(each.uses)]


def _up_to_a_region(push: ir.Instruction) -> list[ir.Instruction]:
    """What may run from a clause on, as far as the start of a region."""

    def following(instruction: ir.Instruction) -> Sequence[ir.Instruction]:
        if _starts_a_region(instruction):
            return []
        after = instruction.next
        return [after] if after else [each.instructions[0] for each in instruction.successors]

    return closure([push], following)


def _may_open_a_region(instruction: ir.Instruction) -> bool:
    if not isinstance(instruction, ir.Call) or intrinsic(instruction):
        return False
    return role_of(instruction) in (None, Role.OTHER)


def _parts_of(q: Query, start: ir.Call) -> list[ir.Call]:
    """The calls that make up a region, or none if it must stay."""
    if role_of(start) is Role.FORK:
        return [start] if _is_idle(q, start.arguments[OUTLINED]) else []
    parts, each = [start], start.next
    while each:
        if isinstance(each, ir.Call) and not intrinsic(each):
            if role_of(each) is Role.CLOSE:
                return [*parts, each]
            if each.uses or each.bundles or not _is_idle(q, each.callee):
                break
            parts.append(each)
        each = each.next
    return []


def _is_idle(q: Query, body: ir.Value) -> bool:
    return isinstance(body, ir.Function) and q.get(idle, body)
