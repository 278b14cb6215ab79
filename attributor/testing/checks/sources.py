"""Where the modules of a search come from: a generator, a kit's generator, or the user."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes import address_spaces, invariant_memory
from attributor.engine import Attribute
from attributor.errors import AttributorError

from ..reduce.reducer import reduce_example, valid_module
from ..strategies import Example, example_for, generate, generate_kernels, generate_linked
from ..strategies.library import Library
from .passes import Kit

StillFails = Callable[[Example], bool]

GPU_ATTRIBUTES: set[Attribute[Any, Any]] = {address_spaces, invariant_memory}
_LINKED_NEEDS = frozenset({"heap", "indirect_calls", "pointers_in_memory"})
_SAVED_REPORT = re.compile(r"; [\w-]+: .* \(.*seed \d+")  # how `check --save` begins a file


class Source(NamedTuple):
    """The example for a seed, and how to tell the user where it came from.

    `reducer(seed, still_fails)` offers ever smaller examples, in place of the IR reducer.
    `has_counterexamples` says that all its modules were saved with the report of a failure.
    """

    example: Callable[[int], Example]
    origin: Callable[[int], str] = "seed {}".format
    reducer: Callable[[int, StillFails], None] | None = None
    has_counterexamples: bool = False

    def reduce(self, seed: int, still_fails: StillFails) -> None:
        if self.reducer:
            self.reducer(seed, still_fails)
        else:
            still_fails(reduce_example(self.example(seed), still_fails))


class Draw(NamedTuple):
    """One example of a source. `kind` is what a tally counts it as."""

    source: Source
    seed: int
    kind: str = "modules"

    def example(self) -> Example:
        return self.source.example(self.seed)

    def origin(self) -> str:
        return self.source.origin(self.seed)


def generated(
    features: Iterable[str],
    kit: Kit | None = None,
    *,
    closed_world: bool = False,
    linked: bool = False,
    gpu: bool = False,
    library: Library = (),
) -> Source:
    """With `linked`, each odd seed gives linked structures, if the features allow for those.

    With `gpu`, each even one gives kernels.
    """
    chosen = frozenset([features] if isinstance(features, str) else features)

    def example(seed: int) -> Example:
        if linked and seed % 2 and chosen >= _LINKED_NEEDS:
            return generate_linked(seed, chosen)
        if gpu and not seed % 2:
            return generate_kernels(seed)
        return generate(seed, chosen, closed_world=closed_world, library=library)

    if kit is None:
        return Source(example)
    reducer = partial(_drop_parts, kit, chosen)
    return Source(lambda seed: Example(kit.generate(seed, chosen, ())), reducer=reducer)


def given(
    modules: Sequence[tuple[str, str | Example]],
    kit: Kit | None = None,
    *,
    closed_world: bool = False,
    library: Library = (),
) -> Source:
    """The named modules in turn, each time with new inputs unless it is an `Example`.

    A kit makes its own inputs, and its modules are reported whole: it may need any part of them.
    """
    if not modules:
        raise AttributorError("there is no module to check")
    for _, module in modules:
        ir.verify(module.module() if isinstance(module, Example) else ir.parse_module(module))

    def example(seed: int) -> Example:
        _, module = modules[seed % len(modules)]
        if isinstance(module, Example):
            return module
        if kit:
            return Example(module)
        return example_for(module, seed, closed_world=closed_world, library=library)

    def origin(seed: int) -> str:
        return f"{modules[seed % len(modules)][0]}, seed {seed}"

    are_saved = all(isinstance(each, str) and _SAVED_REPORT.match(each) for _, each in modules)
    return Source(example, origin, (lambda seed, still_fails: None) if kit else None, are_saved)


def _drop_parts(kit: Kit, features: frozenset[str], seed: int, still_fails: StillFails) -> None:
    dropped: set[int] = set()
    tried, before = {kit.generate(seed, features, ())}, None
    while dropped != before:
        before = set(dropped)
        for number in range(kit.parts):
            text = kit.generate(seed, features, dropped | {number})
            if text not in tried and valid_module(text) and still_fails(Example(text)):
                dropped.add(number)
            tried.add(text)
