"""Metadata nodes, debug records and source locations.

Metadata is on no use list. Instead the module remembers what replaced a value, and a reference
is brought up to date when it is read or printed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.graphs import closure
from attributor.ir.model.intern import intern
from attributor.ir.model.types import METADATA
from attributor.ir.model.values import Value

if TYPE_CHECKING:
    from attributor.ir.model.module import Module

NO_METADATA: Mapping[str, MDNode] = MappingProxyType({})


class SourceLocation(NamedTuple):
    """A place in the program that the IR was compiled from. A `column` of 0 is unknown."""

    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


class MDString:
    """`!"value"`."""

    __slots__ = ("__weakref__", "value")
    __match_args__ = ("value",)
    value: str

    def __new__(cls, value: str) -> MDString:
        return intern(cls, value, value=value)

    def __repr__(self) -> str:
        return f"MDString({self.value!r})"


class MDKeyword(str):
    """A bare word in a specialised node, such as `DW_TAG_member` or `DIFlagA | DIFlagB`."""

    __slots__ = ()


class MDNode:
    """A tuple `!{...}`, whose `kind` is None, or a specialised node such as `!DILocation(...)`.

    An operand is a node, an `MDString`, a `Value`, or None for `null`. A field may also be an
    int, a bool, a str or an `MDKeyword`. `DIExpression` and `DIArgList` have operands.
    """

    __slots__ = (
        "_dirty",
        "_distinct",
        "_fields",
        "_kind",
        "_module",
        "_number",
        "_operands",
        "_unread",
    )

    def __init__(
        self,
        operands: Iterable[Any] = (),
        *,
        kind: str | None = None,
        fields: Mapping[str, Any] | None = None,
        distinct: bool = False,
    ) -> None:
        self._operands = tuple(operands)
        self._kind = kind
        self._fields = dict(fields) if fields else {}
        self._distinct = distinct
        self._module: Module | None = None  # set if the node was read from text
        self._number: int | None = None
        self._unread = self._dirty = False

    def _read(self) -> MDNode:
        if self._unread and self._module is not None:
            self._module._reader.read_node(self)
        return self

    def _current(self, item: Any) -> Any:
        if self._module is None or not isinstance(item, Value):
            return item
        return self._module._current(item, or_poison=self._kind == "DIArgList")

    @property
    def kind(self) -> str | None:
        return self._read()._kind

    @property
    def may_name_symbols(self) -> bool:
        """False only if no tuple in it has a symbol. The node is not parsed to find that out."""
        return self._module is None or self._number is None or self._module.has_symbols_in_metadata

    @property
    def distinct(self) -> bool:
        return self._read()._distinct

    @property
    def operands(self) -> tuple[Any, ...]:
        operands = self._read()._operands
        if self._module is None or not self._module._journal.uses_changed:
            return operands
        return tuple(map(self._current, operands))

    @property
    def fields(self) -> Mapping[str, Any]:
        fields = self._read()._fields
        if self._module is None or not self._module._journal.uses_changed:
            return MappingProxyType(fields)
        return {name: self._current(item) for name, item in fields.items()}

    def __str__(self) -> str:
        from attributor.ir.write.printer import Printer

        return Printer(self._module).node_body(self)

    def __repr__(self) -> str:
        return f"<MDNode {self}>"


class MetadataValue(Value):
    """An argument of type `metadata`. It wraps a node, an `MDString` or a `Value`."""

    __slots__ = ("_metadata", "_owner")

    def __init__(self, metadata: MDNode | MDString | Value) -> None:
        self.type = METADATA
        self._uses = None
        self._metadata = metadata
        self._owner = metadata._module() if isinstance(metadata, Value) else None

    @property
    def metadata(self) -> MDNode | MDString | Value:
        if isinstance(self._metadata, Value) and self._owner is not None:
            return self._owner._current(self._metadata, or_poison=True) or self._metadata
        return self._metadata

    def _module(self) -> Module | None:
        return self._owner


class DebugRecord:
    """`#dbg_value(...)` or one of its kin, with `kind` "dbg_value" and so on."""

    __slots__ = ("_at", "arguments", "kind")

    def __init__(self, kind: str, arguments: Iterable[MetadataValue]) -> None:
        self.kind = kind
        self.arguments = tuple(arguments)
        self._at = -1


def file_of(node: MDNode) -> MDNode | None:
    """The `DIFile` of a scope, or of the nearest scope around it that has one."""

    def outer(scope: MDNode) -> list[MDNode]:
        found = scope.fields.get("file") or scope.fields.get("scope")
        return [found] if isinstance(found, MDNode) else []

    return next((each for each in closure([node], outer) if each.kind == "DIFile"), None)


def source_location(node: MDNode | None) -> SourceLocation | None:
    """Where a `DILocation`, a `DISubprogram` or the like points."""
    if node is None or not isinstance(line := node.fields.get("line"), int) or not line:
        return None
    column = node.fields.get("column")
    source = file_of(node)
    file = source and source.fields.get("filename")
    return SourceLocation(
        file if isinstance(file, str) else "<unknown>",
        line,
        column if isinstance(column, int) else 0,
    )
