"""The allocation functions, and which heap a call of one will use after interposition."""

from __future__ import annotations

from collections.abc import Mapping

from attributor.engine import Input, Query
from attributor.ir import Call, Function, GlobalValue, Instruction, MDNode, MDString, Module, Value

PREFIX = "__hipstdpar_"
# On a call of a real allocator that stands for a hidden one. It is not interposed.
REAL_ATTRIBUTE = '"hipstdpar-real"'
# Named metadata, which outlives optimisation and linking, with the names of the pinned functions.
_PINNED = "hipstdpar.real"

_ALIGNED, _NOTHROW = "St11align_val_t", "RKSt9nothrow_t"


def _libc(name: str) -> tuple[str, ...]:
    return name, f"__builtin_{name}", f"__libc_{name}"


def _new(parameters: str) -> tuple[str, ...]:
    return f"_Znwm{parameters}", f"_Znam{parameters}"


def _delete(parameters: str) -> tuple[str, ...]:
    return f"_ZdlPv{parameters}", f"_ZdaPv{parameters}"


_ALLOCATING = {
    "malloc": _libc("malloc"),
    "calloc": _libc("calloc"),
    "aligned_alloc": ("aligned_alloc", "memalign", "__libc_memalign"),
    "mmap": ("mmap",),
    "operator_new": (*_new(""), "__builtin_operator_new"),
    "operator_new_nothrow": _new(_NOTHROW),
    "operator_new_aligned": _new(_ALIGNED),
    "operator_new_aligned_nothrow": _new(_ALIGNED + _NOTHROW),
}
_RESIZING = {"realloc": _libc("realloc"), "realloc_array": ("reallocarray",)}
_FREEING = {
    "free": _libc("free"),
    "munmap": ("munmap",),
    "operator_delete": (*_delete(""), "__builtin_operator_delete"),
    "operator_delete_sized": _delete("m"),
    "operator_delete_aligned": _delete(_ALIGNED),
    "operator_delete_aligned_sized": _delete("m" + _ALIGNED),
}
_STORING: dict[str, tuple[str, ...]] = {"posix_aligned_alloc": ("posix_memalign",)}

REPLACEMENTS = {
    original: PREFIX + replacement
    for table in (_ALLOCATING, _RESIZING, _FREEING, _STORING)
    for replacement, originals in table.items()
    for original in originals
}
REPLACEMENT_NAMES = tuple(dict.fromkeys(REPLACEMENTS.values()))
HIDDEN = {
    PREFIX + "hidden_malloc": "__libc_malloc",
    PREFIX + "hidden_free": "__libc_free",
    PREFIX + "hidden_memalign": "__libc_memalign",
    PREFIX + "hidden_mmap": "mmap",
    PREFIX + "hidden_munmap": "munmap",
}


def _all_names(*replacements: str) -> set[str]:
    names = {PREFIX + name for name in replacements}
    names |= {original for original, name in REPLACEMENTS.items() if name in names}
    return names | {hidden for hidden, real in HIDDEN.items() if real in names}


# The names written out here have no replacement, so they always use the system's heap.
RETURNS_MEMORY = _all_names(*_ALLOCATING, *_RESIZING) | {
    *("strdup", "strndup", "wcsdup", "valloc", "pvalloc", "mmap64", "mremap", "_Znwj", "_Znaj"),
}
RELEASES_MEMORY = _all_names(*_FREEING, *_RESIZING) | {
    *("mremap", *_delete(_NOTHROW), *_delete(_ALIGNED + _NOTHROW)),
}
STORES_MEMORY = _all_names(*_STORING)
# For each heap, the functions that give its memory out and those that take it back.
HEAPS = (
    (
        _all_names("malloc", "calloc", "aligned_alloc", *_RESIZING, *_STORING),
        _all_names("free", *_RESIZING),
    ),
    (_all_names("mmap"), _all_names("munmap")),
    (
        _all_names("operator_new", "operator_new_nothrow"),
        _all_names("operator_delete", "operator_delete_sized"),
    ),
    (
        _all_names("operator_new_aligned", "operator_new_aligned_nothrow"),
        _all_names("operator_delete_aligned", "operator_delete_aligned_sized"),
    ),
)


def library_name(symbol: GlobalValue) -> str:
    """Its name, or the empty string for a local symbol, which is not the C library's."""
    return "" if symbol.is_local and not symbol.name.startswith(PREFIX) else symbol.name


def has_replacements(module: Module) -> bool:
    return any(isinstance(module.symbol(name), Function) for name in REPLACEMENT_NAMES)


def replacement_of(original: GlobalValue) -> Function | None:
    """The replacement that the uses of an allocation function move to."""
    name = None if is_pinned(original) else REPLACEMENTS.get(library_name(original))
    found = original.module.symbol(name) if name else None
    return found if isinstance(found, Function) else None


def pin(real: GlobalValue) -> None:
    """Keep later runs from moving any use of a real allocator.

    Its address stands for a hidden function's. An optimiser can copy that to any instruction, so
    no mark on the present users would last.
    """
    if not is_pinned(real):
        module = real.module
        nodes = module.named_metadata.get(_PINNED, ())
        module.set_named_metadata(_PINNED, [*nodes, MDNode([MDString(real.name)])])


def is_pinned(real: GlobalValue) -> bool:
    nodes = real.module.named_metadata.get(_PINNED, ())
    return any(MDString(real.name) in node.operands for node in nodes)


def users_of(symbol: GlobalValue) -> list[Instruction | GlobalValue]:
    """The instructions and globals that name a symbol, also inside a constant."""
    found: dict[Instruction | GlobalValue, None] = {}
    pending: list[Value] = [symbol]
    seen = set(pending)
    for value in pending:
        for use in value.uses:
            if isinstance(use.user, Instruction | GlobalValue):
                found[use.user] = None
            elif use.user not in seen:
                seen.add(use.user)
                pending.append(use.user)
    return list(found)


def can_be_aliased(function: Function) -> bool:
    """Whether the module emits its body, as the target of an alias must."""
    return not function.is_declaration and function.linkage != "available_externally"


def is_real_call(user: Value) -> bool:
    """Whether this was a call of a hidden function before an earlier run of the pass."""
    return isinstance(user, Call) and user.has(REAL_ATTRIBUTE)


@Input
def _replacements(q: Query, module: Module) -> Mapping[GlobalValue, Function]:
    originals = filter(None, map(module.symbol, REPLACEMENTS))
    return {each: found for each in originals if (found := replacement_of(each))}


def redirected(q: Query, call: Call, callee: Function) -> Function | None:
    """The replacement that a call of `callee` will go to."""
    if callee.name not in REPLACEMENTS or is_real_call(call):
        return None
    return _replacements(q, callee.module).get(callee)


def is_interposed(q: Query, call: Call, callee: Function) -> bool:
    """Whether a call of an allocation function will use the replacements' heap."""
    return callee.name in REPLACEMENT_NAMES or redirected(q, call, callee) is not None
