"""The main loop, calls, returns and unwinding. The program's calls do not use Python's stack."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from attrs import Factory, define, field

from attributor import ir
from attributor.errors import AttributorError

from ..errors import Stop, Undefined, Unsupported
from ..library.defaults import BUILTINS
from ..library.heap import described_body
from ..library.jumps import Jumped
from ..observe.contracts import Contract
from ..observe.escapes import record_escapes
from ..observe.events import Entered
from ..observe.progress import Watch
from ..observe.promises import Promises
from ..observe.record import Activation
from ..observe.rules import ArgumentRule, ObjectRule
from ..operations.instructions import Operations
from ..values import NULL, MemoryObject, Pointer, Value, scalars
from .accesses import Registers
from .arguments import Arguments
from .compiler import Code, Segment, Site
from .core import NO_ACTIVATION, Core
from .memory import Memory
from .scheduler import Scheduler
from .symbols import Symbols, listed_name
from .unwinding import Selectors, Thrown

if TYPE_CHECKING:
    from .api import External, Machine

_REPLACEABLE = frozenset(["weak", "linkonce", "weak_odr", "linkonce_odr", "available_externally"])
_RETURN_ADDRESS = Pointer(None, 1)
_FIRST_WATCH = 64  # steps; each later one starts at four times the steps so far
_LONGEST_WATCH = 4096
_LONGEST_SILENCE = 100_000  # so that the last thread of a team notices an interrupt
_LONGEST_TURN = 200  # steps that a thread runs before another may


class Target(NamedTuple):
    """What a call does: it runs `body` if there is one, and else the function's own."""

    function: ir.Function
    contract: Contract
    body: External | None
    is_builtin: bool
    is_shadowed: bool = False
    needs_frame: bool = True


@define(eq=False, repr=False)
class Frame:
    activation: Activation
    contract: Contract
    site: Site | None
    first_store: int  # where its own start in the thread's `pointer_stores`
    outer_depth: int  # of the nearest frame of the same function, or -1
    stack: list[MemoryObject] = Factory(list)
    rules: list[ArgumentRule | ObjectRule] = Factory(list)
    context: MemoryObject | None = None  # the slot for `swiftasync`, once asked for
    registers: Registers = field(init=False)
    segment: Segment | None = field(init=False)  # where it goes on


class Executor:
    def __init__(self, machine: Machine, core: Core) -> None:
        self.machine, self.core = machine, core
        self.scheduler = Scheduler(core)
        self.memory = Memory(core, self.scheduler.preempt)
        self.operations = Operations(core)
        self.codecs = self.operations.codecs
        self.promises = Promises(core, self.memory)
        self.symbols = Symbols(machine, core, self.memory, self.operations, BUILTINS)
        self.arguments = Arguments(self.memory, self.symbols)
        self.selectors = Selectors(machine)
        # Code has the addresses of globals built in, and those of thread-local ones differ.
        self._has_code_per_thread = core.is_parallel and any(
            variable.thread_local for variable in machine.module.variables
        )
        self._code: dict[tuple[ir.Function, int], Code] = {}
        self._direct_targets: dict[tuple[ir.Function, bool], Target] = {}
        self.in_flight: dict[Pointer, Thrown] = {}
        self.steps = self._next_tick = 0
        self._watch: Watch | None = None
        self._watch_start = _FIRST_WATCH

    # The loop

    def run(self, body: Callable[[], None]) -> Stop:
        """Run `body` on every thread, and say how that ended."""
        try:
            self.scheduler.run(body)
        except Stop as stop:
            return stop
        except Thrown:
            return Stop("unwound")
        except RecursionError:  # externals and the module called each other without end
            return Stop("out of steps")
        return Stop("returned")

    def _execute(self) -> None:
        """Run until the innermost frame has ended."""
        core = self.core
        frames = core.thread.frames
        depth = len(frames)
        while len(frames) >= depth:
            frame = frames[-1]
            registers, segment = frame.registers, frame.segment
            try:
                while segment is not None:
                    self.steps += segment.cost
                    if self.steps >= self._next_tick:
                        self._tick(segment)
                    for core.at, step in segment.steps:
                        step(registers)
                    core.at = segment.instruction
                    segment = segment.leave(registers)
            except Jumped as jump:
                self._land(jump, depth)

    def _land(self, jump: Jumped, depth: int) -> None:
        """Return from `setjmp` again. A frame below `depth` is for an outer loop to go on with."""
        frames, (frame, site, stack) = self.core.thread.frames, jump.landing
        while frames[-1] is not frame:
            self._leave("jumped", None)
            if len(frames) < depth:
                raise jump
        while len(frame.stack) > len(stack):
            self.memory.release(frame.stack.pop())
        self.core.at = site.call
        frame.segment = site.finish(frame.registers, jump.value)

    def _tick(self, segment: Segment) -> None:
        """Do what is due only now and then: end the run, switch threads, or look for a repeat."""
        core, steps = self.core, self.steps
        if steps > core.max_steps:
            raise Stop("out of steps")
        if core.parts:
            core.parts._cut_if_full(core, steps)
        if not self.scheduler.is_alone:
            self._next_tick = steps + core.random.randrange(_LONGEST_TURN)
            self.scheduler.preempt()
            return
        if steps >= self._watch_start + min(2 * self._watch_start, _LONGEST_WATCH):
            self._watch, self.memory.earlier, self._watch_start = None, None, 4 * steps
        elif steps >= self._watch_start:
            if self._watch is None or self._watch.is_stale:
                self._watch = Watch(core, self.memory, segment)
            else:
                self._watch.compare(segment)
        silence = min(core.parts._size, _LONGEST_SILENCE) if core.parts else _LONGEST_SILENCE
        self._next_tick = min(self._watch_start, core.max_steps + 1, steps + silence)

    # Calls

    def _target(self, function: ir.Function, call: ir.Call | None, is_shadowed: bool) -> Target:
        contract, externals = Contract(self.promises, function, call), self.core.externals
        body = None if is_shadowed else externals.get(listed_name(externals, function))
        if not function.is_declaration:
            interposes = not function.dso_local and self.core.module.flag("SemanticInterposition")
            if body and function.linkage not in _REPLACEABLE and not interposes:
                raise AttributorError(
                    f"{function.reference} has {function.linkage} linkage, so no external "
                    "can replace its definition"
                )
            return Target(function, contract, body, False, is_shadowed)
        builtin = BUILTINS.get(name := listed_name(BUILTINS, function))
        found = body or (builtin.body if builtin else described_body(function))
        if found is None:
            raise Unsupported(f"a call of {function.reference}, which has no body")
        if builtin and found is builtin.body:
            builtin.check(name, function, call)
        # Most calls in unoptimised code are these markers. Only a record could show their frames.
        is_marker = body is None and name.startswith("llvm.lifetime.")
        is_unseen = is_marker and contract.only_limits_effects and not self.core.wants_record
        return Target(function, contract, found, body is None, needs_frame=not is_unseen)

    def calling_frame(self) -> Frame:
        """The frame of the function that called the intrinsic which is running."""
        frames = self.core.thread.frames
        if len(frames) < 2:
            raise Unsupported(f"{self.core.activation.function.reference} outside a function")
        return frames[-2]

    def function_at(self, callee: Value) -> ir.Function:
        target = callee.object if type(callee) is Pointer else None
        if target is None or target.kind != "function" or callee.address != target.address:
            raise Undefined("callee", f"{callee} is called, but is not a function")
        assert isinstance(target.origin, ir.Function)
        return target.origin

    def call(
        self, function: ir.Function, passed: Sequence[Value], is_shadowed: bool = False
    ) -> Value:
        """Make a call from Python, for a driver or for an external's body."""
        core = self.core
        frames, at = core.thread.frames, core.at
        if frames and "nocallback" in frames[-1].contract.attributes:
            caller = frames[-1].activation.function
            if caller.is_declaration and not function.is_declaration:
                raise Undefined("nocallback", f"{caller.reference} calls {function.reference}")
        if (key := (function, is_shadowed)) not in self._direct_targets:
            self._direct_targets[key] = self._target(function, None, is_shadowed)
        target = self._direct_targets[key]
        try:
            if target.body is not None:
                value = self._run_external(target, None, passed)
            else:
                self._enter_definition(target, None, passed)
                self._execute()
                value = core.thread.value
        except Thrown:
            core.at = at
            raise
        core.at = at
        return value

    def call_hook(self, hook: ir.Function, following: Segment) -> Segment | None:
        """Make a call for the innermost function that its body does not show."""
        own = self.symbols.value(self.core.activation.function)
        try:
            self.call(hook, [own, _RETURN_ADDRESS][: len(hook.arguments)])
        except Thrown as thrown:
            self._unwind(thrown, None)
            return None
        return following

    def speculate(self, call: ir.Call, passed: Sequence[Value]) -> None:
        """Make a call ahead of its guard, without its own attributes. Only a fault is recorded."""
        core, function = self.core, call.callee
        assert isinstance(function, ir.Function)
        events, calls, choices = len(core.events), len(core.calls), dict(core.choices)
        interactions = core.interactions
        try:
            self.call(function, passed)
        except Undefined as fault:
            detail = f"{function.reference} may be called ahead of its guard, and then {fault.rule}"
            raise Undefined("speculatable", f"{detail}: {fault.detail}") from None
        except Thrown:
            raise Undefined("speculatable", f"{function.reference} unwinds") from None
        if core.interactions != interactions:
            raise Undefined("speculatable", f"{function.reference} has an effect")
        del core.events[events:], core.calls[calls:]
        core.choices = choices

    def call_from(
        self, site: Site, registers: Registers, callee: Value, passed: Sequence[Value]
    ) -> Segment | None:
        if callee is not site.latest_callee:
            function, code = self.function_at(callee), callee.object
            if code not in site.targets:
                site.targets[code] = self._target(function, site.call, code._is_shadowed)
            site.latest_callee, site.latest_target = callee, site.targets[code]
        target = site.latest_target
        if target.body is None:
            self._enter_definition(target, site, passed)
            return None
        if not target.needs_frame:
            self.steps += 1
            self.core.serial += 1
            return site.finish(registers, target.body(self.machine, *passed))
        try:
            value = self._run_external(target, site, passed)
        except Thrown as thrown:
            self._unwind(thrown, site)
            return None
        return site.finish(registers, value)

    def _enter(self, target: Target, site: Site | None, passed: Sequence[Value]) -> Frame:
        core, function = self.core, target.function
        thread, caller = core.thread, core.activation
        if len(thread.frames) >= core.max_depth:
            raise Stop("out of steps")
        values = target.contract.copy_by_value(passed)
        core.serial += 1
        activation = Activation(
            function,
            site.call if site else None,
            caller,
            passed,
            core.serial,
            thread.index,
            len(core.events),
            core.events,
            is_external=target.body is not None,
            is_shadowed=target.is_shadowed,
        )
        if core.wants_record:
            core.calls.append(activation)
        outer_depth = thread.depths.get(function, -1)
        frame = Frame(activation, target.contract, site, len(thread.pointer_stores), outer_depth)
        depth = thread.depths[function] = len(thread.frames)
        thread.frames.append(frame)
        core.set_activation(activation)
        if frame.outer_depth >= 0:
            self._note_cycle(frame.outer_depth)
        if target.contract.is_norecurse:
            # Older LLVMs promise only this much, and a declaration may describe their code.
            if not function.is_declaration:
                thread.norecurse.append(depth)
            elif frame.outer_depth >= 0:
                raise Undefined("norecurse", f"{function.reference} is called while it runs")
        target.contract.begin(frame, values)
        if site is not None and site.call.tail in ("tail", "musttail"):
            caller._is_in_tail_call = True
        return frame

    def _note_cycle(self, start: int) -> None:
        thread = self.core.thread
        for frame in thread.frames[start:]:
            frame.activation.recursed = True
        if thread.norecurse and thread.norecurse[-1] >= start:
            name = thread.frames[thread.norecurse[-1]].activation.function.reference
            raise Undefined("norecurse", f"{name} is on a cycle of calls")

    def _enter_definition(self, target: Target, site: Site | None, passed: Sequence[Value]) -> None:
        core, function = self.core, target.function
        key = function, core.thread.index if self._has_code_per_thread else 0
        code = self._code.get(key)
        if code is None:
            code = self._code[key] = Code(self, function)
        frame = self._enter(target, site, passed)
        count = code.argument_count
        frame.registers = registers = code.registers[:]
        registers[:count] = frame.activation.arguments[:count]
        frame.segment = code.entry
        core.unseen_changes += code.is_variadic  # not all are in registers
        if core.is_recording:
            core.events.append(Entered(frame.activation, None, code.entry.block))

    def _run_external(self, target: Target, site: Site | None, passed: Sequence[Value]) -> Value:
        core, function = self.core, target.function
        assert target.body is not None
        frame = self._enter(target, site, passed)
        if not (target.is_builtin and function.is_intrinsic):
            core.unseen_changes += 1
        if "convergent" in target.contract.attributes:
            core.converge()
        self.steps += 1
        try:
            value = target.body(self.machine, *frame.activation.arguments)
        except (Thrown, Jumped) as leaving:
            self._leave("unwound" if isinstance(leaving, Thrown) else "jumped", None)
            raise
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # from inside the body
                raise
            raise AttributorError(
                f"the external for {function.reference} cannot be called with the machine and "
                f"{len(passed)} more: {error}"
            ) from None
        if isinstance(function.return_type, ir.VoidType):
            return self._leave("returned", None)
        if not (target.is_builtin and function.is_intrinsic):
            value = self.arguments.convert(value, function.return_type, f"{function.name}'s result")
        return self._leave("returned", value, is_trusted=target.is_builtin)

    def _leave(self, how: str, value: Value, is_trusted: bool = False) -> Value:
        """End the innermost frame. The built-in allocators are trusted with `noalias`."""
        core = self.core
        thread = core.thread
        frame = thread.frames[-1]
        activation, contract = frame.activation, frame.contract
        for target in frame.stack:
            self.memory.release(target)
        if frame.context is not None:
            self.memory.release(frame.context)
        if core.is_recording:
            activation.result = value
            record_escapes(core, activation, frame.first_store, value)
        given = value
        if how == "returned" and contract.restricts_result:
            value = contract.check_result(activation, value)
            if contract.has_noalias_result and not is_trusted:
                value = contract.claim_result(activation, value)
            elif core.is_strict and frame.site and not activation.is_external:
                contract.keep_result_alive(thread.frames[-2], value)
            given, value = value, contract.check_received(value)
        contract.end(frame, how)
        activation.result, activation.ended, activation.stop = given, how, len(core.events)
        if core.is_recording:
            activation.result_dereferenceable = self.memory.extent(
                given, activation.function.return_type
            )
        thread.frames.pop()
        thread.depths[activation.function] = frame.outer_depth
        if thread.norecurse and thread.norecurse[-1] == len(thread.frames):
            thread.norecurse.pop()
        caller = activation.parent or NO_ACTIVATION
        core.set_activation(caller)
        if activation.call is not None:
            core.at, caller._is_in_tail_call = activation.call, False
        return value

    def return_(self, value: Value) -> None:
        thread = self.core.thread
        site = thread.frames[-1].site
        thread.value = value = self._leave("returned", value)
        if site is not None:
            caller = thread.frames[-1]
            caller.segment = site.finish(caller.registers, value)

    # Exceptions

    def _unwind(self, thrown: Thrown, site: Site | None) -> None:
        """End frames until a pad takes the exception. It comes out of the call `site`, if any."""
        frames = self.core.thread.frames
        while True:
            frame = frames[-1]
            if site is not None and site.land is not None:
                frame.segment = site.land(frame.registers, thrown)
                if frame.segment is not None:
                    return
            self._leave("unwound", None)
            if (site := frame.site) is None:
                raise thrown

    def deliver(self, thrown: Thrown, selector: int, type: ir.Type) -> None:
        """Give the next landing pad its value."""
        self.in_flight[thrown.exception] = thrown
        pointer, number = ir.PointerType(), ir.IntType(32)
        if type.contained == (pointer, number):
            self.core.thread.value = thrown.exception, selector & 0xFFFFFFFF
        elif type is pointer or type is number:
            self.core.thread.value = thrown.exception if type is pointer else selector & 0xFFFFFFFF
        else:
            raise Unsupported(f"a landing pad of type {type}")

    def resume(self, value: Value) -> None:
        exception = next((v for v in scalars(value) if type(v) is Pointer), NULL)
        known = self.in_flight.get(exception)
        self._unwind(Thrown(exception, known.type_info if known else None), None)
