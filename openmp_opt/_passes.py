"""The passes: each rewrite in turn on a solution of the module as it then is.

One decision feeds the next (where a variable lives, what needs a guard, the mode, what folds), so
no rewrite ever acts on what another only assumes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from attributor.engine import Query, Solution
from attributor.errors import AttributorError
from attributor.ir import Instruction, Module
from attributor.passes import Context, Option, Pass, PipelineError
from attributor.rewrites import Remark, remove_unused
from openmp_opt._assumed import spmd_amenable
from openmp_opt._barriers import remove_barriers
from openmp_opt._folding import (
    clear_nesting_flags,
    deduplicate_runtime_calls,
    drop_wrappers,
    fold_runtime_calls,
)
from openmp_opt._globalization import deglobalize
from openmp_opt._internalize import internalize_callees
from openmp_opt._kernels import GENERIC, is_device_module
from openmp_opt._round import Round, Settings
from openmp_opt._runtime import MACHINE_HELPERS, SPMD_HELPERS, Helper, call_models
from openmp_opt._spmd import spmd
from openmp_opt._spmdize import spmdize
from openmp_opt._state_machine import build_state_machines
from openmp_opt._virtual import may_get_a_loop, may_turn_spmd, virtual_uses

Rewrite = Callable[[Round], None]

# Rewrites that are planned on one solution, each with the switch that turns it off.
Stage = tuple[tuple[str, Rewrite], ...]

# In order. A worker loop fixes its kernel's mode, so the late stages wait until the early ones have
# nothing more to do. Guards add no region, so what follows from the regions needs no solve between.
_EARLY: list[Stage] = [
    (("internalization", internalize_callees),),
    (("deglobalization", deglobalize),),
    (("spmdization", spmdize), ("folding", drop_wrappers), ("folding", clear_nesting_flags)),
    (("folding", fold_runtime_calls),),
]
_LATE: list[Stage] = [
    (("state-machine-rewrite", build_state_machines),),
    (("deduplication", deduplicate_runtime_calls),),
    (("barrier-elimination", remove_barriers),),
]
_WITHIN_FUNCTIONS = ("deduplication", "barrier-elimination", "deglobalization")
_OPTIONS = (
    Option("openmp-opt-disable", bool, False, "do nothing"),
    *(
        Option(f"openmp-opt-disable-{name}", bool, False, f"leave out {name.replace('-', ' ')}")
        for name in dict(chain(*_EARLY, *_LATE))
    ),
    Option("openmp-opt-verbose-remarks", bool, False, "also report each folded runtime call"),
    Option("openmp-opt-max-iterations", int, None, "stop a solve after this many sweeps' work"),
    Option("openmp-opt-shared-limit", int, None, "the most bytes to move to shared memory"),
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
            is_verbose=options["openmp-opt-verbose-remarks"],
        )
        self.done: list[Remark] = []
        self.findings: dict[Stage, list[Remark]] = {}  # what each said when it last ran
        self.is_cut_short = False
        self._swept_at: int | None = None
        self._solved: tuple[int, Solution] | None = None
        self._idle_at: dict[Stage, int] = {}  # the revision at which each found nothing to do

    def is_enabled(self, name: str) -> bool:
        return not self.context.options[f"openmp-opt-disable-{name}"]

    def solve(self, *, explain: bool = False) -> Solution:
        module, context = self.module, self.context
        return context.solve(
            module,
            [],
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

    def solution(self) -> Solution:
        if self._solved is None or self._solved[0] != self.module.revision:
            self._solved = None  # so that two solutions never take memory at once
            self._solved = self.module.revision, self.solve()
        return self._solved[1]

    def plan(self, solution: Solution, *rewrites: Rewrite) -> Round | None:
        """None if the solve was cut short: what it lost is not the program's fault."""

        def planned(q: Query) -> Round:
            round = Round(q, self.settings)
            for rewrite in rewrites:
                rewrite(round)
            return round

        try:
            with self.module.frozen():
                round = solution.ask(planned)
        except AttributorError:
            if solution.complete:  # else a fact may have outlived its grounds
                raise
        self.is_cut_short |= not solution.complete
        return round if solution.complete else None

    def apply(self, stage: Stage) -> bool:
        """Plan and make the rewrites of a stage, and say whether the module changed."""
        rewrites = [rewrite for name, rewrite in stage if self.is_enabled(name)]
        is_idle = not rewrites or self._idle_at.get(stage) == self.module.revision
        if is_idle or self.context.monitor.stopped:
            return False
        round = self.plan(self.solution(), *rewrites)
        if round is None:
            return False
        if not round.edits.apply():
            self._idle_at[stage] = self.module.revision
            self.findings[stage] = round.remarks
            return False
        # A kernel gets its worker loop once, so what is said about that is final too.
        is_final = build_state_machines in rewrites
        self.done += [each for each in round.remarks if is_final or each.kind == "passed"]
        self.findings.pop(stage, None)
        return True

    def settle(self, stages: list[Stage], *, sweep: bool = True) -> None:
        """Make the rewrites that are switched on until none has more to do."""
        before = None
        while before != self.module.revision:
            before = self.module.revision
            for stage in stages:
                has_changed = True
                while has_changed:
                    if sweep and self._swept_at != self.module.revision:
                        self.remove_dead_functions(spared=SPMD_HELPERS + MACHINE_HELPERS)
                        self._swept_at = self.module.revision
                    has_changed = self.apply(stage)

    def remove_dead_functions(self, *, spared: Iterable[Helper]) -> None:
        kept = {self.module.symbol(helper.name) for helper in spared}
        used = {use.value for use in self.context.virtual_uses}
        functions = (
            each for each in self.module.functions if each not in kept and each not in used
        )
        remove_unused(self.module, [f for f in functions if not f.comdat and not f.has("optnone")])

    def helpers_for_a_later_run(self) -> Iterator[Helper]:
        """What a rewrite that is switched off would call."""
        may_spmdize = self.is_enabled("spmdization")
        if not may_spmdize and self.solution().ask(may_turn_spmd):
            yield from SPMD_HELPERS
        if not self.is_enabled("state-machine-rewrite"):
            if self.solution().ask(partial(may_get_a_loop, may_spmdize=may_spmdize)):
                yield from MACHINE_HELPERS

    def explain_kernels(self) -> None:
        if self.context.monitor.stopped or not self.context.wants_remarks("analysis"):
            return
        rounds = [self.plan(self.solution(), _report_unknown_shapes)]
        if self.is_enabled("spmdization") and self.solution().ask(may_turn_spmd):
            solution = self.solve(explain=True)
            rounds.append(self.plan(solution, partial(_report_generic_kernels, solution)))
        self.done += [remark for round in rounds if round for remark in round.remarks]

    def report(self) -> None:
        for remark in dict.fromkeys(chain(self.done, *self.findings.values())):
            self.context.remark(remark)
        if self.is_cut_short and not self.context.monitor.stopped:
            self.context.warn("-openmp-opt-max-iterations cut a solve short, so less was done")


def _report_unknown_shapes(round: Round) -> None:
    for kernel in round.kernels:
        is_openmp = kernel.init or kernel.function.has('"kernel"')
        has_own_loop = kernel.mode == GENERIC and not kernel.uses_generic_loop
        if kernel.problem and is_openmp and not has_own_loop:
            message = f"the kernel keeps its mode and its worker loop: {kernel.problem}"
            round.remark("analysis", 121, kernel.function, message)


def _report_generic_kernels(solution: Solution, round: Round) -> None:
    for kernel in round.kernels:
        if kernel.is_open and not round.q.get(spmd, kernel.function):
            steps = solution.why(spmd, kernel.function).steps
            cause = next(each for each in reversed(steps) if each.attribute is not spmd_amenable)
            at = cause.at if isinstance(cause.at, Instruction) else kernel.function
            round.remark(
                "analysis", 121, at, f"{kernel.function.name} stays generic: {cause.reason}"
            )


def _run(module: Module, context: Context, *, is_postlink: bool, is_local: bool = False) -> None:
    if context.options["openmp-opt-disable"] or not is_device_module(module):
        return
    driver = _Driver(module, context, is_postlink=is_postlink)
    with module.transaction():
        if is_local:
            driver.settle(
                [each for each in _EARLY + _LATE if each[0][0] in _WITHIN_FUNCTIONS], sweep=False
            )
        else:
            driver.settle(_EARLY)
            driver.explain_kernels()  # now, while they still have their first shape
            driver.settle(_LATE + _EARLY)
            spared = tuple(driver.helpers_for_a_later_run())
            if not context.monitor.stopped:  # else a later run may need any of them
                driver.remove_dead_functions(spared=spared)
    driver.report()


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
"""The passes that a pipeline may name."""
