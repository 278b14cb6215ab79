"""The oracles of the built-in checkers, and the C functions that their programs call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from attributor._arguments import expect
from attributor.checkers import FILES, HEAP, LOCKS, TAINT
from attributor.dataflow import Checker, Finding
from attributor.errors import AttributorError
from attributor.interpreter import Activation, Machine, Pointer, Run, Value

from ..strategies.library import Library, LibraryFunction

# No generated program computes these bytes, so where they turn up they have come from a source.
_INPUT = b"EVIL"
_TEXT = _INPUT + bytes(4)


FindingOracle: TypeAlias = Callable[[Run], Iterable[Finding] | None]
"""`oracle(run)` gives a `Finding` for each bug that showed in the run.

Its `at` is the instruction at which the checker must report it, or None if any will do.
"""


class Witness(NamedTuple):
    """An oracle, and the functions that programs must call for it to see anything."""

    oracle: FindingOracle
    library: Library = ()


def witness_of(checker: Checker, oracle: FindingOracle | None) -> Witness:
    """The user's oracle, or else that of the built-in checker of the same name."""
    if oracle is not None:
        expect(oracle, Callable, f"the oracle of '{checker.name}'")
        return Witness(oracle)
    if checker.name not in _BUILT_IN:
        raise AttributorError(
            f"'{checker.name}' needs an oracle, to say what its bugs are in a run"
        )
    return _BUILT_IN[checker.name]


def _getenv(machine: Machine, name: Value) -> Value:
    return _fgets(machine, machine.allocate(len(_TEXT), family="environment"))


def _fgets(machine: Machine, buffer: Value, *rest: Value) -> Value:
    machine.write(buffer, _TEXT)
    return buffer


def _system(machine: Machine, command: Value) -> int:
    machine.touch_inaccessible()
    return int(machine.read(command, len(_INPUT)) == list(_INPUT))


def _tainted_commands(run: Run) -> Iterator[Finding]:
    for call in run.calls_of("system"):
        if call.result:
            yield Finding("taint", call.call, "outside input reaches the command")


def _heap_errors(run: Run) -> Iterator[Finding]:
    """One finding stands for all uses of a dangling pointer, so it may be at another."""
    fault = run.fault
    if fault and fault.rule == "double-free":
        yield Finding("double-free", None, str(fault))
    elif fault and fault.rule == "dead-object" and "heap" in fault.detail:
        yield Finding("use-after-free", None, str(fault))


def _opened(machine: Machine, *arguments: Value) -> Pointer:
    return machine.allocate(0, family="file")


def _nothing(machine: Machine, *arguments: Value) -> int:
    machine.touch_inaccessible()
    return 0


def _calls_on_each(run: Run, *names: str) -> Iterator[tuple[str | None, Activation]]:
    """Each call of these functions, with the name of the one before it on the same object."""
    latest: dict[Value, str] = {}
    for call in run.calls:
        if call.function.name in names:
            yield latest.get(call.arguments[0]), call
            latest[call.arguments[0]] = call.function.name


def _file_errors(run: Run) -> Iterator[Finding]:
    for before, call in _calls_on_each(run, "fclose", "fflush"):
        if before == "fclose":
            yield Finding("file", None, f"{call.function.name} gets a closed file")


def _lock_errors(run: Run) -> Iterator[Finding]:
    for before, call in _calls_on_each(run, "pthread_mutex_lock", "pthread_mutex_unlock"):
        if before == call.function.name:
            yield Finding("lock", None, f"{before} is called twice in a row on one mutex")


_FILE = {0: "@fopen"}
_MUTEX = {0: "@new_mutex"}
_BUILT_IN = {
    TAINT.name: Witness(
        _tainted_commands,
        (
            LibraryFunction("ptr @getenv(ptr)", _getenv, arguments={0: b"NAME"}),
            LibraryFunction("ptr @fgets(ptr, i32, ptr)", _fgets, arguments={1: 8, 2: 0}),
            LibraryFunction("i32 @system(ptr)", _system),
        ),
    ),
    HEAP.name: Witness(
        _heap_errors,
        (
            LibraryFunction("ptr @malloc(i64)", arguments={0: 8}, may_be_null=True),
            LibraryFunction("ptr @calloc(i64, i64)", arguments={0: 1, 1: 8}),
            LibraryFunction("void @free(ptr)", arguments={0: ["@malloc", "@calloc"]}),
        ),
    ),
    FILES.name: Witness(
        _file_errors,
        (
            LibraryFunction(
                "ptr @fopen(ptr, ptr)",
                _opened,
                arguments={0: b"name", 1: b"w"},
                may_be_null=True,
                is_handle=True,
            ),
            LibraryFunction("i32 @fflush(ptr)", _nothing, arguments=_FILE),
            LibraryFunction("i32 @fclose(ptr)", _nothing, arguments=_FILE),
        ),
    ),
    LOCKS.name: Witness(
        _lock_errors,
        (
            LibraryFunction("ptr @new_mutex()", _opened, is_handle=True),
            LibraryFunction("i32 @pthread_mutex_lock(ptr)", _nothing, arguments=_MUTEX),
            LibraryFunction("i32 @pthread_mutex_unlock(ptr)", _nothing, arguments=_MUTEX),
        ),
    ),
}
