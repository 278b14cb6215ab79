"""A module together with everything that a run of it needs."""

from __future__ import annotations

from collections.abc import Container, Iterable
from random import Random
from typing import Any

import attrs
from hypothesis import strategies as st

from attributor import ir
from attributor.interpreter import External, Run, Unsupported

from .features import ALL_FEATURES, checked_features
from .generator.module import MAX_STATEMENTS, module_text
from .library import Library, LibraryFunction, checked_library
from .linked import module as linked_module
from .linked import world as linked_world
from .world import hostile
from .world.data import Behaviour, Contents, Input
from .world.perform import perform
from .world.supply import Supply

_INPUTS = 3
_MAX_STEPS = 2_000  # far more than a generated run that ends needs


@attrs.frozen(repr=False)
class Example:
    """IR, calls into it, and an outside world that is hostile but for the user's `library`."""

    text: str
    inputs: tuple[Input, ...] = ()
    behaviours: tuple[Behaviour, ...] = ()
    contents: tuple[Contents, ...] = ()
    library: Library = ()
    is_closed: bool = False  # whether its world keeps the promise of a closed one

    def module(self) -> ir.Module:
        """A fresh parse, free to be edited."""
        return ir.parse_module(self.text)

    def run(self, module: ir.Module, input: Input, **options: Any) -> Run:
        """Run this module or a variant of it. The options are those of `interpreter.run`."""
        for variable in module.variables:
            copy = f"{variable.reference} = available_externally "
            if variable.is_declaration and copy in self.text:
                raise Unsupported(f"{variable.reference} is now defined only in another module")
        options["externals"] = self._bodies(module) | dict(options.get("externals") or {})
        options.setdefault("max_steps", _MAX_STEPS)
        options.setdefault("strict", True)
        return perform(module, input, self.behaviours, self.contents, options)

    def _bodies(self, module: ir.Module) -> dict[str, External]:
        for each in self.library:
            found = module.symbol(each.name)
            if found is not None and found.value_type is not each.function.function_type:
                raise Unsupported(f"{found.reference} is not the library's `{each.declaration}`")
        return {each.name: each.body for each in self.library if each.body}

    def __str__(self) -> str:
        """Valid IR, with the rest in comments."""
        notes = [*(f"input: {input}" for input in self.inputs), *self.contents, *self.behaviours]
        comments = [f"; {line}" for note in notes for line in str(note).split("\n")]
        return "\n".join([self.text.strip("\n"), *[""] * bool(comments), *comments])

    def __repr__(self) -> str:
        return f"<Example\n{self}\n>"


def example_for(
    text: str,
    seed: int = 0,
    *,
    inputs: int = _INPUTS,
    closed_world: bool = False,
    library: Iterable[LibraryFunction] = (),
) -> Example:
    """Choose up to `inputs` calls and a hostile world for any valid module.

    A closed world replaces no definition, and gives the module no function pointer of its own.
    """
    return _surround(text, seed, inputs, True, closed_world, checked_library(library))


def _surround(
    text: str, seed: int, inputs: int, callbacks: bool, closed_world: bool, library: Library
) -> Example:
    supply = Supply(ir.parse_module(text), Random(seed), closed_world)
    given = {each.name for each in library if each.body}
    behaviours = tuple(b for b in hostile.behaviours(supply, callbacks) if b.function not in given)
    replaced = {behaviour.function for behaviour in behaviours}
    calls = supply.inputs(replaced, inputs)
    return Example(text, calls, behaviours, supply.contents(), library, closed_world)


def generate(
    seed: int,
    features: Iterable[str] = ALL_FEATURES,
    *,
    closed_world: bool = False,
    library: Iterable[LibraryFunction] = (),
) -> Example:
    """A random example, without Hypothesis. The same arguments give the same one."""
    allowed = checked_features(features)
    return _generate(seed, allowed, (), _INPUTS, closed_world, checked_library(library))


def _generate(
    seed: int,
    features: frozenset[str],
    dropped: Container[int],
    inputs: int,
    closed_world: bool,
    library: Library,
) -> Example:
    text = module_text(seed, features, dropped, library)
    return _surround(text, seed, inputs, "callbacks" in features, closed_world, library)


def generate_linked(seed: int, features: Iterable[str] = ALL_FEATURES) -> Example:
    """A random example that builds linked structures and calls the function pointers in them.

    Its world keeps the promise of a closed one.
    """
    text = linked_module.module_text(seed, checked_features(features))
    module, random = ir.parse_module(text), Random(seed)
    inputs = linked_world.inputs(module, random, _INPUTS)
    return Example(text, inputs, linked_world.behaviours(module, random))


def programs(
    features: Iterable[str] = ALL_FEATURES,
    *,
    inputs: int = _INPUTS,
    library: Iterable[LibraryFunction] = (),
) -> st.SearchStrategy[Example]:
    """Examples that use only these features. They shrink by losing statements."""
    allowed, functions = checked_features(features), checked_library(library)

    def build(seed: int, kept: list[int]) -> Example:
        dropped = {number for number, weight in enumerate(kept) if not weight}
        return _generate(seed, allowed, dropped, inputs, False, functions)

    # Only zero drops a statement: it is rare when generating, and the goal when shrinking.
    kept = st.binary(min_size=MAX_STATEMENTS, max_size=MAX_STATEMENTS).map(list)
    return st.builds(build, st.integers(0, 2**32), kept)
