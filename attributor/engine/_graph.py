"""The dependences of a solve, as a networkx graph."""

from __future__ import annotations

from typing import Any

import networkx

from attributor.engine._lattices import describe
from attributor.engine._solver import Solver


def dependence_graph(solver: Solver) -> networkx.DiGraph[tuple[Any, Any]]:
    graph: networkx.DiGraph[tuple[Any, Any]] = networkx.DiGraph()
    for source, inputs in solver.inputs.items():
        for key, view in inputs.items():
            graph.add_node((source, key), kind="input", name=source.name)
            for inner in view.inputs:
                graph.add_edge((source, key), (inner.input, inner.key), kind="input")
    for attribute, nodes in solver.nodes.items():
        for position, node in nodes.items():
            assert node.history is not None
            reader = (attribute, position)
            graph.add_node(
                reader,
                kind="inductive" if attribute.inductive else "optimistic",
                name=attribute.name,
                value=node.assumed,
                text=describe(attribute.lattice, node.assumed),
            )
            for read, how in node.history.reads.items():
                graph.add_edge(reader, (read.attribute, read.position), kind=how.kind)
            for view in node.history.inputs:
                graph.add_edge(reader, (view.input, view.key), kind="input")
    return graph
