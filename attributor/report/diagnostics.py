"""Findings as a compiler prints its diagnostics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor._printable import printable
from attributor.dataflow import Finding, Step
from attributor.ir import (
    Argument,
    Block,
    Function,
    GlobalValue,
    Instruction,
    Module,
    SourceLocation,
)
from attributor.report.names import function_name
from attributor.report.sources import Sources


def subject_of(at: object) -> Instruction | GlobalValue | None:
    """What stands for a place in the source. An instruction with no line has its function's."""
    if isinstance(at, Block):
        at = at.instructions[0]
    if isinstance(at, Instruction) and (at.location or not at.function.location):
        return at
    if isinstance(at, Instruction | Argument):
        return at.function
    return at if isinstance(at, GlobalValue) else None


def location_of(module: Module, at: object) -> SourceLocation:
    """The place in the source, or without debug info in the IR. A line of 0 is not known."""
    subject = subject_of(at)
    located = subject.location if isinstance(subject, Instruction | Function) else None
    return located or SourceLocation(module.name, (subject and subject.ir_line) or 0)


def function_at(at: object) -> Function | None:
    found = getattr(at, "function", at)
    return found if isinstance(found, Function) else None


def in_order(module: Module, findings: Iterable[Finding]) -> list[Finding]:
    """By the place of the effect, and then by the path."""
    return sorted(
        findings,
        key=lambda each: (
            location_of(module, each.at),
            each.rule,
            [location_of(module, step.at) for step in each.path],
        ),
    )


def nested(path: Iterable[Step]) -> Iterator[tuple[int, Step]]:
    """Each step with the number of calls that it is within."""
    depth = 0
    for step in path:
        yield depth, step
        depth = max(0, depth + {"call": 1, "return": -1}.get(step.kind, 0))


def format_findings(module: Module, findings: Iterable[Finding]) -> str:
    """A warning for each finding, with its source line, and a note for each step of its path."""
    sources, lines = Sources(module), []
    for finding in in_order(module, findings):
        function = function_at(finding.at)
        where = f"in {function_name(function)}: " if function else ""
        lines.append(
            f"{_place(module, finding.at)}: warning: {where}{finding.message} [{finding.rule}]"
        )
        if excerpt := sources.excerpt(subject_of(finding.at)):
            lines.append(f"    {excerpt.text}")
        for depth, step in nested(finding.path):
            lines.append(f"{_place(module, step.at)}: note: {'  ' * depth}{step.message}")
    return "".join(f"{printable(line)}\n" for line in lines)


def _place(module: Module, at: object) -> str:
    location = location_of(module, at)
    return str(location) if location.line else location.file
