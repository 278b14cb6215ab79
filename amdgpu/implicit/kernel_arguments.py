"""The hidden arguments that llc lists for a kernel, once the pass has marked it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu import targets
from amdgpu.bodies import calls_in, constants_in, symbol_named
from amdgpu.implicit.call_edges import outward_calls, pointer_targets
from amdgpu.implicit.inputs import IMPLICITARG, SLOT_SIZE, implicit_base, is_version_4, slots
from amdgpu.implicit.needed_inputs import unneeded_inputs
from attributor import ir
from attributor.attributes import Program, use_list
from attributor.engine import FLAG, CappedSet, Input, Query, attribute


class HiddenArgument(NamedTuple):
    """An argument that the runtime fills in. `offset` counts from the kernel's first argument."""

    offset: int
    size: int
    kind: str

    def __str__(self) -> str:
        return f"{self.kind} at {self.offset}"


class _Listing(CappedSet[HiddenArgument]):
    def describe(self, value: frozenset[HiddenArgument] | None) -> str:
        return "any" if value is None else ", ".join(map(str, sorted(value))) or "none"

    def claim(self, value: frozenset[HiddenArgument] | None) -> str:
        return f"only {self.describe(value)}" if value else self.describe(value)


def _hsa_kernels(program: Program) -> list[ir.Function]:
    return targets.kernels(program.module) if targets.is_hsa(program.module) else []


@attribute(_Listing(), positions=_hsa_kernels)
def hidden_arguments(q: Query, kernel: ir.Function) -> frozenset[HiddenArgument] | None:
    """The arguments that the runtime adds to a kernel's own, with their offsets."""
    unneeded = q.get(unneeded_inputs, kernel)
    if unneeded & IMPLICITARG:
        return frozenset()
    base, rows = implicit_base(kernel), _rows(q, kernel, unneeded)
    listed = frozenset(HiddenArgument(base + offset, *row) for offset, row in rows.items())
    because = (unneeded_inputs, kernel, IMPLICITARG)
    return q.blame(listed, "it needs the implicit arguments", because=because)


def _rows(q: Query, kernel: ir.Function, unneeded: int) -> dict[int, tuple[int, str]]:
    """The size and the kind at each offset, for a kernel that goes without some inputs."""
    module, is_v4 = kernel.module, is_version_4(q, kernel.module)
    (size,) = targets.stated_numbers(kernel, '"amdgpu-implicitarg-num-bytes"', 1) or (256,)
    needed = (slot for bit, slot in slots(q, module).items() if not unneeded & bit)
    rows = {offset: (SLOT_SIZE, kind) for offset, kind in needed}
    if has_printf_buffer(q, module):
        rows[24 if is_v4 else 72] = (SLOT_SIZE, "printf_buffer")
    if is_v4 or not size:
        rows |= _per_axis("global_offset", 0, 8)
        return {offset: row for offset, row in rows.items() if offset + SLOT_SIZE <= size}
    rows |= _per_axis("block_count", 0, 4) | _per_axis("group_size", 12, 2)
    rows |= _per_axis("remainder", 18, 2) | _per_axis("global_offset", 40, 8)
    rows[64] = (2, "grid_dims")
    if _has_dynamic_lds(q, kernel):
        rows[120] = (4, "dynamic_lds_size")
    if not targets.target_of(kernel).has_aperture_registers:
        rows |= {192: (4, "private_base"), 196: (4, "shared_base")}
    return rows


def _per_axis(kind: str, start: int, size: int) -> dict[int, tuple[int, str]]:
    return {start + size * n: (size, f"{kind}_{axis}") for n, axis in enumerate("xyz")}


@Input
def has_printf_buffer(q: Query, module: ir.Module) -> bool:
    """Whether the module has format strings, or calls of `printf` from which llc makes them."""
    if "llvm.printf.fmts" in module.named_metadata:
        return True
    printf = module.symbol("printf")
    if not isinstance(printf, ir.Function) or not printf.is_declaration or module.flag("openmp"):
        return False
    calls = ir.direct_calls(use_list(q, printf))
    return not printf.has("nobuiltin") and not all(call.has("nobuiltin") for call in calls)


def _has_dynamic_lds(q: Query, kernel: ir.Function) -> bool:
    is_passed = any(targets.space_of(argument) == targets.LDS for argument in kernel.arguments)
    is_lowered = symbol_named(q, targets.dynamic_lds_marker(kernel)) is not None
    return is_passed or is_lowered or not q.get(without_dynamic_lds, kernel)


@attribute(FLAG)
def without_dynamic_lds(q: Query, position: ir.Function | ir.Module) -> bool:
    """No dynamic LDS is named by what a function reaches, by llc's own coarse call graph."""
    if isinstance(position, ir.Module):
        return all(q.require(without_dynamic_lds, each) for each in pointer_targets(q, position))
    for each, at in constants_in(q, position).items():
        if isinstance(each, ir.GlobalVariable) and each.address_space == targets.LDS:
            if position.module.data_layout.alloc_size(each.value_type) == 0:
                q.give_up("it names dynamic LDS", at=at)
    return all(q.require(without_dynamic_lds, each) for each in _reached_by_llc(q, position))


def _reached_by_llc(q: Query, function: ir.Function) -> Iterator[ir.Function | ir.Module]:
    if any(isinstance(call.callee, ir.InlineAsm) for call in calls_in(q, function)):
        yield function.module
    for callee in (call.callee for call in outward_calls(q, function)):
        if isinstance(callee, ir.Function) and not callee.is_declaration:
            yield callee
        elif not (isinstance(callee, ir.Function) and callee.has("nocallback")):
            yield function.module
