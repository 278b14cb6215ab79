"""The accumulation registers that inline assembly needs. They flow from callees to kernels."""

from __future__ import annotations

import re

from amdgpu.bodies import calls_in
from amdgpu.implicit.call_edges import (
    blame_unknown,
    edges_of,
    outward_calls,
    pointer_targets,
    step_along,
)
from amdgpu.implicit.inputs import device_functions
from amdgpu.targets import stated_numbers, target_of
from attributor import ir
from attributor.attributes import Program, doubt, intrinsic
from attributor.engine import BoundedInteger, Query, attribute

AGPR_ALLOC = '"amdgpu-agpr-alloc"'
NO_AGPR = '"amdgpu-no-agpr"'  # what LLVM 19 and 20 have instead

_REGISTER_FILE = 256
_UNKNOWN = _REGISTER_FILE + 1
_REGISTER = re.compile(r"a(?:cc)?(?:(\d{1,9})|\[\d+:(\d{1,9})\]|\[(\d{1,9})\])")
_NOT_A_CLASS = re.compile(r"\{[^}]*\}|\^..")


class _Registers(BoundedInteger):
    def describe(self, value: int) -> str:
        return "any number" if value == _UNKNOWN else f"at most {value}" if value else "none"


def _functions_with_agprs(program: Program) -> list[ir.Function]:
    return [each for each in device_functions(program) if target_of(each).has_agpr_allocation]


@attribute(_Registers(best=0, worst=_UNKNOWN), positions=_functions_with_agprs)
def agprs(q: Query, function: ir.Function) -> int:
    """How many AGPRs must be set aside for the function and what it calls.

    The number steers register allocation and removes no input, so `optnone` is respected. With
    none set aside, llc spreads a function that makes calls over twice as many VGPRs.
    """
    reason = doubt(q, function) or (function.has("optnone") and "it is optnone")
    if reason and not (function.has(AGPR_ALLOC) or function.has(NO_AGPR)):
        q.give_up(reason, at=function)
    most = _needed_by_body(q, function)
    for call in outward_calls(q, function):
        edges = edges_of(q, call)
        if edges is None:
            return blame_unknown(q, call, _UNKNOWN)
        for edge in edges:
            if (count := q.get(agprs, edge.callee)) > most:
                most = q.blame(count, step_along(q, edge), because=(agprs, edge.callee))
    return most


@attribute(agprs.lattice)
def agprs_in_sight(q: Query, position: ir.Function | ir.Module) -> int:
    """Like `agprs`, but unseen code counts as needing none. A stated number below this is false.

    For the module it is the most for any function that a pointer may point to.
    """
    if isinstance(position, ir.Module):
        functions = pointer_targets(q, position)
        return max((q.get(agprs_in_sight, each) for each in functions), default=0)
    reached: list[ir.Function | ir.Module] = []
    for call in outward_calls(q, position):
        edges = edges_of(q, call)
        reached += [position.module] if edges is None else [edge.callee for edge in edges]
    return max([_needed_by_body(q, position), *(q.get(agprs_in_sight, each) for each in reached)])


def _needed_by_body(q: Query, function: ir.Function) -> int:
    most = 0
    # llc may use as many as the attribute grants, whatever the assembly asks for.
    if stated := stated_numbers(function, AGPR_ALLOC, 1, 2):
        most = q.blame(min(stated[0], _REGISTER_FILE), "its attributes say so", at=function)
    for call in calls_in(q, function):
        callee = call.callee
        count = (
            _of_constraints(call, callee) if isinstance(callee, ir.InlineAsm) else _of_name(call)
        )
        most = max(most, q.blame(min(count, _REGISTER_FILE), "it asks for them", at=call))
    return most


def _up_to(register: str, width: int = 1) -> int:
    """How many AGPRs there are up to the last of a named register; 0 for another kind."""
    found = _REGISTER.fullmatch(register.lower())
    if found is None:
        return 0
    return int(found[1]) + width if found[1] else int(found[2] or found[3]) + 1


def _of_name(call: ir.Call) -> int:
    """What `llvm.read_register` and its kin need; 0 for any other call."""
    operand = call.operands[0] if "_register." in intrinsic(call) else None
    node = operand.metadata if isinstance(operand, ir.MetadataValue) else None
    names = node.operands if isinstance(node, ir.MDNode) else ()
    return max((_up_to(name.value) for name in names if isinstance(name, ir.MDString)), default=0)


def _of_constraints(call: ir.Call, assembly: ir.InlineAsm) -> int:
    """Inputs and outputs may share registers, but neither may take one that is named."""
    layout = call.function.module.data_layout
    constraints = assembly.constraints.split(",")
    direct = [each for each in constraints if each.startswith("=") and "*" not in each]
    results = iter(call.type.contained if len(direct) > 1 else [call.type])
    arguments = (argument.type for argument in call.arguments)
    read = written = named = 0
    in_agprs: set[str] = set()
    for number, constraint in enumerate(constraints):
        is_output = constraint.startswith("=")
        type: ir.Type | None = None
        if constraint and constraint[0] not in "~!":
            type = next(results if constraint in direct else arguments, None)
        width = max(1, ((layout.store_size(type) or 0) + 3) // 4 if type else 0)
        registers = re.findall(r"\{([^}]*)\}", constraint)
        named = max([named, *(_up_to(register, width) for register in registers)])
        if "a" in _NOT_A_CLASS.sub("", constraint) or constraint in in_agprs:
            in_agprs.add(str(number))  # an input that is tied to this output names it by number
            if is_output:
                written += -written % width + width
            if not is_output or "&" in constraint:
                read += -read % width + width
    return named + max(read, written)
