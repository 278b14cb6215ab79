"""The steps of instructions that need more than their operands: memory, mostly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from attributor import ir

from ..errors import Undefined, Unsupported
from ..library import varargs
from ..operations import functions, integers
from ..operations.instructions import lanewise, width
from ..operations.integers import Operation
from ..values import POISON, Pointer, Value, is_well_defined, start_of
from .symbols import default_align

if TYPE_CHECKING:
    from .executor import Executor

Registers: TypeAlias = list[Value]
Step: TypeAlias = Callable[[Registers], None]

_COMBINATIONS = "add sub and or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum"


def compile_access(
    executor: Executor, instruction: ir.Instruction, result: int, operands: Sequence[int]
) -> Step | None:
    """The instruction's step, or None for a pure one."""
    step = _step(executor, instruction, result, operands)
    if step and isinstance(instruction, ir.MemoryAccess):
        if node := instruction.metadata.get("noalias.addrspace"):
            return _outside(node, operands[isinstance(instruction, ir.Store)], step)
    return step


def _outside(ranges: ir.MDNode, pointer: int, step: Step) -> Step:
    """An access that must not be to an object in some ranges of address spaces."""
    bounds = [each.value for each in ranges.operands if isinstance(each, ir.ConstantInt)]
    spans = [
        (low, (high - low) % 2**32) for low, high in zip(bounds[::2], bounds[1::2], strict=False)
    ]

    def checked(r: Registers) -> None:
        target = r[pointer].object if type(r[pointer]) is Pointer else None
        if target and any((target.gpu_space - low) % 2**32 < count for low, count in spans):
            raise Undefined("noalias.addrspace", f"{target} is in address space {target.gpu_space}")
        step(r)

    return checked


def _step(
    executor: Executor, instruction: ir.Instruction, result: int, operands: Sequence[int]
) -> Step | None:
    match instruction:
        case ir.Load():
            return _load(executor, instruction, result, *operands)
        case ir.Store():
            return _store(executor, instruction, *operands)
        case ir.Alloca():
            return _alloca(executor, instruction, result, operands)
        case ir.AtomicRMW():
            return _update(executor, instruction, result, *operands)
        case ir.CmpXchg():
            return _exchange(executor, instruction, result, *operands)
        case ir.Fence() if instruction.syncscope == "singlethread":
            return lambda r: None
        case ir.Fence():
            return lambda r: executor.memory.fence(instruction.ordering)
        case ir.VAArg():
            return lambda r: r.__setitem__(
                result, varargs.next_argument(executor.machine, r[operands[0]], instruction.type)
            )
        case ir.LandingPad():
            return lambda r: r.__setitem__(result, executor.core.thread.value)
    return None


def _ordering(access: ir.MemoryAccess, ordering: str | None) -> str | None:
    """With `singlethread`, an access is atomic but orders nothing between threads."""
    return "monotonic" if ordering and access.syncscope == "singlethread" else ordering


def _load(executor: Executor, load: ir.Load, result: int, pointer: int) -> Step:
    size, _, decode = executor.codecs[load.type]
    memory, volatile, ordering = executor.memory, load.volatile, _ordering(load, load.ordering)
    read, align = memory.read, load.align or executor.core.layout.abi_align(load.type)

    def step(r: Registers) -> None:
        r[result] = decode(read(r[pointer], size, align, volatile, ordering))

    def invariant(r: Registers) -> None:
        step(r)
        memory.mark_invariant(r[pointer], size, always=True)

    return invariant if "invariant.load" in load.metadata else step


def _store(executor: Executor, store: ir.Store, value: int, pointer: int) -> Step:
    encode, write = executor.codecs[store.value.type].encode, executor.memory.write
    align = store.align or executor.core.layout.abi_align(store.value.type)
    volatile, ordering = store.volatile, _ordering(store, store.ordering)
    return lambda r: write(r[pointer], encode(r[value]), align, volatile, ordering)


def _alloca(executor: Executor, alloca: ir.Alloca, result: int, counts: Sequence[int]) -> Step:
    core, memory = executor.core, executor.memory
    size = core.layout.alloc_size(alloca.allocated_type)
    if size is None:
        raise Unsupported(f"the type {alloca.allocated_type} in memory")
    align = alloca.align or default_align(core.layout, alloca.allocated_type)
    starts_dead = any(
        isinstance(use.user, ir.Call) and use.user.callee.name.startswith("llvm.lifetime.start")
        for use in alloca.uses
    )

    def step(r: Registers) -> None:
        count = core.require_integer(r[counts[0]], "alloca", "it needs a size") if counts else 1
        target = memory.allocate("stack", size * count, align, alloca.type.address_space)
        r[result] = start_of(target)
        target.owner, target.is_live = core.activation, not starts_dead
        core.thread.frames[-1].stack.append(target)

    return step


def _combining(executor: Executor, name: str, type: ir.Type) -> Operation:
    """What an `atomicrmw` stores, from the old value and its operand."""
    core = executor.core
    if name == "xchg":
        return lambda old, value: value
    if name in _COMBINATIONS.split():
        return lanewise(functions.combination(core, name, type.scalar), type)
    bits = width(type)
    updates: dict[str, Operation] = {
        "nand": lambda old, value: ~(old & value) & (1 << bits) - 1,
        "uinc_wrap": lambda old, value: 0 if old >= value else old + 1,
        "udec_wrap": lambda old, value: value if old == 0 or old > value else old - 1,
        "usub_cond": lambda old, value: old - value if old >= value else old,
        "usub_sat": lambda old, value: max(old - value, 0),
    }
    if name not in updates:
        raise Unsupported(f"the atomic operation '{name}'")
    return lambda *pair: integers.lift(core, updates[name], pair, bits, bits, is_total=True)


def _update(
    executor: Executor, update: ir.AtomicRMW, result: int, pointer: int, value: int
) -> Step:
    size, encode, decode = executor.codecs[update.type]
    memory, combine = executor.memory, _combining(executor, update.operation, update.type)
    manner = update.align or size, update.volatile, _ordering(update, update.ordering)

    def step(r: Registers) -> None:
        old = r[result] = decode(memory.read(r[pointer], size, *manner))
        memory.write(r[pointer], encode(combine(old, r[value])), *manner, is_update=True)

    return step


def _exchange(
    executor: Executor, exchange: ir.CmpXchg, result: int, pointer: int, expected: int, new: int
) -> Step:
    core, memory, type = executor.core, executor.memory, exchange.expected.type
    size, encode, decode = executor.codecs[type]
    equal = executor.operations.equality(type)
    align, volatile = exchange.align or size, exchange.volatile
    success = _ordering(exchange, exchange.ordering)
    failure = _ordering(exchange, exchange.failure_ordering)

    def step(r: Registers) -> None:
        old = decode(memory.read(r[pointer], size, align, volatile, failure))
        is_equal = equal(old, r[expected])
        if is_equal is POISON:
            raise Undefined("branch", "cmpxchg compares poison")
        succeeds = core.settle(is_equal, 1)
        if succeeds and exchange.weak:
            core.note_choice("weak cmpxchg")
            succeeds = int(core.pick(2) != 1)
        if succeeds:
            address: Pointer = r[pointer]
            core.clocks.atomic_read(core.thread.index, address.address, success or "")
            memory.write(address, encode(r[new]), align, volatile, success, is_update=True)
        r[result] = old, succeeds if is_well_defined(is_equal) else is_equal

    return step
