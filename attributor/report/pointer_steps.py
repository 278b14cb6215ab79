"""Plain words for the steps by which a pointer gets its targets, or an object escapes."""

from __future__ import annotations

from attributor.attributes import UNKNOWN, Privacy, call_targets, points_to, privacy
from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.call_graph import points_to_targets
from attributor.engine import Step
from attributor.ir import Instruction
from attributor.report.names import full_name, with_demangled_symbols

_WITH_MEMBER = {
    call_targets: "{position} may call {member}",
    points_to: "{position} may point to {member}",
    cells.readable: "{position} may hold a pointer to {member}",
    cells.stored: "{position} may hold a pointer to {member}",
    cells.written_as_numbers: "{position} may hold a number in {member}",
    cells.exposed_bytes: "{position} is read as something else than pointers in {member}",
    cells.merged_bytes: "{position} is read into too large a set in {member}",
}
_WITHOUT_PRIVACY = {
    privacy: "{position} {fate}",
    cells.privacy_of_contents: "what is stored in {position} {fate}",
}
_GATHERING = ((cells.readable, cells.stored), (cells.privacy_of_contents, privacy))


def plain_claim(step: Step) -> str | None:
    """What a step says, if it is one of these."""
    if step.holds:
        return None
    position = _located(step.position)
    if step.attribute in _WITHOUT_PRIVACY:
        is_about_escape = cells.privacy.lattice.claim(Privacy.PRIVATE) in step.claim  # type: ignore[attr-defined]
        fate = "escapes" if is_about_escape else "is merged into the unknown object"
        return _WITHOUT_PRIVACY[step.attribute].format(position=position, fate=fate)
    verb, _, member = step.verdict.partition(" ")
    if verb != "has" or step.attribute not in _WITH_MEMBER:
        return None
    member = "the unknown object" if member == str(UNKNOWN) else with_demangled_symbols(member)
    return _WITH_MEMBER[step.attribute].format(position=position, member=member)


def plain_reason(reason: str) -> str:
    """Without the note that the call graph has another rule, which the user chose."""
    return reason.removeprefix(f"it is replaced by {points_to_targets.name}, and ")


def only_gathers(step: Step, following: Step) -> bool:
    """Whether a step says no more than the next, such as that a load reads what is stored."""
    pair = step.attribute, following.attribute
    return not step.holds and pair in _GATHERING


def _located(position: object) -> str:
    """The name of a position. That of an allocation tells little, so its line follows."""
    site = position.object if isinstance(position, cells.Cell) else None
    at = site.location if isinstance(site, Instruction) else None
    return full_name(position) + (f" ({at.file}:{at.line})" if at else "")
