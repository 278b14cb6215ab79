"""Hypothesis strategies for lattice values, rule systems and programs. See docs/strategies.md."""

from ._example import Example, example_for, generate, programs
from ._features import ALL_FEATURES
from ._systems import System, systems
from ._values import values
from ._world import Input

__all__ = [
    "ALL_FEATURES",
    "Example",
    "Input",
    "System",
    "example_for",
    "generate",
    "programs",
    "systems",
    "values",
]
