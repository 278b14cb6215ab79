"""Passes, their options and attributes by name, each imported as late as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from attributor._nearest import did_you_mean
from attributor.passes.interface import Option, Pass, PipelineError
from attributor.passes.plugins import load_bundled, load_plugins
from attributor.passes.verify import VERIFY

if TYPE_CHECKING:
    from attributor.engine import Attribute

T = TypeVar("T")
Named = TypeVar("Named", Pass, "Attribute[Any, Any]")

BUILT_IN = "attributor"


class Registry:
    """The caller's own come first, then the built-in ones, then those of installed plug-ins.

    `loaded(kind)` gives the caller's objects of a class, each with the name of its origin.
    """

    def __init__(
        self,
        loaded: Callable[[type[Any]], Iterable[tuple[Any, str]]] = lambda kind: (),
        *,
        extra_passes: Iterable[Pass] = (),
    ) -> None:
        self._loaded = loaded
        self.packages: set[str] = set()  # those of the installed plug-ins that have been used
        self._extra_passes = tuple(extra_passes)
        self.warnings: list[str] = []

    def find_pass(self, name: str) -> Pass:
        for step, _ in self._offered_passes(first=name):
            if step.name == name:
                return step
        names = [step.name for step in self.passes()]
        hint = did_you_mean(name, names, "`attributor list` shows them all")
        raise PipelineError(f"there is no pass named '{name}'{hint}")

    def find_option(self, name: str) -> Option | None:
        options = (option for step, _ in self._offered_passes(name) for option in step.options)
        return next((option for option in options if option.name == name), None)

    def options(self) -> Iterator[Option]:
        return (option for step, _ in self._offered_passes() for option in step.options)

    def passes(self) -> dict[Pass, str]:
        """Every pass, with the package it came from."""
        return self._first_of_each_name("pass", self._offered_passes())

    def attributes(self) -> dict[Attribute[Any, Any], str]:
        """Every attribute, with the package it came from."""
        from attributor.attributes import CORE
        from attributor.engine import Attribute

        core = [(attribute, BUILT_IN) for attribute in CORE]
        plugged_in = self._noted(load_plugins("attributor.attributes", Attribute, self._warn))
        return self._first_of_each_name("attribute", [*self._loaded(Attribute), *core, *plugged_in])

    def plugins(self, group: str, kind: type[T]) -> list[T]:
        """The caller's objects of a class, then those of an entry point group."""
        installed = self._noted(load_plugins(group, kind, self._warn))
        return [item for item, _ in (*self._loaded(kind), *installed)]

    def _offered_passes(self, first: str = "") -> Iterator[tuple[Pass, str]]:
        # Cheapest first: a search that stops early never pays for the imports below it.
        yield from ((step, "the caller") for step in self._extra_passes)
        yield from self._loaded(Pass)
        yield VERIFY, BUILT_IN
        if first:
            yield from self._noted(load_bundled("attributor.passes", Pass, self._warn, first))
        from attributor.passes.internalize import INTERNALIZE

        yield INTERNALIZE, BUILT_IN
        from attributor.passes.attributor import PASSES

        yield from ((step, BUILT_IN) for step in PASSES)
        yield from self._noted(load_plugins("attributor.passes", Pass, self._warn, first))

    def _noted(self, offered: Iterable[tuple[T, str]]) -> Iterator[tuple[T, str]]:
        for item, package in offered:
            self.packages.add(package)
            yield item, package

    def _first_of_each_name(
        self, noun: str, offered: Iterable[tuple[Named, str]]
    ) -> dict[Named, str]:
        kept: dict[str, tuple[Named, str]] = {}
        for item, origin in offered:
            earlier, owner = kept.setdefault(item.name, (item, origin))
            if earlier is not item:
                self._warn(f"the {noun} '{item.name}' of {origin} is hidden by that of {owner}")
        return dict(kept.values())

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
