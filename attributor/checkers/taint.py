"""`Taint`: outside input that reaches an operand which must not depend on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from attrs import frozen

from attributor import ir
from attributor.checkers.operands import Bytes, Data, Formatted, Number, Remembered, is_among
from attributor.checkers.tables import NO_ENTRIES, Entries, Table, names_in, operand_of
from attributor.dataflow import Report, Then
from attributor.dataflow.llvm import (
    ONWARDS,
    Path,
    PathAnalysis,
    Paths,
    Span,
    library_name,
    users_of,
)
from attributor.engine import Query
from attributor.portable import Edge

_DATA = (Number, Bytes, Formatted, Remembered)
_NARROWING = ("and", "urem", "srem")


@frozen
class Sink:
    """Data that must not be tainted. `role` completes "outside input reaches ..."."""

    data: Data
    role: str


@frozen
class Passes:
    """A call makes `target` from `source`. With `if_null`, only if that operand may be null."""

    source: Data
    target: Data
    if_null: int | None = None

    def applies(self, paths: Paths, call: ir.Call, fact: Path) -> bool:
        """Whether a call passes a fact on."""
        is_chosen = self.if_null is None or _may_be_null(paths, operand_of(call, self.if_null))
        return is_chosen and is_among(fact, self.source, paths, call)


class Taint(PathAnalysis):
    """Each table is by the names of functions. `extended` adds to them.

    sources      the data that a call fills with outside input.
    sinks        the data of a call that must not hold any.
    sanitisers   the data that is clean after a call, unless that passes taint to it.
    propagators  what a call makes from what. Any other declared function passes no taint on.
    opaque       the functions that the tables describe even if the module defines them.
    """

    def __init__(
        self,
        name: str,
        rules: Mapping[str, str],
        *,
        sources: Entries[Data],
        sinks: Entries[Sink],
        sanitisers: Entries[Data],
        propagators: Entries[Passes],
        opaque: Iterable[str] = (),
    ) -> None:
        super().__init__(name, rules)
        self.sources: Table[Data] = Table(_DATA, sources)
        self.sanitisers: Table[Data] = Table(_DATA, sanitisers)
        self.sinks, self.propagators = Table(Sink, sinks), Table(Passes, propagators)
        self.opaque = frozenset(opaque)

    def extended(
        self,
        *,
        sources: Entries[Data] = NO_ENTRIES,
        sinks: Entries[Sink] = NO_ENTRIES,
        sanitisers: Entries[Data] = NO_ENTRIES,
        propagators: Entries[Passes] = NO_ENTRIES,
    ) -> Taint:
        """This checker with more entries. The functions that they name are opaque."""
        return Taint(
            self.name,
            self.rules,
            sources=self.sources.plus(sources),
            sinks=self.sinks.plus(sinks),
            sanitisers=self.sanitisers.plus(sanitisers),
            propagators=self.propagators.plus(propagators),
            opaque=self.opaque | names_in(sources, sinks, sanitisers, propagators),
        )

    def follows(self, q: Query, callee: ir.Function) -> bool:
        return super().follows(q, callee) and callee.name not in self.opaque

    def lasts(self, q: Query, fact: Path, function: ir.Function) -> bool:
        if not isinstance(fact.root, ir.GlobalVariable) or function.name == "main":
            return False
        return function in (q.require(users_of, fact.root) or ())

    def start(self, q: Query, function: ir.Function) -> Iterator[Then]:
        for strings in function.arguments[1:] if function.name == "main" else ():
            yield Then(Path(strings, (ONWARDS, ONWARDS)), "main is given outside input")

    def seeds(
        self, q: Query, instruction: ir.Instruction, callee: ir.Function | None
    ) -> Iterator[Then]:
        for data in self.sources[callee]:
            yield from _written(q, instruction, data, f"{library_name(callee)} gives outside input")

    def flow(
        self, q: Query, instruction: ir.Instruction, callee: ir.Function | None, fact: Path
    ) -> Iterator[Path | Report | Then]:
        paths, name = Paths(q, instruction.function), library_name(callee)
        if _is_narrowed(paths, instruction):
            yield fact
            return
        clean = list(_terminated(paths, instruction))
        if isinstance(instruction, ir.Call):
            for sink in self.sinks[callee]:
                if is_among(fact, sink.data, paths, instruction):
                    yield Report(self.name, f"outside input reaches {sink.role} of {name}")
            for each in self.propagators[callee]:
                if each.applies(paths, instruction, fact):
                    yield from _written(q, instruction, each.target, f"{name} passes it on")
            exact = Paths(q, instruction.function, is_exact=True)
            clean += (p for data in self.sanitisers[callee] for p in data.paths(exact, instruction))
        for result in super().flow(q, instruction, callee, fact):
            if isinstance(result, Path):  # what is copied has a note, and is not cleaned
                yield from _without(paths, result, clean, instruction)
            else:
                yield result

    def branch(self, q: Query, edge: Edge, fact: Path) -> Iterator[Path | Report | Then]:
        """A number that is tested against an upper bound counts as checked."""
        paths = Paths(q, edge.source.function)
        bounded = Paths(q, edge.source.function, is_exact=True).bounded_on(edge)
        # A test of one byte says nothing of the text that it is in.
        checked = [p for p in bounded if not p.spans or p.spans[-1].piece > 1]
        for part in _without(paths, fact, checked, edge.source):
            yield from super().branch(q, edge, part)


def _written(q: Query, call: ir.Instruction, data: Data, note: str) -> Iterator[Then]:
    assert isinstance(call, ir.Call)
    paths = Paths(q, call.function)
    return (Then(each, note) for each in paths.aliases(data.paths(paths, call), call))


def _without(paths: Paths, fact: Path, clean: list[Path], at: ir.Instruction) -> list[Path]:
    left = [fact] * (fact not in clean)
    for each in clean:
        if each.spans and not each.spans[-1].stride:
            left = paths.overwritten(left, each, at)
    return left


def _may_be_null(paths: Paths, pointer: ir.Value | None) -> bool:
    value = pointer and paths.value(pointer)
    arms = value.operands if isinstance(value, ir.Phi | ir.Select) else [value]
    return any(each and isinstance(paths.value(each), ir.ConstantNull) for each in arms)


def _is_narrowed(paths: Paths, each: ir.Instruction) -> bool:
    """A mask or a remainder bounds a number, as a test does."""
    return each.opcode in _NARROWING and isinstance(paths.value(each.operands[1]), ir.ConstantInt)


def _terminated(paths: Paths, each: ir.Instruction) -> Iterator[Path]:
    """The rest of an array of characters, if the instruction ends the string before it."""
    match each:
        case ir.Store(ir.ConstantInt(ir.IntType(bits=8), 0), pointer):
            place = paths.place(pointer)
            if place.is_array and not place.stride:
                yield Path(place.base, (Span(place.start, place.start + place.room),))
