"""Slices: what some instructions depend on, or what depends on them.

It is the algorithm of Horwitz, Reps and Binkley. A walk that has gone down into a callee does not
come up again, since a summary edge at the call stands for that. So calls and returns match. An edge
through memory may end in any call, and from there the walk may go up to every caller.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import count

from attributor import ir
from attributor.attributes import CallArgument
from attributor.engine import Query, Solution
from attributor.errors import AttributorError

from .dependences import Calling, Dependence, Way, dependences_in, is_code, passed_by, summaries
from .memory_dependences import MemoryDependences

KINDS = ("control", "addresses", "unknown")
"""The dependences that a slice can do without."""

Member = ir.Instruction | ir.Argument | ir.GlobalVariable
_Visit = tuple[Hashable, bool]  # a node, and whether the walk may go up from it


def slice_of(
    solution: Solution,
    instructions: Iterable[ir.Instruction],
    *,
    forward: bool = False,
    without: Collection[str] = (),
    depth: int | None = None,
) -> list[Member]:
    """What some instructions depend on, or with `forward` what depends on them. They are included.

    A global variable stands for its initializer. `without` may have "control", for branches and
    calls that decide whether something runs; "addresses", for the pointers of loads and stores; and
    "unknown", for writes that are linked to a read only through the unknown object. With
    `depth`, a dependence is followed over at most that many source lines.
    """
    if wrong := [each for each in without if each not in KINDS]:
        raise AttributorError(f"a slice can do without {', '.join(KINDS)}, but not '{wrong[0]}'")
    kept = solution.ask(lambda q: [d for d in _dependences(q) if d.kind not in without])
    steps: defaultdict[Hashable, list[tuple[Hashable, Way]]] = defaultdict(list)
    for effect, cause, way, _ in (*kept, *summaries(kept)):
        steps[cause if forward else effect].append((effect if forward else cause, way))
    up, down = (Way.CALLEE, Way.CALLER) if forward else (Way.CALLER, Way.CALLEE)

    def onward(visit: _Visit) -> Iterator[_Visit]:
        node, may_go_up = visit
        for following, way in steps.get(node, ()):
            if may_go_up or way is not up:
                yield following, way is Way.ANY_CALL or (may_go_up and way is not down)

    starts = [node for each in instructions if is_code(each) for node in _nodes_of(each, forward)]
    members = (_member(node) for node, _ in _walk([(node, True) for node in starts], onward, depth))
    return list(dict.fromkeys(filter(None, members)))


def _walk(
    starts: list[_Visit], onward: Callable[[_Visit], Iterable[_Visit]], depth: int | None
) -> Iterator[_Visit]:
    """Breadth first, where only a step to another source line counts."""
    seen: set[_Visit] = set()
    layer = [(visit, _line_of(visit[0])) for visit in starts]
    for _ in count() if depth is None else range(depth + 1):
        further: list[tuple[_Visit, object]] = []
        for visit, line in layer:  # it grows on the way
            if visit not in seen:
                seen.add(visit)
                yield visit
                for following in onward(visit):
                    other = _line_of(following[0]) or line
                    (layer if other == line else further).append((following, other))
        if not (layer := further):
            return


def _member(node: Hashable) -> Member | None:
    found = node.call if isinstance(node, Calling | CallArgument) else node
    return found if isinstance(found, Member) else None


def _line_of(node: Hashable) -> object:
    member = _member(node)
    if isinstance(member, ir.GlobalVariable):
        return member
    at = member and (member.function if isinstance(member, ir.Argument) else member).location
    return (at.file, at.line) if at and at.line else None


def _dependences(q: Query) -> Iterator[Dependence]:
    for function in q.program.definitions:
        yield from dependences_in(q, function)
    yield from MemoryDependences(q)


def _nodes_of(instruction: ir.Instruction, forward: bool) -> list[Hashable]:
    """Of a call whose result is not used, a backward slice explains only what it passes."""
    if not isinstance(instruction, ir.Call):
        return [instruction]
    outcome = [instruction] if forward or instruction.uses else []
    return [*outcome, Calling(instruction), *passed_by(instruction)]
