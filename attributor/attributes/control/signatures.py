"""`changeable_signature`: nothing but the direct calls of a function depends on its type."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.declare import functions
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import is_kernel
from attributor.attributes.framework.stated import model
from attributor.attributes.framework.trust import trust
from attributor.engine import FLAG, Query, attribute

_OPENMP_RUNTIME = ("__kmpc_", "omp_")


@attribute(FLAG, positions=functions)
def changeable_signature(q: Query, function: ir.Function) -> bool:
    """A rewrite may add and remove parameters of the function, and remove its result."""
    if not function.is_local or is_kernel(function):
        q.give_up("it is visible outside the module", at=function)
    trust(q, function)
    if is_known_by_name(q, function):
        q.give_up("a call model or a later pass knows it by its name and type", at=function)
    calls = ir.direct_calls(use_list(q, function))
    if reason := function.why_signature_is_fixed():
        q.give_up(reason, at=function)
    for value in (function, *function.arguments, *calls):
        q.exclude_virtual_uses(value)
    for call in calls:
        if q.program.must_leave(call.function):
            q.give_up("a caller must be left as it is", at=call)
    return True


def is_known_by_name(q: Query, function: ir.Function) -> bool:
    """Whether what a call of the function means depends on its name, and not on its body alone."""
    return function.name.startswith(_OPENMP_RUNTIME) or model(q, function) is not None
