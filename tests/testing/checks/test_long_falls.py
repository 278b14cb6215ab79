"""A rule that keeps falling is told to widen, on a small module."""

from itertools import count

import pytest

from attributor import ir, solve
from attributor.attributes import values
from attributor.dataflow.llvm import ValueAnalysis
from attributor.engine import BoundedInteger, attribute
from attributor.testing import CheckFailed, check_analysis, check_attribute, check_pass

LOOP = """
define i32 @f(i32 %n) {
entry:
  %unrelated = mul i32 %n, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  ret i32 %unrelated
}
"""


def most_of(value, of, worst):
    match value:
        case ir.ConstantInt():
            return value.value
        case ir.BinaryOp("add", left, right):
            return of(left) + of(right)
        case ir.Phi():
            return max(map(of, value.operands))
    return worst


def upper_bound(worst=1 << 32, stuck_at=None):
    @attribute(BoundedInteger(best=0, worst=worst), positions=values)
    def most(q, value):
        found = most_of(value, lambda each: q.get(most, each), worst)
        return all(n for n in count(1)) if found == stuck_at else found

    return most


def failure_of(check, *arguments):
    with pytest.raises(CheckFailed) as raised:
        check(*arguments, modules=LOOP, count=1)
    (failure,) = raised.value.failures
    assert failure.check == "widening"
    return failure


def test_the_failure_has_the_cycle_and_a_reduced_module():
    failure = failure_of(check_attribute, upper_bound())
    assert "needs a widening" in failure.event
    assert "`%i = phi" in failure.event
    assert "`%next = add" in failure.event
    assert "mul" not in failure.module


def test_a_fall_that_ends_in_time_is_no_failure():
    assert check_attribute(upper_bound(worst=1000), modules=LOOP, count=1)["modules"] == 1


def test_a_long_fall_that_uses_up_the_time_is_no_hang(monkeypatch):
    monkeypatch.setattr("attributor.testing.checks.search._SECONDS_FOR_A_CHECK", 0.1)
    monkeypatch.setattr("attributor.testing.checks.sources.reduce_example", lambda e, _: e)
    failure_of(check_attribute, upper_bound(stuck_at=400))


def test_a_data_flow_analysis(monkeypatch):
    monkeypatch.setattr("attributor.engine.long_falls._OVERDUE", 256)

    class Most(ValueAnalysis):
        lattice = BoundedInteger(best=0, worst=1 << 32)

        def evaluate(self, q, value, of):
            return most_of(value, of, self.lattice.worst)

    failure = failure_of(check_analysis, Most(), lambda most, value, type: value <= most)
    assert "%i" in failure.event


def test_a_pass(monkeypatch):
    monkeypatch.setattr("attributor.testing.checks.sources.reduce_example", lambda e, _: e)

    def rewrite(module):
        solve(module, [upper_bound()])

    failure_of(check_pass, rewrite)
