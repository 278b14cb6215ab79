"""The result of a run, and the calls in it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from attrs import define, field, frozen

from attributor import ir

from ..values import Byte, MemoryObject, Pointer, Value, show
from .events import Access, Capture, Convergent, Event, Free, Output, Synchronization, place
from .log import Keys, Log

E = TypeVar("E", bound=Event)

ACCESS_BITS = {"read": ir.READ, "write": ir.WRITE}


@define(eq=False, repr=False)
class Activation:
    """One call of a function, be it defined, external or an intrinsic.

    `passed` is what the caller gave, and `arguments` what the callee got once the attributes
    were applied. `ended` is "returned", "unwound", "jumped" for a `longjmp`, or None if the run
    stopped inside it. What "it" does includes what its callees do.
    """

    function: ir.Function
    call: ir.Call | None  # None for the first call, and for one that an external makes
    parent: Activation | None
    passed: Sequence[Value]
    serial: int  # objects and activations with a greater one are younger
    thread: int
    start: int  # with `stop`, its range in `Run.events`
    _log: Log
    arguments: Sequence[Value] = ()
    dereferenceable: Sequence[int] = ()  # for each argument, on entry
    result: Value = None
    result_dereferenceable: int = 0
    ended: str | None = None
    stop: int | None = None
    is_external: bool = False  # a Python body ran
    recursed: bool = False  # it lay on a cycle of calls
    is_shadowed: bool = False  # an alias led to the module's body, which an external has replaced
    _is_in_tail_call: bool = field(default=False, init=False)

    def stack(self) -> Iterator[Activation]:
        """This call, its caller, and so on."""
        call: Activation | None = self
        while call is not None:
            yield call
            call = call.parent

    @property
    def events(self) -> list[Event]:
        return self.events_of(Event)

    def events_of(self, kind: type[E]) -> list[E]:
        return self._select(kind)

    def _select(self, kind: type[E], keys: Keys | None = None, key: Hashable = None) -> list[E]:
        events = self._log.select(kind, self.start, self.stop, keys, key)
        return [event for event in events if event.activation.thread == self.thread]

    def accesses(self, through: int | None = None) -> list[Access]:
        """All accesses, or those through pointers based on the argument with that index."""
        if through is None:
            return self.events_of(Access)
        return self._select(Access, _arguments_behind, (self, through))

    def accesses_to(self, target: MemoryObject) -> list[Access]:
        return self._select(Access, _object_of, target)

    def allocated(self, target: MemoryObject) -> bool:
        """Whether the object is younger than the call."""
        return target.serial > self.serial

    def claimed(self, pointer: Pointer) -> bool:
        """Whether it comes from the `noalias` result of a callee, and so counts as a new object."""
        return any(rule.since > self.serial for rule in pointer._rules)

    def location(self, pointer: Pointer | None, kind: str) -> str | None:
        """What `memory(...)` calls the place of a "read" or "write"; None if it does not count."""
        return self._location(pointer, kind, pointer is not None and pointer.is_based_on(self))

    def _location(self, pointer: Pointer | None, kind: str, is_argument: bool) -> str | None:
        target = pointer.object if pointer else None
        if pointer is None or target is None:
            return "inaccessiblemem"
        if target.is_constant and kind == "read":
            return None
        if target.serial > self.serial:
            return None if target.kind == "stack" else "inaccessiblemem"
        if self.claimed(pointer):
            return "inaccessiblemem"
        if is_argument:
            return "argmem"
        return "errnomem" if target.name == "errno" else "other"

    def _permitted(self, effects: ir.MemoryEffects, pointer: Pointer | None, location: str) -> int:
        """What `effects` allow there. Storage that an allocator hands out is still a variable."""
        is_static = pointer and pointer.object and pointer.object.kind == "global"
        is_claimed = pointer and is_static and self.claimed(pointer)
        return effects.access(location) | (effects.access("other") if is_claimed else 0)

    def observable_accesses(self, through: int | None = None) -> list[Access]:
        """`accesses`, less those that have no `location` and the reads of what it wrote itself."""
        written: set[int] = set()
        observable = []
        for access in (
            self._select(Access, _if_shared) if through is None else self.accesses(through)
        ):
            if self.location(access.pointer, access.kind) is None:
                continue
            if access.pointer is not None:
                addresses = range(access.pointer.address, access.pointer.address + access.size)
                if access.kind == "write":
                    written.update(addresses)
                elif written.issuperset(addresses):
                    continue
            observable.append(access)
        return observable

    def effects(self) -> ir.MemoryEffects:
        """The least `memory(...)` that allows what it did."""
        seen: dict[str, int] = {}
        for access in self.observable_accesses():
            where = self.location(access.pointer, access.kind) or ""
            seen[where] = seen.get(where, 0) | ACCESS_BITS[access.kind]
        return ir.MemoryEffects.of(seen)

    def frees(self, through: int | None = None) -> list[Free]:
        """The frees of objects older than the call; or only those through that argument."""
        return [
            free
            for free in self.events_of(Free)
            if not self.allocated(free.object)
            and (through is None or free.pointer.is_based_on(self, through))
        ]

    def captures(self, index: int) -> list[Capture]:
        """The events in which something of that argument got out of this call."""
        return [
            capture
            for capture in self._select(Capture, _arguments_behind, (self, index))
            if (capture.activation is self or capture.how not in ("returned", "stored"))
            and not (capture.compared_with and capture.compared_with.is_based_on(self, index))
        ]

    def captured(self, index: int) -> ir.Captures:
        """The least `captures(...)` that allows what it did with that argument."""
        captures = self.captures(index)
        return ir.Captures(
            [part for c in captures if c.how != "returned" for part in c.components],
            [part for c in captures if c.how == "returned" for part in c.components],
        )

    @property
    def synchronized(self) -> bool:
        return bool(self.events_of(Synchronization))

    @property
    def converged(self) -> bool:
        """Whether it ran a convergent operation."""
        return bool(self.events_of(Convergent))

    def __str__(self) -> str:
        call = f"{self.function.reference}({', '.join(map(show, self.passed))})"
        if self.ended == "returned" and self.result is not None:
            return f"{call} returned {show(self.result)}"
        return f"{call} {self.ended or 'did not end'}"

    def __repr__(self) -> str:
        return f"<Activation {self}>"


def _arguments_behind(event: Access | Capture) -> Iterator[tuple[Activation, int]]:
    tags = event.pointer.based_on if event.pointer else ()
    return ((tag.activation, tag.index) for tag in tags)


def _object_of(access: Access) -> tuple[MemoryObject | None]:
    return (access.object,)


def _if_shared(access: Access) -> Sequence[None]:
    """No key for an access to a call's own stack, which none of its callers can observe."""
    target = access.object
    return (
        () if target and target.kind == "stack" and access.activation.allocated(target) else [None]
    )


@frozen
class Fault:
    """Why a run is "undefined", a "race" or a "deadlock". `rule` is short and stable."""

    rule: str
    detail: str
    instruction: ir.Instruction | None
    activation: Activation | None

    def __str__(self) -> str:
        return f"{self.rule}: {self.detail}, {place(self.instruction, self.activation)}"


@frozen
class Choice:
    """A place where the seed decided something that the run then depended on."""

    cause: str
    instruction: ir.Instruction | None

    def __str__(self) -> str:
        return f"{self.cause} {place(self.instruction, None)}" if self.instruction else self.cause


@frozen(eq=False, repr=False)
class Run:
    """How a call ended, and what happened on the way.

    `outcome` is "returned", "unwound", "undefined", "out of steps", "exited", "deadlock" or
    "race"; or "running" for a part of a long run. `value` is the result of thread 0, or the exit
    status. `is_whole` is false for each part of a run that was cut, the last one included. `notes`
    is for an oracle's own data, and the parts of a run share it.
    """

    outcome: str
    value: Value
    values: tuple[Value, ...]  # the result of each thread
    fault: Fault | None
    diverges: bool  # it is out of steps, and no number of steps would do
    steps: int
    output: Sequence[Output]
    buffers: Sequence[tuple[Byte, ...]]  # final contents, in order of first mention
    globals: Mapping[str, tuple[Byte, ...]]  # of the writable variables that are not local
    choices: Sequence[Choice]
    calls: Sequence[Activation]
    events: Log
    notes: dict[Hashable, Any] = field(factory=dict)
    is_whole: bool = True

    @property
    def is_deterministic(self) -> bool:
        """Whether no undef, `freeze`, address or schedule can have changed what was observed."""
        return not self.choices

    @property
    def stdout(self) -> bytes:
        return b"".join(event.values[0] for event in self.output if event.kind == "stdout")

    def calls_of(self, function: ir.Function | str) -> list[Activation]:
        return [call for call in self.calls if function in (call.function, call.function.name)]

    def events_of(self, kind: type[E]) -> list[E]:
        return self.events.select(kind)

    def __str__(self) -> str:
        if self.fault is not None:
            prefix = "" if self.fault.rule == self.outcome else f"{self.outcome}: "
            return f"{prefix}{self.fault}"
        if self.diverges:
            return "out of steps: it never ends"
        return self.outcome if self.value is None else f"{self.outcome} {show(self.value)}"

    def __repr__(self) -> str:
        return f"<Run {self}>"
