"""How many facts a pass added, counted in the same way on our output and on opt's."""

import re

from benchmarks import llvm_facts

Counts = dict[str, tuple[int, int]]


def count(passes: str, before: str, ours: str, theirs: str) -> Counts:
    """Our count and opt's for each kind of result. All three modules are as opt prints them."""
    if passes == "amdgpu-lower-module-lds":
        frames = [llvm_facts.lds_frames(text).values() for text in (ours, theirs)]
        return {
            "kernels with a frame": tuple(sum(map(bool, sizes)) for sizes in frames),
            "bytes in all frames": tuple(map(sum, frames)),
        }
    read = llvm_facts.amdgpu if passes == "amdgpu-attributor" else _attributes
    counts = {"attributes": _gains(*map(read, (before, ours, theirs)))}
    if passes == "openmp-opt":
        old, *new = map(llvm_facts.openmp, (before, ours, theirs))
        # The strength of a fact about the module rises by one for each call that goes.
        calls = [key for key in old if key[0] == "module"]
        removed = tuple(sum(facts[key] - old[key] for key in calls) for facts in new)
        kernels = ({k: v for k, v in facts.items() if k not in calls} for facts in (old, *new))
        counts = {"kernel facts": _gains(*kernels), "runtime calls removed": removed, **counts}
    return counts


def attributes_gained(before: str, *outputs: str) -> tuple[int, ...]:
    """What `count` gives for the attributor pass, for any number of outputs."""
    return _gains(*map(_attributes, (before, *outputs)))


def _attributes(ir: str) -> llvm_facts.Facts:
    """Without those that say nothing: `align 1`, and argument memory where there is none."""
    with_pointers = {
        name
        for name, _, parameters, _, _ in llvm_facts.definitions(ir)
        if re.search(r"\bptr\b|\.\.\.", ",".join(parameters))
    }
    return {
        (symbol, fact): strength
        for (symbol, fact), strength in llvm_facts.attributor(ir).items()
        if not (fact.endswith(": align") and strength == 1)
        and not (fact.endswith("argmem") and _name(symbol) not in with_pointers)
    }


def _gains(before: llvm_facts.Facts, *after: llvm_facts.Facts) -> tuple[int, ...]:
    """The facts that are new or stronger, on the symbols that every output still defines."""
    # opt may drop or split a parameter. Then only the function and its result can be compared.
    same = set.intersection(*({symbol for symbol, _ in facts} for facts in (before, *after)))
    kept = set.intersection(*({_name(symbol) for symbol, _ in facts} for facts in after))
    old = {(_name(symbol), fact): strength for (symbol, fact), strength in before.items()}
    return tuple(
        sum(
            strength > old.get((_name(symbol), fact), 0)
            for (symbol, fact), strength in facts.items()
            if fact != "defined"
            and (symbol in same if fact.startswith("parameter") else _name(symbol) in kept)
        )
        for facts in after
    )


def _name(symbol: str) -> str:
    """The symbol without its number of parameters."""
    return symbol.rsplit("/", 1)[0]
