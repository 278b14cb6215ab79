"""What all instructions share."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Self

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.metadata import (
    NO_METADATA,
    DebugRecord,
    MDNode,
    SourceLocation,
    source_location,
)
from attributor.ir.model.values import Editable, Value, editable, renamable, view

if TYPE_CHECKING:
    from attributor.ir.model.function import Block, Function
    from attributor.ir.model.module import Module
    from attributor.ir.model.types import Type

NO_FLAGS: frozenset[str] = frozenset()


class Instruction(Value):
    """An instruction uses its operands only while it is in a block.

    `block` is None until it is inserted, and stays what it was after `erase`; `is_attached`
    tells. Change `operands` only through `set_operand`.
    """

    __slots__ = (
        "_at",
        "_dirty",
        "_flags",
        "_metadata",
        "_name",
        "_next",
        "_number",
        "_previous",
        "block",
        "debug_records",
        "is_attached",
        "operands",
    )
    opcode: str
    operands: list[Value]
    block: Block
    is_terminator = False

    name: str = renamable()
    function: Function = view("block.function")
    previous: Instruction | None = view("_previous")  # in its block
    next: Instruction | None = view("_next")
    metadata: Mapping[str, MDNode] = view("_metadata")
    flags: Editable[frozenset[str]] = editable("_flags")

    def __init__(
        self, type: Type, operands: list[Value], name: str = "", flags: Iterable[str] = ()
    ) -> None:
        self.type = type
        self.operands = operands
        self._name = name
        self.block = None  # type: ignore[assignment]
        self.is_attached = self._dirty = False
        self.debug_records: tuple[DebugRecord, ...] = ()  # those just before it
        self._flags = frozenset(flags) if flags else NO_FLAGS
        self._uses = {}
        self._metadata = NO_METADATA
        self._number = -1
        self._at = -1  # the token that it starts at in its function's text
        self._previous: Instruction | None = None
        self._next: Instruction | None = None

    @property
    def successors(self) -> tuple[Block, ...]:
        return ()

    @property
    def unwinds_to_caller(self) -> bool:
        """True for `resume`, and for a `cleanupret` or `catchswitch` with no unwind label."""
        return False

    @property
    def is_bound_to_block(self) -> bool:
        """Whether it is valid only in the entry block, or only in the header of its cycle."""
        return False

    @property
    def location(self) -> SourceLocation | None:
        return source_location(self._metadata.get("dbg"))

    @property
    def ir_line(self) -> int | None:
        """The line of the IR file that it was read from."""
        if self._at < 0:
            return None
        return self.function.module._line(self.function._offset_of(self._at))

    def set_metadata(self, kind: str, node: MDNode | None) -> None:
        attachments = dict(self._metadata)
        if node is None:
            attachments.pop(kind, None)
        else:
            attachments[kind] = node
        journal.update(self, "_metadata", attachments)

    def set_operand(self, index: int, value: Value) -> None:
        """Replace one operand by a value of the same type. Phis are not mended for a new target."""
        index = range(len(self.operands))[index]
        if value.type is not (expected := self.operands[index].type):
            raise EditError(f"operand {index} of '{self}' has type {expected}, not {value.type}")
        journal.set_operand(self, index, value)

    def with_operands(self, operands: Iterable[Value]) -> Self:
        """The same operation on other operands of the same types.

        The copy is in no block, and has no name and no metadata.
        """
        new = copy.copy(self)
        Instruction.__init__(new, self.type, list(operands), flags=self._flags)
        if [each.type for each in new.operands] != [each.type for each in self.operands]:
            raise EditError(f"a copy of '{self}' needs operands of the same types")
        return new

    def erase(self) -> None:
        """Take it out of its block. Nothing but debug info may use it; those uses become poison."""
        from attributor.ir.edit.instructions import erase

        erase(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def _module(self) -> Module | None:
        return None if self.block is None else self.block.function.module

    def _touch(self) -> None:
        if self.block is not None and not self._dirty:
            self.block.function._touch_body()
            journal.assign(self.block.function.module, self, "_dirty", True)

    def _position(self) -> tuple[int, int]:
        return self.block.function._rank, self._at
