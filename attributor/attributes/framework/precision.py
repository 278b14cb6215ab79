"""The quick precision: cheaper rules for the three attributes that tie a whole program together.

Liveness also reads `Program.precision`, to leave out the checkpoints that only deduction can close.
"""

from __future__ import annotations

from typing import Any

from attributor import ir
from attributor.attributes.contents.loaded_values import loaded_values
from attributor.attributes.control.call_targets import call_targets, resolved
from attributor.attributes.control.taken import taken
from attributor.engine import Attribute, Ordered, Query, attribute


@attribute(taken.lattice)
def any_successor(q: Query, terminator: ir.Instruction) -> None:
    q.give_up("the quick precision folds no branch", at=terminator)


@attribute(loaded_values.lattice)
def any_value(q: Query, load: ir.Load) -> None:
    q.give_up("the quick precision follows no value through memory", at=load)


@attribute(call_targets.lattice)
def named_target(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    callee = resolved(q, call.callee)
    if not isinstance(callee, ir.Function):
        q.give_up("the quick precision knows only direct callees", at=call)
    return Ordered([callee])


QUICK: dict[Attribute[Any, Any], Attribute[Any, Any]] = {
    taken: any_successor,
    loaded_values: any_value,
    call_targets: named_target,
}
