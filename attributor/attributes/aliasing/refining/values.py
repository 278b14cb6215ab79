"""`refined_points_to`: the targets of a pointer in one calling context.

The rule follows the same flows as `points_to`, but an argument comes only from the calls of its
context, and a load reads only what `history.py` finds at that moment.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing import points_to as coarse
from attributor.attributes.aliasing import terms
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.points_to import Callees
from attributor.attributes.aliasing.refining import contexts, history
from attributor.attributes.aliasing.refining.contexts import Context
from attributor.attributes.aliasing.refining.sets import REFINED, gathered
from attributor.attributes.aliasing.refining.survey import is_surveyed
from attributor.attributes.aliasing.targets import NOWHERE, OUTSIDE, Targets, moved
from attributor.attributes.aliasing.terms import Holder, Member, Path, Term
from attributor.attributes.framework.positions import Result, describe
from attributor.engine import Query, attribute


class InContext(NamedTuple):
    holder: Holder
    context: Context

    def __str__(self) -> str:
        return describe(self.holder) + contexts.describe_context(self.context)


@attribute(REFINED)
def refined_points_to(q: Query, position: InContext) -> Targets | None:
    """What a pointer may point to while its function runs in a context."""
    q.require(is_surveyed, q.program.module)
    return gathered(_inflows(q, *position))


def evaluate(q: Query, term: Term, context: Context) -> Targets:
    """The refined targets of a term. Gives up if they are too many."""
    if term.base is None:
        return term.fixed
    targets: Targets | None = q.require(refined_points_to, InContext(term.base, context))
    return moved(targets or NOWHERE, term.offsets)


def targets_in(q: Query, value: ir.Value, context: Context, path: Path = ()) -> Targets:
    return evaluate(q, terms.term(q, value, path), context)


def callees_in(q: Query, call: ir.Call, context: Context) -> Callees:
    """Those of a call's callees that it may have in a context."""
    functions, rest = everywhere = coarse.callees_of(q, call)
    if isinstance(call.callee, ir.Constant | ir.InlineAsm):
        return everywhere
    here = coarse.callees_among(q, targets_in(q, call.callee, context))
    if here.rest is not Privacy.PRIVATE:
        return everywhere
    # A function that `points_to` has only as unknown code stays that.
    known = [each for each in here.functions if each in functions]
    return Callees(known, Privacy.PRIVATE if len(known) == len(here.functions) else rest)


def _inflows(q: Query, holder: Holder, context: Context) -> Iterable[Targets]:
    anywhere = coarse.targets_at(q, holder)
    if not anywhere:
        return ()
    value, path = holder if isinstance(holder, Member) else (holder, ())
    if (copies := coarse.copied(q, (value, path))) is not None:
        return (moved(evaluate(q, term, context), by) for term, _, _, by in copies)
    if isinstance(value, ir.Argument):
        if (entries := contexts.entries(q, value.function, context)) is not None:
            return (
                targets_in(q, call.operands[value.index], outer, path) for call, outer in entries
            )
    elif isinstance(value, ir.Call):
        return _returned(q, value, path, context)
    elif isinstance(value, ir.Load) and not value.volatile and value.ordering is None:
        return history.loaded(q, value, path, context)
    return [anywhere]


def _returned(q: Query, call: ir.Call, path: Path, context: Context) -> Iterator[Targets]:
    functions, rest = callees_in(q, call, context)
    if rest is not Privacy.PRIVATE:
        yield OUTSIDE
    for function in functions:
        if (inner := contexts.entered(q, call, function, context)) is None:
            inflows = coarse.returned_by(
                q, call, function, path, partial(targets_in, context=context)
            )
            yield from (each.targets for each in inflows)
            continue
        result = terms.holder(Result(function), path)
        wrapped = coarse.wrapped_sites(q, function, coarse.targets_at(q, result))
        for found, where in evaluate(q, Term(result), inner).items():
            yield {call if found in wrapped else found: where}
