"""The rules of `attributor find`, and slicing. They use only the public API."""

from attributor.checkers.machines import FILES, HEAP, LOCKS
from attributor.checkers.operands import Bytes, Formatted, Number, Remembered
from attributor.checkers.slice import slice_of
from attributor.checkers.taint import Passes, Sink, Taint
from attributor.checkers.taint_tables import TAINT
from attributor.checkers.typestate import LOST, USED, Becomes, Typestate
from attributor.dataflow import Checker

BUILT_IN: tuple[Checker, ...] = (TAINT, HEAP, FILES, LOCKS)
"""The checkers that `attributor find` runs."""

__all__ = [
    "BUILT_IN",
    "FILES",
    "HEAP",
    "LOCKS",
    "LOST",
    "TAINT",
    "USED",
    "Becomes",
    "Bytes",
    "Formatted",
    "Number",
    "Passes",
    "Remembered",
    "Sink",
    "Taint",
    "Typestate",
    "slice_of",
]
