"""Why a fact holds or was lost."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from attributor._printable import printable
from attributor.engine._attribute import Attribute
from attributor.engine._lattices import FLAG, at_least, describe
from attributor.engine._node import Cause, History, Node, Read

_MAX_INDENT = 12
_BUDGET = "the budget ran out"
_UNEXPLAINED = "its rule gives less"
_AS_FOUND = "that is what its rule finds"


class Step(NamedTuple):
    """One fact in an explanation. It is a cause of the nearest earlier step of less depth.

    It reads "`claim` `verdict` for `position`". The verdict is "holds", "does not hold", or, where
    the lattice has no words for what was lost, "is" and the value.
    """

    depth: int
    attribute: Attribute[Any, Any]
    position: Any
    claim: str
    holds: bool
    reason: str | None
    at: Any
    verdict: str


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
            line = f"{step.claim} {step.verdict} for {self._describe(step.position)}"
            line += f": {step.reason}" if step.reason else ""
            lines.append(indent + ("because " if step.depth else "") + line)
            if step.at is not None:
                lines.append(f"{indent}    at {self._describe(step.at)}")
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        from attributor.engine._notebook import explanation_html

        return explanation_html(self.steps, self._describe)


def explain(node: Node, part: Any, name_of: Callable[[Any], str]) -> Explanation:
    holds = at_least(node.attribute.lattice, node.assumed, part)
    return Explanation(_support(node, part) if holds else _losses(node, part), name_of)


def default_part(node: Node) -> Any:
    """What `why` asks about if no part is named: the best, or what a plain value lost last."""
    lattice, history = node.attribute.lattice, _history(node)
    if _is_plain(node) and len(history.falls) > 1:
        if not at_least(lattice, node.assumed, before := history.falls[-2].value):
            return before
    return lattice.best


def first_step(node: Node, part: Any) -> tuple[Step, list[tuple[Node, Any]]]:
    """The start of an explanation, and the questions that it leads to. The explorer shares them."""
    if at_least(node.attribute.lattice, node.assumed, part):
        return _holding(node, part, 0, is_repeat=False)
    return _lost(node, part, 0, is_repeat=False)


def first_causes(nodes: Iterable[Node]) -> list[Node]:
    """Where the explanations end of why some nodes lack their best values."""
    pending = [(node, node.attribute.lattice.best) for node in nodes]
    seen = {node for node, _ in pending}
    found = []
    for node, part in pending:
        sources = first_step(node, part)[1]
        if not sources:
            found.append(node)
        pending += [(source, lack) for source, lack in sources if source not in seen]
        seen.update(source for source, _ in sources)
    return found


def _history(node: Node) -> History:
    assert node.history is not None
    return node.history


def _claim(node: Node, value: Any) -> str:
    name, lattice = node.attribute.name, node.attribute.lattice
    if lattice is FLAG:
        return name
    text = lattice.claim(value) if hasattr(lattice, "claim") else describe(lattice, value)
    return f"{name} ({text})"


def _has(node: Node, part: Any) -> bool:
    lattice = node.attribute.lattice
    if part is lattice.best:  # a meet would copy a large value once for each of its readers
        return bool(node.assumed == part)
    return at_least(lattice, node.assumed, part)


def _is_plain(node: Node) -> bool:
    """Whether it is a set, a number or the like: a value that reads better than a lost claim."""
    lattice = node.attribute.lattice
    return lattice is not FLAG and not hasattr(lattice, "claim") and not hasattr(lattice, "part")


def _support(root: Node, part: Any) -> list[Step]:
    steps: list[Step] = []
    seen: set[Node] = set()
    pending = [(0, root, part)]
    while pending:
        depth, node, value = pending.pop()
        step, grounds = _holding(node, value, depth, is_repeat=node in seen)
        seen.add(node)
        steps.append(step)
        pending += [(depth + 1, ground, claimed) for ground, claimed in reversed(grounds)]
    return steps


def _holding(
    node: Node, part: Any, depth: int, *, is_repeat: bool
) -> tuple[Step, list[tuple[Node, Any]]]:
    history = _history(node)
    grounds: list[Node] = []
    reason: str | None
    if at_least(node.attribute.lattice, history.given, part):
        reason = "it is given"
    elif is_repeat:
        reason = "see above"
    elif history.cut_off:
        reason = "it was proved before the budget ran out"
    else:
        grounds = [read for read in history.reads if read.assumed != read.attribute.lattice.worst]
        reason = None if grounds else "nothing contradicts it"
    claim = _claim(node, part)
    step = Step(depth, node.attribute, node.position, claim, True, reason, None, "holds")
    return step, [(ground, ground.assumed) for ground in grounds]


def _losses(node: Node, part: Any) -> list[Step]:
    steps: list[Step] = []
    asked: dict[Node, list[Any]] = {}  # a part need not be hashable
    while True:
        step, sources = _lost(node, part, len(steps), is_repeat=part in asked.setdefault(node, []))
        asked[node].append(part)
        steps.append(step)
        if not sources:
            return steps
        ((node, part),) = sources


def _lost(
    node: Node, part: Any, depth: int, *, is_repeat: bool
) -> tuple[Step, list[tuple[Node, Any]]]:
    cause, time = _cause(node, part)
    if is_repeat:
        cause = Cause(part, "it would rest on itself", None)
    reason, at, sources = cause.reason, cause.at, []
    if source := cause.source:
        lacking = _lacking_part(node, part, source, cause.source_part, time)
        if not _has(source, lacking):
            sources = [(source, lacking)]
        elif _history(node).cut_off:  # before the phase that would have used the source
            reason, at = _BUDGET, None
        else:
            reason = reason or _UNEXPLAINED
    attribute = node.attribute
    if _is_plain(node):
        claim, verdict = attribute.name, f"is {describe(attribute.lattice, node.assumed)}"
        reason = _AS_FOUND if reason == _UNEXPLAINED else reason
    else:
        claim, verdict = _claim(node, part), "does not hold"
    return Step(depth, attribute, node.position, claim, False, reason, at, verdict), sources


def _cause(node: Node, part: Any) -> tuple[Cause, float]:
    """What first took `part` from a node, and when."""
    history, lattice = _history(node), node.attribute.lattice
    causes, reads, time = history.causes, history.reads, float("inf")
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
    if _is_plain(node):  # the step states the value, so the cause that decided it comes first
        causes = sorted(causes, key=lambda cause: cause.bound != node.assumed)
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
    same = [source for source in low if source.attribute is node.attribute]
    source = next(alike, (same or low)[-1])
    return Cause(part, None, reads[source].at, source)


def _lacking_part(reader: Node, part: Any, source: Node, blamed: Any, before: float) -> Any:
    """The part of `source` to ask about next: one that it lacked when the reader lost `part`."""
    lattice = source.attribute.lattice
    values = [fall.value for fall in _history(source).falls if fall.time < before]
    seen = values[-1] if values else source.assumed
    same = [part] if lattice is reader.attribute.lattice else []
    for wanted in ([] if blamed is None else [blamed]) + same:
        if not at_least(lattice, seen, wanted):
            return wanted
    return values[-2] if len(values) > 1 else lattice.best
