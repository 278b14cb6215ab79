"""Kernel stubs: recognising one, copying its code to a launch site, and emptying it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from amdgpu._hidden_calls import hooks_of
from amdgpu._linkage import is_the_definition
from amdgpu.hip._runtime import LAUNCHES, POP, callee_name
from attributor.attributes import Program, intrinsic
from attributor.ir import (
    Alloca,
    Argument,
    BinaryOp,
    Block,
    Branch,
    Call,
    Cast,
    ConstantInt,
    ExtractElement,
    ExtractValue,
    Function,
    FunctionType,
    GetElementPtr,
    GlobalVariable,
    InsertElement,
    InsertValue,
    Instruction,
    IntType,
    Invoke,
    Load,
    PointerType,
    Return,
    ShuffleVector,
    Store,
    Value,
    VoidType,
)

_I1, _I64, _POINTER = IntType(1), IntType(64), PointerType(0)
_IN_CALLER_FRAME = ("inalloca", "preallocated", "swifterror")
_HANDLE_READERS = (*LAUNCHES, "__hipRegisterFunction")

AddSlot = Callable[[Alloca], Alloca]


class Stub(NamedTuple):
    """`code` is the body in the order in which it runs, and ends with the launch."""

    function: Function
    code: Sequence[Instruction]


def read_stub(program: Program, function: Function) -> Stub | str:
    """The function as a stub whose code may be copied, or why it is not one."""
    name = function.reference
    if function.is_declaration:
        return f"the stub {name} is defined in another file"
    if not is_the_definition(program, function):
        return f"the linker may pick another body for {name}"
    if not program.may_change(function):
        return f"the stub {name} is optnone"
    code = _straight_code(function)
    if (
        not code
        or hooks_of(function)
        or function.prologue
        or function.function_type.variadic
        or any(argument.has(kind) for argument in function.arguments for kind in _IN_CALLER_FRAME)
        or not all(_copy(each, lambda value: value) for each in code)
        or callee_name(code[-1]) not in LAUNCHES
        or [callee_name(each) for each in code[:-1] if _is_real_call(each)] != [POP]
    ):
        return f"{name} does more than pop the configuration and launch"
    return Stub(function, code)


def _is_real_call(instruction: Instruction) -> bool:
    copies = intrinsic(instruction).startswith(("memcpy.", "memset."))
    return isinstance(instruction, Call) and not copies


def _straight_code(function: Function) -> list[Instruction] | None:
    code: list[Instruction] = []
    block = function.entry
    for _ in function.blocks:
        *members, end = block.instructions
        code += [each for each in members if not intrinsic(each).startswith(("lifetime.", "dbg."))]
        if isinstance(end, Return) and end.value is None:
            return code
        if not isinstance(end, Branch) or end.condition is not None:
            break
        (block,) = end.successors
    return None


def _copy(old: Instruction, new: Callable[[Value], Value]) -> Instruction | None:
    """The instruction with other operands, if it is of a kind that a stub has."""
    operands = list(map(new, old.operands))
    match old:
        case Alloca() if old.count is None or isinstance(old.count, ConstantInt):
            space = old.type.address_space
            return Alloca(old.allocated_type, old.count, align=old.align, address_space=space)
        case GetElementPtr():
            return GetElementPtr(old.source_type, operands[0], operands[1:], flags=old.flags)
        case Load() if old.ordering is None:
            return Load(old.type, operands[0], align=old.align, volatile=old.volatile)
        case Store() if old.ordering is None:
            return Store(operands[0], operands[1], align=old.align, volatile=old.volatile)
        case Cast():
            return Cast(old.opcode, operands[0], old.type, flags=old.flags)
        case BinaryOp():
            return BinaryOp(old.opcode, operands[0], operands[1], flags=old.flags)
        case ExtractValue():
            return ExtractValue(operands[0], old.indices)
        case ExtractElement():
            return ExtractElement(operands[0], operands[1])
        case InsertElement() | ShuffleVector():
            return type(old)(operands[0], operands[1], operands[2])
        case InsertValue():
            return InsertValue(operands[0], operands[1], old.indices)
        case Call() if not old.bundles:
            return _call_like(old, operands[:-1])
    return None


def _call_like(call: Call, arguments: Sequence[Value], *successors: Block) -> Call:
    options = {
        "function_type": call.function_type,
        "attributes": call.attributes,
        "result_attributes": call.result_attributes,
        "argument_attributes": call.argument_attributes,
        "calling_convention": call.calling_convention,
    }
    kind: Callable[..., Call] = Invoke if successors else Call
    return kind(call.callee, arguments, *successors, **options)


@contextmanager
def frame_of(function: Function) -> Iterator[AddSlot]:
    """Put stack slots in the entry block, so that a loop does not allocate them again."""
    entry = function.entry
    # Any of the block's own instructions may be erased meanwhile.
    anchor = entry.insert(Alloca(_I1), entry.instructions[0])
    yield lambda slot: entry.insert(slot, anchor)
    anchor.erase()


def insert_before(at: Instruction, instruction: Instruction) -> Instruction:
    instruction.set_metadata("dbg", at.metadata.get("dbg"))
    return at.block.insert(instruction, at)


def inline_stub(call: Call, stub: Stub, add_slot: AddSlot) -> Call:
    """Replace a call by the code of a stub, and return the copy of the stub's pop."""
    slots: list[Alloca] = []
    copies: dict[Value, Value] = {}

    def new_slot(slot: Alloca) -> Alloca:
        slots.append(add_slot(slot))
        _mark_lifetime("start", slot, call)
        return slot

    for argument, passed in zip(stub.function.arguments, call.arguments, strict=True):
        is_copied = argument.has("byval")
        copies[argument] = _own_copy(call, argument, new_slot) if is_copied else passed
    *preparation, launch = stub.code
    for old in preparation:
        new = _copy(old, lambda value: copies.get(value, value))
        assert new is not None
        copies[old] = new_slot(new) if isinstance(new, Alloca) else insert_before(call, new)

    assert isinstance(launch, Call)
    arguments = [copies.get(value, value) for value in launch.arguments]
    if isinstance(call, Invoke):
        block, rest = call.block, _own_block(call)
        block.set_terminator(_call_like(launch, arguments, rest, call.unwind))
        after = rest.terminator
    else:
        insert_before(call, _call_like(launch, arguments))
        after = call
    for slot in slots:
        _mark_lifetime("end", slot, after)
    call.erase()
    return next(pop for pop in copies.values() if isinstance(pop, Call) and callee_name(pop) == POP)


def _own_block(invoke: Invoke) -> Block:
    """A new block on the normal edge of an invoke."""
    source, target = invoke.block, invoke.normal
    between = invoke.function.add_block(after=source)
    between.insert(Branch(target)).set_metadata("dbg", invoke.metadata.get("dbg"))
    for phi in target.phis:
        phi.add_incoming(phi.operands[phi.incoming_blocks.index(source)], between)
    return between


def _own_copy(call: Call, argument: Argument, new_slot: AddSlot) -> Alloca:
    """The launch may write to its arguments' memory, which for `byval` is not the caller's."""
    module = call.function.module
    type, layout = argument.attributes["byval"], module.data_layout
    align = max(argument.attributes.get("align", 1), layout.abi_align(type))
    slot = new_slot(Alloca(type, align=align))
    signature = FunctionType(VoidType(), [_POINTER, _POINTER, _I64, _I1])
    memcpy = module.declare_function("llvm.memcpy.p0.p0.i64", signature)
    size = ConstantInt(_I64, layout.alloc_size(type) or 0)
    source = call.arguments[argument.index]
    insert_before(call, Call(memcpy, [slot, source, size, ConstantInt(_I1, 0)]))
    return slot


def _mark_lifetime(which: str, slot: Alloca, before: Instruction) -> None:
    """With markers, the launches of one function can share their stack space."""
    module = before.function.module
    operands: list[Value] = [slot]
    if module.dialect.lifetime_has_size:
        operands.insert(0, ConstantInt(_I64, -1))
    signature = FunctionType(VoidType(), [operand.type for operand in operands])
    marker = module.declare_function(f"llvm.lifetime.{which}.p{slot.type.address_space}", signature)
    insert_before(before, Call(marker, operands))


def may_be_called(
    program: Program, stub: Function, pointer_calls: set[FunctionType], virtually_used: set[object]
) -> bool:
    """`pointer_calls` has the types of the module's calls through pointers."""
    holders = []
    for use in stub.uses:
        user = use.user
        if isinstance(user, GlobalVariable) and user.is_constant:
            holders.append(user)
        elif not (callee_name(user) in _HANDLE_READERS or _is_comparison(user)):
            return True
    if not virtually_used.isdisjoint([stub, *holders]):
        return True
    if program.closed_world and stub.function_type not in pointer_calls:
        return False
    if not program.closed_world and not all(each.is_local for each in (stub, *holders)):
        return True
    return any(
        callee_name(use.user) not in _HANDLE_READERS for handle in holders for use in handle.uses
    )


def _is_comparison(value: Value) -> bool:
    return isinstance(value, Instruction) and value.opcode == "icmp"


def empty(stub: Function) -> None:
    """Leave only the symbol, which is the kernel's identity."""
    entry = stub.entry
    entry.truncate(entry.instructions[0])
    stub.erase_blocks(stub.blocks[1:])
    entry.set_terminator(Return())
