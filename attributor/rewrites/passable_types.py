"""Which values may become new parameters.

A back end can load and store many types that it has no way to pass. It then stops with an error, or
crashes. So only the types that are known to work are allowed.
"""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir

_FLOATS = frozenset(map(ir.FloatType, ("float", "double")))
_LANES = _FLOATS | frozenset(map(ir.IntType, (8, 16, 32, 64)))
_MAX_INTEGER_BITS = 64
_TARGET = ('"target-cpu"', '"target-features"', '"use-soft-float"')
_WITHOUT_FLOAT_REGISTERS = frozenset(["-sse2", "-x87"])
_X86 = ("x86_64", "i386", "i486", "i586", "i686")
_WITH_SHORT_VECTORS = ("aarch64", "arm64", "amdgcn", "nvptx")
_SHORT_VECTOR_BITS = 128
_PLAIN_X86_VECTOR_BITS = 256  # how a wider one is passed depends on the function


def is_passed_alike(type: ir.Type, bits: int, functions: Sequence[ir.Function]) -> bool:
    """Whether the functions all have a way to pass a value of so many bits, and the same one."""
    if isinstance(type, ir.PointerType | ir.IntType):
        return bits <= _MAX_INTEGER_BITS or isinstance(type, ir.PointerType)
    if len({tuple(map(each.attributes.get, _TARGET)) for each in functions}) > 1:
        return False
    features = str(functions[0].attributes.get('"target-features"', "")).split(",")
    if not _WITHOUT_FLOAT_REGISTERS.isdisjoint(features):
        return False
    if not isinstance(type, ir.VectorType):
        return type in _FLOATS or type is ir.FloatType("x86_fp80")
    is_plain = type.scalar in _LANES or isinstance(type.scalar, ir.PointerType)
    return is_plain and all(_takes_a_vector(each, bits) for each in functions)


def _takes_a_vector(function: ir.Function, bits: int) -> bool:
    triple = function.module.triple
    if triple and not triple.startswith(_X86):
        return triple.startswith(_WITH_SHORT_VECTORS) and bits <= _SHORT_VECTOR_BITS
    width = str(function.attributes.get('"min-legal-vector-width"', bits))
    return bits <= _PLAIN_X86_VECTOR_BITS or (width.isdecimal() and bits <= int(width))
