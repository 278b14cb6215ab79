"""Functions with a given control-flow graph. Node 0 is the entry, and nothing branches to it."""

import networkx as nx
from hypothesis import strategies as st

from attributor.ir import parse_module


@st.composite
def successor_lists(draw):
    count = draw(st.integers(2, 24))
    anywhere = st.integers(1, count - 1)
    # Most blocks fall through, or little of a random graph would be reachable.
    return [
        ([node + 1] if node + 1 < count and draw(st.integers(0, 5)) < 5 else [])
        + draw(st.lists(anywhere, max_size=2))
        for node in range(count)
    ]


def function_with(successors):
    lines = ["define void @f(i32 %x) {"]
    for node, targets in enumerate(successors):
        lines.append(f"b{node}:")
        if targets:
            cases = " ".join(f"i32 {case}, label %b{to}" for case, to in enumerate(targets[1:]))
            lines.append(f"  switch i32 %x, label %b{targets[0]} [ {cases} ]")
        else:
            lines.append("  ret void")
    return parse_module("\n".join([*lines, "}"]), "graph.ll").function("f")


def reachable_graph(successors):
    graph = nx.DiGraph(dict(enumerate(successors)))
    return graph.subgraph({0} | nx.descendants(graph, 0)).copy()


def dominator_sets(graph, root):
    immediate = nx.immediate_dominators(graph, root)
    sets = {root: {root}}
    for node in list(nx.dfs_preorder_nodes(graph, root))[1:]:
        sets[node] = {node} | sets[immediate[node]]
    return sets


def nest(depth):
    """Loops inside each other: the headers are 1 to `depth`, and their latches follow."""
    headers = [[node + 1] for node in range(depth + 1)]
    latches = [[depth - level, depth + level + 2] for level in range(depth)]
    return [*headers, *latches, []]
