"""What the language reference says of single instructions and symbols, with no deduction."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.inputs import all_instructions, use_list
from attributor.attributes.framework.library import has_known_shape
from attributor.attributes.framework.positions import CallArgument
from attributor.engine import Input, Query
from attributor.graphs import closure
from attributor.ir.target.triples import GPUS

_RELAXED = (None, "unordered", "monotonic")
_ORDERABLE = (ir.MemoryAccess, ir.Fence)
TOUCHING_MEMORY = (ir.MemoryAccess, ir.Call, ir.Fence, ir.VAArg, ir.CatchPad, ir.CatchRet)
MEMORY_INTRINSICS = ("memcpy.", "memmove.", "memset.")
_KERNEL_CONVENTIONS = ("amdgpu_kernel", "ptx_kernel", "spir_kernel")
_ALWAYS_JUMPING = ("tailcc", "swifttailcc", "ghccc")  # a call in tail position is sure to be a jump
_PASSED_IN_MEMORY = frozenset(["byval", "inalloca", "preallocated"])


def intrinsic(value: ir.Value) -> str:
    """For a call of an intrinsic, its name after "llvm."; otherwise the empty string.

    A call with the wrong operands for its name counts as a call of unknown code.
    """
    if isinstance(value, ir.Call) and (name := value.operands[-1].name)[:5] == "llvm.":
        if isinstance(value.operands[-1], ir.Function) and has_known_shape(
            name, value.function_type
        ):
            return name[5:]
    return ""


def is_for_gpu(module: ir.Module) -> bool:
    return module.triple.startswith(GPUS)


def is_kernel(function: ir.Function) -> bool:
    """Whether a host launches the function on a GPU."""
    return function.calling_convention in _KERNEL_CONVENTIONS


def is_entry_point(q: Query, function: ir.Function) -> bool:
    """Whether the function is started from outside the program, which never calls it."""
    is_started = function.name == "main" or is_kernel(function)
    return is_started and not ir.direct_calls(use_list(q, function))


def is_launched(q: Query, function: ir.Function) -> bool:
    """Whether the function is a kernel that only a launch starts."""
    return is_kernel(function) and is_entry_point(q, function)


def null_is_valid(function: ir.Function | None, pointer: ir.Type) -> bool:
    """Whether an object may lie at address 0."""
    if isinstance(pointer, ir.PointerType) and pointer.address_space != 0:
        return True
    return function is not None and function.has("null_pointer_is_valid")


def is_no_object(q: Query, pointer: ir.Value, user: ir.Instruction) -> bool:
    """Whether a pointer is a null through which neither `user` nor a callee of it can access."""
    if not isinstance(pointer, ir.ConstantNull) or null_is_valid(user.function, pointer.type):
        return False
    is_handed_on = isinstance(user, ir.Call) and not intrinsic(user)
    return not (is_handed_on and may_access_null(q, q.program.module))


@Input
def may_access_null(q: Query, module: ir.Module) -> bool:
    """Whether some function may use address 0, there or in another address space."""
    if q.program.has_valid_null:
        return True
    # On a GPU, null becomes an invalid address in every space.
    return not q.program.is_for_gpu and any(
        each.opcode == "addrspacecast"
        for function in module.functions
        if function.may_contain("addrspacecast")
        for each in all_instructions(q, function)
    )


def may_be_missing(symbol: ir.GlobalValue) -> bool:
    """Whether a symbol's address may be one at which there is no object."""
    return symbol.linkage == "extern_weak" or "absolute_symbol" in symbol.metadata


def is_copied(position: ir.Argument | CallArgument) -> bool:
    """Whether the callee gets memory in place of the pointer that the caller wrote."""
    if isinstance(position, ir.Argument):
        attributes = position.attributes
    else:
        attributes = position.call.argument_attributes[position.index]
    return attributes is not ir.AttributeSet.EMPTY and not _PASSED_IN_MEMORY.isdisjoint(attributes)


def metadata_integers(node: object) -> list[ir.ConstantInt]:
    """The operands of a metadata node if all are integers. Any other node says nothing."""
    operands = node.operands if isinstance(node, ir.MDNode) else ()
    numbers = [each for each in operands if isinstance(each, ir.ConstantInt)]
    return numbers if len(numbers) == len(operands) else []


def is_volatile(instruction: ir.Instruction) -> bool:
    """Whether it is a volatile access or a volatile memory intrinsic."""
    if isinstance(instruction, ir.MemoryAccess):
        return instruction.volatile
    if not isinstance(instruction, ir.Call):
        return False
    name = intrinsic(instruction)
    if name and name.startswith(("memcpy", "memmove", "memset")):
        flag = instruction.arguments[-1]
        return "atomic" not in name and not (isinstance(flag, ir.ConstantInt) and flag.is_zero)
    return False


def is_ordered(instruction: ir.Instruction) -> bool:
    """Whether it is a fence or an atomic access that orders other accesses."""
    if not isinstance(instruction, _ORDERABLE):
        return False
    return instruction.ordering not in _RELAXED or (
        isinstance(instruction, ir.CmpXchg) and instruction.failure_ordering not in _RELAXED
    )


def synchronizes(instruction: ir.Instruction) -> bool:
    """Whether an instruction itself, callees aside, can communicate with another thread."""
    if isinstance(instruction, _ORDERABLE) and instruction.ordering is not None:
        if is_ordered(instruction) and instruction.syncscope != "singlethread":
            return True
    return is_volatile(instruction)


def may_trap(instruction: ir.Instruction) -> bool:
    """Whether it is a volatile write, after which execution need not go on."""
    return not isinstance(instruction, ir.Load) and is_volatile(instruction)


def is_tail_result(value: ir.Value) -> bool:
    """Whether a value is a call, or its cast, that a `ret` must follow and return as it is."""
    call = value.value if isinstance(value, ir.Cast) else value
    if not isinstance(call, ir.Call):
        return False
    if call.tail == "tail" and call.calling_convention in _ALWAYS_JUMPING:
        after = call.next.next if isinstance(call.next, ir.Cast) else call.next
        return isinstance(after, ir.Return)
    return call.tail == "musttail" or intrinsic(call).startswith("experimental.deoptimize")


def accessed_type(access: ir.MemoryAccess) -> ir.Type:
    """The type of the memory that a load, a store or an atomic update touches."""
    if isinstance(access, ir.Load):
        return access.type
    return access.value.type if isinstance(access, ir.Store) else access.operands[1].type


def access_of(instruction: ir.MemoryAccess) -> int:
    if isinstance(instruction, ir.Load):
        return ir.READ
    return ir.WRITE if isinstance(instruction, ir.Store) else ir.READ | ir.WRITE


def parts_of(constant: ir.Value) -> list[ir.Value]:
    """A constant and all that it is made of. A symbol is not made of its initializer."""
    if isinstance(constant, ir.GlobalValue) or not constant.operands:
        return [constant]
    return closure(
        [constant], lambda part: () if isinstance(part, ir.GlobalValue) else part.operands
    )
