"""Statements on floating-point numbers, in functions that may flush subnormal ones."""

from __future__ import annotations

from . import helpers
from .body import Body
from .contracts import Contract, Kind, Signature, Value

# The ends of each class of `float`, and a few numbers between them.
_POSITIVE = (
    "0.0", "0x36A0000000000000", "0x380FFFFFC0000000", "0x3810000000000000", "0x3810000020000000",
    "0.5", "1.0", "2.5", "0x47EFFFFFE0000000", "0x7FF0000000000000", "0x7FF8000000000000",
)  # fmt: skip
_OPCODES = ("fadd", "fsub", "fmul", "fdiv", "frem")
_INTRINSICS = {
    **dict.fromkeys(("fabs", "floor", "ceil", "trunc", "rint", "sqrt", "canonicalize"), 1),
    **dict.fromkeys(("copysign", "minnum", "maxnum", "minimum", "maximumnum"), 2),
    "fma": 3,
}
_PREDICATES = ("oeq", "one", "olt", "oge", "ugt", "ule", "une", "ord", "uno")
_MODES = ("preserve-sign", "preserve-sign", "positive-zero", "ieee,preserve-sign", "ieee")


def _constant(body: Body) -> str:
    text = body.dice.pick(_POSITIVE)
    if body.dice.chance(0.6):
        return text
    return hex(int(text, 16) | 1 << 63) if text.startswith("0x") else f"-{text}"


def _mode(body: Body, dynamic: float) -> str:
    dice = body.dice
    name = dice.pick(("denormal-fp-math", "denormal-fp-math", "denormal-fp-math-f32"))
    if dice.chance(dynamic):
        return f'"{name}"="dynamic"'
    return f'"{name}"="{dice.pick(_MODES)}"' * dice.chance(0.6)


def _step(body: Body, numbers: list[str]) -> str:
    """A number that is computed from earlier ones and from constants."""
    dice = body.dice

    def operand() -> str:
        return "float " + (_constant(body) if dice.chance(0.4) else dice.pick(numbers))

    flags = dice.pick(("nnan ", "ninf ", "nsz ")) * dice.chance(0.15, "poison_flags")
    match dice.pick(("opcode", "opcode", "intrinsic", "intrinsic", "choice", "conversion")):
        case "opcode":
            left = operand()
            right = left if dice.chance(0.2) else operand()
            return body.assign("f", f"{dice.pick(_OPCODES)} {flags}{left}, {right.split()[1]}")
        case "intrinsic":
            name, count = dice.pick(list(_INTRINSICS.items()))
            callee = body.outline.declare(
                f"@llvm.{name}.f32", "float", ", ".join(["float"] * count)
            )
            operands = ", ".join(operand() for _ in range(count))
            return body.assign("f", f"call {flags}float {callee}({operands})")
        case "choice":
            tested = dice.pick(numbers)
            test = f"fcmp {dice.pick(_PREDICATES)} float {tested}, {_constant(body)}"
            arms = dice.random.sample([f"float {tested}", f"float {_constant(body)}"], 2)
            return body.assign("f", f"select i1 {body.assign('c', test)}, {', '.join(arms)}")
    if dice.chance(0.5):
        return body.assign("f", f"{dice.pick(('sitofp', 'uitofp'))} {body.integer()} to float")
    half = body.assign("f", f"fptrunc {operand()} to half")
    return body.assign("f", f"fpext half {half} to float")


def compute(body: Body) -> None:
    """One function picks numbers and states a mode, and another computes with them."""
    dice, signature = body.dice, Signature((Contract(Kind.INT),), None)
    outer = body.helper(signature, "internal", _mode(body, 0.1))
    inner = body.helper(signature, "internal", _mode(body, 0.5))
    numbers = ["%a", "%b"]
    for _ in range(dice.pick((2, 3, 4))):
        numbers.append(_step(inner, numbers))
    inner.emit(f"ret float {numbers[-1]}")
    name, stated = inner.function.name, dice.pick(("", "noundef ", "noundef ", "nofpclass(nan) "))
    header = f"define internal float {name}(float {stated}%a, float %b, {inner.parameters[0]})"
    lines = [f"{header} {inner.function.attributes} {{", *inner.lines, "}"]
    body.outline.helpers[name] = "\n".join(lines)
    either = f"select {outer.condition()}, float {_constant(body)}, float {_constant(body)}"
    operands = f"float {outer.assign('f', either)}, float {_constant(body)}, {outer.integer()}"
    result = outer.assign("f", f"call float {name}({operands})")
    test = outer.assign("c", f"fcmp {dice.pick(_PREDICATES)} float {result}, 0.0")
    outer.show(Value(test, "i1", defined=False))
    helpers.call(body, outer, [body.integer()])
