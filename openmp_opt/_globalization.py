"""Moving the variables that clang put on the runtime's heap to the stack or to shared memory."""

from __future__ import annotations

from functools import partial

from attributor.attributes import (
    FREE,
    Program,
    allocator_alignment,
    doubt,
    known_edges,
    nosync,
    objects_of,
    pointer_info,
    stripped,
)
from attributor.engine import FLAG, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    ArrayType,
    Call,
    ConstantExpr,
    ConstantInt,
    GlobalVariable,
    Instruction,
    IntType,
    MemoryEffects,
    Return,
    Undef,
    Value,
)
from attributor.rewrites import move_to_stack
from openmp_opt._assumed import assumes
from openmp_opt._domains import is_initial_thread_only, never_reentered
from openmp_opt._kernels import is_device_module
from openmp_opt._regions import Regions, is_leaf, parallel_regions
from openmp_opt._round import Round, hidden_input_claims
from openmp_opt._runtime import PTR, Role, calls_of, is_runtime, role_of
from openmp_opt._shared_memory import SHARED_ADDRESS_SPACE, capacity
from openmp_opt._stack import STACK_LIMIT, Stacks, may_recurse, never_inlined_into_a_recursion

_RUNTIME_ALIGN = 16
_FOR_GUARDS = 1024  # bytes of shared memory that the moves leave, for the values that leave guards


def allocations(program: Program) -> list[Call]:
    if not is_device_module(program.module):
        return []
    found = calls_of(program.module, "__kmpc_alloc_shared")
    return [
        call
        for call in found
        if program.may_change(call.function) and not is_runtime(call.function)
    ]


def size_of(allocation: Call) -> int | None:
    size = allocation.operands[0]
    return size.value if isinstance(size, ConstantInt) else None


def _frees(q: Query, allocation: Call) -> list[Call]:
    """The calls that give an allocation back. Gives up unless one buffer can stand for it."""
    q.at = allocation
    if size_of(allocation) is None or allocation.is_terminator:
        q.give_up("its size is not a constant")
    if allocation.type is not PTR:
        q.give_up("its address is not a generic one")
    pointers = q.require(pointer_info, allocation).pointers or {}
    users = dict.fromkeys(use.user for pointer in pointers for use in pointer.uses)
    frees = [each for each in users if isinstance(each, Call) and role_of(each) is Role.FREE]
    if not frees or any(f.is_terminator or _freed_by(q, f) != allocation for f in frees):
        q.give_up("it is not plainly freed in its own function")
    if _outlives_its_turn(allocation, set(frees)):
        q.give_up("it may be allocated again, or its function may end, before it is freed")
    return frees


def _freed_by(q: Query, free: Call) -> Value | None:
    found = stripped(q.program.data_layout, free.operands[0])
    if role_of(found.base) is Role.ALLOCATE:
        return found.base
    objects = list(objects_of(q, found.base) or ())
    return objects[0] if len(objects) == 1 else None


def _outlives_its_turn(allocation: Call, frees: set[Call]) -> bool:
    pending: list[Instruction | None] = [allocation.next]
    seen = set()
    for current in pending:
        while current is not None and current not in frees:
            if current is allocation or isinstance(current, Return) or current.unwinds_to_caller:
                return True
            for successor in current.successors:
                if successor not in seen:
                    seen.add(successor)
                    pending.append(successor.instructions[0])
            current = current.next
    return False


@attribute(FLAG, positions=allocations)
def fits_the_stack(q: Query, allocation: Call) -> bool:
    """The variable is small, no other thread sees it, and its function is in no recursion."""
    frees = _frees(q, allocation)
    if (size_of(allocation) or 0) > STACK_LIMIT:
        q.give_up(f"it has more than {STACK_LIMIT} bytes")
    function = allocation.function
    if may_recurse(q, function) or not q.get(never_inlined_into_a_recursion, function):
        q.give_up("each level of a recursion would keep one on the stack")
    info = q.require(pointer_info, allocation)
    if info.is_escaped or info.returned != frozenset():
        q.give_up("another thread may get its address", at=next(iter(info.escapes or ()), None))
    for kind in (READ, WRITE, FREE):
        for site, _, span in info.accesses(kind) or ():
            if span is None and isinstance(site, Call) and site not in frees:
                if not _stays_in_thread(q, site):
                    q.give_up("a callee may hand it to a region; if not, say so", at=site)
    return True


def _stays_in_thread(q: Query, call: Call) -> bool:
    """A callee that does not keep a pointer may still lend it to a region of its own."""
    if role_of(call) is Role.STATIC_SCHEDULE or q.get(nosync, call) or is_leaf(q, call):
        return True
    if assumes(q, call, "omp_no_parallelism"):
        return True
    edges = known_edges(q, call)
    if edges is None or any(doubt(q, each.callee) for each in edges):
        return False
    return all(q.get(parallel_regions, each.callee) == Regions() for each in edges)


@attribute(FLAG, positions=allocations)
def fits_shared_memory(q: Query, allocation: Call) -> bool:
    """A team has one of the variable at a time, and it is no larger than shared memory."""
    _frees(q, allocation)
    if (size_of(allocation) or 0) > (limit := capacity(allocation.function)):
        q.give_up(f"it has more than the {limit} bytes of the target's shared memory")
    if not is_initial_thread_only(q, allocation):
        q.give_up("several threads may each need one")
    if not q.get(never_reentered, allocation.function):
        q.give_up(
            "each level of a recursion needs one", because=(never_reentered, allocation.function)
        )
    return True


def deglobalize(round: Round) -> None:
    """The stack comes first: what stops escaping once a variable is on it may then follow."""
    q = round.q
    found = allocations(q.program)
    private = [each for each in found if q.get(fits_the_stack, each)]
    if private:
        stacks = Stacks(q, round.module)
        private = [each for each in private if stacks.take(each.function, size_of(each) or 0)]
    claims = hidden_input_claims(round.module) if found else []
    for call in private:
        if claims:
            round.edits.withdraw(call.function, claims)
        round.remark("passed", 110, call, "moved the globalized variable to the stack")
        round.later(partial(_to_stack, call, _frees(q, call), _align(q, call)))
    if found and not private:
        _share(round, found, claims)


def _share(round: Round, found: list[Call], claims: list[str]) -> None:
    q, limit = round.q, round.settings.shared_limit
    used = sum(map(_moved_bytes, round.module.variables))
    memory = round.shared_memory()
    for call in found:
        size = size_of(call) or 0
        if (
            q.get(fits_shared_memory, call)
            and (limit is None or used + size <= limit)
            and memory.take([call.function], size + _align(q, call), leaving=_FOR_GUARDS)
        ):
            used += size
            round.remark("passed", 111, call, f"moved {size} globalized bytes to shared memory")
            round.later(partial(_to_shared, call, _frees(q, call), _align(q, call)))
            # Fresh memory did not count among a function's effects, and a global does.
            round.edits.withdraw(
                call.function, claims, memory=MemoryEffects.of({"other": READ | WRITE})
            )
            continue
        round.remark("missed", 112, call, "a variable stays on the runtime's heap, which is slow")
        for escape in q.get(pointer_info, call).escapes or ():
            if isinstance(escape, Call):
                advice = "if it does not, mark the parameter `__attribute__((noescape))`"
                round.remark("missed", 113, escape, f"the call may keep the variable; {advice}")


def _moved_bytes(variable: GlobalVariable) -> int:
    """What an earlier round or run moved counts against the limit too."""
    is_moved = "_shared" in variable.name and variable.address_space == SHARED_ADDRESS_SPACE
    type = variable.value_type
    return type.count if is_moved and isinstance(type, ArrayType) else 0


def _align(q: Query, call: Call) -> int:
    """The most that the runtime, the declaration or the call promises."""
    return max(_RUNTIME_ALIGN, allocator_alignment(q, call) or 1)


def _to_stack(call: Call, frees: list[Call], align: int) -> None:
    # The slot is named after the call, and `Stacks` knows it by that.
    call.name = call.name or "variable"  # type: ignore[misc]
    move_to_stack(call, frees, size_of(call) or 0, align)


def _to_shared(call: Call, frees: list[Call], align: int) -> None:
    type = ArrayType(IntType(8), size_of(call) or 0)
    variable = call.function.module.add_variable(
        f"{call.name or 'variable'}_shared",
        type,
        Undef(type),  # not poison, which would spread to the bit-fields beside an unset one
        linkage="internal",
        address_space=SHARED_ADDRESS_SPACE,
        align=align,
    )
    for free in frees:
        free.erase()
    call.replace_uses(ConstantExpr("addrspacecast", call.type, [variable]))
    call.erase()
