"""Solving for the passes that cannot do less work when time runs out."""

from typing import Any

from attributor import ir
from attributor.engine import Solution
from attributor.passes import Context


def solve_to_the_end(context: Context, module: ir.Module, seeds: Any, **options: Any) -> Solution:
    """`Context.solve`, but the solution is complete even after a deadline or a cancel."""
    solution = context.solve(module, seeds, **options)
    return solution if solution.complete else context.solve(module, seeds, monitor=None, **options)
