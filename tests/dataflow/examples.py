"""The two examples, and how to hold them against runs."""

import runpy
from math import inf

from attributor.interpreter import signed
from tests.documents import ROOT

Intervals = runpy.run_path(str(ROOT / "examples/intervals.py"))["Intervals"]
NeededBits = runpy.run_path(str(ROOT / "examples/needed_bits.py"))["NeededBits"]


def within(bounds, value, type):
    if bounds in (None, (-inf, inf)):
        return bounds is not None
    return bounds[0] <= signed(value, type.bits) <= bounds[1]


def agree_on(needed, a, b, type):
    return not (a ^ b) & needed
