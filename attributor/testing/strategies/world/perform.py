"""Acts out the world's data on the interpreter."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from attributor import ir
from attributor.interpreter import POISON, UNDEF, Buffer, Fragment, Machine, Pointer, Run, Thrown
from attributor.interpreter.library.jumps import live_buffers, long_jump
from attributor.interpreter.values import is_well_defined

from ..features import real_layout
from . import data as world
from .data import Action, Behaviour, Contents, Given, Input, Memory
from .outside import is_from_the_library
from .supply import is_replaceable

_I32 = ir.IntType(32)
_POINTER = ir.PointerType()


class _Unavailable(Exception):
    """An action or a result needs something that is not there now."""


def perform(
    module: ir.Module,
    input: Input,
    behaviours: Sequence[Behaviour],
    contents: Sequence[Contents],
    options: dict[str, Any],
) -> Run:
    options.setdefault("data_layout", real_layout(module))
    layout = options["data_layout"] or module.data_layout
    performance = _Performance()
    externals: dict[str, Any] = {
        behaviour.function: partial(performance.body, behaviour)
        for behaviour in behaviours
        if _takes_a_body(module.symbol(behaviour.function))
    }
    variables = [(each, v) for each in contents if (v := module.symbol(each.variable)) is not None]
    first_bytes: dict[str, bytes] = {}
    devices: dict[str, bytes] = {}
    for each, variable in variables:
        if each.numbers and (each.is_device or not variable.is_local):
            data = _filled(layout, each.numbers, layout.alloc_size(variable.value_type))
            (devices if each.is_device else first_bytes)[each.variable] = data
    options["externals"] = externals | dict(options.get("externals") or {})
    options["globals"] = first_bytes | dict(options.get("globals") or {})
    options["devices"] = devices | dict(options.get("devices") or {})

    def drive(machine: Machine) -> Any:
        # All of it, and in one order, so that `Run.buffers` lines up between variants.
        for part in world.parts((input, tuple(contents), tuple(behaviours))):
            if isinstance(part, Memory):
                performance.resolve(part, ())
        for each, variable in variables if machine.thread == 0 else ():
            if not each.is_device and each.variable not in first_bytes:
                performance.fill(variable, each)
        return performance.enter(input)

    performance.machine = Machine(module, **options)
    return performance.machine.drive(drive)


def _takes_a_body(symbol: ir.GlobalValue | None) -> bool:
    """Whether the world's body runs: for a hook, declared or not, but not for the library."""
    if isinstance(symbol, ir.Function):
        return is_replaceable(symbol) and not is_from_the_library(symbol)
    return symbol is None


def _filled(layout: ir.DataLayout, numbers: Sequence[int], size: int | None) -> bytes:
    order: Any = "big" if layout.big_endian else "little"
    pattern = b"".join((number % 2**32).to_bytes(4, order) for number in numbers)
    return (pattern * ((size or 0) // len(pattern) + 1))[:size]


@attrs.define(eq=False)
class _Performance:
    """The state that the hostile bodies of one run share."""

    machine: Machine = attrs.field(init=False)
    memory: dict[Memory, Pointer] = attrs.Factory(dict)
    turns: dict[str, int] = attrs.Factory(dict)
    kept: Pointer | None = None
    scratch: Pointer | None = None
    in_callback: bool = False
    has_jumped: bool = False

    def filled(self, numbers: Sequence[int], size: int) -> bytes:
        return _filled(self.machine.data_layout, numbers, size)

    def fill(self, variable: ir.GlobalValue, contents: Contents) -> None:
        address, type = self.machine.address_of(variable), variable.value_type
        if address.object is None or address.object.is_constant:
            return
        if contents.numbers:
            self.machine.write(address, self.filled(contents.numbers, address.object.size))
        else:
            self.machine.store(type, self.resolve(contents.pointer, ()), address)

    def enter(self, input: Input) -> Any:
        if input.after:
            self.enter(input.after)
        return self.machine.call(input.function, self.resolve(input.arguments, ()))

    def body(self, behaviour: Behaviour, _: Machine, *arguments: Any) -> Any:
        number = self.turns.get(behaviour.function, 0)
        if len(behaviour.turns) > 1:
            self.machine.touch_inaccessible()
            self.turns[behaviour.function] = (number + 1) % len(behaviour.turns)
        turn = behaviour.turns[number]
        for action in turn.actions:
            with suppress(_Unavailable):
                self.act(action, arguments)
        try:
            result = self.resolve(turn.result, arguments)
            if isinstance(turn.result, world.Kept):
                self.usable(result, 8)
            return result
        except _Unavailable:
            return self.resolve(turn.otherwise, arguments)

    def resolve(self, value: Given, arguments: Sequence[Any]) -> Any:
        match value:
            case tuple():
                return tuple(self.resolve(member, arguments) for member in value)
            case str():  # null for a declaration that a pass dropped
                return self.machine.module.symbol(value[1:]) and self.machine.address_of(value)
            case Memory():
                if value not in self.memory:
                    self.memory[value] = self.buffer(value)
                    self.link(value, self.memory[value])
                return self.memory[value]
            case world.Fresh(like):
                pointer = self.machine.allocate(
                    like.size, align=like.align, address_space=like.address_space
                )
                self.machine.write(pointer, self.filled(like.numbers, like.size))
                self.link(like, pointer)
                return pointer
            case world.Passed(index) if index < len(arguments):
                return arguments[index]
            case world.Kept() if self.kept is not None:
                self.machine.touch_inaccessible(ir.READ)
                return self.kept
            case world.Held(holder):
                place = self.usable(self.resolve(holder, arguments), 8)
                if _pointer_at(place) is None:
                    raise _Unavailable
                return self.machine.load(_POINTER, place)
            case world.Loaded(source):
                place = self.usable(self.resolve(source, arguments), 4)
                if _pointer_at(place) is not None:
                    raise _Unavailable
                return self.machine.load(_I32, place)
            case world.Passed() | world.Kept():
                raise _Unavailable
        return value

    def buffer(self, memory: Memory) -> Pointer:
        """A `Buffer`, so that the run reports its contents. Storing one gives it an address."""
        type = ir.PointerType(memory.address_space)
        self.scratch = self.scratch or self.machine.allocate(32, family="scratch")
        data = self.filled(memory.numbers, memory.size)
        self.machine.store(type, Buffer(data, memory.align), self.scratch)
        pointer: Pointer = self.machine.load(type, self.scratch)
        return pointer

    def link(self, memory: Memory, start: Pointer) -> None:
        for offset, pointer in memory.pointers:
            self.machine.store(_POINTER, self.resolve(pointer, ()), start + offset)

    def pointer(self, value: Any) -> Pointer:
        if not is_well_defined(value):
            # A pass may put any pointer in its place, and the body would then use that.
            self.machine.note_choice("a hostile body was given an undefined pointer")
        if not isinstance(value, Pointer) or value.object is None:
            raise _Unavailable
        return value

    def usable(self, value: Any, size: int, write: bool = False) -> Pointer:
        pointer = self.pointer(value)
        target = pointer.object
        assert target is not None
        if target.kind == "stack" and not target.is_live:
            self.machine.note_choice(
                "a hostile body skipped a dead object, which a pass may keep alive"
            )
        if pointer.dereferenceable < size or not target.is_live or (write and target.is_constant):
            raise _Unavailable
        return pointer

    def act(self, action: Action, arguments: Sequence[Any]) -> None:
        name = self.machine.activation.function.name
        if action.verb == "read":
            self.machine.emit(
                f"{name} read", self.resolve(world.Loaded(*action.operands), arguments)
            )
            return
        operands = self.resolve(action.operands, arguments)
        match action.verb:
            case "log":
                typed = zip(arguments, self.machine.argument_types, strict=False)
                self.machine.emit(name, *[value for value, t in typed if isinstance(t, ir.IntType)])
            case "write":
                self.write(*operands)
            case "link":
                place = self.usable(self.pointer(operands[0]) + operands[1], 8, write=True)
                self.machine.store(_POINTER, self.pointer(operands[2]), place)
            case "keep":
                self.kept = self.pointer(operands[0])
                self.machine.touch_inaccessible(ir.WRITE)
                self.machine.capture(self.kept)
            case "free":
                pointer = self.usable(operands[0], 0)
                if pointer.object and pointer.object.family == "malloc" and not pointer.offset:
                    self.machine.free(pointer)
            case "call" | "call and catch":
                self.call_back(operands[0], operands[1:], action.verb != "call")
            case "jump":
                # Once is enough, and it keeps the run finite.
                if not self.has_jumped and operands[0] in live_buffers(self.machine):
                    self.has_jumped = True
                    long_jump(self.machine, operands[0], 1)
            case "synchronize":
                self.machine.synchronize()
            case "throw":
                self.machine.throw()
            case "exit":
                self.machine.exit()
            case "hang":
                self.machine.hang()
            case _:
                raise ValueError(f"a hostile body cannot '{action.verb}'")

    def write(self, target: Any, offset: int, value: Any) -> None:
        """Write only like over like, so that the module can still use what it finds."""
        is_number = isinstance(value, int)
        place = self.usable(self.pointer(target) + offset, 4, write=True)
        old = _pointer_at(place)
        if is_number and old is None:
            self.machine.store(_I32, value, place)
        elif not is_number and old and not (old.object and old.object.kind == "function"):
            new = self.usable(value, 8, write=True)
            if _pointer_at(new) is None:
                self.machine.store(_POINTER, new, self.usable(place, 8))

    def call_back(self, target: Any, values: Sequence[Any], catch: bool) -> None:
        pointer = self.pointer(target)
        callee = pointer.object.origin if pointer.object else None
        # One level is enough to re-enter anything, and it keeps the run finite.
        if self.in_callback or not isinstance(callee, ir.Function):
            return
        types = callee.function_type.parameters
        if len(values) != len(types) or not all(map(_has_type, values, types)):
            return
        self.machine.touch_inaccessible()
        self.in_callback = True
        try:
            result = self.machine.call(pointer, values)
            if isinstance(callee.return_type, ir.IntType):
                self.machine.emit("callback result", result)
        except Thrown:
            if not catch:
                raise
        finally:
            self.in_callback = False


def _pointer_at(place: Pointer) -> Pointer | None:
    """The pointer that the four bytes there are part of. Looking leaves no trace in the run."""
    cells = place.object.cells[place.offset : place.offset + 4] if place.object else []
    held = (cell.value for cell in cells if isinstance(cell, Fragment))
    return next((value for value in held if isinstance(value, Pointer)), None)


def _has_type(value: Any, type: ir.Type) -> bool:
    is_pointer = value is None or isinstance(value, Pointer)
    return value is POISON or value is UNDEF or is_pointer == isinstance(type, ir.PointerType)
