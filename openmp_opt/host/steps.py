"""What `openmp-opt` does to a module of host code."""

from __future__ import annotations

from collections.abc import Callable

from attributor import ir
from attributor.engine import Query
from attributor.passes import Context
from openmp_opt.host.deduplication import merge_queries
from openmp_opt.host.folding import fold_getters
from openmp_opt.host.region_deletion import delete_idle_regions
from openmp_opt.rewrites.plan import Plan

_REWRITES = {
    "region-deletion": delete_idle_regions,
    "folding": fold_getters,
    "deduplication": merge_queries,
}


def optimise_host_code(module: ir.Module, context: Context) -> None:
    """Each rewrite gets a solution of its own, which costs only as much as it asks."""
    for name, rewrite in _REWRITES.items():
        if not context.options[f"openmp-opt-disable-{name}"] and not context.monitor.stopped:
            _run(module, context, rewrite)


def _run(module: ir.Module, context: Context, rewrite: Callable[[Plan], None]) -> None:
    def planned(q: Query) -> Plan:
        rewrite(plan := Plan(q, context.options, is_linked=False))
        return plan

    solution = context.solve(module, [], respect_optnone=True, explain=False)
    with module.frozen():
        plan = solution.ask(planned)
    if solution.complete:
        plan.edits.apply()
        for remark in plan.remarks:
            context.remark(remark)
