"""The two examples, and how to hold them against runs."""

import runpy
from math import inf

from attributor import ir, solve
from attributor.interpreter import signed
from tests.documents import ROOT

Intervals = runpy.run_path(str(ROOT / "examples/intervals.py"))["Intervals"]
NeededBits = runpy.run_path(str(ROOT / "examples/needed_bits.py"))["NeededBits"]


def within(bounds, value, type):
    if bounds in (None, (-inf, inf)):
        return bounds is not None
    return bounds[0] <= signed(value, type.bits) <= bounds[1]


def flip_unneeded_bits(analysis, module, **options):
    """A rewrite that changes nothing that a program does, if the analysis is right."""
    solution = solve(module, [analysis.attribute], explain=False, **options)
    for value, needed in solution.values(analysis.attribute).items():
        if isinstance(value, ir.BinaryOp | ir.Cast | ir.Load) and type(value.type) is ir.IntType:
            if unneeded := ~needed & ((1 << value.type.bits) - 1):
                uses = list(value.uses)
                flipped = ir.BinaryOp("xor", value, ir.ConstantInt(value.type, unneeded))
                value.block.insert(flipped, before=value.next)
                for use in uses:
                    use.user.set_operand(use.index, flipped)
