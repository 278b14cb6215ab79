"""How much of the runtime's state is known in all the code that a kernel runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes import can_be_copied, doubt, use_list
from attributor.engine import BitSet, Input, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.parallel_regions import access_to_runtime, may_be_serialised
from openmp_opt.attributes.region_limits import may_wait
from openmp_opt.runtime.functions import (
    ARGUMENTS,
    COUNT,
    OUTLINED,
    PTR,
    WRAPPER,
    Role,
    is_runtime,
    role_of,
)
from openmp_opt.runtime.kernels import (
    GenericKernel,
    calls_in,
    ends_its_kernel,
    is_called,
    kernel_functions,
    kernel_of,
)
from openmp_opt.state.direct_regions import is_sized
from openmp_opt.state.variables import RuntimeState, runtime_state

_KNOWN = BitSet("mode", "control variables", "level", "all")
MODE, STEADY, LEVEL, NO_START = (1 << bit for bit in range(4))
_MODELLED = (Role.INIT, Role.DEINIT, Role.PARALLEL, Role.BARRIER)


class _Visit(NamedTuple):
    """A function that a kernel runs. `is_named` is false below a call that has no known callee."""

    function: ir.Function
    in_region: bool
    is_named: bool


@attribute(_KNOWN, positions=kernel_functions)
def known_state(q: Query, function: ir.Function) -> int:
    """What is known of the state of the linked runtime wherever the kernel reads it.

    The control variables are known if only regions change them, and no region is serialised. The
    level is known if, besides, the kernel is SPMD and can call each region itself. If all is
    known, the kernel uses nothing else that the runtime's start sets up.
    """
    kernel, state = kernel_of(q, function), runtime_state(q, q.program.module)
    if state is None:
        q.give_up("no runtime with a known layout is linked in", at=function)
    if kernel is None or kernel.init is None or kernel.configuration.environment is None:
        q.give_up((kernel and kernel.problem) or "it has no environment of its own", at=function)
    if isinstance(kernel, GenericKernel):
        q.give_up("its mode may yet change", at=function)
    if is_called(q, function) or not q.program.may_change(function):
        q.give_up("it is optnone, or also called as a function", at=function)
    claims = _KNOWN.best
    if not kernel.is_spmd:
        claims = q.blame(MODE | STEADY, "its workers get their regions from the runtime")

    def following(visit: _Visit) -> Iterator[_Visit]:
        nonlocal claims
        claims &= _claims_of_body(q, state, visit)
        for call, role in calls_in(q, visit.function):
            q.at = call
            if role is Role.PARALLEL:
                claims &= _claims_of_region(q, call, visit)
            in_region = visit.in_region or role is Role.PARALLEL
            named = [call.operands[index] for index in code_operands(q, call)]
            for each in named:
                if isinstance(each, ir.Function) and not each.is_declaration:
                    if each is not call.callee or role not in _MODELLED:
                        yield _Visit(each, in_region, visit.is_named)
            if not all(_is_known(q, call, each) for each in named):
                is_unlinked = role is not None and getattr(call.callee, "is_declaration", False)
                if is_unlinked or not state.variable.is_local:
                    claims &= q.blame(MODE, "unknown code may use the state")
                exposed = _exposed_functions(q, function.module)
                yield from (_Visit(each, in_region, is_named=False) for each in exposed)

    closure([_Visit(function, in_region=False, is_named=True)], following)
    return claims


def _claims_of_body(q: Query, state: RuntimeState, visit: _Visit) -> int:
    function, claims = visit.function, _KNOWN.best
    if uses := state.uses.get(function):
        for each in [*uses.stores, *uses.others][:1]:
            return q.blame(MODE, "it may change a control variable or start a task", at=each)
    if function in state.needing_a_start:
        claims = q.blame(MODE | STEADY | LEVEL, "it needs the runtime to be started", at=function)
    if function in state_users(q, function.module):
        if not visit.is_named:
            reason = "it reads the state, and may be called by unknown code or through a pointer"
            claims = q.blame(MODE | STEADY, reason, at=function)
        elif not kernel_of(q, function) and not can_run_as_copy(q, function):
            claims = q.blame(MODE | STEADY, "it reads the state, and cannot be copied", at=function)
    return claims


def _claims_of_region(q: Query, call: ir.Call, visit: _Visit) -> int:
    if visit.in_region:
        return q.blame(MODE, "a region may open another")
    if may_be_serialised(q, call):
        return q.blame(MODE, "the `if` clause of a region may be false")
    if not _can_be_called(call):
        return q.blame(MODE | STEADY, "the body of a region is not known, or of an unknown shape")
    if is_sized(call) and may_wait(q, call) and not ends_its_kernel(q, call):
        return q.blame(MODE | STEADY, "a region may wait at a barrier with only some threads")
    return _KNOWN.best


def _can_be_called(call: ir.Call) -> bool:
    """Whether a parallel call names a body that takes just what the runtime would pass."""
    body, count = call.operands[OUTLINED], call.operands[COUNT]
    if not isinstance(body, ir.Function) or not isinstance(count, ir.ConstantInt):
        return False
    is_strict = not all(getattr(each, "is_zero", False) for each in call.arguments[COUNT + 1 :])
    types, word = body.function_type.parameters, ir.IntType(body.module.data_layout.pointer_bits())
    return (
        not (call.is_terminator or is_strict or body.function_type.variadic)
        and len(types) == 2 + count.value
        and all(each is PTR for each in (*types[:2], call.operands[ARGUMENTS].type))
        and all(each in (PTR, word) for each in types[2:])
    )


def code_operands(q: Query, call: ir.Call) -> list[int]:
    """The numbers of the operands that a call runs: its callee, and what the runtime calls back."""
    own, callee = len(call.operands) - 1, call.callee
    if role_of(call) is Role.PARALLEL:
        has_wrapper = isinstance(call.operands[WRAPPER], ir.Function | ir.Instruction | ir.Argument)
        return [own, OUTLINED, *[WRAPPER] * has_wrapper]
    if not isinstance(callee, ir.Function) or not is_runtime(callee):
        return [own]
    return [own, *(index for index in _called_parameters(q, callee) if index < len(call.arguments))]


@Input
def _called_parameters(q: Query, function: ir.Function) -> Sequence[int]:
    callees = (call.callee for call, _ in calls_in(q, function))
    return sorted({each.index for each in callees if isinstance(each, ir.Argument)})


def _is_known(q: Query, call: ir.Call, code: ir.Value) -> bool:
    """Whether some code that a call runs is at hand, or neither reads nor writes the state."""
    if isinstance(code, ir.Function) and not code.is_declaration:
        return is_runtime(code) or not doubt(q, code)
    if code is not call.callee:
        return False
    if isinstance(code, ir.Argument) and is_runtime(call.function):
        return True  # the calls of that function name it
    return role_of(call) in (Role.ONCE, Role.ASSIGNMENT) or not access_to_runtime(q, call)


def can_run_as_copy(q: Query, function: ir.Function) -> bool:
    """Whether a call of a function may run a copy of its body instead."""
    is_final = is_runtime(function) or not doubt(q, function)
    return is_final and not kernel_of(q, function) and can_be_copied(q, function)


def _is_run(q: Query, use: ir.Use) -> bool:
    return isinstance(use.user, ir.Call) and use.index in code_operands(q, use.user)


@Input
def _exposed_functions(q: Query, module: ir.Module) -> Sequence[ir.Function]:
    """The functions that unknown code, or a call through a pointer, may run."""

    def is_exposed(function: ir.Function) -> bool:
        uses = use_list(q, function)
        is_kept = all(_is_run(q, use) or isinstance(use.user, ir.ICmp) for use in uses)
        return not (function.is_local and is_kept) and not kernel_of(q, function)

    return list(filter(is_exposed, q.program.definitions))


@Input
def state_users(q: Query, module: ir.Module) -> frozenset[ir.Function]:
    """The functions that use the state, themselves or in the code that they name."""

    def callers(function: ir.Function) -> list[ir.Function]:
        calls = (use.user for use in use_list(q, function) if _is_run(q, use))
        return [each.function for each in calls if isinstance(each, ir.Call)]

    state = runtime_state(q, module)
    return frozenset(closure(state.uses, callers) if state else ())
