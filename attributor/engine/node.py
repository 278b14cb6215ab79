"""The state of one attribute at one position."""

from __future__ import annotations

from typing import Any

from attributor.engine.declarations import AnyAttribute

NO_LINK = 1 << 29  # the lowlink of a run that has read only settled nodes


class Node:
    """One attribute at one position, in one solve.

    `known` is true whatever the solve finds. `assumed` starts at the best value and falls towards
    `known`, or for an inductive attribute starts at `known` and rises. Once the node is `settled`,
    `assumed` is its result.
    """

    __slots__ = (
        "assumed", "attribute", "ceiling", "cross_readers", "definition", "index", "is_inductive",
        "known", "lowlink", "position", "provisional", "queued", "read_provisional", "readers",
        "required", "runs", "settled",
    )  # fmt: skip

    # These describe the last run.
    required: set[Node] | None  # the unsettled nodes that it cannot do without
    lowlink: int  # the lowest index among the unsettled nodes that it read

    ceiling: Any  # of a provisional node: its value before its first provisional fall

    def __init__(self, attribute: AnyAttribute, position: Any, definition: AnyAttribute) -> None:
        self.attribute = attribute
        self.position = position
        self.definition = definition  # whose rule it runs: its attribute, unless that is replaced
        self.is_inductive = attribute.inductive
        self.known: Any = attribute.worst
        self.assumed: Any = attribute.worst
        self.settled = False
        self.provisional = False  # whether it fell for a reason that a later phase may remove
        self.read_provisional = False  # whether its last run read what a later phase may improve
        self.index = -1  # its place on the solver's stack
        self.queued = False
        self.runs = 0
        # The readers of its own kind, each with the number of the run that read. A dependence
        # ends when its reader runs again, without having to be removed.
        self.readers: dict[Node, int] | None = None
        # The readers of the other kind, which have seen `known` and wait for the end of the phase.
        self.cross_readers: list[Node] | None = None
