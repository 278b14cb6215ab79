"""Which calls an object in a safe state need not enter.

Most functions that get a pointer only read and write the data behind it. One pass over the uses,
in no order and with no guards, shows that.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from attributor import ir
from attributor.dataflow.llvm import RESULT, Path, Paths
from attributor.engine import Attribute, CappedSet, Ordered, Query

if TYPE_CHECKING:
    from attributor.checkers.typestate import Typestate

_MAX_PATHS = 256


class Bystanders:
    """`returned` has what a function returns of a path, or None if it does more to it than that."""

    def __init__(self, machine: Typestate) -> None:
        self._machine = machine
        self.returned: Attribute[tuple[ir.Function, Path], frozenset[Path] | None] = Attribute(
            f"{machine.name}_only_returns", CappedSet(8), self._rule
        )

    def ignores(self, q: Query, function: ir.Function, path: Path) -> bool:
        """Whether a function neither keeps, moves nor releases the object at a path."""
        return q.get(self.returned, (function, path)) == frozenset()

    def _rule(self, q: Query, position: tuple[ir.Function, Path]) -> frozenset[Path] | None:
        function, first = position
        paths, found = Paths(q, function, is_exact=True), {first: None}
        pending = [first]
        for path in pending:
            made = list(paths.merged(path))
            for instruction in paths.touching(path.root):
                q.at = instruction
                made += self._made(q, paths, instruction, path)
            for each in made:
                if each is None or len(found) > _MAX_PATHS:
                    q.give_up("a name of it cannot be followed")
                if each not in found:
                    found[each] = None
                    pending += [each] * (each.root is not RESULT)
        return Ordered(each for each in found if each.root is RESULT)

    def _made(
        self, q: Query, paths: Paths, instruction: ir.Instruction, path: Path
    ) -> list[Path | None]:
        """The new names. None stands for one that no path spells."""
        machine, made = self._machine, []
        callees = machine.callees(q, instruction) if isinstance(instruction, ir.Call) else ()
        for callee in callees or (None,):
            if callee and isinstance(instruction, ir.Call) and machine.follows(q, callee):
                _, passed, is_lost = paths.into(instruction, callee, path)
                results = [
                    r for each in passed for r in q.require(self.returned, (callee, each)) or ()
                ]
                made += [paths.out_of(instruction, callee, each) for each in results]
            else:
                if machine.calls[callee] or machine.hides_operands(instruction, callee):
                    q.give_up("it is given to a function that may keep or release it")
                kept, gained, is_lost = paths.after(instruction, path)
                is_copied = gained and not paths.writes_only_locals(instruction)
                if is_copied or not (kept or isinstance(path.root, ir.Alloca)):
                    q.give_up("it is stored or overwritten")
                made += gained
            made += [None] * is_lost
        return made
