"""Turns a function into closures over a list of registers, once for each run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn, ParamSpec, TypeAlias, TypeVar

from attrs import Factory, define, field

from attributor import ir

from ..errors import Undefined, Unsupported
from ..library import x86
from ..observe.events import Computed, Entered
from ..observe.promises import Check
from ..operations.integers import Operation
from ..values import MemoryObject, Pointer, Value
from . import accesses
from .accesses import Registers, Step
from .implicit_calls import ON_ENTRY, ON_EXIT, hoisted_calls, hook, hook_names
from .unwinding import Thrown

if TYPE_CHECKING:
    from .executor import Executor, Target

# Says where the frame goes on, or None if another frame is now the innermost.
Exit: TypeAlias = Callable[[Registers], "Segment | None"]

P = ParamSpec("P")
T = TypeVar("T")

_FUNCLETS = (ir.FuncletPad, ir.CatchSwitch, ir.CatchRet, ir.CleanupRet)


@define(eq=False, repr=False)
class Segment:
    """Straight-line steps, then `instruction`, which is a call or a terminator."""

    block: ir.Block
    steps: list[tuple[ir.Instruction, Step]] = Factory(list)
    cost: int = 1
    instruction: ir.Instruction = field(init=False)
    leave: Exit = field(init=False)


@define(eq=False, repr=False)
class Site:
    """A call instruction: how its frame goes on after it, and what it has called so far."""

    call: ir.Call
    finish: Callable[[Registers, Value], Segment | None]
    land: Callable[[Registers, Thrown], Segment | None] | None
    targets: dict[MemoryObject, Target] = Factory(dict)
    latest_callee: Value = None
    latest_target: Target = field(init=False)


def _or_failing(compile: Callable[P, T]) -> Callable[P, T | Callable[[Registers], NoReturn]]:
    """Make what is unsupported an error only if the run gets there."""

    def attempt(*arguments: P.args, **options: P.kwargs) -> T | Callable[[Registers], NoReturn]:
        try:
            return compile(*arguments, **options)
        except Unsupported as error:
            return partial(_fail, error.args)

    return attempt


def _fail(cause: tuple[object, ...], registers: Registers) -> NoReturn:
    raise Unsupported(*cause)


class Code:
    """A compiled function. `registers` is a new frame's: arguments first, constants filled in."""

    def __init__(self, executor: Executor, function: ir.Function) -> None:
        self._executor, self._core = executor, executor.core
        self._slots: dict[ir.Value, int] = {a: a.index for a in function.arguments}
        self.registers: Registers = [None] * len(function.arguments)
        self.argument_count = len(function.arguments)
        self.is_variadic = function.function_type.variadic
        self._changed_operands: dict[tuple[ir.Instruction, int], int] = {}  # their own slots
        self._heads = {block: Segment(block) for block in function.blocks}
        self.entry = self._heads[function.entry]
        for each in function.arguments:
            if change := self._core.changes.get(each):
                step = _applying(change, each.index, [each.index])
                self.entry.steps.append((function.entry.instructions[0], step))
        self._on_exit = hook_names(function, ON_EXIT)
        self._hoisted = hoisted_calls(function) if self._core.is_strict else {}
        for block, head in self._heads.items():
            if head is self.entry:
                head = self._call_hooks(hook_names(function, ON_ENTRY), head, block.instructions[0])
            self._compile_block(block, head)

    def _slot(self, value: ir.Value) -> int:
        slot = self._slots.get(value)
        if slot is None:
            is_local = isinstance(value, ir.Instruction)
            self.registers.append(None if is_local else self._executor.symbols.value(value))
            slot = self._slots[value] = len(self.registers) - 1
        return slot

    def _operand(self, instruction: ir.Instruction, index: int) -> int:
        slot = self._changed_operands.get((instruction, index))
        return self._slot(instruction.operands[index]) if slot is None else slot

    def _change_operands(self, instruction: ir.Instruction, segment: Segment) -> None:
        for index, operand in enumerate(instruction.operands):
            if change := self._core.changes.get((instruction, index)):
                source = self._slot(operand)
                slot = self._changed_operands[instruction, index] = len(self.registers)
                self.registers.append(None)
                segment.steps.append((instruction, _applying(change, slot, [source])))

    def _call_hooks(self, names: Sequence[str], segment: Segment, at: ir.Instruction) -> Segment:
        """End the segment with their calls, and give the one that follows them."""
        for name in names:
            following = Segment(segment.block)
            segment.instruction, segment.leave = at, self._hook_call(name, following)
            segment = following
        return segment

    @_or_failing
    def _hook_call(self, name: str, following: Segment) -> Exit:
        function = hook(self._core.module, name)
        return lambda r: self._executor.call_hook(function, following)

    @_or_failing
    def _speculation(self, call: ir.Call) -> Step:
        slots = [self._slot(argument) for argument in call.arguments]
        return lambda r: self._executor.speculate(call, [r[slot] for slot in slots])

    def _compile_block(self, block: ir.Block, segment: Segment) -> None:
        exit = _start_of_return(block) if self._on_exit else None
        for instruction in block.instructions:
            if isinstance(instruction, ir.Phi) or _is_debug_call(instruction):
                continue
            if instruction is exit:
                segment = self._call_hooks(self._on_exit, segment, instruction)
            if self._core.changes and isinstance(instruction, ir.Store | ir.Call | ir.Return):
                self._change_operands(instruction, segment)
            if instruction.is_terminator:
                segment.steps += [(c, self._speculation(c)) for c in self._hoisted.get(block, ())]
            if instruction.is_terminator or isinstance(instruction, ir.Call):
                following = Segment(block)
                segment.instruction, segment.leave = instruction, self._exit(instruction, following)
                segment = following
                continue
            segment.cost += 1
            try:
                segment.steps.append((instruction, self._step(instruction)))
                segment.steps += [(instruction, step) for step in self._after(instruction)]
            except Unsupported as error:
                segment.steps.append((instruction, partial(_fail, error.args)))

    def _step(self, instruction: ir.Instruction) -> Step:
        if isinstance(instruction, _FUNCLETS):
            raise Unsupported("funclet-based exception handling")
        result = self._slot(instruction)
        operands = [self._operand(instruction, n) for n in range(len(instruction.operands))]
        step = accesses.compile_access(self._executor, instruction, result, operands)
        return step or _applying(self._executor.operations.of(instruction), result, operands)

    def _after(self, instruction: ir.Instruction) -> list[Step]:
        """Steps that apply metadata and flags to an instruction's value, and record it."""
        type = instruction.type
        if isinstance(type, ir.VoidType):
            return []
        executor, core, slot = self._executor, self._core, self._slot(instruction)
        checks: list[Check] = executor.promises.of_metadata(instruction)
        if isinstance(instruction, ir.Phi | ir.Call):
            checks += filter(None, [executor.operations.result_flags(type, instruction.flags)])
        checks += filter(None, [core.changes.get(instruction)])
        steps = [_applying(check, slot, [slot]) for check in checks]
        if isinstance(instruction, ir.Call):
            for argument in instruction.arguments:
                if check := executor.operations.argument_flags(instruction, argument.type):
                    steps.append(_applying(check, slot, [self._slot(argument), slot]))
        if core.wants_record:
            log, extent = core.events.append, executor.memory.extent

            def record(r: Registers) -> None:
                log(Computed(core.activation, instruction, r[slot], extent(r[slot], type)))

            steps.append(record)
        return steps

    @_or_failing
    def _edge(self, terminator: ir.Instruction, block: ir.Block) -> Exit:
        core, head, phis = self._core, self._heads[block], block.phis
        if not phis and not core.wants_record:
            return lambda r: head
        results = [self._slot(phi) for phi in phis]
        incoming = (phi.operands[phi.incoming_blocks.index(terminator.block)] for phi in phis)
        sources = list(map(self._slot, incoming))
        after = [step for phi in phis for step in self._after(phi)]

        def take(r: Registers) -> Segment:
            for result, value in zip(results, [r[source] for source in sources]):  # noqa: B905
                r[result] = value
            if core.is_recording:
                core.events.append(Entered(core.activation, terminator, block))
            for step in after:
                step(r)
            return head

        return take

    @_or_failing
    def _exit(self, instruction: ir.Instruction, following: Segment) -> Exit:
        executor, core = self._executor, self._core
        match instruction:
            case ir.Call():
                return self._call(instruction, following)
            case ir.Branch() if instruction.condition is None:
                return self._edge(instruction, instruction.successors[0])
            case ir.Branch():
                slot = self._slot(instruction.operands[0])
                yes, no = (self._edge(instruction, block) for block in instruction.successors)

                def branch(r: Registers) -> Segment | None:
                    value = r[slot]
                    if type(value) is not int:
                        value = core.require_integer(value, "branch", "a branch needs a value")
                    return yes(r) if value else no(r)

                return branch
            case ir.Switch():
                slot = self._slot(instruction.condition)
                edges = {block: self._edge(instruction, block) for block in instruction.successors}
                cases = {case.value: edges[block] for case, block in instruction.cases}
                default = edges[instruction.default]
                return lambda r: cases.get(
                    core.require_integer(r[slot], "branch", "a switch needs a value"), default
                )(r)
            case ir.IndirectBr():
                return self._indirect_branch(instruction)
            case ir.Return(None):
                return lambda r: executor.return_(None)
            case ir.Return(value) if value is not None:
                slot = self._operand(instruction, 0)
                return lambda r: executor.return_(r[slot])
            case ir.Resume():
                slot = self._slot(instruction.value)
                return lambda r: executor.resume(r[slot])
            case ir.Unreachable():
                return _unreachable
        raise Unsupported("funclet-based exception handling")

    def _indirect_branch(self, instruction: ir.IndirectBr) -> Exit:
        slot = self._slot(instruction.address)
        edges: dict[object, Exit] = {b: self._edge(instruction, b) for b in instruction.successors}

        def branch(r: Registers) -> Segment | None:
            address = r[slot]
            is_label = type(address) is Pointer and address.object is not None
            # It may be another label plus the distance between the two.
            block = self._executor.symbols.labels.get(address.address) if is_label else None
            if block not in edges:
                raise Undefined("branch", f"{address} is not one of the listed blocks")
            return edges[block](r)

        return branch

    def _call(self, call: ir.Call, following: Segment) -> Exit:
        executor = self._executor
        result = self._slot(call)
        arguments = [self._operand(call, n) for n in range(len(call.arguments))]
        after = self._after(call)
        onward = self._edge(call, call.successors[0]) if call.is_terminator else None

        def finish(r: Registers, value: Value) -> Segment | None:
            r[result] = value
            for step in after:
                step(r)
            return onward(r) if onward else following

        if isinstance(call.callee, ir.InlineAsm):
            operation = x86.assembly(executor.machine, call)
            return lambda r: finish(r, operation(*[r[slot] for slot in arguments]))
        callee = self._slot(call.callee)
        site = Site(call, finish, self._landing(call) if isinstance(call, ir.Invoke) else None)
        assumed = [
            (tag, [self._slot(value) for value in values], [value.type for value in values])
            for tag, values in (call.bundles if call.callee.name == "llvm.assume" else ())
        ]

        def leave(r: Registers) -> Segment | None:
            for tag, slots, types in assumed:
                executor.promises.assume(tag, [r[slot] for slot in slots], types)
            return executor.call_from(site, r, r[callee], [*map(r.__getitem__, arguments)])

        return leave

    def _landing(self, invoke: ir.Invoke) -> Callable[[Registers, Thrown], Segment | None]:
        executor = self._executor
        pad = invoke.unwind.instructions[len(invoke.unwind.phis)]
        edge = self._edge(invoke, invoke.unwind)

        def land(r: Registers, thrown: Thrown) -> Segment | None:
            if not isinstance(pad, ir.LandingPad):
                raise Unsupported("funclet-based exception handling")
            clauses = [(kind, executor.symbols.value(value)) for kind, value in pad.clauses]
            selector = executor.selectors.select(thrown, clauses, pad.is_cleanup)
            if selector is None:
                return None
            executor.deliver(thrown, selector, pad.type)
            return edge(r)

        return land


def _start_of_return(block: ir.Block) -> ir.Instruction | None:
    """The block's `ret`, or the `musttail` call that nothing may part from it."""
    tails = (i for i in block.instructions if isinstance(i, ir.Call) and i.tail == "musttail")
    return next(tails, block.terminator) if isinstance(block.terminator, ir.Return) else None


def _is_debug_call(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.Call) and instruction.callee.name.startswith("llvm.dbg.")


def _unreachable(registers: Registers) -> NoReturn:
    raise Undefined("unreachable", "control gets here")


def _applying(operation: Operation, result: int, operands: Sequence[int]) -> Step:
    """The step for an operation. A closure for each number of operands halves its cost."""
    a, b, c = [*operands, 0, 0][:3]

    def one(r: Registers) -> None:
        r[result] = operation(r[a])

    def two(r: Registers) -> None:
        r[result] = operation(r[a], r[b])

    def three(r: Registers) -> None:
        r[result] = operation(r[a], r[b], r[c])

    def many(r: Registers) -> None:
        r[result] = operation(*[r[slot] for slot in operands])

    return (one, two, three, many)[min(len(operands), 4) - 1]
