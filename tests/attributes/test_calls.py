"""Call edges in both directions, and what can run after what."""

import pytest

from attributor import parse_module, solve
from attributor.attributes import (
    call_targets,
    callers,
    may_call,
    may_follow,
    may_reach,
    nounwind,
)
from tests.attributes.expectations import position_in

EDGES = """
@alias = internal alias void (i32), ptr @callee
declare !callback !{!{i64 0, i64 1, i1 false}} void @spawn(ptr, i32)
define internal void @callee(i32 %x) { ret void }
define void @direct() { call void @callee(i32 0)  ret void }
define void @aliased() { call void @alias(i32 0)  ret void }
define void @brokered() { call void @spawn(ptr @callee, i32 0)  ret void }
define void @dead() { ret void  never: call void @callee(i32 0)  ret void }
"""


def test_callers_are_the_live_calls_by_any_name_and_the_callbacks():
    module = parse_module(EDGES)
    edges = solve(module, []).get(callers, module.function("callee"))
    assert {edge.call.function.name: edge.operands for edge in edges} == {
        "direct": None,
        "aliased": None,
        "brokered": (1,),
    }


@pytest.mark.parametrize(
    "use",
    [
        "@visible = alias void (i32), ptr @callee",
        "@table = global ptr @callee",
        "define ptr @leak() { ret ptr @callee }",
        '@llvm.used = appending global [1 x ptr] [ptr @callee], section "llvm.metadata"',
        'define void @bundled() { call void @direct() [ "any"(ptr @callee) ]  ret void }',
    ],
)
def test_any_other_use_hides_callers(use):
    module = parse_module(EDGES + use)
    assert solve(module, []).get(callers, module.function("callee")) is None


WORLD = """
@table = global [2 x ptr] [ptr @taken, ptr @other_convention]
define linkonce_odr void @taken() { ret void }
define fastcc void @other_convention() { ret void }
define void @indirect(ptr %f) { call void %f()  ret void }
"""


@pytest.mark.parametrize(("closed", "targets"), [(False, "anything"), (True, "{@taken}")])
def test_in_a_closed_world_a_pointer_is_to_a_function_whose_address_is_taken(closed, targets):
    module = parse_module(WORLD)
    solution = solve(module, [], closed_world=closed)
    assert solution.text(call_targets, position_in(module.function("indirect"), "call")) == targets
    assert solution.get(nounwind, module.function("indirect")) == closed


FLOW = """
declare i32 @unknown()
declare i32 @outside() nocallback
define i32 @leaf() { %inner = add i32 0, 0  ret i32 %inner }
define i32 @middle() { %r = call i32 @leaf()  ret i32 %r }
define i32 @opaque() { %r = call i32 @unknown()  ret i32 %r }
define i32 @closed() { %r = call i32 @outside()  ret i32 %r }
define void @f(i1 %c) {
entry: %first = add i32 0, 0  %call = call i32 @middle()  br i1 %c, label %loop, label %aside
loop: %top = add i32 0, 0  %bottom = add i32 0, 0  br i1 %c, label %loop, label %done
aside: %other = add i32 0, 0  br i1 false, label %loop, label %done
done: %last = add i32 0, 0  ret void
}
"""


@pytest.mark.parametrize(
    ("caller", "callee", "expected"),
    [
        ("f", "leaf", True),
        ("leaf", "f", False),
        ("f", "f", False),
        ("opaque", "leaf", True),
        ("closed", "leaf", False),
    ],
)
def test_may_call(caller, callee, expected):
    module = parse_module(FLOW)
    pair = module.function(caller), module.function(callee)
    assert solve(module, []).ask(lambda q: may_call(q, *pair)) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("%first", "%last", True),
        ("%last", "%first", False),
        ("%call", "%first", False),
        ("%bottom", "%top", True),
        ("%top", "%other", False),
        ("%other", "%top", False),
    ],
)
def test_may_follow(first, second, expected):
    module = parse_module(FLOW)
    pair = [position_in(module.function("f"), name) for name in (first, second)]
    assert solve(module, []).ask(lambda q: may_follow(q, *pair)) == expected


@pytest.mark.parametrize(
    ("first", "expected"), [("%first", True), ("%call", True), ("%top", False)]
)
def test_may_reach_looks_into_the_calls_that_follow(first, expected):
    module = parse_module(FLOW)
    pair = position_in(module.function("f"), first), position_in(module.function("leaf"), "%inner")
    assert solve(module, []).ask(lambda q: may_reach(q, *pair)) == expected
