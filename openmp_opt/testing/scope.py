"""What the generator knows while it writes a function.

A kernel has no race, and one result for every team size, because of who may use which memory:
each `Cells` in a scope is either that thread's alone, or read by all and written by none.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from enum import Flag, auto
from random import Random
from typing import NamedTuple, TypeVar

import attrs

from openmp_opt.testing.abi import Shape

T = TypeVar("T")

CELL = 4  # bytes
LARGEST = 8  # cells


class Does(Flag):
    """What a function may do, its callees included. Its attributes follow from this."""

    NOTHING = 0
    WRITE = auto()  # outside its regions, and to other memory than its own stack
    GLOBAL = auto()  # memory that no argument points to
    SYNC = auto()
    RUNTIME = auto()
    REGION = auto()
    ALLOCATE = auto()
    KEEP = auto()  # a pointer, past its return
    RECURSE = auto()
    SET_THREAD_COUNT = auto()
    NEED_ONE_THREAD = auto()  # in a way that the others do not cover
    ANYTHING = WRITE | GLOBAL | SYNC | RUNTIME | REGION | ALLOCATE | KEEP | NEED_ONE_THREAD


class Cells(NamedTuple):
    """A pointer to `length` initialised i32. Two may overlap only if they share a root."""

    name: str
    length: int
    roots: frozenset[str]
    is_writable: bool = True
    may_be_private: bool = False

    @property
    def is_constant(self) -> bool:
        return not self.name.startswith("%")

    def overlaps(self, other: Cells) -> bool:
        return not self.roots.isdisjoint(other.roots)


class Helper(NamedTuple):
    """`i32 (ptr own, ptr read, i32)`, with `length` cells at each pointer and none at both."""

    name: str
    length: int
    lends: bool  # it may hand its pointers to a region, so they must not be private
    is_sequential: bool  # only one thread of a team may be in it, outside all regions
    does: Does = Does.NOTHING
    cost: int = 0


class Unit:
    """One module in the making. What is dropped is still drawn, so the rest stays the same."""

    def __init__(
        self, random: Random, shape: Shape, features: Container[str], dropped: Container[int]
    ) -> None:
        self.random, self.shape, self.features = random, shape, features
        self.symbols: dict[str, str] = {}
        self.helpers: list[Helper] = []
        self.globals: list[Cells] = []
        self.table = Cells(shape.address("table"), LARGEST, frozenset(), is_writable=False)
        self._dropped, self._parts, self._names = dropped, 0, 0

    def keeps_next_part(self) -> bool:
        self._parts += 1
        return self._parts - 1 not in self._dropped

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def chance(self, probability: float, feature: str | None = None) -> bool:
        return self.random.random() < probability and (feature is None or feature in self.features)


@attrs.define
class Body:
    """The text of one function. `cost` estimates the statements that one call runs."""

    allocas: list[str] = attrs.Factory(list)
    lines: list[str] = attrs.Factory(list)
    block: str = "entry"
    does: Does = Does.NOTHING
    cost: int = 0

    def text(self, header: str) -> str:
        lines = (each if each.endswith(":") else f"  {each}" for each in self.allocas + self.lines)
        return "\n".join([f"{header} {{", "entry:", *lines, "}"])


@attrs.define
class Scope:
    """A place in a function, with the i32 values and the memory that it may use."""

    unit: Unit
    body: Body
    values: list[str]
    memory: list[Cells]
    is_sequential: bool
    may_fork: bool
    kernel: str | None = None  # if this is the kernel's own code
    depth: int = 0
    repeats: int = 1
    cleanup: list[str] = attrs.Factory(list)

    def inner(self, repeats: int = 1) -> Scope:
        return attrs.evolve(
            self,
            values=self.values[:],
            memory=self.memory[:],
            depth=self.depth + 1,
            repeats=self.repeats * repeats,
            cleanup=[],
        )

    def close(self) -> None:
        self.body.lines += reversed(self.cleanup)

    @contextmanager
    def part(self) -> Iterator[None]:
        """Something that reduction may leave out. Its values then are constants."""
        body, is_kept = self.body, self.unit.keeps_next_part()
        lists = (body.allocas, body.lines, self.cleanup)
        lengths, block, known = [len(each) for each in lists], body.block, len(self.values)
        yield
        if not is_kept:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            body.block = block
            self.values[known:] = ["1"] * (len(self.values) - known)

    # Text

    def do(self, line: str, does: Does = Does.NOTHING) -> None:
        self.body.lines.append(line)
        self.body.does |= does

    def let(self, expression: str, does: Does = Does.NOTHING) -> str:
        name = self.unit.fresh("%v")
        self.do(f"{name} = {expression}", does)
        return name

    def define(self, expression: str, does: Does = Does.NOTHING) -> None:
        self.values.append(self.let(expression, does))

    def alloca(self, type: str) -> str:
        name = self.unit.fresh("%slot")
        if self.unit.shape.is_amdgcn:
            self.body.allocas += [
                f"{name}.5 = alloca {type}, align 8, addrspace(5)",
                f"{name} = addrspacecast ptr addrspace(5) {name}.5 to ptr",
            ]
        else:
            self.body.allocas.append(f"{name} = alloca {type}, align 8")
        return name

    def begin(self, block: str) -> None:
        self.body.block = block
        self.do(f"{block}:")

    @contextmanager
    def only_if(self, condition: str) -> Iterator[Scope]:
        then, after = self.unit.fresh("then"), self.unit.fresh("after")
        self.do(f"br i1 {condition}, label %{then}, label %{after}")
        self.begin(then)
        inner = self.inner()
        yield inner
        inner.close()
        self.do(f"br label %{after}")
        self.begin(after)

    @contextmanager
    def counting(self, start: str, stop: str, step: str, repeats: int) -> Iterator[Scope]:
        """A loop, whose index is the last value of its scope."""
        head, before = self.unit.fresh("loop"), self.body.block
        self.do(f"br label %{head}")
        self.begin(head)
        index = self.let(f"phi i32 [ {start}, %{before} ], [ %{head}.next, %{head}.latch ]")
        more = self.let(f"icmp slt i32 {index}, {stop}")
        self.do(f"br i1 {more}, label %{head}.body, label %{head}.end")
        self.begin(f"{head}.body")
        inner = self.inner(repeats)
        inner.values.append(index)
        yield inner
        inner.close()
        self.do(f"br label %{head}.latch")
        self.begin(f"{head}.latch")
        self.do(f"%{head}.next = add i32 {index}, {step}")
        self.do(f"br label %{head}")
        self.begin(f"{head}.end")

    # Choices

    def recent(self, choices: Sequence[T]) -> T:
        """The last ones are likelier, so that statements feed each other."""
        return choices[-1 - int(len(choices) * self.unit.random.random() ** 2)]

    def value(self) -> str:
        return self.recent(self.values)

    def condition(self) -> str:
        bit = self.let(f"and i32 {self.value()}, {self.unit.random.choice((1, 2, 3))}")
        return self.let(f"icmp ne i32 {bit}, 0")

    def readable(self) -> Cells:
        return self.recent([self.unit.table, *self.memory])

    def writable(self) -> Cells:
        return self.recent([each for each in self.memory if each.is_writable])

    def use(self, cells: Cells, *, write: bool = False) -> str:
        if any(root.startswith("@") for root in cells.roots):
            self.body.does |= Does.GLOBAL
        if write and not all(root.startswith("%slot") for root in cells.roots):
            self.body.does |= Does.WRITE
        return cells.name

    def offset(self, pointer: str, index: int | str) -> str:
        if index == 0:
            return pointer
        return self.let(f"getelementptr inbounds i32, ptr {pointer}, i32 {index}")

    def cell(self, cells: Cells, *, write: bool = False) -> str:
        """The address of one of them: mostly one of the first two, so that accesses meet."""
        index: int | str = self.unit.random.randrange(min(cells.length, 2))
        if self.unit.chance(0.15):
            index = self.let(f"and i32 {self.value()}, {cells.length - 1}")
        return self.offset(self.use(cells, write=write), index)
