import networkx as nx
from hypothesis import given, settings

from attributor.ir import LoopInfo
from tests.ir.flow_graphs import (
    dominator_sets,
    function_with,
    nest,
    reachable_graph,
    successor_lists,
)


@settings(max_examples=150)
@given(successor_lists())
def test_loops_match_their_definition(successors):
    function = function_with(successors)
    blocks, graph = list(function.blocks), reachable_graph(successors)
    dominators = dominator_sets(graph, 0)
    back_edges = [(source, to) for source, to in graph.edges if to in dominators[source]]
    info = LoopInfo(function)

    def numbers(some_blocks):
        return sorted(map(blocks.index, some_blocks))

    acyclic = nx.is_directed_acyclic_graph(nx.restricted_view(graph, [], back_edges))
    assert info.irreducible == (not acyclic)
    assert numbers(loop.header for loop in info.loops) == sorted({to for _, to in back_edges})
    for place, loop in enumerate(info.loops):
        header = blocks.index(loop.header)
        latches = {source for source, to in back_edges if to == header}
        cut = nx.restricted_view(graph, [header], [])
        body = {header}.union(latches, *(nx.ancestors(cut, latch) for latch in latches - {header}))
        assert numbers(loop.latches) == sorted(latches)
        assert numbers(loop.blocks) == numbers(b for b in blocks if b in loop) == sorted(body)
        assert loop.blocks[0] is loop.header
        assert numbers(loop.exiting) == sorted(n for n in body if set(successors[n]) - body)
        assert not any(loop.header in earlier for earlier in info.loops[:place])
        around = (later for later in info.loops[place + 1 :] if loop.header in later)
        assert loop.parent is next(around, None)
        assert set(loop.children) == {inner for inner in info.loops if inner.parent is loop}
    for block in blocks:
        assert info.loop_of(block) is next((loop for loop in info.loops if block in loop), None)


def test_a_cycle_with_two_ways_in_is_no_loop():
    info = LoopInfo(function_with([[1, 2], [2], [1]]))
    assert info.irreducible
    assert not info.loops


def test_unreachable_cycles_do_not_count():
    info = LoopInfo(function_with([[], [1, 2, 3], [3], [2]]))
    assert not info.irreducible
    assert not info.loops


def test_a_nest_far_deeper_than_the_recursion_limit():
    loops = LoopInfo(function_with(nest(5000))).loops
    assert [loop.parent for loop in loops] == [*loops[1:], None]
    assert (len(loops[0].blocks), len(loops[-1].blocks)) == (2, 10000)
