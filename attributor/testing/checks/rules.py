"""The checks that need no run of the program: they hold rules and the engine to their contract."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from random import Random
from typing import Any

import attrs

from attributor import engine
from attributor.engine import Attribute, Solution, VirtualUse, at_least, describe_value
from attributor.graphs import closure

from .contributions import Outbox, Total
from .failure import Failure
from .laws import broken_law
from .long_falls import ENDLESS, FallGuard
from .reference import UNSOLVED, Evaluation, Evaluator, Fact, Reference, Reversal

_MAX_PROBES = 150
_FOCUSED_TRIES = 12
_MAX_READS_SHOWN = 4


@attrs.define(eq=False)
class Problem:
    """Some facts to find, and what several checks of them share.

    Checks that sample do so by `seed`. With `focus`, the name of an attribute, they look harder
    and only there, so that a failure does not come and go while its module is reduced.

    The facts of an attribute that `is_bookkeeping` may depend on the schedule, as long as no other
    fact does. They are not taken from the solver, but found again from its other facts. A reversal
    that `is_passing` is one that the fixpoint makes up for, which the other checks then show.
    """

    program: object
    seeds: Sequence[Fact]
    virtual_uses: Sequence[VirtualUse] = ()
    describe: Callable[[Any], str] = str
    seed: int = 0
    focus: str | None = None
    is_bookkeeping: Callable[[Attribute[Any, Any]], bool] = lambda attribute: False
    is_passing: Callable[[Reversal], bool] = lambda reversal: False
    _derived: dict[Fact, Any] = attrs.field(factory=dict, init=False)

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.program, self.virtual_uses)

    def solve(self, *, explain: bool = False, **options: Any) -> Solution:
        options |= {"virtual_uses": self.virtual_uses, "describe": self.describe}
        solve = partial(engine.solve, self.program, self.seeds, explain=explain, **options)
        return self._guard.run(lambda monitor: solve(monitor=monitor))

    @cached_property
    def _guard(self) -> FallGuard:
        return FallGuard(at_once=self.focus == ENDLESS)

    @cached_property
    def solution(self) -> Solution:
        return self.solve()

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.evaluator, self.solved, is_excused=self.is_excused)

    def is_excused(self, reversal: Reversal) -> bool:
        # A total goes the way of its parts, which are reported.
        return isinstance(reversal.fact[0], Total) or self.is_passing(reversal)

    def _is_derived(self, fact: Fact) -> bool:
        return isinstance(fact[0], Outbox | Total) or self.is_bookkeeping(fact[0])

    @cached_property
    def solved(self) -> list[Fact]:
        """The facts of `evaluations` whose values are the solver's."""
        return [fact for fact in self.evaluations if not self._is_derived(fact)]

    @cached_property
    def evaluations(self) -> dict[Fact, Evaluation]:
        """One more run of each rule on the solution, from the seeds to all that they read."""
        evaluate = cache(lambda fact: self.evaluator.evaluate(fact, self.value))
        return {fact: evaluate(fact) for fact in closure(self.seeds, lambda f: evaluate(f).reads)}

    @cached_property
    def is_widened(self) -> bool:
        """Whether a rule widens. Then two solves may differ, and each need only be sound."""
        return any(attribute.widen for attribute, _ in self.evaluations)

    @cached_property
    def _explained(self) -> Solution:
        return self.solve(explain=True)

    def value(self, fact: Fact) -> Any:
        if self._value_so_far(fact) is UNSOLVED:
            found = Reference(self.evaluator, [fact], self._value_so_far, lambda _: True).values
            self._derived |= found or {fact: fact[0].worst}
        return self._value_so_far(fact)

    def _value_so_far(self, fact: Fact) -> Any:
        if self._is_derived(fact):
            return self._derived.get(fact, UNSOLVED)
        return self.solution.get(*fact)

    def why(self, fact: Fact) -> str:
        return str(self._explained.why(*fact, self._explained.get(*fact)))

    def facts(self) -> list[Fact]:
        return [fact for fact in self.evaluations if self.focus in (None, fact[0].name)]

    def tries(self) -> int:
        return _FOCUSED_TRIES if self.focus else 1

    def name(self, fact: Fact) -> str:
        return f"{fact[0].name} of {self.describe(fact[1])}"

    def statement(self, fact: Fact, value: Any) -> str:
        return f"{self.name(fact)} is {_text(fact, value)}"


def _text(fact: Fact, value: Any) -> str:
    return describe_value(fact[0].lattice, value)


def _other_text(fact: Fact, value: Any, unlike: Any) -> str:
    text = _text(fact, value)
    return "another value with the same description" if text == _text(fact, unlike) else text


def lattice_laws(problem: Problem) -> Iterator[Failure]:
    """Try the laws on the values of this solve, so that a lattice needs no strategy."""
    # Values for positions of different types, such as ranges of two widths, need not combine.
    pools: dict[tuple[Any, Any], list[Any]] = defaultdict(list)
    for fact in problem.facts():
        if isinstance(fact[0], Outbox | Total):
            continue
        pool = pools[fact[0], getattr(fact[1], "type", None)]
        lattice = fact[0].lattice
        for value in (problem.value(fact), lattice.best, lattice.worst):
            if value not in pool:
                pool.append(value)
    random = Random(problem.seed)
    for (attribute, _), pool in pools.items():
        for _ in range(min(len(pool) - 1, 4) * problem.tries() ** 2):
            if failure := broken_law(attribute.name, attribute.lattice, *random.choices(pool, k=3)):
                yield failure
                break


def purity(problem: Problem) -> Iterator[Failure]:
    for fact in problem.facts():
        first = problem.evaluations[fact].result
        for _ in range(problem.tries()):
            second = problem.evaluator.evaluate(fact, problem.value).result
            if first != second:
                claim = f"the rule for {problem.name(fact)} depends only on what it reads"
                event = f"on the same values it gave {_text(fact, first)}, then "
                yield Failure("pure", fact[0].name, claim, event + _text(fact, second))
                break


def monotonicity(problem: Problem) -> Iterator[Failure]:
    for reversal in (*problem.reference.reversals.values(), *_probed_reversals(problem)):
        fact, on_better, on_worse = reversal
        changes = [
            f"{problem.name(read)} falls from {_text(read, value)} to {_text(read, worse)}"
            for read, value in on_better.reads.items()
            if (worse := on_worse.reads.get(read, value)) != value
        ]
        if not changes:  # so it is impure, which has its own check
            continue
        yield Failure(
            "monotone",
            fact[0].name,
            f"worse values never make the rule for {problem.name(fact)} claim more",
            f"it goes from {_text(fact, on_better.result)} to {_text(fact, on_worse.result)} when "
            + "\nand ".join(changes[:_MAX_READS_SHOWN]),
        )


def _probed_reversals(problem: Problem) -> Iterator[Reversal]:
    """Lower one value that a rule read to what is known of it, as a budget may."""
    evaluator = problem.evaluator
    probes = [
        (fact, read)
        for fact in problem.facts()
        if problem.evaluations[fact].result != fact[0].lattice.best
        for read, value in problem.evaluations[fact].reads.items()
        if value != evaluator.known(read)
    ]
    if not problem.focus and len(probes) > _MAX_PROBES:
        probes = Random(problem.seed).sample(probes, _MAX_PROBES)
    for fact, lowered in probes:

        def value_of(read: Fact, lowered: Fact = lowered) -> Any:
            return evaluator.known(read) if read == lowered else problem.value(read)

        on_better, on_worse = problem.evaluations[fact], evaluator.evaluate(fact, value_of)
        if not at_least(fact[0].lattice, on_better.result, on_worse.result):
            if not problem.is_excused(reversal := Reversal(fact, on_better, on_worse)):
                yield reversal


def fixpoint(problem: Problem) -> Iterator[Failure]:
    if problem.reference.reversals:  # the engine promises nothing, and the rule is reported
        return
    for fact in problem.solved:
        value, result = problem.value(fact), problem.evaluations[fact].result
        if result != value and not (fact[0].widen and at_least(fact[0].lattice, result, value)):
            event = f"on the solution its rule gives {_text(fact, result)}"
            yield Failure("fixpoint", "not a fixpoint", problem.statement(fact, value), event)
            return
    expected = problem.reference.values
    if expected is None or problem.is_widened:
        return
    for fact in problem.solved:
        if (value := problem.value(fact)) != expected[fact]:
            event = f"a naive iteration gives {_other_text(fact, expected[fact], value)}"
            yield Failure("fixpoint", "not the reference's", problem.statement(fact, value), event)
            return


def schedule(problem: Problem) -> Iterator[Failure]:
    if problem.is_widened:
        return
    for shuffle in range(problem.seed, problem.seed + problem.tries()):
        other = problem.solve(shuffle=shuffle)
        for fact in problem.seeds:
            if (value := problem.value(fact)) != (found := other.get(*fact)):
                event = f"with shuffle={shuffle} it is {_other_text(fact, found, value)}"
                yield Failure("schedule", "order matters", problem.statement(fact, value), event)
                return


def budget(problem: Problem) -> Iterator[Failure]:
    if problem.is_widened:
        return
    random = Random(problem.seed)
    runs = problem.solution.statistics.runs
    for limit in random.sample(range(runs), min(runs, problem.tries() ** 2)):
        cut = problem.solve(budget=limit)
        for fact in problem.solved:
            value, full = cut.get(*fact), problem.value(fact)
            if value != full and not at_least(fact[0].lattice, full, value):
                claim = f"with budget={limit}, {problem.statement(fact, value)}"
                event = f"the full solve gives only {_text(fact, full)}"
                yield Failure("budget", "claims more", claim, event)
                return


RULE_CHECKS: dict[str, Callable[[Problem], Iterator[Failure]]] = {
    "lattice": lattice_laws,
    "pure": purity,
    "monotone": monotonicity,
    "fixpoint": fixpoint,
    "schedule": schedule,
    "budget": budget,
}
