"""The start and the end of a program: `main`, constructors, `exit`, `abort` and `assert`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from attributor import ir

from ...values import Buffer, Value
from ..prototypes import Library
from ..support import POINTER, once
from .process import SIGABRT, deliver, environment_block

if TYPE_CHECKING:
    from ...machine.api import Machine

EXITS = Library()
define = EXITS.define


def run_main(words: Sequence[bytes], machine: Machine) -> NoReturn:
    main, vector = machine.module.function("main"), ir.ArrayType(POINTER, len(words) + 1)
    machine.state["program name"] = os.path.basename(words[0]) if words else b""
    argv = machine.allocate(machine._executor.codecs[vector].size)
    machine.store(vector, [*(Buffer(word + b"\0") for word in words), None], argv)
    _call_listed(machine, "llvm.global_ctors")
    machine.state["has constructed"] = True
    arguments = [len(words), argv][: len(main.arguments)]
    if len(main.arguments) > 2:
        arguments.append(environment_block(machine))
    status = machine.call(main, arguments)
    _exit_normally(machine, status if isinstance(main.return_type, ir.IntType) else 0)


def _is_listed_call(entry: Value) -> bool:
    return type(entry) is tuple and len(entry) > 1 and isinstance(entry[0], int)


def _call_listed(machine: Machine, name: str, reverse: bool = False) -> None:
    """Call the functions of `llvm.global_ctors` or `llvm.global_dtors`, by priority."""
    variable = machine.module.symbol(name)
    if isinstance(variable, ir.GlobalVariable) and variable.initializer is not None:
        entries = machine._executor.symbols.value(variable.initializer)
        if type(entries) is not tuple or not all(map(_is_listed_call, entries)):
            machine.unsupported(f"@{name}, which is not a list of priorities and functions")
        for _, function, *_ in sorted(entries, key=lambda entry: entry[0])[:: -1 if reverse else 1]:
            machine.call(function)


def _handlers(machine: Machine, when: str) -> list[tuple[Value, Sequence[Value]]]:
    return once(machine, when, list)


def _register(machine: Machine, when: str, function: Value, arguments: Sequence[Value]) -> int:
    machine.touch_inaccessible()
    for pointer in (function, *arguments):
        machine.capture(pointer)
    _handlers(machine, when).append((function, arguments))
    return 0


def _call_handlers(machine: Machine, when: str) -> None:
    while handlers := _handlers(machine, when):
        machine.call(*handlers.pop())


@define("exit", "any(int)")
def _exit_normally(machine: Machine, status: Value) -> NoReturn:
    _call_handlers(machine, "at the thread's exit")
    _call_handlers(machine, "at exit")
    if machine.state.pop("has constructed", False):
        _call_listed(machine, "llvm.global_dtors", reverse=True)
    _exit_at_once(machine, status)


@define("quick_exit", "any(int)")
def _exit_quickly(machine: Machine, status: Value) -> NoReturn:
    _call_handlers(machine, "at quick exit")
    _exit_at_once(machine, status)


@define("_exit _Exit", "any(int)")
def _exit_at_once(machine: Machine, status: Value) -> NoReturn:
    machine.exit(machine.integer(status) & 0xFF)


@define("abort", "any(...)")
def abort(machine: Machine, *arguments: Value) -> NoReturn:
    deliver(machine, SIGABRT)
    machine.exit(-SIGABRT)


@define("__assert_fail", "any(ptr, ptr, int, ptr)")
def _fail_assertion(
    machine: Machine, condition: Value, file: Value, line: Value, function: Value
) -> NoReturn:
    place = b"%s:%d" % (machine.read_string(file), machine.integer(line))
    parts = [machine.state.get("program name"), place, machine.read_string(function)]
    complaint = b"Assertion `%s' failed.\n" % machine.read_string(condition)
    machine.emit("stderr", b": ".join([*filter(None, parts), complaint]))
    abort(machine)


EXITS.add("atexit", "int(ptr)", lambda m, function: _register(m, "at exit", function, []))
EXITS.add("at_quick_exit", "int(ptr)", lambda m, f: _register(m, "at quick exit", f, []))
EXITS.add("__cxa_atexit", "int(ptr, ptr, ptr)", lambda m, f, x, _: _register(m, "at exit", f, [x]))
EXITS.add(
    "__cxa_thread_atexit",
    "int(ptr, ptr, ptr)",
    lambda m, function, argument, _: _register(m, "at the thread's exit", function, [argument]),
)
