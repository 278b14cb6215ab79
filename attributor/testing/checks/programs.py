"""Holding the facts of a real module against a run of its `main`, however long that is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import attrs

from attributor import ir
from attributor.engine import Attribute
from attributor.errors import AttributorError
from attributor.interpreter import LAPSES, Parts, Run, run_program

from ..oracles.observations import is_reached, repeats_runs
from ..oracles.refinement import is_conclusive
from .aliasing import may_alias, true_aliases
from .failure import Failure
from .reference import Fact
from .soundness import (
    ORACLES,
    Subject,
    claims_of,
    contradictions,
    needs_a_value,
    problem_of,
    with_solution,
)
from .tally import Tally

_EVENTS_IN_A_PART = 1_000_000
_ALIASES_ASKED = 500  # of each sort, in each part
_LAPSES_SHOWN = 3


class Testimony(NamedTuple):
    """The first false fact of each attribute, what was held against the run, and how it ended."""

    failures: list[Failure]
    tally: Tally
    run: Run


def hold_against_program(
    subject: Subject,
    module: ir.Module,
    words: Sequence[str | bytes],
    on_progress: Callable[[int], object] = lambda steps: None,
    **options: Any,
) -> Testimony:
    """Solve the module, and judge each part of its run. The options are `run_program`'s.

    A run that is not conclusive contradicts nothing, and is an error.
    """
    if not (isinstance(main := module.symbol("main"), ir.Function) and not main.is_declaration):
        raise module.error("there is no @main to run; link the whole program into one module")
    if not any(subject.oracles.values()):
        raise AttributorError("nothing can be tested: none of these attributes has an oracle")
    for attribute, oracle in subject.oracles.items():
        if repeats_runs(oracle):
            raise AttributorError(
                f"the oracle of '{attribute.name}' repeats the run for each claim, which would take"
                " too long with a whole program; check that attribute on generated modules"
            )
    witness = _Witness(subject, module)

    def take(part: Run) -> None:
        witness.judge(part)
        on_progress(part.steps)

    on_progress(0)
    run = run_program(module, words, record=Parts(take, _EVENTS_IN_A_PART), **options)
    if not is_conclusive(run):
        raise _inconclusive(module, run)
    witness.judge(run)
    if not (failures := witness.failures(run)):
        witness.require_tested()
    return Testimony(failures, witness.tally(run), run)


def _inconclusive(module: ir.Module, run: Run) -> AttributorError:
    if run.fault is None:
        cause = f"the run did not end within {run.steps:,} steps, or its calls went too deep"
        return module.error(f"{cause}, so it proves nothing; give it a smaller input")
    cause = f"the run has undefined behaviour ({run.fault.rule}), so it proves nothing"
    return module.error(f"{cause}: {run.fault.detail}", at=run.fault.instruction)


class _Witness:
    def __init__(self, subject: Subject, module: ir.Module) -> None:
        self._module = module
        self._problem = problem_of(subject, module)
        self._oracles = with_solution(subject.oracles, self._problem)
        self._claims = claims_of(self._oracles, self._problem)
        self._unreached = {position for (_, position), _ in self._claims}
        self._ran: set[ir.Function] = set()
        self._aliases_asked = 0
        self._false: dict[Attribute[Any, Any], tuple[Fact, Any, str]] = {}

    def judge(self, part: Run) -> None:
        self._unreached = {each for each in self._unreached if not is_reached(part, each)}
        self._ran.update(call.function for call in part.calls if not call.is_external)
        claims = [*self._claims, *self._denied_aliases(part)]
        for fact, value, event in contradictions(self._oracles, claims, part):
            self._false.setdefault(fact[0], (fact, value, str(event)))

    def _denied_aliases(self, part: Run) -> Iterator[tuple[Fact, Any]]:
        """There are too many pairs to solve ahead, so only those that do alias are asked about."""
        if may_alias in self._oracles:
            for pair in true_aliases([part], Random(part.steps), _ALIASES_ASKED):
                self._aliases_asked += 1
                if not self._problem.solution.get(may_alias, pair):
                    yield (may_alias, pair), False

    def failures(self, run: Run) -> list[Failure]:
        # A fact may rightly rest on a rule that the program breaks, and a lenient run lets pass.
        lapses = [each for each in run.choices if each.cause in LAPSES][:_LAPSES_SHOWN]
        doubts = [f"the program breaks a rule, which may be the cause: {each}" for each in lapses]
        explained = attrs.evolve(self._problem, seeds=[fact for fact, _, _ in self._false.values()])
        return [
            Failure(
                "soundness",
                fact[0].name,
                explained.statement(fact, value),
                "\n".join([event, *doubts]),
                explained.why(fact),
                origin=self._module.name,
            )
            for fact, value, event in self._false.values()
        ]

    def require_tested(self) -> None:
        """Each of the user's attributes must have been tested, and one of the core's if alone."""
        tested = {
            fact[0]
            for fact, _ in self._claims
            if fact[1] not in self._unreached or not needs_a_value(fact)
        }
        held = [each for each, oracle in self._oracles.items() if oracle and each is not may_alias]
        for each in held:
            if each not in tested and not (tested and each in ORACLES):
                cause = f"'{each.name}' claims nothing that the run reached"
                raise self._module.error(f"the check tested nothing: {cause}")

    def tally(self, run: Run) -> Tally:
        counts = {
            "claims": len(self._claims),
            "claims reached": sum(at not in self._unreached for (_, at), _ in self._claims),
            "functions": sum(not each.is_declaration for each in self._module.functions),
            "functions that ran": len(self._ran),
            "steps": run.steps,
            "true aliases asked": self._aliases_asked,
        }
        return Tally({what: number for what, number in counts.items() if number})
