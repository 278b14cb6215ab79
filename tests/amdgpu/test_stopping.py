"""A deadline or a cancel leaves a right module, or the old one and an error that says so."""

import pytest

from amdgpu.implicit.testing import generate as generate_inputs
from amdgpu.lds.testing import check_lowering
from attributor import ir, run_passes
from tests.amdgpu.lds.modules import PASS, kernel, owned, parse, sizes
from tests.stopping import run_stopped

SHARES = [0, 0.3, 0.6, 0.9]


@pytest.mark.parametrize("share", SHARES)
def test_lowered_kernels_keep_their_results(share):
    def lowered(text):
        module = ir.parse_module(text)
        run_stopped(module, PASS, share)
        return module.text()

    tally = check_lowering(lowered, count=1, seed=int(share * 100))
    assert tally["launches that use static LDS"]


def choosing(size):
    """@k calls one of two functions by pointer, and a third has its address taken too."""
    return parse(
        *(owned(name, size) for name in "abc"),
        "@hook = addrspace(1) externally_initialized global ptr @use_c\n",
        kernel(
            "k",
            "%f = select i1 %c, ptr @use_a, ptr @use_b",
            "call void %f()",
            parameters="i1 %c",
            tail='"target-cpu"="gfx90a"',
        ),
    )


@pytest.mark.parametrize("share", SHARES)
def test_lowering_is_finished(share):
    module = choosing(30000)
    run_stopped(module, PASS, share)
    assert sizes(module) == {"k": "60000"}


@pytest.mark.parametrize("share", SHARES)
def test_inputs_are_marked_wholly_or_not_at_all(share):
    marked = ir.parse_module(generate_inputs(3))
    run_passes(marked, "amdgpu-attributor")
    for text in (generate_inputs(3), marked.text()):
        module = ir.parse_module(text)
        report = run_stopped(module, "amdgpu-attributor", share)
        assert (module.text(), len(report.warnings)) == (text, 1)


@pytest.mark.parametrize("share", SHARES)
def test_hostcalls_are_not_marked_by_guess(share):
    module = ir.parse_module(text := generate_inputs(3))
    with pytest.raises(ir.IRError, match="which functions need hostcall"):
        run_stopped(module, "amdgpu-attributor", share, options={"amdgpu-mark-hostcalls": True})
    assert module.text() == text


@pytest.mark.parametrize("share", SHARES)
def test_selection_is_finished(share):
    module = parse(owned("a", 4), owned("b", 4), kernel("k", "call void @use_a()"))
    run_stopped(module, "hipstdpar-select-accelerator-code", share)
    assert [each.name for each in module.functions] == ["use_a", "k"]
