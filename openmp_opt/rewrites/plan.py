"""What a rewrite works with: it reads a solution, queues edits and reports them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any, Literal

from attributor import ir
from attributor.attributes import Edits
from attributor.engine import Query
from attributor.rewrites import Remark
from openmp_opt.runtime.helpers import Helper, define_missing
from openmp_opt.runtime.kernels import kernels
from openmp_opt.runtime.shared_memory import SharedMemory, is_shared_variable

_KINDS: dict[int, Literal["passed", "missed", "analysis"]] = {
    **dict.fromkeys((110, 111, 120, 130, 131, 160, 170, 180, 190), "passed"),
    **dict.fromkeys((112, 113), "missed"),
}
_LOST_WITH_A_CALL = ("nosync", "nofree", "speculatable", "nocallback", "willreturn")


class Plan:
    """The rewrites of one solution. Nothing changes until all is planned.

    is_linked     the runtime is in the module, and nothing more will be
    turning_spmd  the kernels whose mode the queued edits change
    """

    def __init__(self, q: Query, options: Mapping[str, Any], *, is_linked: bool) -> None:
        self.q = q
        self.options = options
        self.is_linked = is_linked
        self.module: ir.Module = q.program.module
        self.edits = Edits(self.module)
        self.remarks: list[Remark] = []
        self.turning_spmd: set[ir.Function] = set()

    @cached_property
    def shared_memory(self) -> SharedMemory:
        functions = (kernel.function for kernel in kernels(self.q, self.module))
        return SharedMemory(self.module, functions, self.is_linked)

    @cached_property
    def moved_bytes(self) -> int:
        """What has moved to shared memory, in an earlier round or run too."""
        moved = (v for v in self.module.variables if is_shared_variable(v) and "_shared" in v.name)
        return sum(v.value_type.count for v in moved if isinstance(v.value_type, ir.ArrayType))

    @cached_property
    def input_marks(self) -> list[str]:
        return unneeded_input_marks(self.module)

    def missing(self, helpers: Iterable[Helper]) -> str | None:
        """The name of a runtime function that cannot be called, if there is one."""
        absent = (h for h in helpers if not h.is_available(self.module, linked=self.is_linked))
        return next((helper.name for helper in absent), None)

    def provide(self, helpers: Iterable[Helper]) -> None:
        """Let the edits that are queued from now on call some helpers, of which none is missing."""
        if self.is_linked:
            self.edits.later(partial(define_missing, self.module, helpers))

    def remark(self, number: int, at: ir.Function | ir.Instruction, message: str) -> None:
        """Report something under LLVM's number for it, which also decides its kind."""
        kind = _KINDS.get(number, "analysis")
        function, name = at if isinstance(at, ir.Function) else at.function, f"OMP{number}"
        location, message = at.location or function.location, f"{message} [{name}]"
        line = None if at is function else at.ir_line
        self.remarks.append(
            Remark(kind, "openmp-opt", name, function.name, message, location, line)
        )


def unneeded_input_marks(module: ir.Module) -> list[str]:
    """The `amdgpu-no-*` attributes in a module. A new call, cast or variable may need any input."""
    names = {name for each in {f.attributes for f in module.functions} for name in each}
    return sorted(name for name in names if name.startswith('"amdgpu-no-'))


def withdraw_for_runtime_calls(module: ir.Module, functions: Iterable[ir.Function]) -> None:
    """Take back what new barriers and calls of the runtime make false."""
    edits, names = Edits(module), (*_LOST_WITH_A_CALL, *unneeded_input_marks(module))
    for function in functions:
        edits.withdraw(function, names, memory=ir.MemoryEffects.ALL, convergent=True)
    edits.apply()
