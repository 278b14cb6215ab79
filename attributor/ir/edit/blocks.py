"""Edits of the control-flow graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from attributor.ir.edit import journal
from attributor.ir.edit.instructions import (
    LEADERS,
    insert,
    poison_uses,
    remove,
    require_member,
    require_unused,
    reserve_name,
)
from attributor.ir.errors import EditError
from attributor.ir.model.calls import Call, Invoke
from attributor.ir.model.constants import BlockAddress, ConstantExpr, ConstantInt
from attributor.ir.model.control import PADS, Branch, CatchSwitch, Unreachable
from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import MDNode, MDString
from attributor.ir.model.operations import Phi, after_phis
from attributor.ir.model.types import IntType

# A phi this much longer than what it loses is reordered, so that its other uses need no update.
_LONG_PHI = 32


def _swap_out(phi: Phi, source: Block) -> None:
    """Remove one entry for `source`, if there is one, without a search through all of them."""
    sources = phi.incoming_blocks
    if phi._places is None:
        phi._places = {block: at for at, block in enumerate(sources)}
    at = phi._places.get(source, len(sources))
    if at >= len(sources) or sources[at] is not source:
        if source not in sources:
            return
        at = sources.index(source)
    phi._places[sources[-1]] = at
    journal.swap_out_incoming(phi, at)


def _remove_incoming(target: Block, edges: Counter[Block]) -> None:
    for phi in target.phis:
        if len(phi.operands) > _LONG_PHI * edges.total():
            for source in edges.elements():
                _swap_out(phi, source)
            continue
        left, kept = edges.copy(), []
        for value, source in phi.incoming:
            if left[source]:
                left[source] -= 1
            else:
                kept.append((value, source))
        journal.set_operands(phi, [value for value, _ in kept])
        journal.update(phi, "incoming_blocks", [source for _, source in kept])


def drop_edges(source: Block, targets: Iterable[Block]) -> None:
    for target, times in Counter(targets).items():
        _remove_incoming(target, Counter({source: times}))


def _inherit(new: Instruction, old: Instruction, *kinds: str) -> None:
    for kind in kinds:
        if kind in old.metadata and kind not in new.metadata:
            new.set_metadata(kind, old.metadata[kind])


def set_terminator(block: Block, new: Instruction) -> None:
    if not new.is_terminator or new.is_attached:
        raise EditError(f"'{new}' is not a terminator that is free to be inserted")
    old = block._last
    if old is not None and old.is_terminator:
        require_unused(old)
        before, after = Counter(old.successors), Counter(new.successors)
        drop_edges(block, (before - after).elements())
        for target in (after - before).elements():  # one more edge carries the same values
            for phi in target.phis if target in before else ():
                phi.add_incoming(phi.operands[phi.incoming_blocks.index(block)], block)
        _inherit(new, old, "dbg", *["llvm.loop"] * bool(after))
        remove(block.function.module, old)
    insert(block, new, None)


def truncate(block: Block, first: Instruction) -> None:
    require_member(block, first)
    module = block.function.module
    start = after_phis(first)
    if isinstance(start, CatchSwitch):
        raise EditError("a block that unwinding leads to must keep its catchswitch")
    start = start._next if isinstance(start, PADS) else first  # a pad must stay for its edges
    if start is None:
        insert(block, Unreachable(), None)
        return
    if isinstance(start, Unreachable):
        return
    _require_no_musttail_before(start)
    doomed = dict.fromkeys(journal.members(start))
    drop_edges(block, block.successors)
    poison_uses(doomed, doomed)
    for instruction in reversed(doomed):
        if instruction is not start and instruction.debug_records:
            journal.assign(module, instruction, "debug_records", ())
        remove(module, instruction)
    end = Unreachable()
    _inherit(end, start, "dbg")
    insert(block, end, None)


def _require_no_musttail_before(instruction: Instruction) -> None:
    previous = instruction._previous
    if previous is not None and previous.opcode == "bitcast":
        previous = previous._previous
    if isinstance(previous, Call) and previous.tail == "musttail":
        raise EditError(f"'{previous}' must stay just before its ret")


def become_definition(function: Function) -> None:
    function._touch()
    function.set_metadata("dbg", None)  # a definition needs a distinct subprogram
    if function.linkage == "extern_weak":
        function.linkage = "weak"


def add_block(function: Function, name: str, after: Block | None) -> Block:
    module = function.module
    if after is not None and (after.function is not function or not after.is_attached):
        raise EditError(f"{after.reference} is not a block of {function.reference}")
    function._touch_body()
    if function.is_declaration:
        become_definition(function)
    block = Block(function, name and reserve_name(function, name))
    journal.attach(module, function, block, None if after is None else after._next)
    return block


def split(block: Block, before: Instruction, name: str) -> Block:
    require_member(block, before)
    if isinstance(before, LEADERS):
        raise EditError(f"'{before}' must stay at the start of its block")
    _require_no_musttail_before(before)
    moving = journal.members(before)
    for instruction in moving:
        if instruction.is_bound_to_block:
            raise EditError(f"'{instruction}' must stay in the block {block.reference}")
    module = block.function.module
    rest = add_block(block.function, name, block)
    for instruction in moving:
        journal.detach(module, block, instruction)
        journal.assign(module, instruction, "block", rest)
        journal.attach(module, rest, instruction, None)
    for target, edges in Counter(rest.successors).items():
        for phi in target.phis:
            sources, at = phi.incoming_blocks.copy(), 0
            with suppress(ValueError):
                for _ in range(edges):
                    at = sources.index(block, at)
                    sources[at] = rest
            journal.update(phi, "incoming_blocks", sources)
    branch = Branch(rest)
    _inherit(branch, before, "dbg")
    insert(block, branch, None)
    return rest


def erase_blocks(function: Function, blocks: Iterable[Block]) -> None:
    doomed = {block: None for block in blocks if block.is_attached}
    if not doomed:
        return
    for block in doomed:
        if block.function is not function:
            raise EditError(f"{block.reference} is not a block of {function.reference}")
        for source in block.predecessors:
            if source not in doomed:
                raise EditError(f"{source.reference} still branches to {block.reference}")
    is_whole_body = function.entry in doomed
    if is_whole_body and len(doomed) != len(function.blocks):
        raise EditError("the entry block can only be erased together with all the others")
    remove_blocks(function, doomed)
    if is_whole_body:
        function._touch()
        function.linkage, function.comdat = "external", None
        journal.set_operands(function, [])
        journal.update(function, "_roles", ())
        journal.update(function, "_attachments", ())


def remove_blocks(function: Function, doomed: dict[Block, None]) -> None:
    """Take blocks out of their function with no checks."""
    module = function.module
    function._touch_body()
    edges: dict[Block, Counter[Block]] = {}
    for block in doomed:
        for target in block.successors:
            if target not in doomed:
                edges.setdefault(target, Counter())[block] += 1
    for target, sources in edges.items():
        _remove_incoming(target, sources)
    instructions = {member: None for block in doomed for member in block.instructions}
    poison_uses(instructions, instructions)
    for instruction in instructions:
        if instruction.debug_records:
            journal.assign(module, instruction, "debug_records", ())
        remove(module, instruction)
    for block in doomed:
        for use in block.uses:
            if isinstance(address := use.user, BlockAddress):  # it must still differ from null
                one = ConstantInt(IntType(32), 1)
                address.replace_uses(ConstantExpr("inttoptr", address.type, [one]))
        journal.detach(module, function, block)


def _call_count(profile: MDNode) -> MDNode | None:
    """An invoke's profile as a call's: one weight instead of two."""
    if profile.operands[:1] != (MDString("branch_weights"),):
        return profile
    total = sum(item.value for item in profile.operands if isinstance(item, ConstantInt))
    return None if total >> 32 else MDNode([profile.operands[0], ConstantInt(IntType(32), total)])


def invoke_to_call(invoke: Invoke) -> Call:
    block = invoke.block
    require_member(block, invoke)
    module = block.function.module
    call = Call(
        invoke.callee,
        invoke.arguments,
        function_type=invoke.function_type,
        attributes=invoke.attributes,
        result_attributes=invoke.result_attributes,
        argument_attributes=invoke.argument_attributes,
        bundles=invoke.bundles,
        calling_convention=invoke.calling_convention,
    )
    for kind, node in invoke.metadata.items():
        if kind != "llvm.loop":
            call.set_metadata(kind, _call_count(node) if kind == "prof" else node)
    insert(block, call, invoke)
    journal.assign(module, call, "debug_records", invoke.debug_records)
    journal.assign(module, invoke, "debug_records", ())
    invoke.replace_uses(call)
    set_terminator(block, Branch(invoke.normal))
    # The call takes over the invoke's name and its place in the text.
    call._name = invoke.name and reserve_name(block.function, invoke.name)
    call._at, call._number, call._dirty = invoke._at, invoke._number, True
    return call
