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
    for step in steps:
        # What holds rests on a tree of facts. What was lost has one chain, which needs no indent.
        indent = "  " * min(step.depth, _DEEPEST_INDENT) if step.holds else ""
        yield indent + _sentence(step)
        is_first_cause = not step.holds and step is steps[-1] and step.reason is not None
        at = step.position if step.at is None and is_first_cause else step.at
        if quoted := quotation(sources, at):
            yield f"{indent}    {quoted}"
        elif step.at is not None:
            yield f"{indent}    at {full_name(step.at)}"


def quotation(sources: Sources, at: object) -> str | None:
    """A place and its line of text."""
    if not (excerpt := sources.excerpt(at)):
        return None
    return f"{excerpt.place}: " + shortened(excerpt.text.replace("\t", " "), _LONGEST_EXCERPT)


def _sentence(step: Step) -> str:
    claim = with_demangled_symbols(f"{step.claim} {step.verdict}")
    sentence = plain_claim(step) or f"{claim} for {full_name(step.position)}"
    if step.reason:
        sentence += f": {with_demangled_symbols(plain_reason(step.reason))}"
    return f"because {sentence}" if step.depth else sentence


def _without_repeats(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Drop the facts that were explained above, except where one is a step's first reason."""
    kept: list[Step] = []
    for step in steps:
        if len(kept) > 1 and only_gathers(kept[-1], step):
            kept.pop()
        if step.reason != "see above" or kept[-1].depth < step.depth:
            kept.append(step)
    return tuple(kept)
