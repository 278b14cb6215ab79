"""Statements that branch, loop and call."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from . import moves
from .writer import METHOD, NODE_SIZE, Writer


def _either(w: Writer, condition: str, *arms: Callable[[], str]) -> None:
    """Each of the two arms gives a node, and the one of the arm that ran is in scope after."""
    blocks, end = [w.fresh("then"), w.fresh("else")], w.fresh("end")
    w.do(f"br i1 {condition}, label %{blocks[0]}, label %{blocks[1]}")
    incoming = []
    for block, arm in zip(blocks, arms, strict=True):
        w.start(block)
        with w.nested():
            incoming.append(f"[ {arm()}, %{w.block} ]")
        w.do(f"br label %{end}")
    w.start(end)
    w.add(w.let(f"phi ptr {', '.join(incoming)}", "p"))


def _some_statements(w: Writer, most: int = 2) -> str:
    w.statements(w.dice.random.randint(1, most))
    return w.node()


def branch(w: Writer) -> None:
    other = w.node if w.dice.chance(0.6) else partial(_some_statements, w, 1)
    _either(w, w.condition(), partial(_some_statements, w), other)


def loop(w: Writer) -> None:
    """It runs two or three times, and hands a node from each round to the next."""
    with w.loop(w.node(), rounds=w.dice.pick((2, 2, 3))) as walk, w.nested():
        w.add(walk.pointer)
        _some_statements(w, 3)
        walk.next = w.scope.nodes[-1]
    w.add(walk.pointer)
    w.add(walk.next)


def build_list(w: Writer) -> None:
    """Each round makes a node, and looks at the link that the round before gave to its own."""
    link = w.dice.pick((0, 1))
    with w.loop(w.node(), rounds=w.dice.pick((2, 3))) as walk, w.nested():
        allocator = w.dice.pick(("@calloc(i64 1, ", "@zalloc(", "@zalloc_kept("))
        walk.next = w.let(f"call ptr {allocator}i64 {NODE_SIZE})", "new")
        nodes = (walk.pointer, walk.next)
        steps = [(moves.get, walk.pointer), *((moves.put, w.dice.pick(nodes)) for _ in range(2))]
        for step, node in w.dice.random.sample(steps, len(steps)):
            step(w, w.field(node, link))
    w.add(walk.next)


def lend_and_look(w: Writer) -> None:
    """Link a node, hand it to code that may change the link, and read that."""
    node, link = w.leaf(), w.dice.pick((0, 0, 1))
    callees = [*w.around.helpers, *(w.around.methods if w.around.calls_methods else ())]
    moves.put(w, w.field(node, link))
    if w.dice.chance(0.5, "declarations"):
        _call(w, "@lend", f"ptr {node}")
    elif callees:
        _call(w, w.dice.pick(callees), f"ptr {node}, ptr {w.dice.pick((node, w.node()))}, i32 %n")
    moves.get(w, w.field(node, link))


def _call(w: Writer, callee: str, operands: str) -> str:
    """With exceptions, a call that throws gives some other node."""
    if not w.dice.chance(0.4, "exceptions"):
        return w.let(f"call ptr {callee}({operands})", "p")
    returned, caught, end = w.fresh("returned"), w.fresh("caught"), w.fresh("end")
    result = w.let(f"invoke ptr {callee}({operands}) to label %{returned} unwind label %{caught}")
    w.has_landing_pad = True
    w.start(returned)
    w.do(f"br label %{end}")
    w.start(caught)
    w.let("landingpad { ptr, i32 } catch ptr null")
    w.do(f"br label %{end}")
    w.start(end)
    return w.let(f"phi ptr [ {result}, %{returned} ], [ {w.node()}, %{caught} ]", "p")


def call_helper(w: Writer, helper: str | None = None) -> None:
    if w.around.helpers:
        helper = helper or w.dice.pick(w.around.helpers)
        for _ in range(1 + (not w.depth and w.dice.chance(0.5))):
            w.add(_call(w, helper, w.operands()))


def recurse(w: Writer) -> None:
    """Only with 4 in its number, which the inner call's lacks."""
    if w.around.calls_methods and not w.depth and not w.around.has_stack_nodes:
        is_outer = w.let(f"icmp ne i32 {w.let('and i32 %n, 4')}, 0", "c")
        operands = f"ptr {w.node()}, ptr {w.node()}, i32 {w.let('and i32 %n, 3')}"
        _either(w, is_outer, partial(_call, w, w.name, operands), w.node)


def call_method(w: Writer) -> None:
    if w.around.calls_methods:
        known = w.scope.callable
        node = w.dice.pick(known) if known and w.dice.chance(0.7) else w.node()
        method = w.let(f"load ptr, ptr {w.field(node, METHOD)}", "method")
        is_set = w.let(f"icmp ne ptr {method}, null", "c")
        _either(w, is_set, partial(_call, w, method, w.operands()), w.node)


def call_outside(w: Writer) -> None:
    """What these do is in `world.py`."""
    callee = w.dice.pick(("@lend", "@lend", "@borrow", "@visit"))
    if callee == "@visit" and w.around.calls_methods and "callbacks" in w.dice.features:
        method = w.dice.pick(w.around.methods)
        if w.dice.chance(0.5):
            method = w.let(f"load ptr, ptr {w.field(w.node(), METHOD)}", "method")
        w.add(_call(w, callee, f"ptr {w.node()}, ptr {method}"))
    else:
        lent = "" if callee == "@borrow" else f"ptr {w.node()}"
        w.add_unless_null(_call(w, "@lend" if lent else callee, lent))
