"""The lattice of what memory holds."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.attributes.framework.positions import brief
from attributor.attributes.framework.sets import Choices

MAX_HELD = 16


class Held(NamedTuple):
    """A value in memory. It is *local* if the same call of the function stored it."""

    value: ir.Value
    is_local: bool = False

    def __str__(self) -> str:
        return brief(self.value)


Contents = frozenset[Held] | None
CONTENTS = Choices[Held](MAX_HELD)


def held_value(value: ir.Value, is_local: bool) -> Held:
    return Held(value, is_local and not isinstance(value, ir.Constant))
