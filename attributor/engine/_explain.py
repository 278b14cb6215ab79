"""Why a fact holds or was lost."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from attributor.engine._attribute import Attribute
from attributor.engine._lattices import FLAG, at_least, describe
from attributor.engine._node import Cause, History, Node, Read

_MAX_INDENT = 12
_BUDGET = "the budget ran out"
_UNEXPLAINED = "its rule gives less"


class Step(NamedTuple):
    """One fact in an explanation. It is a cause of the nearest earlier step of less depth."""

    depth: int
    attribute: Attribute[Any, Any]
    position: Any
    claim: str
    holds: bool
    reason: str | None
    at: Any


class Explanation:
    """A chain of losses from the fact to its first cause, or the tree of facts that it rests on."""

    def __init__(self, steps: list[Step], describe: Callable[[Any], str]) -> None:
        self.steps = tuple(steps)
        self._describe = describe

    @property
    def holds(self) -> bool:
        return self.steps[0].holds

    def __str__(self) -> str:
        lines = []
        for step in self.steps:
            indent = "  " * min(step.depth, _MAX_INDENT if self.holds else 0)
            verdict = "holds" if step.holds else "does not hold"
            line = f"{step.claim} {verdict} for {self._describe(step.position)}"
            line += f": {step.reason}" if step.reason else ""
            lines.append(indent + ("because " if step.depth else "") + line)
            if step.at is not None:
                lines.append(f"{indent}    at {self._describe(step.at)}")
        return "\n".join(lines)


def explain(node: Node, part: Any, name_of: Callable[[Any], str]) -> Explanation:
    holds = at_least(node.attribute.lattice, node.assumed, part)
    return Explanation(_support(node, part) if holds else _losses(node, part), name_of)


def _history(node: Node) -> History:
    assert node.history is not None
    return node.history


def _claim(node: Node, value: Any) -> str:
    name, lattice = node.attribute.name, node.attribute.lattice
    if lattice is FLAG:
        return name
    text = lattice.claim(value) if hasattr(lattice, "claim") else describe(lattice, value)
    return f"{name} ({text})"


def _support(root: Node, part: Any) -> list[Step]:
    steps: list[Step] = []
    seen: set[Node] = set()
    pending = [(0, root, part)]
    while pending:
        depth, node, value = pending.pop()
        history = _history(node)
        grounds = [read for read in history.reads if read.assumed != read.attribute.lattice.worst]
        reason: str | None
        if at_least(node.attribute.lattice, history.given, value):
            reason, grounds = "it is given", []
        elif node in seen:
            reason, grounds = "see above", []
        elif history.cut_off:
            reason, grounds = "it was proved before the budget ran out", []
        else:
            reason = None if grounds else "nothing contradicts it"
        seen.add(node)
        claim = _claim(node, value)
        steps.append(Step(depth, node.attribute, node.position, claim, True, reason, None))
        pending += [(depth + 1, ground, ground.assumed) for ground in reversed(grounds)]
    return steps


def _losses(node: Node, part: Any) -> list[Step]:
    steps: list[Step] = []
    asked: dict[Node, list[Any]] = {}  # a part need not be hashable
    while True:
        cause, time = _cause(node, part)
        if part in asked.setdefault(node, []):
            cause = Cause(part, "it would rest on itself", None)
        asked[node].append(part)
        claim, source = _claim(node, part), cause.source
        reason, at = cause.reason, cause.at
        if source:
            part = _lacking_part(node, part, source, cause.source_part, time)
            if at_least(source.attribute.lattice, source.assumed, part):
                source = None
                if _history(node).cut_off:  # before the phase that would have used the source
                    reason, at = _BUDGET, None
                reason = reason or _UNEXPLAINED
        steps.append(Step(len(steps), node.attribute, node.position, claim, False, reason, at))
        if source is None:
            return steps
        node = source


def _cause(node: Node, part: Any) -> tuple[Cause, int]:
    """What first took `part` from a node, and when."""
    history, lattice = _history(node), node.attribute.lattice
    causes, reads, time = history.causes, history.reads, sys.maxsize
    earlier: dict[Node, Read] = {}
    # The falls of a node that was settled early may stem from a phase that was later outdone.
    for fall in () if history.final else history.falls:
        if not at_least(lattice, fall.value, part):
            if at_least(lattice, fall.result, part):
                return Cause(part, "it was widened", None), fall.time
            causes, reads, time = fall.causes, fall.reads, fall.time
            break
        earlier = fall.reads
    else:
        if history.cut_off:
            return Cause(part, _BUDGET, None), time
    for cause in causes:
        if not at_least(lattice, cause.bound, part):
            return cause, time
    return _likeliest_read(node, part, reads, earlier), time


def _likeliest_read(
    node: Node, part: Any, reads: dict[Node, Read], earlier: dict[Node, Read]
) -> Cause:
    """For a rule that blamed nothing: a read that lacks the same part, else the last low one.

    `earlier` is what a run read that still gave the part, so a read that is the same is innocent.
    """
    lattice = node.attribute.lattice
    low = [
        source
        for source, read in reads.items()
        if read.value != source.attribute.lattice.best
        and (source not in earlier or earlier[source].value != read.value)
    ]
    if not low:
        return Cause(part, _UNEXPLAINED, None)
    alike = (
        source
        for source in low
        if source.attribute.lattice is lattice is not FLAG or source.attribute is node.attribute
        if not at_least(lattice, reads[source].value, part)
    )
    source = next(alike, low[-1])
    return Cause(part, None, reads[source].at, source)


def _lacking_part(reader: Node, part: Any, source: Node, blamed: Any, before: int) -> Any:
    """The part of `source` to ask about next: one that it lacked when the reader lost `part`."""
    lattice = source.attribute.lattice
    values = [fall.value for fall in _history(source).falls if fall.time < before]
    seen = values[-1] if values else source.assumed
    same = [part] if lattice is reader.attribute.lattice else []
    for wanted in ([] if blamed is None else [blamed]) + same:
        if not at_least(lattice, seen, wanted):
            return wanted
    return values[-2] if len(values) > 1 else lattice.best
