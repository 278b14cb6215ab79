"""Kernel stubs: recognising one, copying its code to a launch site, and emptying it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from amdgpu.hip.runtime import LAUNCHES, POP, callee_name, calls_of, is_named_as_stub
from attributor import ir
from attributor.attributes import Program, has_hidden_code, intrinsic

_I1, _I64, _POINTER = ir.IntType(1), ir.IntType(64), ir.PointerType(0)
_IN_CALLER_FRAME = ("inalloca", "preallocated", "swifterror")
_CALL_OPTIONS = (
    "function_type", "calling_convention", "attributes", "result_attributes", "argument_attributes",
)  # fmt: skip
_ARITHMETIC = (
    ir.GetElementPtr, ir.Cast, ir.BinaryOp, ir.ExtractValue, ir.InsertValue, ir.ExtractElement,
    ir.InsertElement, ir.ShuffleVector,
)  # fmt: skip

AddSlot = Callable[[ir.Alloca], ir.Alloca]


class Stub(NamedTuple):
    """`code` is the body in the order in which it runs, and ends with the launch."""

    function: ir.Function
    code: Sequence[ir.Instruction]


def read_stub(program: Program, function: ir.Function) -> Stub | str:
    """The function as a stub whose code may be copied, or why it is not one."""
    name = function.reference
    if function.is_declaration:
        return f"the stub {name} is defined in another file"
    if not program.is_final_or_odr(function):
        return f"the linker may pick another body for {name}"
    if not program.may_change(function):
        return f"the stub {name} is optnone"
    code = _straight_code(function)
    if (
        not code
        or has_hidden_code(function)
        or function.function_type.variadic
        or any(argument.has(kind) for argument in function.arguments for kind in _IN_CALLER_FRAME)
        or not all(map(_can_be_copied, code))
        or callee_name(code[-1]) not in LAUNCHES
        or [callee_name(each) for each in code[:-1] if _is_real_call(each)] != [POP]
    ):
        return f"{name} does more than pop the configuration and launch"
    return Stub(function, code)


def _is_real_call(instruction: ir.Instruction) -> bool:
    copies = intrinsic(instruction).startswith(("memcpy.", "memset."))
    return isinstance(instruction, ir.Call) and not copies


def _straight_code(function: ir.Function) -> list[ir.Instruction] | None:
    code: list[ir.Instruction] = []
    block = function.entry
    for _ in function.blocks:
        *members, end = block.instructions
        code += [each for each in members if not intrinsic(each).startswith(("lifetime.", "dbg."))]
        if isinstance(end, ir.Return) and end.value is None:
            return code
        if not isinstance(end, ir.Branch) or end.condition is not None:
            break
        (block,) = end.successors
    return None


def _can_be_copied(instruction: ir.Instruction) -> bool:
    """Whether it is of a kind that a stub has."""
    match instruction:
        case ir.Alloca():
            return isinstance(instruction.count, ir.ConstantInt | None)
        case ir.Load() | ir.Store():
            return instruction.ordering is None
        case ir.Call():
            return not instruction.bundles
    return isinstance(instruction, _ARITHMETIC)


@contextmanager
def frame_of(function: ir.Function) -> Iterator[AddSlot]:
    """Put stack slots in the entry block, so that a loop does not allocate them again."""
    entry = function.entry
    # Any of the block's own instructions may be erased meanwhile.
    anchor = entry.insert(ir.Alloca(_I1), entry.instructions[0])
    yield lambda slot: entry.insert(slot, anchor)
    anchor.erase()


def insert_before(at: ir.Instruction, instruction: ir.Instruction) -> ir.Instruction:
    instruction.set_metadata("dbg", at.metadata.get("dbg"))
    return at.block.insert(instruction, at)


def inline_stub(call: ir.Call, stub: Stub, add_slot: AddSlot) -> ir.Call:
    """Replace a call by the code of a stub, and return the copy of the stub's pop."""
    slots: list[ir.Alloca] = []
    copies: dict[ir.Value, ir.Value] = {}

    def new_slot(slot: ir.Alloca) -> ir.Alloca:
        slots.append(add_slot(slot))
        _mark_lifetime("start", slot, call)
        return slot

    for argument, passed in zip(stub.function.arguments, call.arguments, strict=True):
        is_copied = argument.has("byval")
        copies[argument] = _own_copy(call, argument, new_slot) if is_copied else passed
    for old in stub.code:
        new = old.with_operands(copies.get(value, value) for value in old.operands)
        if isinstance(new, ir.Call):
            new.tail = None  # it may now be given a slot of its caller
        copies[old] = new_slot(new) if isinstance(new, ir.Alloca) else insert_before(call, new)
    launch = copies[stub.code[-1]]
    after: ir.Instruction = call
    if isinstance(call, ir.Invoke) and isinstance(launch, ir.Call):
        after = _invoke_instead(call, launch)
    for slot in slots:
        _mark_lifetime("end", slot, after)
    call.erase()
    return next(
        pop for pop in copies.values() if isinstance(pop, ir.Call) and callee_name(pop) == POP
    )


def _invoke_instead(invoke: ir.Invoke, launch: ir.Call) -> ir.Instruction:
    """Let the launch before an invoke take its place. Gives a new branch on the normal edge."""
    source, target = invoke.block, invoke.normal
    between = invoke.function.add_block(after=source)
    between.insert(ir.Branch(target)).set_metadata("dbg", invoke.metadata.get("dbg"))
    for phi in target.phis:
        phi.add_incoming(phi.operands[phi.incoming_blocks.index(source)], between)
    options = {name: getattr(launch, name) for name in _CALL_OPTIONS}
    new = ir.Invoke(launch.callee, launch.arguments, between, invoke.unwind, **options)
    source.set_terminator(new)
    launch.erase()
    return between.terminator


def _own_copy(call: ir.Call, argument: ir.Argument, new_slot: AddSlot) -> ir.Alloca:
    """The launch may write to its arguments' memory, which for `byval` is not the caller's."""
    module = call.function.module
    type, layout = argument.attributes["byval"], module.data_layout
    align = max(argument.attributes.get("align", 1), layout.abi_align(type))
    slot = new_slot(ir.Alloca(type, align=align))
    signature = ir.FunctionType(ir.VoidType(), [_POINTER, _POINTER, _I64, _I1])
    memcpy = module.declare_function("llvm.memcpy.p0.p0.i64", signature)
    size = ir.ConstantInt(_I64, layout.alloc_size(type) or 0)
    source = call.arguments[argument.index]
    insert_before(call, ir.Call(memcpy, [slot, source, size, ir.ConstantInt(_I1, 0)]))
    return slot


def _mark_lifetime(which: str, slot: ir.Alloca, before: ir.Instruction) -> None:
    """With markers, the launches of one function can share their stack space."""
    module = before.function.module
    operands: list[ir.Value] = [slot]
    if module.dialect.lifetime_has_size:
        operands.insert(0, ir.ConstantInt(_I64, -1))
    signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    marker = module.declare_function(f"llvm.lifetime.{which}.p{slot.type.address_space}", signature)
    insert_before(before, ir.Call(marker, operands))


def uncalled_stubs(program: Program, virtually_used: set[object]) -> list[ir.Function]:
    """The stubs that nothing can call any more."""
    launchers = dict.fromkeys(call.function for call in calls_of(program.module, LAUNCHES))
    stubs = [
        f for f in launchers if is_named_as_stub(f) and isinstance(read_stub(program, f), Stub)
    ]
    bodies = program.definitions if stubs and program.closed_world else ()
    calls = (each for f in bodies for each in f.instructions() if isinstance(each, ir.Call))
    pointer_calls = {c.function_type for c in calls if not isinstance(c.callee, ir.Function)}

    def may_be_called(stub: ir.Function) -> bool:
        users = [use.user for use in stub.uses]
        handles = [v for v in users if isinstance(v, ir.GlobalVariable) and v.is_constant]
        others = (each for each in users if each not in handles and not isinstance(each, ir.ICmp))
        if not _only_name_a_kernel(others) or not virtually_used.isdisjoint([stub, *handles]):
            return True
        if program.closed_world and stub.function_type not in pointer_calls:
            return False
        is_private = program.closed_world or all(each.is_local for each in (stub, *handles))
        return not is_private or not _only_name_a_kernel(u.user for h in handles for u in h.uses)

    return [stub for stub in stubs if not may_be_called(stub)]


def _only_name_a_kernel(users: Iterable[ir.Value]) -> bool:
    return all(callee_name(each) in (*LAUNCHES, "__hipRegisterFunction") for each in users)


def empty(stub: ir.Function) -> None:
    """Leave only the symbol, which is the kernel's identity."""
    entry = stub.entry
    entry.truncate(entry.instructions[0])
    stub.erase_blocks(stub.blocks[1:])
    entry.set_terminator(ir.Return())
