"""How an IR rules out paths whose conditions contradict each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from attributor.engine import Query
from attributor.portable import Edge


class Conditions:
    """Each fact travels with a *guard*: what is known on all paths that bring it to a point.

    Paths with different facts keep different guards, so a branch that made the difference is
    recognised when it is tested again. A guard is any immutable value, and None means that the
    path cannot be taken. This class knows nothing, and so allows every path.
    """

    nothing: Any = ()

    def merge(self, a: Any, b: Any) -> Any:
        """What both guards know. Repeated merging must come to an end."""
        return a

    def changes(self, q: Query, function: Any) -> Iterable[Any]:
        """The instructions at which `after` may change a guard."""
        return ()

    def after(self, q: Query, instruction: Any, guard: Any, inner: Any = None) -> Any:
        """The guard past an instruction. For a call, `inner` may be that of the callee's exit."""
        return guard

    def along(self, q: Query, edge: Edge, guard: Any) -> Any:
        """The guard at the target of an edge."""
        return guard

    def given(self, q: Query, instruction: Any, guard: Any, condition: Any) -> Any:
        """The guard with the condition of a `Then`."""
        return guard

    def calling(self, q: Query, call: Any, callee: Any, guard: Any) -> Any:
        """The guard if a call goes to this one of its callees."""
        return guard

    def passed(self, q: Query, call: Any, callee: Any, guard: Any) -> Hashable:
        """What a callee is told of a guard. Each answer makes a context, so it should be little."""
        return ()

    def on_entry(self, known: Any) -> Any:
        """The guard at the start of a function, from what was `passed`."""
        return self.nothing

    def for_callers(self, q: Query, instruction: Any, guard: Any) -> Any:
        """What matters to a caller of the guard at an exit or at a report."""
        return guard

    def entering(self, q: Query, call: Any, guard: Any, inner: Any) -> Any:
        """The guard before a call, if its callee is to take a path with the guard `inner`."""
        return guard

    def describe(self, edge: Edge) -> str | None:
        """The words for taking an edge, if a path should show it."""
        return None
