from itertools import count

import pytest
from hypothesis import strategies as st

from attributor import AttributorError, attributes, ir
from attributor.attributes import functions, live_instructions
from attributor.engine import FLAG, BitSet, BoundedInteger, CappedSet, Interval, Map, Product, Query
from attributor.engine import attribute as declare
from attributor.engine.solver import Solver
from attributor.testing import CheckFailed, calls_at, check_attribute, check_lattice

CYCLE = """
define void @f(i1 %again) {
  br i1 %again, label %more, label %done
more:
  call void @g()
  br label %done
done:
  ret void
}

define internal void @g() {
  call void @h()
  ret void
}

define internal void @h() {
  call void @f(i1 false)
  call void @outside()
  ret void
}

declare void @outside()
"""
UNCALLED = "define void @f() {\n  ret void\n}\n\ndefine internal void @g() {\n  ret void\n}\n"


def failure_of(attribute, **options):
    with pytest.raises(CheckFailed) as raised:
        check_attribute(attribute, **options)
    (failure,) = raised.value.failures
    return failure


def called(q, function):
    return [each.callee for each in live_instructions(q, function) if isinstance(each, ir.Call)]


@declare(FLAG, positions=functions)
def stays_inside(q, function):
    return all([q.get(stays_inside, callee) for callee in called(q, function)])  # noqa: C419


def never_called(run, function, holds):
    return calls_at(run, function)


def test_a_sound_attribute_passes_and_says_what_was_tried():
    tally = check_attribute(attributes.nounwind, count=15)
    assert tally["modules"] == 15
    assert 0 < tally["claims reached"] <= tally["claims"]


def test_a_false_claim_is_shown_with_its_module_input_reason_and_event():
    @declare(FLAG, positions=functions)
    def only_reads(q, function):
        return not any(isinstance(each, ir.Store) for each in live_instructions(q, function))

    def writes(run, function, holds):
        accesses = (each for call in run.calls_of(function) for each in call.accesses())
        return (each for each in accesses if each.kind == "write")

    failure = failure_of(only_reads, oracle=writes)
    assert failure.title == "soundness: only_reads"
    assert len(failure.module.splitlines()) <= 15
    ir.verify(ir.parse_module(failure.module))
    for text in ("module:", "input:", "claim: only_reads of @", "only_reads holds for", "writes"):
        assert text in str(failure)


def test_a_run_with_undefined_behaviour_contradicts_nothing():
    always = declare(FLAG, name="always", positions=functions)(lambda q, function: True)
    with pytest.raises(AttributorError, match="0 conclusive runs"):
        check_attribute(always, oracle=never_called, modules="define void @f() {\nunreachable\n}")


def test_a_rule_that_overlooks_virtual_uses():
    @declare(FLAG, positions=functions)
    def careless(q, function):
        return function.is_local and not function.uses

    @declare(FLAG, positions=functions)
    def careful(q, function):
        return not list(attributes.all_uses(q, function))

    failure = failure_of(careless, oracle=never_called, modules=UNCALLED)
    assert failure.check == "virtual-use"
    assert "a virtual use of @g is added" in failure.input
    tally = check_attribute(careful, oracle=never_called, modules=UNCALLED, count=2)
    assert tally["runs with a virtual use"]


def test_a_rule_that_is_not_monotone():
    @declare(FLAG, positions=functions)
    def may_unwind(q, function):
        return not q.get(attributes.nounwind, function)

    failure = failure_of(may_unwind)
    assert failure.title == "monotone: may_unwind"
    assert "falls from yes to no" in failure.event


def test_a_rule_that_is_not_pure():
    runs = count()
    flickers = declare(BoundedInteger(best=0, worst=10**6), positions=functions)(
        lambda q, f: next(runs)
    )
    assert failure_of(flickers, modules="define void @f() {\nret void\n}").check == "pure"


def test_an_exception_in_a_rule_is_reduced_too():
    @declare(FLAG, positions=functions)
    def fragile(q, function):
        return all(callee.blocks[0] for callee in called(q, function))

    failure = failure_of(fragile, modules=CYCLE)
    assert failure.title.startswith("crash: IndexError")
    assert failure.module.count("define") == 1


def test_a_rule_that_does_not_end(monkeypatch):
    monkeypatch.setattr("attributor.testing.checks.search._SECONDS_FOR_A_CHECK", 0.05)
    endless = declare(FLAG, name="endless", positions=functions)(
        lambda q, f: all(n + 1 for n in count())
    )
    assert failure_of(endless, modules=UNCALLED).check == "hang"


def test_an_engine_that_forgets_dependences(monkeypatch):
    check_attribute(stays_inside, modules=CYCLE, count=5)
    monkeypatch.setattr(Solver, "propagate", lambda solver, node: None)
    ring = CYCLE.replace("@g()\n  br", "@g()\n  call void @outside()\n  br")
    ring = ring.replace("false)\n  call void @outside()", "false)")
    assert failure_of(stays_inside, modules=ring).title == "fixpoint: not a fixpoint"


def test_an_engine_that_finds_a_lesser_fixpoint(monkeypatch):
    def get(q, attribute, position, get=Query.get):
        value, node = get(q, attribute, position), q._nodes[attribute][position]
        return value if node.settled else node.known

    monkeypatch.setattr(Query, "get", get)
    failure = failure_of(stays_inside, modules=CYCLE.replace("  call void @outside()\n", ""))
    assert failure.title == "fixpoint: not the reference's"


def test_an_engine_that_depends_on_the_schedule(monkeypatch):
    monkeypatch.setattr("attributor.engine.worklist.Shuffled.pop", lambda self, start: None)
    assert failure_of(stays_inside, modules=CYCLE).check == "schedule"


def test_an_engine_that_keeps_assumptions_when_cut_off(monkeypatch):
    def cut_off(solver):
        solver.is_cut_off = True
        for node in solver.stack:
            solver._settle(node)

    monkeypatch.setattr(Solver, "_cut_off", cut_off)
    assert failure_of(stays_inside, modules=CYCLE).check == "budget"


def test_misuse_is_an_error_and_no_pass():
    nothing = declare(FLAG, name="nothing", positions=functions)(lambda q, function: False)
    with pytest.raises(AttributorError, match="'nothing' claims nothing"):
        check_attribute(nothing, oracle=never_called, count=2)
    with pytest.raises(AttributorError, match="lists no positions"):
        check_attribute(declare(FLAG)(lambda q, function: True))
    with pytest.raises(AttributorError, match="no feature is named 'gotos'"):
        check_attribute(nothing, features=["gotos"])
    with pytest.raises(CheckFailed, match="gave True; it must give a list"):
        check_attribute(attributes.nounwind, oracle=lambda *_: True, modules=UNCALLED)


@pytest.mark.parametrize(
    "lattice",
    [
        FLAG,
        BitSet("a", "b"),
        CappedSet(2),
        Map(Interval(0, 9)),
        Product(FLAG, BoundedInteger(best=8, worst=1)),
    ],
    ids=lambda lattice: type(lattice).__name__,
)
def test_the_built_in_lattices(lattice):
    check_lattice(lattice, count=50)


class Average:
    best, worst, join = 100, 0, max

    def meet(self, a, b):
        return min(a, b) if {a, b} & {0, 100} else (a + b) // 2


def test_a_broken_lattice_is_shown_on_small_values():
    with pytest.raises(CheckFailed) as raised:
        check_lattice(Average(), st.integers(0, 100))
    (failure,) = raised.value.failures
    assert failure.input == "a = 1; b = 3" or failure.claim.count("meet") > 1
    assert failure.title == "lattice: Average"


def test_a_lattice_is_also_checked_on_the_values_of_a_solve():
    size = declare(Average(), name="size", positions=functions)(lambda q, f: 10 * len(f.blocks))
    assert failure_of(size, modules=CYCLE).title == "lattice: size"


@pytest.mark.parametrize(
    "allocator",
    [
        "declare noalias ptr @grab() memory(none)",
        "declare noalias ptr @grab() memory(inaccessiblemem: readwrite)",
        "@pool = global i32 0\ndefine noalias ptr @grab() { ret ptr @pool }",
    ],
)
def test_memory_is_monotone_in_the_origin_of_a_new_object(allocator):
    module = f"""{allocator}
    define void @f() {{ %p = call ptr @grab()  store i32 0, ptr %p  ret void }}
    define void @conclusive() {{ ret void }}"""
    assert check_attribute(attributes.memory, modules=[module], count=8)["modules"]
