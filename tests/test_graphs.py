import networkx
from hypothesis import given
from hypothesis import strategies as st

from attributor.graphs import closure, components


def test_a_closure_lists_each_node_of_a_cycle_once_and_the_nearest_first():
    edges = {1: [2, 3], 2: [4, 1], 3: [4], 4: [], 5: [1]}
    assert closure([1, 1], edges.get) == [1, 2, 3, 4]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_components_are_those_of_networkx_and_follow_all_that_they_lead_to(edges):
    graph = networkx.DiGraph(edges)
    found = components(graph, graph.successors)
    assert sorted(map(sorted, found)) == sorted(
        map(sorted, networkx.strongly_connected_components(graph))
    )
    number = {node: n for n, members in enumerate(found) for node in members}
    assert all(number[source] >= number[target] for source, target in edges)
