"""What the common intrinsics and C library functions do, for declarations that say nothing."""

from __future__ import annotations

from collections.abc import Container
from functools import cache, lru_cache

from attributor import ir
from attributor.attributes.framework.models import CallModel

_LEAF = "nocallback nofree nosync nounwind willreturn"
_PURE = f"{_LEAF} memory(none)"
_IN = "ptr captures(none) readonly"
_OUT = "ptr captures(none) writeonly"
_KEPT = "ptr captures(none)"
_HEAP = 'nocallback nounwind willreturn "alloc-family"="malloc"'
_NEW = f"{_HEAP} nofree memory(inaccessiblemem: readwrite, errnomem: write)"

# With defined operands these give a defined result.
TOTAL_INTRINSICS = frozenset(
    """smax smin umax umin scmp ucmp bswap bitreverse ctpop fshl fshr sadd.sat uadd.sat ssub.sat
    usub.sat sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow
    smul.with.overflow umul.with.overflow fabs copysign sqrt fma fmuladd floor ceil trunc rint
    nearbyint round roundeven minnum maxnum minimum maximum minimumnum maximumnum canonicalize
    arithmetic.fence sin cos tan asin acos atan atan2 sinh cosh tanh sincos exp exp2 exp10 log log2
    log10 pow powi ldexp frexp modf is.fpclass fptosi.sat fptoui.sat fptrunc.round lround llround
    lrint llrint ptrmask""".split()  # noqa: SIM905
)
_OTHER_PURE_INTRINSICS = """abs ctlz cttz sshl.sat ushl.sat smul.fix umul.fix expect objectsize
    donothing threadlocal.address strip.invariant.group vscale stepvector vector.reduce
    vector.insert vector.extract vector.reverse get.active.lane.mask dbg eh.typeid.for
    frameaddress returnaddress ssa.copy"""
_CONSTRAINED_INTRINSICS = """fadd fsub fmul fdiv frem fma fmuladd fcmp fcmps sitofp uitofp fptosi
    fptoui fpext fptrunc sqrt"""
_MATH = "sin cos tan exp exp2 log log2 log10 sqrt"
_EXACT_MATH = "fabs floor ceil trunc round"

_DECLARATIONS = {
    **{
        f"llvm.{name}": f"void @() {_PURE}"
        for name in (*TOTAL_INTRINSICS, *_OTHER_PURE_INTRINSICS.split())
    },
    **{
        f"llvm.experimental.constrained.{name}": (
            f"void @() {_LEAF} memory(inaccessiblemem: readwrite)"
        )
        for name in _CONSTRAINED_INTRINSICS.split()
    },
    "llvm.assume": f"void @(i1 noundef) {_LEAF} memory(inaccessiblemem: write)",
    "llvm.sideeffect": f"void @() {_LEAF} memory(inaccessiblemem: readwrite)",
    "llvm.experimental.noalias.scope.decl": f"void @() {_LEAF} memory(inaccessiblemem: readwrite)",
    "llvm.launder.invariant.group": f"void @() {_LEAF} memory(inaccessiblemem: readwrite)",
    "llvm.is.constant": f"void @() {_PURE} convergent",
    "llvm.lifetime": f"void @({_KEPT}, {_KEPT}) {_LEAF} memory(argmem: readwrite)",
    "llvm.invariant.start": f"void @(i64, {_KEPT}) {_LEAF} memory(argmem: readwrite)",
    "llvm.invariant.end": f"void @(ptr, i64, {_KEPT}) {_LEAF} memory(argmem: readwrite)",
    "llvm.prefetch": f"void @({_IN}) {_LEAF} memory(argmem: readwrite, inaccessiblemem: readwrite)",
    "llvm.stacksave": f"void @() {_LEAF}",
    "llvm.stackrestore": f"void @() {_LEAF}",
    "llvm.va_start": f"void @() {_LEAF}",
    "llvm.va_copy": f"void @() {_LEAF}",
    "llvm.va_end": f"void @() {_LEAF}",
    "llvm.memcpy": f"void @({_OUT}, {_IN}) {_LEAF} memory(argmem: readwrite)",
    "llvm.memmove": f"void @({_OUT}, {_IN}) {_LEAF} memory(argmem: readwrite)",
    "llvm.memset": f"void @({_OUT}) {_LEAF} memory(argmem: write)",
    "llvm.masked.load": f"void @({_KEPT}) {_LEAF} memory(argmem: read)",
    "llvm.masked.store": f"void @(i1, {_KEPT}) {_LEAF} memory(argmem: write)",
    "llvm.masked.gather": f"void @() {_LEAF} memory(read)",
    "llvm.masked.scatter": f"void @() {_LEAF} memory(write)",
    "llvm.trap": "void @() noreturn nounwind memory(inaccessiblemem: write)",
    "llvm.ubsantrap": "void @() noreturn nounwind memory(inaccessiblemem: write)",
    "llvm.debugtrap": "void @() nounwind",
    "malloc": f'noalias noundef ptr @(i64) {_NEW} allockind("alloc,uninitialized") allocsize(0)',
    "calloc": f'noalias noundef ptr @(i64, i64) {_NEW} allockind("alloc,zeroed") allocsize(0,1)',
    "aligned_alloc": (
        f"noalias noundef ptr @(i64 allocalign, i64) {_NEW}"
        ' allockind("alloc,uninitialized,aligned") allocsize(1)'
    ),
    "realloc": (
        f"noalias noundef ptr @(ptr allocptr captures(none), i64) {_HEAP} allocsize(1)"
        ' allockind("realloc") memory(argmem: readwrite, inaccessiblemem: readwrite,'
        " errnomem: write)"
    ),
    "free": (
        f'void @(ptr allocptr captures(none)) {_HEAP} allockind("free")'
        " memory(argmem: readwrite, inaccessiblemem: readwrite)"
    ),
    "memcpy": f"ptr @(ptr returned writeonly, {_IN}, i64) {_LEAF} memory(argmem: readwrite)",
    "memmove": f"ptr @(ptr returned writeonly, {_IN}, i64) {_LEAF} memory(argmem: readwrite)",
    "memset": f"ptr @(ptr returned writeonly, i32, i64) {_LEAF} memory(argmem: write)",
    "strcpy": f"ptr @(ptr returned writeonly, {_IN}) {_LEAF} memory(argmem: readwrite)",
    "memcmp": f"i32 @({_IN}, {_IN}, i64) {_LEAF} memory(argmem: read)",
    "bcmp": f"i32 @({_IN}, {_IN}, i64) {_LEAF} memory(argmem: read)",
    "strcmp": f"i32 @({_IN}, {_IN}) {_LEAF} memory(argmem: read)",
    "strncmp": f"i32 @({_IN}, {_IN}, i64) {_LEAF} memory(argmem: read)",
    "strlen": f"i64 @({_IN}) {_LEAF} memory(argmem: read)",
    "strchr": f"ptr @(ptr, i32) {_LEAF} memory(argmem: read)",
    "memchr": f"ptr @(ptr, i32, i64) {_LEAF} memory(argmem: read)",
    "abort": "void @() noreturn nounwind",
    "exit": "void @(i32) noreturn",
    **{
        name + suffix: f"double @(double) {_LEAF} memory({effects})"
        for names, effects in ((_MATH, "errnomem: write"), (_EXACT_MATH, "none"))
        for name in names.split()
        for suffix in ("", "f")
    },
}


# The leading parameters of the intrinsics whose operands the rules look at.
_SHAPES = {
    "memcpy": (ir.PointerType, ir.PointerType, ir.IntType, ir.IntType),
    "memmove": (ir.PointerType, ir.PointerType, ir.IntType, ir.IntType),
    "memset": (ir.PointerType, ir.IntType, ir.IntType, ir.IntType),
    "assume": (ir.IntType,),
}
# How many leading parameters have the type of the result.
_LIKE_RESULT = {
    **dict.fromkeys(("smin", "smax", "umin", "umax", "expect"), 2),
    **dict.fromkeys(("ssa", "launder", "strip", "threadlocal", "ptrmask"), 1),
}


@lru_cache(maxsize=1024)  # it is asked at each look at a call, and a module has few intrinsics
def has_known_shape(name: str, type: ir.FunctionType) -> bool:
    """False for an intrinsic that is declared or called with operands that it cannot have."""
    if not name.startswith("llvm."):
        return True
    family, parameters = name.split(".", 2)[1], type.parameters
    if family == "lifetime":
        return bool(parameters) and isinstance(parameters[-1], ir.PointerType)
    if kinds := _SHAPES.get(family):
        return len(parameters) >= len(kinds) and all(map(isinstance, parameters, kinds))
    if count := _LIKE_RESULT.get(family):
        is_whole = len(parameters) >= count + (family == "ptrmask")
        return is_whole and all(each is type.result for each in parameters[:count])
    return True


def table_name(name: str, table: Container[str] = _DECLARATIONS) -> str | None:
    """The entry for a function: its name, which for an intrinsic may go on with suffixes."""
    while name not in table:
        if not name.startswith("llvm."):
            return None
        name = name.rpartition(".")[0]
    return name


@cache
def library_model(entry: str) -> CallModel:
    return CallModel(_DECLARATIONS[entry].replace("@(", f"@{entry}(", 1))
