"""The definitions of named types, which may refer to one another."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from attributor.graphs import components
from attributor.ir.limits import MAX_NESTING, MAX_TYPE_PARTS, TOO_DEEP
from attributor.ir.model.names import canonical, name_of
from attributor.ir.model.types import StructType, Type, parts_first
from attributor.ir.parse.parser import TypeParser

if TYPE_CHECKING:
    from attributor.ir.parse.reader import Reader
    from attributor.ir.parse.source import Entry


def read_types(reader: Reader, entries: Sequence[Entry]) -> None:
    types, structs = reader.types, reader.module._structs
    parsers: dict[str, TypeParser] = {}
    for entry in entries:
        parser = TypeParser(reader, entry.start, entry.end)
        parser.at = 2
        if not parser.accept("type"):
            raise parser.expected("'type', as this is outside any function")
        key = canonical(parser.tokens[0])
        if key in parsers:
            raise parser.error(f"the type {key} is already defined", 0)
        parsers[key] = parser
        if parser.peek() in ("opaque", "{") or parser.tokens[3:5] == ["<", "{"]:
            struct = types[key] = structs[key] = StructType(None, name=name_of(key))
            struct._text = key
    extents: dict[Type, tuple[int, int]] = dict.fromkeys(structs.values(), (0, 1))
    for entry, (key, parser) in zip(entries, parsers.items(), strict=True):
        if key not in structs:  # another name for a type
            types[key] = parser.type()
            _check_extent(types[key], extents, parser)
        elif not parser.accept("opaque"):
            struct = structs[key]
            fields, struct.packed = parser.struct_body()
            struct.fields, struct.is_opaque = tuple(fields), False
        parser.expect_end()
        entry.subject = key, types[key]
    for group in components(structs.values(), attrgetter("contained")):
        if len(group) > 1 or group[0] in group[0].contained:
            cyclic = next(t for t in reversed(group) if isinstance(t, StructType) and t.name)
            raise parsers[str(cyclic)].error(f"the type {cyclic} contains itself", 0)


def _check_extent(type: Type, extents: dict[Type, tuple[int, int]], parser: TypeParser) -> None:
    """Other names can make a type far deeper and longer than any one definition shows."""
    for each in parts_first(type, extents.__contains__):
        parts = [extents[part] for part in each.contained]
        depth = max((depth + 1 for depth, _ in parts), default=0)
        extents[each] = depth, 1 + sum(count for _, count in parts)
    depth, count = extents[type]
    if depth > MAX_NESTING:
        raise parser.error(TOO_DEEP, 0)
    if count > MAX_TYPE_PARTS:
        raise parser.error(f"this type has more than the limit of {MAX_TYPE_PARTS} parts", 0)
