"""What generated programs may contain, and the targets that they may be for."""

from __future__ import annotations

from collections.abc import Iterable

from attributor import ir
from attributor.errors import AttributorError

# Most programs have none of these, so fewer modules get each.
RARE_FEATURES = frozenset({
    "allocators", "async_contexts", "coroutines", "floats", "hooks", "jumps", "nobuiltin",
    "out_parameters", "pools", "read_back", "signatures", "spare_bytes", "speculatable", "targets",
    "vectors",
})  # fmt: skip
ALL_FEATURES = RARE_FEATURES | {
    "aggregates", "aliases", "assume", "atomics", "bundles", "byval", "callbacks", "dead_code",
    "declarations", "endless", "exceptions", "globals", "heap", "indirect_calls", "lifetimes",
    "linkages", "loops", "memory_intrinsics", "mixed_accesses", "musttail", "null",
    "out_of_bounds", "pointer_integers", "pointers_in_memory", "poison_attributes",
    "poison_flags", "recursion", "switch", "undef", "volatile",
}  # fmt: skip
"""The names of all that a generated module may contain."""

# A module that takes a feature takes these too if it may, since alone that one shows little.
COMPANIONS = {
    "allocators": ("heap", "mixed_accesses"),
    "jumps": ("heap", "out_parameters"),
    "nobuiltin": ("indirect_calls",),
    "pools": ("bundles", "volatile"),
    "read_back": ("undef",),
    "signatures": ("byval", "linkages", "pointers_in_memory"),
    "speculatable": ("pointer_integers",),
    "targets": ("globals", "mixed_accesses"),
    "vectors": ("globals", "mixed_accesses", "undef"),
}


def checked_features(features: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([features] if isinstance(features, str) else features)
    if unknown := chosen - ALL_FEATURES:
        known = ", ".join(sorted(ALL_FEATURES))
        raise AttributorError(f"no feature is named '{min(unknown)}'; there are: {known}")
    return chosen


# All have 64-bit pointers, as the generator's contracts assume. The analyses need not know them.
LAYOUTS = {
    "bpfeb": "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "loongarch64-unknown-linux-gnu": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "mips64-unknown-linux-gnuabi64": "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    "s390x-unknown-linux-gnu": "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "sparcv9-unknown-linux-gnu": "E-m:e-i64:64-i128:128-n32:64-S128",
}


def real_layout(module: ir.Module) -> ir.DataLayout | None:
    """That of the module's target if it is one of these, and the module has no other."""
    if module.triple in LAYOUTS and not str(module.data_layout):
        return ir.DataLayout(LAYOUTS[module.triple])
    return None
