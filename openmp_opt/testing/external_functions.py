"""The functions that generated kernels declare, with the bodies that they have in a run."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.interpreter import External, Machine, Value
from openmp_opt.testing.device import SPMD_BIT
from openmp_opt.testing.host import launch_mode

_I32 = ir.IntType(32)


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
    # What the runtime would answer, from where no pass can fold it.
    "outside.is_spmd": Outside(f"i8 {{}}() {_PURE}", _is_spmd),
    "outside.block_size": Outside(f"i32 {{}}() {_PURE}", lambda machine: machine.threads),
}
