"""Functions, their arguments and their blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat, starmap
from typing import TYPE_CHECKING, Any, TypeVar

from attributor.ir.edit import journal
from attributor.ir.errors import IRError
from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.constants import BlockAddress, Constant
from attributor.ir.model.globals import GlobalValue
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import DebugRecord, SourceLocation, source_location
from attributor.ir.model.operations import Phi
from attributor.ir.model.types import LABEL, FunctionType, Type
from attributor.ir.model.values import Editable, Use, Value, editable, renamable, view

if TYPE_CHECKING:
    from attributor.ir.model.calls import Call
    from attributor.ir.model.module import Module
    from attributor.ir.parse.source import BodyText

I = TypeVar("I", bound=Instruction)  # noqa: E741


class Argument(Value):
    """Parameter number `index` of `function`, with its attributes."""

    __slots__ = ("_attributes", "_name", "_number", "function", "index")

    name: str = renamable()
    attributes: Editable[AttributeSet] = editable("_attributes")

    def __init__(self, function: Function, index: int, type: Type) -> None:
        self.function = function
        self.index = index
        self.type = type
        self._name = ""
        self._uses = {}
        self._number = -1
        self._attributes = NO_ATTRIBUTES

    def has(self, name: str) -> bool:
        return name in self._attributes._values

    @property
    def is_attached(self) -> bool:
        """False once it is removed from its function's signature."""
        return self.function.arguments[self.index : self.index + 1] == (self,)

    @property
    def uses(self) -> Sequence[Use]:
        if self.function._unread:
            self.function._read_body()
        return list(starmap(Use, list(self._uses or ())))

    def _module(self) -> Module:
        return self.function.module

    def _touch(self) -> None:
        self.function._touch()


class Block(Value):
    """A basic block. Terminators and block addresses use it; phis do not."""

    __slots__ = (
        "_at",
        "_first",
        "_last",
        "_members",
        "_name",
        "_next",
        "_number",
        "_previous",
        "_trailing_records",
        "function",
        "is_attached",
    )

    name: str = renamable()

    def __init__(self, function: Function, name: str = "") -> None:
        self.function = function
        self._name = name
        self.type = LABEL
        self.is_attached = False
        self._uses = {}
        self._number = -1
        self._at = -1  # the token that it starts at in its function's text
        # A linked list, so that edits are cheap, and a tuple of it that edits throw away.
        self._first: Instruction | None = None
        self._last: Instruction | None = None
        self._members: tuple[Instruction, ...] | None = ()
        self._previous: Block | None = None
        self._next: Block | None = None
        self._trailing_records: tuple[DebugRecord, ...] = ()  # only while it has no terminator

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        members = self._members
        if members is None:
            members = self._members = journal.members(self._first)
        return members

    @property
    def phis(self) -> list[Phi]:
        phis, current = [], self._first
        while isinstance(current, Phi):
            phis.append(current)
            current = current._next
        return phis

    @property
    def terminator(self) -> Instruction:
        last = self._last
        if last is None or not last.is_terminator:
            raise self.function.module.error(f"{self.reference} has no terminator", at=self)
        return last

    @property
    def successors(self) -> tuple[Block, ...]:
        """One for each edge, so a block may appear twice."""
        return () if self._last is None else self._last.successors

    @property
    def predecessors(self) -> list[Block]:
        """One for each edge, so a block may appear twice."""
        return [
            user.block
            for user, _ in list(self._uses or ())  # another thread may add a block address
            if isinstance(user, Instruction) and user.is_terminator
        ]

    @property
    def uses(self) -> Sequence[Use]:
        self.function.module._read_block_addresses(self.function)
        return super().uses

    @property
    def is_address_taken(self) -> bool:
        self.function.module._read_block_addresses(self.function)
        return any(isinstance(user, BlockAddress) for user, _ in list(self._uses or ()))

    @property
    def ir_line(self) -> int | None:
        return self.function.module._line(self.function._offset_of(self._at))

    def insert(self, instruction: I, before: Instruction | None = None) -> I:
        """Put in an instruction that is in no block, by default last but before the terminator."""
        from attributor.ir.edit.instructions import insert

        insert(self, instruction, before)
        return instruction

    def set_terminator(self, new: Instruction) -> None:
        """Phis lose their entries for the edges that go. Entries for new targets are up to you."""
        from attributor.ir.edit.blocks import set_terminator

        set_terminator(self, new)

    def truncate(self, first: Instruction) -> None:
        """Replace `first` and all after it by `unreachable`. Their other uses become poison."""
        from attributor.ir.edit.blocks import truncate

        truncate(self, first)

    def split(self, before: Instruction, name: str = "") -> Block:
        """Move `before` and all after it to a new block, which this one branches to."""
        from attributor.ir.edit.blocks import split

        return split(self, before, name)

    def _module(self) -> Module:
        return self.function.module

    def _touch(self) -> None:
        self.function._touch_body()


def _role(name: str) -> Any:
    """A read-only name for an operand that a function may have."""
    return property(lambda f: f.operands[f._roles.index(name)] if name in f._roles else None)


class Function(GlobalValue):
    """A definition or a declaration. Its body is parsed when it is first asked for."""

    __slots__ = (
        "_attributes",
        "_body_dirty",
        "_calling_convention",
        "_first",
        "_gc",
        "_labels",
        "_last",
        "_members",
        "_names",
        "_numbering",
        "_result_attributes",
        "_roles",
        "_text",
        "_unread",
        "arguments",
        "function_type",
    )

    return_type: Type = view("function_type.result")
    attributes: Editable[AttributeSet] = editable("_attributes")
    result_attributes: Editable[AttributeSet] = editable("_result_attributes")
    calling_convention: Editable[str] = editable("_calling_convention")
    gc: Editable[str | None] = editable("_gc")
    personality: Constant | None = _role("personality")
    prefix: Constant | None = _role("prefix")
    prologue: Constant | None = _role("prologue")

    def __init__(self, module: Module, name: str, type: FunctionType, address_space: int) -> None:
        GlobalValue.__init__(self, module, name, type, address_space)
        self.function_type = type
        parameters = type.parameters
        self.arguments = tuple(map(Argument, repeat(self), range(len(parameters)), parameters))
        self._attributes = self._result_attributes = NO_ATTRIBUTES
        self._calling_convention = "ccc"
        self._gc: str | None = None
        self._roles: tuple[str, ...] = ()  # "prefix", "prologue" or "personality", by operand
        self._first: Block | None = None
        self._last: Block | None = None
        self._members: tuple[Block, ...] | None = ()
        self._text: BodyText | None = None
        self._unread = self._body_dirty = False
        self._labels: dict[str, Block] = {}  # as the text spells them, for block addresses
        self._names: dict[str, int] | None = None  # taken local names, and the next suffix to try
        self._numbering: tuple[int, dict[Value, int]] | None = None

    @property
    def is_declaration(self) -> bool:
        return not self._unread and self._first is None

    @property
    def is_intrinsic(self) -> bool:
        return self._name.startswith("llvm.")

    def has(self, name: str) -> bool:
        return name in self._attributes._values

    @property
    def blocks(self) -> tuple[Block, ...]:
        if self._unread:
            self._read_body()
        members = self._members
        if members is None:
            members = self._members = journal.members(self._first)
        return members

    @property
    def entry(self) -> Block:
        if self._unread:
            self._read_body()
        if self._first is None:
            raise IRError(f"{self.reference} has no body", self.module.name, self.ir_line)
        return self._first

    def instructions(self) -> Iterator[Instruction]:
        blocks = self.blocks
        if len(blocks) == 1:
            return iter(blocks[0].instructions)
        return chain.from_iterable([block.instructions for block in blocks])

    def may_contain(self, pattern: str) -> bool:
        """False only if the body's text has no match of a regular expression. It is not parsed."""
        text = self._text
        if text is None or self._body_dirty:
            return not self.is_declaration
        return text.has_match(pattern)

    @property
    def location(self) -> SourceLocation | None:
        return source_location(self.metadata.get("dbg"))

    @property
    def source_name(self) -> str | None:
        """The name in the debug info."""
        subprogram = self.metadata.get("dbg")
        name = None if subprogram is None else subprogram.fields.get("name")
        return name if isinstance(name, str) else None

    def add_block(self, name: str = "", after: Block | None = None) -> Block:
        """A new empty block, by default the last. The first makes a declaration a definition."""
        from attributor.ir.edit.blocks import add_block

        return add_block(self, name, after)

    def erase_blocks(self, blocks: Iterable[Block]) -> None:
        """Erase blocks that no other block branches to."""
        from attributor.ir.edit.blocks import erase_blocks

        erase_blocks(self, blocks)

    def replace_body(self, text: str) -> None:
        """Make `text`, with or without its braces, the body. It is verified; a fault undoes all.

        It may name the arguments, and the module's globals, types, groups and metadata.
        """
        from attributor.ir.edit.replace_body import replace_body

        replace_body(self, text)

    def clone(self, name: str) -> Function:
        """Add a copy to the module, outside any comdat. The name gets a suffix if it is taken."""
        from attributor.ir.edit.clone import clone_function

        return clone_function(self, name)

    def why_signature_is_fixed(self) -> str | None:
        """Why `add_parameter`, `remove_parameters` and `remove_result` would fail, or None.

        It sees only the IR. `attributes.changeable_signature` also knows the virtual uses.
        """
        from attributor.ir.edit.signature import obstacle

        return obstacle(self)

    def add_parameter(
        self,
        type: Type,
        passed: Callable[[Call], Value],
        *,
        index: int | None = None,
        name: str = "",
    ) -> Argument:
        """Add a parameter, by default the last. Each call passes `passed(call)` for it.

        `passed` may insert instructions before the call.
        """
        from attributor.ir.edit.signature import add_parameter

        return add_parameter(self, type, passed, index, name)

    def remove_parameters(self, arguments: Iterable[Argument]) -> None:
        """Remove parameters that are unused, or only passed for one another, from all calls too."""
        from attributor.ir.edit.signature import remove_parameters

        remove_parameters(self, arguments)

    def remove_result(self) -> None:
        """Make the function and its calls `void`. Only its own `ret`s may use their results."""
        from attributor.ir.edit.signature import remove_result

        remove_result(self)

    def _read_body(self) -> None:
        if self._unread:
            self.module._reader.read_body(self)

    def _offset_of(self, token: int) -> int:
        return -1 if token < 0 or self._text is None else self._text.offsets()[token]

    def _touch_body(self) -> None:
        if not self._body_dirty:
            self._read_body()
            self.module._read_block_addresses(self)  # while their labels still mean the same
            journal.assign(self.module, self, "_body_dirty", True)
