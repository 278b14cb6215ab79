"""The attributes of a pointer argument that say what the callee does with it."""

from __future__ import annotations

from functools import cache, partial

from attributor import ir
from attributor.attributes.control import willreturn
from attributor.attributes.framework.declare import pointer_arguments
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, written
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.pointers import argument_effects
from attributor.attributes.pointers.accesses import (
    ADDRESS,
    NO_FREE,
    NO_READ,
    NO_WRITE,
    NOT_RETURNED,
    PROVENANCE,
    Summary,
    each_claim,
)
from attributor.engine import FLAG, Attribute, Query, attribute
from attributor.engine.query import Because
from attributor.errors import AttributorError

Passed = ir.Argument | CallArgument
_ACCESS_NAMES = ("readnone", "readonly", "writeonly")
_CAPTURING = ADDRESS | PROVENANCE | NOT_RETURNED


def _claims(q: Query, position: Passed) -> tuple[int, ir.Argument | None]:
    if isinstance(position, ir.Argument):
        return q.get(argument_effects.argument_effects, position).claims, position
    summary, source = argument_effects.at_call(q, position)
    return summary.claims, source


def _because(source: ir.Argument | None, claims: int) -> Because | None:
    return (argument_effects.argument_effects, source, Summary.part(claims)) if source else None


def _need(q: Query, position: Passed, wanted: int, reason: str) -> bool:
    claims, source = _claims(q, position)
    if wanted & ~claims:
        return q.blame(False, reason, because=_because(source, wanted))
    return True


def _write_access(name: str, edits: Edits, position: Passed, holds: bool) -> None:
    """The three exclude one another in the IR, and any two together mean `readnone`."""
    if not holds:
        return
    queued = edits.attributes(position)
    present = [each for each in _ACCESS_NAMES if each in queued]
    if present in ([name], ["readnone"]):
        return
    if is_copied(position) and "byval" not in written(position):
        return
    names = {name, *present}
    strongest = name if len(names) == 1 else "readnone"
    edits.remove(position, *(names - {strongest}))
    edits.add(position, strongest)


def _access_flag(name: str, wanted: int, reason: str, summary: str) -> Attribute[Passed, bool]:
    def rule(q: Query, position: Passed) -> bool:
        return _need(q, position, wanted, reason)

    rule.__doc__ = summary
    manifest = partial(_write_access, name)
    return Attribute(name, FLAG, rule, positions=pointer_arguments, manifest=manifest)


readonly = _access_flag(
    "readonly", NO_WRITE, "it may be written through", "Nothing is written through the pointer."
)
writeonly = _access_flag(
    "writeonly", NO_READ, "it may be read through", "Nothing is read through the pointer."
)
readnone = _access_flag(
    "readnone", NO_READ | NO_WRITE, "it may be dereferenced", "The pointer is not dereferenced."
)


def _write_nofree(edits: Edits, position: Passed, holds: bool) -> None:
    if holds:
        edits.add(position, "nofree")


@attribute(FLAG, positions=pointer_arguments, manifest=_write_nofree)
def nofree_argument(q: Query, position: Passed) -> bool:
    """The callee does not free the pointer: `nofree` on an argument."""
    return _need(q, position, NO_FREE, "it may be freed")


class _CapturesLattice:
    best = ir.Captures.NONE
    worst = ir.Captures.ALL

    def meet(self, a: ir.Captures, b: ir.Captures) -> ir.Captures:
        return b if a is self.best else a | b

    def join(self, a: ir.Captures, b: ir.Captures) -> ir.Captures:
        return a & b

    def describe(self, value: ir.Captures) -> str:
        return str(value).removeprefix("captures(").removesuffix(")")

    def part(self, name: str) -> ir.Captures:
        """`address` or `provenance`: the claim that it is captured by the result at most."""
        others = {"address": "provenance", "provenance": "address"}
        if name not in others:
            raise AttributorError(f"captures has no part '{name}'; give address or provenance")
        return ir.Captures([others[name]], ir.Captures.COMPONENTS)


def _write_captures(edits: Edits, position: Passed, captured: ir.Captures) -> None:
    if "captures" in written(position):
        if captured == written(position)["captures"]:
            return
        captured &= written(position)["captures"]
    if captured == ir.Captures.NONE or not (
        captured == ir.Captures.ALL or edits.module.dialect.uses_nocapture
    ):
        edits.add(position, "captures", captured)


@attribute(_CapturesLattice(), positions=pointer_arguments, manifest=_write_captures)
def captures(q: Query, position: Passed) -> ir.Captures:
    """What of the pointer outlives the call; `nocapture` if nothing does."""
    claims, source = _claims(q, position)
    callee = position.function if isinstance(position, ir.Argument) else position.call
    if ADDRESS & ~claims and argument_effects.tells_nothing(q, callee):
        claims |= ADDRESS * q.get(willreturn.willreturn, callee)
    lost = _CAPTURING & ~claims
    for bit in each_claim(lost):
        reason = "it may be returned" if bit == NOT_RETURNED else "it may be kept"
        q.blame(_captured(bit), reason, because=_because(source, bit))
    return _captured(lost)


@cache
def _captured(lost: int) -> ir.Captures:
    kept = [name for name, bit in argument_effects.COMPONENTS.items() if lost & bit]
    return ir.Captures(kept, ir.Captures.COMPONENTS if lost & NOT_RETURNED else kept)
