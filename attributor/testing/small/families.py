"""All families of small cases."""

from __future__ import annotations

from . import effects, operations, pointers, shapes, uses
from .writer import Family

FAMILIES = (*operations.families(), *shapes.families(), *pointers.families(), effects.EFFECTS)
DIRECTION = Family("uses", uses.direction)
