"""What generated programs may contain."""

from __future__ import annotations

from collections.abc import Iterable

from attributor.errors import AttributorError

# Most programs have none of these, so fewer modules get each.
RARE_FEATURES = frozenset({
    "allocators", "async_contexts", "coroutines", "hooks", "jumps", "nobuiltin", "pools",
    "read_back", "speculatable", "targets", "vectors",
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
    "jumps": ("heap",),
    "nobuiltin": ("indirect_calls",),
    "pools": ("bundles",),
    "targets": ("globals", "mixed_accesses"),
    "vectors": ("globals", "mixed_accesses", "undef"),
}


def checked_features(features: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([features] if isinstance(features, str) else features)
    if unknown := chosen - ALL_FEATURES:
        known = ", ".join(sorted(ALL_FEATURES))
        raise AttributorError(f"no feature is named '{min(unknown)}'; there are: {known}")
    return chosen
