"""The state of one attribute at one position, and the records kept about it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from attributor.engine._attribute import Attribute, Input

EventKind = Literal["created", "ran", "fell", "rose", "reopened", "settled"]
ReadKind = Literal["optional", "required", "virtual"]


class Event(NamedTuple):
    """Something that happened to a node, with its assumed value afterwards."""

    kind: EventKind
    attribute: Attribute[Any, Any]
    position: Any
    value: Any


class Read(NamedTuple):
    kind: ReadKind
    at: object
    value: Any


class Cause(NamedTuple):
    """Why a run gave no more than `bound`."""

    bound: Any
    reason: str | None
    at: object
    source: Node | None = None
    source_part: Any = None


class Fall(NamedTuple):
    time: float
    value: Any
    result: Any  # of the rule; better than the value after widening
    causes: list[Cause]
    reads: dict[Node, Read]


class InputNode:
    __slots__ = ("failure", "input", "inputs", "key", "value")

    def __init__(self, source: Input[Any, Any], key: Hashable) -> None:
        self.input = source
        self.key = key
        self.value: Any = None
        self.failure: BaseException | None = None  # what the computation raised instead
        self.inputs: dict[InputNode, None] = {}


class History:
    """What a node remembers in a solve that is to be explained."""

    __slots__ = (
        "causes",
        "cut_off",
        "falls",
        "final",
        "given",
        "inputs",
        "reads",
        "rises",
        "sources",
    )

    def __init__(self) -> None:
        self.given: Any = None
        self.cut_off = False
        self.final = False  # whether the last run gave the value from settled nodes alone
        self.falls: list[Fall] = []
        self.rises: list[Fall] | None = None
        self.reads: dict[Node, Read] = {}  # of the last run
        self.causes: list[Cause] = []  # of the last run
        self.inputs: dict[InputNode, None] = {}  # of all runs
        self.sources = self.reads  # of all runs

    @property
    def moves(self) -> list[Fall]:
        """The rises of an inductive node, or the falls of an optimistic one."""
        return self.rises or self.falls

    def note_run(self, reads: dict[Node, Read], causes: list[Cause]) -> None:
        if not self.sources:
            self.sources = reads
        elif self.sources is self.reads:
            self.sources = self.reads | reads
        else:
            self.sources |= reads
        self.reads, self.causes = reads, causes


class Node:
    __slots__ = (
        "assumed",
        "attribute",
        "history",
        "index",
        "is_inductive",
        "known",
        "onlookers",
        "position",
        "queued",
        "readers",
        "runs",
        "settled",
        "shown",
    )

    def __init__(self, attribute: Attribute[Any, Any], position: Any) -> None:
        self.attribute = attribute
        self.is_inductive = attribute.inductive
        self.position = position
        self.known: Any = attribute._worst
        self.assumed: Any = attribute._worst
        self.settled = False
        self.queued = False
        self.runs = 0
        self.index = -1  # on the solver's stack
        # Readers of the same kind, each with the run that read: negative if the read was required.
        self.readers: dict[Node, int] | None = None
        # Readers of the other kind, and the value that the first of them saw.
        self.onlookers: list[Node] | None = None
        self.shown: Any = None
        self.history: History | None = None
