"""Private copies of the functions that kernels call, so that all their callers are known."""

from __future__ import annotations

from functools import partial

from attributor.ir import Call, Function
from openmp_opt._bodies import can_be_copied
from openmp_opt._kernels import kernel_functions
from openmp_opt._round import Round
from openmp_opt._runtime import is_runtime

_EQUIVALENT = ("weak_odr", "linkonce_odr", "available_externally")  # whichever body is chosen


def internalize_callees(round: Round) -> None:
    program = round.q.program
    kernels = kernel_functions(program)
    reached, seen = list(kernels), set(kernels)
    copied: list[Function] = []
    for function in reached:
        if not program.may_change(function):
            continue
        for call in function.instructions():
            for operand in call.operands if isinstance(call, Call) else ():
                if not isinstance(operand, Function) or operand in seen or operand.is_declaration:
                    continue
                if is_runtime(operand) or not (operand.is_local or operand is call.operands[-1]):
                    continue
                seen.add(operand)
                if not program.is_final(operand) and operand.linkage not in _EQUIVALENT:
                    message = "the linker may replace the function, so its body is not used"
                    round.remark("analysis", 140, operand, message)
                elif operand.is_local or can_be_copied(round.q, operand):
                    reached.append(operand)
                    copied += [operand] * (not operand.is_local)
    callers = [each for each in reached if program.may_change(each)]
    round.later(partial(_rewrite, callers, copied))


def _rewrite(callers: list[Function], copied: list[Function]) -> None:
    copies = {function: function.clone(f"{function.name}.internalized") for function in copied}
    for copy in copies.values():
        copy.linkage = "private"
    for caller in callers if copies else ():
        for call in copies.get(caller, caller).instructions():
            if (
                isinstance(call, Call)
                and isinstance(call.callee, Function)
                and call.callee in copies
            ):
                call.set_operand(-1, copies[call.callee])
