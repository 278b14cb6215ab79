"""`nofpclass`: the classes of floating-point number that no lane of a value is in.

The attribute's value is what is ruled out, as LLVM writes it. The rules work with the opposite,
the classes that are possible. Poison is in no class, and `undef` may be in any.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from attributor import ir
from attributor.attributes.control import call_targets, willreturn
from attributor.attributes.floats import classes, conditions, lanes, operations
from attributor.attributes.floats.classes import ALL
from attributor.attributes.framework.declare import signatures
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, Position, Result, written
from attributor.attributes.framework.semantics import metadata_integers
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.framework.trust import doubt
from attributor.attributes.value import noundef, sources
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import BitSet, Query, attribute

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program


class _RuledOut(BitSet):
    def describe(self, value: int) -> str:
        return " ".join(classes.spell(value)) or "nothing"


def has_classes(type: ir.Type) -> bool:
    """Whether it is a floating-point type, or a vector or an array of one."""
    while isinstance(type, ir.ArrayType):
        type = type.element
    return isinstance(type.scalar, ir.FloatType)


def _floats_in_signatures(program: Program) -> list[ir.Argument | Result]:
    return [each for each in signatures(program) if has_classes(each.type)]


def ruled_out_by(attributes: ir.AttributeSet) -> int:
    return classes.parse(attributes.get("nofpclass", ()))


def _stated(q: Query, position: Position) -> int:
    if is_simplified(q, position):
        return 0
    known = ruled_out_by(stated_of_value(q, position))
    if isinstance(position, ir.Instruction):
        known |= ALL & ~operations.allowed_by_flags(position)
        for mask in metadata_integers(position.metadata.get("nofpclass")):
            known |= ALL & mask.value
    return known


def _write_back(edits: Edits, position: Position, ruled_out: int) -> None:
    if isinstance(position, ir.Argument | Result) and edits.module.dialect.supports("nofpclass"):
        if ruled_out & ~ruled_out_by(written(position)):
            edits.add(position, "nofpclass", frozenset(classes.spell(ruled_out)))


def classes_at(q: Query, position: Position, place: ir.Instruction | None) -> int:
    """The classes that a value can be in where `place` uses it."""
    position = definition(q, position)
    if isinstance(position, ir.Constant):
        return _of_constant(position)
    return ~q.get(nofpclass, position) & conditions.guarded(q, position, place)


@attribute(
    _RuledOut(*classes.NAMES), known=_stated, positions=_floats_in_signatures, manifest=_write_back
)
def nofpclass(q: Query, position: Position) -> int:
    """The classes, as a mask of `llvm.is.fpclass`, that the value is not in."""
    if not has_classes(position.type):
        q.give_up("it is not a floating-point value")
    if isinstance(position, ir.Argument):
        floor = ALL & ~_on_entry(q, position)
        return sources.beside(q, floor, nofpclass, lambda _: ALL & ~_copied(q, position))
    possible = _by_origin(q, position)
    if isinstance(position, ir.Instruction) and operations.ignores_sign_of_zero(position):
        possible = classes.with_either_zero(possible)
    return ALL & ~possible


def _by_origin(q: Query, position: Position) -> int:
    if isinstance(position, ir.Constant):
        return _computed(q, position, _of_constant(position))
    if isinstance(position, ir.Instruction) and not is_simplified(q, position):
        if name := operations.name_of(position):
            return _computed(q, position, operations.result_of(q, position, name))
        if (possible := lanes.rearranged(q, position)) is not None:
            return _computed(q, position, possible)
    return _copied(q, position)


def _computed(q: Query, value: ir.Value, possible: int) -> int:
    q.blame(ALL & ~possible, "it can be computed so", at=value)
    return possible


def _copied(q: Query, position: Position) -> int:
    def incoming(value: Position, place: ir.Instruction | None) -> int:
        possible = classes_at(q, value, place)
        if isinstance(value, ir.Value):
            possible &= _when_chosen(q, value, place, position)
        if isinstance(place, ir.Call) and operations.ignores_sign_of_zero(place):
            possible = classes.with_either_zero(possible)  # the flag covers the operands too
        return ALL & ~possible

    return ALL & ~sources.inherit_in_context(q, nofpclass, position, incoming)


def _when_chosen(q: Query, value: ir.Value, place: ir.Instruction | None, merge: Position) -> int:
    """What the condition under which a phi or a select takes a value, or a call, says of it."""
    if isinstance(merge, ir.Argument) and isinstance(place, ir.Call):
        if place.callee is merge.function:
            return ALL & ~ruled_out_by(stated_of_value(q, CallArgument(place, merge.index)))
    if isinstance(merge, ir.Phi) and isinstance(place, ir.Branch) and place.condition is not None:
        first, second = place.successors
        if first is not second:
            return conditions.given(q, value, place.condition, first is merge.block)
    elif isinstance(merge, ir.Select):
        arms = [definition(q, each) for each in (merge.if_true, merge.if_false)]
        if arms.count(value) == 1:
            possible = conditions.given(q, value, merge.condition, value is arms[0])
            # Unlike a branch, a select allows a condition that is undef.
            return possible if possible == ALL or noundef.noundef_at(q, value, merge) else ALL
    return ALL


def _on_entry(q: Query, argument: ir.Argument) -> int:
    """The classes that the assumptions and calls which are sure to run leave for an argument."""
    function, possible = argument.function, ALL
    if doubt(q, function) or is_simplified(q, argument):
        return ALL
    for each in ssa_form(q, function).blocks[function.entry]:
        for index, operand in enumerate(each.arguments if isinstance(each, ir.Call) else ()):
            if isinstance(each, ir.Call) and definition(q, operand) is argument:
                promised = stated_of_value(q, CallArgument(each, index))
                callee = call_targets.plain_callee(q, each)
                if callee and index < len(callee.arguments):
                    promised |= stated_of_value(q, callee.arguments[index])
                possible &= ~ruled_out_by(promised) if "noundef" in promised else ALL
        if each.is_terminator or not willreturn.passes_control_on(q, each):
            return possible & conditions.guarded(q, argument, each)
    return possible


def _of_constant(constant: ir.Value) -> int:
    if isinstance(constant, ir.ConstantFloat):
        return classes.of_number(constant)
    if isinstance(constant, ir.ConstantAggregate | ir.ConstantSplat):
        return classes.union(map(_of_constant, constant.operands))
    if isinstance(constant, ir.ZeroInitializer):
        return classes.PZERO
    return 0 if isinstance(constant, ir.Poison) else ALL
