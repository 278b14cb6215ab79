"""The constant, or the earlier value, that may stand for a value."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, product

from attributor import ir
from attributor.attributes.contents import loaded_values
from attributor.attributes.control.shape import precedes
from attributor.attributes.framework.semantics import parts_of
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.pointers import nonnull
from attributor.attributes.value import constants, folding, noundef, ranges, returned, sources
from attributor.attributes.value.guards import comparison, guards_at
from attributor.attributes.value.ssa import SlotPhi, definition, operands_of, ssa_form
from attributor.engine import Query

_WITHOUT_CONSTANTS = (ir.VoidType, ir.TokenType, ir.TargetType, ir.X86Type)
_COPIES = (ir.Load, ir.Call, ir.Phi, ir.Select, ir.ExtractValue)


def simplified(q: Query, value: ir.Argument | ir.Instruction) -> ir.Value | None:
    """A constant or a dominating value that can replace all uses of a value, if there is one.

    It refines the value: it may be less undefined, and it chooses what `undef` stands for.
    """
    if isinstance(value.type, _WITHOUT_CONSTANTS):
        return None
    values = constants.constants(q, value)
    if values is not None and (constant := _constant(value, values)) is not None:
        return constant
    if isinstance(value, ir.ICmp) and (outcome := _outcome(q, value)) is not None:
        return ir.ConstantInt(value.type, outcome)
    if isinstance(value, (ir.BinaryOp, ir.ICmp)):
        return _by_choosing_undef(q, value)
    if isinstance(value, ir.Freeze):
        return value.value if noundef.noundef_at(q, value.value, None) else None
    return _original(q, value) if isinstance(value, _COPIES) else None


def constant_at(q: Query, value: ir.Value, place: ir.Instruction) -> ir.ConstantInt | None:
    """The one integer that the branches and assumptions before `place` leave possible."""
    if not guards_at(q, definition(q, value), place):
        return None
    found = ranges.range_at(q, value, place)
    return ir.ConstantInt(value.type, found.single) if found and found.single is not None else None


def _outcome(q: Query, test: ir.ICmp) -> bool | None:
    """What a comparison gives by facts that its potential constants may not rest on."""
    if not isinstance(test.type, ir.IntType):
        return None
    left, right = operands_of(q, test)
    if left is right:
        return test.predicate[-2:] in ("eq", "le", "ge")
    found = comparison(q, test)
    if found and isinstance(found.constant, ir.ConstantNull) and found.predicate in ("eq", "ne"):
        if nonnull.nonnull_at(q, found.value, test):
            return found.predicate == "ne"
    return None


def _original(q: Query, copy: ir.Instruction) -> ir.Value | None:
    """The one value that an instruction copies, if that is at hand wherever the instruction is."""
    original = _only_source(q, copy)
    passed = {copy}
    while isinstance(original, SlotPhi) and original not in passed:  # no instruction computes it
        passed.add(original)
        original = _only_source(q, original)
    is_local = isinstance(original, ir.Argument | ir.Instruction)
    return original if is_local and original not in passed else None


def _only_source(q: Query, copy: ir.Instruction) -> ir.Value | None:
    if is_simplified(q, copy):
        return None
    if isinstance(copy, ir.Load) and (stored := ssa_form(q, copy.function).stored.get(copy)):
        return stored
    # Each is kept as the program has it: what a load from a slot stands for may be a `SlotPhi`.
    originals: dict[ir.Value | None, ir.Value | None] = {}
    for source in _copied(q, copy):
        if (meaning := definition(q, source)) is not copy:
            originals.setdefault(meaning, source)
            if len(originals) > 1:
                return None
    for meaning, source in originals.items():
        for original in (source, meaning) if isinstance(meaning, SlotPhi) else (meaning,):
            if isinstance(original, ir.Value) and _is_at_hand(q, original, copy):
                return original
    return None


def _copied(q: Query, copy: ir.Instruction) -> Iterable[ir.Value | None]:
    """What an instruction may be a copy of. None stands for anything else."""
    if isinstance(copy, ir.Load):
        held = q.get(loaded_values.loaded_values, copy) or ()
        return [each.value if each.is_local else None for each in held]
    if isinstance(copy, ir.Call):
        return returned.passed_through(q, copy) or ()
    if isinstance(copy, ir.ExtractValue):
        return [sources.inserted(copy)]
    if isinstance(copy, ir.Select) and not isinstance(copy.condition.type, ir.IntType):
        return ()
    return (each if isinstance(each, ir.Value) else None for each, _ in sources.sources(q, copy))


def _is_at_hand(q: Query, original: ir.Value, copy: ir.Instruction) -> bool:
    if not isinstance(original, ir.Instruction):
        return isinstance(original, ir.Argument)
    if isinstance(copy, ir.Phi) and original.block is copy.block:
        return False
    if original.is_terminator and not _is_past_its_edge(q, original, copy):
        return False
    return precedes(q, original, copy)


def _may_be_poison(part: ir.Value) -> bool:
    return isinstance(part, ir.Poison) or (isinstance(part, ir.ConstantExpr) and bool(part.flags))


def _constant(
    value: ir.Argument | ir.Instruction, values: frozenset[ir.Constant]
) -> ir.Constant | None:
    defined = [each for each in values if not isinstance(each, ir.Undef)]
    if not defined:
        return ir.Undef(value.type) if values else ir.Poison(value.type)
    if len(defined) < len(values) and any(map(_may_be_poison, chain(*map(parts_of, defined)))):
        return None  # it cannot stand for undef
    # As an expression it would be no simpler, and would lose its flags.
    if isinstance(value, ir.GetElementPtr | ir.Cast) and isinstance(defined[0], ir.ConstantExpr):
        return None
    return defined[0] if len(defined) == 1 else None


def _by_choosing_undef(q: Query, value: ir.BinaryOp | ir.ICmp) -> ir.Constant | None:
    """Each use of undef may be taken for any value: here for another that the operand has, or 0."""
    type = value.left.type
    if not isinstance(type, ir.IntType) or type.bits > folding.MAX_BITS:
        return None
    choices = []
    for operand in value.operands:
        numbers = constants.if_integers(constants.defined_constants(q, operand))
        if numbers is None:
            return None
        choices.append(numbers or [ir.ConstantInt(type, 0)])
    results = {
        ir.ConstantInt(value.type, folding.compare(value.predicate, a, b))
        if isinstance(value, ir.ICmp)
        else folding.binary(value.opcode, value.flags, a, b)
        for a, b in product(*choices)
    }
    return results.pop() if len(results) == 1 else None


def _is_past_its_edge(q: Query, call: ir.Instruction, user: ir.Instruction) -> bool:
    """The result of an invoke exists only on its normal edge."""
    if not isinstance(call, ir.Invoke) or len(call.normal.predecessors) != 1:
        return False
    return user.block is call.normal or precedes(q, call.normal.terminator, user)
