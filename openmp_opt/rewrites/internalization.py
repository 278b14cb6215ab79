"""Private copies of the functions that kernels call, so that all their callers are known."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from attributor import ir
from attributor.attributes import can_be_copied
from attributor.graphs import closure
from attributor.rewrites import call_local_copies
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import is_runtime
from openmp_opt.runtime.kernels import calls_in, kernel_functions

_REPLACEABLE = "the linker may replace the function, so its body is not used"


def internalize_callees(plan: Plan) -> None:
    q, kernels = plan.q, dict.fromkeys(kernel_functions(plan.q.program))

    def callees(function: ir.Function) -> Iterator[ir.Function]:
        """Those that are local, or of which a copy can be."""
        for call, _ in calls_in(q, function) if q.program.may_change(function) else ():
            for each in call.operands:
                if not isinstance(each, ir.Function) or each.is_declaration or is_runtime(each):
                    continue
                if each.is_local:
                    yield each
                elif each is call.callee and each not in kernels:
                    if not q.program.is_final_or_odr(each):
                        plan.remark(140, each, _REPLACEABLE)
                    elif can_be_copied(q, each):
                        yield each

    reached = list(filter(q.program.may_change, closure(kernels, callees)))
    if copied := [each for each in reached if not each.is_local and each not in kernels]:
        plan.edits.later(partial(_rewrite, reached, copied))


def _rewrite(callers: list[ir.Function], copied: list[ir.Function]) -> None:
    for copy in call_local_copies(callers, copied).values():
        copy.linkage = "private"
