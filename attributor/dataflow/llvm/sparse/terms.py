"""Values as expressions, so that a condition is recognised when it is computed again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes import ssa_form
from attributor.dataflow.llvm.sparse import numbers
from attributor.dataflow.llvm.sparse.callbacks import broker_of, passed_operands
from attributor.dataflow.llvm.sparse.memory import Memory, memory
from attributor.dataflow.llvm.sparse.numbers import NONZERO, ZERO, Numbers
from attributor.dataflow.llvm.sparse.spans import Place
from attributor.engine import Input, Query

_CALL_DEPTH = 3
_MAX_LEAVES = 4
COMPARISONS = ("eq", "slt", "ult")
_MIRRORED = str.maketrans("lg", "gl")


class OnEntry(NamedTuple):
    """What a cell behind an argument or in a global held when the function started.

    The cell may also be behind such a pointer, as a method is behind its table.
    """

    base: ir.Value | OnEntry
    offset: int
    type: ir.Type

    @property
    def reference(self) -> str:
        return f"({self.base.reference}[{self.offset}] on entry)"


class Test(NamedTuple):
    """One number if `term` is among `numbers`, and else another."""

    term: Term
    numbers: Numbers
    if_true: int = 1
    if_false: int = 0


class Operation(NamedTuple):
    """An integer operation, or one of the `COMPARISONS`."""

    opcode: str
    left: Term
    right: Term


Term = int | ir.Value | OnEntry | Test | Operation
Leaf = ir.Value | OnEntry


def as_test(term: Term, among: Numbers, if_true: int = 1, if_false: int = 0) -> Term:
    """A `Test`. That of another test is one of the term inside."""
    if not isinstance(term, Test):
        return Test(term, among, if_true, if_false)
    passes = [bool(numbers.both(among, numbers.only(n))) for n in (term.if_true, term.if_false)]
    if passes[0] == passes[1]:
        return if_true if passes[0] else if_false
    inner = term.numbers if passes[0] else numbers.others(term.numbers)
    return Test(term.term, inner, if_true, if_false)


def operation(opcode: str, left: Term, right: Term) -> Term:
    """The term for a binary operator or a comparison, in one spelling for all that are alike."""
    if opcode not in ("eq", "ne") and opcode[1:] not in ("lt", "le", "gt", "ge"):
        return Operation(opcode, left, right)
    if isinstance(right, int):
        return as_test(left, numbers.satisfying(opcode, right))
    if isinstance(left, int) or opcode[1:] in ("gt", "le"):
        return operation(opcode.translate(_MIRRORED), right, left)
    holds = opcode != "ne" and opcode[1:] != "ge"
    plain = "eq" if len(opcode) == 2 else opcode[0] + "lt"
    return Test(Operation(plain, left, right), NONZERO if holds else ZERO)


def leaves(term: Term) -> Iterator[Leaf]:
    if isinstance(term, Test):
        yield from leaves(term.term)
    elif isinstance(term, Operation):
        yield from leaves(term.left)
        yield from leaves(term.right)
    elif not isinstance(term, int):
        yield term


def substituted(term: Term, replace: Callable[[Leaf], Any]) -> Any:
    """The term with other leaves, or None if `replace` gives None for one."""
    if isinstance(term, Test):
        inner = substituted(term.term, replace)
        return None if inner is None else as_test(inner, *term[1:])
    if isinstance(term, Operation):
        left, right = substituted(term.left, replace), substituted(term.right, replace)
        return None if left is None or right is None else operation(term.opcode, left, right)
    return term if isinstance(term, int) else replace(term)


def bounded_parts(term: Term, among: Numbers, is_counter: Callable[[Term], bool]) -> Iterator[Term]:
    """The terms that have an upper bound if this one is among those numbers.

    A variable counts as a bound, unless it is a counter, which only runs up to the other side.
    """
    if isinstance(term, Operation) and term.opcode in COMPARISONS:
        low, high = (term.left, term.right) if among == NONZERO else (term.right, term.left)
        if term.opcode == "eq":
            pairs = [(low, high), (high, low)] if among == NONZERO else []
        else:
            pairs = [(low, high)]
        for smaller, bound in pairs:
            if not is_counter(bound):
                yield from bounded_parts(smaller, ZERO, is_counter)
    elif among and among[-1][1] != inf and not isinstance(term, int | Test):
        yield term
        if isinstance(term, Operation) and term.opcode in ("add", "mul", "shl"):
            yield from bounded_parts(term.left, among, is_counter)
            yield from bounded_parts(term.right, among, is_counter)


def constant_term(value: ir.Value) -> Term:
    """A function is a number of its own, so that a callback can be told from another."""
    if isinstance(value, ir.ConstantInt):
        return value.value if value.type.bits == 1 else value.signed
    if isinstance(value, ir.ConstantNull):
        return 0
    return id(value) if isinstance(value, ir.Function) else value


class Terms:
    """The terms for the values of one function. A call of a one-line function is its term."""

    def __init__(self, q: Query, function: ir.Function, depth: int) -> None:
        self.memory: Memory = memory(q, function)
        self._terms: dict[ir.Value, Term] = {}
        self._values: dict[Term, list[ir.Value]] = {}
        for each in ssa_form(q, function).instructions():
            if self.memory.value(each) is each and (term := self._made(q, each, depth)) is not None:
                if sum(1 for _ in leaves(term)) <= _MAX_LEAVES and _depth(term) <= _MAX_LEAVES:
                    self._terms[each] = term
                    self._values.setdefault(term, []).append(each)

    def of(self, value: ir.Value) -> Term:
        value = self.memory.value(value)
        return self._terms[value] if value in self._terms else constant_term(value)

    def values_of(self, term: Term) -> Sequence[ir.Value]:
        """The values whose term this is."""
        return [term] if isinstance(term, ir.Value) else self._values.get(term, ())

    def content(self, q: Query, at: ir.Instruction, cell: Place, type: ir.Type) -> Term | None:
        """What a cell holds before an instruction, if that is known."""
        if known := self.memory.content(q, at, cell, type):
            return self.of(known)
        if cell.stride or not self.memory.is_as_on_entry(at, cell, self.memory.raw.size(type)):
            return None
        return _behind(self.of(cell.base), cell.start, type)

    def cell_at(self, q: Query, call: ir.Call, base: Leaf, offset: int) -> Place | None:
        """A cell behind an argument of a callee, or in a global, as the caller names it."""
        place = self.memory.place(given) if (given := self.given(q, call, base)) else None
        return Place(place.base, place.start + offset) if place and not place.stride else None

    def given(self, q: Query, call: ir.Call, leaf: Leaf) -> ir.Value | None:
        """The caller's value for what a callee has at its start."""
        if isinstance(leaf, OnEntry):
            cell = self.cell_at(q, call, leaf.base, leaf.offset)
            return self.memory.content(q, call, cell, leaf.type) if cell else None
        if isinstance(leaf, ir.Argument) and leaf.index < len(operands := passed_operands(call)):
            broker, operand = broker_of(call), operands[leaf.index]
            is_some_element = broker and broker.array and operand == broker.array[0]
            return None if is_some_element else call.operands[operand]
        return leaf if isinstance(leaf, ir.Constant) else None

    def passed(self, q: Query, call: ir.Call, leaf: Leaf) -> Term | None:
        """The caller's term for what a callee has at its start."""
        if not isinstance(leaf, OnEntry):
            return self.of(given) if (given := self.given(q, call, leaf)) else None
        if cell := self.cell_at(q, call, leaf.base, leaf.offset):
            return self.content(q, call, cell, leaf.type)
        pointer = self.passed(q, call, leaf.base)
        return _behind(pointer, leaf.offset, leaf.type) if isinstance(pointer, OnEntry) else None

    def _made(self, q: Query, each: ir.Instruction, depth: int) -> Term | None:
        match each:
            case ir.BinaryOp("xor", left, ir.ConstantInt(ir.IntType(bits=1), 1)):
                return as_test(self.of(left), ZERO)
            case ir.ICmp("eq" | "ne" as opcode, ir.Cast("zext", narrow), ir.ConstantInt(_, n)) if (
                small := ir.ConstantInt(narrow.type, n)
            ).value == n:
                return operation(opcode, self.of(narrow), constant_term(small))  # an i8 200 is -56
            case ir.Select(condition, one, other):
                match self.of(one), self.of(other):
                    case int(if_true), int(if_false):
                        return as_test(self.of(condition), NONZERO, if_true, if_false)
            case ir.FCmp(predicate, left, right):
                return Test(Operation(f"fcmp {predicate}", self.of(left), self.of(right)), NONZERO)
            case ir.Cast("fpext" | "fptrunc" as opcode, value):
                return Operation(opcode, self.of(value), 0)
            case ir.ICmp(opcode, left, right) | ir.BinaryOp(opcode, left, right):
                return operation(opcode, self.of(left), self.of(right))
            case ir.Load(pointer) if not each.volatile and each.ordering is None:
                return self.content(q, each, self.memory.place(pointer), each.type)
            case ir.Call(ir.Function() as callee) if depth:
                if (term := _returned(q, (callee, depth - 1))) is not None:
                    found: Term | None = substituted(term, lambda leaf: self.passed(q, each, leaf))
                    return found
        return None


def _behind(pointer: Term, offset: int, type: ir.Type) -> OnEntry | None:
    root = pointer.base if isinstance(pointer, OnEntry) else pointer
    if isinstance(root, ir.Argument | ir.GlobalVariable):
        return OnEntry(pointer if isinstance(pointer, OnEntry) else root, offset, type)
    return None


def _depth(term: Term) -> int:
    if isinstance(term, Operation):
        return 1 + max(_depth(term.left), _depth(term.right))
    return _depth(term.term) if isinstance(term, Test) else 0


@Input
def terms(q: Query, function: ir.Function) -> Terms:
    return Terms(q, function, _CALL_DEPTH)


@Input
def _returned(q: Query, key: tuple[ir.Function, int]) -> Term | None:
    function, depth = key
    blocks: Mapping[ir.Block, object] = (
        {} if function.is_declaration else ssa_form(q, function).blocks
    )
    end = function.entry.terminator if len(blocks) == 1 else None
    if isinstance(end, ir.Return) and end.value:
        return Terms(q, function, depth).of(end.value)
    return None
