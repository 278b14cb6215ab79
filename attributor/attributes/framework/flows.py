"""How pointers flow through a call: the part of a call model that `points_to` reads.

A pointer is named by the number of an operand, by `NEW`, by `UNKNOWN`, or by `At`, `Within`,
`LoadedFrom` or `Linked` of another. A length is the number of an operand, a tuple of those for
their product, `AtMost`, or None if it is not known.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import field, frozen, validators

from attributor import ir
from attributor._arguments import expect
from attributor.attributes.aliasing.targets import Special
from attributor.errors import AttributorError
from attributor.graphs import closure

NEW = Special.NEW
"""A pointer to the start of an object that the call allocates."""


@frozen
class AtMost:
    """A length of at most `count` bytes."""

    count: int = field(validator=[validators.instance_of(int), validators.ge(1)])


Length = int | tuple[int, ...] | AtMost | None


@frozen
class At:
    """`pointer + offset`."""

    pointer: Pointer
    offset: int


@frozen
class Within:
    """A pointer to any place in the objects of `pointer`, or to any that is `n * step` from it."""

    pointer: Pointer
    step: Length = None


@frozen
class LoadedFrom:
    """A pointer that is stored in the `size` bytes at `pointer + offset`."""

    pointer: Pointer
    offset: int = 0
    size: int = 1


@frozen
class Linked(LoadedFrom):
    """`pointer`, or one that is reached from it by any number of such loads, as in a list."""


Derived = At | Within | LoadedFrom
Pointer = int | Special | Derived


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
    length: Length = None


@frozen
class Fills:
    """The bytes at `pointer` are set to operand `byte`, as by `memset`."""

    pointer: Pointer
    byte: int
    length: Length = None


@frozen
class Outputs:
    """The bytes at `pointer` leave the program, as by `write`, with the pointers in them."""

    pointer: Pointer
    length: Length = None


@frozen
class Inputs:
    """The bytes at `pointer` come from outside, as by `read`, so they may be unknown pointers."""

    pointer: Pointer
    length: Length = None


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


@frozen
class Scans:
    """Operand `text` is a `scanf` format, by which the operands after it are written."""

    text: int


Flow = Returns | Stores | Copies | Fills | Outputs | Inputs | Escapes | Calls | Formats | Scans


def pointers_of(flow: Flow) -> list[Pointer]:
    """The pointers that a flow names, with those that they are made from."""
    match flow:
        case Stores(first, second) | Copies(first, second):
            found = [first, second]
        case Calls(callee, arguments):
            found = [callee, *(each for each in arguments if each is not None)]
        case Formats(text) | Scans(text):
            found = [text]
        case _:
            found = [flow.pointer]
    for pointer in found:  # it grows on the way
        if isinstance(pointer, Derived):
            found.append(pointer.pointer)
    return found


def shares_new(flows: Sequence[Flow]) -> bool:
    """Whether the object that a call allocates can be reached other than by its result."""
    stored = (Returns(each.pointer) for each in flows if isinstance(each, Stores))
    passed = (each for each in flows if isinstance(each, Calls | Escapes))
    return any(NEW in pointers_of(each) for each in (*stored, *passed))


def _integers_of(flow: Flow) -> Iterator[object]:
    """The operands that a flow takes for numbers."""
    steps = (each.step for each in pointers_of(flow) if isinstance(each, Within))
    for length in (getattr(flow, "length", None), getattr(flow, "byte", None), *steps):
        if isinstance(length, tuple):
            yield from length
        elif not isinstance(length, AtMost | None):
            yield length


def misfit(flows: Sequence[Flow], signature: ir.FunctionType) -> str | None:
    """What flows need of a function and it lacks, or what they must say of it and do not."""
    kinds = dict(enumerate(map(type, signature.parameters)))
    for flow in flows:
        for named in pointers_of(flow):
            if not isinstance(named, Special | Derived) and not _is_a(kinds, named, ir.PointerType):
                return f"has no pointer operand {named!r}"
        for number in _integers_of(flow):
            if not _is_a(kinds, number, ir.IntType):
                return f"has no integer operand {number!r}"
    says_result = any(isinstance(each, Returns) for each in flows)
    if isinstance(signature.result, ir.PointerType):
        return None if says_result else "returns a pointer, so its flows need a Returns"
    if says_result:
        return "returns no pointer, so its flows can have no Returns"
    if any(isinstance(each, ir.PointerType) for each in closure([signature.result], _members)):
        return "returns pointers in an aggregate or a vector, which flows cannot describe"
    return None


def _is_a(kinds: Mapping[int, type], operand: object, kind: type) -> bool:
    return isinstance(operand, int) and kinds.get(operand) is kind


def _members(type: ir.Type) -> Sequence[ir.Type]:
    return type.contained


def checked_flows(flows: Iterable[Flow], name: str, declared: ir.Function) -> tuple[Flow, ...]:
    expect(flows, Iterable, "the flows", "; put a single one in a list")
    given = tuple(flows)
    for flow in given:
        if not isinstance(flow, Flow):
            raise AttributorError(f"a flow is such as Returns(0) or Copies(0, 1), not {flow!r}")
    if fault := misfit(given, declared.function_type):
        raise AttributorError(f"the call model of @{name} {fault}")
    return given
