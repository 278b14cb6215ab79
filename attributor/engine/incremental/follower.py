"""What an update needs to know of the program, and what it reports."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from attributor.engine.declarations import Attribute


class Change(NamedTuple):
    """A fact whose value is not what it was."""

    attribute: Attribute[Any, Any]
    position: Any
    old: Any
    new: Any


class Suggestion(NamedTuple):
    """A fact to assume, and the positions at which the goal would then improve."""

    attribute: Attribute[Any, Any]
    position: Any
    gains: list[Any]


class Edited(NamedTuple):
    """The program as it is now, and the places at which an update solves everything again.

    What an `altered` place hands out counts as changed even if it compares equal. What a `suspect`
    place hands out is compared. With None for `suspect`, every place counts as altered.
    """

    program: object
    altered: Collection[Hashable] = ()
    suspect: Collection[Hashable] | None = ()


class Follower:
    """Tells an updatable solution what was edited, in terms of places that it chooses.

    This one is for any program: each position is a place of its own, and the user names the edits.
    A subclass for a program that logs its edits lets `update()` find them by itself.
    """

    def places(self, position: Any) -> Collection[Hashable]:
        """What a rule or an input may look at directly when it is given `position`."""
        return (position,)

    def mentions(self, value: Any) -> Collection[Hashable]:
        """What a rule may look at directly when it has read `value`."""
        return ()

    def is_gone(self, position: Any) -> bool:
        """Whether the program no longer has the position."""
        return False

    def is_behind(self) -> bool:
        """Whether there are edits that no update has seen."""
        return False

    @contextmanager
    def updating(self, program: Any) -> Iterator[Edited]:
        """Surrounds each update, and gives the edits since the last."""
        yield Edited(program)
