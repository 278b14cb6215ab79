"""Bodies for `new`, `delete` and the guards of static variables in the Itanium ABI."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import NULL, Value
from ..heap import MALLOC_ALIGN, allocate
from ..prototypes import Library
from .errors import throw_error

if TYPE_CHECKING:
    from ...machine.api import Machine

CXX = Library()


def _replacement(machine: Machine, *names: str) -> ir.Function | None:
    """The program's own basic operator, to which the library's other forms pass their work."""
    if "align_val_t" in machine.activation.function.name:
        return None
    found = (machine.module.symbol(name) for name in names)
    return next((f for f in found if isinstance(f, ir.Function) and not f.is_declaration), None)


def _new(family: str, machine: Machine, size: Value, option: Value = NULL) -> Value:
    """`option` is an alignment, or `std::nothrow`."""
    if own := _replacement(machine, *["_Znam", "_Znaj"] * (family == "new[]"), "_Znwm", "_Znwj"):
        return machine.call(own, [size])
    align = option if isinstance(option, int) else MALLOC_ALIGN
    pointer = allocate(machine, size, align, family=family)
    if pointer.is_null and "nothrow" not in machine.activation.function.name:
        throw_error(machine, "bad_alloc")
    return pointer


def _delete(family: str, machine: Machine, pointer: Value, *options: Value) -> None:
    if own := _replacement(machine, *["_ZdaPv"] * (family == "new[]"), "_ZdlPv"):
        machine.call(own, [pointer])
    else:
        machine.free(pointer, family=family)


@CXX.define("__cxa_guard_acquire", "int(ptr)")
def _acquire_guard(machine: Machine, guard: Value) -> int:
    machine.wait_until(lambda: ("guard", guard) not in machine.state, "a static initialiser")
    machine.state["guard", guard] = True
    if machine.integer(machine.load(ir.IntType(8), guard, ordering="acquire")):
        del machine.state["guard", guard]
        return 0
    return 1


def _release_guard(is_done: bool, machine: Machine, guard: Value) -> None:
    machine.store(ir.IntType(8), is_done, guard, ordering="release")
    machine.state.pop(("guard", guard), None)


CXX.add("__cxa_guard_release", "void(ptr)", partial(_release_guard, True))
CXX.add("__cxa_guard_abort", "void(ptr)", partial(_release_guard, False))
for _name, _family in {"_Znwm": "new", "_Znwj": "new", "_Znam": "new[]", "_Znaj": "new[]"}.items():
    CXX.add(_name, "ptr(int)", partial(_new, _family))
    CXX.add(f"{_name}St11align_val_t", "ptr(int, int)", partial(_new, _family))
    CXX.add(f"{_name}RKSt9nothrow_t", "ptr(int, ptr)", partial(_new, _family))
for _name, _family in {"_ZdlPv": "new", "_ZdaPv": "new[]"}.items():
    for _sized in (_name, f"{_name}m", f"{_name}j"):
        CXX.add(f"{_sized} {_sized}St11align_val_t", "void(ptr, ...)", partial(_delete, _family))
CXX.variables["__libc_single_threaded"] = lambda machine: [int(machine.threads == 1)]
CXX.variables["_ZSt7nothrow"] = lambda machine: [0]
