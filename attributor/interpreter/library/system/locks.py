"""Bodies for the locks and keys of `<pthread.h>`. A program cannot start a thread."""

from __future__ import annotations

import errno
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import NULL, Pointer, Value
from ..prototypes import Library
from ..support import INT, c_pointer, once

if TYPE_CHECKING:
    from ...machine.api import Machine

# Where glibc's static initialisers put a mutex's kind on 64-bit targets, and two of the kinds.
_KIND_OFFSET, _RECURSIVE, _CHECKED = 16, 1, 2
_MUTEX_SIZE = 24  # no target's is smaller

LOCKS = Library("pthread_")
add, define = LOCKS.add, LOCKS.define


def _holders(machine: Machine, lock: Value) -> Counter[tuple[int, bool]]:
    """How often each thread holds the lock, and whether alone. Using it reads and writes it."""
    machine.touch_inaccessible()
    word = machine.load(INT, lock, ordering="monotonic")
    machine.store(INT, word, lock, ordering="monotonic")
    return once(machine, ("lock", lock), Counter)


def _kind(machine: Machine, mutex: Value) -> int:
    return machine.integer(machine.load(INT, c_pointer(machine, mutex) + _KIND_OFFSET))


def _acquire(machine: Machine, lock: Value, is_exclusive: bool, waits: bool, nests: bool) -> int:
    holders, own = _holders(machine, lock), (machine.thread, is_exclusive)

    def is_free() -> bool:
        return all((nests and each == own) or not (is_exclusive or each[1]) for each in +holders)

    if not is_free():
        if not waits:
            return errno.EBUSY
        machine.wait_until(is_free, f"the lock {lock}")
    holders[own] += 1
    machine.synchronize(lock)
    return 0


def _lock_mutex(waits: bool, machine: Machine, mutex: Value) -> int:
    kind = _kind(machine, mutex)
    if waits and kind == _CHECKED and _holders(machine, mutex)[machine.thread, True]:
        return errno.EDEADLK
    return _acquire(machine, mutex, True, waits, kind == _RECURSIVE)


@define("rwlock_unlock spin_unlock", "int(ptr)")
def _release(machine: Machine, lock: Value) -> int:
    holders = _holders(machine, lock)
    if not (own := [each for each in +holders if each[0] == machine.thread]):
        machine.undefined("unlock", f"the thread does not hold the lock {lock}")
    machine.synchronize(lock)
    holders[own[0]] -= 1
    return 0


@define("mutex_unlock", "int(ptr)")
def _unlock_mutex(machine: Machine, mutex: Value) -> int:
    is_checked = _kind(machine, mutex) in (_RECURSIVE, _CHECKED)
    if is_checked and not _holders(machine, mutex)[machine.thread, True]:
        return errno.EPERM
    return _release(machine, mutex)


@define("mutexattr_init condattr_init", "int(ptr)")
@define("cond_init rwlock_init", "int(ptr, ptr)")
@define("spin_init", "int(ptr, int)")
def _initialize(machine: Machine, lock: Value, *attributes: Value) -> int:
    machine.store(INT, 0, lock)
    machine.state.pop(("lock", lock), None)
    return 0


@define("mutex_init", "int(ptr, ptr)")
def _initialize_mutex(machine: Machine, mutex: Value, attributes: Value) -> int:
    machine.write(mutex, bytes(_MUTEX_SIZE))
    if attributes != NULL:
        machine.store(INT, machine.load(INT, attributes), mutex + _KIND_OFFSET)
    return _initialize(machine, mutex)


@define("mutexattr_settype", "int(ptr, int)")
def _set_kind(machine: Machine, attributes: Value, kind: Value) -> int:
    machine.store(INT, machine.integer(kind), attributes)
    return 0


@define("mutex_destroy rwlock_destroy spin_destroy cond_destroy", "int(ptr)")
@define("mutexattr_destroy condattr_destroy", "int(ptr)")
def _destroy(machine: Machine, lock: Value) -> int:
    return errno.EBUSY if +_holders(machine, lock) else 0


@define("cond_signal cond_broadcast", "int(ptr)")
def _wake(machine: Machine, condition: Value) -> int:
    """Nothing can be waiting, since the library has no `pthread_cond_wait`."""
    _holders(machine, condition)
    return 0


@define("once", "int(ptr, ptr)")
def _call_once(machine: Machine, control: Value, function: Value) -> int:
    _acquire(machine, control, True, True, False)
    try:
        if not machine.integer(machine.load(INT, control, ordering="monotonic")):
            machine.call(function)
            machine.store(INT, 2, control, ordering="monotonic")
    finally:
        once(machine, ("lock", control), Counter).clear()
    machine.synchronize(control)
    return 0


@define("key_create", "int(ptr, ptr)")
def _create_key(machine: Machine, place: Value, destructor: Value) -> int:
    """The destructor is never due: it is not called when the whole process ends."""
    machine.touch_inaccessible()
    machine.capture(destructor)
    machine.state["keys"] = key = machine.state.get("keys", -1) + 1
    machine.store(INT, key, place)
    return 0


@define("setspecific", "int(int, ptr)")
def _set_specific(machine: Machine, key: Value, value: Value) -> int:
    machine.touch_inaccessible(ir.WRITE)
    machine.capture(value)
    machine.state["specific", machine.thread, machine.integer(key)] = value
    return 0


@define("getspecific", "ptr(int)")
def _get_specific(machine: Machine, key: Value) -> Pointer:
    machine.touch_inaccessible(ir.READ)
    value: Pointer = machine.state.get(("specific", machine.thread, machine.integer(key)), NULL)
    return value


for _try, _waits in (("", True), ("try", False)):
    add(f"mutex_{_try}lock", "int(ptr)", partial(_lock_mutex, _waits))
    _take = partial(_acquire, waits=_waits, nests=False)
    add(f"rwlock_{_try}rdlock", "int(ptr)", partial(_take, is_exclusive=False))
    add(f"rwlock_{_try}wrlock spin_{_try}lock", "int(ptr)", partial(_take, is_exclusive=True))
add("key_delete", "int(int)", lambda machine, key: _set_specific(machine, key, NULL))
add("self", "int()", lambda machine: machine.thread + 1)
add("equal", "int(int, int)", lambda machine, a, b: machine.integer(a) == machine.integer(b))
