"""The rule that `call_graph="points-to"` gives to `call_targets`."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.aliasing import callees, cells, terms, vtables
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.points_to import callees_of, origin
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.control import call_targets
from attributor.engine import Input, Ordered, Query, Without, attribute

_TARGETS = call_targets.call_targets.lattice


@attribute(_TARGETS)
def points_to_targets(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    """The functions that the callee operand of a call may point to."""
    if isinstance(call.callee, ir.InlineAsm):
        q.give_up("it is inline assembly", at=call)
    stated = call_targets.listed_targets(call)
    if q.program.precision == "full":
        stated = _TARGETS.join(stated, call_targets.functions_in(q, call.callee))
    functions, rest = callees_of(q, call)
    because = origin(terms.term(q, call.callee))
    found: frozenset[ir.Function] | None = Ordered(functions)
    q.blame(found, "it calls that pointer", at=call, because=because)
    if rest is not Privacy.PRIVATE:
        if q.program.closed_world and not isinstance(call.callee, ir.GlobalValue):
            found = Ordered([*functions, *_escaped_targets(q, call)])
        else:
            part = (because[0], because[1], Without(UNKNOWN)) if because else None
            found = q.blame(None, "it may call unknown code", at=call, because=part)
    return _TARGETS.join(stated, found)


def _escaped_targets(q: Query, call: ir.Call) -> list[ir.Function]:
    """What a pointer to the unknown object may call, if the module is the whole program."""
    found: list[ir.Function] = []
    for function in _candidates(q, call):
        if q.get(cells.privacy, function) is not Privacy.PRIVATE:
            reason = "its pointer may be unknown, and so be any function that has escaped"
            because = (cells.privacy, function, Privacy.PRIVATE)
            found += q.blame(Ordered([function]), reason, at=call, because=because)
    stand_in = Ordered([q.program.library_code])
    return [*found, *q.blame(stand_in, "its pointer may come from a library", at=call)]


@Input
def _candidates(q: Query, call: ir.Call) -> list[ir.Function]:
    taken = (*call_targets.address_taken(q, q.program.module), *q.program.virtually_used)
    excluded = vtables.in_other_slots(q, call)
    return [each for each in taken if each not in excluded and callees.may_call(q, call, each)]
