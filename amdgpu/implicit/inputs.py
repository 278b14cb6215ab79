"""The twenty implicit inputs, and where the optional hidden arguments lie."""

from __future__ import annotations

from amdgpu import targets
from attributor import ir
from attributor.attributes import Program
from attributor.engine import BitSet, Input, Query

IDS = [f"{id}-id-{axis}" for id in ("workitem", "workgroup", "cluster") for axis in "xyz"]
_OTHERS = """dispatch-ptr dispatch-id lds-kernel-id flat-scratch-init implicitarg-ptr hostcall-ptr
    multigrid-sync-arg default-queue completion-action heap-ptr queue-ptr"""


class _Inputs(BitSet):
    """A set bit says that the input is not needed."""

    def describe(self, value: int) -> str:
        needed = self.names(self.best & ~value)
        if len(needed) >= value.bit_count():
            return super().describe(value)
        return f"all but {', '.join(needed)}" if needed else "all"


INPUTS = _Inputs(*IDS, *_OTHERS.split())
ALL = INPUTS.best
IMPLICITARG = INPUTS.part("implicitarg-ptr")
HOSTCALL = INPUTS.part("hostcall-ptr")
QUEUE = INPUTS.part("queue-ptr")
FLAT_SCRATCH = INPUTS.part("flat-scratch-init")

MARKS = {f'"amdgpu-no-{name}"': INPUTS.part(name) for name in INPUTS.names(ALL)}
HOSTCALL_MARKER = '"amdgpu-hostcalls"'

SLOT_SIZE = 8
_SLOTS = {  # the kind of hidden argument, and its offset in code object version 4 and in later ones
    "hostcall-ptr": ("hostcall_buffer", 24, 80),
    "multigrid-sync-arg": ("multigrid_sync_arg", 48, 88),
    "heap-ptr": ("heap_v1", None, 96),
    "default-queue": ("default_queue", 32, 104),
    "completion-action": ("completion_action", 40, 112),
    "queue-ptr": ("queue_ptr", None, 200),
}


@Input
def is_version_4(q: Query, module: ir.Module) -> bool:
    return targets.code_object_version(module) == 4


@Input
def slots(q: Query, module: ir.Module) -> dict[int, tuple[int, str]]:
    """The offset in the implicit arguments, and the kind, of each that a kernel may go without."""
    return {
        INPUTS.part(name): (offset, kind)
        for name, (kind, old, new) in _SLOTS.items()
        if (offset := old if is_version_4(q, module) else new)
    }


def implicit_base(kernel: ir.Function) -> int:
    """The offset of the first implicit argument; outside HSA it may lie later."""
    layout, end = targets.data_layout(kernel.module), 0
    for argument in kernel.arguments:
        if argument.has('"amdgpu-hidden-argument"'):  # a preloaded copy of an implicit one
            continue
        type = argument.attributes.get("byref", argument.type)
        align = argument.has("byref") and argument.attributes.get("align")
        end += -end % (align or layout.abi_align(type)) + (layout.alloc_size(type) or 0)
    return end + -end % (8 if targets.is_hsa(kernel.module) else 4)


def marked_unneeded(attributes: ir.AttributeSet) -> int:
    """The inputs for which there is an `amdgpu-no-*` attribute."""
    return sum(MARKS.get(name, 0) for name in attributes)


def device_functions(program: Program) -> list[ir.Function]:
    """Every function with a body, if the module is for AMDGPU."""
    return program.definitions if targets.is_amdgpu(program.module) else []
