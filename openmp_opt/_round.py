"""What the rewrites share: the switches, and one solve with the edits that wait for its end."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from attributor.attributes import Edits
from attributor.engine import Query
from attributor.ir import Function, Instruction, MemoryEffects, Module
from attributor.rewrites import Remark
from openmp_opt._kernels import Kernel, kernels
from openmp_opt._runtime import Helper
from openmp_opt._shared_memory import SharedMemory

_LOST_WITH_A_CALL = ("nosync", "nofree", "speculatable", "nocallback", "willreturn")


class Settings(NamedTuple):
    is_linked: bool  # the runtime is in the module, and nothing more will be
    has_runtime_body: bool
    shared_limit: int | None
    is_verbose: bool


class Round:
    """`q` reads the solution. A rewrite queues its changes with `later`."""

    def __init__(self, q: Query, settings: Settings) -> None:
        self.q = q
        self.settings = settings
        self.module: Module = q.program.module
        self.turning_spmd: set[Function] = set()
        self.edits = Edits(self.module)
        self.remarks: list[Remark] = []

    @property
    def kernels(self) -> Iterable[Kernel]:
        return kernels(self.q, self.module).values()

    def later(self, step: Callable[[], object]) -> None:
        self.edits.later(step)

    def shared_memory(self) -> SharedMemory:
        """What the kernels have left of it, before the edits of this round."""
        functions = (kernel.function for kernel in self.kernels)
        return SharedMemory(self.module, functions, is_linked=self.settings.is_linked)

    def missing(self, helpers: Iterable[Helper]) -> str | None:
        """The name of a runtime function that cannot be called, if there is one."""
        linked = self.settings.is_linked
        return next(
            (h.name for h in helpers if not h.is_available(self.module, linked=linked)), None
        )

    def remark(
        self,
        kind: Literal["passed", "missed", "analysis"],
        number: int,
        at: Function | Instruction,
        message: str,
    ) -> None:
        function = at if isinstance(at, Function) else at.function
        location, name = at.location or function.location, f"OMP{number}"
        self.remarks.append(
            Remark(kind, "openmp-opt", name, function.name, f"{message} [{name}]", location)
        )


def hidden_input_claims(module: Module) -> list[str]:
    """The `amdgpu-no-*` attributes in a module. A new call, cast or variable may need any input."""
    names = {name for each in {f.attributes for f in module.functions} for name in each}
    return sorted(name for name in names if name.startswith('"amdgpu-no-'))


def withdraw_for_runtime_calls(module: Module, functions: Iterable[Function]) -> None:
    """Take back what new barriers and calls of the runtime make false."""
    names = (*_LOST_WITH_A_CALL, *hidden_input_claims(module))
    edits = Edits(module)
    for function in functions:
        edits.withdraw(function, names, memory=MemoryEffects.ALL, convergent=True)
    edits.apply()
