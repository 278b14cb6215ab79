"""What a callee does with a pointer that it is given."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from attributor.attributes import _calls, _flags, _memory, _pointer_info, _termination
from attributor.attributes._accesses import (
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
from attributor.attributes._positions import CallArgument, written
from attributor.attributes._program import doubt, intrinsic, is_copied, model, stated_of_value
from attributor.attributes._sets import EMPTY, Ordered
from attributor.engine import Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Argument,
    AttributeSet,
    Call,
    Captures,
    Function,
    Load,
    PointerType,
    VoidType,
)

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
_TELLING_AT_CALLS = _CLAIMING | _PASSED_SPECIALLY
_IMPLYING = ("nofree", "nounwind", "willreturn")


def stated_claims(q: Query, position: Argument | CallArgument) -> int:
    attributes = stated_of_value(q, position)
    claims = NOT_STORED
    if attributes is AttributeSet.EMPTY or _CLAIMING.isdisjoint(attributes):
        return claims
    for name in attributes:
        claims |= _STATED.get(name, 0)
    captured: Captures = attributes.get("captures", Captures.ALL)
    for name, bit in COMPONENTS.items():
        if name not in captured.other:
            claims |= bit
    return claims | (0 if captured.ret or "returned" in attributes else NOT_RETURNED)


def denies_reading(q: Query, passed: CallArgument, argument: Argument) -> bool:
    """Whether a call is stated not to read what an operand points to.

    The callee may still load from it: it then gets what it has written itself, or poison.
    """
    return any(
        stated_claims(q, each) & NO_READ or "initializes" in written(each)
        for each in (passed, argument)
    ) or any(
        not _memory.stated_effects(q, each).access("argmem") & READ
        for each in (passed.call, argument.function)
    )


def _stated_summary(q: Query, position: Argument | CallArgument) -> Summary:
    summary = Summary.claiming(stated_claims(q, position))
    if not summary.claims & NOT_RETURNED and "returned" in stated_of_value(q, position):
        return Summary(summary.claims, summary.reads, summary.writes, AT_START)
    return summary


def _implied_claims(q: Query, pointer: Argument | CallArgument, wanted: int) -> int:
    """The claims about a pointer that follow from what the whole function or call does."""
    position = pointer.function if isinstance(pointer, Argument) else pointer.call
    effects = q.get(_memory.memory, position)
    claims = (NO_READ | NO_WRITE) & ~effects.access("argmem")
    if claims & NO_READ and _hides_reads(q, position, pointer):
        claims &= ~NO_READ
    writes = effects.access() & WRITE
    if not writes or (wanted & NO_FREE and _frees_nothing(q, position)):
        claims |= NO_FREE
    result = position.return_type if isinstance(position, Function) else position.type
    if isinstance(result, VoidType):
        claims |= NOT_RETURNED
    if (
        wanted & (ADDRESS | PROVENANCE)
        and not writes
        and isinstance(result, VoidType | PointerType)
        and q.get(_flags.nounwind, position)
    ):
        claims |= PROVENANCE
        # Whether it comes back, and what it returns, may depend on the address.
        if isinstance(result, VoidType) and q.get(_termination.willreturn, position):
            claims |= ADDRESS
    return claims


def _hides_reads(q: Query, position: Function | Call, pointer: Argument | CallArgument) -> bool:
    """On AMDGPU, LLVM leaves reads of constant memory out of `memory(...)`.

    Any pointer can be cast to that memory, but no intrinsic does so.
    """
    if position.is_intrinsic if isinstance(position, Function) else intrinsic(position):
        return False
    triple: str = q.program.module.triple
    is_constant = getattr(pointer.type, "address_space", 0) in _AMDGPU_CONSTANT_SPACES
    return triple.startswith("amdgcn") or (is_constant and not triple)


def _frees_nothing(q: Query, position: Function | Call) -> bool:
    if isinstance(position, Call):
        return _calls.holds_of_call(q, _flags.nofree, position)
    return q.get(_flags.nofree, position)


@attribute(SUMMARIES, known=_stated_summary)
def argument_effects(q: Query, argument: Argument) -> Summary:
    """What the function does with a pointer argument, and with copies of it."""
    summary = _ANYTHING
    if reason := doubt(q, argument.function):
        q.blame(summary, reason, at=argument.function)
    elif not is_copied(argument) or argument.has("byval"):
        summary = _summarised(q, argument, q.get(_pointer_info.pointer_info, argument))
    wanted = ~summary.claims & (_USES | ADDRESS | PROVENANCE)
    if not wanted:
        return summary
    return SUMMARIES.join(Summary.claiming(_implied_claims(q, argument, wanted)), summary)


def _summarised(q: Query, argument: Argument, info: PointerInfo) -> Summary:
    claims = info.claims | NOT_STORED
    _blame_uses(q, argument, claims)
    if info.is_escaped:  # a copy may be used for anything, and returned
        kept = NO_WRITE | NO_FREE if claims & NO_PROVENANCE else 0
        if isinstance(argument.function.return_type, VoidType):
            kept |= NOT_RETURNED
        claims &= ~(_USES | NOT_RETURNED) | kept
        because = (_pointer_info.pointer_info, argument, claiming(PROVENANCE))
        return q.blame(Summary.claiming(claims), "a copy of it escapes", because=because)
    return _with_spans(claims, info, info.returned)


@attribute(SUMMARIES)
def copy_effects(q: Query, load: Load) -> Summary:
    """What a function does with a pointer that it loads from a caller's stack slot."""
    info = q.require(_pointer_info.pointer_info, load)
    claims = info.claims | NOT_STORED
    _blame_uses(q, load, claims)
    if not claims & NOT_RETURNED:
        claims = claims & ~(ADDRESS | PROVENANCE) | NOT_RETURNED
        because = (_pointer_info.pointer_info, load, claiming(NOT_RETURNED))
        kept = Summary.claiming(CLAIMS.best & ~(ADDRESS | PROVENANCE))
        q.blame(kept, "it goes to a caller, where it is not followed", because=because)
    return _with_spans(claims, info, EMPTY)


def _blame_uses(q: Query, pointer: Argument | Load, claims: int) -> None:
    info = _pointer_info.pointer_info
    for bound, part in _lost_claims(claims):
        q.blame(bound, "its body uses the pointer", because=(info, pointer, part))


@cache
def _lost_claims(claims: int) -> Sequence[tuple[Summary, PointerInfo]]:
    """For each claim that is missing: the best summary without it, and the claim alone."""
    lost = each_claim(CLAIMS.best & ~claims)
    return [(Summary.claiming(CLAIMS.best & ~bit), claiming(bit)) for bit in lost]


def _with_spans(claims: int, info: PointerInfo, returned: Offsets) -> Summary:
    reads = EMPTY if claims & NO_READ else _spans(info, READ)
    return Summary(claims, reads, EMPTY if claims & NO_WRITE else _spans(info, WRITE), returned)


def _spans(info: PointerInfo, kind: int) -> Spans:
    if info.sites is None:
        return None
    found: Spans = EMPTY
    for (_, its_kind), spans in info.sites.items():
        if its_kind == kind and (found := SPANS.meet(found, spans)) is None:
            break
    return found


def plain_formal(q: Query, call: Call, index: int) -> Argument | None:
    """The callee's argument for an operand, if `argument_effects` of it says all about the call."""
    callee = call.callee
    if not isinstance(callee, Function) or index >= len(callee.arguments):
        return None
    if not _calls.is_plain(q, call) or _states_more(call, callee):
        return None
    formal = callee.arguments[index]
    if formal.attributes is call.argument_attributes[index] is AttributeSet.EMPTY:
        return formal
    is_plain = _TELLING_AT_CALLS.isdisjoint(call.argument_attributes[index])
    return formal if is_plain and _PASSED_SPECIALLY.isdisjoint(formal.attributes) else None


def _states_more(call: Call, callee: Function) -> bool:
    """Whether a call has attributes of its own that `_implied_claims` can use."""
    return len(call.attributes) > 0 and (
        call.has("memory") or any(call.has(name) and not callee.has(name) for name in _IMPLYING)
    )


def at_call(q: Query, passed: CallArgument) -> tuple[Summary, Argument | None]:
    """What a call does with one of its operands, and an argument of a callee to blame for it."""
    call, index = passed
    callee = call.callee
    formal = None
    if isinstance(callee, Function) and _calls.is_plain(q, call) and index < len(callee.arguments):
        formal = callee.arguments[index]
    for position in (passed, formal):
        if position is not None and is_copied(position):
            return _copying(q, call, position), None
    if formal is None:
        summary, source = _of_edges(q, passed)
    else:
        summary, source = q.get(argument_effects, formal), formal
    own = call.argument_attributes[index]
    if "dead_on_return" in own or (formal is not None and formal.has("dead_on_return")):
        return summary._replace(claims=summary.claims & ~NO_WRITE, writes=None), source
    if not _CLAIMING.isdisjoint(own):
        summary = SUMMARIES.join(summary, _stated_summary(q, passed))
    wanted = ~summary.claims & (_USES | ADDRESS | PROVENANCE)
    if wanted and (formal is None or _states_more(call, formal.function)):
        summary = SUMMARIES.join(Summary.claiming(_implied_claims(q, passed, wanted)), summary)
    return summary, source


def _copying(q: Query, call: Call, position: Argument | CallArgument) -> Summary:
    copied = written(position).get("byval")
    if copied is None:
        return _ANYTHING
    size = q.program.data_layout.alloc_size(copied)
    reads = None if size is None else Ordered([Span(call, 0, size)])
    return Summary(CLAIMS.best & ~NO_READ, reads, EMPTY, EMPTY)


def _of_edges(q: Query, passed: CallArgument) -> tuple[Summary, Argument | None]:
    call, index = passed
    edges = _calls.known_edges(q, call)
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
            if not found.claims & NOT_RETURNED and not edge.is_exact:
                found = _ANYTHING
            if summary.claims & ~found.claims:
                source = formal
            summary = SUMMARIES.meet(summary, found)
    clobbered = _memory.bundle_effects(call).access()
    if clobbered:
        kept = CLAIMS.best & ~(_USES if clobbered & WRITE else NO_READ)
        summary = SUMMARIES.meet(summary, Summary.claiming(kept))
    return summary, source


def _is_variable_argument(q: Query, edge: _calls.CallEdge, index: int) -> bool:
    """Whether a callee may get at an operand that none of its arguments is known to receive."""
    if edge.operands is not None:
        return index in edge.operands
    found = model(q, edge.callee)
    only_forwarded = found is not None and any(each.variadic for each in found.callbacks)
    return not (only_forwarded and edge.is_exact)
