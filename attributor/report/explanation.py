"""An explanation in plain words, with readable names and the lines that it is about."""

from __future__ import annotations

from collections.abc import Iterator

from attributor._printable import printable
from attributor.engine import Explanation, Step
from attributor.ir import Module
from attributor.report.names import full_name, shortened, with_demangled_symbols
from attributor.report.pointer_steps import only_gathers, plain_claim, plain_reason
from attributor.report.sources import Sources

_FIRST_STEPS, _LAST_STEPS = 12, 8
_FEWEST_ELIDED = 4
_DEEPEST_INDENT = 12
_LONGEST_EXCERPT = 160


def format_explanation(module: Module, explanation: Explanation, *, elide: bool = True) -> str:
    """A paragraph for each step. With `elide`, a long explanation keeps its start and its end."""
    sources, steps = Sources(module), _without_repeats(explanation.steps)
    elided = len(steps) - _FIRST_STEPS - _LAST_STEPS
    if not elide or elided < _FEWEST_ELIDED:
        lines = list(_paragraphs(steps, sources))
    else:
        lines = [
            *_paragraphs(steps[:_FIRST_STEPS], sources),
            f"... {elided:,} more steps ...",
            *_paragraphs(steps[-_LAST_STEPS:], sources),
        ]
    return "".join(printable(line) + "\n" for line in lines)


def _paragraphs(steps: tuple[Step, ...], sources: Sources) -> Iterator[str]:
    latest = None
    for step in steps:
        # What holds rests on a tree of facts. What was lost has one chain, which needs no indent.
        indent = "  " * min(step.depth, _DEEPEST_INDENT) if step.holds else ""
        yield indent + "because " * bool(step.depth) + sentence(step)
        is_first_cause = not step.holds and step is steps[-1] and step.reason is not None
        quoted = quotation(sources, place_of(step, sources, is_first_cause=is_first_cause))
        if quoted and (quoted != latest or step.at is not None):
            yield f"{indent}    {quoted}"
        elif step.at is not None:
            yield f"{indent}    at {full_name(step.at)}"
        latest = quoted


def place_of(step: Step, sources: Sources, *, is_first_cause: bool) -> object:
    """Where the rule points, or else what the fact is about; whichever has a line of source."""
    candidates = (step.at, step.position)
    plain = step.position if step.at is None and is_first_cause else step.at
    return next(filter(sources.source_line, candidates), plain)


def quotation(sources: Sources, at: object) -> str | None:
    """A place and its line of text."""
    if not (excerpt := sources.excerpt(at)):
        return None
    return f"{excerpt.place}: " + shortened(excerpt.text, _LONGEST_EXCERPT)


def sentence(step: Step) -> str:
    claim = with_demangled_symbols(f"{step.claim} {step.verdict}")
    text = plain_claim(step) or f"{claim} for {full_name(step.position)}"
    return f"{text}: {with_demangled_symbols(plain_reason(step.reason))}" if step.reason else text


def _without_repeats(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Drop the facts that were explained above, except where one is a step's first reason."""
    kept: list[Step] = []
    for step in steps:
        if len(kept) > 1 and only_gathers(kept[-1], step):
            kept.pop()
        if step.reason != "see above" or kept[-1].depth < step.depth:
            kept.append(step)
    return tuple(kept)
