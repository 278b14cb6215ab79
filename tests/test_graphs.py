from attributor.graphs import closure


def test_a_closure_lists_each_node_of_a_cycle_once_and_the_nearest_first():
    edges = {1: [2, 3], 2: [4, 1], 3: [4], 4: [], 5: [1]}
    assert closure([1, 1], edges.get) == [1, 2, 3, 4]
