"""Shrinks an example for as long as it still fails."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import attrs

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import Computed, Unsupported

from ..strategies import Example, example_for
from ..strategies.library import is_called_as_stated
from . import edits
from . import text as texts
from .worlds import fitted, simpler_worlds, without_parameter, without_result

_NEW_WORLDS = 3  # tried for a module that lost the function that its inputs called
_VOLATILE_NULL = re.compile(r"volatile .*ptr null[, ]")


def reduce_example(example: Example, still_fails: Callable[[Example], bool]) -> Example:
    """A smaller example for which `still_fails` is true, or this one if none is found.

    `still_fails` sees only valid modules. If it raises `Unsupported`, the answer is no.
    """
    return _Reducer(example, still_fails).reduce()


def valid_module(text: str) -> ir.Module | None:
    with suppress(ir.IRError):
        ir.verify(module := ir.parse_module(text))
        return module
    return None


class _Undo(Exception):
    pass


def _size(example: Example) -> tuple[int, ...]:
    """The measure that every step must lower, so that reduction ends."""
    text = example.text
    lines = len(re.findall(r"(?m)^.", text))
    return lines, len(re.findall(r"[%@]|\n  ret (?!void)", text)), len(text), len(str(example))


def _respects_library(example: Example, module: ir.Module) -> bool:
    restricted = [each for each in example.library if each.arguments]
    for input in example.inputs if restricted else ():
        with suppress(Unsupported):
            run = example.run(module, input)
            if not all(is_called_as_stated(each, run) for each in restricted):
                return False
    return True


class _Reducer:
    def __init__(self, example: Example, still_fails: Callable[[Example], bool]) -> None:
        self.best, self.module = example, example.module()
        self._still_fails, self._tried = still_fails, {example}
        self._was_fair = _respects_library(example, self.module)

    def reduce(self) -> Example:
        self._rename()
        before = None
        while self.best is not before:
            before = self.best
            self._first_of(lambda: simpler_worlds(self.best))
            for find in edits.STRUCTURE:
                self._in_chunks(find)
            self._in_steps(lambda module: edits.by_seen_values(module, self._seen_values()))
            for find in edits.REPLACEMENTS:
                self._in_steps(find)
            for find in edits.DETAILS:
                self._in_chunks(find)
            self._first_of(self._smaller_signatures)
            self._first_of(self._other_entries)
        self._rename()
        return self.best

    def _attempt(self, candidate: Example, *, any_size: bool = False) -> bool:
        if candidate in self._tried or not (any_size or _size(candidate) < _size(self.best)):
            return False
        self._tried.add(candidate)
        # That is defined, so a pointer could always shrink to it, but it makes a poor example.
        if _VOLATILE_NULL.search(candidate.text) and not _VOLATILE_NULL.search(self.best.text):
            return False
        if (module := valid_module(candidate.text)) is None:
            return False
        candidate = fitted(candidate, module)
        with suppress(Unsupported):
            if self._is_fair(candidate, module) and self._still_fails(candidate):
                self.best, self.module = candidate, module
                return True
        return False

    def _is_fair(self, candidate: Example, module: ir.Module) -> bool:
        """Whether its runs pass the library only what they may, if those of the first one did."""
        return not self._was_fair or _respects_library(candidate, module)

    def _edited(self, changes: Iterable[edits.Edit]) -> Example | None:
        """The example after the changes, which are then undone."""
        text = None
        with suppress(_Undo, ir.EditError, ir.IRError), self.module.transaction():
            for change in changes:
                change()
            edits.sweep(self.module)
            text = texts.printed(self.module)
            raise _Undo
        return None if text is None else attrs.evolve(self.best, text=text)

    def _in_chunks(self, find: edits.Finder) -> None:
        """Try all the edits, then halves and so on, so that a large module shrinks fast."""
        length = len(list(find(self.module)))
        while length:
            left = self._in_steps(find, length)
            length = min(length // 2, left) if length > 8 else int(length > 1)

    def _in_steps(self, find: edits.Finder, length: int = 1) -> int:
        """Try the edits `length` at a time. Gives how many are left."""
        found, start = list(find(self.module)), 0
        while start < len(found):
            candidate = self._edited(found[start : start + length])
            if candidate is not None and self._attempt(candidate):
                found = list(find(self.module))
            else:
                start += length
        return len(found)

    def _first_of(self, candidates: Callable[[], Iterable[Example]]) -> None:
        while any(map(self._attempt, candidates())):
            pass

    def _rename(self) -> None:
        module = self.best.module()
        texts.rename_locals(module)
        self._attempt(attrs.evolve(self.best, text=texts.printed(module)), any_size=True)

    def _seen_values(self) -> dict[ir.Value, int]:
        """The last integer that each instruction and argument had in a run."""
        seen: dict[ir.Value, object] = {}
        for input in self.best.inputs:
            with suppress(AttributorError):
                run = self.best.run(self.module, input)
                seen |= {event.instruction: event.value for event in run.events_of(Computed)}
                for call in run.calls:
                    seen |= zip(call.function.arguments, call.arguments, strict=False)
        # An address as a constant would be a guess, which no analysis need allow for.
        plain = {value: n for value, n in seen.items() if not getattr(n, "pointers", ())}
        return {value: int(number) for value, number in plain.items() if isinstance(number, int)}

    def _smaller_signatures(self) -> Iterator[Example]:
        for function in self.module.functions:
            for index, text in texts.without_parameters(self.best.text, function):
                yield without_parameter(attrs.evolve(self.best, text=text), function.name, index)
            if text := texts.without_result(self.best.text, function):
                yield without_result(attrs.evolve(self.best, text=text), function.name)

    def _other_entries(self) -> Iterator[Example]:
        """Erase a function that the inputs call, and call what it called."""
        for name in dict.fromkeys(input.function for input in self.best.inputs):
            if smaller := self._edited([partial(edits.bypass, self.module.function(name))]):
                for seed in range(_NEW_WORLDS):
                    with suppress(ir.IRError):
                        world = example_for(
                            smaller.text,
                            seed,
                            inputs=6,
                            closed_world=self.best.is_closed,
                            library=self.best.library,
                        )
                        yield attrs.evolve(smaller, inputs=world.inputs)
