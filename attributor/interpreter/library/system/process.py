"""Bodies for what a process has around it: its environment, its signals and its identity."""

from __future__ import annotations

import errno
import os
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import NULL, Byte, Pointer, Value
from ..prototypes import Library
from ..support import POINTER, Failure, c_int, c_pointer, cells_of, failing_with, once, static

if TYPE_CHECKING:
    from ...machine.api import Machine

SIGABRT = 6

# These numbers and sizes are Linux's.
_SIGNALS, _UNCATCHABLE, _HARMLESS = range(1, 65), (9, 19), (17, 18, 23, 28)
_DEFAULT, _IGNORE, _SIGNAL_ERROR = NULL, Pointer(None, 1), Pointer(None, (1 << 64) - 1)
_SET_SIZE, _ACTION_SIZE = 128, 152
_PAGE_SIZE = 4096
_CONFIGURATION = {2: 100, 30: _PAGE_SIZE, 83: 1, 84: 1}  # clock ticks, page size, processors
_PATH_LIMITS = {3: 255, 4: 4096}  # the lengths of a name and of a path
_ID = 1000
_EDITS = "edits of the environment"

PROCESS = Library()
add, define = PROCESS.add, PROCESS.define

# The environment


def _environment(machine: Machine) -> dict[bytes, bytes]:
    pairs = machine._environment.items()
    return once(machine, "environment", lambda: {os.fsencode(k): os.fsencode(v) for k, v in pairs})


def has_variable(machine: Machine, name: bytes) -> bool:
    return name in _environment(machine)


def _entry(machine: Machine, name: bytes) -> Pointer:
    """Its object is named after the variable alone, since messages must not show a secret."""
    text = name + b"=" + _environment(machine)[name] + b"\0"
    entries = once(machine, "environment entries", dict[bytes, int])
    number = entries.setdefault(text, len(entries))
    return static(machine, f"environment{number} ({os.fsdecode(name)})", lambda: text)


def environment_block(machine: Machine) -> Pointer:
    def contents() -> list[Byte]:
        entries = [*(_entry(machine, name) for name in _environment(machine)), NULL]
        return cells_of(machine, ir.ArrayType(POINTER, len(entries)), entries)

    return static(machine, f"environment list {machine.state.get(_EDITS, 0)}", contents)


def _show_edit(machine: Machine) -> None:
    """Make `environ` point to a list of the variables as they now are."""
    machine.state[_EDITS] = machine.state.get(_EDITS, 0) + 1
    if isinstance(symbol := machine.module.symbol("environ"), ir.GlobalVariable):
        if symbol.is_declaration:
            machine.store(POINTER, environment_block(machine), machine.address_of(symbol))


@define("getenv secure_getenv", "ptr(ptr)")
def _get_variable(machine: Machine, name: Value) -> Pointer:
    machine.touch_inaccessible(ir.READ)
    text = machine.read_string(name)
    return _entry(machine, text) + (len(text) + 1) if text in _environment(machine) else NULL


@define("setenv", "int(ptr, ptr, int)")
def _set_variable(machine: Machine, name: Value, value: Value, overwrites: Value) -> int:
    machine.touch_inaccessible()
    if (text := machine.read_string(name)) not in _environment(machine) or machine.integer(
        overwrites
    ):
        _environment(machine)[text] = machine.read_string(value)
        _show_edit(machine)
    return 0


@define("unsetenv", "int(ptr)")
def _unset_variable(machine: Machine, name: Value) -> int:
    machine.touch_inaccessible()
    _environment(machine).pop(machine.read_string(name), None)
    _show_edit(machine)
    return 0


# Signals, which only the program itself can raise


def _exchange_handler(machine: Machine, number: Value, new: Value = None) -> Pointer:
    machine.touch_inaccessible()
    if machine.integer(number) not in _SIGNALS or (new and number in _UNCATCHABLE):
        raise Failure(errno.EINVAL)
    handlers = once(machine, "signal handlers", dict[int, Pointer])
    old = handlers.get(number, _DEFAULT)
    if new is not None:
        machine.capture(new)
        handlers[number] = c_pointer(machine, new)
    return old


@define("sigaction", "int(int, ptr, ptr)")
@failing_with(-1)
def _set_action(machine: Machine, number: Value, new: Value, old: Value) -> int:
    handler = _exchange_handler(
        machine, number, None if new == NULL else machine.load(POINTER, new)
    )
    if old != NULL:
        machine.write(old, bytes(_ACTION_SIZE))
        machine.store(POINTER, handler, old)
    return 0


def deliver(machine: Machine, number: int) -> bool:
    """Call the signal's handler, and say whether the program has one or ignores the signal."""
    handler = machine.state.get("signal handlers", {}).get(number, _DEFAULT)
    if handler not in (_DEFAULT, _IGNORE):
        if len(machine._executor.function_at(handler).arguments) > 1:
            machine.unsupported("a signal handler that takes a siginfo_t")
        machine.call(handler, [number][: len(machine._executor.function_at(handler).arguments)])
    return bool(handler != _DEFAULT)


@define("raise", "int(int)")
@failing_with(-1)
def _raise(machine: Machine, number: Value) -> int:
    if machine.integer(number):
        _exchange_handler(machine, number)
        if not deliver(machine, number) and number not in _HARMLESS:
            machine.exit(-number)
    return 0


def _fill_set(byte: int, machine: Machine, signals: Value) -> int:
    machine.write(signals, [byte] * _SET_SIZE)
    return 0


@define("sigaddset", "int(ptr, int)")
@failing_with(-1)
def _add_to_set(machine: Machine, signals: Value, number: Value) -> int:
    if machine.integer(number) not in _SIGNALS:
        raise Failure(errno.EINVAL)
    word = ir.IntType(64)
    machine.store(word, machine.integer(machine.load(word, signals)) | 1 << number - 1, signals)
    return 0


# Identity


@define("getpid getuid geteuid getgid getegid", "int()")
def _identity(machine: Machine) -> int:
    machine.note_choice("process")
    return _ID


@define("sysconf", "int(int)")
def _configuration(machine: Machine, name: Value) -> int:
    if c_int(machine, name) not in _CONFIGURATION:
        machine.unsupported(f"sysconf({name})")
    return _CONFIGURATION[name]


@define("pathconf", "int(ptr, int)")
def _limit_of_paths(machine: Machine, path: Value, name: Value) -> int:
    machine.read_string(path)
    if c_int(machine, name) not in _PATH_LIMITS:
        machine.unsupported(f"pathconf({name})")
    return _PATH_LIMITS[name]


add("signal __sysv_signal", "ptr(int, ptr)", failing_with(_SIGNAL_ERROR)(_exchange_handler))
add("sigemptyset", "int(ptr)", partial(_fill_set, 0))
add("sigfillset", "int(ptr)", partial(_fill_set, 0xFF))
add("getpagesize", "int()", lambda machine: _PAGE_SIZE)
PROCESS.variables["environ"] = lambda m: cells_of(m, POINTER, environment_block(m))
