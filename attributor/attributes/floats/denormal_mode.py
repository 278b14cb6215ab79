"""`denormal_mode`: what becomes of subnormal numbers in a function that leaves that open."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from attributor import ir
from attributor.attributes.control import callers
from attributor.attributes.effects import memory
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import trust
from attributor.engine import Ordered, Product, Query, attribute

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program

Ways = frozenset[str] | None
Mode = tuple[Ways, ...]  # for outputs and inputs, and then for those of `float`

_GENERAL, _OF_FLOAT = '"denormal-fp-math"', '"denormal-fp-math-f32"'
_WAYS = ("ieee", "preserve-sign", "positive-zero")


def _spelled(pair: Mode) -> str:
    return ",".join(min(ways) if ways and len(ways) == 1 else "dynamic" for ways in pair)


class _Modes(Product):
    def describe(self, value: Mode) -> str:
        general, of_float = _spelled(value[:2]), _spelled(value[2:])
        return general if general == of_float else f"{general}; for float {of_float}"


_MODES = _Modes(*[Choices[str](len(_WAYS) - 1)] * 4)


def _mode_in(attributes: ir.AttributeSet) -> Mode:
    general = attributes.get(_GENERAL, "ieee")
    words: list[str] = []
    for text in (general, attributes.get(_OF_FLOAT, general)):
        output, _, input = str(text).partition(",")
        words += [output, input or output]
    return tuple(Ordered([word]) if word in _WAYS else None for word in words)


def _dynamic_functions(program: Program) -> list[ir.Function]:
    stating = (each for each in program.definitions if each.has(_GENERAL) or each.has(_OF_FLOAT))
    return [each for each in stating if None in _mode_in(each.attributes)]


def _write_back(edits: Edits, function: ir.Function, mode: Mode) -> None:
    """`float` follows the general mode, so a change of that may need a mode for it."""
    for name, part in ((_GENERAL, slice(2)), (_OF_FLOAT, slice(2, 4))):
        if _spelled(mode[part]) != _spelled(_mode_in(edits.attributes(function))[part]):
            edits.add(function, name, _spelled(mode[part]))


def _stated(q: Query, function: ir.Function) -> Mode:
    return _mode_in(stated(q, function))


@attribute(_MODES, known=_stated, positions=_dynamic_functions, manifest=_write_back)
def denormal_mode(q: Query, function: ir.Function) -> Mode:
    """The ways in which subnormal outputs and inputs may be treated while the function runs."""
    own = _stated(q, function)
    if None not in own:
        return q.blame(own, "it states its mode", at=function)
    inherited = q.attempt(lambda: _of_callers(q, function), _MODES.worst)
    return tuple(was or now for was, now in zip(own, inherited, strict=True))


def _of_callers(q: Query, function: ir.Function) -> Mode:
    edges = callers.known_callers(q, function)
    if edges is None:
        q.give_up("not all of its callers are known", at=function)
    trust(q, function)
    # The floating-point environment counts as inaccessible memory.
    if (
        function.has("strictfp")
        or q.get(memory.memory, function).access("inaccessiblemem") & ir.WRITE
    ):
        q.give_up("it may change the mode", at=function)
    found: Mode = _MODES.best
    for edge in edges:
        q.at = caller = edge.call.function
        if edge.is_callback or caller.has("strictfp"):
            q.give_up("it may be called in another mode than its caller's", at=edge.call)
        mode = q.get(denormal_mode, caller)
        found = _MODES.meet(
            found, q.blame(mode, "it comes from a caller", because=(denormal_mode, caller))
        )
    return found


def ways_for(q: Query, function: ir.Function, type: ir.Type) -> tuple[Iterable[str], Iterable[str]]:
    """How a function may treat the subnormal outputs, and the inputs, of a type."""
    mode = q.get(denormal_mode, function)
    outputs, inputs = mode[2:] if type.scalar is ir.FloatType("float") else mode[:2]
    return _WAYS if outputs is None else outputs, _WAYS if inputs is None else inputs
