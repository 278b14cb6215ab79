"""The uses and writes that the rewrites may still add.

Once the runtime is linked in, a function of it that nothing calls would be deleted, and a new call
of it would stay undefined. Each callback here reads the kernel info, so a helper lives for just as
long as some kernel may come to call it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from attributor import ir
from attributor.attributes import stripped
from attributor.engine import Query, VirtualUse
from openmp_opt.attributes.spmd import spmd
from openmp_opt.runtime.functions import INIT, calls_of
from openmp_opt.runtime.helpers import GUARD_HELPERS, LOOP_HELPERS
from openmp_opt.runtime.kernels import GenericKernel, generic_kernels, kernels


def virtual_uses(module: ir.Module, *, may_spmdize: bool = True) -> list[VirtualUse]:
    """What to pass to a solve or to another pass while a module's kernels may yet be rewritten."""
    loops = uses_by_worker_loops(module, may_spmdize=may_spmdize)
    return [*uses_by_guards(module), *loops, *changes_of_configuration(module)]


def uses_by_guards(module: ir.Module) -> list[VirtualUse]:
    def may_turn_spmd(q: Query) -> bool:
        # The best state makes every generic kernel SPMD, so no loss can rule this out.
        return bool(generic_kernels(q))

    return _uses(module, (h.name for h in GUARD_HELPERS), may_turn_spmd, "a guard may yet call it")


def uses_by_worker_loops(module: ir.Module, *, may_spmdize: bool) -> list[VirtualUse]:
    def may_get_a_loop(q: Query) -> bool:
        looping = (each for each in generic_kernels(q) if each.configuration.uses_generic_loop)
        return any(not (may_spmdize and q.get(spmd, each.function)) for each in looping)

    names = (helper.name for helper in LOOP_HELPERS)
    return _uses(module, names, may_get_a_loop, "a worker loop may yet call it")


def changes_of_configuration(module: ir.Module) -> list[VirtualUse]:
    def may_change(q: Query) -> bool:
        found = kernels(q, module)
        return any(isinstance(k, GenericKernel) or k.configuration.may_nest for k in found)

    given = (stripped(module.data_layout, call.operands[0]).base for call in calls_of(module, INIT))
    modes = (each for each in module.variables if each.name.endswith("_exec_mode"))
    variables = [v for v in dict.fromkeys([*given, *modes]) if isinstance(v, ir.GlobalVariable)]
    reason = "its kernel may yet be rewritten"
    return [
        *(VirtualUse(variable, may_change, reason, writes=True) for variable in variables),
        # In LLVM 16 the mode is an operand of these, and what they store of it must stay open too.
        *_uses(module, [INIT, "__kmpc_target_deinit"], may_change, "its operands may yet change"),
    ]


def _uses(
    module: ir.Module, names: Iterable[str], may_appear: Callable[[Query], bool], reason: str
) -> list[VirtualUse]:
    return [VirtualUse(each, may_appear, reason) for each in map(module.symbol, names) if each]
