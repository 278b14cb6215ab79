"""Facts held against the run of a whole program, whole or in parts."""

import pytest

from attributor import AttributorError, ir
from attributor.attributes import captures, functions, values
from attributor.engine import FLAG, attribute
from attributor.interpreter import Parts, run_program
from attributor.testing import (
    ORACLES,
    CheckFailed,
    calls_at,
    change_oracle,
    check_program,
    state_oracle,
    value_oracle,
)
from attributor.testing.checks import programs

# Adds up the bytes of its input in a heap cell, and calls @rare for a question mark.
COUNTER = """
declare i32 @getchar()
declare ptr @malloc(i64)
declare void @free(ptr)
@rarities = internal global i32 0

define internal void @rare() {
  store i32 1, ptr @rarities
  ret void
}

define internal i32 @add(ptr %cell, i32 %byte) {
  %old = load i32, ptr %cell
  %sum = add i32 %old, %byte
  store i32 %sum, ptr %cell
  %is_rare = icmp eq i32 %byte, 63
  br i1 %is_rare, label %seldom, label %done
seldom:
  call void @rare()
  br label %done
done:
  ret i32 %sum
}

define i32 @main(i32 %argc, ptr %argv) {
entry:
  %cell = call ptr @malloc(i64 4)
  store i32 0, ptr %cell
  br label %loop
loop:
  %byte = call i32 @getchar()
  %ends = icmp slt i32 %byte, 0
  br i1 %ends, label %exit, label %body
body:
  %sum = call i32 @add(ptr %cell, i32 %byte)
  br label %loop
exit:
  call void @free(ptr %cell)
  %status = udiv i32 0, %argc
  ret i32 %status
}
"""
LONG = b"a" * 1000


@pytest.fixture(params=["whole", "in parts"])
def counter(request, monkeypatch):
    if request.param == "in parts":
        monkeypatch.setattr(programs, "_EVENTS_IN_A_PART", 50)
    return ir.parse_module(COUNTER)


@attribute(FLAG, positions=functions)
def called_by_main_alone(q, function):
    return not function.is_declaration and function.name != "main"


def other_callers(run, function, holds):
    return [call for call in calls_at(run, function) if call.parent.function.name != "main"]


@attribute(FLAG, positions=values)
def is_small(q, value):
    return getattr(value, "name", None) == "sum"


@pytest.mark.parametrize("call_graph", ["values", "points-to"])
def test_the_core_facts_hold(counter, call_graph):
    tally = check_program(counter, stdin=LONG, closed_world=True, call_graph=call_graph)
    assert 0 < tally["claims reached"] < tally["claims"]
    assert (tally["functions that ran"], tally["functions"]) == (2, 3)


@pytest.mark.parametrize("stdin", [b"?" + LONG, LONG + b"?" + LONG, LONG + b"?"], ids=len)
def test_one_event_anywhere_in_the_run_refutes_a_fact(counter, stdin):
    oracles = {called_by_main_alone: other_callers}
    check_program(counter, oracles=oracles, stdin=LONG)
    with pytest.raises(CheckFailed) as failed:
        check_program(counter, oracles=oracles, stdin=stdin)
    (failure,) = failed.value.failures
    assert failure.kind == "called_by_main_alone"
    assert "@rare" in failure.claim


def test_a_value_that_grows_late_refutes_a_fact(counter):
    oracles = {is_small: value_oracle(lambda holds, value, type: value < 97 * 1000)}
    check_program(counter, oracles=oracles, stdin=LONG[1:])
    with pytest.raises(CheckFailed, match="97000"):
        check_program(counter, oracles=oracles, stdin=LONG)


@attribute(FLAG, positions=lambda program: program.module.function("main").instructions())
def in_main(q, instruction):
    return True


@attribute(FLAG, positions=lambda program: program.module.function("add").arguments)
def of_add(q, argument):
    return True


def test_a_visit_has_the_values_of_earlier_parts(counter):
    cell = next(counter.function("main").instructions())
    seen = []

    def has_the_cell(state, visit):
        if visit.instruction is not cell:
            seen.append(cell in visit.values)
        return True

    check_program(counter, oracles={in_main: state_oracle(has_the_cell)}, stdin=LONG)
    assert len(seen) > len(LONG)
    assert all(seen)


def test_the_past_of_a_run_in_parts_is_refused(monkeypatch):
    oracles = {in_main: state_oracle(lambda state, visit: visit.calls_before)}
    check_program(ir.parse_module(COUNTER), oracles=oracles, stdin=b"ab")
    monkeypatch.setattr(programs, "_EVENTS_IN_A_PART", 50)
    with pytest.raises(AttributorError, match="too long to keep whole"):
        check_program(ir.parse_module(COUNTER), oracles=oracles, stdin=LONG)


def test_the_record_does_not_grow_with_the_run():
    sizes = []
    parts = Parts(lambda part: sizes.append(len(part.events)), 1000)
    run = run_program(ir.parse_module(COUNTER), stdin=LONG * 15, record=parts)
    assert (run.outcome, run.is_whole) == ("exited", False)
    assert len(sizes) > 10
    assert max(sizes) < sum(sizes) / 5


@attribute(FLAG, positions=values)
def of_constants(q, value):
    for operand in value.operands if isinstance(value, ir.BinaryOp) else ():
        q.get(of_constants, operand)
    return isinstance(value, ir.ConstantInt)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"words": []}, r"undefined behaviour \(division"),
        ({"stdin": LONG, "max_steps": 100}, "did not end within 100 steps"),
        ({"oracles": {of_add: value_oracle(lambda *_: False)}}, "tested nothing"),
        ({"oracles": {of_constants: value_oracle(lambda *_: False)}}, "tested nothing"),
        ({"oracles": {is_small: 3}}, "the oracle of 'is_small' must be of type Callable, not int"),
        ({"oracles": {is_small: None}}, "none of these attributes has an oracle"),
        ({"oracles": {is_small: change_oracle(lambda *_: True)}}, "repeats the run"),
    ],
)
def test_a_run_that_proves_nothing_is_an_error(arguments, cause):
    with pytest.raises(AttributorError, match=cause) as raised:
        check_program(ir.parse_module(COUNTER), **arguments)
    assert not isinstance(raised.value, CheckFailed)


COMPARES = """
@other = global i8 0
define i32 @main(i32 %n, ptr %words) {
entry:
  %same = icmp eq ptr %words, @other
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5000
  br i1 %more, label %loop, label %done
done:
  %result = zext i1 %same to i32
  ret i32 %result
}
"""


# The answer waits in a slot of @tell, which may show it much later.
TELLS = """
@other = global i8 0
@told = global i1 false
define internal void @look(ptr %at, ptr %to) {
  %same = icmp eq ptr %at, @other
  store i1 %same, ptr %to
  ret void
}
define internal void @tell(ptr %p) {
entry:
  %slot = alloca i1
  call void @look(ptr %p, ptr %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5000
  br i1 %more, label %loop, label %done
done:
  %same = load i1, ptr %slot
  store i1 %same, ptr @told
  ret void
}
define i32 @main(i32 %n, ptr %words) {
  call void @tell(ptr %words)
  ret i32 0
}
"""


def test_a_comparison_in_an_early_part_refutes_only_if_it_gets_out_later(monkeypatch):
    @attribute(captures.lattice, positions=lambda p: p.module.function("tell").arguments)
    def captures_nothing(q, position):
        return captures.lattice.best

    monkeypatch.setattr(programs, "_EVENTS_IN_A_PART", 50)
    oracles = {captures_nothing: ORACLES[captures]}
    check_program(ir.parse_module(TELLS.replace("ptr @told", "ptr %slot")), oracles=oracles)
    with pytest.raises(CheckFailed, match="compare"):
        check_program(ir.parse_module(TELLS), oracles=oracles)


def test_a_comparison_in_an_early_part_refutes_a_later_result(monkeypatch):
    @attribute(captures.lattice, positions=captures.positions)
    def captures_nothing(q, position):
        return captures.lattice.best

    monkeypatch.setattr(programs, "_EVENTS_IN_A_PART", 50)
    with pytest.raises(CheckFailed, match="compare"):
        check_program(ir.parse_module(COMPARES), oracles={captures_nothing: ORACLES[captures]})


def test_a_module_without_main_is_an_error():
    with pytest.raises(AttributorError, match="no @main"):
        check_program(ir.parse_module("declare i32 @main()"))
