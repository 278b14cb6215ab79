"""Bodies for the Itanium ABI's `throw` and `catch`, and for `std::exception_ptr`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NoReturn

from attrs import define

from attributor import ir

from ...values import NULL, Pointer, Value
from ..heap import allocate
from ..prototypes import Library
from ..support import POINTER, c_pointer, once
from ..system.exits import abort

if TYPE_CHECKING:
    from ...machine.api import Machine

_SHARED = "_ZNSt15__exception_ptr13exception_ptr"

EXCEPTIONS = Library()
add, define_body = EXCEPTIONS.add, EXCEPTIONS.define


@define(eq=False)
class _Exception:
    """The pointer that a landing pad gets is that of the thrown object itself."""

    pointer: Pointer
    type_info: Pointer | None = None
    destructor: Pointer = NULL
    owners: int = 0  # its handlers, and each `exception_ptr` to it


def _exception(machine: Machine, pointer: Value) -> _Exception:
    machine.touch_inaccessible()
    return once(machine, ("exception", pointer), lambda: _Exception(c_pointer(machine, pointer)))


def _listed(machine: Machine, which: str) -> list[_Exception]:
    """The thread's "caught" or "uncaught" exceptions, the latest last."""
    return once(machine, (which, machine.thread), list)


def _launch(machine: Machine, exception: _Exception) -> NoReturn:
    _listed(machine, "uncaught").append(exception)
    machine.throw(exception.pointer, exception.type_info)


@define_body("__cxa_init_primary_exception", "ptr(ptr, ptr, ptr)")
def _prepare(machine: Machine, pointer: Value, type_info: Value, destructor: Value) -> Value:
    machine.touch_inaccessible()
    for value in (pointer, type_info, destructor):
        machine.capture(c_pointer(machine, value))
    machine.state["exception", pointer] = _Exception(pointer, type_info, destructor)
    return pointer


@define_body("__cxa_throw", "any(ptr, ptr, ptr)")
def throw(machine: Machine, pointer: Value, type_info: Value, destructor: Value) -> NoReturn:
    _prepare(machine, pointer, type_info, destructor)
    _launch(machine, machine.state["exception", pointer])


@define_body("__cxa_get_exception_ptr", "ptr(ptr)")
def _caught_value(machine: Machine, pointer: Value) -> Value:
    thrown = machine._executor.in_flight.get(pointer)
    return pointer if thrown is None or thrown.caught_as is None else thrown.caught_as


@define_body("__cxa_begin_catch", "ptr(ptr)")
def _begin_catch(machine: Machine, pointer: Value) -> Value:
    exception = _exception(machine, pointer)
    exception.owners += 1
    _listed(machine, "caught").append(exception)
    if exception in (uncaught := _listed(machine, "uncaught")):
        uncaught.remove(exception)
    return _caught_value(machine, pointer)


def _release(machine: Machine, exception: _Exception) -> None:
    exception.owners -= 1
    if exception.owners or exception in _listed(machine, "uncaught"):
        return
    if not exception.destructor.is_null:
        machine.call(exception.destructor, [exception.pointer])
    target = exception.pointer.object
    if target is not None and target.family == "exception":
        machine.free(exception.pointer, family="exception")


@define_body("__cxa_end_catch", "void()")
def _end_catch(machine: Machine) -> None:
    machine.touch_inaccessible()
    if not (stack := _listed(machine, "caught")):
        machine.undefined("end-catch", "no exception is being handled")
    _release(machine, stack.pop())


@define_body("__cxa_rethrow", "any()")
def _rethrow(machine: Machine) -> NoReturn:
    machine.touch_inaccessible()
    if not (stack := _listed(machine, "caught")):
        abort(machine)
    _launch(machine, stack[-1])


@define_body("_ZSt19uncaught_exceptionsv", "int()")
def _count_uncaught(machine: Machine) -> int:
    machine.touch_inaccessible(ir.READ)
    return len(_listed(machine, "uncaught"))


def _shared(machine: Machine, holder: Value) -> _Exception:
    return _exception(machine, machine.load(POINTER, holder))


@define_body(f"{_SHARED}9_M_addrefEv", "void(ptr)")
def _share(machine: Machine, holder: Value) -> None:
    _shared(machine, holder).owners += 1


@define_body(f"{_SHARED}C1EPv {_SHARED}C2EPv", "void(ptr, ptr)")
def _hold(machine: Machine, holder: Value, pointer: Value) -> None:
    machine.store(POINTER, pointer, holder)
    _share(machine, holder)


@define_body("_ZSt17current_exceptionv", "void(ptr)")
def _hold_current(machine: Machine, holder: Value) -> None:
    stack = _listed(machine, "caught")
    _hold(machine, holder, stack[-1].pointer if stack else NULL)


add(f"{_SHARED}10_M_releaseEv", "void(ptr)", lambda m, holder: _release(m, _shared(m, holder)))
add(
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
    "any(ptr)",
    lambda machine, holder: _launch(machine, _shared(machine, holder)),
)
add("_ZSt18uncaught_exceptionv", "int()", lambda machine: _count_uncaught(machine) > 0)
add("_ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected", "any(...)", abort)
add("__cxa_allocate_exception", "ptr(int)", partial(allocate, family="exception"))
add("__cxa_free_exception", "void(ptr)", lambda m, pointer: m.free(pointer, family="exception"))
