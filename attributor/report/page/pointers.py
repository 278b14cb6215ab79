"""What follows from the points-to analysis: the call graph, the sets, and the findings."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from attributor import ir
from attributor._printable import printable
from attributor.attributes import UNKNOWN, points_to
from attributor.attributes.aliasing.targets import Targets, describe_target
from attributor.dataflow import Checker, Finding, collect_findings
from attributor.engine import Question, Solution, Step
from attributor.report.call_formats import RESTS
from attributor.report.call_reasons import question_about
from attributor.report.calls import CallGraph, CallSite
from attributor.report.diagnostics import in_order, nested, subject_of
from attributor.report.explanation import place_of, sentence
from attributor.report.names import readable
from attributor.report.page.tables import NONE, Tables, key_of
from attributor.report.pointer_steps import only_gathers
from attributor.report.sources import Sources, ir_line_of

_CALL_KINDS = ("direct", "indirect", "callback", "assembly")
_ARRIVING = (ir.Load, ir.Call, ir.Phi, ir.Select)
_OUTSIDE = "unknown memory"
_MOST_EXPLAINED = 5000  # edges of the call graph


class Trails:
    """Paths to step through. Each row names the next, so paths that end alike share their ends."""

    def __init__(self, sources: Sources, tables: Tables) -> None:
        self._sources, self._tables = sources, tables
        self._answered: dict[Hashable, int] = {}

    def of_finding(self, finding: Finding) -> int:
        steps = [(depth, step.message, step.at) for depth, step in nested(finding.path)]
        if not steps or steps[-1][2] is not finding.at:
            steps.append((steps[-1][0] if steps else 0, finding.message, finding.at))
        following = NONE
        for depth, message, at in reversed(steps):
            following = self._add(message, subject_of(at), depth, following)
        return following

    def of_loss(self, question: Question) -> int:
        steps: dict[Hashable, Step] = {}
        asked: Sequence[Question] = [question]
        following = NONE
        while asked:
            key: Hashable = (asked[0].attribute, asked[0].position, key_of(asked[0].part))
            if key in self._answered or key in steps:
                following = self._answered.get(key, NONE)
                break
            steps[key], asked = asked[0].answer()
        later = None
        for key, step in reversed(steps.items()):
            if not (later and only_gathers(step, later)):
                at = place_of(step, self._sources, is_first_cause=following == NONE)
                following = self._add(sentence(step), at, 0, following)
            self._answered[key], later = following, step
        return following

    def _add(self, text: str, at: object, depth: int, following: int) -> int:
        string = self._tables.string
        place, source = self._sources.source_line(at) or (None, None)
        row = string(text), ir_line_of(at) or 0, string(place), string(source), depth, following
        return self._tables["trails"].add(*row)


def add_calls(
    solution: Solution,
    graph: CallGraph,
    functions: Iterable[ir.Function],
    trails: Trails,
    tables: Tables,
) -> int:
    """Add a row for each edge. Gives the number of edges whose reasons are left out."""
    index_of = {function: index for index, function in enumerate(functions)}
    indirect = 0
    for site in graph.sites:
        for target, rest in _ends(site):
            indirect += site.kind != "direct"
            is_explained = site.kind != "direct" and indirect <= _MOST_EXPLAINED
            asked = question_about(solution, site, target) if is_explained else None
            tables["calls"].add(
                site.call.ir_line or 0,
                _CALL_KINDS.index(site.kind),
                index_of[target] if target else NONE,
                tables.string(rest),
                index_of[site.broker] if site.broker else NONE,
                trails.of_loss(solution.question(*asked)) if asked else NONE,
            )
    return max(0, indirect - _MOST_EXPLAINED)


def _ends(site: CallSite) -> Iterator[tuple[ir.Function | None, str | None]]:
    yield from ((target, None) for target in site.targets)
    if site.rest:
        yield None, "inline assembly" if site.kind == "assembly" else RESTS[site.rest]


def add_pointers(solution: Solution, tables: Tables) -> None:
    """The set of each pointer that a function takes, loads, merges or gets from a call."""
    sets: dict[Hashable, int] = {}
    for function in solution.program.definitions:
        arriving = (each for each in function.instructions() if isinstance(each, _ARRIVING))
        for pointer in (*function.arguments, *arriving):
            if isinstance(pointer.type, ir.PointerType):
                targets = solution.get(points_to, pointer)
                key = None if targets is None else frozenset(targets.items())
                if key not in sets:
                    sets[key] = len(sets)
                    for text, line in sorted(_members(targets)):
                        tables["members"].add(sets[key], tables.string(text), line)
                name = tables.string(pointer.reference)
                tables["pointers"].add(ir_line_of(pointer) or 0, name, sets[key])


def _members(targets: Targets | None) -> Iterator[tuple[str, int]]:
    if targets is None:
        yield "anything", 0
    for found, offsets in (targets or {}).items():
        text = _OUTSIDE if found is UNKNOWN else describe_target(found, offsets)
        yield text, ir_line_of(found) or 0


def findings_of(
    solution: Solution, checkers: Sequence[Checker], trails: Trails
) -> list[dict[str, Any]]:
    rules = {rule: summary for each in checkers for rule, summary in each.rules.items()}
    return [
        {
            "rule": printable(finding.rule),
            "summary": printable(rules[finding.rule]),
            "message": readable(finding.message),
            "line": ir_line_of(finding.at) or 0,
            "trail": trails.of_finding(finding),
        }
        for finding in in_order(solution.program.module, collect_findings(solution, checkers))
    ]
