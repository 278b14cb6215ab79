"""The uses and writes that the rewrites may still add."""

from __future__ import annotations

from attributor.engine import Query, VirtualUse
from attributor.ir import Module
from openmp_opt._kernels import kernels
from openmp_opt._runtime import MACHINE_HELPERS, SPMD_HELPERS
from openmp_opt._spmd import spmd


def virtual_uses(module: Module, *, may_spmdize: bool = True) -> list[VirtualUse]:
    """What to pass to a solve or to another pass while a module's kernels may yet be rewritten."""

    def may_turn_spmd(q: Query) -> bool:
        # The best state makes every open kernel SPMD, so no loss can rule this out.
        return any(kernel.is_open for kernel in kernels(q, module).values())

    def may_get_a_loop(q: Query) -> bool:
        return any(
            kernel.is_open
            and kernel.uses_generic_loop
            and not (may_spmdize and q.get(spmd, kernel.function))
            for kernel in kernels(q, module).values()
        )

    def may_be_written(q: Query) -> bool:
        return any(kernel.is_open or kernel.may_nest for kernel in kernels(q, module).values())

    uses = [
        VirtualUse(function, callback, reason)
        for helpers, callback, reason in (
            (SPMD_HELPERS, may_turn_spmd, "a guard may yet call it"),
            (MACHINE_HELPERS, may_get_a_loop, "a worker loop may yet call it"),
        )
        for helper in helpers
        if (function := module.symbol(helper.name))
    ]
    uses += [
        VirtualUse(variable, may_be_written, "its kernel may yet be rewritten", writes=True)
        for variable in module.variables
        if variable.name.endswith(("kernel_environment", "_exec_mode"))
    ]
    # In LLVM 16 the mode is an operand of these, and what they store of it must stay open too.
    starters = (module.symbol(f"__kmpc_target_{each}") for each in ("init", "deinit"))
    reason = "its operands may yet change"
    return uses + [VirtualUse(each, may_be_written, reason) for each in starters if each]
