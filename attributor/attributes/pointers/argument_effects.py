"""`argument_effects`: a summary of what a callee does with a pointer that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from attributor import ir, portable
from attributor.attributes.control import call_targets
from attributor.attributes.effects import memory
from attributor.attributes.framework.call_edge import CallEdge
from attributor.attributes.framework.positions import CallArgument, written
from attributor.attributes.framework.semantics import intrinsic, is_copied
from attributor.attributes.framework.stated import model, stated, stated_of_value
from attributor.attributes.framework.trust import doubt
from attributor.attributes.pointers import pointer_info
from attributor.attributes.pointers.accesses import (
    ADDRESS,
    AT_START,
    CLAIMS,
    NO_ADDRESS,
    NO_FREE,
    NO_NULLNESS,
    NO_PROVENANCE,
    NO_READ,
    NO_READ_PROVENANCE,
    NO_WRITE,
    NOT_RETURNED,
    NOT_STORED,
    PROVENANCE,
    SPANS,
    SUMMARIES,
    Offsets,
    PointerInfo,
    Span,
    Spans,
    Summary,
    claiming,
    each_claim,
)
from attributor.engine import EMPTY, Input, Ordered, Query, attribute

COMPONENTS = {
    "address_is_null": NO_NULLNESS,
    "address": NO_ADDRESS,
    "read_provenance": NO_READ_PROVENANCE,
    "provenance": NO_PROVENANCE,
}
_USES = NO_READ | NO_WRITE | NO_FREE
_STATED = {
    "readnone": _USES,
    "readonly": NO_WRITE | NO_FREE,
    "writeonly": NO_READ,
    "nofree": NO_FREE,
}
_AMDGPU_CONSTANT_SPACES = (4, 6)
_ANYTHING = Summary.claiming(NOT_STORED)
_CLAIMING = frozenset([*_STATED, "captures", "returned"])
_PASSED_SPECIALLY = frozenset(["byval", "inalloca", "preallocated", "dead_on_return"])
_TELLING = _CLAIMING | _PASSED_SPECIALLY
_IMPLYING = ("nofree", "nounwind", "willreturn")


def stated_claims(q: Query, position: ir.Argument | CallArgument) -> int:
    attributes = stated_of_value(q, position)
    claims = NOT_STORED
    if attributes is ir.AttributeSet.EMPTY or _CLAIMING.isdisjoint(attributes):
        return claims
    for name in attributes:
        claims |= _STATED.get(name, 0)
    captured: ir.Captures = attributes.get("captures", ir.Captures.ALL)
    for name, bit in COMPONENTS.items():
        if name not in captured.other:
            claims |= bit
    return claims | (0 if captured.ret or "returned" in attributes else NOT_RETURNED)


def denies_reading(q: Query, passed: CallArgument, argument: ir.Argument) -> bool:
    """Whether a call is stated not to read what an operand points to.

    The callee may still load from it: it then gets what it has written itself, or poison.
    """
    return any(
        stated_claims(q, each) & NO_READ or "initializes" in written(each)
        for each in (passed, argument)
    ) or any(
        not memory.stated_effects(q, each).access("argmem") & ir.READ
        for each in (passed.call, argument.function)
    )


def _stated_summary(q: Query, position: ir.Argument | CallArgument) -> Summary:
    summary = Summary.claiming(stated_claims(q, position))
    if not summary.claims & NOT_RETURNED and "returned" in stated_of_value(q, position):
        return Summary(summary.claims, summary.reads, summary.writes, AT_START)
    return summary


def _implied_claims(q: Query, pointer: ir.Argument | CallArgument, wanted: int) -> int:
    """The claims about a pointer that follow from what the whole function or call does."""
    position = pointer.function if isinstance(pointer, ir.Argument) else pointer.call
    effects = q.get(memory.memory, position)
    claims = (NO_READ | NO_WRITE) & ~effects.access("argmem")
    if claims & NO_READ and _hides_reads(q, position, pointer):
        claims &= ~NO_READ
    writes = effects.access() & ir.WRITE
    if not writes or (wanted & NO_FREE and _frees_nothing(q, position)):
        claims |= NO_FREE
    result = position.return_type if isinstance(position, ir.Function) else position.type
    if isinstance(result, ir.VoidType):
        claims |= NOT_RETURNED
    if (
        wanted & (ADDRESS | PROVENANCE)
        and not writes
        and isinstance(result, ir.VoidType | ir.PointerType)
        and q.get(portable.nounwind, position)
    ):
        claims |= PROVENANCE
    if wanted & ADDRESS and _is_stated_to_return(q, position) and tells_nothing(q, position):
        claims |= ADDRESS
    return claims


def _is_stated_to_return(q: Query, position: ir.Function | ir.Call) -> bool:
    """`willreturn` is inductive, so it may not be deduced here: see `demanded`."""
    callee = call_targets.plain_callee(q, position) if isinstance(position, ir.Call) else None
    return any("willreturn" in stated(q, each) for each in (position, callee) if each)


def tells_nothing(q: Query, position: ir.Function | ir.Call) -> bool:
    """Whether all that a call can show of what it has seen is whether it comes back."""
    result = position.return_type if isinstance(position, ir.Function) else position.type
    return (
        isinstance(result, ir.VoidType)
        and not q.get(memory.memory, position).access() & ir.WRITE
        and q.get(portable.nounwind, position)
    )


def _hides_reads(
    q: Query, position: ir.Function | ir.Call, pointer: ir.Argument | CallArgument
) -> bool:
    """On AMDGPU, LLVM leaves reads of constant memory out of `memory(...)`.

    Any pointer can be cast to that memory, but no intrinsic does so.
    """
    if position.is_intrinsic if isinstance(position, ir.Function) else intrinsic(position):
        return False
    triple: str = q.program.module.triple
    is_constant = getattr(pointer.type, "address_space", 0) in _AMDGPU_CONSTANT_SPACES
    return triple.startswith("amdgcn") or (is_constant and not triple)


def _frees_nothing(q: Query, position: ir.Function | ir.Call) -> bool:
    if isinstance(position, ir.Call):
        return call_targets.holds_of_call(q, portable.nofree, position)
    return q.get(portable.nofree, position)


@attribute(SUMMARIES, known=_stated_summary)
def argument_effects(q: Query, argument: ir.Argument) -> Summary:
    """What the function does with a pointer argument, and with copies of it."""
    summary = _ANYTHING
    if reason := doubt(q, argument.function):
        q.blame(summary, reason, at=argument.function)
    elif not is_copied(argument) or argument.has("byval"):
        summary = _summarised(q, argument, q.get(pointer_info.pointer_info, argument))
    wanted = ~summary.claims & (_USES | ADDRESS | PROVENANCE)
    if not wanted:
        return summary
    return SUMMARIES.join(Summary.claiming(_implied_claims(q, argument, wanted)), summary)


def _summarised(q: Query, argument: ir.Argument, info: PointerInfo) -> Summary:
    claims = info.claims | NOT_STORED
    _blame_uses(q, argument, claims)
    if info.is_escaped:  # a copy may be used for anything, and returned
        kept = NO_WRITE | NO_FREE if claims & NO_PROVENANCE else 0
        if isinstance(argument.function.return_type, ir.VoidType):
            kept |= NOT_RETURNED
        claims &= ~(_USES | NOT_RETURNED) | kept
        because = (pointer_info.pointer_info, argument, claiming(PROVENANCE))
        return q.blame(Summary.claiming(claims), "a copy of it escapes", because=because)
    return _with_spans(claims, info, info.returned)


@attribute(SUMMARIES)
def copy_effects(q: Query, load: ir.Load) -> Summary:
    """What a function does with a pointer that it loads from a caller's stack slot."""
    info = q.require(pointer_info.pointer_info, load)
    claims = info.claims | NOT_STORED
    _blame_uses(q, load, claims)
    if info.is_returned:
        claims = claims & ~(ADDRESS | PROVENANCE) | NOT_RETURNED
        because = (pointer_info.pointer_info, load, claiming(NOT_RETURNED))
        kept = Summary.claiming(CLAIMS.best & ~(ADDRESS | PROVENANCE))
        q.blame(kept, "it goes to a caller, where it is not followed", because=because)
    return _with_spans(claims, info, EMPTY)


def _blame_uses(q: Query, pointer: ir.Argument | ir.Load, claims: int) -> None:
    info = pointer_info.pointer_info
    for bound, part in _lost_claims(claims):
        q.blame(bound, "its body uses the pointer", because=(info, pointer, part))


@cache
def _lost_claims(claims: int) -> Sequence[tuple[Summary, PointerInfo]]:
    """For each claim that is missing: the best summary without it, and the claim alone."""
    lost = each_claim(CLAIMS.best & ~claims)
    return [(Summary.claiming(CLAIMS.best & ~bit), claiming(bit)) for bit in lost]


def _with_spans(claims: int, info: PointerInfo, returned: Offsets) -> Summary:
    reads = EMPTY if claims & NO_READ else _spans(info, ir.READ)
    return Summary(claims, reads, EMPTY if claims & NO_WRITE else _spans(info, ir.WRITE), returned)


def _spans(info: PointerInfo, kind: int) -> Spans:
    if info.sites is None:
        return None
    found: Spans = EMPTY
    for (_, its_kind), spans in info.sites.items():
        if its_kind == kind and (found := SPANS.meet(found, spans)) is None:
            break
    return found


def at_call(q: Query, passed: CallArgument) -> tuple[Summary, ir.Argument | None]:
    """What a call does with one of its operands, and an argument of a callee to blame for it."""
    call, index = passed
    if formal := _receivers(q, call).get(index):
        return q.get(argument_effects, formal), formal
    if is_copied(passed):
        return _copying(q, call, passed), None
    summary, source = _of_edges(q, passed)
    if "dead_on_return" in written(passed):
        return _clobbering(summary), source
    if source is not None and not _PASSED_SPECIALLY.isdisjoint(source.attributes):
        return summary, None if is_copied(source) else source  # the callee's claims are of a copy
    summary = SUMMARIES.join(summary, _stated_summary(q, passed))
    if wanted := ~summary.claims & (_USES | ADDRESS | PROVENANCE):
        summary = SUMMARIES.join(Summary.claiming(_implied_claims(q, passed, wanted)), summary)
    return summary, source


@Input
def _receivers(q: Query, call: ir.Call) -> Mapping[int, ir.Argument]:
    """By operand, the arguments of a plain callee to whose effects the call adds nothing."""
    callee, own = call_targets.plain_callee(q, call), stated(q, call)
    if callee is None or "memory" in own:
        return {}
    if own and any(name in own and not callee.has(name) for name in _IMPLYING):
        return {}
    return {
        index: formal
        for index, formal in enumerate(callee.arguments)
        if isinstance(formal.type, ir.PointerType)
        and _TELLING.isdisjoint(stated_of_value(q, CallArgument(call, index)))
        and _PASSED_SPECIALLY.isdisjoint(formal.attributes)
    }


def _clobbering(summary: Summary) -> Summary:
    """With `dead_on_return`, it is as if the callee overwrote the memory."""
    return summary._replace(claims=summary.claims & ~NO_WRITE, writes=None)


def _copying(q: Query, call: ir.Call, position: ir.Argument | CallArgument) -> Summary:
    copied = written(position).get("byval")
    if copied is None:
        return _ANYTHING
    size = q.program.data_layout.alloc_size(copied)
    reads = None if size is None else Ordered([Span(call, 0, size)])
    return Summary(CLAIMS.best & ~NO_READ, reads, EMPTY, EMPTY)


def _of_edges(q: Query, passed: CallArgument) -> tuple[Summary, ir.Argument | None]:
    call, index = passed
    edges = call_targets.known_edges(q, call)
    if edges is None:
        return _ANYTHING, None
    summary, source = SUMMARIES.best, None
    for edge in edges:
        near = edge.callee.arguments[slice(None) if edge.is_callback else slice(index, index + 1)]
        formals = [each for each in near if edge.operand_index(each) == index]
        if not formals and _is_variable_argument(q, edge, index):
            return _ANYTHING, None
        for formal in formals:
            found = (
                _copying(q, call, formal) if is_copied(formal) else q.get(argument_effects, formal)
            )
            if formal.has("dead_on_return"):
                found = _clobbering(found)
            if not found.claims & NOT_RETURNED and not edge.is_exact:
                found = _ANYTHING
            if summary.claims & ~found.claims:
                source = formal
            summary = SUMMARIES.meet(summary, found)
    clobbered = memory.bundle_effects(call).access()
    if clobbered:
        kept = CLAIMS.best & ~(_USES if clobbered & ir.WRITE else NO_READ)
        summary = SUMMARIES.meet(summary, Summary.claiming(kept))
    return summary, source


def _is_variable_argument(q: Query, edge: CallEdge, index: int) -> bool:
    """Whether a callee may get at an operand that none of its arguments is known to receive."""
    if edge.operands is not None:
        return index in edge.operands
    found = model(q, edge.callee)
    only_forwarded = found is not None and any(each.variadic for each in found.callbacks)
    return not (only_forwarded and edge.is_exact)
