"""The interpreter checks the layer. ATTRIBUTOR_TEST_SCALE=20 tries twenty times the programs."""

import os
from functools import partial

import pytest

from attributor import AttributorError
from attributor.dataflow import CallStrings, Summaries
from attributor.testing import CheckFailed, check_analysis, check_attribute
from tests.dataflow.counting import counting_program
from tests.dataflow.examples import Intervals, NeededBits, agree_on, within

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))
each_kind_of_context = pytest.mark.parametrize(
    ("seed", "contexts"),
    [(0, None), (1000, CallStrings(1)), (2000, CallStrings(2)), (3000, Summaries(2))],
    ids=str,
)
LOOP = """
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret i32 %next
}
"""


@each_kind_of_context
def test_the_runs_of_the_kits_programs_lie_within_the_intervals(seed, contexts):
    tally = check_analysis(Intervals(contexts=contexts), within, count=3 * SCALE, seed=seed)
    assert tally["claims reached"]


@each_kind_of_context
def test_the_runs_of_programs_that_count_lie_within_the_intervals(seed, contexts):
    programs = [counting_program(seed + n) for n in range(6 * SCALE)]
    options = {"modules": programs, "count": 1, "rules": False, "closed_world": True}
    assert check_analysis(Intervals(contexts=contexts), within, **options)["claims reached"] > 100


@each_kind_of_context
def test_bits_that_are_not_needed_may_be_flipped(seed, contexts):
    check = partial(check_analysis, NeededBits(contexts=contexts), agree_on, rules=False)
    programs = [counting_program(seed + n) for n in range(4 * SCALE)]
    tallies = [check(modules=programs, count=1, closed_world=each) for each in (False, True)]
    assert all(each["changed runs"] for each in tallies)
    assert check(count=4 * SCALE, seed=seed)["changed runs"]


def test_a_backward_analysis_keeps_the_contract_of_rules():
    assert check_attribute(NeededBits().attribute, count=3 * SCALE, seed=0)["modules"]


def test_a_wrong_refinement_is_caught():
    class OffByOne(Intervals):
        def assume(self, q, left, predicate, right):
            return super().assume(q, left, predicate.replace("sge", "sgt"), right)

    with pytest.raises(CheckFailed, match="soundness: off_by_one"):
        check_analysis(OffByOne(), within, modules=LOOP, count=1)


def test_a_rule_that_is_not_monotone_is_caught():
    class Fickle(Intervals):
        def evaluate(self, q, value, of):
            found = super().evaluate(q, value, of)
            is_wide = value.name == "next" and found[0] != found[1]
            return (2, 3) if is_wide else found

    with pytest.raises(CheckFailed, match="monotone: fickle"):
        check_attribute(Fickle().attribute, modules=LOOP, count=1)


def test_an_attribute_is_no_analysis():
    with pytest.raises(AttributorError, match="check_attribute takes any attribute"):
        check_analysis(NeededBits().attribute, agree_on)
