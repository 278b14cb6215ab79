"""The passes: each rewrite in turn on a solution of the module as it then is.

One decision feeds the next (where a variable lives, what needs a guard, the mode, what folds), so
no rewrite ever acts on what another only assumes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from attributor.attributes import solve
from attributor.engine import Query, Solution
from attributor.ir import Instruction, Module
from attributor.passes import Context, Option, Pass, PipelineError
from attributor.rewrites import Remark, remove_unused
from openmp_opt._barriers import remove_barriers
from openmp_opt._folding import clear_nesting_flags, deduplicate_runtime_calls, fold_runtime_calls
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

# In order, each with the switch that turns it off. A worker loop fixes its kernel's mode, so the
# late rewrites wait until the early ones have nothing more to do.
_EARLY: list[tuple[str, Rewrite]] = [
    ("internalization", internalize_callees),
    ("deglobalization", deglobalize),
    ("spmdization", spmdize),
    ("folding", fold_runtime_calls),
    ("folding", clear_nesting_flags),
]
_LATE: list[tuple[str, Rewrite]] = [
    ("state-machine-rewrite", build_state_machines),
    ("deduplication", deduplicate_runtime_calls),
    ("barrier-elimination", remove_barriers),
]
_WITHIN_FUNCTIONS = ("deduplication", "barrier-elimination", "deglobalization")
_OPTIONS = (
    Option("openmp-opt-disable", bool, False, "do nothing"),
    *(
        Option(f"openmp-opt-disable-{name}", bool, False, f"leave out {name.replace('-', ' ')}")
        for name in dict(_EARLY + _LATE)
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
        self.done: list[Remark] = []
        self.findings: dict[Rewrite, list[Remark]] = {}  # what each said when it last ran
        self.is_cut_short = False
        self._solved: tuple[int, Solution] | None = None
        self._idle_at: dict[Rewrite, int] = {}  # the revision at which each found nothing to do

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

    def solution(self) -> Solution:
        if self._solved is None or self._solved[0] != self.module.revision:
            self._solved = self.module.revision, self.solve()
        return self._solved[1]

    def plan(self, solution: Solution, rewrite: Rewrite) -> Round:
        def planned(q: Query) -> Round:
            round = Round(q, self.settings)
            rewrite(round)
            return round

        with self.module.frozen():
            return solution.ask(planned)

    def apply(self, rewrite: Rewrite) -> bool:
        """Plan and make one rewrite, and say whether the module changed."""
        if self._idle_at.get(rewrite) == self.module.revision:
            return False
        solution = self.solution()
        round = self.plan(solution, rewrite)
        if not solution.complete:
            self.is_cut_short = True
            return False
        if not round.edits.apply():
            self._idle_at[rewrite] = self.module.revision
            self.findings[rewrite] = round.remarks
            return False
        # A kernel gets its worker loop once, so what is said about that is final too.
        is_final = rewrite is build_state_machines
        self.done += [each for each in round.remarks if is_final or each.kind == "passed"]
        return True

    def settle(self, rewrites: list[tuple[str, Rewrite]], *, sweep: bool = True) -> None:
        """Make the rewrites that are switched on until none has more to do."""
        before = None
        while before != self.module.revision:
            before = self.module.revision
            if sweep:
                self.remove_dead_functions(spared=SPMD_HELPERS + MACHINE_HELPERS)
            for name, rewrite in rewrites:
                while self.is_enabled(name) and self.apply(rewrite):
                    pass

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
        solution = self.solve(explain=True)
        self.done += self.plan(solution, _report_unknown_shapes).remarks
        if self.is_enabled("spmdization"):
            self.done += self.plan(solution, partial(_report_generic_kernels, solution)).remarks

    def report(self) -> None:
        for remark in dict.fromkeys(chain(self.done, *self.findings.values())):
            self.context.remark(remark)
        if self.is_cut_short:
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
            cause = solution.why(spmd, kernel.function).steps[-1]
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
                [each for each in _EARLY + _LATE if each[0] in _WITHIN_FUNCTIONS], sweep=False
            )
        else:
            driver.settle(_EARLY)
            driver.explain_kernels()  # now, while they still have their first shape
            driver.settle(_LATE + _EARLY)
            driver.remove_dead_functions(spared=driver.helpers_for_a_later_run())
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
