"""`idle`: a function that leaves no trace outside the parallel region that it runs in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attributor import ir
from attributor.attributes import (
    CallArgument,
    Program,
    body,
    callees,
    intrinsic,
    is_plain_write,
    is_removable,
    live_instructions,
    memory,
    never_synchronizes,
    nounwind,
    objects_of,
    readonly,
    require_finite_loops,
    willreturn,
)
from attributor.engine import FLAG, Query, attribute
from attributor.graphs import closure
from openmp_opt.host.runtime import OUTLINED, Role, calls_with, role_of

_HINTS = ("dbg.", "assume", "experimental.noalias.scope.decl")


def _outlined_functions(program: Program) -> list[ir.Function]:
    bodies = (fork.arguments[OUTLINED] for fork in calls_with(program.module, Role.FORK))
    return list(dict.fromkeys(each for each in bodies if isinstance(each, ir.Function)))


@attribute(FLAG, inductive=True, positions=_outlined_functions)
def idle(q: Query, function: ir.Function) -> bool:
    """It returns, writes only its own stack, and asks the runtime only for things of its team.

    So a region that runs nothing else can be deleted. What it sets or waits for ends with the team.
    """
    for instruction in _without_handlers(q, function):
        q.at = instruction
        if isinstance(instruction, ir.Call):
            _require_idle_call(q, instruction)
        elif isinstance(instruction, ir.Store) and is_plain_write(instruction):
            _require_own_stack(q, instruction.pointer)
        elif not instruction.is_terminator and not is_removable(q, instruction):
            q.give_up("it has an effect")
    if not q.get(willreturn, function):
        require_finite_loops(q, function)
    return True


def _without_handlers(q: Query, function: ir.Function) -> list[ir.Instruction]:
    """The live code that needs no exception to run. No idle call unwinds, whatever it states."""

    def following(block: ir.Block) -> Sequence[ir.Block]:
        end = block.terminator
        return [end.normal] if isinstance(end, ir.Invoke) else end.successors

    live = list(live_instructions(q, function))
    blocks = set(closure(body(q, function)[:1], following))
    return [each for each in live if each.block in blocks]


def _require_idle_call(q: Query, call: ir.Call) -> None:
    role = role_of(call)
    if role is Role.FORK:
        if not isinstance(outlined := call.arguments[OUTLINED], ir.Function):
            q.give_up("it opens an unknown region")
        q.require(idle, outlined)
    elif role is Role.OTHER:
        q.give_up("the runtime call has a lasting effect")
    elif role is Role.TEAMWORK:
        _require_own_stack(q, *call.arguments[1:])  # the first is the source location
    elif role or intrinsic(call).startswith(_HINTS):
        pass
    elif call.bundles or isinstance(call.callee, ir.InlineAsm):
        q.give_up("assembly or an operand bundle may do anything")
    elif _writes_only_its_operands(q, call):
        if q.get(memory, call).access() & ir.WRITE:
            _require_own_stack(q, *_written_operands(q, call))
    else:
        for callee in callees(q, call):
            q.require(idle, callee)


def _writes_only_its_operands(q: Query, call: ir.Call) -> bool:
    if q.get(memory, call).with_("argmem", 0).access() & ir.WRITE:
        return False
    return q.get(willreturn, call) and q.get(nounwind, call) and never_synchronizes(q, call)


def _written_operands(q: Query, call: ir.Call) -> Iterator[ir.Value]:
    for index, value in enumerate(call.arguments):
        is_pointer = isinstance(value.type, ir.PointerType)
        if not (is_pointer and q.get(readonly, CallArgument(call, index))):
            yield value


def _require_own_stack(q: Query, *values: ir.Value) -> None:
    for pointer in (each for each in values if each.type.holds_pointer):
        objects = objects_of(q, pointer) if isinstance(pointer.type, ir.PointerType) else None
        if objects is None or not all(isinstance(each, ir.Alloca) for each in objects):
            q.give_up("it may write memory that outlives it")
