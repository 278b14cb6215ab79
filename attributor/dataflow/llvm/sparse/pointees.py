"""The aliases that only `points_to` sees: global pointers that have one target in the whole run."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.attributes import targets_of, use_list
from attributor.engine import CappedSet, Ordered, Query, attribute


class Pointee(NamedTuple):
    """The global `pointer` is null, or holds `target + offset`."""

    pointer: ir.GlobalVariable
    target: ir.GlobalVariable
    offset: int


@attribute(CappedSet[Pointee]())
def sole_pointees(q: Query, module: ir.Module) -> frozenset[Pointee] | None:
    """It only guides the search for bugs, and reads `points_to` from outside of its cycle."""
    found = []
    for pointer in module.symbols:
        if isinstance(pointer, ir.GlobalVariable) and isinstance(
            pointer.value_type, ir.PointerType
        ):
            loads = [use.user for use in use_list(q, pointer) if isinstance(use.user, ir.Load)]
            targets = targets_of(q, loads[0]) if loads and not pointer.is_declaration else {}
            for target, where in targets.items() if len(targets) == 1 else ():
                is_exact = len(where.starts) == 1 and not where.stride
                if is_exact and isinstance(target, ir.GlobalVariable) and not target.is_constant:
                    found.append(Pointee(pointer, target, where.starts[0]))
    return Ordered(found)
