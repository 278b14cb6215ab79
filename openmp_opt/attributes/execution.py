"""How a team runs an instruction that was written for one thread, if it can at all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    CallArgument,
    accessed_type,
    captures,
    constants,
    doubt,
    intrinsic,
    loaded_values,
    memory,
    noundef,
    objects_of,
    pointer_info,
    readonly,
    stripped,
    willreturn,
)
from attributor.engine import Query
from openmp_opt.attributes import memory_spaces as spaces
from openmp_opt.attributes.memory_spaces import EITHER, PRIVATE, SHARED, Context, space_of
from openmp_opt.attributes.parallel_regions import (
    functions_in,
    is_convergent,
    is_leaf,
    may_be_serialised,
)
from openmp_opt.attributes.spmd_amenable import is_amenable, spmd_amenable
from openmp_opt.runtime.descriptors import fixed_data, is_of_intrinsic_type
from openmp_opt.runtime.functions import ARGUMENTS, OUTLINED, Role, role_of


class Execution(Enum):
    REDUNDANT = auto()  # every thread runs it, and it touches nothing that they share
    READS = auto()  # every thread runs it, and must see what thread 0 wrote before
    GUARDED = auto()  # thread 0 runs it and broadcasts the result
    AWAITED = auto()  # the same, and the others wait for it, since it may not return
    COLLECTIVE = auto()  # every thread runs it, and thread 0 broadcasts the result
    BARRIER = auto()  # it starts and ends with a barrier of its own
    CONDITIONAL = auto()  # a region that only thread 0 may open if its `if` clause is false

    @property
    def is_guarded(self) -> bool:
        """Whether only thread 0 runs the instruction."""
        return self in (Execution.GUARDED, Execution.AWAITED)

    @property
    def needs_guard(self) -> bool:
        """Whether thread 0 may have to run the instruction alone, or broadcast its result."""
        return self.is_guarded or self in (Execution.COLLECTIVE, Execution.CONDITIONAL)


class Step(NamedTuple):
    """An instruction, how the team runs it, and the functions that every thread then enters."""

    instruction: ir.Instruction
    execution: Execution
    callees: Sequence[Context] = ()


_STATIC_SCHEDULES = (33, 34, 91, 92)
_BOOKKEEPING = (
    "dbg.", "assume", "stacksave", "stackrestore", "experimental.noalias.", "launder.",
    "is.constant", "prefetch", "sideeffect",
)  # fmt: skip
_THREAD_SETTINGS = (
    "set.rounding", "set.fpenv", "set.fpmode", "reset.fpenv", "reset.fpmode", "write_register",
    "amdgcn.s.setreg",
)  # fmt: skip
_TARGET_PREFIXES = ("nvvm.", "amdgcn.", "r600.", "spv.", "frameaddress", "returnaddress", "read_")
_SAME_IN_A_BLOCK = (
    "nvvm.read.ptx.sreg.ctaid.", "nvvm.read.ptx.sreg.nctaid.", "nvvm.read.ptx.sreg.ntid.",
    "nvvm.read.ptx.sreg.warpsize", "amdgcn.workgroup.id.", "amdgcn.dispatch.ptr",
    "amdgcn.implicitarg.ptr", "amdgcn.wavefrontsize",
)  # fmt: skip
_UNKNOWN_CALL = (
    "it calls code that may use OpenMP in ways that cannot be seen; define the callee here, or"
    " declare it under `#pragma omp assumes no_openmp` or `ext_spmd_amenable`"
)


def step_of(q: Query, instruction: ir.Instruction, context: Context) -> Step:
    """How every thread gets past an instruction. Gives up, with advice, if there is no way."""
    q.at = instruction
    if isinstance(call := instruction, ir.Call):
        role = role_of(call)
        is_entered = role is Role.TEAM_LOOP or not (role or is_amenable(q, call))
        if is_entered and (callees := spaces.callee_contexts(q, call, context)) is not None:
            own = Execution.READS if copies_shared_memory(call) else Execution.REDUNDANT
            return Step(call, own, callees)
    found = _by_kind(q, instruction, context)
    if found.needs_guard:
        if instruction.is_terminator or getattr(instruction, "tail", None) == "musttail":
            q.give_up("it needs a guard, and cannot be moved into one")
        if instruction.uses and q.program.data_layout.alloc_size(instruction.type) is None:
            q.give_up("its result cannot be told to the other threads")
        if instruction.uses and space_of(q, instruction, context) & PRIVATE:
            q.give_up("its result may be an address in the frame of thread 0")
    return Step(instruction, found)


def _by_kind(q: Query, instruction: ir.Instruction, context: Context) -> Execution:
    match instruction:
        case ir.Call():
            return _of_call(q, instruction, context)
        case ir.MemoryAccess():
            return _of_access(q, instruction, context)
        case ir.Fence():
            return Execution.GUARDED
        case ir.VAArg():
            return Execution.READS
        case ir.Freeze():
            return _of_freeze(q, instruction.value)
        case ir.Cast() if _address_in(q, instruction, context) & PRIVATE:
            if not all(_is_private_difference(q, use.user, context) for use in instruction.uses):
                q.give_up("the address of a local variable would differ between threads")
    return Execution.REDUNDANT


def _of_freeze(q: Query, frozen: ir.Value) -> Execution:
    """Each thread would make its own choice for an undefined value."""
    if q.get(noundef, frozen):
        return Execution.REDUNDANT
    if frozen.type.holds_pointer:  # a broadcast would capture it
        q.give_up("each thread may choose another value for a pointer that may be undefined")
    return Execution.GUARDED


def _address_in(q: Query, number: ir.Value, context: Context) -> int:
    """The space of the pointer that a number is cast from, or 0."""
    is_address = isinstance(number, ir.Cast) and number.opcode in ("ptrtoint", "ptrtoaddr")
    return space_of(q, number.operands[0], context) if is_address else 0


def _is_private_difference(q: Query, value: ir.Value, context: Context) -> bool:
    """The distance between two private addresses is the same in every thread."""
    is_difference = isinstance(value, ir.BinaryOp) and value.opcode == "sub"
    return is_difference and all(_address_in(q, v, context) == PRIVATE for v in value.operands)


def _writes_own_memory(q: Query, pointer: ir.Value, context: Context) -> bool:
    """Whether a write through a pointer is to private memory. Gives up if it may be to either."""
    if (space := space_of(q, pointer, context)) == EITHER:
        q.give_up(
            "it may write a local variable, which each thread must do, or shared memory, which"
            " only one may; use a separate pointer for each"
        )
    return space == PRIVATE


def _of_access(q: Query, access: ir.MemoryAccess, context: Context) -> Execution:
    space = space_of(q, access.pointer, context)
    if space & PRIVATE and access.uses and _may_be_an_address(q, access, context):
        q.give_up("it may read the address of a local variable as a number")
    if isinstance(access, ir.Load) and not access.volatile and access.ordering is None:
        may_change = space & SHARED and not _is_constant(q, access.pointer)
        return Execution.READS if may_change else Execution.REDUNDANT
    if _writes_own_memory(q, access.pointer, context):
        return Execution.REDUNDANT
    if spaces.writes_private(q, access, context):
        q.give_up("it puts the address of a local variable in shared memory")
    may_trap = isinstance(access, ir.Store) and access.volatile
    return Execution.AWAITED if may_trap else Execution.GUARDED


def _may_be_an_address(q: Query, access: ir.MemoryAccess, context: Context) -> bool:
    """Whether what an access reads may have bytes of a private pointer outside its own pointers."""
    layout = q.program.data_layout
    numbers = list(_number_spans(layout, accessed_type(access)))
    if not numbers or (isinstance(access, ir.Load) and q.get(loaded_values, access) is not None):
        return False
    address = stripped(layout, access.pointer)
    if not isinstance(address.base, ir.Alloca) or address.constant is None:
        return spaces.may_hold_private(q, access.pointer, context)
    info = q.get(pointer_info, address.base)
    for offset, size in numbers:
        writes = info.overlapping(ir.WRITE, address.constant + offset, size)
        writers = (each.span.instruction for each in writes or () if each.span)
        if writes is None or any(spaces.writes_private(q, each) for each in writers):
            return True
    return False


def _number_spans(layout: ir.DataLayout, type: ir.Type, at: int = 0) -> Iterator[tuple[int, int]]:
    """The offsets and sizes of the parts of a type that are not pointers."""
    if isinstance(type, ir.StructType) and type.holds_pointer:
        for index, field in enumerate(type.fields):
            yield from _number_spans(layout, field, at + layout.field_offset(type, index))
    elif isinstance(type, ir.ArrayType) and type.holds_pointer:
        if any(_number_spans(layout, type.element)):
            yield at, layout.store_size(type) or 0
    elif not isinstance(type.scalar, ir.PointerType):
        yield at, layout.store_size(type) or 0


def _is_constant(q: Query, pointer: ir.Value) -> bool:
    if spaces.address_space(pointer) == spaces.CONSTANT_SPACE:
        return True
    objects = objects_of(q, pointer)
    return objects is not None and all(getattr(each, "is_constant", False) for each in objects)


def _of_call(q: Query, call: ir.Call, context: Context) -> Execution:
    role = role_of(call)
    if role is not None and role is not Role.TEAM_LOOP:
        return _of_runtime_call(q, call, role, context)
    if intrinsic(call) and is_leaf(q, call):
        return _of_intrinsic(q, call, context)
    if role is None and is_amenable(q, call):
        return Execution.READS
    if not is_leaf(q, call) or is_convergent(q, call):
        is_named = isinstance(call.callee, ir.Function) and role is None
        q.give_up(_UNKNOWN_CALL, because=(spmd_amenable, call.callee) if is_named else None)
    return _guarded_call(q, call, context)


def _guarded_call(q: Query, call: ir.Call, context: Context) -> Execution:
    """Thread 0 may read its own copy of a local variable, but the other copies must stay alike."""
    is_known = role_of(call) in (Role.ONCE, Role.ALLOCATE, Role.FREE)  # these only read it
    for index, operand in enumerate(call.arguments):
        passed, is_pointer = CallArgument(call, index), isinstance(operand.type, ir.PointerType)
        if is_pointer and call.uses and call.type.holds_pointer:
            if q.get(captures, passed) not in (ir.Captures.NONE, ir.Captures.ALL):
                q.give_up("telling its result to the other threads would capture its argument")
        if not is_known and space_of(q, operand, context) & PRIVATE:
            is_read = is_pointer and q.get(readonly, passed)
            is_lent = is_read and q.get(captures, passed) == ir.Captures.NONE
            if not is_lent or spaces.may_hold_private(q, operand, context):
                q.give_up(
                    "one thread must make the call, which may change or keep a local variable"
                )
    returns = call.callee.name != "__assert_fail" if role_of(call) else q.get(willreturn, call)
    return Execution.GUARDED if returns else Execution.AWAITED


def _of_intrinsic(q: Query, call: ir.Call, context: Context) -> Execution:
    name = intrinsic(call)
    if name.startswith(_BOOKKEEPING + _SAME_IN_A_BLOCK):
        return Execution.REDUNDANT
    if name.startswith(("lifetime.", "invariant.")):  # these speak of the contents of an object
        if not spaces.spaces_of(q, call.arguments[-1:], context) & SHARED:
            return Execution.REDUNDANT
        if name.startswith("invariant."):
            return Execution.READS
        _writes_own_memory(q, call.arguments[-1], context)
        return Execution.GUARDED
    if name.startswith(_THREAD_SETTINGS):
        q.give_up("it changes a setting of its thread, which the regions must not see")
    if name in ("trap", "debugtrap", "ubsantrap"):
        return Execution.READS
    if is_convergent(q, call):
        q.give_up("it acts across threads, and would see other ones")
    if name.startswith(("memcpy.", "memmove.", "memset.")):
        return _of_memory_intrinsic(q, call, context)
    if not name.startswith(_TARGET_PREFIXES) and not q.get(memory, call).access():
        return Execution.REDUNDANT
    return _guarded_call(q, call, context)


def _of_memory_intrinsic(q: Query, call: ir.Call, context: Context) -> Execution:
    target, source, *_, is_volatile = call.arguments
    if not _writes_own_memory(q, target, context):
        if spaces.leads_to_private(q, source, context):
            q.give_up("it may copy the address of a local variable to shared memory")
        return Execution.GUARDED
    if not space_of(q, source, context) & SHARED:
        return Execution.REDUNDANT
    if not (isinstance(is_volatile, ir.ConstantInt) and is_volatile.is_zero):
        q.give_up("every thread would make its volatile reads")
    return Execution.READS


def copies_shared_memory(call: ir.Call) -> bool:
    """Whether a call may read it for a `byval` operand, whatever its callee does."""
    return any("byval" in each for each in call.argument_attributes)


def _of_runtime_call(q: Query, call: ir.Call, role: Role, context: Context) -> Execution:
    match role:
        case Role.UNIFORM | Role.DEINIT:
            return Execution.REDUNDANT
        case Role.BARRIER:
            return Execution.BARRIER
        case Role.ONCE | Role.ALLOCATE | Role.FREE:
            return _guarded_call(q, call, context)
        case Role.ASSIGNMENT:
            return _of_assignment(q, call, context)
        case Role.PARALLEL:
            _check_region(q, call, context)
            return Execution.CONDITIONAL if may_be_serialised(q, call) else Execution.BARRIER
        case Role.STATIC_SCHEDULE:
            if not all(each in _STATIC_SCHEDULES for each in _integers(q, call.operands[2])):
                q.give_up("its loop schedule is not a static one")
            if spaces.spaces_of(q, call.operands[3:7], context) & SHARED:
                q.give_up("it keeps its loop bounds in shared memory")
            return Execution.REDUNDANT
        case Role.TEAMS_REDUCTION:
            for operand in call.arguments:
                if space_of(q, operand, context) & PRIVATE and _stored_in(q, operand):
                    q.give_up("only thread 0's copy of the variable would be reduced")
            return Execution.COLLECTIVE
    q.give_up("this runtime function expects one thread; move the construct into a region")


def _of_assignment(q: Query, call: ir.Call, context: Context) -> Execution:
    """It writes the data of a descriptor, and the descriptor too if it reallocates them."""
    target, source = call.operands[:2]
    if not (is_of_intrinsic_type(target) or is_of_intrinsic_type(source)):
        q.give_up("it assigns a derived type, whose components may lead to local variables")
    if _writes_own_memory(q, target, context):
        if (data := fixed_data(target)) is None:
            q.give_up("it assigns to an array that is allocatable, or may be a local variable")
        if _writes_own_memory(q, data, context):
            return Execution.READS
    return Execution.GUARDED


def _integers(q: Query, value: ir.Value) -> list[int | None]:
    """The numbers that a value can be. None stands for any."""
    found = constants(q, value)
    return [None] if found is None else [getattr(each, "value", None) for each in found]


def _stored_in(
    q: Query, array: ir.Value, context: Context | None = None
) -> list[tuple[int | None, ir.Value]]:
    """The private pointers that a function puts in an array of its own, each with its offset."""
    slot = stripped(q.program.data_layout, array).base
    is_own = isinstance(slot, ir.Alloca)
    if isinstance(slot, ir.Argument) and slot.has("byval"):
        is_own = not spaces.may_be_given_private(q, slot)
    writes = q.get(pointer_info, slot).accesses(ir.WRITE) if is_own else None
    if writes is None:
        q.give_up("it is not known which variables it is given")
    found: list[tuple[int | None, ir.Value]] = []
    for site, _, span in writes:
        if role_of(site) is None and spaces.writes_private(q, site, context):
            if not isinstance(site, ir.Store):
                q.give_up("it is not known which variables it is given")
            found.append((span.offset if span else None, site.value))
    return found


def _check_region(q: Query, call: ir.Call, context: Context) -> None:
    """Give up unless every thread can make a parallel call, each with its own local variables."""
    bodies = functions_in(q, call.operands[OUTLINED])
    if bodies is None:
        q.give_up("the body of the region is not known")
    array, width = call.operands[ARGUMENTS], q.program.data_layout.pointer_bits() // 8
    lent = _stored_in(q, array, context) if space_of(q, array, context) & PRIVATE else ()
    for offset, value in lent:
        index = -1 if offset is None else 2 + offset // width
        for each in bodies:
            is_known = not doubt(q, each) and 0 <= index < len(each.arguments)
            if not is_known or not _only_reads(q, each.arguments[index]) or _stored_in(q, value):
                q.give_up("the region may write a local variable, of which each thread has a copy")


def _only_reads(q: Query, argument: ir.Argument) -> bool:
    return isinstance(argument.type, ir.PointerType) and q.get(readonly, argument)
