"""Which calls of a function share their states.

A context is only a label. The state at which a function starts in a context is the meet of all the
calls with that label, so every way of labelling is sound.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from attrs import field, frozen

from attributor.engine import CappedSet, Map, Ordered, Query
from attributor.errors import AttributorError
from attributor.portable import Edge

from .states import UNREACHED

if TYPE_CHECKING:
    from .equations import Equations


def _is_a_count(owner: object, named: Any, number: Any) -> None:
    if not isinstance(number, int) or number < 0:
        kind = type(owner).__name__
        raise AttributorError(f"the {named.name} of {kind} must be 0 or more, not {number!r}")


@frozen
class CallStrings:
    """Keep calls apart by the last `length` calls on the stack."""

    length: int = field(validator=_is_a_count)


@frozen
class Summaries:
    """Keep calls apart by the state that they pass.

    A function has a summary for each of `limit` states. Further ones share one more, which is what
    ends a recursion.
    """

    limit: int = field(default=8, validator=_is_a_count)


@frozen(cache_hash=True)
class Summary:
    """The context of the calls that bring `state` to the point `start`."""

    start: Any
    state: Hashable


Context: TypeAlias = tuple[Any, ...] | Summary
SHARED: Context = ()
"""The context of unknown callers, and of all calls that are not kept apart."""


class Site(NamedTuple):
    """An edge out of a call, in a context of the function that makes it."""

    edge: Edge
    context: Context


class _SitesByContext(Map[Context, frozenset[Site | None] | None]):
    def describe(self, value: Mapping[Context, Any] | None) -> str:
        return "any" if value is None else f"{len(value)} context{'s' * (len(value) != 1)}"


class Labelling:
    """The attributes of one analysis that decide its contexts."""

    def __init__(self, equations: Equations, choice: CallStrings | Summaries) -> None:
        self._equations, self._choice = equations, choice
        self._sites = equations.declare("sites", _SitesByContext(CappedSet()), self._find_sites)
        self._summaries = equations.declare("summaries", CappedSet[Summary](), self._admit)
        self._summaries.picks_by_state = True

    def sites(self, q: Query, function: Any) -> Mapping[Context, frozenset[Site | None]]:
        """The contexts of a function, each with its calls. None stands for unknown code."""
        found: Mapping[Context, frozenset[Site | None]] = q.require(self._sites, function)
        return found

    def context_of(self, q: Query, site: Site, callee: Any) -> Context | None:
        """The context in which a call runs a function. None if it has none yet."""
        if isinstance(self._choice, CallStrings):
            assert isinstance(site.context, tuple)
            return (site.edge.source, *site.context)[: self._choice.length]
        summary = self._summary_for(q, site, callee)
        if summary is None:
            return None
        admitted = q.require(self._summaries, callee)
        if summary in admitted:
            return summary
        return SHARED if len(admitted) >= self._choice.limit else None

    def _find_sites(self, q: Query, function: Any) -> Mapping[Context, frozenset[Site | None]]:
        """The contexts of a function, each with its calls."""
        found: dict[Context, list[Site | None]] = {}
        if q.program.callers(q, function).is_open:
            found[SHARED] = [None]
        for site in self._all_sites(q, function):
            if (context := self.context_of(q, site, function)) is not None:
                found.setdefault(context, []).append(site)
        return {context: Ordered(sites) for context, sites in found.items()}

    def _all_sites(self, q: Query, function: Any) -> Iterator[Site]:
        for call in q.program.callers(q, function).calls:
            caller = q.program.function_of(call)
            points = self._equations.points(q, caller)
            edges = points.leaving.get(call, [])
            for context in self.sites(q, caller):
                # Going forward, every edge out of a call passes the same state.
                yield from (Site(e, context) for e in (edges if points.is_backward else edges[:1]))

    def _admit(self, q: Query, function: Any) -> frozenset[Summary]:
        """The states for which a function has summaries: the first that calls pass."""
        assert isinstance(self._choice, Summaries)
        admitted = dict.fromkeys(q.require(self._summaries, function))
        for site in self._all_sites(q, function):
            if len(admitted) >= self._choice.limit:
                break
            if summary := self._summary_for(q, site, function):
                admitted[summary] = None
        return Ordered(admitted)

    def _summary_for(self, q: Query, site: Site, callee: Any) -> Summary | None:
        """The first round chooses, so that each later one can be compared with the one before."""
        state = self._equations.passed(q, site, callee, 0).state
        if state is UNREACHED:
            return None
        try:
            hash(state)
        except TypeError:
            kind = type(state).__name__
            raise AttributorError(f"summaries need states that can be hashed, not {kind}") from None
        return Summary(self._equations.start_of(q, site.edge, callee), state)


def in_words(context: Context, describe: Callable[[Any], str]) -> str:
    if isinstance(context, Summary):
        return f", in the summary for {context.state}"
    return "".join(f", called at {describe(call)}" for call in context)
