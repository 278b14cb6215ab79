"""The host runtime for the interpreter. It shares no table with the rules that it judges.

The threads of a team run one after the other, so a program must not wait for another thread.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import attrs

from attributor import ir
from attributor.interpreter import Activation, Machine, Run, Value, signed

_I32 = ir.IntType(32)
_MOST_THREADS = 3


@attrs.define
class Task:
    """The control variables of a task, and where it stands."""

    opened_by: Activation | None = None
    max_threads: int = 2
    dynamic: int = 0
    max_active_levels: int = 1
    level: int = 0
    active_level: int = 0
    thread_num: int = 0
    num_threads: int = 1


class HostRun(NamedTuple):
    """A run, and for each call of the runtime a copy of the task that made it."""

    run: Run
    tasks: dict[Activation, Task]


def run_host(module: ir.Module, function: str = "main", max_steps: int = 200_000) -> HostRun:
    """Call a function of host code that takes no arguments."""
    runtime = _Runtime()
    externals = {name: partial(runtime.enter, body) for name, body in runtime.bodies().items()}
    machine = Machine(module, externals=externals, max_steps=max_steps)
    return HostRun(machine.run(function), runtime.seen)


class _Runtime:
    def __init__(self) -> None:
        self.stack = [Task()]
        self.seen: dict[Activation, Task] = {}
        self.requested: int | None = None  # by a `num_threads` clause

    def bodies(self) -> dict[str, Callable[..., Value]]:
        asked = (each.name for each in attrs.fields(Task)[1:])
        return {
            **{f"omp_get_{name}": partial(self.get, name) for name in asked},
            "omp_in_parallel": lambda machine: int(self.stack[-1].active_level > 0),
            "omp_get_team_size": self.team_size,
            "omp_set_num_threads": partial(self.set, "max_threads", lambda old, new: max(new, 1)),
            "omp_set_dynamic": partial(self.set, "dynamic", lambda old, new: int(new != 0)),
            "omp_set_max_active_levels": partial(
                self.set, "max_active_levels", lambda old, new: old if new < 0 else new
            ),
            "__kmpc_global_thread_num": lambda machine, where: self.stack[-1].thread_num,
            "__kmpc_push_num_threads": self.push,
            "__kmpc_fork_call": self.fork,
            "__kmpc_serialized_parallel": self.serialize,
            "__kmpc_end_serialized_parallel": self.close,
            "__kmpc_barrier": lambda machine, where, thread: None,
        }

    def enter(self, body: Callable[..., Value], machine: Machine, *arguments: Value) -> Value:
        self.seen[machine.activation] = attrs.evolve(self.stack[-1])
        machine.touch_inaccessible()
        return body(machine, *arguments)

    def get(self, name: str, machine: Machine) -> Value:
        return getattr(self.stack[-1], name)

    def set(self, name: str, kept: Callable[[int, int], int], machine: Machine, to: Value) -> None:
        task = self.stack[-1]
        setattr(task, name, kept(getattr(task, name), signed(machine.integer(to), 32)))

    def team_size(self, machine: Machine, level: Value) -> int:
        return {task.level: task.num_threads for task in self.stack}.get(machine.integer(level), -1)

    def push(self, machine: Machine, where: Value, thread: Value, count: Value) -> None:
        self.requested = machine.integer(count)

    def fork(
        self, machine: Machine, where: Value, count: Value, body: Value, *shared: Value
    ) -> None:
        task = self.stack[-1]
        size = min(self.requested or task.max_threads, _MOST_THREADS)
        size = size if task.active_level < task.max_active_levels else 1
        for number in range(size):
            self.open(machine, number, size)
            ids = [machine.allocate(4), machine.allocate(4)]
            for each in ids:
                machine.store(_I32, number, each)
            machine.call(body, [*ids, *shared])
            self.stack.pop()

    def serialize(self, machine: Machine, where: Value, thread: Value) -> None:
        self.open(machine, 0, 1)

    def close(self, machine: Machine, where: Value, thread: Value) -> None:
        self.stack.pop()

    def open(self, machine: Machine, number: int, size: int) -> None:
        task, self.requested = attrs.evolve(self.stack[-1]), None
        task.opened_by, task.thread_num, task.num_threads = machine.activation, number, size
        task.level += 1
        task.active_level += size > 1
        self.stack.append(task)
