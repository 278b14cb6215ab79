"""A check of the solver's result that trusts nothing but the rules."""

from __future__ import annotations

from attributor.engine.lattices import at_least, describe_value
from attributor.engine.node import Node
from attributor.engine.query import Query
from attributor.engine.solver import Solver
from attributor.errors import AttributorError


class FixpointError(AttributorError):
    """A rule is impure, or does not give the value that the solution holds."""


def verify(solver: Solver) -> None:
    """Run the rule of each node twice on the settled values, and compare the results."""
    q = solver.new_query(solver.solve)
    for node in [node for nodes in solver.nodes.values() for node in nodes.values()]:
        _verify_node(solver, node, q)


def _verify_node(solver: Solver, node: Node, q: Query) -> None:
    lattice, rule = node.attribute.lattice, node.definition.rule
    known = solver.known_value(node)
    if known == lattice.best:
        return
    first, second = (
        lattice.join(known, solver.evaluate(node, rule, q, lattice.best)) for _ in range(2)
    )
    if first != second:
        raise FixpointError(
            f"the rule of {solver.name(node)} is impure: on the same values it gave"
            f" {describe_value(lattice, first)}, then {describe_value(lattice, second)}"
        )
    # A solve that was cut short is no fixpoint: a node may keep what its sources have lost.
    if first == node.assumed or solver.is_cut_off:
        return
    if at_least(lattice, first, node.assumed):
        if node.definition.widen:
            return
        cause = "it is not monotone"
    else:
        cause = "it is not monotone, or reads something that changes other than through its query"
    raise FixpointError(
        f"{solver.name(node)} is not at a fixpoint: its value is"
        f" {describe_value(lattice, node.assumed)} and its rule gives"
        f" {describe_value(lattice, first)}; {cause}"
    )
