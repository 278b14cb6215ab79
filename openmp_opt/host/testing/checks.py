"""What must hold of a host program after a pass, and of the facts that the pass rests on."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from attributor import ir, solve
from attributor.dataflow import UNREACHED
from attributor.interpreter import Activation, Unsupported, show
from attributor.testing import Failure, Kit, Trial
from openmp_opt.host.control_variables import TASK, Fact, icvs_before
from openmp_opt.host.idleness import idle
from openmp_opt.host.testing.generator import STATEMENTS, generate
from openmp_opt.host.testing.model import HostRun, Task, run_host

_FIELDS = {
    "nthreads-var": "max_threads",
    "dyn-var": "dynamic",
    "max-active-levels-var": "max_active_levels",
}


def _conclusive_run(trial: Trial) -> HostRun | None:
    trial.tally["runs"] += 1
    try:
        ran = run_host(trial.before)
    except Unsupported:
        trial.tally["unsupported runs"] += 1
        return None
    trial.tally["conclusive runs"] += ran.run.outcome == "returned"
    return ran if ran.run.outcome == "returned" else None


def _results(ran: HostRun) -> str:
    return f"{ran.run}, with the output {[show(each.values) for each in ran.run.output]}"


def same_results(trial: Trial) -> Iterator[Failure]:
    if before := _conclusive_run(trial):
        after = run_host(trial.after)
        trial.tally["compared runs"] += 1
        trial.tally["runtime calls saved"] += len(before.tasks) - len(after.tasks)
        if _results(before) != _results(after):
            yield Failure("results", "another result", _results(before), _results(after))


def facts_hold(trial: Trial) -> Iterator[Failure]:
    """The oracles of `idle` and `icvs_before`, on the module as it was before the pass."""
    if not (ran := _conclusive_run(trial)):
        return
    solution, history = solve(trial.before, [], explain=False), _History(ran)
    for call in ran.run.calls:
        if not call.is_external and solution.get(idle, call.function):
            trial.tally["idle calls"] += 1
            for write in call.accesses():
                if write.kind == "write" and write.object and not call.allocated(write.object):
                    claim = f"{call.function.reference} is idle"
                    yield Failure("facts", idle.name, claim, str(write))
        if call in ran.tasks and call.call:
            facts = solution.get(icvs_before, call.call)
            if facts is UNREACHED:
                yield Failure("facts", icvs_before.name, "no run gets there", str(call))
                continue
            for fact in (each for each in facts if not each.depth):
                trial.tally["claims reached"] += 1
                if not history.confirms(fact, call):
                    event = f"{call} finds {_settings(ran.tasks[call])}"
                    yield Failure("facts", icvs_before.name, str(fact), event)
        history.latest[call.parent, call.call] = call


def _settings(task: Task) -> dict[str, int]:
    return {variable: getattr(task, field) for variable, field in _FIELDS.items()}


class _History:
    """The calls of a run so far."""

    def __init__(self, ran: HostRun) -> None:
        self.tasks = ran.tasks
        self.order = {call: number for number, call in enumerate(ran.run.calls)}
        self.calls = list(ran.tasks)
        self.latest: dict[tuple[Activation | None, object], Activation] = {}

    def confirms(self, fact: Fact, call: Activation) -> bool:
        if fact.variable != TASK and fact.variable not in _FIELDS:
            return True  # the model has no such variable
        task = self.tasks[call]
        if isinstance(fact.source, ir.ConstantInt):
            return _settings(task)[fact.variable] == fact.source.value
        source = self.latest.get((call.parent, fact.source)) if fact.source else call.parent
        if source is None:
            return False
        # Only the runtime changes a task, so its next call finds what the source left.
        following = bisect_right(self.calls, self.order[source], key=self.order.__getitem__)
        then = self.tasks[self.calls[following]]
        if fact.variable == TASK:
            return then.opened_by is task.opened_by
        return _settings(then)[fact.variable] == _settings(task)[fact.variable]


KIT = Kit(
    "openmp-host",
    passes=(),
    generate=lambda seed, features, dropped: generate(seed, dropped),
    parts=STATEMENTS,
    checks={"results": same_results, "facts": facts_hold},
)
"""Generated host programs and their checks, for `check_pass` and `attributor check --kit`."""
