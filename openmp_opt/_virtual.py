"""The uses and writes that the rewrites may still add."""

from __future__ import annotations

from functools import partial

from attributor.attributes import stripped
from attributor.engine import Query, VirtualUse
from attributor.ir import GlobalVariable, Module, Value
from openmp_opt._kernels import kernels
from openmp_opt._runtime import MACHINE_HELPERS, SPMD_HELPERS, calls_of
from openmp_opt._spmd import spmd


def may_turn_spmd(q: Query) -> bool:
    # The best state makes every open kernel SPMD, so no loss can rule this out.
    return any(kernel.is_open for kernel in kernels(q, q.program.module).values())


def may_get_a_loop(q: Query, *, may_spmdize: bool) -> bool:
    return any(
        kernel.is_open
        and kernel.uses_generic_loop
        and not (may_spmdize and q.get(spmd, kernel.function))
        for kernel in kernels(q, q.program.module).values()
    )


def _may_be_configured(q: Query) -> bool:
    return any(each.is_open or each.may_nest for each in kernels(q, q.program.module).values())


def _configurations(module: Module) -> list[Value]:
    inits = calls_of(module, "__kmpc_target_init")
    given = (stripped(module.data_layout, call.operands[0]).base for call in inits)
    modes = (each for each in module.variables if each.name.endswith("_exec_mode"))
    return [each for each in dict.fromkeys([*given, *modes]) if isinstance(each, GlobalVariable)]


def virtual_uses(module: Module, *, may_spmdize: bool = True) -> list[VirtualUse]:
    """What to pass to a solve or to another pass while a module's kernels may yet be rewritten."""
    gets_a_loop = partial(may_get_a_loop, may_spmdize=may_spmdize)
    uses = [
        VirtualUse(function, callback, reason)
        for helpers, callback, reason in (
            (SPMD_HELPERS, may_turn_spmd, "a guard may yet call it"),
            (MACHINE_HELPERS, gets_a_loop, "a worker loop may yet call it"),
        )
        for helper in helpers
        if (function := module.symbol(helper.name))
    ]
    uses += [
        VirtualUse(variable, _may_be_configured, "its kernel may yet be rewritten", writes=True)
        for variable in _configurations(module)
    ]
    # In LLVM 16 the mode is an operand of these, and what they store of it must stay open too.
    starters = (module.symbol(f"__kmpc_target_{each}") for each in ("init", "deinit"))
    reason = "its operands may yet change"
    return uses + [VirtualUse(each, _may_be_configured, reason) for each in starters if each]
