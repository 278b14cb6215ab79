"""Running a work-group, and listing the implicit inputs that it uses.

This judges the attributes, so it shares no table with them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from amdgpu.targets import code_object_version, target_of
from attributor import ir
from attributor.interpreter import Access, Activation, Computed, External, Machine, Pointer, Run

READERS = {
    f"llvm.amdgcn.{name.replace('-', '.')}": name
    for name in (
        *(f"{id}-id-{axis}" for id in ("workitem", "workgroup", "cluster") for axis in "xyz"),
        "dispatch-ptr",
        "dispatch-id",
        "lds-kernel-id",
        "queue-ptr",
        "implicitarg-ptr",
    )
}
# The offset of each slot in code object version 4, and in later ones.
_SLOTS = {
    "hostcall-ptr": (24, 80),
    "default-queue": (32, 104),
    "completion-action": (40, 112),
    "multigrid-sync-arg": (48, 88),
    "heap-ptr": (None, 96),
    "queue-ptr": (None, 200),
}
INPUT_NAMES = tuple(dict.fromkeys([*READERS.values(), *_SLOTS, "flat-scratch-init"]))

_MARGIN = 2048  # readable bytes on each side of the first implicit argument
_MAX_STEPS = 200_000


class InputUse(NamedTuple):
    """Something that happened in a run, and the functions that it proves to need an input."""

    input: str
    needed_by: tuple[ir.Function, ...]
    event: str


class Launch(NamedTuple):
    """The run of one work-group, and the implicit inputs that it used."""

    run: Run
    uses: list[InputUse]


class Device:
    """Runs the kernels of a module, one work-group at a time. Implicit arguments are all zero.

    A declared function returns nothing. It, and one that the linker may replace, count as using
    every input that they are not marked as going without.
    """

    def __init__(self, text: str) -> None:
        self.module = ir.parse_module(text)
        self._blocks = _add_blocks(self.module)
        self._externals: dict[str, External] = {
            **{
                function.name: _nothing
                for function in self.module.functions
                if function.is_declaration and not function.is_intrinsic
            },
            **{name: self._block if name.endswith(".ptr") else _zero for name in READERS},
            "llvm.amdgcn.workitem.id.x": lambda machine: machine.thread,
            "llvm.amdgcn.is.shared": partial(_is_in, 3),
            "llvm.amdgcn.is.private": partial(_is_in, 5),
            "llvm.debugtrap": _nothing,
        }

    def launch(self, kernel: str, arguments: Iterable[Any] = (), *, size: int = 1) -> Launch:
        """Run a kernel on `size` work-items, with arguments as for `interpreter.run`."""
        machine = Machine(
            self.module, externals=self._externals, threads=size, max_steps=_MAX_STEPS
        )
        run = machine.run(kernel, arguments)
        watcher = _Watcher(self.module.function(kernel))
        obtained_by = {
            call.result.object: call.call.function
            for call in run.calls_of("llvm.amdgcn.implicitarg.ptr")
            if call.call and isinstance(call.result, Pointer)
        }
        uses = [use for activation in run.calls for use in watcher.of_call(activation)]
        for event in run.events:
            if isinstance(event, Computed) and event.instruction.opcode == "addrspacecast":
                uses += watcher.of_cast(event)
            elif isinstance(event, Access) and event.object in obtained_by:
                uses += watcher.of_access(event, obtained_by[event.object])
        return Launch(run, uses)

    def _block(self, machine: Machine) -> Pointer:
        call = machine.activation.call
        assert call is not None
        return machine.address_of(self._blocks[call]) + _MARGIN


def _nothing(machine: Machine, *arguments: object) -> None:
    """The body of a function whose effects do not matter here."""


def _zero(machine: Machine) -> int:
    return 0


def _is_in(space: int, machine: Machine, pointer: Pointer) -> int:
    return int(pointer.object is not None and pointer.object.address_space == space)


def _add_blocks(module: ir.Module) -> dict[ir.Call, ir.GlobalVariable]:
    """Memory of its own for each call that gives a pointer, so that an access names its source."""
    type = ir.ArrayType(ir.IntType(8), 2 * _MARGIN)
    return {
        call: module.add_variable(
            "implicit", type, ir.ZeroInitializer(type), is_constant=True, address_space=4, align=16
        )
        for function in module.functions
        for call in function.instructions()
        if isinstance(call, ir.Call) and READERS.get(call.callee.name, "").endswith("-ptr")
    }


def _stack(activation: Activation) -> tuple[ir.Function, ...]:
    return tuple(each.function for each in activation.stack())


class _Watcher:
    def __init__(self, kernel: ir.Function) -> None:
        self.kernel = kernel
        self.target = target_of(kernel)
        self.is_v4 = code_object_version(kernel.module) == 4
        self.apertures = "queue-ptr" if self.is_v4 else "implicitarg-ptr"

    def of_call(self, activation: Activation) -> Iterator[InputUse]:
        function, stack = activation.function, _stack(activation)
        for name in self._used_by(function, stack):
            yield InputUse(name, stack, f"{' calls '.join(f.reference for f in stack[::-1])}")

    def _used_by(self, function: ir.Function, stack: tuple[ir.Function, ...]) -> Iterator[str]:
        name = function.name
        if name in READERS:
            if len(stack) > 2 or not name.endswith(".x"):  # a kernel always has its x
                yield READERS[name]
        elif name in ("llvm.trap", "llvm.debugtrap") and not self.target.has_doorbell_id:
            yield "queue-ptr"
        elif name in ("llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"):
            yield from [self.apertures] * (not self.target.has_aperture_registers)
        elif function.has('"amdgpu-hostcalls"'):
            yield from ("hostcall-ptr", "implicitarg-ptr")
        is_unseen = function.is_declaration or function.linkage.startswith(("weak", "linkonce"))
        if is_unseen and not function.is_intrinsic and function is not self.kernel:
            yield from (each for each in INPUT_NAMES if not function.has(f'"amdgpu-no-{each}"'))

    def of_cast(self, event: Computed) -> Iterator[InputUse]:
        space = getattr(event.instruction.operands[0].type, "address_space", None)
        if space == 5:
            yield InputUse("flat-scratch-init", _stack(event.activation), str(event))
        if space in (3, 5) and not self.target.has_aperture_registers:
            yield InputUse(self.apertures, _stack(event.activation), str(event))

    def of_access(self, event: Access, obtained_by: ir.Function) -> Iterator[InputUse]:
        start = event.offset - _MARGIN
        for name, offsets in _SLOTS.items():
            slot = offsets[not self.is_v4]
            if slot is not None and any(slot <= start + n < slot + 8 for n in range(event.size)):
                where = event.instruction or event.activation.function.reference
                said = f"`{str(where).strip()}` {event.kind}s {event.size} bytes at offset {start}"
                yield InputUse(name, (obtained_by, self.kernel), said)
