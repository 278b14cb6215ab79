"""Where a variable can go that clang has *globalized*: put on the runtime's heap."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import (
    FREE,
    Program,
    doubt,
    known_edges,
    nosync,
    objects_of,
    pointer_info,
    stripped,
)
from attributor.engine import FLAG, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.parallel_regions import Regions, is_leaf, parallel_regions
from openmp_opt.attributes.reaching_kernels import Place, domain_of, never_reentered
from openmp_opt.attributes.spmd_amenable import assumes
from openmp_opt.attributes.stack_use import STACK_LIMIT, in_a_recursion
from openmp_opt.runtime.functions import PTR, Role, calls_of, is_runtime, role_of
from openmp_opt.runtime.kernels import is_device_module
from openmp_opt.runtime.shared_memory import capacity


def allocations(program: Program) -> list[ir.Call]:
    """The calls that make a globalized variable in the user's code."""
    module = program.module
    found = calls_of(module, "__kmpc_alloc_shared") if is_device_module(module) else []
    return [c for c in found if program.may_change(c.function) and not is_runtime(c.function)]


def size_of(allocation: ir.Call) -> int:
    """The bytes of a variable that has `frees`."""
    size = allocation.operands[0]
    return size.value if isinstance(size, ir.ConstantInt) else 0


def frees(q: Query, allocation: ir.Call) -> list[ir.Call]:
    """The calls that give an allocation back. Gives up unless one buffer can stand for it."""
    q.at = allocation
    if not isinstance(allocation.operands[0], ir.ConstantInt) or allocation.is_terminator:
        q.give_up("its size is not a constant")
    if allocation.type is not PTR:
        q.give_up("its address is not a generic one")
    pointers = q.require(pointer_info, allocation).pointers or {}
    users = dict.fromkeys(use.user for pointer in pointers for use in pointer.uses)
    found = [each for each in users if isinstance(each, ir.Call) and role_of(each) is Role.FREE]
    if not found or any(each.is_terminator or _freed_by(q, each) != [allocation] for each in found):
        q.give_up("it is not plainly freed in its own function")
    for each in closure(following(allocation), lambda i: () if i in found else following(i)):
        if each is allocation or isinstance(each, ir.Return) or each.unwinds_to_caller:
            q.give_up("it may be allocated again, or its function may end, before it is freed")
    return found


def _freed_by(q: Query, free: ir.Call) -> list[ir.Value]:
    base = stripped(q.program.data_layout, free.operands[0]).base
    return [base] if role_of(base) is Role.ALLOCATE else list(objects_of(q, base) or ())


def following(instruction: ir.Instruction) -> list[ir.Instruction]:
    """The instructions that can run right after one."""
    after = instruction.next
    return [after] if after else [block.instructions[0] for block in instruction.successors]


@attribute(FLAG, positions=allocations)
def fits_the_stack(q: Query, allocation: ir.Call) -> bool:
    """The variable is small, no other thread sees it, and its function is in no recursion."""
    own = frees(q, allocation)
    if size_of(allocation) > STACK_LIMIT:
        q.give_up(f"it has more than {STACK_LIMIT} bytes")
    if allocation.function in in_a_recursion(q, q.program.module):
        q.give_up("each level of a recursion would keep one on the stack")
    info = q.require(pointer_info, allocation)
    if info.is_escaped or info.is_returned:
        q.give_up("another thread may get its address", at=next(iter(info.escapes or ()), None))
    for kind in (ir.READ, ir.WRITE, FREE):
        for site, _, span in info.accesses(kind) or ():
            if span is None and isinstance(site, ir.Call) and site not in own:
                if not _stays_in_thread(q, site):
                    q.give_up("a callee may hand it to a region; if not, say so", at=site)
    return True


def _stays_in_thread(q: Query, call: ir.Call) -> bool:
    """Whether a callee that keeps no pointer cannot lend one to a region of its own either."""
    if role_of(call) is Role.STATIC_SCHEDULE or q.get(nosync, call) or is_leaf(q, call):
        return True
    if assumes(q, call, "omp_no_parallelism"):
        return True
    edges = known_edges(q, call)
    return edges is not None and all(
        not doubt(q, callee) and q.get(parallel_regions, callee) == Regions()
        for _, callee, _ in edges
    )


@attribute(FLAG, positions=allocations)
def fits_shared_memory(q: Query, allocation: ir.Call) -> bool:
    """A team has one of the variable at a time, and it is no larger than shared memory."""
    frees(q, allocation)
    function, domain = allocation.function, domain_of(q, allocation)
    if size_of(allocation) > capacity(function):
        q.give_up(f"it has more than the {capacity(function)} bytes of the target's shared memory")
    if domain is None or any(each.place is not Place.SEQUENTIAL for each in domain):
        q.give_up("several threads may each need one")
    if not q.get(never_reentered, function):
        q.give_up("each level of a recursion needs one", because=(never_reentered, function))
    return True
