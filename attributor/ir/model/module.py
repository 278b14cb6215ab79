"""A module: its symbols, its settings, and the way to its text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from operator import attrgetter
from threading import RLock
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

from attributor._arguments import expect
from attributor._nearest import did_you_mean
from attributor.ir.edit import journal
from attributor.ir.errors import IRError, error_at
from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.constants import BlockAddress, CompositeConstant, Constant, Poison
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import (
    Comdat,
    GlobalAlias,
    GlobalIFunc,
    GlobalValue,
    GlobalVariable,
)
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.metadata import MDNode, MDString
from attributor.ir.model.names import encode, spell
from attributor.ir.model.types import FunctionType, StructType, Type
from attributor.ir.model.values import Value
from attributor.ir.parse.source import Entry
from attributor.ir.target.dialect import Dialect
from attributor.ir.target.layout import DataLayout
from attributor.ir.target.triples import FIRST_TO_INFER
from attributor.ir.target.unknown_layout import UnknownLayout

if TYPE_CHECKING:
    from attributor.ir.parse.reader import Reader

G = TypeVar("G", bound=GlobalValue)


class Module:
    """Made by `parse_module` or `read_module`."""

    _reader: Reader

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.dialect = Dialect()
        self.source_filename: str | None = None
        self.inline_asm = ""  # the lines of `module asm`
        self._source = source
        self._entries: list[Entry] = []
        self._triple = ""
        self._data_layout = DataLayout()
        self._implied_layouts: dict[tuple[str, int], DataLayout] = {}
        self._symbols: dict[str, GlobalValue] = {}  # by reference: "@f", "@0"
        self._erased: dict[GlobalValue, bool] = {}
        self._renamed: dict[Value, bool] = {}
        self._replacements: dict[Value, Value] = {}
        self._structs: dict[str, StructType] = {}  # by spelling: "%T"
        self._comdats: dict[str, Comdat] = {}
        self._groups: dict[int, AttributeSet] = {}
        self._named_metadata: dict[str, tuple[MDNode, ...]] = {}
        self._suffixes: dict[str, int] = {}  # for a name that is taken, the next one to try
        self._next_rank = 0
        self._views: dict[type, tuple[Any, ...]] = {}
        self._line_starts: list[int] | None = None
        self._journal = journal.Journal()
        self._lock = RLock()  # held while parsing lazily

    def __repr__(self) -> str:
        return f"<Module {self.name}>"

    def _view(self, kind: type[G]) -> tuple[G, ...]:
        view = self._views.get(kind)
        if view is None:
            members = [symbol for symbol in self._symbols.values() if isinstance(symbol, kind)]
            view = self._views[kind] = tuple(sorted(members, key=attrgetter("_rank")))
        return view

    @property
    def symbols(self) -> tuple[GlobalValue, ...]:
        return self._view(GlobalValue)

    @property
    def functions(self) -> tuple[Function, ...]:
        """Definitions and declarations, but not intrinsics that are called undeclared."""
        return self._view(Function)

    @property
    def variables(self) -> tuple[GlobalVariable, ...]:
        return self._view(GlobalVariable)

    @property
    def aliases(self) -> tuple[GlobalAlias, ...]:
        return self._view(GlobalAlias)

    @property
    def ifuncs(self) -> tuple[GlobalIFunc, ...]:
        return self._view(GlobalIFunc)

    @property
    def comdats(self) -> Mapping[str, Comdat]:
        return MappingProxyType(self._comdats)

    @property
    def attribute_groups(self) -> Iterable[AttributeSet]:
        """Those that the text defines as `attributes #N`."""
        return self._groups.values()

    @property
    def has_symbols_in_metadata(self) -> bool:
        """Whether a numbered node, other than debug info, named a symbol in the text."""
        return self._reader.has_symbols_in_tuples

    @property
    def structs(self) -> tuple[StructType, ...]:
        """The named struct types."""
        return tuple(self._structs.values())

    def symbol(self, name: str) -> GlobalValue | None:
        """The global with this name, given without `@`. Digits also find a numbered one."""
        expect(name, str, "the name")
        found = self._symbols.get("@" + spell(name))
        return self._symbols.get("@" + name) if found is None and name.isdigit() else found

    def function(self, name: str) -> Function:
        found = self.symbol(name)
        if isinstance(found, Function):
            return found
        if found is not None:
            raise self.error(f"{found.reference} is not a function", at=found)
        hint = did_you_mean(name, (function.name for function in self.functions))
        raise self.error(f"there is no function named '{name}'{hint}")

    @property
    def triple(self) -> str:
        """Empty if the module names no target."""
        return self._triple

    @triple.setter
    def triple(self, triple: str) -> None:
        journal.assign(self, self, "_triple", triple)

    @property
    def data_layout(self) -> DataLayout:
        """The one stated, else the one that LLVM will infer from the triple, else the default."""
        if self._data_layout._text or not self._triple or self.dialect.version < FIRST_TO_INFER:
            return self._data_layout
        key = (self._triple, self.dialect.version)
        if key not in self._implied_layouts:
            self._implied_layouts[key] = DataLayout.for_triple(*key) or self._data_layout
        return self._implied_layouts[key]

    @data_layout.setter
    def data_layout(self, layout: DataLayout | str) -> None:
        if str(layout) != self._data_layout._text:
            journal.assign(self, self, "_data_layout", DataLayout(str(layout)))

    @property
    def certain_layout(self) -> DataLayout:
        """What is sure to hold of the layout that the code generator will use.

        It is `data_layout`, unless the module names a target whose layout it neither states nor
        implies. Then only what is the same on all targets is known.
        """
        layout = self.data_layout
        has_target = bool(self._triple) and not self._triple.startswith("unknown")
        return UnknownLayout() if has_target and not str(layout) else layout

    @property
    def named_metadata(self) -> Mapping[str, tuple[MDNode, ...]]:
        return MappingProxyType(self._named_metadata)

    def set_named_metadata(self, name: str, nodes: Iterable[MDNode] | None) -> None:
        journal.put(self, self._named_metadata, name, None if nodes is None else tuple(nodes))

    def flag(self, name: str) -> Any:
        """The value of a module flag (a constant, an `MDString` or a node), or None."""
        key = MDString(name)
        for node in self._named_metadata.get("llvm.module.flags", ()):
            if len(operands := node.operands) == 3 and operands[1] is key:
                return operands[2]
        return None

    def load(self) -> Module:
        """Parse everything that is still unread, so that any error in it is raised now."""
        self._reader.read_all()
        return self

    def text(self, reprint: bool = False) -> str:
        """The module as IR. What no edit touched is as it was read, unless `reprint` is set."""
        if not reprint and not self._journal.revision:
            return self._source
        from attributor.ir.write.writer import Writer

        return Writer(self.load() if reprint else self, reprint).write()

    def to_bytes(self, reprint: bool = False) -> bytes:
        return encode(self.text(reprint))

    def error(self, cause: str, at: Value | None = None) -> IRError:
        """An error, to be raised, that points at a global, argument, block or instruction."""
        offset = -1
        if isinstance(at, Instruction) and at.block is None:
            at = None
        if isinstance(at, Instruction | Block):
            offset = at.function._offset_of(at._at)
        if offset < 0 and isinstance(at, Instruction | Block | Argument):
            at = at.function
        if isinstance(at, GlobalValue):
            offset = at._offset
        if offset < 0:
            return IRError(cause, self.name)
        return error_at(cause, self.name, self._source, offset)

    @property
    def revision(self) -> int:
        """A number that grows with every edit, and is 0 before the first."""
        return self._journal.revision

    def transaction(self) -> AbstractContextManager[None]:
        """Undo every edit made inside if an exception leaves it. Transactions nest."""
        return self._journal.transaction()

    def frozen(self) -> AbstractContextManager[None]:
        """Make any edit raise `EditError` until every thread that entered has left."""
        return self._journal.frozen()

    def declare_function(
        self, name: str, type: FunctionType, attributes: AttributeSet = NO_ATTRIBUTES
    ) -> Function:
        """The function with this name and type, declared with `attributes` if there is none."""
        from attributor.ir.edit.symbols import declare_function

        return declare_function(self, name, type, attributes)

    def add_variable(
        self,
        name: str,
        value_type: Type,
        initializer: Constant | None = None,
        *,
        linkage: str = "external",
        is_constant: bool = False,
        address_space: int | None = None,
        align: int | None = None,
    ) -> GlobalVariable:
        """Add a global variable. The name gets a suffix if it is taken."""
        from attributor.ir.edit.symbols import add_variable

        variable = add_variable(self, name, value_type, initializer, address_space)
        variable.linkage, variable.is_constant, variable.align = linkage, is_constant, align
        return variable

    def add_struct(self, name: str, fields: Iterable[Type], packed: bool = False) -> StructType:
        """Add a named struct type. The name gets a suffix if it is taken."""
        from attributor.ir.edit.symbols import add_struct

        return add_struct(self, name, fields, packed)

    def erase(self, symbols: Iterable[GlobalValue]) -> None:
        """Erase globals that only one another use. Metadata that names them gets `null`."""
        from attributor.ir.edit.symbols import erase_symbols

        erase_symbols(self, symbols)

    def _line(self, offset: int) -> int | None:
        if offset < 0:
            return None
        if self._line_starts is None:
            self._line_starts = [match.end() for match in re.finditer("\n|\r\n?", self._source)]
        return bisect_right(self._line_starts, offset) + 1

    def _read_block_addresses(self, function: Function) -> None:
        if self._reader.has_block_addresses:
            self._reader.read_users(function)

    def _current(self, value: Value, or_poison: bool = False) -> Value | None:
        """What a reference from metadata to `value` stands for after the edits so far."""
        if not self._journal.uses_changed:
            return value
        while value in self._replacements:
            value = self._replacements[value]
        if isinstance(value, CompositeConstant) and value._uses is not None:
            parts = [self._current(part) for part in value.operands]
            if None not in parts:
                if isinstance(value, BlockAddress):
                    return value
                return value.with_operands(filter(None, parts))
        elif (
            not isinstance(value, Instruction | Argument | Block | GlobalValue)
            or value.is_attached
            or (isinstance(value, Block) and value.function._unread)
        ):
            return value
        return Poison(value.type) if or_poison else None
