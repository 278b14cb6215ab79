from functools import partial

from attributor.testing.checks.case import Case
from attributor.testing.checks.passes import pass_checks, run_tool, transform_of
from attributor.testing.strategies import example_for
from tests.documents import ROOT, blocks_of

MODULES = [
    b.text for b in blocks_of(ROOT / "docs/explanation/llvm-faults.md") if b.language == "llvm"
]


def first_kind(transform, text):
    check = pass_checks(transform)["refinement"]
    failures = (each for seed in range(12) for each in check(Case(example_for(text, seed), seed)))
    return next((failure.kind for failure in failures), None)


def test_each_documented_module_shows_another_fault_of_llvm(llvm):
    llvm.need("opt-22")
    opt = partial(run_tool, "opt-22 -S -passes=attributor")
    assert len({first_kind(opt, text) for text in MODULES} - {None}) == len(MODULES) == 6


def test_our_pass_has_none_of_them():
    assert {first_kind(transform_of("attributor"), text) for text in MODULES} == {None}
