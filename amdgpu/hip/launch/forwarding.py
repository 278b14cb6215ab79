"""Handing a configuration from its push to its pop without the runtime."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from amdgpu.hip.launch.push_result import folded, literal, successors_taken
from amdgpu.hip.launch.stubs import insert_before
from attributor import ir
from attributor.attributes import intrinsic, stripped

_I8, _I32, _I64, _POINTER = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType(0)
_PAIR = ir.ArrayType(_I64, 2)
# A dim3 is x and y in one integer and z in another on x86-64, and one array on AArch64.
_PUSH_OPERANDS = ([_I64, _I32, _I64, _I32, _I64, _POINTER], [_PAIR, _PAIR, _I64, _POINTER])
_DIM3_SIZE, _Z_OFFSET = 12, 8
_MAX_BLOCKS = 8

# What a pop writes through one of its operands, by offset and type.
_Fields = Mapping[tuple[int, ir.Type], ir.Value]


def is_known_push(layout: ir.DataLayout, push: ir.Call) -> bool:
    types = [argument.type for argument in push.arguments]
    return not layout.big_endian and push.type is _I32 and types in _PUSH_OPERANDS


def is_known_pop(pop: ir.Call) -> bool:
    return pop.type is _I32 and [argument.type for argument in pop.arguments] == [_POINTER] * 4


def replace_pop(pop: ir.Call, pushed: Sequence[ir.Value]) -> None:
    """Give the readers of a pop's results the operands of the push."""
    *dimensions, shared_bytes, stream = pushed
    half = len(dimensions) // 2
    results: list[_Fields] = [
        _dim3_fields(pop, dimensions[:half]),
        _dim3_fields(pop, dimensions[half:]),
        {(0, _I64): shared_bytes},
        {(0, _POINTER): stream},
    ]
    later = _straight_after(pop)
    dead: list[ir.Instruction] = []
    for pointer, fields in zip(pop.arguments, results, strict=True):
        is_alone = list(pop.arguments).count(pointer) == 1
        plan = _forwarding(pointer, pop, fields, later) if is_alone else None
        if plan is None:
            _store(pop, pointer, fields)
            continue
        for instruction, value in plan.items():
            if value is not None:
                instruction.replace_uses(value)
        dead += plan
    remove_call(pop)
    for instruction in reversed(dead):
        instruction.erase()
    made = [value for fields in results for value in fields.values() if value not in pushed]
    for value in made:
        _erase_unused_chain(value, pushed)


def _erase_unused_chain(value: ir.Value, kept: Sequence[ir.Value]) -> None:
    while isinstance(value, ir.Cast | ir.ExtractValue) and value not in kept and not value.uses:
        value.erase()
        value = value.operands[0]


def _dim3_fields(pop: ir.Call, parts: Sequence[ir.Value]) -> _Fields:
    if len(parts) == 2:
        return {(0, _I64): parts[0], (_Z_OFFSET, _I32): parts[1]}
    xy, wide_z = (insert_before(pop, ir.ExtractValue(parts[0], [index])) for index in (0, 1))
    z = insert_before(pop, ir.Cast("trunc", wide_z, _I32))
    return {(0, _I64): xy, (_Z_OFFSET, _I32): z, (0, _PAIR): parts[0]}


def _store(pop: ir.Call, pointer: ir.Value, fields: _Fields) -> None:
    for (offset, type), value in fields.items():
        if type is not _PAIR:
            address = pointer
            if offset:
                step = ir.GetElementPtr(_I8, pointer, [ir.ConstantInt(_I64, offset)])
                address = insert_before(pop, step)
            insert_before(pop, ir.Store(value, address, align=4))


def _straight_after(first: ir.Instruction) -> dict[ir.Instruction, int]:
    """Number the instructions that can only be reached from `first`, in a straight line."""
    block = first.block
    line = list(block.instructions[block.instructions.index(first) :])
    for _ in range(_MAX_BLOCKS):
        end = block.terminator
        if not isinstance(end, ir.Invoke) and len(end.successors) != 1:
            break
        block = end.successors[0]
        if len(block.predecessors) != 1 or block is first.block:
            break
        line += block.instructions
    return {instruction: index for index, instruction in enumerate(line)}


def _forwarding(
    slot: ir.Value, writer: ir.Instruction, fields: _Fields, order: Mapping[ir.Instruction, int]
) -> dict[ir.Instruction, ir.Value | None] | None:
    """If a slot only carries `fields` from `writer` to later loads: all that can then be erased,
    definitions first, with the value of each load."""
    if not isinstance(slot, ir.Alloca):
        return None
    layout = slot.function.module.data_layout
    plan: dict[ir.Instruction, ir.Value | None] = {slot: None}
    pointers: list[ir.Value] = [slot]
    for pointer in pointers:
        offset = stripped(layout, pointer).constant
        for use in pointer.uses:
            user = use.user
            if not isinstance(user, ir.Instruction) or offset is None:
                return None
            is_later = order.get(user, -1) > order[writer]
            if user is writer and pointer is slot:
                continue
            if isinstance(user, ir.GetElementPtr):
                pointers.append(user)
                plan[user] = None
            elif intrinsic(user).startswith("lifetime."):
                plan[user] = None
            elif isinstance(user, ir.Load) and is_later and not user.volatile:
                if (value := fields.get((offset, user.type))) is None:
                    return None
                plan[user] = value
            elif is_later and offset == 0 and use.index == 1 and _copies_dim3(user, fields):
                onward = _forwarding(user.operands[0], user, fields, order)
                if onward is None:
                    return None
                plan |= {**onward, user: None}
            else:
                return None
    return plan


def _copies_dim3(instruction: ir.Instruction, fields: _Fields) -> bool:
    return (
        (_Z_OFFSET, _I32) in fields
        and intrinsic(instruction).startswith("memcpy.p")
        and instruction.operands[0] is not instruction.operands[1]
        and [literal(operand) for operand in instruction.operands[2:4]] == [_DIM3_SIZE, 0]
    )


def remove_call(call: ir.Call) -> None:
    """Erase a push or a pop as one that succeeded, and fold the tests of its result."""
    if isinstance(call, ir.Invoke):
        call = call.to_call()
    pending: list[tuple[ir.Instruction, int]] = [(call, 0)]
    for instruction, number in pending:
        if not instruction.is_attached or not isinstance(instruction.type, ir.IntType):
            continue
        users = [use.user for use in instruction.uses if isinstance(use.user, ir.Instruction)]
        instruction.replace_uses(ir.ConstantInt(instruction.type, number))
        instruction.erase()
        for user in users:
            if not user.is_attached:
                continue
            if user.is_terminator:
                taken = successors_taken(user, literal)
                if len(taken) < len(user.successors):
                    user.block.set_terminator(ir.Branch(taken[0]))
            elif (result := folded(user, literal)) is not None:
                pending.append((user, result))
