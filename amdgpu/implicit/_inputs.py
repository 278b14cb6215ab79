"""The twenty implicit inputs, and where the optional hidden arguments lie."""

from __future__ import annotations

from amdgpu.targets import is_amdgpu
from attributor.attributes import Program, functions
from attributor.engine import BitSet
from attributor.ir import AttributeSet, Function

_NAMES = (
    *(f"{id}-id-{axis}" for id in ("workitem", "workgroup", "cluster") for axis in "xyz"),
    "dispatch-ptr",
    "dispatch-id",
    "lds-kernel-id",
    "flat-scratch-init",
    "implicitarg-ptr",
    "hostcall-ptr",
    "multigrid-sync-arg",
    "default-queue",
    "completion-action",
    "heap-ptr",
    "queue-ptr",
)


class _Inputs(BitSet):
    """A set bit says that the input is not needed."""

    def describe(self, value: int) -> str:
        needed = self.names(self.best & ~value)
        if not needed:
            return "all"
        if len(needed) < len(_NAMES) // 2:
            return f"all but {', '.join(needed)}"
        return super().describe(value)


INPUTS = _Inputs(*_NAMES)
ALL = INPUTS.best
IMPLICITARG = INPUTS.part("implicitarg-ptr")
HOSTCALL = INPUTS.part("hostcall-ptr")
MULTIGRID = INPUTS.part("multigrid-sync-arg")
DEFAULT_QUEUE = INPUTS.part("default-queue")
COMPLETION = INPUTS.part("completion-action")
HEAP = INPUTS.part("heap-ptr")
QUEUE = INPUTS.part("queue-ptr")
LDS_KERNEL_ID = INPUTS.part("lds-kernel-id")
FLAT_SCRATCH = INPUTS.part("flat-scratch-init")

ATTRIBUTE_OF = {INPUTS.part(name): f'"amdgpu-no-{name}"' for name in _NAMES}
_BIT_OF = {name: bit for bit, name in ATTRIBUTE_OF.items()}
HOSTCALL_MARKER = '"amdgpu-hostcalls"'

SLOT_SIZE = 8
_SLOTS_V4 = {HOSTCALL: 24, DEFAULT_QUEUE: 32, COMPLETION: 40, MULTIGRID: 48}
_SLOTS_V5 = {HOSTCALL: 80, MULTIGRID: 88, HEAP: 96, DEFAULT_QUEUE: 104, COMPLETION: 112, QUEUE: 200}


def slot_offsets(version: int) -> dict[int, int]:
    """The offset in the implicit arguments of each input that a kernel may go without."""
    return _SLOTS_V4 if version == 4 else _SLOTS_V5


def all_slots(version: int) -> int:
    return sum(slot_offsets(version))


def slots_within(version: int, start: int, end: int) -> int:
    """The inputs of which some byte lies in `start..end`."""
    offsets = slot_offsets(version)
    return sum(
        bit for bit, offset in offsets.items() if start < offset + SLOT_SIZE and offset < end
    )


def marked_unneeded(attributes: AttributeSet) -> int:
    """The inputs for which there is an `amdgpu-no-*` attribute."""
    bits = 0
    for name in attributes:
        bits |= _BIT_OF.get(name, 0)
    return bits


def device_functions(program: Program) -> list[Function]:
    """Every function with a body, if the module is for AMDGPU."""
    return list(functions(program)) if is_amdgpu(program.module) else []
