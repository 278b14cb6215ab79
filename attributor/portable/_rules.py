"""The rules that all IRs share, LLVM's included.

Each is given the attributes that it reads, since every IR declares its own: they differ in where
they are asked, what is known of them and how they are written back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from attributor.engine import Attribute, Query
from attributor.portable._protocol import Operation

Flag = Attribute[Any, bool]
_EFFECTS = {"nounwind": "unwinds", "nosync": "synchronizes", "nofree": "frees"}


def lack_effect(q: Query, flag: Flag, operations: Iterable[Operation]) -> bool:
    """The rule of `nounwind`, `nosync` and `nofree`: no operation has the effect, or calls it."""
    for operation in operations:
        q.at = operation.at
        if reason := getattr(operation, _EFFECTS[flag.name]):
            q.give_up(reason if isinstance(reason, str) else f"it {_EFFECTS[flag.name]}")
        if flag.name not in operation.stated:
            for callee in callees(q, operation):
                q.require(flag, callee)
    return True


def callees(q: Query, operation: Operation) -> Sequence[Any]:
    """Gives up if they are not all known."""
    q.at = operation.at
    if operation.callees is None:
        q.give_up("it calls unknown code", because=operation.because)
    return operation.callees


class Members:
    """A set that may grow, as the bits of an int. -1 has every member."""

    best = 0
    worst = -1

    def meet(self, a: int, b: int) -> int:
        return _union(a, b)

    def join(self, a: int, b: int) -> int:
        return a & b

    def describe(self, value: int) -> str:
        return "any" if value < 0 else f"{value.bit_count()} of them"


def _union(a: int, b: int) -> int:
    """`b` itself where that is the result, so that all the functions of a cycle share one int."""
    union = a | b
    return b if union == b else union


Numbering = Callable[[Query, Any], int | None]


def reach(
    q: Query, reached: Attribute[Any, int], number_of: Numbering, operations: Iterable[Operation]
) -> int:
    """The rule of `reached_functions`: those that can run at any depth below the operations."""
    found = 0
    for operation in operations:
        if "nocallback" not in operation.stated:
            for callee in callees(q, operation):
                found = _union(found, q.require(reached, callee))
                if (number := number_of(q, callee)) is not None:
                    found = _union(1 << number, found)
    return found


def is_among(q: Query, number_of: Numbering, function: Any, reached: int) -> bool:
    if reached <= 0:
        return reached < 0
    number = number_of(q, function)
    return number is not None and bool(reached >> number & 1)


def is_on_no_cycle(
    q: Query,
    norecurse: Flag,
    reached: Attribute[Any, int],
    function: Any,
    operations: Iterable[Operation],
    may_call: Callable[[Query, Any, Any], bool],
    callers: Callable[[Query, Any], Iterable[Any] | None],
) -> bool:
    """The rule of `norecurse`. `callers` gives None unless it knows all the calling functions."""
    # A cycle through the function passes through one of its callees, and one of its callers.
    suspect = _way_back(q, function, operations, may_call)
    if suspect is None:
        return True
    known = callers(q, function)
    if known is not None and all(q.get(norecurse, caller) for caller in known):
        return True
    call, callee = suspect
    if callee is None:
        q.give_up("it calls unknown code", at=call)
    if callee == function:
        q.give_up("it calls itself", at=call)
    q.give_up("a callee may call it back", at=call, because=(reached, callee))


def _way_back(
    q: Query,
    function: Any,
    operations: Iterable[Operation],
    may_call: Callable[[Query, Any, Any], bool],
) -> tuple[Any, Any] | None:
    """A callee's own `norecurse` is no help: up to LLVM 21 it may still call its caller once."""
    for operation in operations:
        if "nocallback" in operation.stated:
            continue
        q.at = operation.at
        if operation.callees is None:
            return operation.at, None
        for callee in operation.callees:
            if callee == function or may_call(q, callee, function):
                return operation.at, callee
    return None


class _Use(Protocol):
    """A `Mention`, to which an IR may add fields of its own."""

    @property
    def at(self) -> Any: ...

    @property
    def owner(self) -> Any: ...


class _CallUse(_Use, Protocol):
    @property
    def is_call(self) -> bool: ...


U = TypeVar("U", bound=_Use)
C = TypeVar("C", bound=_CallUse)


def live_uses(
    q: Query,
    unused: Flag,
    symbol: Any,
    uses: Iterable[U],
    is_reached: Callable[[Query, Any], bool] | None = None,
) -> Iterator[U]:
    """The uses whose owner is itself used. Gives up if a virtual use may appear."""
    q.exclude_virtual_uses(symbol)
    for use in uses:
        if use.owner is None or not q.get(unused, use.owner):
            if is_reached is None or is_reached(q, use.at):
                q.at = use.at
                yield use


def are_none(q: Query, live: Iterable[_Use]) -> bool:
    """The rule of `unused`."""
    for _ in live:
        q.give_up("it is used")
    return True


def calls_among(q: Query, live: Iterable[C]) -> Iterator[C]:
    """The rule of `callers`: the live uses, of which each must be a call."""
    for use in live:
        if not use.is_call:
            q.give_up("its address is taken")
        yield use
