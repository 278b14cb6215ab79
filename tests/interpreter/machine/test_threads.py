"""Teams of threads: barriers, races and deadlocks."""

import threading

import pytest

from attributor.interpreter import Unsupported
from tests.interpreter.running import run_ir

BARRIER = "call void @llvm.amdgcn.s.barrier()"
FLAG = "ptr @flag"


def team(first, others, then="%r = add i32 0, 0", threads=3, **options):
    """Thread 0 runs `first`, the rest `others`, and all go on to `then`."""
    text = f"""@flag = global i32 0 | @mine = thread_local global i32 0 | declare void @e()
    define i32 @f() {{ %id = call i32 @llvm.amdgcn.workitem.id.x() | %z = icmp eq i32 %id, 0
      br i1 %z, label %first, label %others
    first: | {first} | br label %then
    others: | {others} | br label %then
    then: | {then} | ret i32 %r | }}"""
    return [run_ir(text, threads=threads, seed=seed, **options) for seed in range(8)]


def outcomes(runs):
    return {run.outcome for run in runs}


def test_a_barrier_orders_a_write_before_the_reads():
    runs = team("store i32 5, ptr @g", "", f"{BARRIER} | %r = load i32, ptr @g")
    assert {(run.values, run.is_deterministic) for run in runs} == {((5, 5, 5), True)}


def test_without_it_every_schedule_shows_the_race():
    runs = team("store i32 5, ptr @g", "", "%r = load i32, ptr @g")
    assert outcomes(runs) == {"race"}
    assert all("store i32 5" in str(run) and "load i32" in str(run) for run in runs)


@pytest.mark.parametrize(
    ("before", "store", "load", "after", "outcome"),
    [
        ("", "release", "acquire", "", "returned"),
        ("", "monotonic", "acquire", "", "race"),
        ("", "release", "monotonic", "", "race"),
        ("fence release", "monotonic", "monotonic", "fence acquire", "returned"),
    ],
)
def test_a_flag_passes_data_only_with_release_and_acquire(before, store, load, after, outcome):
    runs = team(
        f"store i32 5, ptr @g | {before} | store atomic i32 1, {FLAG} {store}, align 4",
        f"%x = load atomic i32, {FLAG} {load}, align 4 | %set = icmp ne i32 %x, 0 | br i1 %set, label %go, label %others | go: | {after}",
        "%r = load i32, ptr @g",
    )
    assert outcomes(runs) == {outcome}


def test_the_seed_decides_the_order_of_atomics():
    def tickets():
        return team("", "", f"%r = atomicrmw add {FLAG}, i32 1 monotonic")

    orders = [run.values for run in tickets()]
    assert orders == [run.values for run in tickets()]
    assert len(set(orders)) > 1
    assert {tuple(sorted(order)) for order in orders} == {(0, 1, 2)}
    assert not any(run.is_deterministic for run in tickets())


def test_a_barrier_that_a_thread_skips():
    assert outcomes(team("", BARRIER)) == {"returned"}
    runs = team("", "call void @e()", externals={"e": lambda machine: machine.barrier()})
    assert {run.fault.detail for run in runs} == {"threads 1, 2 wait for the barrier"}
    assert outcomes(runs) == {"deadlock"}


def test_a_thread_local_variable_is_not_shared():
    runs = team("", "", f"store i32 %id, ptr @mine | {BARRIER} | %r = load i32, ptr @mine")
    assert {run.values for run in runs} == {(0, 1, 2)}


def test_unordered_output_depends_on_the_schedule():
    put = "%r = call i32 @putchar(i32 %id)"
    assert not any(run.is_deterministic for run in team("", "", put))
    in_turn = team(f"%a = call i32 @putchar(i32 65) | {BARRIER}", f"{BARRIER} | %b = call i32 @putchar(i32 66)", threads=2)  # fmt: skip
    assert {(run.stdout, run.is_deterministic) for run in in_turn} == {(b"AB", True)}


def test_an_error_on_one_thread_ends_them_all():
    before = threading.active_count()
    with pytest.raises(Unsupported, match="@e"):
        team("call void @e()", BARRIER)
    assert threading.active_count() == before
