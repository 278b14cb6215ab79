"""A function that is being written, and the pointers that are in scope in it.

All memory keeps one contract, so that any statement may follow any other and runs stay defined.
A *node* is two links, a function pointer and a number. A *slot* is the address of a link, in a
node or on its own, and holds a node or null. A function pointer is a *method* or null.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

import attrs

from ..generator.outline import Dice

NODE = "{ ptr, ptr, ptr, i64 }"
NODE_SIZE = 32
METHOD, NUMBER = 2, 3  # the fields after the links


@attrs.frozen
class Surroundings:
    """What a function may name. `helpers` and `methods` take two nodes and a number."""

    dice: Dice
    nodes: Sequence[str]
    slots: Sequence[str]
    methods: Sequence[str]
    helpers: Sequence[str]
    calls_methods: bool  # a method does not, so every run ends
    has_stack_nodes: bool  # only the entry has, so no link outlives its node


@attrs.define
class Scope:
    nodes: list[str]
    slots: list[str]
    links: list[tuple[str, int]] = attrs.Factory(list)  # the fields that were written here
    callable: list[str] = attrs.Factory(list)  # the nodes that were given a method here

    def copy(self) -> Scope:
        return Scope(*map(list, attrs.astuple(self, recurse=False)))


@attrs.define
class Walk:
    """A loop's pointer. The body sets `next` to its value in the following round."""

    pointer: str
    next: str = ""


class Writer:
    def __init__(
        self,
        name: str,
        around: Surroundings,
        parameters: Sequence[str],
        statement: Callable[[Writer], None],
    ) -> None:
        self.name, self.around, self.dice = name, around, around.dice
        self.scope = Scope([*around.nodes, *parameters], list(around.slots))
        self.block, self.depth, self.has_landing_pad = "entry", 0, False
        self.allocas: list[str] = []
        self.lines: list[str] = []
        self._numbers = count()
        self._statement = statement

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def let(self, instruction: str, stem: str = "v") -> str:
        name = self.fresh(f"%{stem}")
        self.do(f"{name} = {instruction}")
        return name

    def alloca(self, type: str) -> str:
        name = self.fresh("%local")
        self.allocas.append(f"  {name} = alloca {type}, align 16")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is defined inside is out of scope afterwards."""
        outer, self.scope = self.scope, self.scope.copy()
        self.depth += 1
        yield
        self.scope = outer
        self.depth -= 1

    @contextmanager
    def loop(self, first: str, rounds: int) -> Iterator[Walk]:
        before, head, end = self.block, self.fresh("loop"), self.fresh("end")
        walk, counter = Walk(self.fresh("%p")), self.fresh("%round")
        self.do(f"br label %{head}")
        self.start(head)
        phis = len(self.lines)
        yield walk
        following = self.let(f"add i32 {counter}, 1")
        self.lines[phis:phis] = [
            f"  {walk.pointer} = phi ptr [ {first}, %{before} ], [ {walk.next}, %{self.block} ]",
            f"  {counter} = phi i32 [ 0, %{before} ], [ {following}, %{self.block} ]",
        ]
        again = self.let(f"icmp ult i32 {following}, {rounds}", "c")
        self.do(f"br i1 {again}, label %{head}, label %{end}")
        self.start(end)

    def statements(self, number: int) -> None:
        for _ in range(number):
            self._statement(self)

    def condition(self) -> str:
        bit = self.let(f"and i32 %n, {self.dice.pick((1, 2, 4))}")
        return self.let(f"icmp {self.dice.pick(('eq', 'ne'))} i32 {bit}, 0", "c")

    def index(self) -> str:
        """0 or 1."""
        if self.dice.chance(0.4):
            return self.dice.pick("01")
        return self.let(f"zext i1 {self.condition()} to i64", "i")

    def _recent(self, values: Sequence[str]) -> str:
        return self.dice.pick(values[-3:] if self.dice.chance(0.5) else values)

    def node(self) -> str:
        return self._recent(self.scope.nodes)

    def leaf(self) -> str:
        """Often a new node, which gets into a set by no other way than the one that it is for."""
        if self.dice.chance(0.4):
            return self.node()
        return self.let(f"call ptr @calloc(i64 1, i64 {NODE_SIZE})", "new")

    def linked_node(self) -> str:
        """A node that is given a link here."""
        node, link = self.leaf(), self.dice.pick((0, 1))
        self.do(f"store ptr {self.leaf()}, ptr {self.field(node, link)}")
        self.scope.links.append((node, link))
        return node

    def add(self, node: str) -> None:
        self.scope.nodes.append(node)

    def add_unless_null(self, pointer: str) -> None:
        is_null = self.let(f"icmp eq ptr {pointer}, null", "c")
        self.add(self.let(f"select i1 {is_null}, ptr {self.node()}, ptr {pointer}", "p"))

    def field(self, node: str, number: int) -> str:
        if not number and self.dice.chance(0.7):
            return node
        flags = self.dice.pick(("inbounds ", "inbounds ", ""))
        steps = (f"{NODE}, ptr {node}, i64 0, i32 {number}", f"i8, ptr {node}, i64 {8 * number}")
        return self.let(f"getelementptr {flags}{self.dice.pick(steps)}", "field")

    def slot(self, *, to_write: bool = False) -> str:
        """One to read is most often one that was written."""
        dice, scope = self.dice, self.scope
        if scope.slots and dice.chance(0.3):
            return self._recent(scope.slots)
        if not to_write and scope.links and dice.chance(0.6):
            return self.field(*dice.pick(scope.links))
        node, link = self.node(), dice.pick((0, 0, 1))
        scope.links += [(node, link)] * to_write
        if dice.chance(0.08):
            return self.let(f"getelementptr inbounds ptr, ptr {node}, i64 {self.index()}", "field")
        return self.field(node, link)

    def operands(self) -> str:
        """Those of a call of a helper or a method."""
        number = self.dice.pick(("%n", "%n", str(self.dice.random.randrange(8))))
        return f"ptr {self.node()}, ptr {self.node()}, i32 {number}"

    def text(self, head: str) -> str:
        personality = " personality ptr @__gxx_personality_v0" * self.has_landing_pad
        return "\n".join([f"{head}{personality} {{", "entry:", *self.allocas, *self.lines, "}"])
