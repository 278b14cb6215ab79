"""The dependences of a solve, as a networkx graph."""

from __future__ import annotations

from typing import Any

import networkx

from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History
from attributor.engine.lattices import describe_value


def dependence_graph(recorder: Recorder) -> networkx.DiGraph[tuple[Any, Any]]:
    graph: networkx.DiGraph[tuple[Any, Any]] = networkx.DiGraph()
    for record in [each for records in recorder.records.values() for each in records.values()]:
        reader, kind = (record.kind, record.key), record.kind
        if isinstance(record, History):
            value = record.node.assumed
            graph.add_node(
                reader,
                kind="inductive" if kind.inductive else "optimistic",
                name=kind.name,
                value=value,
                text=describe_value(kind.lattice, value),
            )
            for source, read in record.reads.items():
                graph.add_edge(reader, (source.kind, source.key), kind=read.how)
        else:
            graph.add_node(reader, kind="input", name=kind.name)
        for each in record.inputs:
            graph.add_edge(reader, (each.kind, each.key), kind="input")
    return graph
