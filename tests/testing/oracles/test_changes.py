import pytest

from attributor import AttributorError, ir
from attributor.attributes import CallArgument, Result
from attributor.engine import Attribute
from attributor.portable import Members
from attributor.testing import CheckFailed, change_oracle, check_attribute
from attributor.testing.strategies import Example, Input
from tests.dataflow.examples import agree_on

MODULE = """
@seen = global i8 0
@hidden = internal global i8 0
define internal i8 @low(i8 %y, i8 noundef range(i8 0, 8) %small, ptr %unused) {
  %masked = and i8 %y, 3
  %nothing = and i8 %small, 0
  %both = or i8 %masked, %nothing
  ret i8 %both
}
define i8 @f(i8 %x, i8 %z, i8 %w, i8 %v) {
  store i8 %x, ptr @hidden
  store i8 1, ptr @seen
  %p = getelementptr i8, ptr @seen, i64 0
  store i8 2, ptr %p
  %r = call i8 @low(i8 %x, i8 1, ptr %p)
  %idle = add nuw i8 %z, 1
  %none = and i8 %idle, 0
  %flagged = shl nuw i8 %w, 1
  %is_five = icmp eq i8 %v, 5
  %five = select i1 %is_five, i8 1, i8 0
  %a = add i8 %r, %none
  %b = add i8 %a, %flagged
  %c = add i8 %b, %five
  %bit = and i8 %c, 1
  ret i8 %bit
}
"""


def check(name, needed):
    def named(program):
        low, f = program.definitions
        values = [each for g in (low, f) for each in (*g.arguments, *g.instructions())]
        found = {each.name: each for each in values}
        stores = [each for each in values if isinstance(each, ir.Store)]
        found |= dict(zip(("hidden", "overwritten", "last"), stores, strict=True))
        return found | {"result": Result(low), "passed": CallArgument(found["r"], 0)}

    def rule(q, position):
        return needed if position == named(q.program)[name] else 0

    claimed = Attribute("needed", Members(), rule, positions=lambda program: [named(program)[name]])
    example = Example(MODULE, (Input("f", (1, 1, 1, 4)),))
    return check_attribute(claimed, oracle=change_oracle(agree_on), modules=[example], count=1)


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        *[(name, 1) for name in ("x", "y", "r", "result", "passed")],
        *[(name, 0) for name in ("hidden", "overwritten")],
        ("small", 0),
        ("z", 0),  # it can only make poison of a value that does not matter
    ],
)
def test_what_does_not_matter_may_change(name, needed):
    assert check(name, needed)["claims tested"] == 1


@pytest.mark.parametrize(("name", "needed"), [("x", 0xFF), ("unused", 0)])
def test_a_claim_for_which_nothing_was_changed_is_not_tested(name, needed):
    with pytest.raises(AttributorError, match="tested nothing"):
        check(name, needed)


@pytest.mark.parametrize(
    ("name", "needed", "symptom"),
    [
        *[(name, 2, "the result changes") for name in ("x", "y", "r", "result", "passed")],
        ("v", 0, "with 5 in place of 4"),
        ("last", 0x7F, "memory changes"),
        ("p", 0, "new undefined behaviour"),
    ],
)
def test_what_matters_is_caught(name, needed, symptom, monkeypatch):
    monkeypatch.setattr("attributor.testing.checks.sources.reduce_example", lambda each, _: each)
    with pytest.raises(CheckFailed, match=symptom):
        check(name, needed)
