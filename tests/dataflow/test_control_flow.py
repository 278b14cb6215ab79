"""What `attributes.Program` tells of control flow."""

import pytest

from attributor import AttributorError, parse_module, solve
from attributor.attributes import phi_moves
from attributor.portable import Edge, FlowGraph, flow_graph

TEXT = """
declare void @throws()
declare void @exit() noreturn nounwind
declare i32 @personality(...)
declare ptr @malloc(i64)
declare void @register(ptr)

define internal void @hidden() { ret void }
define internal void @escaped() { ret void }
define weak void @weak() { ret void }

define i32 @main(i1 %c) personality ptr @personality {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  %box = call ptr @malloc(i64 8) nounwind
  store ptr @hidden, ptr %box
  call void @register(ptr @escaped)
  %f = load ptr, ptr %box
  call void %f()
  call void @weak()
  br i1 %c, label %try, label %done
try:
  store i32 2, ptr %slot
  invoke void @throws() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  call void @exit()
  ret i32 0
done:
  %r = load i32, ptr %slot
  ret i32 %r
}
"""


def test_a_graph_orders_its_instructions_and_finds_loop_heads():
    edges = [Edge(*pair) for pair in ["ab", "bc", "cb", "bd", "xd"]]
    graph = FlowGraph("a", [*edges, Edge("d", None)])
    assert graph.instructions == ["a", "b", "c", "d"]
    assert (graph.loop_heads, graph.exits) == ({"b"}, [Edge("d", None)])
    assert graph.predecessors["d"] == [Edge("b", "d")]
    with pytest.raises(AttributorError, match="the entry of its function"):
        FlowGraph("a", [Edge("a", "a")])


def test_the_graph_of_a_function_is_in_ssa_form_with_live_and_exceptional_edges():
    module = parse_module(TEXT)
    solution = solve(module, [])
    graph = solution.input(flow_graph, module.function("main"))
    assert graph.entry.name == "box"
    (invoke,) = (each for each in graph.instructions if each.opcode == "invoke")
    edges = graph.successors[invoke]
    assert [(e.target.opcode, e.is_exceptional) for e in edges] == [
        ("ret", False),
        ("landingpad", True),
    ]
    ((phi, value),) = solution.ask(lambda q: phi_moves(q, edges[0]))
    assert (phi.slot.name, value.signed) == ("slot", 2)
    live = solution.ask(lambda q: [e for e in graph.exits if q.program.is_live(q, e)])
    assert [e.source.block.name for e in live if not e.is_exceptional] == ["done"]
    assert "register" in [e.source.callee.name for e in live if e.is_exceptional]


def test_calls_follow_the_chosen_call_graph():
    module = parse_module(TEXT)
    hidden, escaped, weak = map(module.function, ["hidden", "escaped", "weak"])
    calls = {c.callee.name: c for c in module.function("main").instructions() if c.opcode == "call"}

    def ask(question, about, **options):
        return solve(module, [], **options).ask(lambda q: getattr(q.program, question)(q, about))

    assert ask("callees", calls["f"], precision="quick") == ([], [], True)
    assert ask("callees", calls["f"], call_graph="points-to") == ([hidden], [], False)
    assert ask("callees", calls["weak"]) == ([], [weak], False)
    assert ask("callers", hidden, call_graph="points-to") == ([calls["f"]], False)
    assert ask("callers", hidden).is_open
    assert ask("callers", escaped, call_graph="points-to") == ([], True)
