"""What a user declares: kinds of fact, views of the program, and uses that may yet appear."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from attributor._arguments import expect
from attributor.engine.lattices import FLAG, Lattice, Ordered
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine.query import Query

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")

_ABSENT: Any = object()


class Attribute(Generic[P, V]):
    """A kind of fact, with a value of `lattice` at each position.

    rule       computes the value at a position. It is pure and monotone in what it reads.
    known      gives what is true there without deduction. It may read inputs only.
    inductive  makes the value rise from the worst, so that it cannot justify itself.
    widen      maps (position, old, new) to a value no better than new, to shorten a long fall.
    positions  lists the positions of a program at which the fact is of interest.
    manifest   writes a value back: (edits, position, value). The engine only carries it.
    contributor  may contribute to its nodes. A value is then the meet of the rule's and those.
    """

    def __init__(
        self,
        name: str,
        lattice: Lattice[V],
        rule: Callable[[Query, P], V],
        *,
        known: Callable[[Query, P], V] | None = None,
        inductive: bool = False,
        widen: Callable[[P, V, V], V] | None = None,
        positions: Callable[[Any], Iterable[P]] | None = None,
        manifest: Callable[[Any, P, V], None] | None = None,
        contributor: Contributor[Any] | None = None,
    ) -> None:
        _check_lattice(lattice)
        if inductive and widen:
            raise AttributorError(f"'{name}' is inductive: widening it would claim too much")
        if contributor is not None:
            expect(contributor, Contributor, "the contributor", "; declare it with @contributor")
            if inductive:
                raise AttributorError(f"'{name}' is inductive, and a contribution can only lower")
        self.name = name
        self.lattice = lattice
        self.best, self.worst = lattice.best, lattice.worst
        self.rule: Callable[[Query, P], V] = (
            _with_contributions(self, rule) if contributor else rule
        )
        self.contributor = contributor
        self.known = known
        self.inductive = inductive
        self.widen = widen
        self.positions = positions
        self.manifest = manifest
        self.__doc__ = rule.__doc__

    def __repr__(self) -> str:
        return f"<attribute {self.name}>"


def _with_contributions(
    receiver: Attribute[P, V], rule: Callable[[Query, P], V]
) -> Callable[[Query, P], V]:
    return wraps(rule)(lambda q, at: receiver.lattice.meet(rule(q, at), q._received(receiver, at)))


class Contributor(Attribute[P, bool]):
    """A rule that gives no value of its own, but calls `q.contribute`.

    `positions(q)` lists where it runs. If it gives up at one of them, or the budget runs out, its
    contributions are not all known, and every node that could receive one has its worst value.
    """

    def __init__(
        self, name: str, rule: Callable[[Query, P], None], positions: Callable[[Query], Iterable[P]]
    ) -> None:
        def run(q: Query, position: P) -> bool:
            if position in listed_positions(q, self):
                rule(q, position)
            return True

        super().__init__(name, FLAG, run)
        self._list_positions = positions
        self.__doc__ = rule.__doc__

    def __str__(self) -> str:
        return self.name


def contributor(
    positions: Callable[[Query], Iterable[P]], *, name: str | None = None
) -> Callable[[Callable[[Query, P], None]], Contributor[P]]:
    """Turn a rule into a `Contributor`. Like an input, `positions` reads no attribute."""
    return lambda rule: Contributor(name or rule.__name__, rule, positions)


def _check_lattice(lattice: object) -> None:
    if not all(hasattr(lattice, name) for name in ("best", "worst", "meet")):
        raise AttributorError(
            f"an attribute needs a lattice, as in @attribute(FLAG), not {lattice!r}"
        )


def attribute(
    lattice: Lattice[V],
    *,
    name: str | None = None,
    known: Callable[[Query, Any], V] | None = None,
    inductive: bool = False,
    widen: Callable[[Any, V, V], V] | None = None,
    positions: Callable[[Any], Iterable[Any]] | None = None,
    manifest: Callable[[Any, Any, V], None] | None = None,
    contributor: Contributor[Any] | None = None,
) -> Callable[[Callable[[Query, P], V]], Attribute[P, V]]:
    """Turn a rule into an `Attribute`, by default of the same name."""
    _check_lattice(lattice)
    return lambda rule: Attribute(
        name or rule.__name__, lattice, rule, known=known, inductive=inductive, widen=widen,
        positions=positions, manifest=manifest, contributor=contributor,
    )  # fmt: skip


class Input(Generic[P, V]):
    """A decorator for a view of the program: a body, a use list, or a summary of those.

    It is computed once for each key in a solve, and a call records the dependence.
    It may call other inputs, but reads no attribute. If it gives up, so does its caller.
    """

    def __init__(self, compute: Callable[[Query, P], V]) -> None:
        self.name = compute.__name__
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __call__(self, q: Query, key: P) -> V:
        value: V = q._inputs[self].get(key, _ABSENT)
        return q._input(self, key) if value is _ABSENT else value

    def __repr__(self) -> str:
        return f"<input {self.name}>"


@Input
def listed_positions(q: Query, listed: Contributor[Any]) -> frozenset[Any]:
    return Ordered(listed._list_positions(q))


class VirtualUse(NamedTuple):
    """A use of `value` that a later rewrite may add; with `writes`, a change of its contents.

    To be monotone, `may_appear` answers True if the present state or any better one would add it.
    A use without `accesses` needs the value to exist, but neither reads nor writes through it.
    """

    value: Hashable
    may_appear: Callable[[Query], bool]
    reason: str = "a later rewrite may use it"
    writes: bool = False
    accesses: bool = True


AnyAttribute = Attribute[Any, Any]
AnyInput = Input[Any, Any]
Fact = tuple[AnyAttribute, Any]  # an attribute at a position
