"""Edits of values and single instructions."""

from __future__ import annotations

from collections.abc import Container, Iterable

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.calls import Call
from attributor.ir.model.constants import (
    BlockAddress,
    CompositeConstant,
    Constant,
    DSOLocalEquivalent,
    NoCFI,
    Poison,
    leaves,
)
from attributor.ir.model.control import PADS
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import GlobalValue
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import MDNode
from attributor.ir.model.module import Module
from attributor.ir.model.operations import Phi, after_phis
from attributor.ir.model.types import VOID
from attributor.ir.model.values import Value

LEADERS = (Phi, *PADS)


def reserve_name(function: Function, name: str) -> str:
    """Take `name`, or else `name` with a number after it."""
    module, names = function.module, function._names
    if names is None:
        values: list[Value] = [*function.arguments, *function.blocks, *function.instructions()]
        names = {value.name: 1 for value in values}
        journal.assign(module, function, "_names", names)
    unique = name
    while unique in names:
        unique = f"{name}{names[name]}"
        journal.put(module, names, name, names[name] + 1)
    journal.put(module, names, unique, 1)
    return unique


def replace_uses(old: Value, new: Value) -> None:
    if new is old:
        return
    if new.type is not old.type:
        raise EditError(f"{old.reference} has type {old.type}, but its replacement has {new.type}")
    if old._uses is None:
        raise EditError(f"the uses of the plain constant {old.reference} are not tracked")
    module = old._module()
    if module is None:
        return
    uses = old.uses
    if new._is_composite and old in leaves(new):
        raise EditError(f"{old.reference} cannot be replaced by a constant that contains it")
    if not isinstance(new, Constant | Block) and not all(
        isinstance(use.user, Instruction) for use in uses
    ):
        raise EditError(f"a constant or global uses {old.reference}, so only a constant will do")
    if isinstance(old, Instruction | Block | Argument):
        old.function._touch_body()  # its debug info may refer to the value
    journal.note_changed_uses(module)

    for use in uses:
        if use.user is new and isinstance(new, Instruction) and not isinstance(new, Phi):
            continue  # as in `x.replace_uses(Freeze(x))`
        if isinstance(use.user, Instruction | GlobalValue):
            journal.set_operand(use.user, use.index, new)
    # Rebuilding one constant can rebuild others that use it, so ask again each time.
    while old._uses and isinstance(user := next(reversed(old._uses))[0], CompositeConstant):
        replace_uses(user, _rebuilt(user, old, new))
    is_local = isinstance(new, Instruction | Argument)
    if not old._is_composite and not (is_local and isinstance(old, Constant)):
        journal.put(module, module._replacements, new, None)  # or the two would form a cycle
        journal.put(module, module._replacements, old, new)


def _rebuilt(constant: CompositeConstant, old: Value, new: Value) -> Value:
    if isinstance(constant, BlockAddress) and isinstance(old, Function):
        raise EditError(f"{old.reference} cannot be replaced while its blocks' addresses are used")
    if isinstance(constant, DSOLocalEquivalent | NoCFI) and not isinstance(new, GlobalValue):
        return new
    return constant.with_operands(new if part is old else part for part in constant.operands)


def poison_uses(values: Iterable[Instruction], doomed: Container[Value]) -> None:
    """Make poison of the uses of `values` by instructions that are not `doomed`."""
    for value in values:
        for user, index in list(value._uses or ()):
            if user not in doomed and isinstance(user, Instruction):
                journal.set_operand(user, index, Poison(value.type))


def require_member(block: Block, instruction: Instruction) -> None:
    if instruction.block is not block or not instruction.is_attached:
        raise EditError(f"'{instruction}' is not in the block {block.reference}")


def insert(block: Block, instruction: Instruction, before: Instruction | None) -> None:
    function, last = block.function, block._last
    module = function.module
    if instruction.is_attached:
        raise EditError(f"'{instruction}' is already in a block; erase it there first")
    if not block.is_attached or not function.is_attached:
        raise EditError(f"the block {block.reference} has been erased")
    if before is not None:
        require_member(block, before)
    is_terminated = last is not None and last.is_terminator
    if instruction.is_terminator and (is_terminated or before is not None):
        raise EditError("a terminator can only end a block; to replace one use set_terminator")
    if before is None and isinstance(instruction, Phi):
        before = after_phis(block._first)
    elif before is None and is_terminated:
        before = last
    if isinstance(before, LEADERS) and not isinstance(instruction, Phi):
        raise EditError(f"'{instruction}' cannot come before '{before}'")

    function._touch_body()
    if instruction.name:
        name = "" if instruction.type is VOID else reserve_name(function, instruction.name)
        journal.assign(module, instruction, "_name", name)
    if instruction.block is not block:
        journal.assign(module, instruction, "block", block)
    if instruction._at >= 0 or instruction._number >= 0:
        journal.assign(module, instruction, "_at", -1)
        journal.assign(module, instruction, "_number", -1)
    if before is None and block._trailing_records:
        journal.assign(module, instruction, "debug_records", block._trailing_records)
        journal.assign(module, block, "_trailing_records", ())
    journal.attach(module, block, instruction, before)
    journal.start_using(module, instruction)
    if function._attachments and isinstance(instruction, Call):
        _give_location(instruction)


def _give_location(call: Call) -> None:
    """In a function with debug info, LLVM wants a location on every call that could be inlined."""
    subprogram = call.function.metadata.get("dbg")
    if subprogram is not None and "dbg" not in call.metadata:
        near = call._next and call._next.metadata.get("dbg")
        fields = {"line": 0, "scope": subprogram}
        call.set_metadata("dbg", near or MDNode(kind="DILocation", fields=fields))


def require_unused(instruction: Instruction) -> None:
    for user, _ in instruction._uses or ():
        if user is not instruction:
            raise EditError(f"'{instruction}' cannot be erased while '{user}' uses it")


def erase(instruction: Instruction) -> None:
    if not instruction.is_attached:
        return
    require_unused(instruction)
    if instruction.is_terminator:
        from attributor.ir.edit.blocks import drop_edges

        drop_edges(instruction.block, instruction.successors)
    remove(instruction.function.module, instruction)


def remove(module: Module, instruction: Instruction) -> None:
    """Take an instruction out of its block with no checks. Its debug records stay behind."""
    block, following = instruction.block, instruction._next
    block.function._touch_body()
    if records := instruction.debug_records:
        if following is None:
            journal.assign(module, block, "_trailing_records", records + block._trailing_records)
        else:
            journal.assign(module, following, "debug_records", records + following.debug_records)
        journal.assign(module, instruction, "debug_records", ())
    if instruction.name and block.function._names is not None:
        journal.put(module, block.function._names, instruction.name, None)
    journal.stop_using(module, instruction)
    journal.detach(module, block, instruction)
