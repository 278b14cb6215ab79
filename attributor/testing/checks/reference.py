"""Running rules without the engine: once on given values, or to a fixpoint by plain sweeps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

from attributor.engine import Attribute, GaveUp, Input, Query, VirtualUse, at_least
from attributor.graphs import closure

from . import contributions

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")
Fact = tuple[Attribute[Any, Any], Any]

_MAX_CHANGES = 2000  # of one value in one phase
UNSOLVED: Any = object()


class Evaluation(NamedTuple):
    """A rule's result, with what is known added, and the values that it read."""

    result: Any
    reads: dict[Fact, Any]


class Evaluator:
    """Runs the rules of one program on any values."""

    def __init__(self, program: object, virtual_uses: Iterable[VirtualUse] = ()) -> None:
        self.program = program
        self.virtual_uses = tuple(virtual_uses)
        self._inputs: dict[tuple[Input[Any, Any], Any], tuple[Any, BaseException | None]] = {}
        self._replacements = getattr(program, "replacements", {})
        self._shared_inputs = getattr(program, "shared_inputs", {})
        self._known: dict[Fact, Any] = {}
        self.total_of = cache(contributions.Total)
        # Where the engine's queries find an input at once. It stays empty here.
        self.no_inputs: defaultdict[Input[Any, Any], dict[Hashable, Any]] = defaultdict(dict)

    def known(self, fact: Fact) -> Any:
        if fact not in self._known:
            attribute = fact[0]
            self._known[fact] = (
                _result(attribute.known, _Reader(self, _no_value), fact)
                if attribute.known
                else attribute.lattice.worst
            )
        return self._known[fact]

    def evaluate(self, fact: Fact, value_of: Callable[[Fact], Any]) -> Evaluation:
        lattice, known = fact[0].lattice, self.known(fact)
        if known == lattice.best:
            return Evaluation(known, {})
        reader = _Reader(self, value_of)
        result = _result(self._replacements.get(fact[0], fact[0]).rule, reader, fact)
        if known != lattice.worst:
            result = lattice.join(known, result)
        return Evaluation(result, reader.reads)

    def input(self, source: Input[P, V], key: P) -> V:
        if (shared := self._shared_inputs.get(source)) is not None:
            if key not in shared:
                shared[key] = source.compute(_Reader(self, _no_value), key)
            return cast("V", shared[key])
        if (entry := self._inputs.get((source, key))) is None:
            try:
                entry = source.compute(_Reader(self, _no_value), key), None
            except (GaveUp, Exception) as error:
                entry = None, error
            self._inputs[source, key] = entry
        if entry[1] is not None:
            raise entry[1].with_traceback(None)
        return entry[0]


def _no_value(fact: Fact) -> NoReturn:
    raise TypeError(f"only a rule may read an attribute, here {fact[0]!r}")


def _result(rule: Callable[[Query, Any], Any], q: Query, fact: Fact) -> Any:
    lattice = fact[0].lattice
    try:
        return lattice.meet(lattice.best, rule(q, fact[1]))
    except GaveUp:
        return lattice.worst


class _Reader(Query):
    """A query that shares no code with the engine's."""

    __slots__ = ("_evaluator", "_value_of", "reads", "sent")

    def __init__(self, evaluator: Evaluator, value_of: Callable[[Fact], Any]) -> None:
        self.program, self.at = evaluator.program, None
        self._evaluator, self._value_of = evaluator, value_of
        self._inputs = evaluator.no_inputs
        self.reads: dict[Fact, Any] = {}
        self.sent: dict[Fact, Any] = {}

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        fact = (attribute, position)
        value: V = self._value_of(fact)
        self.reads[fact] = value
        return value

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        value = self.get(attribute, position)
        if value == attribute.lattice.worst:
            raise GaveUp(None, None, None)
        return value

    def give_up(self, reason: str, *, at: object = None, because: object = None) -> NoReturn:
        raise GaveUp(reason, at, None)

    def attempt(self, code: Callable[[], V], otherwise: V) -> V:
        try:
            return code()
        except GaveUp:
            return otherwise

    def blame(self, bound: V, reason: str, *, at: object = None, because: object = None) -> V:
        return bound

    def contribute(
        self,
        attribute: Attribute[P, V],
        position: P,
        value: V,
        reason: str = "",
        *,
        at: object = None,
        because: object = None,
    ) -> None:
        contributions.add(self.sent, (attribute, position), value)

    def _received(self, attribute: Attribute[P, V], position: P) -> V:
        sender = attribute.contributor
        assert sender
        total = self.require(self._evaluator.total_of(sender), sender) or {}
        received: V = total.get((attribute, position), attribute.best)
        return received

    def assumptions(self, scope: Hashable) -> dict[Fact, Any]:
        return {}

    def exclude_virtual_uses(self, value: Hashable) -> None:
        self._give_up_on(self._uses_of(value))

    def exclude_virtual_accesses(self, value: Hashable) -> None:
        self._give_up_on(use for use in self._uses_of(value) if use.accesses or use.writes)

    def exclude_virtual_writes(self, value: Hashable) -> None:
        self._give_up_on(use for use in self._uses_of(value) if use.writes)

    def _uses_of(self, value: Hashable) -> list[VirtualUse]:
        uses = [use for use in self._evaluator.virtual_uses if use.value == value]
        if hasattr(self.program, "hidden_uses"):
            uses += self.program.hidden_uses(self, value)
        return uses

    def _give_up_on(self, uses: Iterable[VirtualUse]) -> None:
        if any(use.may_appear(self) for use in uses):
            raise GaveUp(None, None, None)

    def _input(self, source: Input[P, V], key: P) -> V:
        return self._evaluator.input(source, key)


class Reversal(NamedTuple):
    """Two runs of a rule, in which the one that read the worse values claims something more."""

    fact: Fact
    on_better: Evaluation
    on_worse: Evaluation


class Reference:
    """The fixpoint by sweeps over all facts: a greatest and a least one in turn, until both rest.

    It keeps no worklist or components. A rule's run is skipped only when all that it
    read last time still has the same value. `given` has the facts that keep one value throughout,
    and `UNSOLVED` for the others.

    values     the result, or None if a value kept changing
    history    every value that each fact had on the way
    reversals  what shows a rule not to be monotone, unless `is_excused`; one for each attribute
    """

    def __init__(
        self,
        evaluator: Evaluator,
        seeds: Iterable[Fact],
        given: Callable[[Fact], Any] = lambda fact: UNSOLVED,
        is_excused: Callable[[Reversal], bool] = lambda reversal: False,
    ) -> None:
        self._evaluator, self._given, self._is_excused = evaluator, given, is_excused
        self._fixed: dict[Fact, Any] = {}
        self._last: dict[Fact, Evaluation] = {}
        self._readers: defaultdict[Fact, set[Fact]] = defaultdict(set)  # in any run so far
        self._proved = {fact: evaluator.known(fact) for fact in seeds}
        self.history: dict[Fact, list[Any]] = {}
        self.reversals: dict[Attribute[Any, Any], Reversal] = {}
        self.values: dict[Fact, Any] | None = None
        while True:
            before = dict(self._proved)
            if not (self._phase(inductive=False) and self._phase(inductive=True)):
                return
            if self._proved == before or self.reversals:
                self.values = self._proved
                return

    def _phase(self, *, inductive: bool) -> bool:
        proved = self._proved
        current = self._fixed | proved
        mine = [fact for fact in proved if fact[0].inductive == inductive]
        if not inductive:
            current.update((fact, fact[0].lattice.best) for fact in self._unproved(mine))

        def value_of(fact: Fact) -> Any:
            try:
                return current[fact]
            except KeyError:
                if (value := self._given(fact)) is not UNSOLVED:
                    current[fact] = self._fixed[fact] = value
                    return value
                value = proved[fact] = self._evaluator.known(fact)
                if fact[0].inductive == inductive:
                    mine.append(fact)
                    value = value if inductive else fact[0].lattice.best
                current[fact] = value
                return value

        earlier: dict[Fact, Evaluation] = {}
        for sweep in range(_MAX_CHANGES):
            changed, size = False, len(mine)
            # Both directions, as facts flow from callers and from callees.
            for fact in reversed(mine) if sweep % 2 else mine:
                now = self._last.get(fact)
                if now is None or not _is_current(now, current):
                    now = self._last[fact] = self._evaluator.evaluate(fact, value_of)
                    for read in now.reads:
                        self._readers[read].add(fact)
                if (then := earlier.get(fact)) is not now:
                    earlier[fact] = now
                    if then is not None:
                        self._compare(fact, *((now, then) if inductive else (then, now)))
                    changed |= self._update(fact, now.result, current)
            if not changed and size == len(mine):
                proved.update((fact, current[fact]) for fact in mine)
                return True
        return False

    def _unproved(self, optimistic: list[Fact]) -> list[Fact]:
        """Those that start from the best. One that no inductive fact bears on is solved once."""
        inductive = (fact for fact in self._proved if fact[0].inductive)
        affected = set(closure(inductive, self._readers.__getitem__))
        return [fact for fact in optimistic if fact in affected or fact not in self._last]

    def _compare(self, fact: Fact, on_better: Evaluation, on_worse: Evaluation) -> None:
        if not at_least(fact[0].lattice, on_better.result, on_worse.result):
            if not self._is_excused(reversal := Reversal(fact, on_better, on_worse)):
                self.reversals.setdefault(fact[0], reversal)

    def _update(self, fact: Fact, result: Any, current: dict[Fact, Any]) -> bool:
        (attribute, position), old = fact, current[fact]
        if result == old:
            return False
        lattice = attribute.lattice
        new = lattice.join(old, result) if attribute.inductive else lattice.meet(old, result)
        if new == old:
            return False
        if attribute.widen:
            widened = lattice.meet(new, attribute.widen(position, old, new))
            new = lattice.join(self._evaluator.known(fact), widened)
        current[fact] = new
        if new not in (seen := self.history.setdefault(fact, [])):
            seen.append(new)
        return True


def _is_current(evaluation: Evaluation, values: dict[Fact, Any]) -> bool:
    for fact, then in evaluation.reads.items():
        if (now := values[fact]) is not then and now != then:
            return False
    return True
