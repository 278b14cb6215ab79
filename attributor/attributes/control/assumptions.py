"""The `"llvm.assume"` strings that hold in a function or at a call."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.control import callers
from attributor.attributes.framework.declare import functions
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.stated import stated
from attributor.engine import Query, attribute

_NAME = '"llvm.assume"'
Assumptions = frozenset[str] | None


class _Assumptions:
    """Sets of strings that all hold. None, every string, is for code that never runs."""

    best = None
    worst: frozenset[str] = frozenset()

    def meet(self, a: Assumptions, b: Assumptions) -> Assumptions:
        return b if a is None else a if b is None else a & b

    def join(self, a: Assumptions, b: Assumptions) -> Assumptions:
        return None if a is None or b is None else a | b

    def part(self, name: str) -> Assumptions:
        return frozenset([name])

    def describe(self, value: Assumptions) -> str:
        return "all" if value is None else ", ".join(sorted(value)) or "none"


_ASSUMPTIONS = _Assumptions()


def _split(text: object) -> frozenset[str]:
    return frozenset(filter(None, text.split(","))) if isinstance(text, str) else frozenset()


def _stated(q: Query, position: ir.Function | ir.Call) -> Assumptions:
    own = _split(stated(q, position).get(_NAME))
    if isinstance(position, ir.Call) and isinstance(position.callee, ir.Function):
        return own | _split(stated(q, position.callee).get(_NAME))
    return own


def _write_back(edits: Edits, position: ir.Function | ir.Call, value: Assumptions) -> None:
    if value and value - _split(position.attributes.get(_NAME)):
        edits.add(position, _NAME, ",".join(sorted(value)))


@attribute(_ASSUMPTIONS, known=_stated, positions=functions, manifest=_write_back)
def assumptions(q: Query, position: ir.Function | ir.Call) -> Assumptions:
    """The assumptions that a function states, and those that hold at every call of it."""
    if isinstance(position, ir.Call):
        return q.get(assumptions, position.function)
    edges = callers.known_callers(q, position)
    if edges is None:
        q.give_up("not all of its callers are known", at=position)
    shared: Assumptions = None
    for edge in edges:
        q.at = call = edge.call
        here = _ASSUMPTIONS.join(
            _split(call.attributes.get(_NAME)), q.get(assumptions, call.function)
        )
        shared = _ASSUMPTIONS.meet(shared, here)
        if shared == _ASSUMPTIONS.worst:
            break
    return shared
