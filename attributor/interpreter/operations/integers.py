"""Integer operations. Each is written for plain ints, and `lift` extends it to the other values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeAlias

from ..errors import Undefined, Unsupported
from ..machine.core import Core
from ..values import POISON, UNDEF, Chosen, UndefBits, Value, signed

Operation: TypeAlias = Callable[..., Value]

_DIVISIONS = ("udiv", "sdiv", "urem", "srem")


def with_undef(value: int, mask: int, bits: int) -> Value:
    if not mask:
        return value
    return UNDEF if mask == (1 << bits) - 1 else UndefBits(value & ~mask, mask)


def split_undef(value: Value, bits: int) -> tuple[int, int]:
    """The defined bits, and the mask of the others."""
    if value is UNDEF:
        return 0, (1 << bits) - 1
    return (value.value, value.mask) if type(value) is UndefBits else (value, 0)


def is_undef(value: Value) -> bool:
    return value is UNDEF or type(value) is UndefBits


def has_free_bits(value: Value) -> bool:
    """Whether `split_undef` loses nothing."""
    return type(value) is int or value is UNDEF or (type(value) is UndefBits and not value.samples)


def samples(core: Core, value: Value, bits: int, hints: Sequence[int] = ()) -> Sequence[int]:
    """Values that it may have: the extremes, those nearest to `hints`, and a random one."""
    if not is_undef(value):
        return [core.settle(value, bits)]
    if type(value) is UndefBits and value.samples:
        return value.samples
    known, mask = split_undef(value, bits)
    sign = 1 << bits - 1
    patterns = (0, -1, 1, sign, sign - 1, *hints, core.random.getrandbits(bits))
    return list(dict.fromkeys(known | pattern & mask for pattern in patterns))


def lift(
    core: Core,
    plain: Operation,
    operands: Sequence[Value],
    bits: int,
    result_bits: int,
    *,
    is_total: bool,
) -> Value:
    """Apply `plain` to operands that are not all plain. A total one never gives poison or faults.

    Undef is tried with several values. If one gives poison the result may be poison, which is no
    better than poison; the bits in which the results differ are undef.
    """
    if POISON in operands:
        return POISON
    if any(map(is_undef, operands)):
        hints = [int(value) for value in operands if isinstance(value, int)]
        tries = product(*(samples(core, value, bits, hints) for value in operands))
        results = list(dict.fromkeys(plain(*values) for values in tries))
        if POISON in results:
            return POISON
        if result_bits == 1 and len(results) == 2 and is_total:
            return UNDEF
        core.note_choice("undef")
        mask = 0
        for result in results:
            mask |= result ^ results[0]
        if not mask & mask - 1:
            return with_undef(results[0], mask, result_bits)
        return UndefBits(results[0] & ~mask, mask, tuple(results[:8]))
    chosen = [value for value in operands if type(value) is Chosen]
    if chosen and not is_total:
        core.note_choice(chosen[0].cause)
    result = plain(*map(int, operands))
    if result is POISON or not chosen:
        return result
    pointers = {id(pointer): pointer for value in chosen for pointer in value.pointers}
    return Chosen(result, chosen[0].cause, tuple(pointers.values()))


def _wrapping(
    apply: Callable[[int, int], int], bits: int, flags: frozenset[str], is_shift: bool
) -> Operation:
    top, half = (1 << bits) - 1, 1 << bits - 1
    nsw, nuw = "nsw" in flags, "nuw" in flags
    if not (nsw or nuw or is_shift):
        return lambda a, b: apply(a, b) & top

    def checked(a: int, b: int) -> Value:
        if is_shift and b >= bits:
            return POISON
        result = apply(a, b)
        if nuw and not 0 <= result <= top:
            return POISON
        if nsw and not -half <= apply(signed(a, bits), b if is_shift else signed(b, bits)) < half:
            return POISON
        return result & top

    return checked


def _division(opcode: str, bits: int, is_exact: bool) -> Operation:
    top, half = (1 << bits) - 1, 1 << bits - 1
    is_signed, wants_quotient = opcode[0] == "s", opcode.endswith("div")

    def divide(a: int, b: int) -> Value:
        if not b:
            raise Undefined("division-by-zero", "the divisor is zero")
        if is_signed:
            if a == half and b == top:
                raise Undefined("division-overflow", "the least integer is divided by -1")
            a, b = signed(a, bits), signed(b, bits)
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        remainder = a - quotient * b
        if is_exact and remainder:
            return POISON
        return (quotient if wants_quotient else remainder) & top

    return divide


def plain_binary(opcode: str, bits: int, flags: frozenset[str] = frozenset()) -> Operation:
    match opcode:
        case "add" | "sub" | "mul":
            return _wrapping(getattr(operator, opcode), bits, flags, False)
        case "shl":
            return _wrapping(operator.lshift, bits, flags, True)
        case "or" if "disjoint" in flags:
            return lambda a, b: POISON if a & b else a | b
        case "and" | "or" | "xor":
            return {"and": operator.and_, "or": operator.or_, "xor": operator.xor}[opcode]
        case "lshr" | "ashr":
            top, is_exact, is_signed = (1 << bits) - 1, "exact" in flags, opcode == "ashr"

            def shift(a: int, b: int) -> Value:
                if b >= bits or (is_exact and a & (1 << b) - 1):
                    return POISON
                return (signed(a, bits) if is_signed else a) >> b & top

            return shift
    if opcode in _DIVISIONS:
        return _division(opcode, bits, "exact" in flags)
    raise Unsupported(f"the operation '{opcode}'")


def _bitwise_undef(opcode: str, a: Value, b: Value, bits: int) -> Value:
    """The exact result of an operation without flags on undef bits, or None if it has none."""
    (x, x_mask), (y, y_mask) = split_undef(a, bits), split_undef(b, bits)
    if opcode == "and":
        return with_undef(x & y, (x | x_mask) & (y | y_mask) & (x_mask | y_mask), bits)
    if opcode == "or":
        return with_undef(x | y, (x_mask | y_mask) & ~(x | y), bits)
    if opcode == "xor":
        return with_undef(x ^ y, x_mask | y_mask, bits)
    if opcode in ("add", "sub") and UNDEF in (a, b):
        return UNDEF
    if opcode == "mul" and 0 in (a, b):
        return 0
    if opcode in ("shl", "lshr") and not y_mask and y < bits:
        shift = plain_binary(opcode, bits)
        return with_undef(shift(x, y), shift(x_mask, y), bits)
    return None


def _address_arithmetic(opcode: str, a: Value, b: Value, result: int) -> Value:
    """The result where it is still an address, or where it does not depend on one; else None."""
    if opcode in ("add", "and") and type(a) is int:
        a, b = b, a
    if type(a) is not Chosen or not a.is_address or (target := a.pointers[0].object) is None:
        return None
    if type(b) is Chosen:
        is_distance = opcode == "sub" and b.is_address and b.pointers[0].object is target
        return result if is_distance else None
    if opcode in ("add", "sub"):
        return Chosen(result, a.cause, a.pointers, is_address=True)
    if (opcode == "and" and b < target.align) or (opcode == "urem" and target.align % b == 0):
        return result
    return None


def binary(core: Core, opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    plain = plain_binary(opcode, bits, flags)

    def general(a: Value, b: Value) -> Value:
        if opcode in _DIVISIONS and POISON in (a, b):
            if b is POISON:
                raise Undefined("division-by-zero", "the divisor is poison")
            for divisor in samples(core, b, bits):  # a poison dividend may be the least integer
                plain(1 << bits - 1, divisor)
        if a is POISON or b is POISON:
            return POISON
        if not flags and has_free_bits(a) and has_free_bits(b):
            exact = _bitwise_undef(opcode, a, b, bits)
        elif not flags and isinstance(a, int) and isinstance(b, int):
            exact = _address_arithmetic(opcode, a, b, plain(int(a), int(b)))
        else:
            exact = None
        if exact is not None:
            return exact
        is_partial = opcode in (*_DIVISIONS, "shl", "lshr", "ashr") and type(b) is not int
        is_total = not flags and not is_partial and opcode not in ("sdiv", "srem")
        return lift(core, plain, (a, b), bits, bits, is_total=is_total)

    return lambda a, b: plain(a, b) if type(a) is int and type(b) is int else general(a, b)


def plain_compare(predicate: str, bits: int, flags: frozenset[str]) -> Operation:
    order = getattr(operator, predicate[-2:])
    half = 1 << bits - 1
    flip = half if predicate[0] == "s" else 0
    if "samesign" in flags:
        return lambda a, b: POISON if (a ^ b) & half else 1 if order(a, b) else 0
    return lambda a, b: 1 if order(a ^ flip, b ^ flip) else 0


def compare(core: Core, predicate: str, bits: int, flags: frozenset[str]) -> Operation:
    plain = plain_compare(predicate, bits, flags)
    return lambda a, b: (
        plain(a, b)
        if type(a) is int and type(b) is int
        else lift(core, plain, (a, b), bits, 1, is_total=not flags)
    )


def resize(
    core: Core, opcode: str, bits: int, new_bits: int, flags: frozenset[str] = frozenset()
) -> Operation:
    """`trunc`, `zext` or `sext`."""
    top, half = (1 << new_bits) - 1, 1 << bits - 1

    def checked(a: int) -> Value:
        if ("nneg" in flags and a & half) or ("nuw" in flags and a > top):
            return POISON
        if "nsw" in flags and signed(a & top, new_bits) != signed(a, bits):
            return POISON
        return a & top

    plain: Operation = checked if flags else top.__and__
    if opcode == "sext":
        plain = lambda a: (a ^ half) - half & top  # noqa: E731

    def general(a: Value) -> Value:
        if not flags and is_undef(a) and has_free_bits(a):
            value, mask = split_undef(a, bits)
            if opcode != "sext" or not mask & half:
                return with_undef(plain(value), mask & top, new_bits)
        return lift(core, plain, (a,), bits, new_bits, is_total=not flags)

    return lambda a: plain(a) if type(a) is int else general(a)
