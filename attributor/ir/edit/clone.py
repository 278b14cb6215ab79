"""Copies a function, with its own debug info."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, cast

from attributor.graphs import closure
from attributor.ir.edit import journal
from attributor.ir.edit.symbols import register
from attributor.ir.model.constants import BlockAddress, CompositeConstant
from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import DebugRecord, MDNode, MetadataValue
from attributor.ir.model.operations import Phi
from attributor.ir.model.values import Value
from attributor.ir.parse.twins import HEADER_SLOTS, copy_arguments

# Nodes that can belong to one function. Types, units and other subprograms are shared.
_LOCAL_KINDS = (
    None,
    "DILocation",
    "DILexicalBlock",
    "DILexicalBlockFile",
    "DILocalVariable",
    "DILabel",
    "DIImportedEntity",
    "DICommonBlock",
    "DIAssignID",
    "DIArgList",
)


def _nodes_of(function: Function) -> Iterator[Any]:
    yield from (node for _, node in function.all_metadata)
    for instruction in function.instructions():
        yield from instruction.metadata.values()
        records = (value for record in instruction.debug_records for value in record.arguments)
        for value in (*instruction.operands, *records):
            if isinstance(value, MetadataValue):
                yield value.metadata


def _own_nodes(roots: Iterable[Any], subprogram: MDNode | None) -> list[MDNode]:
    """The nodes that a copy cannot share: those that lead to the subprogram or to local values."""
    referrers: dict[MDNode, list[MDNode]] = {}

    def enter(items: Iterable[Any], *referrer: MDNode) -> Iterator[MDNode]:
        for item in items:
            if isinstance(item, MDNode) and (item is subprogram or item.kind in _LOCAL_KINDS):
                referrers.setdefault(item, []).extend(referrer)
                yield item

    local = closure(enter(roots), lambda node: enter((*node.operands, *node.fields.values()), node))
    own = [node for node in local if node is subprogram or node.kind in ("DIAssignID", "DIArgList")]
    return closure(own, referrers.__getitem__)


class _Copier:
    def __init__(self, original: Function, clone: Function) -> None:
        self.clone = clone
        self.copies: dict[Any, Any] = dict(zip(original.arguments, clone.arguments, strict=True))

    def translate(self, item: Any) -> Any:
        if isinstance(item, MetadataValue):
            return MetadataValue(self.translate(item.metadata))
        if isinstance(item, BlockAddress) and item.block in self.copies:
            return BlockAddress(self.clone, self.copies[item.block])
        if isinstance(item, CompositeConstant) and item._uses is not None:
            return item.with_operands(map(self.translate, item.operands))
        return self.copies.get(item, item) if isinstance(item, Value | MDNode) else item

    def copy_nodes(self, nodes: list[MDNode]) -> None:
        for node in nodes:
            self.copies[node] = MDNode(kind=node.kind, distinct=node.distinct)
        for node in nodes:
            new = self.copies[node]
            new._operands = tuple(map(self.translate, node.operands))
            new._fields = {name: self.translate(item) for name, item in node.fields.items()}
            if node.kind == "DIArgList":
                new._module = self.clone.module  # so that its values follow later edits

    def copy_instruction(self, original: Instruction, block: Block) -> None:
        new = self.copies[original] = copy(original)
        new.block, new._uses, new._at, new._number = block, {}, -1, -1
        journal.attach(self.clone.module, block, new, None)

    def finish_instruction(self, new: Instruction) -> None:
        new.operands = list(map(self.translate, new.operands))
        new._metadata = {kind: self.translate(node) for kind, node in new.metadata.items()}
        new.debug_records = tuple(
            DebugRecord(record.kind, map(self.translate, record.arguments))
            for record in new.debug_records
        )
        if isinstance(new, Phi):
            new.incoming_blocks = list(map(self.translate, new.incoming_blocks))
        journal.start_using(self.clone.module, new)


def clone_function(original: Function, name: str) -> Function:
    module = original.module
    own_nodes = _own_nodes(_nodes_of(original), original.metadata.get("dbg"))
    clone = Function(module, name, original.function_type, original.address_space)
    for slot in HEADER_SLOTS:
        setattr(clone, slot, getattr(original, slot))
    clone.operands, clone._body_dirty = list(original.operands), True
    copy_arguments(original, clone)
    register(module, clone)

    copier = _Copier(original, clone)
    for block in original.blocks:
        new_block = copier.copies[block] = Block(clone, block.name)
        journal.attach(module, clone, new_block, None)
        for instruction in block.instructions:
            copier.copy_instruction(instruction, new_block)
    copier.copy_nodes(own_nodes)
    for instruction in clone.instructions():
        copier.finish_instruction(instruction)
    clone._attachments = tuple(
        (kind, cast("MDNode", copier.translate(node))) for kind, node in original.all_metadata
    )
    return clone
