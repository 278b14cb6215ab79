"""`taken`: the successors that a terminator can go to."""

from __future__ import annotations

from attributor import ir, portable
from attributor.attributes.control import call_targets, liveness
from attributor.attributes.framework.sets import Choices
from attributor.attributes.value import constants, ranges
from attributor.engine import EMPTY, Ordered, Query, attribute

_ASYNCHRONOUS_PERSONALITIES = ("__C_specific_handler", "_except_handler3", "_except_handler4")


@attribute(Choices[ir.Block]())
def taken(q: Query, terminator: ir.Instruction) -> frozenset[ir.Block] | None:
    """The successors that a terminator can go to once it is reached."""
    match terminator:
        case ir.Invoke():
            ways = []
            if not call_targets.holds_of_call(q, liveness.noreturn, terminator):
                ways.append(terminator.normal)
            if _may_land(q, terminator):
                ways.append(terminator.unwind)
            return None if len(ways) == 2 else Ordered(ways)
        case ir.Branch() if terminator.condition is not None:
            truths = constants.if_integers(constants.defined_constants(q, terminator.condition))
            if truths is not None:
                return Ordered(terminator.successors[value.is_zero] for value in truths)
        case ir.Switch():
            return _cases_taken(q, terminator)
        case ir.IndirectBr():
            values = constants.defined_constants(q, terminator.address)
            if values is not None and all(isinstance(value, ir.BlockAddress) for value in values):
                blocks = [value.block for value in values if isinstance(value, ir.BlockAddress)]
                return Ordered(block for block in blocks if block in terminator.successors)
    return None


def _cases_taken(q: Query, switch: ir.Switch) -> frozenset[ir.Block] | None:
    numbers = constants.if_integers(constants.defined_constants(q, switch.condition))
    bounds = ranges.range_at(q, switch.condition, switch)
    if bounds is None:
        return EMPTY
    cases = {case: to for case, to in switch.cases if bounds.contains(case)}
    if numbers is not None:
        return Ordered(cases.get(n, switch.default) for n in numbers if bounds.contains(n))
    return None if len(cases) == len(switch.cases) else Ordered([switch.default, *cases.values()])


def _may_land(q: Query, invoke: ir.Invoke) -> bool:
    """Whether an invoke can go to its unwind block. Some personalities catch hardware faults."""
    personality = invoke.function.personality
    if personality is not None and personality.name in _ASYNCHRONOUS_PERSONALITIES:
        return True
    if q.program.module.flag("eh-asynch") is not None:
        return True
    return not call_targets.holds_of_call(q, portable.nounwind, invoke)
