"""The functions that generated kernels declare, with the bodies that they have in a run."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.interpreter import External, Machine, Value
from openmp_opt.testing.device import SPMD_BIT
from openmp_opt.testing.host import launch_mode

_I8, _I32, _I64, _PTR = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType()
_ELEMENT_BYTES, _RANK, _EXTENT = 8, 20, 32  # offsets in a Fortran descriptor


class Outside(NamedTuple):
    declaration: str
    body: External


def _peek(machine: Machine, cell: Value, number: Value) -> int:
    return machine.integer(machine.load(_I32, cell)) + machine.integer(number)


def _bump(machine: Machine, cell: Value, number: Value) -> int:
    total = _peek(machine, cell, number)
    machine.store(_I32, total + 1, cell)
    return total


def _report(machine: Machine, number: Value) -> int:
    machine.emit("report", machine.integer(number))
    machine.state["reports"] = count = int(machine.state.get("reports", 0)) + 1
    return count


def _apply(machine: Machine, function: Value, *arguments: Value) -> Value:
    return machine.call(function, arguments)


def _assign(machine: Machine, target: Value, source: Value, *place: Value) -> None:
    """Fortran's assignment of a scalar or a contiguous vector to another, which may overlap it."""
    size, count = (
        machine.integer(machine.load(_I64, target + n)) for n in (_ELEMENT_BYTES, _EXTENT)
    )
    is_scalar = not machine.integer(machine.load(_I8, source + _RANK))
    copied = machine.read(machine.load(_PTR, source), size if is_scalar else size * count)
    for index in range(count if is_scalar else 1):
        machine.write(machine.load(_PTR, target) + size * index, copied)


def _allocate(machine: Machine, size: Value, allocator: Value) -> Value:
    return machine.allocate(machine.integer(size), family="omp_alloc")


def _free(machine: Machine, pointer: Value, allocator: Value) -> None:
    machine.free(pointer, family="omp_alloc")


def _is_spmd(machine: Machine) -> bool:
    *_, kernel = machine.activation.stack()
    return bool((launch_mode(kernel.function) or 0) & SPMD_BIT)


_PURE = "nosync nocallback nounwind willreturn memory(none)"
OUTSIDE = {
    "outside.peek": Outside("i32 {}(ptr nocapture, i32) nosync memory(argmem: read)", _peek),
    "outside.amenable": Outside('i32 {}(ptr, i32) "llvm.assume"="ompx_spmd_amenable"', _peek),
    "outside.bump": Outside(
        "i32 {}(ptr nocapture, i32) nosync nocallback memory(argmem: readwrite)", _bump
    ),
    "outside.unknown": Outside("i32 {}(ptr, i32) convergent", _bump),
    "outside.report": Outside('i32 {}(i32) "llvm.assume"="omp_no_openmp"', _report),
    "outside.apply": Outside("i32 {}(ptr, ptr, ptr, i32) convergent", _apply),
    "_FortranAAssign": Outside("void {}(ptr, ptr, ptr, i32)", _assign),
    "omp_alloc": Outside("ptr {}(i64, i64)", _allocate),
    "omp_free": Outside("void {}(ptr, i64)", _free),
    # What the runtime would answer, from where no pass can fold it.
    "outside.is_spmd": Outside(f"i8 {{}}() {_PURE}", _is_spmd),
    "outside.block_size": Outside(f"i32 {{}}() {_PURE}", lambda machine: machine.threads),
}
