"""The small cases that come before a search's own modules, and the variants that follow them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from random import Random
from typing import Any, NamedTuple

from attributor.engine import Attribute

from ..checks.aliasing import may_alias
from ..checks.case import Case
from ..checks.reference import Fact
from ..checks.soundness import ORACLES
from ..checks.sources import Draw, Source
from ..small import uses
from ..small.families import DIRECTION, FAMILIES
from ..small.operands import Operands
from ..small.writer import Family, SmallCase, Writer
from ..strategies import Example
from ..strategies.features import checked_features
from .probes import Probes
from .response import Response, response_of
from .rule_code import Line, RuleCode
from .schedule import Progress, Schedule
from .variants import variant

_SMALL_CASES_FOR_A_MODULE = 3
_MODULES_FOR_A_VARIANT = 4
_ROUND = 8  # cases that are chosen at once, so that the choice does not depend on the processes


class Tried(NamedTuple):
    draw: Draw
    response: Response


class Guide:
    """Watches the user's code during a search, and chooses cases by what that code does.

    With no `features`, the search has modules of the user's, and this only watches.
    """

    def __init__(
        self,
        attributes: Iterable[Attribute[Any, Any]],
        features: Iterable[str] | None,
        *,
        closed_world: bool = False,
    ) -> None:
        listed = list(attributes)
        # The states of an analysis of values repeat its values, and always claim something.
        states = {f"{each.name}_before" for each in listed}
        self.attributes = [each for each in listed if each.name not in states]
        # Core attributes claim something everywhere, and would drown out a rule of the user's.
        own = [each for each in self.attributes if each not in ORACLES and each is not may_alias]
        self._telling = frozenset(own or self.attributes)
        self.code = RuleCode(self.attributes)
        self.probes = Probes(self.code)
        self.tried: list[Tried] = []
        self._features = None if features is None else checked_features(features)
        self._closed_world = closed_world
        self._supply = Operands(each for each in self.code.constants if isinstance(each, int))
        self._is_backward = False
        self._hits: Counter[int] = Counter()
        self._families: dict[Draw, Progress] = {}
        self._learners: dict[Draw, Callable[[Response], None]] = {}

    @property
    def never_ran(self) -> tuple[Line, ...] | None:
        return None if self.code.lacks_source else self.probes.never_ran(self._hits)

    def small_cases(self, seed: int, modules: int) -> Iterator[list[Draw]]:
        """Rounds of cases. Each must be learned from before the next is asked for."""
        if (features := self._features) is None:
            return
        words = {w for each in self.code.constants for w in (each, str(each).removeprefix("llvm."))}
        families = (each for each in FAMILIES if features.issuperset(each.needs))
        schedule = Schedule(families, {str(each) for each in words})
        yield [self._draw(DIRECTION, 0, seed, self._learn_direction)]
        left = modules * _SMALL_CASES_FOR_A_MODULE - 1
        while picks := schedule.picks(min(left, _ROUND)):
            left -= len(picks)
            draws = {
                self._draw(p.family, turn, seed, partial(self._learn_small, schedule, p)): p
                for p, turn in picks
            }
            self._families |= draws
            yield list(draws)

    def more_like(self, draws: Iterable[Draw]) -> Iterator[Draw]:
        """Without end, the next turns of the families of those that are small cases."""
        seeds = {self._families[each]: each.seed for each in draws if each in self._families}
        for extra in count() if seeds else ():
            for progress, seed in seeds.items():
                yield self._draw(progress.family, progress.turns + extra, seed)

    def variants(self, seed: int, modules: int) -> Iterator[list[Draw]]:
        """Rounds of changed copies of the cases on which the rule took its rarest branches."""
        total = (
            modules // _MODULES_FOR_A_VARIANT if self._features is not None and self._hits else 0
        )
        random = Random(seed)
        for first in range(0, total, _ROUND):
            hits = sorted(self._hits)
            weights = [1 / self._hits[each] ** 2 for each in hits]
            draws = []
            for hit in random.choices(hits, weights, k=min(_ROUND, total - first)):
                draw, response = random.choice([t for t in self.tried if hit in t.response.hits])
                example = variant(draw.example(), response.facts, self._supply, random)
                draws.append(_fixed(example, "a variant of a module", seed, "variants"))
            yield draws

    def response(self, case: Case) -> Response:
        """What the rule has done since the last call."""
        hits, self.probes.hits = self.probes.hits, set()
        runs = case.tally["runs"] + case.tally["changed runs"]
        response = response_of(hits, self.telling(case.claims), self._is_backward)
        return response._replace(work=runs * case.example.text.count("\n"))

    def telling(self, claims: Iterable[tuple[Fact, Any]]) -> list[tuple[Fact, Any]]:
        """The claims that steer: those of the user's `attributes`, if there are any."""
        return [(fact, value) for fact, value in claims if fact[0] in self._telling]

    def learn(self, draw: Draw, response: Response) -> None:
        self._hits.update(response.hits)
        if self.code.definitions:
            self.tried.append(Tried(draw, Response(response.hits, facts=response.facts)))
        if learner := self._learners.pop(draw, None):
            learner(response)

    def _draw(
        self,
        family: Family,
        turn: int,
        seed: int,
        learn: Callable[[SmallCase, Response], None] | None = None,
    ) -> Draw:
        assert self._features is not None
        random = Random(f"{family.name} {turn} {seed}")
        writer = Writer(
            random, self._supply, turn, self._features, self._is_backward, self._closed_world
        )
        family.write(writer)
        case = writer.case()
        draw = _fixed(case.example, f"small cases of {family.name}", seed, "small cases")
        if learn:
            self._learners[draw] = partial(learn, case)
        return draw

    def _learn_direction(self, case: SmallCase, response: Response) -> None:
        self._is_backward = response.facts.get(uses.UNUSED) != response.facts.get(uses.USED)

    def _learn_small(
        self, schedule: Schedule, progress: Progress, case: SmallCase, response: Response
    ) -> None:
        schedule.learn(progress, response)
        for name, operand in case.operands.items():
            self._supply.remember(operand, response.facts.get(name))


def _fixed(example: Example, what: str, seed: int, kind: str) -> Draw:
    return Draw(Source(lambda _: example, lambda _: f"{what}, seed {seed}"), seed, kind)
