"""A check of the solver's result that trusts nothing but the rules."""

from __future__ import annotations

from attributor.engine._lattices import at_least, describe
from attributor.engine._node import Node
from attributor.engine._solver import Solver
from attributor.errors import AttributorError


class FixpointError(AttributorError):
    """A rule is impure, or does not give the value that the solution holds."""


def check(solver: Solver) -> None:
    # A rule may now read nodes that no run needed. Solving those must not use up the budget.
    budget, solver.budget = solver.budget, None
    runs = solver.runs
    for node in [node for nodes in solver.nodes.values() for node in nodes.values()]:
        _check_node(solver, node)
    solver.budget = None if budget is None else budget + solver.runs - runs
    solver.pause = 0


def _check_node(solver: Solver, node: Node) -> None:
    lattice = node.attribute.lattice
    given = solver.given(node)
    if given == lattice.best:
        return
    first, second = (
        lattice.join(given, solver.evaluate(node, solver.query(node))) for _ in range(2)
    )
    if first != second:
        raise FixpointError(
            f"the rule of {solver.name(node)} is impure: on the same values it gave"
            f" {describe(lattice, first)}, then {describe(lattice, second)}"
        )
    # A solve that was cut short is no fixpoint: a node may keep what its grounds have lost.
    if first == node.assumed or solver.exhausted:
        return
    if at_least(lattice, first, node.assumed):
        if node.attribute.widen:
            return
        cause = "it is not monotone"
    else:
        cause = "it is not monotone, or reads something that changes other than through its query"
    raise FixpointError(
        f"{solver.name(node)} is not at a fixpoint: its value is"
        f" {describe(lattice, node.assumed)} and its rule gives {describe(lattice, first)}; {cause}"
    )
