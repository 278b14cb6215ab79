"""Bodies for the C++ runtime of the Itanium ABI: `new`, `delete`, `throw` and `catch`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from attrs import define

from attributor import ir

from ...values import NULL, Pointer, Value
from ..heap import MALLOC_ALIGN, allocate
from ..prototypes import Library
from ..system.exits import abort

if TYPE_CHECKING:
    from ...machine.api import Machine

CXX = Library()


@define(eq=False)
class _Exception:
    """The pointer that a landing pad gets is that of the thrown object itself."""

    pointer: Pointer
    type_info: Pointer | None = None
    destructor: Pointer = NULL
    handlers: int = 0
    is_rethrown: bool = False


def _caught(machine: Machine) -> list[_Exception]:
    machine.touch_inaccessible()
    stack: list[_Exception] = machine.state.setdefault(("caught", machine.thread), [])
    return stack


@CXX.define("__cxa_throw", "any(ptr, ptr, ptr)")
def _throw(machine: Machine, pointer: Value, type_info: Value, destructor: Value) -> None:
    machine.touch_inaccessible()
    for value in (pointer, type_info, destructor):
        if type(value) is not Pointer:
            machine.undefined("undefined-operand", f"__cxa_throw gets {value}")
        machine.capture(value)
    machine.state["exception", pointer] = _Exception(pointer, type_info, destructor)
    machine.throw(pointer, type_info)


@CXX.define("__cxa_begin_catch", "ptr(ptr)")
def _begin_catch(machine: Machine, pointer: Value) -> Value:
    if type(pointer) is not Pointer:
        machine.undefined("undefined-operand", f"__cxa_begin_catch gets {pointer}")
    exception = machine.state.setdefault(("exception", pointer), _Exception(pointer))
    exception.handlers += 1
    exception.is_rethrown = False
    _caught(machine).append(exception)
    described = exception.type_info and exception.type_info.object
    if described and described.name.startswith("@_ZTIP"):  # a pointer is caught by value
        return machine.load(ir.PointerType(), pointer)
    return pointer


@CXX.define("__cxa_end_catch", "void()")
def _end_catch(machine: Machine) -> None:
    if not (stack := _caught(machine)):
        machine.undefined("end-catch", "no exception is being handled")
    exception = stack.pop()
    exception.handlers -= 1
    if exception.handlers or exception.is_rethrown:
        return
    if not exception.destructor.is_null:
        machine.call(exception.destructor, [exception.pointer])
    target = exception.pointer.object
    if target is not None and target.family == "exception":
        machine.free(exception.pointer, family="exception")


@CXX.define("__cxa_rethrow", "any()")
def _rethrow(machine: Machine) -> None:
    if not (stack := _caught(machine)):
        abort(machine)
    stack[-1].is_rethrown = True
    machine.throw(stack[-1].pointer, stack[-1].type_info)


def _new(family: str, machine: Machine, size: Value, option: Value = NULL) -> Pointer:
    """`option` is an alignment, or `std::nothrow`."""
    align = option if isinstance(option, int) else MALLOC_ALIGN
    pointer = allocate(machine, size, align, family=family)
    if pointer.is_null and "nothrow" not in machine.activation.function.name:
        machine.throw()
    return pointer


def _delete(family: str, machine: Machine, pointer: Value, *options: Value) -> None:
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


CXX.add("_ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected", "any(...)", abort)
CXX.add("__cxa_allocate_exception", "ptr(int)", partial(allocate, family="exception"))
CXX.add("__cxa_free_exception", "void(ptr)", partial(_delete, "exception"))
CXX.add("__cxa_get_exception_ptr", "ptr(ptr)", lambda machine, pointer: pointer)
CXX.add("__cxa_guard_release", "void(ptr)", partial(_release_guard, True))
CXX.add("__cxa_guard_abort", "void(ptr)", partial(_release_guard, False))
for _name, _family in {"_Znwm": "new", "_Znwj": "new", "_Znam": "new[]", "_Znaj": "new[]"}.items():
    CXX.add(_name, "ptr(int)", partial(_new, _family))
    CXX.add(f"{_name}St11align_val_t", "ptr(int, int)", partial(_new, _family))
    CXX.add(f"{_name}RKSt9nothrow_t", "ptr(int, ptr)", partial(_new, _family))
for _name, _family in {"_ZdlPv": "new", "_ZdaPv": "new[]"}.items():
    for _sized in (_name, f"{_name}m", f"{_name}j"):
        CXX.add(f"{_sized} {_sized}St11align_val_t", "void(ptr, ...)", partial(_delete, _family))
