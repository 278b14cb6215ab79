"""A stopped monitor leaves every pass with a sound module, or a clear error and no change."""

import pytest

from amdgpu.implicit.testing import KIT as INPUTS
from amdgpu.lds.testing import KIT as LDS
from attributor import AttributorError, parse_module, run_passes
from attributor.engine import Monitor
from attributor.passes import Pass
from attributor.testing import check_pass
from attributor.testing.strategies import generate
from openmp_opt.testing import KIT as OPENMP

KITS = {
    "attributor": None,
    "openmp-opt": OPENMP,
    "amdgpu-attributor": INPUTS,
    "amdgpu-lower-module-lds": LDS,
}


class StopsAfter(Monitor):
    """A deadline that falls at the same point in every run: after so many looks at it."""

    def __init__(self, looks):
        super().__init__()
        self.left = looks

    @property
    def stopped(self):
        self.left -= 1
        return self.left < 0


@pytest.mark.parametrize("pipeline", KITS)
def test_a_pass_reports_its_work_to_the_monitor(pipeline):
    kit, monitor = KITS[pipeline], Monitor(profile=True)
    text = kit.generate(0, kit.features, ()) if kit else generate(0).text
    report = run_passes(parse_module(text), pipeline, monitor=monitor)
    assert sum(work.runs for work in monitor.work.values()) > 0
    assert not any("cut" in warning for warning in report.warnings)


@pytest.mark.parametrize("looks", [0, 2])
@pytest.mark.parametrize("pipeline", KITS)
def test_a_stopped_pass_is_sound(pipeline, looks):
    def stop_then_finish(module):
        before, monitor = module.text(), StopsAfter(looks)
        try:
            warnings = run_passes(module, f"{pipeline},verify", monitor=monitor).warnings
        except AttributorError as error:
            refusals.append(str(error))
            assert module.text() == before
        else:
            assert any("a deadline or a cancel" in each for each in warnings) == (monitor.left < 0)
            assert not any("max-iterations" in each for each in warnings)
        run_passes(module, pipeline)  # a false fact or a half-made edit would stay, and show

    refusals = []
    check_pass(stop_then_finish, kit=KITS[pipeline], count=2, seed=0)
    assert all("a deadline or a cancel" in each for each in refusals)


def test_each_pass_runs_and_solves_under_the_monitor():
    seen, monitor = [], Monitor()

    def step(module, context):
        seen.append(context.solve(module, []).program.closed_world and context.monitor.stopped)
        context.monitor.cancel()

    module, passes = parse_module("declare void @f()"), [Pass("step", step, summary="")]
    report = run_passes(
        module, "step,step", extra_passes=passes, monitor=monitor, closed_world=True
    )
    assert (seen, len(report.warnings)) == ([False, True], 1)
