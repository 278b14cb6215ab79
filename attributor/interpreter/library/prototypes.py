"""The types that each built-in body is written for. A module may declare a name in any way."""

from __future__ import annotations

import re
from collections.abc import Sequence

from attributor import ir

from ..errors import Unsupported
from ..operations.functions import FLOAT_FUNCTIONS
from .cxx import CXX

# A plural is a scalar or a vector. In one prototype, all plurals and `vector` have the same lanes.
_LANEWISE: dict[str, type[ir.Type]] = {
    "ints": ir.IntType,
    "other_ints": ir.IntType,
    "bools": ir.IntType,
    "floats": ir.FloatType,
    "ptrs": ir.PointerType,
    "vector": ir.Type,
}
_PLAIN: dict[str, type[ir.Type]] = {
    "int": ir.IntType,
    "constant": ir.IntType,
    "i8": ir.IntType,
    "float": ir.FloatType,
    "ptr": ir.PointerType,
    "void": ir.VoidType,
    "token": ir.TokenType,
    "any": ir.Type,
}
_BITS = {"bools": 1, "i8": 8}
# Each use of any other word in one prototype is the same type.
_INDEPENDENT = ("int", "constant", "ptr")

_FLOAT_OPERANDS = dict.fromkeys(FLOAT_FUNCTIONS, 1) | {
    **dict.fromkeys(["fmod", "atan2", "pow", "copysign", "fmin", "fmax"], 2),
    **{name: 2 for name in FLOAT_FUNCTIONS if name.startswith(("min", "max"))},
    **dict.fromkeys(["fma", "fmuladd"], 3),
}

_INTRINSICS = {
    "ints(ints)": "ctpop bswap bitreverse",
    "ints(ints, constant)": "abs ctlz cttz",
    "ints(ints, ints)": "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
    "ints(ints, ints, ints)": "fshl fshr",
    "other_ints(ints, ints)": "scmp ucmp",
    "{ints, bools}(ints, ints)": "sadd.with.overflow uadd.with.overflow ssub.with.overflow "
    "usub.with.overflow smul.with.overflow umul.with.overflow",
    "ints(floats)": "fptosi.sat fptoui.sat",
    "bools(floats, constant)": "is.fpclass",
    "vector(vector)": "vector.reverse",
    "ptrs(ptrs, ints)": "ptrmask",
    "any(any, ...)": "expect expect.with.probability annotation ptr.annotation ssa.copy "
    "threadlocal.address launder.invariant.group strip.invariant.group arithmetic.fence",
    "void(...)": "donothing prefetch var.annotation experimental.noalias.scope.decl pseudoprobe "
    "fake.use va_end trap debugtrap ubsantrap",
    "token()": "experimental.convergence.entry experimental.convergence.anchor "
    "experimental.convergence.loop",
    "void(ptr, ptr, int, constant)": "memcpy memmove memcpy.inline",
    "void(ptr, i8, int, constant)": "memset memset.inline",
    "vector(ptr, bools, vector) or vector(ptr, int, bools, vector)": "masked.load",
    "vector(ptrs, bools, vector) or vector(ptrs, int, bools, vector)": "masked.gather",
    "void(vector, ptr, bools) or void(vector, ptr, int, bools)": "masked.store",
    "void(vector, ptrs, bools) or void(vector, ptrs, int, bools)": "masked.scatter",
    "void(ptr) or void(int, ptr)": "lifetime.start lifetime.end",
    "ptr(constant, ptr)": "invariant.start",
    "void(ptr, constant, ptr)": "invariant.end",
    "ptr()": "stacksave swift.async.context.addr",
    "ptr(ptr, constant, constant)": "coro.promise",
    "void(ptr)": "stackrestore va_start",
    "void(ptr, ptr)": "va_copy",
    "void(int)": "assume nvvm.barrier.cta.sync.aligned.all",
    "void()": "sideeffect nvvm.barrier0 amdgcn.s.barrier",
    "int(ptr, constant, ...)": "objectsize",
    "int(any)": "is.constant",
    "int(ptr)": "eh.typeid.for",
    "int()": "nvvm.read.ptx.sreg.tid.x nvvm.read.ptx.sreg.ntid.x amdgcn.workitem.id.x",
}
_REDUCTIONS = {
    "int(vector)": "add mul and or xor smax smin umax umin",
    "float(float, vector)": "fadd fmul",
    "float(vector)": "fmax fmin fmaximum fminimum",
}
# The result of one that never returns is `any`, since old C declares it as an int.
_LIBRARY = {
    "int(int)": "abs labs llabs putchar",
    "ptr(int)": "malloc valloc pvalloc __cxa_allocate_exception",
    "ptr(int, int)": "calloc aligned_alloc memalign",
    "ptr(ptr, int)": "realloc strndup strchr strrchr",
    "int(ptr, int, int)": "posix_memalign",
    "void(ptr)": "free __cxa_free_exception __cxa_guard_release __cxa_guard_abort",
    "ptr(ptr)": "strdup __cxa_get_exception_ptr __cxa_begin_catch",
    "ptr()": "__errno_location",
    "ptr(ptr, ptr, int)": "memcpy memmove strncpy",
    "ptr(ptr, int, int)": "memset memchr",
    "int(ptr, ptr, int)": "memcmp bcmp strncmp",
    "int(ptr)": "strlen puts fflush atexit __cxa_guard_acquire setjmp _setjmp",
    "int(ptr, int)": "strnlen sigsetjmp __sigsetjmp",
    "int(ptr, ptr)": "strcmp fputs",
    "ptr(ptr, ptr)": "strcpy strcat",
    "int(ptr, ...)": "printf",
    "int(int, ptr)": "putc fputc",
    "int(ptr, ptr, ...)": "fprintf sprintf",
    "int(ptr, int, int, ptr)": "fwrite",
    "int(ptr, int, ptr, ...)": "snprintf",
    "int(ptr, ptr, ptr)": "__cxa_atexit",
    "void()": "__cxa_end_catch",
    "any(int)": "exit _exit _Exit",
    "any(ptr, int)": "longjmp _longjmp siglongjmp __longjmp_chk",
    "any(ptr, ptr, ptr)": "__cxa_throw",
    "any()": "__cxa_rethrow",
    "any(...)": "abort __assert_fail _ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected",
}


def _by_name(prefix: str, table: dict[str, str]) -> dict[str, str]:
    return {prefix + name: text for text, names in table.items() for name in names.split()}


def _uniform(word: str, count: int) -> str:
    return f"{word}({', '.join([word] * count)})"


def _of_new(name: str) -> str:
    return f"ptr(int{', int' * ('align_val_t' in name)}{', ptr' * ('nothrow' in name)})"


PROTOTYPES = {
    **_by_name("llvm.", _INTRINSICS),
    **_by_name("llvm.vector.reduce.", _REDUCTIONS),
    **_by_name("", _LIBRARY),
    **{f"llvm.{name}": _uniform("floats", count) for name, count in _FLOAT_OPERANDS.items()},
    **{
        name + suffix: _uniform("float", count)
        for name, count in _FLOAT_OPERANDS.items()
        for suffix in ("", "f", "l")
    },
    **{name: _of_new(name) for name in CXX if name.startswith("_Zn")},
    **{name: "void(ptr, ...)" for name in CXX if name.startswith("_Zd")},
}


def check_prototype(name: str, function: ir.Function, call: ir.Call | None) -> None:
    """The operands count, not the declaration, which old C may leave as `(...)`."""
    operands: Sequence[ir.Value] = call.arguments if call else function.arguments
    wanted, result = PROTOTYPES[name], function.return_type
    is_declared_right = not function.is_intrinsic or len(operands) == len(function.arguments)
    fits = any(_fits(name, each, result, operands) for each in wanted.split(" or "))
    if not fits or not (is_declared_right or name == "llvm.fake.use"):
        given = ", ".join(str(operand.type) for operand in operands)
        raise Unsupported(f"a call of {function.reference} as {result}({given}): it is {wanted}")


def _fits(name: str, prototype: str, result: ir.Type, operands: Sequence[ir.Value]) -> bool:
    returns, takes = (re.findall(r"\w+", part) for part in prototype.split("("))
    if len(operands) < len(takes) or (len(operands) > len(takes) and "..." not in prototype):
        return False
    given = list(zip(takes, operands, strict=False))
    if any(word == "constant" and not isinstance(v, ir.ConstantInt) for word, v in given):
        return False
    pairs = [(word, operand.type) for word, operand in given]
    if len(returns) > 1:
        if not isinstance(result, ir.StructType) or len(result.contained) != len(returns):
            return False
        pairs += zip(returns, result.contained, strict=True)
    elif not _is_discarded(name, returns[0], result):
        pairs.append((returns[0], result))
    if name.startswith("llvm.vector.reduce.") and result is not operands[-1].type.scalar:
        return False
    if name == "llvm.bswap" and getattr(result.scalar, "bits", 0) % 16:
        return False
    return _agree(pairs)


def _is_discarded(name: str, word: str, result: ir.Type) -> bool:
    is_void = isinstance(result, ir.VoidType)
    return is_void and word in ("int", "ptr") and not name.startswith("llvm.")


def _agree(pairs: Sequence[tuple[str, ir.Type]]) -> bool:
    bound: dict[str, ir.Type] = {}
    lanes = set()
    for word, type in pairs:
        if word not in _INDEPENDENT and bound.setdefault(word, type) is not type:
            return False
        if word in _LANEWISE:
            lanes.add(type.count if isinstance(type, ir.VectorType) else None)
        scalar = type.scalar if word in _LANEWISE else type
        if not isinstance(scalar, _LANEWISE.get(word) or _PLAIN[word]):
            return False
        if word in _BITS and scalar is not ir.IntType(_BITS[word]):
            return False
    return len(lanes) <= 1 and not ("vector" in bound and None in lanes)
