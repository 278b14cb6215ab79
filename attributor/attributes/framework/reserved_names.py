"""The names under which LLVM's later passes, or its code generator, look for a symbol."""

from __future__ import annotations

import re

# Found by instrumentation, by garbage collection, or by a runtime library.
_OF_PASSES = """
    llvm\\..* llvm_gc_root_chain __llvm_(?!omp_).* __profn_.* __covrec_.* gc\\.safepoint_poll
    __cfi_.* __sanitizer_.*
    __(?:asan|hwasan|msan|tsan|dfsan|nsan|rtsan|tysan|memprof|sancov|safestack|xray)_.*
    __stack_chk_.* __stack_smash_handler __guard_local __ssp_canary_word __security_.*
"""

# What code generation calls for an operation that the target lacks.
_MACHINE_MODE = "(?:[qhsdt]i|[hbsdxtk]f|[hsdxtk]c)"
_OF_CODE_GENERATION = f"""
    __[a-z]+{_MACHINE_MODE}[234]? __(?:aeabi|gnu|gcc|atomic|sync|emutls|aarch64|arm|riscv)_.*
    __(?:hexagon|mspabi|mips16|rt)_.* _(?:all|aull)(?:div|rem|mul|shl|shr) _+chkstk.* _+alloca
    __morestack.* _+tls_get_addr _Unwind_.* __cxa_(?:end_cleanup|atexit) __dso_handle atexit abort
    __clear_cache __x86_(?:return|indirect)_thunk.* _*mcount __fentry__ objc_.*
    fe[gs]et(?:env|mode|round)
"""

# What the optimiser makes of loops, of intrinsics, and of calls of other library functions.
_OF_THE_C_LIBRARY = """
    (?:__)?(?:mem(?:cpy|move|set|pcpy|ccpy)|st[rp]n?cpy|strn?cat|v?s?n?printf|strl(?:cpy|cat))(?:_chk)?
    mem(?:cmp|chr|rchr) bcmp (?:__)?bzero memset_pattern(?:4|8|16) str(?:len|chr|rchr|n?cmp|dup)
    wcslen puts putchar fput[cs] fwrite fprintf (?:__small_|[fs]?i)[fs]?printf
    _Zn[wa][mj].*hot_cold.*
"""
# LLVM adds calls of the first two. The C library must then find the rest of the same allocator.
_OF_THE_ALLOCATOR = """
    malloc calloc realloc reallocarray c?free free(?:_aligned)?_sized aligned_alloc
    (?:posix_)?memalign p?valloc malloc_usable_size
"""
_MATH = """
    a?(?:sin|cos|tan)h? atan2 sincos(?:pi)? (?:sin|cos)pi exp(?:2|10|m1)? log(?:2|10|1p|b)? pow sqrt
    cbrt hypot fabs floor ceil trunc l?l?rint l?l?round roundeven nearbyint fmod remainder fma
    fm(?:in|ax)(?:imum(?:_num)?)? copysign ldexp scalbn frexp modf erf
"""


def _any_of(patterns: str) -> str:
    return "(?:" + "|".join(patterns.split()) + ")"


_ON_ANY_TARGET = re.compile(_any_of(_OF_PASSES))
_WITH_A_C_LIBRARY = re.compile(
    _any_of(_OF_CODE_GENERATION + _OF_THE_C_LIBRARY + _OF_THE_ALLOCATOR)
    + f"|(?:__)?{_any_of(_MATH)}(?:[fl]|f128)?(?:_stret|_finite)?"
)


def is_reserved(name: str, *, on_gpu: bool) -> bool:
    """Whether LLVM may add a use of the symbol of this name. On a GPU it calls no library."""
    if _ON_ANY_TARGET.fullmatch(name):
        return True
    return not on_gpu and _WITH_A_C_LIBRARY.fullmatch(name) is not None
