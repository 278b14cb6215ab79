"""What an update needs to know of the program, and what it reports."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.engine._attribute import Attribute

if TYPE_CHECKING:
    from attributor.engine._solution import Solution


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
    """Places at which all is solved again. Without `suspect`, that is everywhere.

    What an `altered` place hands out counts as changed even if it compares equal.
    """

    altered: set[Hashable]
    suspect: Collection[Hashable] | None


class Follower:
    """Knows where things lie in a program, and what was edited.

    This one is for any program: each position is a place of its own, and the user names the edits.
    """

    def places(self, position: Any) -> Collection[Hashable]:
        """What a rule may look at directly when it is given `position`."""
        return (position,)

    def mentions(self, value: Any) -> Collection[Hashable]:
        """What a rule may look at directly when it has read `value`."""
        return ()

    def is_gone(self, position: Any) -> bool:
        return False

    def is_behind(self) -> bool:
        return False

    @contextmanager
    def updating(self, solution: Solution) -> Iterator[Edited]:
        yield Edited(set(), ())
