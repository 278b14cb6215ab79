"""The classes that a floating-point instruction or intrinsic can give."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.floats import bits, classes, conditions, denormal_mode, nofpclass
from attributor.attributes.floats.classes import ALL, INF, NAN, NEGATIVE, NORM, POSITIVE, PZERO
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.value import noundef, range_arithmetic, ranges
from attributor.attributes.value.ssa import definition
from attributor.engine import Query
from attributor.ir.model.floats import FORMATS

# These change at most the sign bit. Each comes with its number of operands.
_BITWISE: dict[str, tuple[classes.Operation, int]] = {
    "fneg": (classes.negated, 1),
    "fabs": (classes.absolute, 1),
    "copysign": (classes.with_sign, 2),
    "arithmetic.fence": (lambda a: a, 1),
}
_ROUNDING: dict[str, classes.Operation] = {
    "floor": classes.floor,
    "ceil": classes.ceiling,
    **dict.fromkeys(("trunc", "rint", "nearbyint", "round", "roundeven"), classes.truncated),
}
_ARITHMETIC: dict[str, tuple[classes.Operation, int]] = {
    **{name: (operation, 1) for name, operation in _ROUNDING.items()},
    "fadd": (classes.add, 2),
    "fsub": (classes.subtract, 2),
    "fmul": (classes.multiply, 2),
    "fdiv": (classes.divide, 2),
    "frem": (classes.remainder, 2),
    "fpext": (classes.unchanged, 1),
    "fptrunc": (classes.narrowed, 1),
    "sqrt": (classes.square_root, 1),
    "ldexp": (classes.scaled, 1),
    "powi": (classes.whole_power, 1),
    "canonicalize": (classes.quieted, 1),
    "fma": (lambda a, b, c: classes.fused(classes.multiply(a, b), c), 3),
    **dict.fromkeys(("exp", "exp2", "exp10"), (classes.exponential, 1)),
    **dict.fromkeys(("log", "log2", "log10"), (classes.logarithm, 1)),
    **dict.fromkeys(("sin", "cos"), (classes.sine_or_cosine, 1)),
    **{name: (operation, 2) for name, operation in classes.EXTREMES.items()},
}
_OF_EQUAL_OPERANDS: dict[str, classes.Operation] = {
    "fmul": lambda a, _: classes.square(a),
    "fdiv": lambda a, _: classes.divide(a, a) & (NAN | classes.PNORM),
    "frem": lambda a, _: classes.remainder(a, a) & (NAN | classes.ZERO),
    "fma": lambda a, _, c: classes.fused(classes.square(a), c),
}
_FROM_INTEGERS = ("sitofp", "uitofp")
_NAMES = frozenset([*_BITWISE, *_ARITHMETIC, *_FROM_INTEGERS, "bitcast"])
_OTHER_NAMES = {
    "arithmetic.fence.": "arithmetic.fence",
    "fmuladd.": "fma",
    **{f"experimental.constrained.{name}.": name for name in _FROM_INTEGERS},
}
_INEXACT_FLAGS = frozenset(["fast", "reassoc", "arcp", "afn"])


def name_of(value: ir.Instruction) -> str | None:
    """The operation that an instruction does, if `result_of` knows it."""
    name = value.opcode
    if isinstance(value, ir.Call):
        full = intrinsic(value)
        renamed = (name for prefix, name in _OTHER_NAMES.items() if full.startswith(prefix))
        name = next(renamed, full.partition(".")[0])
    return name if name in _NAMES else None


def allowed_by_flags(value: ir.Instruction) -> int:
    """The classes of operands and results that fast-math flags do not make poison of."""
    flags = value.flags
    return ALL & ~(NAN * bool(flags & {"nnan", "fast"}) | INF * bool(flags & {"ninf", "fast"}))


def ignores_sign_of_zero(value: ir.Instruction) -> bool:
    return (
        not value.flags.isdisjoint(("nsz", "fast"))
        or _may_be_fused(value)
        or value.function.attributes.get('"no-signed-zeros-fp-math"') == "true"
    )


def _may_be_fused(value: ir.Instruction) -> bool:
    return value.opcode in ("fadd", "fsub") and "contract" in value.flags


def result_of(q: Query, value: ir.Instruction, name: str) -> int:
    """What the operation `name_of(value)` can give, if the sign of its zero is kept."""
    operands = value.arguments if isinstance(value, ir.Call) else value.operands
    operation, count = _BITWISE.get(name) or _ARITHMETIC.get(name) or (None, 1)
    types = [value.type, *(each.type for each in operands[:count] if operation)]
    if len(operands) < count or not (name in _ROUNDING or all(map(_format, types))):
        q.give_up("it is no operation on IEEE numbers", at=value)
    if operation is None:
        return _from_integer(q, value, operands[0], name)
    operands = [definition(q, each) for each in operands]
    if name in _ARITHMETIC and (value.flags & _INEXACT_FLAGS or "fpmath" in value.metadata):
        q.give_up("fast-math lets it give another result", at=value)
    inputs = [_operand(q, value, each) for each in operands[:count]]
    if name == "copysign" and conditions.is_fabs(q, operands[1]):  # it clears a NaN's sign too
        inputs[1] = PZERO
    if name in _BITWISE:
        return operation(*inputs)
    outputs_as, _ = denormal_mode.ways_for(q, value.function, value.type)
    _, inputs_as = denormal_mode.ways_for(q, value.function, operands[0].type)
    # Passes fold as if nothing were flushed. Only `llvm.canonicalize` is sure to do it.
    kept = 0 if name == "canonicalize" else ALL
    inputs = [each & kept | classes.flushed(each, inputs_as) for each in inputs]
    result = _for_operands(q, value, name, operands)(*inputs)
    if _format(value.type) is None and result & NORM:  # a pair of doubles may round up to that
        result |= INF
    return result | classes.flushed(result, outputs_as)


def _format(type: ir.Type) -> tuple[int, int] | None:
    """The bits of exponent and of fraction."""
    return FORMATS.get(type.scalar.name) if isinstance(type.scalar, ir.FloatType) else None


def _operand(q: Query, user: ir.Instruction, operand: ir.Value) -> int:
    possible = nofpclass.classes_at(q, operand, user) & allowed_by_flags(user)
    if _may_be_fused(user) and not isinstance(operand, ir.Constant):
        possible = classes.unrounded(possible)
    return classes.with_either_zero(possible) if ignores_sign_of_zero(user) else possible


def _for_operands(
    q: Query, value: ir.Instruction, name: str, operands: Sequence[ir.Value]
) -> classes.Operation:
    """The operation, or a sharper one for these very operands."""
    if name in _OF_EQUAL_OPERANDS and operands[0] is operands[1]:
        if noundef.noundef_at(q, operands[0], value):  # each use of undef may see another value
            return _OF_EQUAL_OPERANDS[name]
    elif name == "fpext":
        if (_format(value.type) or ())[:1] > (_format(operands[0].type) or ())[:1]:
            return classes.widened
    elif name == "powi" and len(operands) > 1:
        if not bits.bits_of(q, operands[1]).maybe % 2:
            return lambda a: classes.whole_power(a) & ~NEGATIVE
    return _ARITHMETIC[name][0]


def _from_integer(q: Query, value: ir.Instruction, operand: ir.Value, name: str) -> int:
    type, result, is_signed = operand.type.scalar, value.type.scalar, name == "sitofp"
    if not isinstance(type, ir.IntType) or not isinstance(result, ir.FloatType):
        q.give_up("it converts no integer", at=value)
    if name == "bitcast":
        if type.bits != result.bits:
            q.give_up("it joins or splits lanes", at=value)
        return bits.classes_of(bits.bits_of(q, operand), result)
    found = ranges.range_at(q, operand, value)
    if found is None:
        return 0
    low, high = found.signed if is_signed else found.unsigned
    if found is range_arithmetic.ANY:
        low = -(1 << type.bits - 1) if is_signed else 0
        high = low + (1 << type.bits) - 1
    exponent_bits, _ = _format(value.type) or (1, 0)
    limit = 1 << (1 << exponent_bits - 1) - 1  # the greatest power of two that is finite

    def up_to(most: int) -> int:
        return NORM * (most > 0) | INF * (most > limit)

    return up_to(high) & POSITIVE | up_to(-low) & NEGATIVE | PZERO * (low <= 0 <= high)
