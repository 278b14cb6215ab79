"""The inputs that the attributes and the instructions of one function need, its callees aside."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu.bodies import constants_in
from amdgpu.implicit.inputs import (
    FLAT_SCRATCH,
    HOSTCALL,
    HOSTCALL_MARKER,
    IDS,
    IMPLICITARG,
    INPUTS,
    QUEUE,
    is_version_4,
)
from amdgpu.targets import FLAT, LDS, PRIVATE, REGION, is_entry_point, space_of, target_of
from attributor import ir
from attributor.attributes import accessed_type, all_instructions, intrinsic
from attributor.engine import Input, Query

# The intrinsic that reads each of these is named after it. Those of r600 had other names.
_READABLE = (*IDS, "dispatch-ptr", "dispatch-id", "lds-kernel-id", "implicitarg-ptr")
_READERS = {
    **{f"amdgcn.{name.replace('-', '.')}": name for name in _READABLE},
    **{f"r600.read.tidig.{axis}": f"workitem-id-{axis}" for axis in "xyz"},
    **{f"r600.read.tgid.{axis}": f"workgroup-id-{axis}" for axis in "xyz"},
}
# llc gives these to every kernel, so there the attribute only speaks of callees.
ALWAYS_IN_KERNELS = sum(INPUTS.part(f"{id}-id-x") for id in ("workitem", "workgroup", "cluster"))
_SANITIZERS = [
    f"sanitize_{kind}" for kind in ("address", "thread", "memory", "hwaddress", "memtag")
]

_Needs = Iterator[tuple[int, str]]


class Need(NamedTuple):
    inputs: int
    reason: str
    at: ir.Instruction | ir.Function


@Input
def own_needs(q: Query, function: ir.Function) -> Sequence[Need]:
    """The first cause of each set of inputs. A declaration has only those of its attributes."""
    costs = _Costs(q, function)
    needs = [Need(*need, function) for need in _of_attributes(function)]
    needs += [Need(*need, at) for at in all_instructions(q, function) for need in costs.of(at)]
    for constant, at in constants_in(q, function).items():
        needs += [Need(*need, at) for need in costs.of(constant)]
    first: dict[int, Need] = {}
    for need in needs:
        first.setdefault(need.inputs, need)
    return list(first.values())


def _of_attributes(function: ir.Function) -> _Needs:
    if function.has(HOSTCALL_MARKER):
        yield HOSTCALL | IMPLICITARG, f"it is marked {HOSTCALL_MARKER}"
    for name in filter(function.has, _SANITIZERS):
        yield HOSTCALL | IMPLICITARG | FLAT_SCRATCH, f"the checks for {name} report to the host"


class _Costs:
    """What instructions and constants need in a function, for its target and code object."""

    def __init__(self, q: Query, function: ir.Function) -> None:
        target, is_v4 = target_of(function), is_version_4(q, function.module)
        self.layout = q.program.data_layout
        self.is_entry_point = is_entry_point(function)
        self.queue = QUEUE if is_v4 else QUEUE | IMPLICITARG
        self.apertures_in_memory = QUEUE if is_v4 else IMPLICITARG
        self.apertures = 0 if target.has_aperture_registers else self.apertures_in_memory
        self.trap = 0 if target.has_doorbell_id else self.queue

    def of(self, value: ir.Value) -> _Needs:
        match value:
            case ir.Call() if name := intrinsic(value):
                yield from self._of_intrinsic(value, name)
            case ir.Call() if value.function_type.variadic:
                reason = "llc passes variadic arguments by a flat pointer to the stack"
                yield FLAT_SCRATCH | self.apertures, reason
            case ir.Cast(opcode="addrspacecast") | ir.ConstantExpr(opcode="addrspacecast"):
                yield from self._of_cast(value.operands[0])
            case ir.AtomicRMW() | ir.CmpXchg() if space_of(value.pointer) == FLAT:
                if self.layout.store_size(accessed_type(value)) > 4:
                    yield self.apertures, "llc tests whether a wide flat atomic is on the stack"
            case ir.GlobalValue() if space_of(value) in (LDS, REGION) and not self.is_entry_point:
                reason = f"it is no kernel, so its use of {value.reference} may become a trap"
                yield self.apertures_in_memory, reason

    def _of_intrinsic(self, call: ir.Call, name: str) -> _Needs:
        reason = f"it calls llvm.{name}"
        if name in _READERS:
            yield INPUTS.part(_READERS[name]) & ~(ALWAYS_IN_KERNELS * self.is_entry_point), reason
        elif name == "amdgcn.queue.ptr":
            yield self.queue, reason
        elif name in ("trap", "debugtrap", "ubsantrap"):
            yield self.trap, f"{reason}, whose handler needs the queue on this target"
        elif name in ("amdgcn.is.shared", "amdgcn.is.private"):
            yield self.apertures, f"{reason} on a target without aperture registers"
        elif name.startswith("amdgcn.addrspacecast.nonnull"):
            yield FLAT_SCRATCH, reason
            yield from self._of_cast(call.arguments[0])
        elif name.startswith("memmove.") and space_of(call.arguments[1]) == FLAT:
            for inputs, _ in self._of_cast(call.arguments[0]):
                yield inputs, "llc makes the destination of a memmove flat, to compare it"

    def _of_cast(self, pointer: ir.Value) -> _Needs:
        if space_of(pointer) == PRIVATE:
            yield FLAT_SCRATCH, "it makes a flat pointer to the stack"
        if space_of(pointer) in (LDS, PRIVATE):
            yield self.apertures, "it makes a flat pointer on a target without aperture registers"
