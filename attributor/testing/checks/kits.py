"""Checks that another package brings for its own passes, with modules of its own making."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import attrs

from attributor import ir
from attributor.errors import AttributorError

from ..strategies import Example
from .case import Case, Check
from .failure import Failure
from .passes import ToolFailed, Transform
from .search import Source


class Trial(NamedTuple):
    """One module and what a pass made of it, which is valid. Neither is to be edited."""

    before: ir.Module
    after: ir.Module
    output: str  # the text of `after`, as the pass wrote it
    transform: Transform  # the pass, from text to text
    seed: int
    tally: Counter[str]  # for the report


@attrs.frozen
class Kit:
    """Offer one under the entry point group `attributor.kits`.

    passes    `attributor check` takes the kit for a pipeline that has one of these.
    generate  `generate(seed, features, dropped)` gives IR without the parts whose numbers are in
              `dropped`. A failure is reduced that way, so what the generator promises still holds.
              A variant that is not valid IR is passed over.
    parts     the numbers are below this.
    checks    by name. Each gives the failures that it finds in a trial, and counts what it
              ran as "compared runs".
    """

    name: str
    passes: tuple[str, ...]
    generate: Callable[[int, frozenset[str], Container[int]], str]
    parts: int
    checks: Mapping[str, Callable[[Trial], Iterable[Failure]]]
    features: frozenset[str] = frozenset()


def kit_checks(kit: Kit, transform: Transform) -> dict[str, Check]:
    return {name: partial(_check, check, transform) for name, check in kit.checks.items()}


def _check(
    check: Callable[[Trial], Iterable[Failure]], transform: Transform, case: Case
) -> Iterator[Failure]:
    if Trial not in case.shared:
        case.shared[Trial] = _trial(transform, case)
    trial = case.shared[Trial]
    if isinstance(trial, Failure):
        yield trial
    else:
        yield from (attrs.evolve(failure, output=trial.output) for failure in check(trial))


def _trial(transform: Transform, case: Case) -> Trial | Failure:
    try:
        output = transform(case.example.text)
    except ToolFailed as failed:
        return Failure("output", failed.kind, "the tool takes any valid module", str(failed))
    try:
        after = ir.parse_module(output)
        ir.verify(after)
    except ir.IRError as error:
        return Failure(
            "output", "not valid", "a valid module stays valid", str(error), output=output
        )
    case.tally["changed modules"] += output != case.example.text
    return Trial(case.module, after, output, transform, case.seed, case.tally)


def kit_source(kit: Kit, features: Iterable[str]) -> Source:
    chosen = frozenset(features)
    return Source(
        lambda seed: Example(kit.generate(seed, chosen, ())), reduce=partial(_reduce, kit, chosen)
    )


def kit_files(modules: Sequence[tuple[str, str | Example]]) -> Source:
    """The named modules in turn. They are reported whole, since no part is known to be spare."""
    if not modules:
        raise AttributorError("there is no module to check")
    examples = [each if isinstance(each, Example) else Example(each) for _, each in modules]
    for each in examples:
        ir.verify(each.module())
    return Source(
        lambda seed: examples[seed % len(examples)],
        lambda seed: f"{modules[seed % len(modules)][0]}, seed {seed}",
        lambda seed, still_fails: None,
    )


def _reduce(
    kit: Kit, features: frozenset[str], seed: int, still_fails: Callable[[Example], bool]
) -> None:
    dropped: set[int] = set()
    tried = {kit.generate(seed, features, ())}
    while True:
        count = len(dropped)
        for number in range(kit.parts):
            text = kit.generate(seed, features, dropped | {number})
            if text not in tried and _is_valid(text) and still_fails(Example(text)):
                dropped.add(number)
            tried.add(text)
        if len(dropped) == count:
            return


def _is_valid(text: str) -> bool:
    try:
        ir.verify(ir.parse_module(text))
    except ir.IRError:
        return False
    return True
