"""The device runtime of LLVM 19 for one team, as bodies for the interpreter.

It judges the pass, so it takes nothing from the pass's table of runtime functions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor import ir
from attributor.interpreter import NULL, External, Machine, Pointer, Value, signed

SPMD_BIT = 2
FORWARDED = "device."  # a runtime function that has a body reaches the model under this prefix
INVOKE = "device.invoke"  # calls a function whatever the types of its parameters

_I8, _I32, _PTR = ir.IntType(8), ir.IntType(32), ir.PointerType()
_SLOT = 8  # bytes for each argument of a region
_SHARED_SPACE = 3
_SHARED_STACK = "__kmpc_alloc_shared"
_CHUNKED, _WHOLE, _TEAMS_CHUNKED, _TEAMS_WHOLE = 33, 34, 91, 92


class _Meeting(NamedTuple):
    """Where an aligned barrier is. Threads that came by other calls are at another one."""

    calls: tuple[ir.Call | None, ...]
    step: str

    def __str__(self) -> str:
        callers = [call.function.reference for call in self.calls if call]
        return f"{self.step} in {' from '.join(callers)}"


class Device:
    """The runtime's state during one launch. `mode` is the one that the host read."""

    def __init__(self, threads: int, warp: int, mode: int) -> None:
        self.threads, self.warp, self.is_spmd = threads, warp, bool(mode & SPMD_BIT)
        self.workers = threads if self.is_spmd else threads - warp
        self.main = 0 if self.is_spmd else self.workers
        self.may_nest = True
        # The real runtime never clears this, and serialises every region while it is set.
        self.has_thread_state = False
        self.thread_request = 0  # of `omp_set_num_threads`, which outlasts its region
        self.team_size = [1] * threads
        self.team_level = [0] * threads
        self.serial_levels = [0] * threads
        self.work: Value = NULL
        self.work_size = 0
        self.shared_arguments: Value = NULL
        self.unfinished: set[int] = set()
        self.allocations: list[list[tuple[Pointer, int]]] = [[] for _ in range(threads)]

    def bodies(self) -> dict[str, External]:
        def ignore(machine: Machine, *arguments: Value) -> None:
            machine.touch_inaccessible()

        def is_first(machine: Machine, *arguments: Value) -> bool:
            return self.thread_number(machine) == 0

        runtime: dict[str, External] = {
            "target_init": self.start,
            "target_deinit": self.finish,
            "parallel_51": self.parallel,
            "parallel_60": self.parallel,
            "kernel_parallel": self.next_region,
            "kernel_end_parallel": self.end_region,
            "get_shared_variables": self.get_shared_variables,
            "alloc_shared": self.allocate,
            "free_shared": self.free,
            "barrier": self.barrier,
            "barrier_simple_spmd": self.guard_barrier,
            "barrier_simple_generic": self.worker_barrier,
            "global_thread_num": self.thread_number,
            "parallel_level": self.level,
            "is_spmd_exec_mode": lambda machine: self.is_spmd,
            "get_hardware_thread_id_in_block": lambda machine: machine.thread,
            "get_hardware_num_threads_in_block": lambda machine: self.threads,
            "get_hardware_num_blocks": lambda machine: 1,
            "get_warp_size": lambda machine: self.warp,
            "omp_task_begin_if0": self.begin_task,
            "omp_task_complete_if0": ignore,
            "for_static_init_4": self.static_schedule,
            "distribute_static_init_4": self.static_schedule,
            **dict.fromkeys(("single", "master"), is_first),
            **dict.fromkeys(("end_single", "end_master", "flush"), ignore),
            **dict.fromkeys(("for_static_fini", "distribute_static_fini"), ignore),
        }
        named: dict[str, External] = {
            **{f"__kmpc_{name}": body for name, body in runtime.items()},
            "omp_get_thread_num": self.thread_number,
            "omp_get_num_threads": self.thread_count,
            "omp_set_num_threads": self.set_thread_count,
            "omp_get_level": self.level,
            "omp_get_active_level": self.active_level,
            "omp_in_parallel": self.active_level,
            "omp_get_team_num": lambda machine: 0,
            "omp_get_num_teams": lambda machine: 1,
        }
        return {
            **named,
            **{FORWARDED + name: body for name, body in named.items()},
            "llvm.nvvm.barrier0": self.aligned_barrier,
            "llvm.nvvm.barrier.cta.sync.aligned.all": self.aligned_barrier,
            # What the real runtime needs besides, if it is linked in.
            INVOKE: _invoke,
            "llvm.nvvm.barrier.sync": self.numbered_barrier,
            "llvm.nvvm.barrier.sync.cnt": self.numbered_barrier,
            "llvm.nvvm.read.ptx.sreg.ctaid.x": lambda machine: 0,
            "llvm.nvvm.read.ptx.sreg.nctaid.x": lambda machine: 1,
            "llvm.nvvm.isspacep.shared": _is_in_shared_memory,
            **{f"llvm.nvvm.membar.{scope}": ignore for scope in ("cta", "gl", "sys")},
        }

    # The kernel's start and end

    def start(self, machine: Machine, environment: Value, *rest: Value) -> int:
        machine.touch_inaccessible()
        if len(rest) == 2:  # LLVM 16 passes the configuration itself
            mode, uses_loop = map(machine.integer, rest)
        else:
            fields = (machine.load(_I8, environment + offset) for offset in range(3))
            uses_loop, may_nest, mode = map(machine.integer, fields)
            self.may_nest = bool(may_nest)
        self._check_mode(machine, mode)
        if self.is_spmd:
            self._meet(machine, "at the start")
            return -1
        if machine.thread == self.main:
            return -1
        if uses_loop and machine.thread < self.workers:
            self._serve(machine)
        return machine.thread

    def finish(self, machine: Machine, *configuration: Value) -> None:
        """There is no barrier here: the workers wake because the main thread is gone."""
        machine.touch_inaccessible()
        if configuration:
            self._check_mode(machine, machine.integer(configuration[1]))
        if held := self.allocations[machine.thread]:
            machine.undefined("shared-stack", f"{held[-1][0]} is never given back")

    def _check_mode(self, machine: Machine, mode: int) -> None:
        if bool(mode & SPMD_BIT) != self.is_spmd:
            machine.undefined("mode", f"the runtime is told mode {mode}, and the host another")

    # The workers of a generic kernel

    def _serve(self, machine: Machine) -> None:
        while True:
            self.worker_barrier(machine)
            if self.work.is_null:
                return
            if self._join(machine):
                machine.call(self.work, [0, machine.thread])
                self.end_region(machine)
            self.worker_barrier(machine)

    def _join(self, machine: Machine) -> bool:
        is_active = not self.work.is_null and machine.thread < self.work_size
        if is_active:
            self.team_level[machine.thread], self.team_size[machine.thread] = 1, self.work_size
        return is_active

    def next_region(self, machine: Machine, slot: Value) -> bool:
        machine.touch_inaccessible()
        machine.store(_PTR, self.work, slot)
        return self._join(machine)

    def end_region(self, machine: Machine) -> None:
        machine.touch_inaccessible()
        self.team_level[machine.thread], self.team_size[machine.thread] = 0, 1
        self.unfinished.discard(machine.thread)

    def get_shared_variables(self, machine: Machine, slot: Value) -> None:
        machine.touch_inaccessible(ir.READ)
        machine.store(_PTR, self.shared_arguments, slot)

    # Regions

    def parallel(self, machine: Machine, *operands: Value) -> None:
        _, _, condition, request, _, body, wrapper, array, count = operands[:9]
        machine.touch_inaccessible()
        thread, count = machine.thread, machine.integer(count)
        level = self.level(machine)
        if level and not self.may_nest:
            machine.undefined("nested", "a region opens another, which the kernel rules out")
        if not machine.integer(condition) or self.has_thread_state or level:
            self.has_thread_state = True
            return self._run_alone(machine, body, array, count)
        wanted = signed(machine.integer(request), 32)
        wanted = self.thread_request if wanted == -1 else wanted
        size = min(wanted, self.workers) if wanted > 0 else self.workers
        if self.is_spmd:
            self._meet(machine, "before a region")
            if thread < size:
                self.team_level[thread], self.team_size[thread] = 1, size
                self._run_body(machine, body, array, count)
                self.team_level[thread], self.team_size[thread] = 0, 1
            self._meet(machine, "after a region")
        elif size < max(self.warp, 2):
            self._run_alone(machine, body, array, count)
        else:
            self._hand_over(machine, wrapper, size - size % self.warp, array, count)

    def begin_task(self, machine: Machine, *operands: Value) -> None:
        machine.touch_inaccessible()
        self.has_thread_state = True

    def set_thread_count(self, machine: Machine, count: Value) -> None:
        machine.touch_inaccessible()
        if not self.has_thread_state:  # else it goes to the thread's own copy
            self.thread_request = signed(machine.integer(count), 32)

    def _run_alone(self, machine: Machine, body: Value, array: Value, count: int) -> None:
        self.serial_levels[machine.thread] += 1
        self._run_body(machine, body, array, count)
        self.serial_levels[machine.thread] -= 1

    def _run_body(self, machine: Machine, body: Value, array: Value, count: int) -> None:
        function = body.object.origin if isinstance(body, Pointer) and body.object else None
        if not isinstance(function, ir.Function) or len(function.arguments) != count + 2:
            machine.undefined("callee", f"{body} is not a region with {count} arguments")
        numbers = machine.allocate(8, zeroed=True)
        machine.store(_I32, machine.thread, numbers)
        captured = [
            machine.load(parameter.type, array + _SLOT * index)
            for index, parameter in enumerate(function.arguments[2:])
        ]
        machine.call(function, [numbers, numbers + 4, *captured])
        machine.free(numbers)

    def _hand_over(
        self, machine: Machine, wrapper: Value, size: int, array: Value, count: int
    ) -> None:
        if machine.thread != self.main:
            machine.undefined("main-thread", f"thread {machine.thread} opens a region")
        self.shared_arguments = machine.allocate(_SLOT * count)
        machine.write(self.shared_arguments, machine.read(array, _SLOT * count))
        self.work, self.work_size, self.unfinished = wrapper, size, set(range(size))
        self.worker_barrier(machine)
        self.worker_barrier(machine)
        if self.unfinished:
            machine.undefined("lost-region", f"thread {min(self.unfinished)} skips {wrapper}")
        machine.free(self.shared_arguments)
        self.work = self.shared_arguments = NULL

    # Barriers

    def _meet(self, machine: Machine, step: str) -> None:
        machine.barrier(_Meeting(tuple(each.call for each in machine.activation.stack()), step))

    def aligned_barrier(self, machine: Machine, *operands: Value) -> None:
        """Threads that have left the kernel are still waited for."""
        self._meet(machine, machine.activation.function.reference)

    def guard_barrier(self, machine: Machine, *operands: Value) -> None:
        machine.touch_inaccessible()
        for each in machine.activation.stack():
            if each.parent and not each.is_external and not each.function.has("convergent"):
                machine.undefined("convergent", f"{each.function.reference} lacks it, but waits")
        self.aligned_barrier(machine)

    def worker_barrier(self, machine: Machine, *operands: Value) -> None:
        machine.touch_inaccessible()
        if machine.thread > self.main and not self.is_spmd:
            detail = f"thread {machine.thread} may arrive for the main thread, whose warp it is in"
            machine.undefined("warp-mate", detail)
        machine.barrier("of the workers", skip_finished=True)

    def numbered_barrier(self, machine: Machine, number: Value, count: Value | None = None) -> None:
        """Without a count it waits for all threads that have not left the kernel."""
        threads = None if count is None else machine.integer(count)
        machine.barrier(f"number {machine.integer(number)}", threads, skip_finished=not threads)

    def barrier(self, machine: Machine, *operands: Value) -> None:
        size = self.thread_count(machine)
        if self.is_spmd:  # for the whole block, however few threads the region has
            self.aligned_barrier(machine)
        else:
            machine.barrier("of the region" if size > 1 else machine.thread, size)

    # Memory

    def allocate(self, machine: Machine, size: Value) -> Pointer:
        size = machine.integer(size)
        pointer = machine.allocate(size, family=_SHARED_STACK)
        self.allocations[machine.thread].append((pointer, size))
        return pointer

    def free(self, machine: Machine, pointer: Value, size: Value) -> None:
        """Each thread has a stack of its own."""
        held = self.allocations[machine.thread]
        if not held or held.pop() != (pointer, machine.integer(size)):
            detail = f"{pointer} is not the last allocation of thread {machine.thread}"
            machine.undefined("shared-stack", detail)
        machine.free(pointer, family=_SHARED_STACK)

    # Questions

    def level(self, machine: Machine, *operands: Value) -> int:
        machine.touch_inaccessible(ir.READ)
        return self.team_level[machine.thread] + self.serial_levels[machine.thread]

    def active_level(self, machine: Machine) -> int:
        machine.touch_inaccessible(ir.READ)
        return self.team_level[machine.thread]

    def _is_in_team(self, machine: Machine) -> bool:
        return bool(self.active_level(machine)) and not self.serial_levels[machine.thread]

    def thread_number(self, machine: Machine, *operands: Value) -> int:
        return machine.thread if self._is_in_team(machine) else 0

    def thread_count(self, machine: Machine) -> int:
        return self.team_size[machine.thread] if self._is_in_team(machine) else 1

    def static_schedule(self, machine: Machine, *operands: Value) -> None:
        _, _, kind, is_last, lower, upper, stride, _, chunk = operands
        kind, chunk = machine.integer(kind), signed(machine.integer(chunk), 32)
        if kind not in (_CHUNKED, _WHOLE, _TEAMS_CHUNKED, _TEAMS_WHOLE):
            machine.unsupported(f"the loop schedule {kind}")
        number, count = self.thread_number(machine), self.thread_count(machine)
        if kind in (_TEAMS_CHUNKED, _TEAMS_WHOLE):
            number, count = 0, 1
        first, last = (signed(machine.integer(machine.load(_I32, at)), 32) for at in (lower, upper))
        is_chunked = kind in (_CHUNKED, _TEAMS_CHUNKED) and chunk > 0
        share = _share(range(first, last + 1), number, count, chunk if is_chunked else None)
        for at, value in zip((lower, upper, stride, is_last), share, strict=True):
            machine.store(_I32, value, at)


def _invoke(machine: Machine, code: Value, *arguments: Value) -> None:
    """Pass each argument as a register would hold it."""
    function = code.object.origin if isinstance(code, Pointer) and code.object else None
    if not isinstance(function, ir.Function) or len(function.arguments) != len(arguments):
        machine.undefined("callee", f"{code} is no function with {len(arguments)} parameters")
    register, passed = machine.allocate(_SLOT), []
    for argument, parameter in zip(arguments, function.arguments, strict=True):
        machine.store(_PTR if isinstance(argument, Pointer) else _I32, argument, register)
        passed.append(machine.load(parameter.type, register))
    machine.free(register)
    machine.call(function, passed)


def _is_in_shared_memory(machine: Machine, pointer: Value) -> bool:
    origin = pointer.object.origin if isinstance(pointer, Pointer) and pointer.object else None
    return isinstance(origin, ir.GlobalVariable) and origin.address_space == _SHARED_SPACE


def _share(loop: range, number: int, count: int, chunk: int | None) -> Sequence[int]:
    """One thread's first and last index, its stride, and whether it gets the loop's last."""
    if chunk is not None:
        start = loop.start + number * chunk
        return start, start + chunk - 1, count * chunk, (len(loop) - 1) // chunk % count == number
    size, extra = divmod(len(loop), count)
    start = loop.start + number * size + min(number, extra)
    stop = start + size + (number < extra)
    return start, stop - 1, len(loop), start < stop == loop.stop
