"""What a search tried, and what it left untested."""

from __future__ import annotations

from collections import Counter

from ..mutation.survey import Mutations
from ..steering.rule_code import Line


class Tally(Counter[str]):
    """Counts of what a check tried, such as `"modules"` and `"claims tested"`.

    `never_ran` has the lines of the user's rule that no module reached. It is None if the source
    of the rule is not at hand. `mutations` has the faults that were planted, if any were to be.
    `silent` names the attributes that claim nothing about the saved counterexamples under test.
    As text, a tally is a report of all that.
    """

    never_ran: tuple[Line, ...] | None = ()
    mutations: Mutations | None = None
    silent: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = [f"{number:,} {what}" for what, number in sorted(self.items()) if number]
        return "\n".join([*counts, *self.gaps()])

    def gaps(self) -> list[str]:
        """The part of the report that says what was not tested."""
        lines = [f"'{name}' claims nothing about the saved modules" for name in self.silent]
        if self.never_ran is None:
            lines.append("the rule's source is not at hand, so its lines were not followed")
        elif self.never_ran:
            lines += ["these lines of the rule never ran:", *(f"  {e}" for e in self.never_ran)]
        return lines + (str(self.mutations).splitlines() if self.mutations else [])
