"""Plain data for what lies outside a module: the calls into it, and the bodies that it calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs

from attributor.interpreter import show

# An int, a float, None for null, POISON, UNDEF, "@symbol", a tuple of these, or a class below.
Given: TypeAlias = Any


def describe(value: Given) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(describe, value)) + "}"
    return "null" if value is None else show(value)


@attrs.frozen
class Memory:
    """A pointer to heap memory that exists before the run. Equal ones are the same memory.

    `numbers` are 32 bits wide and repeat to fill it. `pointers` lie over them, by offset.
    """

    name: str
    numbers: tuple[int, ...] = (0,)
    size: int = 16
    align: int = 16
    pointers: tuple[tuple[int, Given], ...] = ()
    address_space: int = 0

    def __str__(self) -> str:
        parts = [f"{self.size} bytes of {' '.join(map(str, self.numbers))}"]
        parts += [f"at {offset}: {describe(pointer)}" for offset, pointer in self.pointers]
        return f"{self.name}<{'; '.join(parts)}>"


@attrs.frozen
class Fresh:
    """A new allocation each time, with the contents of `like`."""

    like: Memory

    def __str__(self) -> str:
        return f"new {self.like}"


@attrs.frozen
class Passed:
    """An argument of the call in progress."""

    index: int

    def __str__(self) -> str:
        return f"argument {self.index}"


@attrs.frozen
class Kept:
    """The pointer that some body kept last."""

    def __str__(self) -> str:
        return "the kept pointer"


@attrs.frozen
class Held:
    """The pointer that `holder` points to."""

    holder: Given

    def __str__(self) -> str:
        return f"the pointer in {describe(self.holder)}"


@attrs.frozen
class Loaded:
    """The integer that `source` points to."""

    source: Given

    def __str__(self) -> str:
        return f"the integer in {describe(self.source)}"


@attrs.frozen
class Action:
    """One step of a hostile body. One that cannot be done safely when it is due is skipped.

    | `verb` | `operands` |
    | "log" | none: the integer arguments become output |
    | "read" | a pointer: four bytes become output |
    | "write" | a pointer, an offset, and an integer or a pointer |
    | "link" | a pointer, an offset, and a pointer to store there over whatever it holds |
    | "keep", "free" | a pointer |
    | "jump" | a buffer that `setjmp` was given |
    | "call", "call and catch" | a function, then its arguments |
    | "synchronize", "throw", "exit", "hang" | none |
    """

    verb: str
    operands: tuple[Given, ...] = ()

    def __str__(self) -> str:
        words = list(map(describe, self.operands))
        match self.verb:
            case "log":
                return "log the call"
            case "write" | "link":
                offset = f" + {words[1]}" if self.operands[1] else ""
                return f"write {words[2]} to {words[0]}{offset}"
            case "call" | "call and catch":
                return f"call {words[0]}({', '.join(words[1:])}){self.verb.removeprefix('call')}"
        return " ".join([self.verb, *words])


@attrs.frozen
class Turn:
    """What one call does. If `result` cannot be had, as when nothing was kept, `otherwise` is."""

    actions: tuple[Action, ...] = ()
    result: Given = None
    otherwise: Given = None
    returns_value: bool = False

    def __str__(self) -> str:
        steps = list(map(str, self.actions))
        if not self.actions or self.actions[-1].verb not in ("throw", "exit", "hang"):
            steps.append(f"return {describe(self.result)}" if self.returns_value else "return")
        return "; ".join(steps)


@attrs.frozen
class Behaviour:
    """The body of a declaration or an interposable function. Its calls take the turns in a ring."""

    function: str
    turns: tuple[Turn, ...]

    def __str__(self) -> str:
        return f"@{self.function} does: " + "\n  on the next call: ".join(map(str, self.turns))


@attrs.frozen
class Contents:
    """What another module put in a variable before the run: repeating numbers, or a pointer.

    For a device, the numbers are instead what each volatile read of the variable finds.
    """

    variable: str
    numbers: tuple[int, ...] = ()
    pointer: Given = None
    is_device: bool = False

    def __str__(self) -> str:
        held = " ".join(map(str, self.numbers)) or describe(self.pointer)
        how = "gives a volatile read" if self.is_device else "starts as"
        return f"@{self.variable} {how}: {held}"


@attrs.frozen
class Input:
    """A call into the module. `after` is one that is made first, in the same run."""

    function: str
    arguments: tuple[Given, ...] = ()
    after: Input | None = None

    def __str__(self) -> str:
        call = f"@{self.function}({', '.join(map(describe, self.arguments))})"
        return f"{self.after}, then {call}" if self.after else call


def parts(data: Any) -> Iterator[object]:
    """Everything that some of this data is made of, itself first."""
    yield data
    if isinstance(data, tuple):
        for member in data:
            yield from parts(member)
    elif attrs.has(type(data)):
        yield from parts(attrs.astuple(data, recurse=False))


def symbols_in(data: object) -> set[str]:
    return {part[1:] for part in parts(data) if isinstance(part, str) and part.startswith("@")}
