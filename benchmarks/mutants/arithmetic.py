"""What integer instructions compute, from the language reference. None is poison or undefined."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from attributor import ir

_WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift}
_FLAGS = {
    **dict.fromkeys(_WRAPPING, ("", "nsw", "nuw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("", "exact")),
    **dict.fromkeys(("and", "or", "xor", "urem", "srem"), ("",)),
}
_ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
PREDICATES = ("eq", "ne", *(sign + order for sign in "su" for order in _ORDERS))


class Operation(NamedTuple):
    """An instruction on `%a` and perhaps `%b`, and its result for unsigned numbers."""

    text: str
    compute: Callable[..., int | None]

    @property
    def operands(self) -> list[str]:
        return [each for each in ("%a", "%b") if each in self.text]


def signed(number: int, bits: int) -> int:
    return number - (number >> bits - 1 << bits)


def holds(predicate: str, bits: int, a: int, b: int) -> bool:
    if predicate in ("eq", "ne"):
        return (a == b) == (predicate == "eq")
    if predicate[0] == "s":
        a, b = signed(a, bits), signed(b, bits)
    return bool(_ORDERS[predicate[1:]](a, b))


def _binary(opcode: str, flag: str, bits: int, a: int, b: int) -> int | None:
    size, x, y = 1 << bits, signed(a, bits), signed(b, bits)
    if "sh" in opcode and b >= bits:
        return None
    if opcode in _WRAPPING:
        compute = _WRAPPING[opcode]
        result, as_signed = compute(a, b), compute(x, b if opcode == "shl" else y)
        wraps = {"nuw": result != result % size, "nsw": as_signed != signed(result % size, bits)}
        return None if wraps.get(flag) else int(result % size)
    if opcode in ("and", "or", "xor"):
        return {"and": a & b, "or": a | b, "xor": a ^ b}[opcode]
    if opcode in ("lshr", "ashr"):
        quotient, rest = divmod(x if opcode == "ashr" else a, 1 << b)
    elif b == 0 or (opcode[0] == "s" and (x, y) == (-size // 2, -1)):
        return None
    elif opcode[0] == "u":
        quotient, rest = divmod(a, b)
    else:
        quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
        rest = x - quotient * y
    return None if flag and rest else (rest if "rem" in opcode else quotient) % size


def operations(bits: int) -> Iterator[Operation]:
    type, wide = f"i{bits}", 2 * bits
    for opcode, flags in _FLAGS.items():
        for flag in flags:
            yield Operation(f"{opcode} {flag} {type} %a, %b", partial(_binary, opcode, flag, bits))
    for predicate in ("eq", "slt"):
        yield Operation(f"icmp {predicate} {type} %a, %b", partial(holds, predicate, bits))
    for name, pick in (("smax", max), ("smin", min)):
        text = f"call {type} @llvm.{name}.{type}({type} %a, {type} %b)"
        yield Operation(text, partial(pick, key=partial(signed, bits=bits)))
    yield Operation(f"zext {type} %a to i{wide}", lambda a: a)
    yield Operation(f"sext {type} %a to i{wide}", lambda a: signed(a, bits) % (1 << wide))
    yield Operation(f"trunc {type} %a to i{bits - 1}", lambda a: a % (1 << bits - 1))


def edges(bits: int) -> list[int]:
    """Every number of up to four bits, and for more, those near zero and the signed limits."""
    if bits <= 4:
        return list(range(1 << bits))
    half = 1 << bits - 1
    return [0, 1, 2, 3, 4, bits - 1, half - 1, half, half + 1, 2 * half - 2, 2 * half - 1]


def instruction(text: str, bits: int = 64, before: str = "") -> ir.Instruction:
    """The instruction with this text, in a function that has what the trials mention."""
    type = f"i{bits}"
    module = ir.parse_module(f"""
        @local = internal global i8 0, align 8
        @bare = internal global i8 0
        @weak = weak global i8 0, align 8
        declare {type} @llvm.smax.{type}({type}, {type})
        declare {type} @llvm.smin.{type}({type}, {type})
        declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
        define void @f({type} %a, {type} %b, i1 %c, ptr %p, ptr %q, ptr align 8 %r, float %x) {{
        entry:
          br i1 %c, label %other, label %last
        other:
          br label %last
        last:
          {before}
          {text}
          ret void
        }}""")
    return list(module.function("f").instructions())[-2]
