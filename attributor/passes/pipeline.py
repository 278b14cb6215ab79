"""The syntax of `-passes=`."""

from __future__ import annotations

import re
from typing import NamedTuple

from attributor._nearest import did_you_mean
from attributor.passes.interface import NAME, Pass, PipelineError
from attributor.passes.registry import Registry

# Every pass here sees the whole module, so these only group.
_GROUPS = ("module", "cgscc", "function")
_ELEMENT = re.compile(rf"\s*({NAME})(?:<([^<>]*)>)?\s*")


class Stage(NamedTuple):
    """A pass as a pipeline names it."""

    step: Pass
    parameters: dict[str, str]


def parse_pipeline(text: str, registry: Registry) -> list[Stage]:
    if not text.strip():
        return []
    stages = []
    at = depth = 0
    while True:
        element = _ELEMENT.match(text, at)
        if element is None:
            raise _syntax_error(text, at, "the name of a pass")
        at = element.end()
        if text.startswith("(", at):
            if element[1] not in _GROUPS:
                hint = did_you_mean(element[1], _GROUPS, f"only {', '.join(_GROUPS)} do")
                raise PipelineError(f"'{element[1]}' does not group passes{hint}")
            at, depth = at + 1, depth + 1
            continue
        step = registry.find_pass(element[1])
        stages.append(Stage(step, _parameters(step, element[2] or "")))
        while at < len(text) and (text[at].isspace() or (depth and text[at] == ")")):
            depth -= text[at] == ")"
            at += 1
        if at == len(text) and not depth:
            return stages
        if not text.startswith(",", at):
            raise _syntax_error(text, at, "',' or ')'" if depth else "','")
        at += 1


def _parameters(step: Pass, text: str) -> dict[str, str]:
    parameters = {}
    for written in filter(None, map(str.strip, text.split(";"))):
        name, equals, value = written.partition("=")
        if name + equals not in step.parameters:
            takes = f"it takes {', '.join(step.parameters) or 'none'}"
            hint = did_you_mean(name, step.parameters, takes)
            raise PipelineError(f"the pass '{step.name}' has no parameter '{name + equals}'{hint}")
        parameters[name] = value
    return parameters


def _syntax_error(text: str, at: int, expected: str) -> PipelineError:
    return PipelineError(f"expected {expected} in the pipeline\n  {text}\n  {' ' * at}^")
