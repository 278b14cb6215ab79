"""What it takes for every thread to run an instruction that was written for one."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from attributor.attributes import (
    CallArgument,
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
    stated,
    stripped,
    willreturn,
)
from attributor.engine import Query
from attributor.ir import (
    WRITE,
    Alloca,
    Argument,
    ArrayType,
    Call,
    Captures,
    Cast,
    ConstantInt,
    DataLayout,
    Fence,
    Function,
    GlobalVariable,
    InlineAsm,
    Instruction,
    Load,
    MemoryAccess,
    PointerType,
    Store,
    StructType,
    Type,
    Value,
)
from openmp_opt._assumed import is_amenable, spmd_amenable
from openmp_opt._regions import functions_in, is_leaf
from openmp_opt._runtime import ARGUMENTS, IF, MAY_NOT_RETURN, OUTLINED, Role, role_of
from openmp_opt._spaces import (
    EITHER,
    PRIVATE,
    SHARED,
    Context,
    fitting_callees,
    is_given_private,
    may_hold_private,
    space_of,
    writes_private,
)


class Verdict(Enum):
    FREE = auto()  # every thread runs it, and it touches nothing that they share
    READS = auto()  # every thread runs it, and must see what thread 0 wrote before
    GUARDED = auto()  # thread 0 runs it and tells the others the result
    AWAITED = auto()  # the same, and the others wait for it, since it may not return
    COLLECTIVE = auto()  # every thread runs it, and thread 0 tells the others the result
    MEETS = auto()  # it starts and ends with a barrier of its own
    CALLS = auto()  # it runs functions that have verdicts of their own

    @property
    def is_guarded(self) -> bool:
        """Whether only thread 0 runs the instruction."""
        return self in (Verdict.GUARDED, Verdict.AWAITED)

    @property
    def needs_guard(self) -> bool:
        """Whether thread 0 must run the instruction alone, or tell its result alone."""
        return self.is_guarded or self is Verdict.COLLECTIVE


_MAY_MATTER = (Call, MemoryAccess, Fence)
_OPCODES_THAT_MATTER = ("ptrtoint", "ptrtoaddr", "va_arg", "freeze")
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
UNKNOWN_CALL = (
    "it calls code that may use OpenMP in ways that cannot be seen; define the callee here, or"
    " declare it under `#pragma omp assumes no_openmp` or `ext_spmd_amenable`"
)


def is_always_free(instruction: Instruction) -> bool:
    """Whether the kind of an instruction alone settles its verdict."""
    return not (isinstance(instruction, _MAY_MATTER) or instruction.opcode in _OPCODES_THAT_MATTER)


def verdict(q: Query, instruction: Instruction, context: Context) -> Verdict:
    """Gives up, with advice, if there is no way."""
    q.at = instruction
    found = _verdict(q, instruction, context)
    if found.needs_guard:
        if instruction.is_terminator or getattr(instruction, "tail", None) == "musttail":
            q.give_up("it needs a guard, and cannot be moved into one")
        if instruction.uses and q.program.data_layout.alloc_size(instruction.type) is None:
            q.give_up("its result cannot be told to the other threads")
        if instruction.uses and space_of(q, instruction, context) & PRIVATE:
            q.give_up("its result may be an address in the frame of thread 0")
    return found


def _verdict(q: Query, instruction: Instruction, context: Context) -> Verdict:
    if isinstance(instruction, Call):
        return _of_call(q, instruction, context)
    if isinstance(instruction, MemoryAccess):
        return _of_access(q, instruction, context)
    if isinstance(instruction, Fence):
        return Verdict.GUARDED
    if instruction.opcode == "freeze":
        return _of_freeze(q, instruction.operands[0])
    if _is_private_address(q, instruction, context):
        if not all(_is_private_difference(q, use.user, context) for use in instruction.uses):
            q.give_up("the address of a local variable would differ between threads")
    return Verdict.READS if instruction.opcode == "va_arg" else Verdict.FREE


def _of_freeze(q: Query, frozen: Value) -> Verdict:
    """Each thread would make its own choice for an undefined value."""
    if q.get(noundef, frozen):
        return Verdict.FREE
    if frozen.type.holds_pointer:  # telling it to the others would capture it
        q.give_up("each thread may choose another value for a pointer that may be undefined")
    return Verdict.GUARDED


def _is_private_address(q: Query, value: Value, context: Context) -> bool:
    is_address = isinstance(value, Cast) and value.opcode in ("ptrtoint", "ptrtoaddr")
    return is_address and bool(space_of(q, value.operands[0], context) & PRIVATE)


def _is_private_difference(q: Query, value: Value, context: Context) -> bool:
    """The distance between two private addresses is the same in every thread."""
    return getattr(value, "opcode", "") == "sub" and all(
        _is_private_address(q, each, context) and space_of(q, each.operands[0], context) == PRIVATE
        for each in value.operands
    )


def _target(q: Query, pointer: Value, context: Context) -> int:
    space = space_of(q, pointer, context)
    if space == EITHER:
        q.give_up(
            "it may write a local variable, which each thread must do, or shared memory, which"
            " only one may; use a separate pointer for each"
        )
    return space


def _of_access(q: Query, access: MemoryAccess, context: Context) -> Verdict:
    space = space_of(q, access.pointer, context)
    if space & PRIVATE and access.uses and _may_be_an_address(q, access, context):
        q.give_up("it may read the address of a local variable as a number")
    if isinstance(access, Load) and not access.volatile and access.ordering is None:
        return (
            Verdict.READS
            if space & SHARED and not _is_constant(q, access.pointer)
            else Verdict.FREE
        )
    if _target(q, access.pointer, context) == PRIVATE:
        return Verdict.FREE
    stored = access.operands[:1] if isinstance(access, Store) else access.operands[1:]
    if any(space_of(q, each, context) & PRIVATE for each in stored):
        q.give_up("it puts the address of a local variable in shared memory")
    return Verdict.AWAITED if isinstance(access, Store) and access.volatile else Verdict.GUARDED


def _may_be_an_address(q: Query, access: MemoryAccess, context: Context) -> bool:
    """Whether what an access reads may have bytes of a private pointer outside its own pointers."""
    layout = q.program.data_layout
    type = access.type if isinstance(access, Load) else access.operands[-1].type
    numbers = list(_number_spans(layout, type))
    if not numbers or (isinstance(access, Load) and q.get(loaded_values, access) is not None):
        return False
    address = stripped(layout, access.pointer)
    if not isinstance(address.base, Alloca) or address.constant is None:
        return may_hold_private(q, access.pointer, context)
    info = q.get(pointer_info, address.base)
    for offset, size in numbers:
        writes = info.overlapping(WRITE, address.constant + offset, size)
        if writes is None or any(writes_private(q, w.span.instruction) for w in writes if w.span):
            return True
    return False


def _number_spans(layout: DataLayout, type: Type, offset: int = 0) -> Iterator[tuple[int, int]]:
    """The offsets and sizes of the parts of a type that are not pointers."""
    if isinstance(type, StructType) and type.holds_pointer:
        for index, field in enumerate(type.fields):
            yield from _number_spans(layout, field, offset + layout.field_offset(type, index))
    elif isinstance(type, ArrayType) and type.holds_pointer:
        if any(_number_spans(layout, type.element)):
            yield offset, layout.store_size(type) or 0
    elif not isinstance(type.scalar, PointerType):
        yield offset, layout.store_size(type) or 0


def _is_constant(q: Query, pointer: Value) -> bool:
    objects = objects_of(q, pointer)
    return getattr(pointer.type, "address_space", 0) == 4 or (
        objects is not None
        and all(isinstance(each, GlobalVariable) and each.is_constant for each in objects)
    )


def _of_call(q: Query, call: Call, context: Context) -> Verdict:
    role = role_of(call)
    if role is not None and role is not Role.TEAM_LOOP:
        return _of_runtime_call(q, call, role, context)
    if intrinsic(call) and is_leaf(q, call):
        return _of_intrinsic(q, call, context)
    if role is None and is_amenable(q, call):
        return Verdict.READS
    if fitting_callees(q, call) is not None:
        return Verdict.CALLS
    if not is_leaf(q, call) or is_convergent(q, call):
        is_named = isinstance(call.callee, Function) and role is None
        q.give_up(UNKNOWN_CALL, because=(spmd_amenable, call.callee) if is_named else None)
    return _guarded_call(q, call, context)


def _guarded_call(q: Query, call: Call, context: Context, *, only_reads: bool = False) -> Verdict:
    """Thread 0 may read its own copy of a local variable, but the other copies must stay alike."""
    for index, operand in enumerate(call.arguments):
        passed = CallArgument(call, index)
        if call.uses and call.type.holds_pointer and isinstance(operand.type, PointerType):
            if q.get(captures, passed) not in (Captures.NONE, Captures.ALL):
                q.give_up("telling its result to the other threads would capture its argument")
        if not space_of(q, operand, context) & PRIVATE:
            continue
        if only_reads or (
            isinstance(operand.type, PointerType)
            and q.get(readonly, passed)
            and q.get(captures, passed) == Captures.NONE
            and not may_hold_private(q, operand, context)
        ):
            continue
        q.give_up("one thread must make the call, which may change or keep a local variable")
    if role_of(call) is None:
        returns = q.get(willreturn, call)
    else:
        returns = call.callee.name not in MAY_NOT_RETURN
    return Verdict.GUARDED if returns else Verdict.AWAITED


def _of_intrinsic(q: Query, call: Call, context: Context) -> Verdict:
    name = intrinsic(call)
    if name.startswith(_BOOKKEEPING + _SAME_IN_A_BLOCK):
        return Verdict.FREE
    if name.startswith(("lifetime.", "invariant.")):  # these speak of the contents of an object
        if not any(space_of(q, each, context) & SHARED for each in call.arguments[-1:]):
            return Verdict.FREE
        if name.startswith("invariant."):
            return Verdict.READS
        _target(q, call.arguments[-1], context)
        return Verdict.GUARDED
    if name.startswith(_THREAD_SETTINGS):
        q.give_up("it changes a setting of its thread, which the regions must not see")
    if name in ("trap", "debugtrap", "ubsantrap"):
        return Verdict.READS
    if is_convergent(q, call):
        q.give_up("it acts across threads, and would see other ones")
    if name.startswith(("memcpy.", "memmove.", "memset.")):
        return _of_memory_intrinsic(q, call, context)
    if not name.startswith(_TARGET_PREFIXES) and not q.get(memory, call).access():
        return Verdict.FREE
    return _guarded_call(q, call, context)


def is_convergent(q: Query, call: Call) -> bool:
    """Whether an intrinsic or inline assembly acts across threads."""
    callee = call.callee
    if isinstance(callee, InlineAsm):
        return callee.side_effects
    if not isinstance(callee, Function) or not callee.is_intrinsic or "is.constant" in callee.name:
        return False
    # A declaration written by hand may leave it out.
    by_name = any(word in callee.name for word in ("barrier", ".bar.", ".shfl", ".vote"))
    return by_name or "convergent" in stated(q, callee)


def copies_shared_memory(call: Call) -> bool:
    """Whether a call may read it for a `byval` operand, whatever its callee does."""
    return any("byval" in each for each in call.argument_attributes)


def _of_memory_intrinsic(q: Query, call: Call, context: Context) -> Verdict:
    source = space_of(q, call.operands[1], context)
    if _target(q, call.operands[0], context) == PRIVATE:
        if not (isinstance(flag := call.arguments[-1], ConstantInt) and flag.is_zero):
            if source & SHARED:
                q.give_up("every thread would make its volatile reads")
        return Verdict.READS if source & SHARED else Verdict.FREE
    if source & PRIVATE and may_hold_private(q, call.operands[1], context):
        q.give_up("it may copy the address of a local variable to shared memory")
    return Verdict.GUARDED


def _of_runtime_call(q: Query, call: Call, role: Role, context: Context) -> Verdict:
    match role:
        case Role.UNIFORM | Role.DEINIT:
            return Verdict.FREE
        case Role.BARRIER:
            return Verdict.MEETS
        case Role.ONCE | Role.ALLOCATE | Role.FREE:
            return _guarded_call(q, call, context, only_reads=True)
        case Role.PARALLEL:
            return _of_region(q, call, context)
        case Role.STATIC_SCHEDULE:
            kinds = constants(q, call.operands[2])
            if kinds is None or any(
                getattr(each, "value", 0) not in _STATIC_SCHEDULES for each in kinds
            ):
                q.give_up("its loop schedule is not a static one")
            if any(space_of(q, each, context) & SHARED for each in call.operands[3:7]):
                q.give_up("it keeps its loop bounds in shared memory")
            return Verdict.FREE
        case Role.TEAMS_REDUCTION:
            for operand in call.arguments:
                if space_of(q, operand, context) & PRIVATE and _stored_in(q, operand):
                    q.give_up("only thread 0's copy of the variable would be reduced")
            return Verdict.COLLECTIVE
    q.give_up("this runtime function expects one thread; move the construct into a region")


def _stored_in(
    q: Query, array: Value, context: Context | None = None
) -> list[tuple[int | None, Value]]:
    """The private pointers that a function puts in an array of its own for the runtime."""
    slot = stripped(q.program.data_layout, array).base
    is_copy = isinstance(slot, Argument) and slot.has("byval") and not is_given_private(q, slot)
    is_own = is_copy or isinstance(slot, Alloca)
    writes = q.get(pointer_info, slot).accesses(WRITE) if is_own else None
    if writes is None:
        q.give_up("it is not known which variables it is given")
    found: list[tuple[int | None, Value]] = []
    for site, _, span in writes:
        if role_of(site) is None and writes_private(q, site, context):
            if not isinstance(site, Store):
                q.give_up("it is not known which variables it is given")
            found.append((span.offset if span else None, site.value))
    return found


def _of_region(q: Query, call: Call, context: Context) -> Verdict:
    conditions = constants(q, call.operands[IF])
    if conditions is None or any(
        not isinstance(each, ConstantInt) or each.is_zero for each in conditions
    ):
        q.give_up(
            "were its `if` clause false, every thread would run the region; remove the clause"
        )
    bodies = functions_in(q, call.operands[OUTLINED])
    if bodies is None:
        q.give_up("the body of the region is not known")
    array = call.operands[ARGUMENTS]
    if not space_of(q, array, context) & PRIVATE:
        return Verdict.MEETS
    width = q.program.data_layout.pointer_bits() // 8
    for offset, value in _stored_in(q, array, context):
        index = -1 if offset is None else 2 + offset // width
        for each in bodies:
            is_known = not doubt(q, each) and 0 <= index < len(each.arguments)
            if not is_known or not _only_reads(q, each.arguments[index], value):
                q.give_up("the region may write a local variable, of which each thread has a copy")
    return Verdict.MEETS


def _only_reads(q: Query, argument: Argument, passed: Value) -> bool:
    if not isinstance(argument.type, PointerType) or not q.get(readonly, argument):
        return False
    return not _stored_in(q, passed)
