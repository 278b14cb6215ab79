"""What the instructions of one function need, read off the text with no deduction.

Dead instructions count, since llc compiles them too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu._hidden_calls import may_call
from amdgpu.implicit._inputs import (
    FLAT_SCRATCH,
    HOSTCALL,
    HOSTCALL_MARKER,
    IMPLICITARG,
    INPUTS,
    LDS_KERNEL_ID,
    QUEUE,
)
from amdgpu.targets import code_object_version, is_entry_point, target_of
from attributor.attributes import body, intrinsic
from attributor.engine import Input, Query
from attributor.ir import (
    AtomicRMW,
    Call,
    Cast,
    CmpXchg,
    Constant,
    ConstantExpr,
    Function,
    GlobalAlias,
    GlobalValue,
    InlineAsm,
    Instruction,
    Module,
    Value,
)

FLAT, REGION, LDS, PRIVATE = 0, 2, 3, 5

_READERS = {
    **{
        f"{spelling}.{axis}": INPUTS.part(f"{id}-id-{axis}")
        for spelling, id in (
            ("amdgcn.workitem.id", "workitem"),
            ("amdgcn.workgroup.id", "workgroup"),
            ("amdgcn.cluster.id", "cluster"),
            ("r600.read.tidig", "workitem"),
            ("r600.read.tgid", "workgroup"),
        )
        for axis in "xyz"
    },
    "amdgcn.dispatch.ptr": INPUTS.part("dispatch-ptr"),
    "amdgcn.dispatch.id": INPUTS.part("dispatch-id"),
    "amdgcn.lds.kernel.id": LDS_KERNEL_ID,
    "amdgcn.implicitarg.ptr": IMPLICITARG,
}
# llc gives these to every kernel, so there the attribute only speaks of callees.
ALWAYS_IN_KERNELS = sum(INPUTS.part(f"{id}-id-x") for id in ("workitem", "workgroup", "cluster"))

_WIDE_ATOMICS = ("atomicrmw", "cmpxchg")
_TRAPS = ("trap", "debugtrap", "ubsantrap")
_SANITIZERS = tuple(
    f"sanitize_{kind}" for kind in ["address", "thread", "memory", "hwaddress", "memtag"]
)
_CALLING_INTRINSICS = (
    "amdgcn.call.whole.wave",
    "amdgcn.cs.chain",
    "coro.await.suspend",
    "coro.destroy",
    "coro.resume",
    "experimental.deoptimize",
    "experimental.gc.statepoint",
    "experimental.guard",
    "experimental.patchpoint",
    "icall.branch.funnel",
    "objc.",
)


class Need(NamedTuple):
    inputs: int
    reason: str
    at: Instruction | Function


class Body(NamedTuple):
    """All that the rules ask of a function's text.

    needs     the first cause of each input that it needs itself
    calls     those that may run other code
    assembly  its inline assembly, and the intrinsics that name a register
    roots     the calls that give a pointer to the kernel's arguments
    unplaced  the instructions that are the first to name an LDS variable that has no address
    """

    needs: list[Need]
    calls: list[Call]
    assembly: list[Call]
    roots: list[Call]
    unplaced: list[Instruction]


@Input
def version_of(q: Query, module: Module) -> int:
    return code_object_version(module)


@Input
def scanned(q: Query, function: Function) -> Body:
    """The summary of a function. A declaration has only the needs that its attributes state."""
    found = Body([], [], [], [], [])
    needs = list(_needs_of_attributes(function)) if function.attributes else []
    is_launched = is_entry_point(function)
    costs = None
    for block in body(q, function):
        for instruction in block.instructions:
            name = ""
            if isinstance(instruction, Call):
                name = intrinsic(instruction)
                _file_call(found, instruction, name, is_launched)
            if name or _may_cost(instruction):
                costs = costs or _Costs(q, function)
                needs += costs.of(instruction)
    found.unplaced.extend(costs.unplaced if costs else ())
    seen = 0
    for need in needs:
        if need.inputs & ~seen:
            seen |= need.inputs
            found.needs.append(need)
    return found


def _file_call(found: Body, call: Call, name: str, is_launched: bool) -> None:
    is_assembly = isinstance(call.callee, InlineAsm)
    if is_assembly or "_register." in name:
        found.assembly.append(call)
    if name == "amdgcn.implicitarg.ptr" or (name == "amdgcn.kernarg.segment.ptr" and is_launched):
        found.roots.append(call)
    elif not (name or is_assembly) or _may_call_out(call):
        found.calls.append(call)


def _may_cost(instruction: Instruction) -> bool:
    """A quick test that passes over most instructions. It is not for calls of intrinsics."""
    opcode = instruction.opcode
    if opcode == "addrspacecast" and space_of(instruction.operands[0]) in (LDS, PRIVATE):
        return True
    if opcode in _WIDE_ATOMICS:
        return True
    for operand in instruction.operands:
        if isinstance(operand, GlobalValue):
            if operand.type.address_space in (LDS, REGION) or isinstance(operand, GlobalAlias):
                return True
        elif operand.operands and isinstance(operand, Constant):
            return True
    return isinstance(instruction, Call) and instruction.function_type.variadic


def is_built_in(call: Call) -> bool:
    """Whether the callee is an intrinsic or inline assembly."""
    return isinstance(call.callee, InlineAsm) or bool(intrinsic(call))


def _may_call_out(call: Call) -> bool:
    if isinstance(call.callee, InlineAsm) and may_call(call.callee):
        return True
    return intrinsic(call).startswith(_CALLING_INTRINSICS) or any(
        isinstance(argument, Function) for argument in call.arguments
    )


def _needs_of_attributes(function: Function) -> Iterator[Need]:
    if function.has(HOSTCALL_MARKER):
        yield Need(HOSTCALL | IMPLICITARG, f"it is marked {HOSTCALL_MARKER}", function)
    for name in filter(function.has, _SANITIZERS):
        reason = f"the checks for {name} report to the host"
        yield Need(HOSTCALL | IMPLICITARG | FLAT_SCRATCH, reason, function)


def space_of(value: Value) -> int | None:
    """The address space of a pointer, or of a vector of them."""
    return getattr(value.type.scalar, "address_space", None)


def constants_within(instruction: Instruction, seen: set[Value]) -> Iterator[Constant]:
    """The constants among and inside its operands, apart from those in `seen`, which grows."""
    pending = [each for each in instruction.operands if isinstance(each, Constant)]
    while pending:
        constant = pending.pop()
        if constant not in seen:
            seen.add(constant)
            yield constant
            if isinstance(constant, GlobalAlias) or not isinstance(constant, GlobalValue):
                pending += [each for each in constant.operands if isinstance(each, Constant)]


def _is_unplaced_lds(constant: Constant) -> bool:
    return (
        isinstance(constant, GlobalValue)
        and constant.address_space == LDS
        and "absolute_symbol" not in constant.metadata
    )


class _Costs:
    """The needs of instructions in one function, for its target and code object version."""

    def __init__(self, q: Query, function: Function) -> None:
        target, is_v4 = target_of(function), version_of(q, function.module) == 4
        self.layout = q.program.data_layout
        self.is_entry_point = is_entry_point(function)
        self.queue = QUEUE if is_v4 else QUEUE | IMPLICITARG
        self.apertures_in_memory = QUEUE if is_v4 else IMPLICITARG
        self.apertures = 0 if target.has_aperture_registers else self.apertures_in_memory
        self.trap = 0 if target.has_doorbell_id else self.queue
        self.seen: set[Value] = set()
        self.unplaced: list[Instruction] = []

    def of(self, instruction: Instruction) -> Iterator[Need]:
        for inputs, reason in self._of_operation(instruction):
            yield Need(inputs, reason, instruction)
        for constant in constants_within(instruction, self.seen):
            if _is_unplaced_lds(constant):
                self.unplaced.append(instruction)
            for inputs, reason in self._of_constant(constant):
                yield Need(inputs, reason, instruction)

    def _of_operation(self, instruction: Instruction) -> Iterator[tuple[int, str]]:
        match instruction:
            case Cast() if instruction.opcode == "addrspacecast":
                yield from self._of_cast(instruction.value)
            case AtomicRMW() | CmpXchg() if space_of(instruction.pointer) == FLAT:
                if self.layout.store_size(instruction.operands[1].type) > 4:
                    yield self.apertures, "llc tests whether a wide flat atomic is on the stack"
            case Call() if name := intrinsic(instruction):
                yield from self._of_intrinsic(instruction, name)
            case Call() if instruction.function_type.variadic:
                reason = "llc passes variadic arguments by a flat pointer to the stack"
                yield FLAT_SCRATCH | self.apertures, reason

    def _of_intrinsic(self, call: Call, name: str) -> Iterator[tuple[int, str]]:
        reason = f"it calls llvm.{name}"
        if inputs := _READERS.get(name):
            yield inputs & ~ALWAYS_IN_KERNELS if self.is_entry_point else inputs, reason
        elif name == "amdgcn.queue.ptr":
            yield self.queue, reason
        elif name in _TRAPS:
            yield self.trap, f"{reason}, whose handler needs the queue on this target"
        elif name in ("amdgcn.is.shared", "amdgcn.is.private"):
            yield self.apertures, f"{reason} on a target without aperture registers"
        elif name.startswith("amdgcn.addrspacecast.nonnull"):
            yield FLAT_SCRATCH, reason
            yield from self._of_cast(call.arguments[0])
        elif name.startswith("memmove.") and space_of(call.arguments[1]) == FLAT:
            for inputs, _ in self._of_cast(call.arguments[0]):
                yield inputs, "llc makes the destination of a memmove flat, to compare it"

    def _of_constant(self, constant: Constant) -> Iterator[tuple[int, str]]:
        if isinstance(constant, ConstantExpr) and constant.opcode == "addrspacecast":
            yield from self._of_cast(constant.operands[0])
        elif isinstance(constant, GlobalValue) and not self.is_entry_point:
            if space_of(constant) in (LDS, REGION):
                reason = f"it is no kernel, so its use of {constant.reference} may become a trap"
                yield self.apertures_in_memory, reason

    def _of_cast(self, pointer: Value) -> Iterator[tuple[int, str]]:
        space = space_of(pointer)
        if space == PRIVATE:
            yield FLAT_SCRATCH, "it makes a flat pointer to the stack"
        if space in (LDS, PRIVATE):
            yield self.apertures, "it makes a flat pointer on a target without aperture registers"
