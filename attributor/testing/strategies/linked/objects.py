"""Statements that make nodes and slots."""

from __future__ import annotations

from .moves import write_and_read
from .writer import METHOD, NODE, NODE_SIZE, Writer


def _cleared(w: Writer, size: int) -> str:
    """New memory that holds only zeros."""
    dice = w.dice
    if dice.chance(0.4):
        wrapper = dice.pick(("@zalloc", "@zalloc", "@zalloc_outer"))
        return w.let(f"call ptr {wrapper}(i64 {size})", "new")
    if dice.chance(0.5):
        return w.let(f"call ptr @calloc(i64 1, i64 {size})", "new")
    if w.around.has_stack_nodes and dice.chance(0.5):
        block = w.alloca(f"[{size} x i8]")
    else:
        allocator = dice.pick(("@malloc", "@xmalloc"))
        if dice.chance(0.2):
            allocator = w.let(f"select i1 {w.condition()}, ptr @malloc, ptr @xmalloc")
        block = w.let(f"call ptr {allocator}(i64 {size})", "new")
    if dice.chance(0.5, "memory_intrinsics"):
        w.do(f"call void @llvm.memset.p0.i64(ptr {block}, i8 0, i64 {size}, i1 false)")
    else:
        w.do(f"store [{size // 8} x ptr] zeroinitializer, ptr {block}")
    return block


def set_method(w: Writer, node: str | None = None) -> None:
    node, method = node or w.node(), w.dice.pick(w.around.methods)
    if w.dice.chance(0.3, "globals"):
        entry = w.let(f"getelementptr inbounds ptr, ptr @table, i64 {w.index()}", "field")
        method = w.let(f"load ptr, ptr {entry}", "method")
    w.do(f"store ptr {method}, ptr {w.field(node, METHOD)}")
    w.scope.callable.append(node)


def new_node(w: Writer) -> None:
    node = _cleared(w, NODE_SIZE)
    if w.scope.nodes and w.dice.chance(0.6):
        w.do(f"store ptr {w.node()}, ptr {node}")
        w.scope.links.append((node, 0))
    if w.dice.chance(0.4):
        set_method(w, node)
    w.add(node)


def construct(w: Writer) -> None:
    """A wrapper that fills in the node."""
    method = w.dice.pick(w.around.methods)
    node = w.let(f"call ptr @cons(ptr {w.node()}, ptr {method})", "new")
    w.add(node)
    w.scope.links.append((node, 0))
    w.scope.callable.append(node)


def register(w: Writer) -> None:
    """An allocator that is no wrapper, since it also links its block from `@latest`."""
    node = w.let(f"call ptr @zalloc_kept(i64 {NODE_SIZE})", "new")
    write_and_read(w, node, w.let("load ptr, ptr @latest", "p"))


def new_tree(w: Writer) -> None:
    leaf, depth = w.node(), w.dice.pick((0, 1, 1, 2))
    node = w.let(f"call ptr @tree(ptr {leaf}, i32 {depth})", "new")
    w.add(node)
    w.scope.links += [(node, 0), (node, 1)]


def new_array(w: Writer) -> None:
    array = _cleared(w, 2 * NODE_SIZE)
    for _ in range(2):
        w.add(w.let(f"getelementptr inbounds {NODE}, ptr {array}, i64 {w.index()}", "p"))


def embed(w: Writer) -> None:
    """A node after a header, which is a slot that only a step back from the node leads to."""
    block = _cleared(w, 8 + NODE_SIZE)
    w.add(node := w.let(f"getelementptr inbounds i8, ptr {block}, i64 8", "p"))
    w.scope.slots.append(w.let(f"getelementptr inbounds i8, ptr {node}, i64 -8", "slot"))


def new_slot(w: Writer) -> None:
    slot = w.alloca("ptr")
    w.do(f"store ptr {w.node()}, ptr {slot}")
    w.scope.slots.append(slot)


def fill_row(w: Writer) -> None:
    """A row of links that a pointer walks, and that may then be shifted or copied."""
    dice, length = w.dice, w.dice.pick((4, 8, 8, 160))
    row, step = _cleared(w, 8 * length), dice.pick((8, 16))
    start = w.let(f"getelementptr inbounds i8, ptr {row}, i64 {dice.pick((0, 8))}", "slot")
    with w.loop(start, rounds=min(length, 8) * 8 // step - 1) as walk:
        w.do(f"store ptr {w.leaf()}, ptr {walk.pointer}")
        walk.next = w.let(f"getelementptr inbounds i8, ptr {walk.pointer}, i64 {step}", "slot")
    if dice.chance(0.6, "memory_intrinsics"):
        other = dice.pick((row, _cleared(w, 8 * length)))
        source, into = (
            w.let(f"getelementptr inbounds ptr, ptr {each}, i64 {w.index()}", "slot")
            for each in (row, other)
        )
        w.do(f"call ptr @memmove(ptr {into}, ptr {source}, i64 {8 * length - 8})")
        row = other
    slot = w.let(f"getelementptr inbounds ptr, ptr {row}, i64 {dice.pick(range(4))}", "slot")
    w.scope.slots.append(slot)
    w.add_unless_null(w.let(f"load ptr, ptr {slot}", "p"))


def grow(w: Writer) -> None:
    """A vector of links that `realloc` moves. Nothing else points to the old one."""
    old = w.let("call ptr @calloc(i64 2, i64 8)", "new")
    element = w.let(f"getelementptr inbounds ptr, ptr {old}, i64 {w.index()}", "slot")
    w.do(f"store ptr {w.leaf()}, ptr {element}")
    new = w.let(f"call ptr {w.dice.pick(('@realloc', '@xrealloc'))}(ptr {old}, i64 24)", "new")
    slot = w.let(f"getelementptr inbounds ptr, ptr {new}, i64 {w.index()}", "slot")
    w.scope.slots.append(slot)
    w.add_unless_null(w.let(f"load ptr, ptr {slot}", "p"))
