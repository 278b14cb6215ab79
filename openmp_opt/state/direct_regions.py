"""Running a region of an SPMD kernel without the runtime: a call of its body between barriers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from attributor import ir
from openmp_opt.rewrites.guards import run_if
from openmp_opt.runtime.functions import ARGUMENTS, I32, NUM_THREADS, PTR
from openmp_opt.runtime.helpers import BLOCK_SIZE, TEAM_BARRIER, THREAD_ID
from openmp_opt.state.variables import TEAM_SIZE

_ZERO = ir.ConstantInt(I32, 0)

Sizes = Mapping[ir.Instruction, ir.Value]
"""For the calls of regions that have a `num_threads` clause, the size of the team."""


def is_sized(parallel: ir.Call) -> bool:
    """Whether a parallel call may ask for fewer threads than the block has."""
    request = parallel.operands[NUM_THREADS]
    return not (isinstance(request, ir.ConstantInt) and request.signed == -1)


def call_directly(parallel: ir.Call, body: ir.Function, state: ir.GlobalVariable) -> Sizes:
    """Replace a parallel call by a call of `body`, which must not ask the runtime for its level."""
    module, after = body.module, parallel.next
    assert after is not None
    thread = _before(parallel, THREAD_ID.call(module, name="thread"))
    size = _publish_size(parallel, thread, state) if is_sized(parallel) else None
    _before(parallel, TEAM_BARRIER.call(module, ir.ConstantNull(PTR), thread))
    if size:
        last = _before(parallel, ir.BinaryOp("sub", size, ir.ConstantInt(I32, 1)))
        is_in_team = _before(parallel, ir.ICmp("ule", thread, last, name="is.in.team"))
        run_if(is_in_team, parallel, "region")
    arguments = [_slot_with(thread, parallel), _slot_with(_ZERO, parallel)]
    for index, parameter in enumerate(body.arguments[2:]):
        array, number = parallel.operands[ARGUMENTS], ir.ConstantInt(I32, index)
        address = _before(parallel, ir.GetElementPtr(PTR, array, [number]))
        arguments.append(_before(parallel, ir.Load(parameter.type, address)))
    call = _before(parallel, ir.Call(body, arguments, attributes=ir.AttributeSet("convergent")))
    _before(after, TEAM_BARRIER.call(module, ir.ConstantNull(PTR), thread))
    parallel.erase()
    return {call: size} if size else {}


def pass_team_size(
    functions: Iterable[ir.Function],
    loads: Iterable[ir.Instruction],
    sizes: Sizes,
    state: ir.GlobalVariable,
) -> None:
    """Let the functions of such regions take the size as a parameter, in place of their `loads`.

    It then stays in one register across barriers. A callback of the runtime still has to load it.
    """
    loads = list(loads)

    def size_at(call: ir.Call) -> ir.Value:
        if call in sizes:
            return sizes[call]
        loads.append(load := _before(call, ir.Load(I32, _size_field(call, state), align=4)))
        return load

    changeable = [each for each in functions if not each.why_signature_is_fixed()]
    added = [each.add_parameter(I32, size_at, name="team.size") for each in changeable]
    parameters = {each.function: each for each in added}
    for load in (each for each in loads if each.function in parameters):
        load.replace_uses(parameters[load.function])
        load.erase()


def _size_field(anchor: ir.Instruction, state: ir.GlobalVariable) -> ir.Value:
    offset = ir.ConstantInt(I32, TEAM_SIZE)
    return _before(anchor, ir.GetElementPtr(ir.IntType(8), state, [offset]))


def _before(anchor: ir.Instruction, new: ir.Instruction) -> ir.Instruction:
    return anchor.block.insert(new, anchor)


def _publish_size(parallel: ir.Call, thread: ir.Value, state: ir.GlobalVariable) -> ir.Value:
    """Let thread 0 store the team's size, in which 0 stands for the whole block.

    Only a region reads it, so the barriers of the regions order the store.
    """
    request = parallel.operands[NUM_THREADS]
    threads = _before(parallel, BLOCK_SIZE.call(state.module))
    is_fewer = _before(parallel, ir.ICmp("ult", request, threads))
    granted = _before(parallel, ir.Select(is_fewer, request, threads))  # whose range LLVM knows
    is_whole = _before(parallel, ir.ICmp("eq", granted, threads))
    size = _before(parallel, ir.Select(is_whole, _ZERO, granted, name="team.size"))
    field = _size_field(parallel, state)
    is_main = _before(parallel, ir.ICmp("eq", thread, _ZERO, name="is.main"))
    run_if(is_main, _before(parallel, ir.Store(size, field, align=4)), "guarded")
    return size


def _slot_with(number: ir.Value, before: ir.Instruction) -> ir.Value:
    """A generic pointer to a stack slot that holds a number."""
    function = before.function
    slot = ir.Alloca(I32, align=4, address_space=function.module.data_layout.alloca_address_space)
    _before(function.entry.instructions[0], slot)
    _before(before, ir.Store(number, slot, align=4))
    return slot if slot.type is PTR else _before(before, ir.Cast("addrspacecast", slot, PTR))
