"""SSA form for the stack slots that never escape, as a view that leaves the module as it is.

A front end keeps each local variable in a slot, so most of its instructions only move values into
and out of these. This input does what mem2reg would. The rules then look at the instructions that
are left, ask `definition` what a load stands for, and find a value's users with `uses_of`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from attributor import ir
from attributor.attributes.control.dominance import NearestDominator, merge_points
from attributor.attributes.control.shape import block_order, dominators, predecessors, returns_twice
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import intrinsic
from attributor.engine import Input, Query

# A function in which many slots each need a wide phi is left to the analysis of memory.
_PHI_OPERANDS_PER_INSTRUCTION = 16
_CLAIMING_METADATA = frozenset(["nonnull", "noundef", "range", "align", "dereferenceable"])

T = TypeVar("T")

COPIED = -1
"""In place of an operand's number: the user is a load that reads the value back from a slot."""


class SlotPhi(ir.Phi):
    """The phi that a promoted slot would need at the start of a block. It is in no block's list."""

    __slots__ = ("slot",)

    def __init__(self, slot: ir.Alloca, type: ir.Type, block: ir.Block) -> None:
        super().__init__(type)
        self.slot, self.block, self.is_attached = slot, block, True

    @property
    def reference(self) -> str:
        return f"{self.slot.reference} at {self.block.reference}"

    def __str__(self) -> str:
        return f"the contents of {self.reference}"


class SSAForm(NamedTuple):
    """A function with its slots promoted.

    blocks       the reachable blocks in reverse postorder, each with the instructions that are
                 left: all but the slots, and their loads, stores and lifetime markers
    slots        for each instruction that goes, its slot
    stored       what each load from such a slot reads: a stored value, a `SlotPhi` or undef
    definitions  the same, followed through other such loads. A load that states something in its
                 metadata has none, and is left
    """

    blocks: Mapping[ir.Block, Sequence[ir.Instruction]]
    slots: Mapping[ir.Instruction, ir.Alloca]
    stored: Mapping[ir.Load, ir.Value]
    definitions: Mapping[ir.Value, ir.Value]
    phis: Sequence[SlotPhi]

    def instructions(self) -> Iterator[ir.Instruction]:
        """Those that are left."""
        return chain.from_iterable(self.blocks.values())


@Input
def ssa_form(q: Query, function: ir.Function) -> SSAForm:
    """The function as it would be after mem2reg."""
    order = block_order(q, function)
    # A second return from setjmp finds the slots as they are then, by an edge that no block shows.
    if not returns_twice(q, function) and (form := _Promotion(q, function).run()):
        return form
    return SSAForm({block: block.instructions for block in order}, {}, {}, {}, ())


def definition(q: Query, value: T) -> T | ir.Value:
    """The value itself; or, for a load from a promoted slot, what it reads."""
    if type(value) is ir.Load:
        load: ir.Load = value  # type: ignore[assignment]
        return ssa_form(q, load.block.function).definitions.get(load, load)
    return value


def operands_of(q: Query, instruction: ir.Instruction) -> list[ir.Value]:
    """The `definition` of each operand."""
    definitions = ssa_form(q, instruction.block.function).definitions
    return [definitions.get(operand, operand) for operand in instruction.operands]


def uses_of(q: Query, value: ir.Value) -> Sequence[tuple[ir.Value, int]]:
    """The users of a value in SSA form, each with the number of its operand, or `COPIED`."""
    if isinstance(value, ir.Constant):
        return _uses_of_constant(q, value)
    assert isinstance(value, (ir.Argument, ir.Instruction))
    if isinstance(value, ir.Alloca) and value in ssa_form(q, value.function).slots:
        return [(use.user, use.index) for use in value.uses]
    return _use_lists(q, value.function).get(value, ())


@Input
def _uses_of_constant(q: Query, constant: ir.Constant) -> Sequence[tuple[ir.Value, int]]:
    found: list[tuple[ir.Value, int]] = []
    functions: dict[ir.Function, None] = {}
    for use in use_list(q, constant):
        if isinstance(use.user, ir.Instruction):
            functions[use.user.function] = None
        else:
            found.append((use.user, use.index))
    return found + [use for each in functions for use in _use_lists(q, each).get(constant, ())]


@Input
def _use_lists(
    q: Query, function: ir.Function
) -> Mapping[ir.Value, Sequence[tuple[ir.Instruction, int]]]:
    form = ssa_form(q, function)
    definitions, stored = form.definitions, form.stored
    lists: defaultdict[ir.Value, list[tuple[ir.Instruction, int]]] = defaultdict(list)
    for user in chain(form.instructions(), form.phis):
        if isinstance(user, ir.Load) and user in stored:
            lists[definitions.get(stored[user], stored[user])].append((user, COPIED))
        else:
            for index, operand in enumerate(user.operands):
                lists[definitions.get(operand, operand)].append((user, index))
    return lists


class _Slot:
    """A slot that is only loaded and stored whole, and where that happens."""

    __slots__ = ("alloca", "last_read", "nearest", "phis", "type", "written")

    def __init__(self, alloca: ir.Alloca) -> None:
        self.alloca = alloca
        self.type = alloca.allocated_type
        self.last_read = -1
        # What it holds at the end of each block that defines it. The value comes with the block.
        self.written: dict[ir.Block, ir.Value | None] = {}
        self.phis: dict[ir.Block, SlotPhi | None] = {}  # made when something reads them
        self.nearest: NearestDominator | None = None


def _is_promotable(alloca: ir.Alloca, user: ir.Value, index: int) -> bool:
    if isinstance(user, ir.Load):
        moved = user.type
    elif isinstance(user, ir.Store) and index == 1:
        moved = user.value.type
    else:
        return intrinsic(user).startswith("lifetime.")
    return moved is alloca.allocated_type and not user.volatile and user.ordering is None


class _Promotion:
    """Goes through the blocks with their dominators first, and makes only the phis that are read.

    The slot's allocation and its lifetime markers count as stores of undef.
    """

    def __init__(self, q: Query, function: ir.Function) -> None:
        self.q = q
        self.function = function
        self.order = block_order(q, function)
        self.accesses: dict[ir.Instruction, _Slot] = {}
        self.phis: list[SlotPhi] = []
        self.stored: dict[ir.Load, ir.Value] = {}
        self.definitions: dict[ir.Value, ir.Value] = {}
        self.assumed = {position for _, position in q.assumptions(function)}
        self.simplified = q.program.simplifications

    def run(self) -> SSAForm | None:
        size = 0
        for block in self.order:
            size += len(block.instructions)
            for alloca in block.instructions:
                if type(alloca) is ir.Alloca and alloca.count is None:
                    self.find_accesses(alloca)
        blocks = {block: self.rename(block) for block in self.order}
        allowance = _PHI_OPERANDS_PER_INSTRUCTION * size
        for phi in self.phis:  # it grows on the way
            slot = self.accesses[phi.slot]
            phi.incoming_blocks = list(predecessors(self.q, self.function)[phi.block])
            phi.operands = [self.at_end(slot, source) for source in phi.incoming_blocks]
            if (allowance := allowance - len(phi.operands)) < 0:
                return None
        slots = {access: slot.alloca for access, slot in self.accesses.items()}
        return SSAForm(blocks, slots, self.stored, self.definitions, self.phis)

    def find_accesses(self, alloca: ir.Alloca) -> None:
        uses = alloca.uses
        if not all(_is_promotable(alloca, use.user, use.index) for use in uses):
            return
        slot = self.accesses[alloca] = _Slot(alloca)
        slot.written[alloca.block] = None
        for use in uses:
            access = use.user
            assert isinstance(access, ir.Instruction)
            if (place := self.order.get(access.block)) is not None:
                self.accesses[access] = slot
                if type(access) is not ir.Load:
                    slot.written[access.block] = None
                elif place > slot.last_read:
                    slot.last_read = place

    def rename(self, block: ir.Block) -> list[ir.Instruction]:
        """Find what the loads in a block read, and give the instructions that are left."""
        left: list[ir.Instruction] = []
        for instruction in block.instructions:
            slot = self.accesses.get(instruction)
            if slot is None:
                left.append(instruction)
            elif type(instruction) is ir.Load:
                value = self.stored[instruction] = slot.written.get(block) or self.at_start(
                    slot, block
                )
                if (
                    instruction in self.assumed
                    or instruction in self.simplified
                    or not _CLAIMING_METADATA.isdisjoint(instruction.metadata)
                ):
                    left.append(instruction)
                else:
                    self.definitions[instruction] = self.definitions.get(value, value)
            elif type(instruction) is ir.Store:
                slot.written[block] = instruction.operands[0]
            else:
                slot.written[block] = ir.Undef(slot.type)
        return left

    def at_start(self, slot: _Slot, block: ir.Block) -> ir.Value:
        if len(slot.written) == 1:  # then that block has the alloca, and so dominates all others
            return self.at_end(slot, slot.alloca.block)
        tree = dominators(self.q, self.function)
        if slot.nearest is None:
            slot.phis = dict.fromkeys(merge_points(self.q, list(slot.written), slot.last_read))
            slot.nearest = NearestDominator(tree, slot.written | slot.phis)
        if block not in slot.phis:
            return self.at_end(slot, tree.immediate(block))
        phi = slot.phis[block]
        if phi is None:
            phi = slot.phis[block] = SlotPhi(slot.alloca, slot.type, block)
            self.phis.append(phi)
        return phi

    def at_end(self, slot: _Slot, block: ir.Block | None) -> ir.Value:
        if slot.nearest:
            block = slot.nearest.of(block)
        if block is None:
            return ir.Undef(slot.type)
        return slot.written.get(block) or self.at_start(slot, block)
