"""The layout of a kernel's argument segment."""

from __future__ import annotations

from typing import NamedTuple

from amdgpu.implicit._inputs import (
    COMPLETION,
    DEFAULT_QUEUE,
    HEAP,
    HOSTCALL,
    IMPLICITARG,
    MULTIGRID,
    QUEUE,
    SLOT_SIZE,
    slot_offsets,
)
from amdgpu.implicit._numbers import stated_numbers
from amdgpu.targets import code_object_version, data_layout, is_hsa, target_of
from attributor.ir import Function

_OPTIONAL = {
    HOSTCALL: "hostcall_buffer",
    MULTIGRID: "multigrid_sync_arg",
    HEAP: "heap_v1",
    DEFAULT_QUEUE: "default_queue",
    COMPLETION: "completion_action",
    QUEUE: "queue_ptr",
}


class HiddenArgument(NamedTuple):
    """An argument that the runtime fills in. `offset` counts from the kernel's first argument."""

    offset: int
    size: int
    kind: str

    def __str__(self) -> str:
        return f"{self.kind} at {self.offset}"


def implicit_base(kernel: Function) -> int:
    """The offset of the first implicit argument; outside HSA it may lie later."""
    layout, end = data_layout(kernel.module), 0
    for argument in kernel.arguments:
        if argument.has('"amdgpu-hidden-argument"'):  # a preloaded copy of an implicit one
            continue
        type = argument.attributes.get("byref", argument.type)
        align = argument.has("byref") and argument.attributes.get("align")
        end += -end % (align or layout.abi_align(type)) + (layout.alloc_size(type) or 0)
    return end + -end % (8 if is_hsa(kernel.module) else 4)


def lay_out(
    kernel: Function, unneeded: int, *, printf: bool, dynamic_lds: bool
) -> list[HiddenArgument]:
    """The hidden arguments of a kernel that goes without some inputs, in order."""
    version = code_object_version(kernel.module)
    (size,) = stated_numbers(kernel, '"amdgpu-implicitarg-num-bytes"', 1) or (256,)
    if unneeded & IMPLICITARG or not size:
        return []
    rows = {
        offset: (SLOT_SIZE, _OPTIONAL[bit])
        for bit, offset in slot_offsets(version).items()
        if not unneeded & bit
    }
    if printf:
        rows[24 if version == 4 else 72] = (SLOT_SIZE, "printf_buffer")
    if version == 4:
        rows |= _per_axis("global_offset", 0, 8)
        rows = {offset: row for offset, row in rows.items() if offset + SLOT_SIZE <= size}
    else:
        rows |= _per_axis("block_count", 0, 4) | _per_axis("group_size", 12, 2)
        rows |= _per_axis("remainder", 18, 2) | _per_axis("global_offset", 40, 8)
        rows[64] = (2, "grid_dims")
        if dynamic_lds:
            rows[120] = (4, "dynamic_lds_size")
        if not target_of(kernel).has_aperture_registers:
            rows |= {192: (4, "private_base"), 196: (4, "shared_base")}
    base = implicit_base(kernel)
    return [HiddenArgument(base + offset, *rows[offset]) for offset in sorted(rows)]


def _per_axis(kind: str, start: int, size: int) -> dict[int, tuple[int, str]]:
    return {start + size * n: (size, f"{kind}_{axis}") for n, axis in enumerate("xyz")}
