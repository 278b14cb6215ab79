"""Removing the parameters and results that nothing needs.

This extends the mark and sweep of `dead_instructions` across calls. An operand of a call is needed
only if the call and the parameter both are, and a returned value only if some call's result is. So
a value that is only handed down, handed up or passed round a recursion goes in one sweep.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from functools import partial

from attributor import ir
from attributor.attributes import Result
from attributor.rewrites.plan import Plan


class Handovers:
    """The values that pass between some functions, whose signatures may change, and their calls."""

    def __init__(self, functions: Iterable[ir.Function]) -> None:
        self._calls = {each: ir.direct_calls(each.uses) for each in functions}
        self._results: dict[ir.Value, Result] = {
            call: Result(function) for function, calls in self._calls.items() for call in calls
        }
        self._marked: set[Hashable] = set()

    def needed_outside(self, swept: Container[ir.Function]) -> list[Result]:
        """The results that are used in a function which the sweep does not look at."""
        calls = (call for calls in self._calls.values() for call in calls)
        return [self._results[each] for each in calls if each.function not in swept and each.uses]

    def kept_by(self, needed: Hashable) -> Sequence[Hashable]:
        """What becomes needed with an instruction, a parameter or a result. Ask once for each."""
        values = self._values_of(needed)
        if isinstance(needed, ir.Argument) and needed.has("returned"):
            return [*self._with_results(values), Result(needed.function)]
        return self._with_results(values)

    def _with_results(self, values: Sequence[ir.Value]) -> Sequence[Hashable]:
        if self._results.keys().isdisjoint(values):
            return values
        return [*values, *filter(None, map(self._results.get, values))]

    def _values_of(self, needed: Hashable) -> Sequence[ir.Value]:
        marked = self._marked
        if isinstance(needed, ir.Instruction):
            if needed in self._results:
                marked.add(needed)
                parameters = self._results[needed].function.arguments
                passed = [needed.operands[each.index] for each in parameters if each in marked]
                return [*passed, *needed.operands[len(parameters) :]]
            is_handed_up = isinstance(needed, ir.Return) and needed.function in self._calls
            return () if is_handed_up else needed.operands
        if isinstance(needed, ir.Argument) and needed.function in self._calls:
            marked.add(needed)
            calls = self._calls[needed.function]
            return [each.operands[needed.index] for each in calls if each in marked]
        if isinstance(needed, Result) and needed.function in self._calls:
            ends = (block.terminator for block in needed.function.blocks)
            return [end.operands[0] for end in ends if isinstance(end, ir.Return)]
        return ()

    def cut_unneeded(self, needed: Container[Hashable]) -> None:
        """Leave the parameters and results that are not needed without uses.

        What still uses them hands them to one another. `remove_dead_parameters` must follow.
        """
        for function, calls in self._calls.items():
            dead: list[ir.Value] = [each for each in function.arguments if each not in needed]
            for each in dead if Result(function) in needed else [*dead, *calls]:
                if each.uses:
                    each.replace_uses(ir.Poison(each.type))


def remove_dead_parameters(plan: Plan) -> None:
    """Plan this after the edits that know an operand of a call by its number."""
    plan.edits.later(partial(_remove_unused, plan, plan.with_changeable_signature))


def _remove_unused(plan: Plan, functions: list[ir.Function]) -> None:
    for function in functions:
        if dead := [each for each in function.arguments if not each.uses]:
            _remove_parameters(plan, function, dead)
        if _has_unused_result(function):
            plan.remark("DeadResult", function, "removed the result, which no caller uses")
            function.remove_result()


def _has_unused_result(function: ir.Function) -> bool:
    """The code generator uses a `returned` one, to spare the caller from saving the operand."""
    if isinstance(function.return_type, ir.VoidType):
        return False
    is_used = any(call.uses for call in ir.direct_calls(function.uses))
    return not (is_used or any(each.has("returned") for each in function.arguments))


def _remove_parameters(plan: Plan, function: ir.Function, dead: list[ir.Argument]) -> None:
    for each in dead:
        plan.remark("DeadParameter", each, f"removed the unused parameter {each.reference}")
    if any(isinstance(each.type, ir.PointerType) and not each.has("readnone") for each in dead):
        # What was written of the callers still allows for an access through the pointer.
        plan.reshaped.update(call.function for call in ir.direct_calls(function.uses))
    function.remove_parameters(dead)
