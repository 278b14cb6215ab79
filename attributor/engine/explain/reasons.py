"""Why a fact holds or was lost."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from attributor._printable import printable
from attributor.engine.contributions import gate
from attributor.engine.declarations import AnyAttribute, Attribute
from attributor.engine.explain.records import TOGETHER, Cause, History, Move, Read
from attributor.engine.lattices import FLAG, Lattice, Without, at_least, describe_value
from attributor.engine.replacing import Disabled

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


class Question:
    """Why one fact does or does not claim `part`. The answer leads to further questions.

    Explanations of many facts can share their steps by asking each question once.
    """

    def __init__(self, history: History, part: Any) -> None:
        self._history = history
        self.attribute: Attribute[Any, Any] = history.kind
        self.position: Any = history.key
        self.part: Any = part

    def answer(self) -> tuple[Step, list[Question]]:
        """The first step of the explanation, and the questions about the facts behind it."""
        return _answer(self._history, self.part, is_repeat=False)


class Explanation:
    """A chain of losses from the fact to its first cause, or the tree of facts that it rests on."""

    def __init__(self, question: Question, describe: Callable[[Any], str]) -> None:
        steps = []
        asked: dict[History, list[Any]] = {}  # a part need not be hashable
        pending = [(0, question)]
        while pending:
            depth, question = pending.pop()
            history, part = question._history, question.part
            parts = asked.setdefault(history, [])
            is_repeat = bool(parts) if _has(history, part) else part in parts
            parts.append(part)
            step, following = _answer(history, part, is_repeat=is_repeat)
            steps.append(step._replace(depth=depth))
            pending += [(depth + 1, each) for each in reversed(following)]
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
        from attributor.engine.explain.notebook import explanation_html

        return explanation_html(self.steps, self._describe)


def default_part(history: History) -> Any:
    """What `why` asks about if no part is named: the best, or what a plain value lost last."""
    lattice, falls = history.kind.lattice, _falls(history)
    return falls[-2].value if _is_plain(lattice) and len(falls) > 1 else lattice.best


def first_causes(histories: Iterable[History]) -> list[History]:
    """Where the explanations end of why some nodes lack their best values."""
    pending = [Question(each, each.kind.best) for each in histories]
    seen = {each._history for each in pending}
    found = []
    for question in pending:
        following = question.answer()[1]
        if not following:
            found.append(question._history)
        pending += [each for each in following if each._history not in seen]
        seen.update(each._history for each in following)
    return found


def _answer(history: History, part: Any, *, is_repeat: bool) -> tuple[Step, list[Question]]:
    attribute, node = history.kind, history.node
    if _has(history, part):
        reason, following = _support(history, part, is_repeat)
        claim = _claim(attribute, part)
        return Step(0, attribute, history.key, claim, True, reason, None, "holds"), following

    cause, following = _loss(history, part, is_repeat)
    reason = cause.reason
    if isinstance(part, Without) and node.assumed is not None:
        claim, verdict = attribute.name, f"has {_member(attribute, part)}"
    elif _is_plain(attribute.lattice):
        claim, verdict = attribute.name, f"is {describe_value(attribute.lattice, node.assumed)}"
        reason = _AS_FOUND if reason == _UNEXPLAINED else reason
    else:
        claim, verdict = _claim(attribute, part), "does not hold"
    if node.definition is not attribute and not isinstance(node.definition, Disabled):
        reason = f"it is replaced by {node.definition.name}" + (f", and {reason}" if reason else "")
    return Step(0, attribute, history.key, claim, False, reason, cause.at, verdict), following


def _support(history: History, part: Any, is_repeat: bool) -> tuple[str | None, list[Question]]:
    """Why a node has `part`: a reason, or else the facts that its last run read."""
    if at_least(history.kind.lattice, history.given, part):
        return "it is given", []
    if is_repeat:
        return "see above", []
    if history.is_cut_off:
        return "it was proved before the budget ran out", []
    reads = [each for each in history.reads if each.kind is not gate]
    useful = [each for each in reads if each.node.assumed != each.kind.worst]
    reason = None if useful else "nothing contradicts it"
    return reason, [Question(each, each.node.assumed) for each in useful]


def _loss(history: History, part: Any, is_repeat: bool) -> tuple[Cause, list[Question]]:
    """Why a node lacks `part`, and the question about the fact that is to blame, if one is."""
    if is_repeat:
        return Cause(part, "it would rest on itself"), []
    cause, time = _first_loss(history, part)
    if cause.source is None:
        return cause, []
    lacking = _lacking_part(history, part, cause.source, cause.source_part, time)
    if not _has(cause.source, lacking):
        return cause, [Question(cause.source, lacking)]
    if history.is_cut_off:  # before the phase that would have used the source
        return Cause(part, _BUDGET), []
    return cause._replace(reason=cause.reason or _UNEXPLAINED), []


def _first_loss(history: History, part: Any) -> tuple[Cause, float]:
    """What first took `part` from a node, and when."""
    lattice = history.kind.lattice
    causes, reads, time = history.causes, history.reads, inf
    earlier: dict[History, Read] = {}
    for fall in _falls(history):
        if not at_least(lattice, fall.value, part):
            if at_least(lattice, lattice.join(history.given, fall.result), part):
                return Cause(part, "it was widened"), fall.time
            causes, reads, time = fall.causes, fall.reads, fall.time
            break
        earlier = fall.reads
    else:
        if history.is_cut_off:
            return Cause(part, _BUDGET), time
    if _is_plain(lattice) and not isinstance(part, Without):
        # The step states the value, so the single cause that decided it comes first.
        final = history.node.assumed
        causes = sorted(causes, key=lambda cause: (cause.reason is TOGETHER, cause.bound != final))
    for cause in causes:
        if not at_least(lattice, cause.bound, part):
            return cause, time
    return _likeliest_read(history.kind, part, reads, earlier), time


def _likeliest_read(
    attribute: AnyAttribute, part: Any, reads: dict[History, Read], earlier: dict[History, Read]
) -> Cause:
    """For a rule that blamed nothing: a read that lacks the same part, or else the last low one.

    `earlier` is what a run read that still gave the part, so a read that is the same is innocent.
    """
    lattice = attribute.lattice
    low = [
        source
        for source, read in reads.items()
        if read.value != source.kind.best
        and (source not in earlier or earlier[source].value != read.value)
    ]
    if not low:
        return Cause(part, _UNEXPLAINED)
    alike = (
        source
        for source in low
        if source.kind.lattice is lattice is not FLAG or source.kind is attribute
        if not at_least(lattice, reads[source].value, part)
    )
    same = [source for source in low if source.kind is attribute]
    source = next(alike, (same or low)[-1])
    return Cause(part, None, reads[source].at, source)


def _lacking_part(reader: History, part: Any, source: History, blamed: Any, before: float) -> Any:
    """The part of `source` to ask about next: one that it lacked when the reader lost `part`."""
    lattice = source.kind.lattice
    values = [fall.value for fall in _falls(source) if fall.time < before]
    seen = values[-1] if values else source.node.assumed
    carries_over = lattice is reader.kind.lattice or (
        isinstance(part, Without) and isinstance(seen, Container)
    )
    same = [part] if carries_over else []
    for wanted in ([] if blamed is None else [blamed]) + same:
        if not at_least(lattice, seen, wanted):
            return wanted
    return values[-2] if len(values) > 1 else lattice.best


def _falls(history: History) -> Sequence[Move]:
    return () if history.node.is_inductive else history.moves


def _has(history: History, part: Any) -> bool:
    value = history.node.assumed
    # The first two tests avoid a meet, which would copy a large value once for each of its readers.
    if part is value or part is history.kind.best:
        return bool(value == part)
    return at_least(history.kind.lattice, value, part)


def _claim(attribute: Attribute[Any, Any], value: Any) -> str:
    lattice = attribute.lattice
    if lattice is FLAG:
        return attribute.name
    if isinstance(value, Without):
        return f"{attribute.name} (without {_member(attribute, value)})"
    text = lattice.claim(value) if hasattr(lattice, "claim") else describe_value(lattice, value)
    return f"{attribute.name} ({text})"


def _member(attribute: Attribute[Any, Any], part: Without) -> str:
    return str(getattr(attribute.lattice, "describe_member", str)(part.member))


def _is_plain(lattice: Lattice[Any]) -> bool:
    """Whether its values are sets, numbers or the like, which read better than a lost claim."""
    return lattice is not FLAG and not hasattr(lattice, "claim") and not hasattr(lattice, "part")
