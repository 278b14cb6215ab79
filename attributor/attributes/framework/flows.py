"""How pointers flow through a call: the part of a call model that `points_to` reads.

A pointer is named by the number of an operand, by `NEW`, by `UNKNOWN`, or by `Within` or
`LoadedFrom` of another. A length is the number of an operand, or None if it is not known.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import field, frozen

from attributor import ir
from attributor._arguments import expect
from attributor.attributes.aliasing.targets import Special
from attributor.errors import AttributorError

NEW = Special.NEW
"""A pointer to the start of an object that the call allocates."""


@frozen
class Within:
    """A pointer to any place in the objects of `pointer`."""

    pointer: Pointer


@frozen
class LoadedFrom:
    """A pointer that is stored in the `size` bytes at `pointer + offset`."""

    pointer: Pointer
    offset: int = 0
    size: int = 1


Pointer = int | Special | Within | LoadedFrom


@frozen
class Returns:
    """The call may return `pointer`."""

    pointer: Pointer


@frozen
class Stores:
    """The call may store `pointer` in the `size` bytes at `into + offset`."""

    pointer: Pointer
    into: Pointer
    offset: int = 0
    size: int = 1


@frozen
class Copies:
    """The call copies bytes, with the pointers in them."""

    into: Pointer
    source: Pointer
    length: int | None = None


@frozen
class Outputs:
    """The bytes at `pointer` leave the program, as by `write`, with the pointers in them."""

    pointer: Pointer
    length: int | None = None


@frozen
class Inputs:
    """The bytes at `pointer` come from outside, as by `read`, so they may be unknown pointers."""

    pointer: Pointer
    length: int | None = None


@frozen
class Escapes:
    """Unknown code gets `pointer`."""

    pointer: Pointer


def _as_tuple(pointers: Iterable[Pointer | None]) -> tuple[Pointer | None, ...]:
    return tuple(pointers)


@frozen
class Calls:
    """`callee` is called with `arguments`, now or later. None is a number or an unknown pointer."""

    callee: Pointer
    arguments: tuple[Pointer | None, ...] = field(default=(), converter=_as_tuple)


@frozen
class Formats:
    """Operand `text` is a `printf` format. The operands after it escape if it has `%p` or `%n`."""

    text: int


Flow = Returns | Stores | Copies | Outputs | Inputs | Escapes | Calls | Formats


def pointers_of(flow: Flow) -> list[Pointer]:
    """The pointers that a flow names, with those that they are made from."""
    match flow:
        case Stores(first, second) | Copies(first, second):
            found = [first, second]
        case Calls(callee, arguments):
            found = [callee, *(each for each in arguments if each is not None)]
        case Formats(text):
            found = [text]
        case _:
            found = [flow.pointer]
    for pointer in found:  # it grows on the way
        if isinstance(pointer, Within | LoadedFrom):
            found.append(pointer.pointer)
    return found


def misfit(flow: Flow, parameters: Sequence[ir.Type]) -> str | None:
    """What a flow needs of a function that its parameters do not give."""
    needs: list[tuple[object, type]] = [(each, ir.PointerType) for each in pointers_of(flow)]
    if (length := getattr(flow, "length", None)) is not None:
        needs.append((length, ir.IntType))
    for named, kind in needs:
        if isinstance(named, Special | Within | LoadedFrom) and kind is ir.PointerType:
            continue
        if named not in range(len(parameters)) or not isinstance(parameters[named], kind):  # type: ignore[call-overload]
            return f"{'pointer' if kind is ir.PointerType else 'integer'} operand {named!r}"
    return None


def checked_flows(flows: Iterable[Flow], name: str, declared: ir.Function) -> tuple[Flow, ...]:
    expect(flows, Iterable, "the flows", "; put a single one in a list")
    given = tuple(flows)
    for flow in given:
        if not isinstance(flow, Flow):
            raise AttributorError(f"a flow is such as Returns(0) or Copies(0, 1), not {flow!r}")
        if missing := misfit(flow, declared.function_type.parameters):
            raise AttributorError(f"the call model of @{name} has no {missing}")
    return given
