"""The passes: each rewrite in turn on a solve of its own, until none has more to do.

One decision feeds the next (where a variable lives, what needs a guard, the mode, what folds), so
no rewrite ever acts on what another only assumes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from attributor.attributes import solve
from attributor.engine import Query, Solution
from attributor.ir import Function, Instruction, Module
from attributor.passes import Context, Option, Pass, PipelineError
from attributor.rewrites import Remark, remove_unused
from openmp_opt._barriers import remove_barriers
from openmp_opt._folding import clear_nesting_flags, deduplicate_runtime_calls, fold_runtime_calls
from openmp_opt._globalization import deglobalize
from openmp_opt._internalize import internalize_callees
from openmp_opt._kernels import GENERIC, is_device_module
from openmp_opt._round import Round, Settings
from openmp_opt._runtime import MACHINE_HELPERS, SPMD_HELPERS, call_models
from openmp_opt._spmd import spmd
from openmp_opt._spmdize import spmdize
from openmp_opt._state_machine import build_state_machines
from openmp_opt._virtual import virtual_uses

Rewrite = Callable[[Round], None]

# In order, each with the switch that turns it off.
_REWRITES: list[tuple[str, Rewrite]] = [
    ("internalization", internalize_callees),
    ("deglobalization", deglobalize),
    ("spmdization", spmdize),
    ("folding", fold_runtime_calls),
    ("folding", clear_nesting_flags),
    ("state-machine-rewrite", build_state_machines),
    ("deduplication", deduplicate_runtime_calls),
    ("barrier-elimination", remove_barriers),
]
_WITHIN_FUNCTIONS = ("deduplication", "barrier-elimination", "deglobalization")
_OPTIONS = (
    Option("openmp-opt-disable", bool, False, "do nothing"),
    *(
        Option(f"openmp-opt-disable-{name}", bool, False, f"leave out {name.replace('-', ' ')}")
        for name in dict(_REWRITES)
    ),
    Option("openmp-opt-verbose-remarks", bool, False, "also report each folded runtime call"),
    Option("openmp-opt-max-iterations", int, None, "stop a solve after this many sweeps' work"),
    Option("openmp-opt-shared-limit", int, None, "the most bytes to move to shared memory"),
    Option(
        "openmp-opt-unsound-assume-full-launch",
        bool,
        False,
        "take a kernel's thread and team limits for its launch sizes; wrong for a smaller launch",
    ),
)
_RUNS_PER_INSTRUCTION = 4


class _Driver:
    def __init__(self, module: Module, context: Context, *, is_postlink: bool) -> None:
        self.module = module
        self.context = context
        options = context.options
        init = module.symbol("__kmpc_target_init")
        has_body = init is not None and not init.is_declaration
        self.settings = Settings(
            is_linked=is_postlink or (init is not None and init.is_local),
            has_runtime_body=has_body,
            shared_limit=options["openmp-opt-shared-limit"],
            assumes_full_blocks=options["openmp-opt-unsound-assume-full-launch"],
            is_verbose=options["openmp-opt-verbose-remarks"],
        )
        self.findings: dict[Remark, None] = {}
        self._solved: tuple[int, Solution] | None = None

    def is_enabled(self, name: str) -> bool:
        return not self.context.options[f"openmp-opt-disable-{name}"]

    def solve(self, *, explain: bool = False) -> Solution:
        module, context = self.module, self.context
        return solve(
            module,
            [],
            closed_world=context.closed_world,
            respect_optnone=True,
            call_models=[*call_models(module), *context.call_models],
            virtual_uses=[
                *virtual_uses(module, may_spmdize=self.is_enabled("spmdization")),
                *context.virtual_uses,
            ],
            budget=self._budget(),
            explain=explain,
        )

    def _budget(self) -> int | None:
        sweeps: int | None = self.context.options["openmp-opt-max-iterations"]
        if sweeps is not None and sweeps < 0:
            raise PipelineError("-openmp-opt-max-iterations must not be negative")
        blocks = (block for function in self.module.functions for block in function.blocks)
        return sweeps and sweeps * _RUNS_PER_INSTRUCTION * sum(len(b.instructions) for b in blocks)

    def apply(self, rewrite: Rewrite) -> bool:
        """Plan and make one rewrite, and say whether the module changed."""
        if self._solved is None or self._solved[0] != self.module.revision:
            self._solved = self.module.revision, self.solve()
        solution = self._solved[1]

        def planned(q: Query) -> Round:
            round = Round(q, self.settings)
            rewrite(round)
            return round

        with self.module.frozen():
            round = solution.ask(planned)
        if not solution.complete:
            self.context.warn("-openmp-opt-max-iterations cut a solve short, so less was done")
            return False
        changed = round.edits.apply()
        for remark in round.remarks:
            if remark.kind == "passed" or (changed and rewrite is build_state_machines):
                self.context.remark(remark)
            else:
                self.findings[remark] = None
        return changed

    def remove_dead_functions(self, *, spare_helpers: bool) -> None:
        """A function with a virtual use is spared for as long as its rewrite may still happen."""
        spared = {use.value for use in self.context.virtual_uses}
        for name, helpers in (
            ("spmdization", SPMD_HELPERS),
            ("state-machine-rewrite", MACHINE_HELPERS),
        ):
            if spare_helpers or not self.is_enabled(name):
                uses = virtual_uses(self.module, may_spmdize=self.is_enabled("spmdization"))
                names = {helper.name for helper in helpers}
                spared |= {
                    use.value
                    for use in uses
                    if isinstance(use.value, Function)
                    and use.value.name in names
                    and (spare_helpers or self.solve().ask(use.may_appear))
                }
        dead = (
            each for each in self.module.functions if each not in spared and each.comdat is None
        )
        remove_unused(self.module, [each for each in dead if not each.has("optnone")])

    def explain_generic_kernels(self) -> None:
        solution = self.solve(explain=True)

        def report(q: Query) -> list[Remark]:
            round = Round(q, self.settings)
            for kernel in round.kernels:
                is_rewritten = kernel.mode == GENERIC and not kernel.uses_generic_loop
                if (kernel.init or kernel.function.has('"kernel"')) and kernel.mode in (
                    GENERIC,
                    None,
                ):
                    if not (is_rewritten and kernel.problem) and not q.get(spmd, kernel.function):
                        cause = solution.why(spmd, kernel.function).steps[-1]
                        at = cause.at if isinstance(cause.at, Instruction) else kernel.function
                        message = f"{kernel.function.name} stays generic: {cause.reason}"
                        round.remark("analysis", 121, at, message)
            return round.remarks

        for remark in solution.ask(report):
            self.context.remark(remark)


def _run(module: Module, context: Context, *, is_postlink: bool, is_local: bool = False) -> None:
    if context.options["openmp-opt-disable"] or not is_device_module(module):
        return
    driver = _Driver(module, context, is_postlink=is_postlink)
    rewrites = [
        rewrite
        for name, rewrite in _REWRITES
        if driver.is_enabled(name) and (not is_local or name in _WITHIN_FUNCTIONS)
    ]
    explained = is_local or not driver.is_enabled("spmdization")
    with module.transaction():
        while True:
            driver.findings.clear()
            if not is_local:
                driver.remove_dead_functions(spare_helpers=True)
            for rewrite in rewrites:
                if rewrite is build_state_machines and not explained:
                    explained = True  # now, while the kernels still have their first shape
                    driver.explain_generic_kernels()
                if driver.apply(rewrite):
                    break
            else:
                break
        if not explained:
            driver.explain_generic_kernels()
        if not is_local:
            driver.remove_dead_functions(spare_helpers=False)
    for remark in driver.findings:
        context.remark(remark)


PASSES = (
    Pass(
        "openmp-opt",
        partial(_run, is_postlink=False),
        summary="optimise OpenMP device code: SPMD mode, worker loops, globalized variables",
        options=_OPTIONS,
    ),
    Pass(
        "openmp-opt-postlink",
        partial(_run, is_postlink=True),
        summary="the same once the device runtime is linked in",
        options=_OPTIONS,
    ),
    Pass(
        "openmp-opt-cgscc",
        partial(_run, is_postlink=False, is_local=True),
        summary="the parts of openmp-opt that change no kernel's mode",
        options=_OPTIONS,
    ),
)
