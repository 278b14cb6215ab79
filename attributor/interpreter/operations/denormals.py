"""`"denormal-fp-math"`: flushing the subnormal operands and results of arithmetic to zero."""

from __future__ import annotations

from attributor import ir

from ..machine.core import Core
from ..observe.record import Activation
from ..values import Value, WideFloat
from .floats import CLASS_BITS, format_of
from .integers import Operation

_GENERAL, _OF_FLOAT = '"denormal-fp-math"', '"denormal-fp-math-f32"'
_FLUSHING = ("preserve-sign", "positive-zero")
OUTPUTS, INPUTS = 0, -1


def states_a_mode(function: ir.Function) -> bool:
    return function.has(_GENERAL) or function.has(_OF_FLOAT)


def mode_in(call: Activation, side: int, is_float: bool) -> str:
    """How a call treats its subnormal `OUTPUTS` or `INPUTS`.

    A "dynamic" function has its caller's mode. That is "dynamic" if the caller is outside.
    """
    for each in call.stack():
        if not each.function.is_declaration:
            stated = each.function.attributes
            text = (is_float and stated.get(_OF_FLOAT)) or stated.get(_GENERAL, "ieee")
            if (mode := str(text).split(",")[side]) != "dynamic":
                return mode
        elif each is not call:
            break
    return "dynamic"


def flushing(core: Core, plain: Operation, source: ir.Type, result: ir.Type) -> Operation:
    """Put an operation on scalars under the mode of the running call. A run starts in "ieee"."""

    def flush(value: Value, type: ir.Type, side: int) -> Value:
        if not isinstance(value, float | WideFloat):
            return value
        format = format_of(type)
        if not format.class_of(value) & CLASS_BITS["sub"]:
            return value
        mode = mode_in(core.activation, side, type is ir.FloatType("float"))
        if mode not in _FLUSHING:
            return value
        core.note_choice("a subnormal number")  # LLVM may fold the operation without flushing
        zero = format.round(0.0)
        return format.with_sign(zero, mode == "preserve-sign" and format.is_negative(value))

    return lambda *operands: flush(
        plain(*[flush(each, source, INPUTS) for each in operands]), result, OUTPUTS
    )
