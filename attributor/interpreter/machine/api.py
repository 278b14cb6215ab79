"""The public face of a run in progress."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from io import BufferedIOBase
from itertools import islice, takewhile
from os import fsencode
from random import Random
from typing import Any, NoReturn, TypeAlias

from attributor import ir
from attributor._arguments import expect
from attributor.errors import AttributorError
from attributor.ir.target.triples import GPUS

from ..errors import Stop, Undefined, Unsupported
from ..library.system.exits import run_main
from ..library.system.filesystem import FileSystem
from ..observe.escapes import observe_reachable
from ..observe.events import Output
from ..observe.parts import Parts
from ..observe.progress import check_willreturn
from ..observe.record import Activation, Choice, Fault, Run
from ..values import NULL, POISON, UNDEF, Byte, Pointer, Value, scalars, start_of
from .core import EVERYTHING, NO_ACTIVATION, Changes, Core, Thread
from .executor import Executor
from .memory import LARGEST_OBJECT
from .unwinding import Thrown

External: TypeAlias = Callable[..., Value]
"""A body in Python: `body(machine, *arguments)`. Its result is converted like an argument."""

DEFAULT_STEPS = 1_000_000
PROGRAM_STEPS = 1_000_000_000


def run(
    module: ir.Module, function: str | ir.Function, arguments: Iterable[Value] = (), **options: Any
) -> Run:
    """Call a function of a valid module, and say what happened. The options are `Machine`'s.

    An argument is an int, a float, a tuple, None for null, `POISON`, `UNDEF`, a `Buffer`, or a
    global or its name.
    """
    return Machine(module, **options).run(function, arguments)


def run_program(module: ir.Module, words: Sequence[str | bytes] = ("main",), **options: Any) -> Run:
    """Run a whole program, with `words` as its `argv`. The options are `Machine`'s.

    Unless they say otherwise, it may take a billion steps, keeps no record, and is `lenient`.
    """
    defaults: dict[str, Any] = {"max_steps": PROGRAM_STEPS, "record": False, "lenient": True}
    return Machine(module, **defaults | options).run_program(words)


def _layout_of(module: ir.Module) -> ir.DataLayout:
    if not module.certain_layout.is_known:
        cause = f"cannot interpret a module for '{module.triple}' without its `target datalayout`"
        raise Unsupported(str(module.error(cause)))
    return module.data_layout


class Machine:
    """The state of one run. An external's body gets it, and acts only through it.

    So what a body does is recorded, and is held to the attributes of every call in progress.
    `state` is for the bodies' own data.

    externals    gives bodies to declarations and interposable definitions.
    globals      gives the first contents of variables that other modules can see.
    devices      gives what volatile reads of variables find.
    changes      gives a function that alters an argument, an instruction's value or one operand.
    data_layout  stands in for the module's.
    record       keeps the calls and events: all of them, or one of their `Parts` at a time.
    strict       also holds the program to what LLVM's passes assume beyond the language reference.
    stdin        is the standard input, as bytes or as a binary stream that is read on demand.
    environment  gives the environment variables.
    files        gives the files that exist at the start, by path.
    host_files   also lets the run read the host's files. It never changes them.
    on_output    is called with each `Output` as it happens.
    zero_declared  makes a variable that nothing defines zero. Otherwise, and always in
                 `run_program`, an access to one is `Unsupported`.
    lenient      goes on after the `LAPSES`, and lists their places in `Run.choices`.
    """

    def __init__(
        self,
        module: ir.Module,
        *,
        externals: Mapping[str, External] | None = None,
        globals: Mapping[str, bytes] | None = None,
        max_steps: int = DEFAULT_STEPS,
        max_depth: int = 10_000,
        seed: int = 0,
        threads: int = 1,
        record: bool | Parts = True,
        strict: bool = False,
        devices: Mapping[str, bytes] | None = None,
        changes: Changes | None = None,
        data_layout: ir.DataLayout | None = None,
        stdin: bytes | BufferedIOBase = b"",
        environment: Mapping[str, str] | None = None,
        files: Mapping[str, bytes] | None = None,
        host_files: bool = False,
        on_output: Callable[[Output], None] | None = None,
        zero_declared: bool = True,
        lenient: bool = False,
    ) -> None:
        expect(module, ir.Module, "the module", "; parse_module makes one of text")
        if isinstance(stdin, str) or not all(isinstance(f, bytes) for f in (files or {}).values()):
            raise AttributorError("the standard input and the contents of files must be bytes")
        if threads < 1:
            raise AttributorError(f"a run needs at least one thread, not {threads}")
        self._has_called = False
        parts = record if isinstance(record, Parts) else None
        if parts and (strict or threads > 1):
            raise AttributorError(
                "a run that is recorded in parts has one thread and is not strict"
            )
        self.module = module
        self.data_layout = data_layout or _layout_of(module)
        self.threads: int = threads
        self.state: dict[Hashable, Any] = {}
        self._core = Core(
            module=module,
            layout=self.data_layout,
            externals={} if externals is None else externals,
            globals=globals or {},
            devices=devices or {},
            changes=changes or {},
            zeroes_declared=zero_declared,
            is_lenient=lenient,
            on_output=on_output,
            max_steps=max_steps,
            max_depth=max_depth,
            wants_record=bool(record),
            parts=parts,
            is_strict=strict,
            random=Random(seed),
            threads=[Thread(index) for index in range(threads)],
        )
        self._executor = Executor(self, self._core)
        self._memory = self._executor.memory
        self._environment = environment or {}
        self._open_files = partial(FileSystem, self, stdin, files or {}, host_files)
        self._has_run = False

    @cached_property
    def _files(self) -> FileSystem:
        return self._open_files()

    @property
    def changed_files(self) -> dict[str, bytes | None]:
        """What the run has written to files, by absolute path. None marks a removed file."""
        return self._files.changes()

    def permissions_of(self, path: str) -> int:
        """The permission bits with which to create one of the `changed_files`."""
        return self._files.permissions(path)

    def run(self, function: str | ir.Function, arguments: Iterable[Value] = ()) -> Run:
        """Call `function` on every thread. A machine runs once."""
        callee = self.module.function(function) if isinstance(function, str) else function
        expect(arguments, Iterable, "the arguments")
        values = self._executor.arguments.convert_all(callee, list(arguments))
        return self.drive(lambda machine: machine.call(callee, values))

    def run_program(self, words: Sequence[str | bytes] = (b"main",)) -> Run:
        """Run the constructors, `main` with these words as `argv`, and what `exit` runs."""
        if isinstance(words, str | bytes):
            raise AttributorError("the words must be a list, with the program's name first")
        self._core.zeroes_declared = False
        self._memory.make_room_for_program()
        return self.drive(partial(run_main, [fsencode(word) for word in words]))

    def drive(self, driver: Callable[[Machine], Value]) -> Run:
        """Run `driver(machine)` on every thread, to make several calls or to prepare memory."""
        if self._has_run:
            raise AttributorError("a Machine runs once; make another")
        self._has_run = True
        values: list[Value] = [None] * self.threads

        def body() -> None:
            values[self.thread] = driver(self)

        try:
            return self._result(self._executor.run(body), tuple(values))
        except Unsupported as error:
            core = self._core
            at = core.at or (core.activation.function if core.activation else None)
            where = f" (in {core.at.function.reference})" if core.at else ""
            placed = self.module.error(f"cannot interpret {error}{where}", at=at)
            raise Unsupported(str(placed)) from None

    def _result(self, stop: Stop, values: tuple[Value, ...]) -> Run:
        core, executor = self._core, self._executor
        fault = Fault(stop.rule, stop.detail, core.at, core.activation) if stop.rule else None
        core.thread, core.at = core.threads[0], None
        core.set_activation(NO_ACTIVATION)
        visible, buffers = executor.symbols.visible(), list(executor.arguments.buffers.values())
        returned = [v.object for v in scalars(values) if type(v) is Pointer]
        core.observe(values)
        observe_reachable(core, [*visible.values(), *buffers, *returned])
        return Run(
            outcome=stop.outcome,
            value=values[0] if stop.status is None else stop.status,
            values=values,
            fault=fault,
            diverges=stop.diverges,
            steps=min(executor.steps, core.max_steps),
            output=core.output,
            buffers=[() if target.is_freed else tuple(target.cells) for target in buffers],
            globals={name: tuple(target.cells) for name, target in visible.items()},
            choices=[Choice(*key) for key in core.choices],
            calls=core.calls,
            events=core.events,
            notes=core.parts._notes if core.parts else {},
            is_whole=not (core.parts and core.parts._has_cut),
        )

    # Where the run is

    @property
    def thread(self) -> int:
        return self._core.thread.index

    @property
    def activation(self) -> Activation:
        """The innermost call: in an external's body, its own."""
        return self._core.activation

    @property
    def argument_types(self) -> Sequence[ir.Type]:
        """The types of the innermost call's arguments, the variable ones included."""
        call = self.activation.call
        given = call.arguments if call else self.activation.function.arguments
        return [argument.type for argument in given]

    @property
    def random(self) -> Random:
        """The run's seeded generator. Report a use that the program can see with `note_choice`."""
        return self._core.random

    def note_choice(self, cause: str) -> None:
        self._core.note_choice(cause)

    # Values

    def address_of(self, symbol: str | ir.GlobalValue) -> Pointer:
        return self._executor.symbols.named(symbol)

    def integer(self, value: Value) -> int:
        """A plain int to compute with. Undef or poison is undefined behaviour here."""
        return self._core.require_integer(value, "undefined-operand", "an external needs a value")

    # Memory

    def load(
        self, type: ir.Type, pointer: Value, *, volatile: bool = False, ordering: str | None = None
    ) -> Value:
        codec = self._executor.codecs[type]
        return codec.decode(self._memory.read(pointer, codec.size, 1, volatile, ordering))

    def store(
        self,
        type: ir.Type,
        value: Value,
        pointer: Value,
        *,
        volatile: bool = False,
        ordering: str | None = None,
    ) -> None:
        value = self._executor.arguments.convert(value, type, "the stored value")
        cells = self._executor.codecs[type].encode(value)
        self._memory.write(pointer, cells, 1, volatile, ordering)

    def read(self, pointer: Value, size: int, *, volatile: bool = False) -> list[Byte]:
        """Raw bytes, which keep undef, poison and provenance when given to `write`."""
        return self._memory.read(pointer, size, 1, volatile) if size else []

    def write(self, pointer: Value, data: Sequence[Byte], *, volatile: bool = False) -> None:
        if data:
            self._memory.write(pointer, data, 1, volatile)

    def read_string(self, pointer: Value, limit: int | None = None) -> bytes:
        """The bytes before the first zero, at most `limit` of them."""
        return self.read_while(pointer, bool, limit)

    def read_while(
        self, pointer: Value, accepts: Callable[[int], object], limit: int | None = None
    ) -> bytes:
        """The bytes before the first that is not accepted, at most `limit` of them."""
        text, room = b"", LARGEST_OBJECT + 1 if limit is None else min(limit, LARGEST_OBJECT + 1)
        while len(text) < room:
            ahead = islice(takewhile(accepts, self._memory.peek(pointer)), room - len(text) - 1)
            size = len(bytes(ahead)) + 1
            text += self.read_bytes(pointer, size)
            if not accepts(text[-1]):
                return text[:-1]
            pointer += size
        return text

    def read_bytes(self, pointer: Value, size: int, *, allows_undef: bool = False) -> bytes:
        """Plain bytes. Poison is undefined behaviour here; so is undef, unless it is allowed."""
        return self.plain_bytes(self.read(pointer, size), allows_undef=allows_undef)

    def plain_bytes(self, cells: Sequence[Byte], *, allows_undef: bool = False) -> bytes:
        """What `read_bytes` makes of the cells that `read` gave."""
        try:
            return bytes(cells)
        except TypeError:
            decode = self._executor.codecs[ir.IntType(8)].decode
            values = [decode([cell]) for cell in cells]
        if allows_undef and POISON not in values:
            return bytes(self._core.settle(value, 8) for value in values)
        return bytes(map(self.integer, values))

    def allocate(
        self,
        size: int,
        *,
        align: int = 16,
        zeroed: bool = False,
        address_space: int = 0,
        family: str = "malloc",
    ) -> Pointer:
        """Heap memory, which only `free` with the same `family` may release."""
        self.touch_inaccessible()
        fill = 0 if zeroed else UNDEF
        return start_of(self._memory.allocate("heap", size, align, address_space, fill, family))

    def free(self, pointer: Value, *, family: str = "malloc") -> None:
        self._memory.free(pointer, family)

    def touch_inaccessible(self, access: int = ir.READ | ir.WRITE) -> None:
        """Say that the body reads or writes state of its own: `inaccessiblemem`."""
        self._memory.touch_inaccessible(access)

    def capture(self, pointer: Value, components: Iterable[str] = EVERYTHING) -> None:
        """Say that the body keeps the pointer, or looks at its address."""
        if isinstance(pointer, Pointer):
            self._core.capture(pointer, ir.Captures(components).other, "kept")

    # Control

    def call(self, function: str | ir.Function | Pointer, arguments: Iterable[Value] = ()) -> Value:
        """Call into the module. An exception unwinds through the body, as `Thrown`."""
        code = self.address_of(function) if isinstance(function, str | ir.Function) else function
        callee = self._executor.function_at(code)
        passed = self._executor.arguments.convert_all(callee, list(arguments))
        if self._has_called and self._core.module.triple.startswith(GPUS):
            self._memory.forget_invariance()  # on a GPU, each launch is a program
        result = self._executor.call(callee, passed, bool(code.object and code.object._is_shadowed))
        self._has_called = True
        return result

    def throw(self, exception: Pointer = NULL, type_info: Pointer | None = None) -> NoReturn:
        """Unwind. With no `type_info`, only a cleanup or `catch ptr null` stops it."""
        if exception.is_null:  # a landing pad always gets a pointer that tells exceptions apart
            exception = start_of(self._memory.allocate("heap", 0, 16, 0, family="exception"))
        raise Thrown(exception, type_info)

    def exit(self, status: int = 0) -> NoReturn:
        check_willreturn(self._core.thread.frames, "ends the program")
        raise Stop("exited", status=status)

    def hang(self) -> NoReturn:
        """Never return. The run ends as "out of steps", with `diverges` set."""
        check_willreturn(self._core.thread.frames, "never returns")
        raise Stop("out of steps", diverges=True)

    def undefined(self, rule: str, detail: str) -> NoReturn:
        raise Undefined(rule, detail)

    def unsupported(self, what: str) -> NoReturn:
        raise Unsupported(what)

    def emit(self, kind: str, *values: Value) -> None:
        """Add to `Run.output`. That writes inaccessible memory."""
        self.touch_inaccessible(ir.WRITE)
        self._core.emit(kind, values)

    # Threads

    def synchronize(self, key: Hashable = None) -> None:
        """Acquire and release `key`, as a lock does: it orders those who use the same one."""
        self._core.synchronize("external")
        self._executor.scheduler.preempt()
        self._core.clocks.exchange(self.thread, key)

    def barrier(
        self, key: Hashable = None, count: int | None = None, *, skip_finished: bool = False
    ) -> None:
        """Wait until `count` threads, by default all, are at a barrier with this key.

        With `skip_finished`, a thread that has ended counts as arrived, as on a GPU.
        """
        self._core.converge()
        self._core.synchronize("barrier")
        self._executor.scheduler.barrier(key, count or self.threads, skip_finished)

    def wait_until(self, condition: Callable[[], object], what: str = "a condition") -> None:
        """Let other threads run until `condition()` holds. This alone orders no accesses.

        Any thread may be the one that evaluates the condition, so it must only read `state`.
        """
        if self.threads > 1:
            self.note_choice("schedule")
        self._executor.scheduler.wait_until(condition, what)
