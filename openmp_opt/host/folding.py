"""Answering the getter of a control variable from what was set or read before."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from attributor import ir
from attributor.attributes import precedes
from attributor.engine import Query
from openmp_opt.host.calls import plain_call, replace_calls
from openmp_opt.host.control_variables import sources_of
from openmp_opt.host.runtime import THREADS, Role, calls_with, role_of, variable_of
from openmp_opt.rewrites.plan import Plan


def fold_getters(plan: Plan) -> None:
    answered: dict[ir.Value, list[ir.Call]] = defaultdict(list)
    for getter in calls_with(plan.module, Role.GET):
        if plan.q.program.may_change(getter.function) and (source := _source(plan.q, getter)):
            answered[source].append(getter)
            what = {Role.GET: "an earlier one", Role.SET: "the value that was set"}
            answer = what[role] if (role := role_of(source)) else source.reference
            message = f"replaced the call of {getter.callee.name} by {answer}"
            plan.remark(170 if role is Role.GET else 180, getter, message)
    for source, getters in answered.items():
        plan.edits.later(partial(_answer, getters, source))


def _source(q: Query, getter: ir.Call) -> ir.Value | None:
    """A constant, or else the first call that tells the answer, which so is not replaced itself."""
    first: ir.Call | None = None
    for source in sources_of(q, variable_of(getter), getter):
        if isinstance(source, ir.ConstantInt) and source.type is getter.type:
            return source
        # A fact may rest on an edge being dead, which does not make a value available.
        if isinstance(source, ir.Call) and precedes(q, source, first or getter):
            given = source.arguments[0] if role_of(source) is Role.SET else source
            first = source if given.type is getter.type else first
    return first


def _answer(getters: list[ir.Call], source: ir.Value) -> None:
    if isinstance(source, ir.Call):
        source = _value_kept(source) if role_of(source) is Role.SET else plain_call(source)
    replace_calls(getters, source)


def _value_kept(setter: ir.Call) -> ir.Value:
    """Compute what the runtime makes of a thread count or a flag."""
    (given,) = setter.arguments
    zero, one = (ir.ConstantInt(given.type, each) for each in (0, 1))
    is_count = variable_of(setter) == THREADS
    test = ir.ICmp("sgt" if is_count else "ne", given, zero)
    kept = ir.Select(test, given, one) if is_count else ir.Select(test, one, zero)
    for each in (test, kept):
        setter.block.insert(each, setter)
    return kept
