"""A module together with everything that a run of it needs."""

from __future__ import annotations

from collections.abc import Container, Iterable
from random import Random
from typing import Any

import attrs
from hypothesis import strategies as st

from attributor import ir
from attributor.interpreter import Run, Unsupported

from .features import ALL_FEATURES, checked_features
from .generator.module import MAX_STATEMENTS, module_text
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
    """IR, calls into it, and a hostile outside world."""

    text: str
    inputs: tuple[Input, ...] = ()
    behaviours: tuple[Behaviour, ...] = ()
    contents: tuple[Contents, ...] = ()

    def module(self) -> ir.Module:
        """A fresh parse, free to be edited."""
        return ir.parse_module(self.text)

    def run(self, module: ir.Module, input: Input, **options: Any) -> Run:
        """Run this module or a variant of it. The options are those of `interpreter.run`."""
        for variable in module.variables:
            copy = f"{variable.reference} = available_externally "
            if variable.is_declaration and copy in self.text:
                raise Unsupported(f"{variable.reference} is now defined only in another module")
        options.setdefault("max_steps", _MAX_STEPS)
        options.setdefault("strict", True)
        return perform(module, input, self.behaviours, self.contents, options)

    def __str__(self) -> str:
        """Valid IR, with the rest in comments."""
        notes = [*(f"input: {input}" for input in self.inputs), *self.contents, *self.behaviours]
        comments = [f"; {line}" for note in notes for line in str(note).split("\n")]
        return "\n".join([self.text.strip("\n"), *[""] * bool(comments), *comments])

    def __repr__(self) -> str:
        return f"<Example\n{self}\n>"


def example_for(
    text: str, seed: int = 0, *, inputs: int = _INPUTS, closed_world: bool = False
) -> Example:
    """Choose up to `inputs` calls and a hostile world for any valid module.

    A closed world replaces no definition, and gives the module no function pointer of its own.
    """
    return _surround(text, seed, inputs, True, closed_world)


def _surround(text: str, seed: int, inputs: int, callbacks: bool, closed_world: bool) -> Example:
    supply = Supply(ir.parse_module(text), Random(seed), closed_world)
    behaviours = hostile.behaviours(supply, callbacks)
    replaced = {behaviour.function for behaviour in behaviours}
    return Example(text, supply.inputs(replaced, inputs), behaviours, supply.contents())


def generate(
    seed: int, features: Iterable[str] = ALL_FEATURES, *, closed_world: bool = False
) -> Example:
    """A random example, without Hypothesis. The same arguments give the same one."""
    return _generate(seed, checked_features(features), (), _INPUTS, closed_world)


def _generate(
    seed: int,
    features: frozenset[str],
    dropped: Container[int],
    inputs: int,
    closed_world: bool = False,
) -> Example:
    text = module_text(seed, features, dropped)
    return _surround(text, seed, inputs, "callbacks" in features, closed_world)


def generate_linked(seed: int, features: Iterable[str] = ALL_FEATURES) -> Example:
    """A random example that builds linked structures and calls the function pointers in them.

    Its world keeps the promise of a closed one.
    """
    text = linked_module.module_text(seed, checked_features(features))
    module, random = ir.parse_module(text), Random(seed)
    inputs = linked_world.inputs(module, random, _INPUTS)
    return Example(text, inputs, linked_world.behaviours(module, random))


def programs(
    features: Iterable[str] = ALL_FEATURES, *, inputs: int = _INPUTS
) -> st.SearchStrategy[Example]:
    """Examples that use only these features. They shrink by losing statements."""
    allowed = checked_features(features)

    def build(seed: int, kept: list[int]) -> Example:
        dropped = {number for number, weight in enumerate(kept) if not weight}
        return _generate(seed, allowed, dropped, inputs)

    # Only zero drops a statement: it is rare when generating, and the goal when shrinking.
    kept = st.binary(min_size=MAX_STATEMENTS, max_size=MAX_STATEMENTS).map(list)
    return st.builds(build, st.integers(0, 2**32), kept)
