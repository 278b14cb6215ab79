"""Why a fact holds or was lost."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from attributor.engine._attribute import Attribute
from attributor.engine._lattices import FLAG, at_least, describe
from attributor.engine._node import Cause, History, Node, Read

_MAX_INDENT = 12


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
    return name if lattice is FLAG else f"{name} ({describe(lattice, value)})"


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
        else:
            reason = None if grounds else "nothing contradicts it"
        seen.add(node)
        claim = _claim(node, value)
        steps.append(Step(depth, node.attribute, node.position, claim, True, reason, None))
        pending += [(depth + 1, ground, ground.assumed) for ground in reversed(grounds)]
    return steps


def _losses(node: Node, part: Any) -> list[Step]:
    steps: list[Step] = []
    seen: set[tuple[Node, int]] = set()
    before = sys.maxsize
    while True:
        cause, time = _cause(node, part, before)
        if (node, time) in seen:
            cause = Cause(part, "it would rest on itself", None)
        seen.add((node, time))
        step = Step(
            len(steps), node.attribute, node.position, _claim(node, part), False, *cause[1:3]
        )
        steps.append(step)
        if cause.source is None:
            return steps
        # Between phases time starts again, so only falls of one kind are ordered by it.
        before = sys.maxsize if cause.source.attribute.inductive else time
        node, part = cause.source, _lacking_part(node, part, cause, before)


def _cause(node: Node, part: Any, before: int) -> tuple[Cause, int]:
    """What first took `part` from a node, and when."""
    history, lattice = _history(node), node.attribute.lattice
    fall = next((fall for fall in history.falls if not at_least(lattice, fall.value, part)), None)
    if fall is None and history.cut_off:
        return Cause(part, "the budget ran out", None), before
    causes, reads = (fall.causes, fall.reads) if fall else (history.causes, history.reads)
    time = fall.time if fall else sys.maxsize
    for cause in causes:
        if not at_least(lattice, cause.bound, part):
            return cause, time
    return _likeliest_read(node, part, reads), time


def _likeliest_read(node: Node, part: Any, reads: dict[Node, Read]) -> Cause:
    """For a rule that blamed nothing: a read that lacks the same part, else the last low one."""
    lattice = node.attribute.lattice
    low = [source for source, read in reads.items() if read.value != source.attribute.lattice.best]
    alike = [
        source
        for source in low
        if source.attribute is node.attribute and not at_least(lattice, reads[source].value, part)
    ]
    if not low:
        return Cause(part, "its rule gives less", None)
    source = alike[0] if alike else low[-1]
    return Cause(part, None, reads[source].at, source)


def _lacking_part(reader: Node, part: Any, cause: Cause, before: int) -> Any:
    """The part of the cause's source to ask about next."""
    source = cause.source
    assert source is not None
    lattice = source.attribute.lattice
    values = [fall.value for fall in _history(source).falls if fall.time < before]
    seen = values[-1] if values else source.assumed
    same = [part] if lattice is reader.attribute.lattice else []
    for wanted in ([] if cause.source_part is None else [cause.source_part]) + same:
        if not at_least(lattice, seen, wanted):
            return wanted
    return values[-2] if len(values) > 1 else lattice.best
