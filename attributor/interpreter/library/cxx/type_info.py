"""The Itanium ABI's type information: which handler takes an exception, and `dynamic_cast`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from attributor import ir

from ...values import NULL, Byte, Pointer, Value, signed
from ..prototypes import Library
from ..support import INT, POINTER, c_long, c_pointer, cells_of, long_type, static_text
from .objects import symbol

if TYPE_CHECKING:
    from ...machine.api import Machine

_FUNDAMENTAL, _NO_BASE, _ONE_BASE, _SEVERAL_BASES, _POINTER = (
    f"_ZTVN10__cxxabiv1{len(kind) + 12}__{kind}_type_infoE"
    for kind in ("fundamental", "class", "si_class", "vmi_class", "pointer")
)
_IS_VIRTUAL, _IS_PUBLIC = 1, 2
_MOST_BASES = 10_000  # hand-written type information may have cycles

TYPES = Library()


class _Part(NamedTuple):
    """An object, or one of its bases."""

    type_info: Pointer
    at: Pointer
    is_public: bool = True


def _word(machine: Machine, type_info: Pointer, index: int, type: ir.Type = POINTER) -> Value:
    """Type information is constant, so this is no access. What it does not have is None."""
    size, _, decode = machine._executor.codecs[type]
    start = type_info.offset + index * long_type(machine).bits // 8
    cells = type_info.object.cells[start : start + size] if type_info.object else []
    value = decode(cells) if len(cells) == size else None
    return value if isinstance(value, Pointer | int) else None


def _kind(machine: Machine, type_info: Pointer) -> str:
    table = _word(machine, type_info, 0)
    return table.object.name.removeprefix("@") if table and table.object else ""


def _direct_bases(machine: Machine, part: _Part) -> Iterator[_Part]:
    long, kind = long_type(machine), _kind(machine, part.type_info)
    word = partial(_word, machine, part.type_info)
    if kind == _ONE_BASE and (base := word(2)):
        yield part._replace(type_info=base)
    elif kind == _SEVERAL_BASES:
        first, count = 2 + 64 // long.bits, _word(machine, part.type_info + 4, 2, INT) or 0
        for index in range(first, first + 2 * count, 2):
            if (flags := word(index + 1, long)) is None or not (base := word(index)):
                return
            offset = 0 if part.at.is_null else signed(flags, long.bits) >> 8
            if offset and flags & _IS_VIRTUAL:
                offset = c_long(machine, machine.load(long, _table(machine, part.at) + offset))
            yield _Part(base, part.at + offset, part.is_public and bool(flags & _IS_PUBLIC))


def _table(machine: Machine, at: Pointer) -> Pointer:
    return c_pointer(machine, machine.load(POINTER, at))


def _parts(machine: Machine, type_info: Pointer, at: Pointer) -> list[_Part]:
    parts = [_Part(type_info, at)]
    for part in islice(parts, _MOST_BASES):
        parts += _direct_bases(machine, part)
    return parts


def _only(parts: Sequence[_Part], type_info: Pointer) -> Pointer | None:
    """Where the part of that type is, if there is just one and it is public."""
    found = [part for part in parts if part.type_info == type_info]
    is_clear = len({part.at for part in found}) == 1 and any(part.is_public for part in found)
    return found[0].at if is_clear else None


def caught_as(machine: Machine, at: Pointer, thrown: Pointer, handled: Pointer) -> Value:
    """What a handler of that type gets for the object `at`, or None if it does not take it."""
    if thrown.object and thrown.object.name == "@_ZTIDn" and _kind(machine, handled) == _POINTER:
        return NULL
    if not (thrown.object and thrown.object.name.startswith("@_ZTIP")):
        return _only(_parts(machine, thrown, at), handled)
    if thrown == handled:  # a pointer is caught by value
        return machine.load(POINTER, at)
    given, wanted = (_word(machine, each, 3) for each in (thrown, handled))
    if _kind(machine, handled) != _POINTER or not given or not wanted:
        return None
    if _word(machine, thrown, 2, INT) & ~_word(machine, handled, 2, INT):  # it would lose `const`
        return None
    pointer = c_pointer(machine, machine.load(POINTER, at))
    is_void = wanted == symbol(machine, "_ZTIv")
    return pointer if is_void else _only(_parts(machine, given, pointer), wanted)


@TYPES.define("__dynamic_cast", "ptr(ptr, ptr, ptr, int)")
def _dynamic_cast(machine: Machine, at: Value, source: Value, target: Value, hint: Value) -> Value:
    long, table = long_type(machine), _table(machine, at)
    whole = at + c_long(machine, machine.load(long, table + -long.bits // 4))
    parts = _parts(machine, _table(machine, table + -long.bits // 8), whole)
    derived = {
        part.at
        for part in parts
        if part.type_info == target and _Part(source, at) in _parts(machine, target, part.at)
    }
    if len(derived) == 1:
        return derived.pop()
    return (_only(parts, target) or NULL) if _Part(source, at) in parts else NULL


def _description(kind: str, name: str, rest: Sequence[str | int], machine: Machine) -> list[Byte]:
    long = long_type(machine)
    cells = cells_of(machine, POINTER, symbol(machine, kind) + long.bits // 4)
    cells += cells_of(machine, POINTER, static_text(machine, name.encode()))
    for word in rest:
        if isinstance(word, str):
            cells += cells_of(machine, POINTER, symbol(machine, f"_ZTI{word}"))
        else:
            cells += [*cells_of(machine, INT, word), *bytes(long.bits // 8 - 4)]
    return cells


def describe_class(library: Library, name: str, base: str | None) -> None:
    kind, rest = (_ONE_BASE, [base]) if base else (_NO_BASE, [])
    library.variables[f"_ZTI{name}"] = partial(_description, kind, name, rest)


for _letter in [*"vbwcahstijlmxynofdeg", "Dn", "Du", "Ds", "Di"]:
    TYPES.variables[f"_ZTI{_letter}"] = partial(_description, _FUNDAMENTAL, _letter, [])
    for _is_const, _name in enumerate([f"P{_letter}", f"PK{_letter}"]):
        TYPES.variables[f"_ZTI{_name}"] = partial(
            _description, _POINTER, _name, [_is_const, _letter]
        )
