"""The things that happen in a run, in the order in which `Run.events` lists them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import define

from attributor import ir

from ..values import MemoryObject, Pointer, Value, show

if TYPE_CHECKING:
    from .record import Activation


def place(instruction: ir.Instruction | None, activation: Activation | None) -> str:
    """An external has no instructions, so what it does is placed at the call to it."""
    if instruction is None:
        return f"in {activation.function.reference}" if activation else "before the first call"
    where = f"at `{str(instruction).strip()}` in {instruction.function.reference}"
    if activation is not None and activation.function is not instruction.function:
        return f"in {activation.function.reference}, called {where}"
    return where


@define(eq=False, repr=False)
class Event:
    """Something that happened in `activation`, at `instruction` if there is one."""

    activation: Activation
    instruction: ir.Instruction | None

    def _what(self) -> str:
        return type(self).__name__.lower()

    def __str__(self) -> str:
        return f"{self._what()} {place(self.instruction, self.activation)}"

    def __repr__(self) -> str:
        return f"<{self}>"


@define(eq=False, repr=False)
class Computed(Event):
    """An instruction gave a value. For a pointer, `dereferenceable` bytes could be read then."""

    instruction: ir.Instruction
    value: Value
    dereferenceable: int = 0

    def _what(self) -> str:
        return f"{self.instruction.reference} is {show(self.value)}"


@define(eq=False, repr=False)
class Entered(Event):
    """Control reached `block`. `instruction` is the terminator that led there, if any."""

    block: ir.Block

    def __str__(self) -> str:
        return f"enters {self.block.reference} in {self.block.function.reference}"


@define(eq=False, repr=False)
class Access(Event):
    """`kind` is "read" or "write". With no `pointer`, it is to state that the module cannot name.

    An atomic update is a read and a write. Freeing an object counts as writing all of it.
    """

    kind: str
    pointer: Pointer | None
    size: int = 0
    volatile: bool = False
    ordering: str | None = None

    @property
    def object(self) -> MemoryObject | None:
        return self.pointer.object if self.pointer else None

    @property
    def offset(self) -> int:
        return self.pointer.offset if self.pointer else 0

    def _what(self) -> str:
        if self.pointer is None:
            return f"{self.kind}s inaccessible memory"
        manner = [*["volatile"] * self.volatile, *filter(None, [self.ordering])]
        suffix = f" ({', '.join(manner)})" if manner else ""
        return f"{self.kind}s {self.size} byte{'s' * (self.size != 1)} of {self.pointer}{suffix}"


@define(eq=False, repr=False)
class Allocation(Event):
    """`object` was made, on the stack or on the heap."""

    object: MemoryObject

    def _what(self) -> str:
        return f"allocates {self.object}, of size {self.object.size},"


@define(eq=False, repr=False)
class Free(Event):
    """A heap object was freed through `pointer`."""

    object: MemoryObject
    pointer: Pointer

    def _what(self) -> str:
        return f"frees {self.object}"


@define(eq=False, repr=False)
class Capture(Event):
    """Something of `pointer` got out. `components` are those of `ir.Captures`.

    `how` is "compared", "converted", "volatile" or "kept" (by an external). When an activation
    ends there is also "returned" and "stored", for what its caller can now reach.
    """

    pointer: Pointer
    components: frozenset[str]
    how: str
    compared_with: Pointer | None = None

    def _what(self) -> str:
        return f"{ir.Captures(self.components)} of {self.pointer} ({self.how})"


@define(eq=False, repr=False)
class Synchronization(Event):
    """`how` is "atomic", "fence", "volatile", "barrier" or "external"."""

    how: str

    def _what(self) -> str:
        return f"synchronises ({self.how})"


@define(eq=False, repr=False)
class Convergent(Event):
    """A barrier, or a call of an external that is declared `convergent`."""

    def _what(self) -> str:
        return "runs a convergent operation"


@define(eq=False, repr=False)
class Output(Event):
    """Something that the world can see.

    `kind` is "stdout" or "stderr" with one `bytes` in `values`; "volatile read" or "volatile
    write" with the pointer and then each byte; or whatever an external emitted.
    """

    kind: str
    values: tuple[Value, ...]

    def _what(self) -> str:
        return f"outputs {self.kind} {', '.join(map(show, self.values))}".rstrip()
