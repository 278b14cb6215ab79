"""Budgets, deadlines, progress and profiles."""

from attributor.engine import Monitor, solve
from tests.engine.rules import nothrow, safe


def test_a_spent_budget_keeps_what_was_settled():
    program = {"leaf": [], "f": ["leaf", "g"], "g": ["f"], "later": []}
    solution = solve(program, [(safe, "f")], budget=2)
    assert not solution.complete
    assert solution.values(safe) == {"leaf": True, "f": False, "g": False}
    assert not solution.get(safe, "later")


def test_a_cancel_from_a_report_of_progress_gives_a_sound_result():
    program = {n: [(n + 1) % 2000] for n in range(2000)} | {"leaf": []}
    monitor = Monitor(on_progress=Monitor.cancel)
    solution = solve(program, [(nothrow, "leaf"), nothrow], monitor=monitor)
    assert not solution.complete
    assert 0 < monitor.runs < 2000
    assert [f for f, holds in solution.values(nothrow).items() if holds] == ["leaf"]


def test_a_deadline_that_has_passed_allows_no_run():
    solution = solve({"f": []}, [nothrow], monitor=Monitor(timeout=0))
    assert (solution.complete, solution.get(nothrow, "f")) == (False, False)
    assert solve({"f": []}, [nothrow], monitor=Monitor(timeout=3600)).complete


def test_a_profile_sums_the_work_of_every_solve():
    monitor = Monitor(profile=True)
    for _ in range(2):
        solve({"f": ["g"], "g": []}, [nothrow], monitor=monitor)
    assert {name: work[:2] for name, work in monitor.work.items()} == {
        "nothrow": (4, 4),
        "callees (input)": (4, 4),
    }
