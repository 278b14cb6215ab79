"""A deadline or a cancel leaves kernels that compute the same."""

import pytest

from attributor import parse_module, run_passes
from attributor.testing import check_pass
from openmp_opt.testing import KIT
from tests.openmp_opt.handwritten import REGION, configuration, kernel, module_text
from tests.stopping import run_stopped


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_generated_kernels_keep_their_results(share):
    def stopped(module):
        run_stopped(module, "openmp-opt", share)

    tally = check_pass(stopped, kit=KIT, count=4, seed=int(share * 100))
    assert tally["conclusive runs"] == tally["runs"] > 0


def test_a_stop_blames_no_code_and_a_later_run_finishes_the_work():
    code = f"""%x = call ptr @__kmpc_alloc_shared(i64 4)
      store i32 1, ptr %x
      store i32 2, ptr %out
      {REGION}
      call void @__kmpc_free_shared(ptr %x, i64 4)"""
    modes = set()
    for tenths in range(10):
        module = parse_module(module_text(kernel(code), has_runtime=True))
        report = run_stopped(module, "openmp-opt", tenths / 10)
        assert len(report.warnings) == 1
        assert {remark.kind for remark in report.remarks} <= {"passed"}
        modes.add(configuration(module)[2])
        run_passes(module, "openmp-opt")
        assert configuration(module) == (0, 0, 3)
    assert modes == {1, 3}
