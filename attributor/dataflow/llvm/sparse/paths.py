"""Access paths, and how instructions, edges and calls rename them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple, cast

from attributor import ir
from attributor.dataflow.llvm.sparse.callbacks import broker_of, passed_operands
from attributor.dataflow.llvm.sparse.calls import known_callbacks, known_callees, users_of
from attributor.dataflow.llvm.sparse.numbers import NONZERO, ZERO
from attributor.dataflow.llvm.sparse.places import Move
from attributor.dataflow.llvm.sparse.pointees import sole_pointees
from attributor.dataflow.llvm.sparse.spans import ONWARDS, WHOLE, Place, Span
from attributor.dataflow.llvm.sparse.terms import OnEntry, Operation, bounded_parts
from attributor.dataflow.llvm.sparse.view import RESULT, view
from attributor.dataflow.llvm.sparse.writes import is_shared
from attributor.engine import Query
from attributor.portable import Edge

_MAX_SPANS = 4
_MAX_ALIASES = 24
_VARIABLES = (ir.Alloca, ir.GlobalVariable)


class Path(NamedTuple):
    """A value, or bytes that are reached from it.

    With no `spans` it is the value `root`. With one it is those bytes behind the pointer `root`.
    Each further span is behind the pointer that the bytes before it hold.
    """

    root: ir.Value
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return self.root.reference + "".join(map(str, self.spans))


class Renamed(NamedTuple):
    """What becomes of a path: what is `kept` of it, and the paths that now name the same thing.

    With `is_lost` the thing also got a name that no path can spell.
    """

    kept: Sequence[Path]
    gained: Sequence[Path] = ()
    is_lost: bool = False


class Paths:
    """The access paths of one function.

    With `is_exact` a path names one thing for certain, so none goes through a variable index.
    """

    def __init__(self, q: Query, function: ir.Function, *, is_exact: bool = False) -> None:
        self._q, self._view, self._is_exact = q, view(q, function), is_exact
        self._memory, self._function = self._view.memory, function
        self.pointer_size = self._memory.raw.pointer_size

    def value(self, value: ir.Value) -> ir.Value:
        """The first value that this one is a copy of. Only such values are roots."""
        return self._memory.value(value)

    def place(self, pointer: ir.Value) -> Place:
        return self._memory.place(pointer)

    def room(self, pointer: ir.Value) -> float:
        """The bytes from a pointer to the end of its array or field, or infinity."""
        place = self.place(pointer)
        if place.room == inf and isinstance(place.base, ir.GlobalVariable) and not place.stride:
            return self._memory.raw.array_room(place.base.value_type, place.start)
        return place.room

    def behind(self, value: ir.Value, *spans: Span) -> Path | None:
        """The path for these spans behind a value."""
        return self._absolute(self.place(value), spans)

    def seen_from(self, value: ir.Value, path: Path) -> tuple[Span, ...] | None:
        """The spans that lead from a value to what a path names, if any do."""
        return self._relative(self.place(value), path)

    def is_examined(self, result: ir.Value) -> bool:
        """Whether a value is compared, returned or merged, so that a branch may depend on it."""
        users = self._view.users.get(result, ())
        is_tested = any(isinstance(each, ir.ICmp | ir.Switch) for each in users)
        return is_tested or result in self._view.assigned_from

    def touching(self, root: ir.Value) -> Iterable[ir.Instruction]:
        """The instructions that may use or change a path from this root."""
        users, calls = self._view.users.get(root, ()), self._view.calls
        if isinstance(root, ir.Function):
            return [each for each in calls if each.callee is root]
        if not isinstance(root, ir.GlobalVariable):
            return users
        reaching = self._q.require(users_of, root) or frozenset()
        return (*users, *(each for each in calls if not reaching.isdisjoint(self._run_by(each))))

    def _run_by(self, call: ir.Call) -> Sequence[ir.Function]:
        return known_callbacks(self._q, call) or known_callees(self._q, call)

    def rules_out(self, edge: Edge, root: ir.Value) -> bool:
        """Whether an edge is taken only if a pointer is null, to a variable or to a small buffer.

        A small buffer is an array in another object, which a container uses until it allocates.
        """
        own = self._view.terms.of(root)
        for term, among in self._view.implied(edge):
            if term == own and among == ZERO:
                return True
            if isinstance(term, Operation) and term.opcode == "eq" and among == NONZERO:
                other = term.left if term.right == own else term.right if term.left == own else None
                if isinstance(other, ir.Value) and not isinstance(root, _VARIABLES):
                    place = self.place(other)
                    is_small_buffer = place.is_array and place.base is not root
                    if is_small_buffer or isinstance(place.base, _VARIABLES):
                        return True
        return False

    def bounded_on(self, edge: Edge) -> list[Path]:
        """The numbers that an edge shows to have an upper bound, and the bytes that hold them."""
        bounded = [
            each
            for implied in self._view.implied(edge)
            for each in bounded_parts(*implied, self._view.is_counter)
        ]
        roots = [root for term in bounded for root in self._view.terms.values_of(term)]
        return self.aliases(map(Path, roots), edge.source)

    def aliases(self, paths: Iterable[Path], at: ir.Instruction) -> list[Path]:
        """The paths that an instruction has written, and those that name the same after it."""
        given = list(paths)
        arms = [] if self._is_exact else [arm for each in given for arm in self._arms(each)]
        return self._same((*given, *arms), at)

    def on_entry(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Names for blocks by the cells that held them at the start, whatever those hold now.

        A caller that loaded such a cell still has the pointer.
        """
        for root, spans in paths:
            if spans == (WHOLE,) and isinstance(term := self._view.terms.of(root), OnEntry):
                yield Path(cast("ir.Value", term), spans)

    def _arms(self, path: Path) -> Iterator[Path]:
        """A write through a pointer that is one of several may go to any of them."""
        root = path.root
        for arm in root.operands if isinstance(root, ir.Phi | ir.Select) and path.spans else ():
            if isinstance(arm.type, ir.PointerType) and self.place(arm).base is not root:
                yield from filter(None, [self.behind(arm, *path.spans)])

    def _same(self, paths: Iterable[Path], at: ir.Instruction) -> list[Path]:
        valid, found = self._memory.links_after(at), dict.fromkeys(paths)
        pending = list(found)
        for path in pending:
            for other in self._linked(path, valid):
                if other and other not in found and len(found) < _MAX_ALIASES:
                    found[other] = None
                    pending.append(other)
        return pending

    def _linked(self, path: Path, valid: int) -> Iterator[Path | None]:
        if isinstance(path.root, ir.GlobalVariable) and path.spans:
            yield from self._by_points_to(path)
        for link in self._memory.by_value.get(path.root, ()):
            if link.bit & valid:
                yield self._stored(link.value, link.cell, link.span, path)
        for link in self._memory.by_base.get(path.root, ()) if path.spans else ():
            if link.bit & valid and not link.cell.stride and link.span == path.spans[0]:
                yield self.behind(link.value, *path.spans[1:])

    def _by_points_to(self, path: Path) -> Iterator[Path | None]:
        cell = Span(0, self.pointer_size)
        for pointer, target, offset in self._q.require(sole_pointees, self._q.program.module) or ():
            if path.root is pointer and path.spans[0] == cell and len(path.spans) > 1:
                yield self._absolute(Place(target, offset), path.spans[1:])
            elif spans := self._relative(Place(target, offset), path):
                yield Path(pointer, (cell, *spans)) if len(spans) < _MAX_SPANS else None

    def after(self, instruction: ir.Instruction, path: Path) -> Renamed:
        """Past an instruction. Of a call, this knows only `memcpy`, `memmove` and `memset`."""
        kept = [path]
        made: list[Path | None] = []
        for move in self._memory.moves.get(instruction, ()):
            made += self._moved(move, path)
            if move.target and not move.target.stride and move.size != inf:
                cell = Path(move.target.base, (move.target.cover(move.size),))
                kept = self.overwritten(kept, cell, instruction)
        if isinstance(instruction, ir.Select):
            for arm in (instruction.if_true, instruction.if_false):
                if (spans := self.seen_from(arm, path)) is not None:
                    made.append(Path(instruction, spans))
        gained = [each for each in made if each]
        if gained and not isinstance(instruction, ir.Load):
            gained = self.aliases(gained, instruction)
        return Renamed(kept, gained, None in made)

    def _moved(self, move: Move, path: Path) -> Iterator[Path | None]:
        size, target, source, value = move
        if target and value and self.place(value).base is path.root:
            if self._is_exact or self.seen_from(value, path) is not None:
                yield self._stored(value, target, target.cover(size), path)
        if not (source and source.base is path.root and path.spans) or path.spans[0] == WHOLE:
            return
        first, *rest = path.spans
        if not first.overlaps(source.cover(size)):
            return
        if self._is_exact and source.stride:
            yield None
        elif value and self.value(value) is not value:
            if self._is_exact:  # the load is a copy of a value, which should be a name already
                yield self.behind(value, *rest)
        elif value:
            if not rest or self.pointer_size <= size <= first.piece:
                yield Path(value, tuple(rest))
        elif target and (span := source._replace(room=size, is_array=True).from_base(first)):
            unbounded = target._replace(is_array=False)  # a copy may run over several fields
            yield self._absolute(target if size == inf else unbounded, (span, *rest))

    def overwritten(self, paths: Iterable[Path], cell: Path, at: ir.Instruction) -> list[Path]:
        """What is left of the paths when an instruction overwrites the bytes that `cell` names."""
        left = list(paths)
        for root, spans in self._same([cell], at):
            depth = len(spans) - 1
            if depth < len(cell.spans) - 1:
                continue  # the value that is there now
            left = [part for path in left for part in self._without(path, root, spans, depth)]
        return left

    def _without(self, path: Path, root: ir.Value, spans: Sequence[Span], depth: int) -> list[Path]:
        own = path.spans
        if path.root is not root or len(own) <= depth or own[:depth] != spans[:depth]:
            return [path]
        if own[depth] == WHOLE or not own[depth].overlaps(spans[depth]):
            return [path]
        if any(each.stride or each.piece > self.pointer_size for each in own[:depth]):
            return [path]  # only one element of an array is written
        parts = [] if self._is_exact else own[depth].without(spans[depth])
        if depth + 1 < len(own):
            parts = [each for each in parts if each.piece >= self.pointer_size]
        return [Path(root, (*own[:depth], part, *own[depth + 1 :])) for part in parts]

    def along(self, edge: Edge, path: Path) -> Renamed:
        """Along an edge. A path from a value that is no longer needed is not kept."""
        is_kept = self._view.outlives(path.root, edge) if edge.target else _is_callers(path.root)
        found = [
            (each.target, self._relative(each.place, path))
            for each in self._view.assignments(edge)
            if each.place.base is path.root and self._view.is_root(each.target)
        ]
        gained = [Path(root, spans) for root, spans in found if spans is not None]
        return Renamed([path] * is_kept, gained, len(gained) < len(found))

    def merged(self, path: Path) -> Iterator[Path | None]:
        """What `along` may gain on any edge. None stands for a name that no path spells."""
        for each in self._view.assigned_from.get(path.root, ()):
            if self._view.is_root(each.target):
                spans = self._relative(each.place, path)
                yield None if spans is None else Path(each.target, spans)

    def writes_only_locals(self, instruction: ir.Instruction) -> bool:
        """Whether all that a load, a store or a copy writes is in local variables."""
        targets = (each.target for each in self._memory.moves.get(instruction, ()))
        return all(isinstance(each.base, ir.Alloca) for each in targets if each)

    def into(self, call: ir.Call, callee: ir.Function, path: Path) -> Renamed:
        """Into a callee. The path is kept if the callee cannot change what it names."""
        gained, is_kept, is_lost = [], True, False
        if isinstance(path.root, ir.GlobalVariable):
            if callee in (self._q.require(users_of, path.root) or ()):
                gained, is_kept = [path], False
        for index, operand in enumerate(passed_operands(call)):
            place = self._operand(call, callee, operand)
            is_copy = "byval" in call.argument_attributes[operand]
            if place.base is not path.root or (is_copy and path.spans == (WHOLE,)):
                continue
            if (spans := self._relative(place, path)) is None:
                is_lost |= bool(place.stride and path.spans and path.spans[0].stop > place.start)
            elif index < len(callee.arguments):
                gained.append(Path(callee.arguments[index], spans))
                is_kept &= is_copy
            elif not self._is_exact:
                gained += [Path(each, (ONWARDS,)) for each in view(self._q, callee).va_lists]
        return Renamed([path] * is_kept, gained, is_lost)

    def out_of(self, call: ir.Call, callee: ir.Function, path: Path) -> Path | None:
        """The caller's path for one at an exit of its callee."""
        root: object = path.root
        if root is RESULT:
            return None if broker_of(call) else self.behind(call, *path.spans)
        if isinstance(root, OnEntry):
            return self._held_before(call, root, path)
        if not isinstance(root, ir.Argument):
            return path
        if root.index >= len(operands := passed_operands(call)):
            return None
        return self._absolute(self._operand(call, callee, operands[root.index]), path.spans)

    def _held_before(self, call: ir.Call, cell: OnEntry, path: Path) -> Path | None:
        if held := self._view.terms.given(self._q, call, cell):
            return self.behind(held, *path.spans)
        term = self._view.terms.passed(self._q, call, cell)
        return path._replace(root=cast("ir.Value", term)) if isinstance(term, OnEntry) else None

    def _operand(self, call: ir.Call, callee: ir.Function, index: int) -> Place:
        place = self.place(call.operands[index])
        if (broker := broker_of(call)) and broker.array and index == broker.array[0]:
            size = self.value(call.operands[broker.array[1]])
            stride = size.value if isinstance(size, ir.ConstantInt) else 1
            return place.plus(Place(place.base, 0, stride, choice=None))
        if copied := call.argument_attributes[index].get("byval"):
            return place._replace(room=self._memory.raw.size(copied), is_array=True)
        return place.blurred() if callee is self._function and place.room == inf else place

    def _stored(self, value: ir.Value, cell: Place, span: Span, path: Path) -> Path | None:
        spans = self.seen_from(value, path)
        if spans is None or len(spans) >= _MAX_SPANS or (self._is_exact and cell.stride):
            return None
        return Path(cell.base, (span, *spans)) if _is_root(cell.base) else None

    def _absolute(self, place: Place, spans: Sequence[Span]) -> Path | None:
        if not _is_root(place.base):
            return None
        if not spans:
            return Path(place.base)
        first = self._shifted(place, spans[0]) and place.to_base(spans[0])
        return Path(place.base, (first, *spans[1:])) if first else None

    def _relative(self, place: Place, path: Path) -> tuple[Span, ...] | None:
        if place.base is not path.root:
            return None
        if not path.spans:
            return ()
        first = self._shifted(place, path.spans[0]) and place.from_base(path.spans[0])
        return (first, *path.spans[1:]) if first else None

    def _shifted(self, place: Place, span: Span) -> bool:
        return not (self._is_exact and place.stride) or span == WHOLE


def _is_callers(root: object) -> bool:
    return is_shared(root) or isinstance(root, OnEntry)


def _is_root(value: ir.Value) -> bool:
    if isinstance(value, ir.GlobalVariable):
        return not value.is_constant
    return isinstance(value, ir.Argument | ir.Instruction)
