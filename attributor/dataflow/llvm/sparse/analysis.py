"""The two analyses of LLVM IR that a user's own start from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import pycxxfilt

from attributor import ir
from attributor.dataflow.llvm.sparse.calls import known_callbacks, known_callees, known_calls
from attributor.dataflow.llvm.sparse.conditions import BranchConditions
from attributor.dataflow.llvm.sparse.library import library_name
from attributor.dataflow.llvm.sparse.paths import Path, Paths
from attributor.dataflow.llvm.sparse.spans import ONWARDS
from attributor.dataflow.llvm.sparse.view import RESULT
from attributor.dataflow.sparse.analysis import SparseAnalysis
from attributor.dataflow.sparse.outcomes import Report, Then
from attributor.engine import Query
from attributor.portable import Edge

F = TypeVar("F", bound=Hashable)


class FactAnalysis(SparseAnalysis[F]):
    """A `SparseAnalysis` with guards, and with the callees that `points_to` names.

    It enters every body, even one that the linker may replace. A callback of the library is one
    more callee of that call, and stays an entry point.
    """

    conditions = BranchConditions()

    def follows(self, q: Query, callee: ir.Function) -> bool:
        return not callee.is_declaration and callee.linkage != "available_externally"

    def callees(self, q: Query, call: ir.Call) -> Sequence[ir.Function]:
        callbacks = (each for each in known_callbacks(q, call) if self.follows(q, each))
        return (*known_callees(q, call), *callbacks)

    def callers(self, q: Query, function: ir.Function) -> Sequence[ir.Call]:
        return [c for c in q.require(known_calls, function) or () if c.function is not function]

    def name_of(self, function: ir.Function) -> str:
        described = function.metadata.get("dbg")
        name = described and described.fields.get("name")
        return str(name or _demangled(library_name(function)) or function.reference)


class PathAnalysis(FactAnalysis[Path]):
    """Follows data: a fact is a `Path` to a value or to bytes that may hold some of it.

    The data goes through arithmetic, loads, stores, `memcpy` and calls. A store over it ends it.
    """

    def touches(self, q: Query, function: ir.Function, fact: Path) -> Iterable[ir.Instruction]:
        return Paths(q, function).touching(fact.root)

    def flow(
        self, q: Query, instruction: ir.Instruction, callee: ir.Function | None, fact: Path
    ) -> Iterator[Path | Report | Then]:
        kept, gained, _ = Paths(q, instruction.function).after(instruction, fact)
        yield from kept
        is_shown = isinstance(instruction, ir.Store | ir.Call)
        note = f"it is {'copied' if callee else 'stored'}" if is_shown else None
        yield from (Then(each, note) for each in gained if not _is_address(each))
        is_computed = isinstance(instruction, ir.BinaryOp | ir.UnaryOp | ir.Cast) or (
            callee and callee.is_intrinsic and isinstance(instruction.type, ir.IntType)
        )
        if is_computed and not fact.spans:
            yield Path(instruction)

    def branch(self, q: Query, edge: Edge, fact: Path) -> Iterable[Path | Report | Then]:
        kept, gained, _ = Paths(q, edge.source.function).along(edge, fact)
        return (*kept, *gained)

    def enter(self, q: Query, call: ir.Call, callee: ir.Function, fact: Path) -> Iterable[Path]:
        return Paths(q, call.function).into(call, callee, fact).gained

    def bypasses(self, q: Query, call: ir.Call, callee: ir.Function, fact: Path) -> bool:
        return bool(Paths(q, call.function).into(call, callee, fact).kept)

    def leave(
        self, q: Query, call: ir.Call, callee: ir.Function, before: Path | None, fact: Path
    ) -> Iterable[Path]:
        paths = Paths(q, call.function)
        if before and fact in paths.into(call, callee, before).gained:
            return [before]
        outer = paths.out_of(call, callee, fact)
        if outer is None or not (fact.spans or fact.root is RESULT):
            return []
        return paths.aliases([outer], call)


def _demangled(name: str) -> str:
    try:
        plain = pycxxfilt.demangle(name) if name.startswith("_Z") else None
    except ValueError:
        return name
    return plain or name


def _is_address(path: Path) -> bool:
    """A pointer that is made of the data does not point to any."""
    return not path.spans and isinstance(path.root.type, ir.PointerType)


def pointee(q: Query, call: ir.Call, pointer: ir.Value) -> list[Path]:
    """The paths, after a call, to the bytes from one of its pointers onwards."""
    paths = Paths(q, call.function)
    return paths.aliases(filter(None, [paths.behind(pointer, ONWARDS)]), call)


def points_at(q: Query, call: ir.Call, pointer: ir.Value, path: Path) -> bool:
    """Whether a path is to some of the bytes from an operand of a call onwards."""
    return len(Paths(q, call.function).seen_from(pointer, path) or ()) == 1
