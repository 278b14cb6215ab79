"""Facts about a kernel that are for people: `attributor analyze` shows them."""

from __future__ import annotations

from attributor.attributes import body, is_reached, stripped
from attributor.engine import BoundedInteger, CappedSet, Query, attribute
from attributor.ir import Call, Function, GlobalVariable
from openmp_opt._globalization import fits_shared_memory, fits_the_stack, size_of
from openmp_opt._kernels import kernel_functions, kernel_of
from openmp_opt._regions import bodies_run
from openmp_opt._runtime import Role, role_of
from openmp_opt._shared_memory import SHARED_ADDRESS_SPACE
from openmp_opt._spmd import runs_alone, spmd, start_of
from openmp_opt._spmdize import versions_needed

_MODES = {0: "bare", 1: "generic", 2: "SPMD", 3: "generic turned SPMD"}
_COUNT = BoundedInteger(best=0, worst=1 << 62)


class _Mode(CappedSet[str]):
    def describe(self, value: frozenset[str] | None) -> str:
        return ", ".join(sorted(value or ["unknown"]))


@attribute(_Mode(), positions=kernel_functions)
def kernel_mode(q: Query, function: Function) -> frozenset[str] | None:
    """The mode that the kernel has now."""
    kernel = kernel_of(q, function)
    if kernel is None or kernel.mode not in _MODES:
        q.give_up((kernel and kernel.problem) or "its mode is not known", at=function)
    return frozenset([_MODES[kernel.mode]])


@attribute(_COUNT, positions=kernel_functions)
def guarded_instructions(q: Query, function: Function) -> int:
    """How many instructions only one thread may run once the kernel is made SPMD."""
    q.require(spmd, function)
    kernel = kernel_of(q, function)
    if kernel is None or not kernel.is_open or q.get(runs_alone, start_of(kernel).function):
        return 0
    versions = versions_needed(q, [start_of(kernel)]).values()
    verdicts = (each for version in versions for each in version.verdicts.items())
    return len({instruction for instruction, verdict in verdicts if verdict.is_guarded})


@attribute(_COUNT, positions=kernel_functions)
def shared_bytes(q: Query, kernel: Function) -> int:
    """The shared memory that the kernel's sequential code has, or gets for globalized variables."""
    layout = q.program.data_layout
    sizes: dict[object, int] = {}
    pending, seen = [kernel], {kernel}
    for function in pending:
        for instruction in (each for block in body(q, function) for each in block.instructions):
            if not is_reached(q, instruction):
                continue
            for operand in instruction.operands:
                base = stripped(layout, operand).base
                if isinstance(base, GlobalVariable) and base.address_space == SHARED_ADDRESS_SPACE:
                    sizes[base] = layout.alloc_size(base.value_type) or 0
            if not isinstance(instruction, Call):
                continue
            if role_of(instruction) is Role.ALLOCATE and not q.get(fits_the_stack, instruction):
                if q.get(fits_shared_memory, instruction):
                    sizes[instruction] = size_of(instruction) or 0
            new = [each for each in bodies_run(q, instruction) or () if each not in seen]
            pending += new
            seen.update(new)
    return sum(sizes.values())
