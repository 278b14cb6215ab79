"""What a recorded solve keeps of each node and input."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple

from attributor.engine.node import Node

ReadKind = Literal["optional", "required", "virtual"]
TOGETHER = "the contributions together give that"


class Read(NamedTuple):
    how: ReadKind
    at: object
    value: Any


class Cause(NamedTuple):
    """Why a run gave no more than `bound`."""

    bound: Any
    reason: str | None
    at: object = None
    source: History | None = None
    source_part: Any = None


class Move(NamedTuple):
    """A fall or a rise to `value`. The rule gave `result`, which widening may have lowered."""

    time: float
    value: Any
    result: Any
    causes: list[Cause]
    reads: dict[History, Read]


class Record:
    """The record of an input or an attribute, which is `kind`, at the key or position `key`."""

    __slots__ = ("inputs", "key", "kind")

    is_cut_off = False

    def __init__(self, kind: Any, key: Hashable) -> None:
        self.kind, self.key = kind, key
        self.clear()

    def clear(self) -> None:
        self.inputs: dict[Record, None] = {}

    def sources(self) -> Iterable[Record]:
        """All that it has read, in any run."""
        return self.inputs


class History(Record):
    """The record of a node. `reads` and `causes` are those of its last run."""

    __slots__ = ("causes", "given", "is_cut_off", "moves", "node", "old_reads", "reads", "undone")

    node: Node
    given: Any  # its known value at the start

    def clear(self) -> None:
        self.inputs = {}
        self.reads: dict[History, Read] = {}
        self.old_reads: dict[History, Read] = {}
        self.causes: list[Cause] = []
        self.moves: list[Move] = []
        self.undone: tuple[Move, ...] = ()  # the falls that a later phase took back
        self.is_cut_off = False

    def sources(self) -> Iterable[Record]:
        return (*self.inputs, *(self.old_reads | self.reads if self.old_reads else self.reads))

    def earlier_values(self) -> list[Any]:
        """What its readers on a cycle may have seen before its result, but for best and worst."""
        values = (self.given, *(move.value for move in (*self.undone, *self.moves[:-1])))
        return [each for each in values if each is not self.kind.worst]
