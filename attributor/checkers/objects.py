"""One object that a typestate machine follows, under all the names that it is known to have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.dataflow.llvm import WHOLE, Path, Paths
from attributor.engine import EMPTY, Ordered
from attributor.portable import Edge

_MAX_HOLDERS = 2


class Tracked(NamedTuple):
    """An object in a state. Each of its `paths` is sure to name it.

    owner        the call that gave it to this function, while no step from its state is wrong.
                 It is then followed only for its names, and to see whether it is lost.
    is_borrowed  whether a caller passed it in. That caller is then its `owner`.
    is_reported  whether a wrong use was reported already.
    """

    state: str
    paths: frozenset[Path]
    owner: object = None
    is_borrowed: bool = False
    is_reported: bool = False

    def __str__(self) -> str:
        return f"{' = '.join(map(str, self.paths)) or 'an object'} {self.state}"

    def named(self, paths: Iterable[Path], has_escaped: bool = False) -> Tracked:
        """With other paths. One that has an owner is given up when it escapes or spreads far."""
        named = Ordered(paths)
        if self.owner and (has_escaped or _holders(named) > _MAX_HOLDERS):
            return Tracked(self.state, EMPTY, None, self.is_borrowed)
        return self._replace(paths=named)

    def arisen(self, paths: Paths, names: Sequence[Path], has_escaped: bool = False) -> Tracked:
        """With its first paths in a function. One that nobody owns may be older than the call."""
        return self.named([*names, *paths.on_entry(() if self.owner else names)], has_escaped)

    def after(self, paths: Paths, instruction: ir.Instruction) -> Tracked:
        renamed = [paths.after(instruction, each) for each in self.paths]
        kept = [path for each in renamed for path in each.kept]
        gained = [path for each in renamed for path in each.gained]
        if gained and not self.owner and not paths.writes_only_locals(instruction):
            # Following its holders into other structures would reach all of a linked heap.
            gained = [each for each in gained if len(each.spans) <= 2]
        return self.overwritten([*kept, *gained], any(each.is_lost for each in renamed))

    def overwritten(self, left: Sequence[Path], is_lost: bool = False) -> Tracked:
        """With fewer paths, after a write. It may have cut off only the way to what holds it."""
        gone = self.paths.difference(left)
        is_cut_off = all(len(each.spans) > 2 for each in gone) and _lose_a_holder(gone, left)
        return self.named(left, is_lost or is_cut_off)

    def handed_over(self, paths: Paths, instruction: ir.Instruction) -> Tracked:
        """Unknown code may keep the object, and may overwrite the memory that it is given."""
        given = {paths.place(each).base for each in instruction.operands}
        left = [each for each in self.paths if each.root not in given or _is_handle(each)]
        return self.named(left, any(each.root in given for each in self.paths))

    def along(self, paths: Paths, edge: Edge) -> Tracked:
        renamed = [paths.along(edge, each) for each in self.paths]
        left = [path for each in renamed for path in (*each.kept, *each.gained)]
        is_lost = any(each.is_lost for each in renamed)
        return self.named(left, is_lost or _lose_a_holder(self.paths.difference(left), left))

    def into(self, paths: Paths, call: ir.Call, callee: ir.Function) -> Tracked | None:
        renamed = [paths.into(call, callee, each) for each in self.paths]
        passed = Ordered(path for each in renamed for path in each.gained)
        if not passed and not any(each.is_lost for each in renamed):
            return None
        return Tracked(self.state, passed, self.owner and "the caller", True, self.is_reported)

    def out_of(
        self, paths: Paths, call: ir.Call, callee: ir.Function, before: Tracked | None
    ) -> Tracked:
        """The caller's view of this object at an exit of its callee."""
        mapped = [paths.out_of(call, callee, each) for each in self.paths]
        returned = paths.aliases(filter(None, mapped), call)
        has_escaped = None in mapped or not (self.owner or self.paths)
        if before is None:
            return self._replace(owner=self.owner and call).arisen(paths, returned, has_escaped)
        kept, gone = [], set()
        for path in before.paths:
            passed = paths.into(call, callee, path)
            has_escaped |= passed.is_lost
            if (passed.kept and not passed.is_lost) or _is_handle(path):
                kept.append(path)
            elif path not in returned:
                gone.add(path)
        # Another name for a cell that the callee overwrote is gone too.
        if gone:
            kept = [p for p in kept if _is_handle(p) or gone.isdisjoint(paths.aliases([p], call))]
        owner = before.owner if self.owner or self.state == before.state else None
        outer = before._replace(state=self.state, owner=owner, is_reported=self.is_reported)
        return outer.named([*kept, *returned], has_escaped)


def _is_handle(path: Path) -> bool:
    """Whether a path is a value that stands for the object, and goes through no memory."""
    return path.spans in ((), (WHOLE,))


def _lose_a_holder(gone: Iterable[Path], left: Sequence[Path]) -> bool:
    """Whether a cell that holds the object, and that outlives the function, loses its last name."""
    named = {each.spans[-2:] for each in left if _is_in_heap(each)}
    return any(_is_in_heap(each) and each.spans[-2:] not in named for each in gone)


def _holders(paths: Iterable[Path]) -> int:
    return len({each.spans[-2] for each in paths if _is_in_heap(each)})


def _is_in_heap(path: Path) -> bool:
    root = path.root
    is_local = isinstance(root, ir.Alloca) or isinstance(getattr(root, "type", None), ir.StructType)
    return len(path.spans) > 1 + is_local
