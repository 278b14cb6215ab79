"""The passes: each rewrite in turn, on a solution of the module as it then is.

One decision feeds the next (where a variable lives, what needs a guard, the mode, what folds), so
no rewrite ever acts on what another only assumes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from attributor import ir
from attributor.attributes import unused
from attributor.engine import Query, Solution, VirtualUse
from attributor.errors import AttributorError
from attributor.passes import Context, Option, Pass, PipelineError
from attributor.rewrites import Remark, remove_unused
from openmp_opt.attributes.spmd import spmd
from openmp_opt.attributes.spmd_amenable import spmd_amenable
from openmp_opt.host.runtime import is_host_module
from openmp_opt.host.steps import optimise_host_code
from openmp_opt.rewrites import folding, virtual_uses
from openmp_opt.rewrites.barrier_elimination import remove_barriers
from openmp_opt.rewrites.deglobalization import deglobalize
from openmp_opt.rewrites.internalization import internalize_callees
from openmp_opt.rewrites.plan import Plan
from openmp_opt.rewrites.reduction_variables import share_reduction_variables
from openmp_opt.rewrites.shared_arguments import forward_constant_arguments
from openmp_opt.rewrites.spmdization import spmdize
from openmp_opt.rewrites.state_machine import build_state_machines
from openmp_opt.runtime.functions import INIT, call_models
from openmp_opt.runtime.kernels import GENERIC, generic_kernels, is_device_module, kernels
from openmp_opt.state import leftovers
from openmp_opt.state.specialization import fold_runtime_state

Rewrite = Callable[[Plan], None]

_SWITCHES: dict[Rewrite, str] = {
    internalize_callees: "internalization",
    deglobalize: "deglobalization",
    share_reduction_variables: "spmdization",
    spmdize: "spmdization",
    folding.drop_wrappers: "folding",
    folding.clear_nesting_flags: "folding",
    folding.fold_runtime_calls: "folding",
    forward_constant_arguments: "folding",
    build_state_machines: "state-machine-rewrite",
    folding.deduplicate_runtime_calls: "deduplication",
    fold_runtime_state: "state-folding",
    leftovers.drop_dead_code: "state-folding",
    leftovers.allow_inlining: "state-folding",
    leftovers.drop_unread_variables: "state-folding",
    leftovers.drop_unread_arguments: "state-folding",
    remove_barriers: "barrier-elimination",
}
_OPTIONS = (
    Option("openmp-opt-disable", bool, False, "do nothing"),
    *(
        Option(f"openmp-opt-disable-{name}", bool, False, f"leave out {name.replace('-', ' ')}")
        for name in dict.fromkeys([*_SWITCHES.values(), "region-deletion"])
    ),
    Option("openmp-opt-verbose-remarks", bool, False, "also report each folded runtime call"),
    Option("openmp-opt-max-iterations", int, None, "stop a solve after this many sweeps' work"),
    Option("openmp-opt-shared-limit", int, None, "the most bytes to move to shared memory"),
)
_RUNS_PER_INSTRUCTION = 4


def _optimise_module(driver: _Driver) -> None:
    driver.run(internalize_callees)
    driver.run(share_reduction_variables)
    has_folded = True
    while has_folded:  # a folded call may have been all that kept a kernel generic
        driver.repeat(deglobalize)
        # Guards add no region, so what follows from the regions needs no solve between.
        driver.run(spmdize, folding.drop_wrappers, folding.clear_nesting_flags)
        has_folded = driver.run(folding.fold_runtime_calls)
    driver.explain_kernels()  # now, while they still have their first shape
    driver.run(forward_constant_arguments)
    if driver.run(build_state_machines):  # which fixes the mode of their kernels
        driver.run(folding.fold_runtime_calls)
    driver.run(folding.deduplicate_runtime_calls)
    if driver.run(fold_runtime_state):
        driver.run(leftovers.drop_dead_code)
    driver.run(leftovers.drop_unread_variables, leftovers.drop_unread_arguments)
    driver.repeat(remove_barriers)
    driver.run(leftovers.allow_inlining)
    driver.finish()


def _optimise_functions(driver: _Driver) -> None:
    driver.may_delete = False
    driver.repeat(deglobalize)
    driver.run(folding.deduplicate_runtime_calls)
    driver.repeat(remove_barriers)


class _Driver:
    """Runs rewrites on a module, and solves it again whenever one has changed it."""

    def __init__(self, module: ir.Module, context: Context, *, is_postlink: bool) -> None:
        self.module = module
        self.context = context
        self.is_linked = is_postlink or bool((init := module.symbol(INIT)) and init.is_local)
        self.may_delete = True
        self.to_come = set(_SWITCHES)  # the rewrites that this run or a later one may yet make
        self.remarks: dict[Remark, Rewrite] = {}
        self._solution: Solution | None = None

    def is_enabled(self, rewrite: Rewrite) -> bool:
        return not self.context.options[f"openmp-opt-disable-{_SWITCHES[rewrite]}"]

    def virtual_uses(self) -> list[VirtualUse]:
        uses = [*self.context.virtual_uses, *virtual_uses.changes_of_configuration(self.module)]
        if spmdize in self.to_come:
            uses += virtual_uses.uses_by_guards(self.module)
        if build_state_machines in self.to_come:
            # A moved variable, or a lack of shared memory, can yet keep any kernel generic.
            uses += virtual_uses.uses_by_worker_loops(self.module, may_spmdize=False)
        return uses

    def solve(self, *, explain: bool = False) -> Solution:
        module, context = self.module, self.context
        sweeps: int | None = context.options["openmp-opt-max-iterations"]
        if sweeps is not None and sweeps < 0:
            raise PipelineError("-openmp-opt-max-iterations must not be negative")
        sizes = (len(block.instructions) for each in module.functions for block in each.blocks)
        return context.solve(
            module,
            [],
            respect_optnone=True,
            call_models=[*call_models(module), *context.call_models],
            virtual_uses=self.virtual_uses(),
            budget=sweeps and sweeps * _RUNS_PER_INSTRUCTION * sum(sizes),
            explain=explain,
        )

    def solution(self) -> Solution:
        """One for the module as it is, once the functions that nothing may call are deleted."""
        if self._solution is None:
            self._solution = self.solve()
            if self.may_delete and remove_unused(self.module, self._solution.ask(_deletable)):
                self._solution = self.solve()
        return self._solution

    def finish(self) -> None:
        """Delete the helpers too that only the rewrites of this run could have called."""
        if not self.context.monitor.stopped:  # else a later run may need any of them
            self.to_come = {each for each in _SWITCHES if not self.is_enabled(each)}
            remove_unused(self.module, self.solve().ask(_deletable))

    def plan(self, solution: Solution, *rewrites: Rewrite) -> Plan | None:
        """None if the solve was cut short: what it lost is not the program's fault."""

        def planned(q: Query) -> Plan:
            plan = Plan(q, self.context.options, is_linked=self.is_linked)
            for rewrite in rewrites:
                rewrite(plan)
            return plan

        try:
            with self.module.frozen():
                plan = solution.ask(planned)
        except AttributorError:
            if solution.complete:  # else a fact may hold while one that it rests on was given up
                raise
        if not solution.complete:
            if not self.context.monitor.stopped:
                self.context.warn("-openmp-opt-max-iterations cut a solve short, so less was done")
            return None
        # What was missed the last time may be done by now.
        older = self.remarks.items()
        self.remarks = {r: by for r, by in older if r.kind == "passed" or by is not rewrites[0]}
        self.remarks |= dict.fromkeys(plan.remarks, rewrites[0])
        return plan

    def run(self, *rewrites: Rewrite) -> bool:
        """Make those of some rewrites that are switched on, and say whether the module changed."""
        enabled = list(filter(self.is_enabled, rewrites))
        if not enabled or self.context.monitor.stopped:
            return False
        plan = self.plan(self.solution(), *enabled)
        if plan is None or not plan.edits.apply():
            return False
        self._solution = None
        return True

    def repeat(self, rewrite: Rewrite) -> None:
        while self.run(rewrite):
            pass

    def explain_kernels(self) -> None:
        if self.context.wants_remarks("analysis") and not self.context.monitor.stopped:
            self.plan(self.solution(), _report_unknown_shapes)
            if self.is_enabled(spmdize) and self.solution().ask(generic_kernels):
                solution = self.solve(explain=True)
                self.plan(solution, partial(_report_generic_kernels, solution))


def _deletable(q: Query) -> list[ir.Function]:
    """The functions that may go if only others of them use them: no virtual use keeps these."""
    functions = q.program.module.functions
    local = (f for f in functions if f.is_local and not f.comdat and not f.has("optnone"))
    virtually_used = set(q.program.virtually_used)
    return [each for each in local if each not in virtually_used or q.get(unused, each)]


def _report_unknown_shapes(plan: Plan) -> None:
    for kernel in kernels(plan.q, plan.module):
        is_openmp = kernel.init or kernel.function.has('"kernel"')
        mode, uses_generic_loop, *_ = kernel.configuration
        is_done = not uses_generic_loop if mode == GENERIC else kernel.is_spmd and not kernel.init
        if kernel.problem and is_openmp and not is_done:
            message = f"the kernel keeps its mode and its worker loop: {kernel.problem}"
            plan.remark(121, kernel.function, message)


def _report_generic_kernels(solution: Solution, plan: Plan) -> None:
    for function in (kernel.function for kernel in generic_kernels(plan.q)):
        if not plan.q.get(spmd, function):
            steps = solution.why(spmd, function).steps
            cause = next(each for each in reversed(steps) if each.attribute is not spmd_amenable)
            at = cause.at if isinstance(cause.at, ir.Instruction) else function
            plan.remark(121, at, f"{function.name} stays generic: {cause.reason}")


def _pass(name: str, steps: Callable[[_Driver], None], summary: str) -> Pass:
    def run(module: ir.Module, context: Context) -> None:
        if context.options["openmp-opt-disable"]:
            return
        if is_host_module(module):
            with module.transaction():
                optimise_host_code(module, context)
        elif is_device_module(module):
            driver = _Driver(module, context, is_postlink=name.endswith("-postlink"))
            with module.transaction():
                steps(driver)
            for remark in driver.remarks:
                context.remark(remark)

    return Pass(name, run, summary=summary, options=_OPTIONS)


PASSES = (
    _pass(
        "openmp-opt",
        _optimise_module,
        "optimise OpenMP code: on a GPU its mode and variables, on the host its runtime calls",
    ),
    _pass("openmp-opt-postlink", _optimise_module, "the same once the device runtime is linked in"),
    _pass(
        "openmp-opt-cgscc",
        _optimise_functions,
        "the parts of openmp-opt that change no kernel's mode",
    ),
)
"""The passes that a pipeline may name."""
