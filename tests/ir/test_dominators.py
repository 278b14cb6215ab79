import networkx as nx
from hypothesis import given, settings

from attributor.ir import DominatorTree, PostDominatorTree, parse_module
from tests.ir.flow_graphs import (
    dominator_sets,
    function_with,
    nest,
    reachable_graph,
    successor_lists,
)


def assert_tree_matches(tree, blocks, expected):
    for b, block in enumerate(blocks):
        assert tree.is_reachable(block) == (b in expected)
        found = {a for a, other in enumerate(blocks) if tree.dominates(other, block)}
        assert found == expected.get(b, set(range(len(blocks))))
        nearest = max(expected.get(b, {b}) - {b}, key=lambda a: len(expected[a]), default=None)
        assert tree.immediate(block) is (None if nearest is None else blocks[nearest])
        assert set(tree.children(block)) == {c for c in blocks if tree.immediate(c) is block}


@settings(max_examples=120)
@given(successor_lists())
def test_dominators_match_networkx(successors):
    function = function_with(successors)
    blocks, graph = list(function.blocks), reachable_graph(successors)
    tree = DominatorTree(function)
    assert_tree_matches(tree, blocks, dominator_sets(graph, 0))
    postorder = nx.dfs_postorder_nodes(nx.DiGraph(dict(enumerate(successors))), 0)
    assert list(tree.reverse_postorder) == [blocks[node] for node in postorder][::-1]


@settings(max_examples=120)
@given(successor_lists())
def test_post_dominators_match_networkx(successors):
    function = function_with(successors)
    blocks, graph = list(function.blocks), reachable_graph(successors)
    tree = PostDominatorTree(function)
    roots = {blocks.index(block) for block in tree.children(None)}
    for dead_end in list(nx.attracting_components(graph)):
        (chosen,) = dead_end & roots
        graph.add_edge(chosen, "exit")
    expected = dominator_sets(graph.reverse(), "exit")
    del expected["exit"]
    assert_tree_matches(tree, blocks, {node: above - {"exit"} for node, above in expected.items()})


def test_instructions():
    text = """
    define i32 @f(i32 %x) {
      %a = add i32 %x, 1
      br label %next
    next:
      ret i32 %a
    }
    """
    function = parse_module(text, "a.ll").function("f")
    entry, last = function.blocks
    sequence = [*entry.instructions, *last.instructions]
    forward, backward = DominatorTree(function), PostDominatorTree(function)
    for i, a in enumerate(sequence):
        for j, b in enumerate(sequence):
            assert (forward.dominates(a, b), backward.dominates(a, b)) == (i <= j, i >= j)
    assert forward.dominates(entry, sequence[1])
    assert forward.dominates(sequence[1], last)
    assert not forward.dominates(sequence[1], entry)


def test_a_declaration_has_empty_trees():
    function = parse_module("declare void @f()", "a.ll").function("f")
    assert not DominatorTree(function).reverse_postorder
    assert not PostDominatorTree(function).children(None)


def test_depth_far_beyond_the_recursion_limit():
    function = function_with(nest(5000))
    blocks = list(function.blocks)
    forward, backward = DominatorTree(function), PostDominatorTree(function)
    assert [forward.immediate(block) for block in blocks] == [None, *blocks[:-1]]
    assert [backward.immediate(block) for block in blocks] == [*blocks[1:], None]
