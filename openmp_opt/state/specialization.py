"""Folding the runtime's state into the code that a kernel runs.

Each function that uses the state gets a copy for each situation in which it runs, and there the
loads of known fields become constants. Where the level is known too, nothing is left that reads
the state: the kernel calls its regions itself, and does not start the runtime.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.engine import Query
from attributor.graphs import closure
from openmp_opt.rewrites.plan import Plan, withdraw_for_runtime_calls
from openmp_opt.runtime.functions import I32, OUTLINED, PTR, WRAPPER, Role, role_of
from openmp_opt.runtime.helpers import BLOCK_SIZE, GUARD_HELPERS, TEAM_BARRIER
from openmp_opt.runtime.kernels import TEAM_STATE, Kernel, calls_in, kernels
from openmp_opt.state.direct_regions import Sizes, call_directly, is_sized, pass_team_size
from openmp_opt.state.steadiness import (
    LEVEL,
    NO_START,
    STEADY,
    can_run_as_copy,
    code_operands,
    known_state,
    state_users,
)
from openmp_opt.state.variables import (
    TEAM_SIZE,
    Field,
    RuntimeState,
    Situation,
    Uses,
    runtime_state,
)

_HELPERS = (*GUARD_HELPERS, BLOCK_SIZE)


class _Version(NamedTuple):
    function: ir.Function
    situation: Situation


_Links = dict[tuple[ir.Call, int], _Version]
"""For the operands of a function's calls, the versions that they are to name."""


def fold_runtime_state(plan: Plan) -> None:
    q, state = plan.q, runtime_state(plan.q, plan.module)
    if state is None or not plan.is_linked:
        return
    versions: dict[_Version, _Links] = {}

    def linked(version: _Version) -> list[_Version]:
        if version not in versions:
            versions[version] = dict(_links(q, version))
        return list(versions[version].values())

    roots, unneeded = [], []
    for kernel in kernels(q, plan.module):
        if situation := _situation(plan, kernel):
            roots.append(_Version(kernel.function, situation))
            if situation.level is not None:
                plan.provide(_HELPERS)
                unneeded += [kernel.init] if q.get(known_state, kernel.function) & NO_START else []
    closure(roots, linked)
    plan.edits.later(partial(_rewrite, state, versions, roots, unneeded))


def _situation(plan: Plan, kernel: Kernel) -> Situation | None:
    """The one in which a kernel starts, if anything is known."""
    known = plan.q.get(known_state, kernel.function)
    if not known:
        return None
    has_level = bool(known & LEVEL) and not plan.missing(_HELPERS)
    what = "state" if has_level else "mode and control variables" if known & STEADY else "mode"
    plan.remark(180, kernel.function, f"folded the runtime's {what} into the kernel")
    return Situation(kernel.is_spmd, bool(known & STEADY), 0 if has_level else None)


def _links(q: Query, version: _Version) -> Iterator[tuple[tuple[ir.Call, int], _Version]]:
    function, situation = version
    users = state_users(q, function.module)
    for call, role in calls_in(q, function):
        indices, inner = code_operands(q, call), situation
        if situation.level is not None and role in (Role.DEINIT, Role.BARRIER):
            continue
        if role is Role.PARALLEL and situation.level is not None:
            inner = situation._replace(level=1, is_sized=is_sized(call))
            indices = [OUTLINED]
        elif role is Role.PARALLEL:  # a worker loop knows a wrapper by its address
            indices = [each for each in indices if each != WRAPPER]
        for index in indices:
            code = call.operands[index]
            if isinstance(code, ir.Function) and code in users and can_run_as_copy(q, code):
                yield (call, index), _Version(code, inner)


def _rewrite(
    state: RuntimeState,
    versions: dict[_Version, _Links],
    roots: list[_Version],
    unneeded_starts: list[ir.Call | None],
) -> None:
    homes = {each: each.function if each in roots else _copy(each) for each in versions}
    twins = {
        version: dict(zip(version.function.instructions(), home.instructions(), strict=True))
        for version, home in homes.items()
    }
    images: dict[Situation, ir.Constant] = {}
    opening: list[ir.Function] = []
    sizes: dict[ir.Instruction, ir.Value] = {}
    for version, links in versions.items():
        (function, situation), twin = version, twins[version]
        uses, known = state.uses.get(function, Uses()), state.contents(situation)
        _fold_loads(uses, known, twin)
        if situation.level is not None:
            if uses.choices and situation not in images:
                images[situation] = _add_constant(function.module, state, situation)
            _fold_other_uses(uses, known, twin, images.get(situation))
        roles = {call: role_of(call) for call in twin if isinstance(call, ir.Call)}
        for (call, index), target in links.items():
            twin[call].set_operand(index, homes[target])
        for call, role in roles.items() if situation.level is not None else ():
            if role is not Role.INIT or call in unneeded_starts:
                sizes |= _do_without_runtime(twin[call], role, state)
                opening += [homes[version]] if role is Role.PARALLEL else []
    withdraw_for_runtime_calls(state.variable.module, opening)
    sized = [each for each in versions if each.situation.is_sized]
    size_loads = (
        twins[each][load]
        for each in sized
        for load, field in state.uses.get(each.function, Uses()).loads.items()
        if field == (TEAM_STATE, TEAM_SIZE)
    )
    pass_team_size([homes[each] for each in sized], size_loads, sizes, state.variable)


def _copy(version: _Version) -> ir.Function:
    copy = version.function.clone(version.function.name + version.situation.suffix)
    copy.linkage = "internal"
    return copy


_Twins = Mapping[ir.Instruction, ir.Instruction]


def _fold_loads(uses: Uses, known: Mapping[Field, ir.Constant], twin: _Twins) -> None:
    for load, field in uses.loads.items():
        if field in known:
            twin[load].replace_uses(known[field])
            twin[load].erase()


def _fold_other_uses(
    uses: Uses, known: Mapping[Field, ir.Constant], twin: _Twins, image: ir.Constant | None
) -> None:
    """Drop the stores of the runtime's start, and read the control variables from a constant."""
    for store, field in uses.stores.items():
        if field in known:
            twin[store].erase()
    for (choice, index), offset in uses.choices.items():
        assert image is not None
        operands = [image, ir.ConstantInt(I32, offset)]
        inner = ir.ConstantExpr("getelementptr", PTR, operands, source_type=ir.IntType(8))
        twin[choice].set_operand(index, inner if offset else image)


def _add_constant(module: ir.Module, state: RuntimeState, situation: Situation) -> ir.Constant:
    values, name = state.control_variables(situation), f"control_variables{situation.suffix}"
    made = module.add_variable(
        name, values.type, values, linkage="private", is_constant=True, align=state.variable.align
    )
    return made if made.type is PTR else ir.ConstantExpr("addrspacecast", PTR, [made])


def _do_without_runtime(call: ir.Instruction, role: Role | None, state: RuntimeState) -> Sizes:
    assert isinstance(call, ir.Call)
    if role is Role.PARALLEL:
        body = call.operands[OUTLINED]
        assert isinstance(body, ir.Function)
        return call_directly(call, body, state.variable)
    if role is Role.BARRIER:
        barrier = call.function.module.function(TEAM_BARRIER.name)
        call.set_operand(-1, barrier)
        call.calling_convention = barrier.calling_convention
    elif role is Role.INIT:
        call.replace_uses(ir.ConstantInt(I32, -1))
        call.erase()
    elif role is Role.DEINIT:
        call.erase()
    return {}
