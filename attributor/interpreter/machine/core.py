"""The state that every part of a run shares: where it is, the record, and the seed's choices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from random import Random
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias, cast

from attrs import Factory, define

from attributor import ir

from ..errors import Undefined
from ..observe.events import Capture, Convergent, Output, Synchronization
from ..observe.log import Log
from ..observe.races import Clocks
from ..observe.record import Activation
from ..values import POISON, UNDEF, Chosen, MemoryObject, Pointer, UndefBits, Value, scalars

if TYPE_CHECKING:
    from ..observe.parts import Parts
    from ..observe.rules import EffectRule
    from .api import External
    from .executor import Frame

Changes: TypeAlias = Mapping[ir.Value | tuple[ir.Instruction, int], Callable[[Value], Value]]

ADDRESS_IS_NULL = ir.Captures(["address_is_null"]).other
ADDRESS = ir.Captures(["address"]).other
EVERYTHING = ir.Captures.ALL.other

LAPSES = {
    "stray pointer": "this pointer leaves its object, which makes it poison",
    "wide copy": "this vector holds uninitialised bytes, which `noundef` forbids",
}
"""What working programs do against the language reference, and a lenient run tolerates."""

# What `Core.activation` is while a driver runs, outside any call. Nothing is recorded then.
NO_ACTIVATION = cast("Activation", None)


class Thread:
    def __init__(self, index: int) -> None:
        self.index = index
        self.frames: list[Frame] = []
        self.depths: dict[ir.Function, int] = {}  # of each function's innermost frame
        # The calls in progress that promise something, innermost last.
        self.effect_rules: list[EffectRule] = []
        self.nofree: list[Activation] = []
        self.nosync: list[Activation] = []
        self.norecurse: list[int] = []
        self.pointer_stores: list[tuple[MemoryObject, int, int]] = []
        self.value: Value = None  # on its way to a landing pad, or out of the outermost frame
        self.is_finished = False
        self.condition: Callable[[], object] | None = None
        self.waits_for = ""
        self.gate = Lock()
        self.at: ir.Instruction | None = None


@define(eq=False, repr=False, kw_only=True)
class Core:
    """The settings of a run, which `Machine` describes, and then its state."""

    module: ir.Module
    layout: ir.DataLayout
    externals: Mapping[str, External]
    globals: Mapping[str, bytes]
    devices: Mapping[str, bytes]
    changes: Changes
    zeroes_declared: bool
    is_lenient: bool
    on_output: Callable[[Output], None] | None
    max_steps: int
    max_depth: int
    wants_record: bool
    parts: Parts | None
    is_strict: bool
    random: Random
    threads: list[Thread]

    thread: Thread = Factory(lambda core: core.threads[0], takes_self=True)
    clocks: Clocks = Factory(lambda core: Clocks(len(core.threads)), takes_self=True)
    is_parallel: bool = Factory(lambda core: len(core.threads) > 1, takes_self=True)
    at: ir.Instruction | None = None
    activation: Activation = NO_ACTIVATION
    is_recording: bool = False
    calls: list[Activation] = Factory(list)
    events: Log = Factory(Log)
    output: list[Output] = Factory(list)
    choices: dict[tuple[str, ir.Instruction | None], None] = Factory(dict)
    exposed: dict[MemoryObject, None] = Factory(dict)
    serial: int = 0
    # The search for a repeated state counts the changes that it cannot see, and what
    # `mustprogress` takes as progress.
    unseen_changes: int = 0
    interactions: int = 0

    def set_activation(self, activation: Activation) -> None:
        self.activation = activation
        self.is_recording = self.wants_record and activation is not None

    def note_choice(self, cause: str) -> None:
        self.choices[cause, self.at] = None

    def tolerates(self, lapse: str) -> bool:
        """Whether to go on after one of the `LAPSES` as compiled code would. That is a choice."""
        if self.is_lenient:
            self.note_choice(lapse)
        return self.is_lenient

    def pick(self, bits: int) -> int:
        """Any integer of that width; edge cases are likelier, since they find more faults."""
        self.unseen_changes += 1
        top = (1 << bits) - 1
        return self.random.choice((0, 1, top, top >> 1, *[self.random.getrandbits(bits)] * 3))

    def resolve(self, value: Value, bits: int) -> int:
        """One of the values that a partly or wholly undef integer may have."""
        if value is UNDEF or value is POISON:
            return self.pick(bits)
        if type(value) is not UndefBits:
            return int(value)
        self.unseen_changes += 1
        if value.samples:
            return self.random.choice(value.samples)
        return value.value | self.pick(bits) & value.mask

    def settle(self, value: Value, bits: int) -> int:
        """A plain integer for any but poison, noting that the run now depends on the seed."""
        if type(value) is not int:
            self.note_choice(value.cause if type(value) is Chosen else "undef")
        return self.resolve(value, bits)

    def require_integer(self, value: Value, rule: str, need: str) -> int:
        if type(value) is Chosen:
            self.note_choice(value.cause)
        elif not isinstance(value, int):
            raise Undefined(rule, f"{need}, but gets {value}")
        return int(value)

    def observe(self, value: Value) -> None:
        """Note each choice in a value that leaves the program."""
        for scalar in scalars(value):
            while isinstance(scalar, tuple):  # a Fragment
                scalar = scalar[0]
            if type(scalar) is Chosen:
                self.note_choice(scalar.cause)

    def emit(self, kind: str, values: tuple[Value, ...]) -> None:
        self.observe(values)
        self.interactions += 1
        if self.is_parallel and not self.clocks.follows_last_output(self.thread.index):
            self.note_choice("schedule")
        event = Output(self.activation, self.at, kind, values)
        self.output.append(event)
        if self.on_output is not None:
            self.on_output(event)
        if self.is_recording:
            self.events.append(event)

    def capture(
        self, pointer: Pointer, components: frozenset[str], how: str, other: Pointer | None = None
    ) -> None:
        if how != "kept":
            for rule in pointer._rules:
                rule.inspect(components)
        if "provenance" in components and pointer.object is not None:
            self.exposed[pointer.object] = None
        if self.is_recording and (pointer._tag or (pointer.object and pointer.object.serial)):
            self.events.append(Capture(self.activation, self.at, pointer, components, how, other))

    def synchronize(self, how: str) -> None:
        self.interactions += 1
        if self.is_recording:
            self.events.append(Synchronization(self.activation, self.at, how))
        if self.thread.nosync:
            name = self.thread.nosync[-1].function.reference
            raise Undefined("nosync", f"{name} synchronises ({how})")
        if self.is_parallel and how == "external":
            self.note_choice("schedule")

    def converge(self) -> None:
        if self.is_recording:
            self.events.append(Convergent(self.activation, self.at))

    def is_null_valid(self, address_space: int, within: ir.Function | None = None) -> bool:
        """Whether null has memory in a function; by default, in the code that is running."""
        if address_space:
            return True
        if within is not None:
            return within.has("null_pointer_is_valid")
        if self.activation is not None and self.activation.function.has("null_pointer_is_valid"):
            return True
        return self.at is not None and self.at.function.has("null_pointer_is_valid")
