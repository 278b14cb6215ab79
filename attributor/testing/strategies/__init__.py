"""Hypothesis strategies for lattice values, rule systems and programs."""

from .example import Example, example_for, generate, generate_linked, programs
from .features import ALL_FEATURES
from .kernels import generate_kernels
from .lattice_values import values
from .library import LibraryFunction
from .rule_systems import System, systems
from .world.data import Input

__all__ = [
    "ALL_FEATURES",
    "Example",
    "Input",
    "LibraryFunction",
    "System",
    "example_for",
    "generate",
    "generate_kernels",
    "generate_linked",
    "programs",
    "systems",
    "values",
]
