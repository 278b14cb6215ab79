"""The rule checks on a user's attribute that receives contributions."""

from itertools import count

import pytest

from attributor import ir
from attributor.attributes import functions
from attributor.engine import EMPTY, CappedSet, Ordered, attribute, contributor
from attributor.engine.contributions import Inbox
from attributor.testing import CheckFailed, calls_at, check_attribute

CHAIN = """
define void @f() {
  call void @g()
  ret void
}

define internal void @g() {
  call void @h()
  ret void
}

define internal void @h() {
  ret void
}
"""


def direct_calls(q):
    calls = (i for f in q.program.definitions for i in f.instructions() if isinstance(i, ir.Call))
    return [each for each in calls if isinstance(each.callee, ir.Function)]


def ancestors_with(sent):
    """The functions that lead to one by direct calls, if `sent` gives what a call adds."""

    @contributor(positions=direct_calls)
    def calling(q, call):
        above = q.require(ancestors, call.function)
        q.contribute(ancestors, call.callee, Ordered(sent(call.function, above)))

    @attribute(CappedSet(), positions=functions, contributor=calling)
    def ancestors(q, function):
        return EMPTY

    return ancestors


def with_the_caller(caller, above):
    return [caller, *above]


def other_callers(run, function, ancestors):
    direct = (c for c in calls_at(run, function) if c.call and c.call.callee is function)
    return [call for call in direct if call.call.function not in ancestors]


def title_of(attribute, **options):
    with pytest.raises(CheckFailed) as raised:
        check_attribute(attribute, modules=[CHAIN], count=1, **options)
    return raised.value.failures[0].title


def test_a_good_contributor_passes_every_check():
    tally = check_attribute(ancestors_with(with_the_caller), oracle=other_callers, count=20, seed=0)
    assert tally["claims reached"]


def test_a_missing_contribution_is_caught_by_the_oracle():
    forgetful = ancestors_with(lambda caller, above: above)
    assert title_of(forgetful, oracle=other_callers) == "soundness: ancestors"


def test_a_contributor_that_sends_less_on_worse_values_is_caught():
    assert title_of(ancestors_with(lambda caller, above: above or [caller])) == "monotone: calling"


def test_an_impure_contributor_is_caught():
    runs = count()
    assert title_of(ancestors_with(lambda caller, above: [next(runs) % 97])) == "pure: calling"


def test_a_contributor_that_gives_up_leaves_nothing_claimed():
    @contributor(positions=direct_calls)
    def calling(q, call):
        if call.callee.name == "h":
            q.give_up("it is too deep")
        q.contribute(callers, call.callee, Ordered([call]))

    @attribute(CappedSet(), positions=functions, contributor=calling)
    def callers(q, function):
        return EMPTY

    check_attribute(callers, modules=[CHAIN], count=3)


def test_an_engine_that_loses_contributions_is_caught(monkeypatch):
    monkeypatch.setattr(Inbox, "total", property(lambda self: EMPTY, lambda self, value: None))
    assert title_of(ancestors_with(with_the_caller)) == "fixpoint: not a fixpoint"
