"""The core attributes allow for uses and writes that a later rewrite may add."""

import pytest

from attributor import parse_module, run_passes, solve
from attributor.attributes import (
    all_uses,
    call_sites,
    call_targets,
    nonnull,
    norecurse,
    nounwind,
    potential_constants,
    unused,
)
from attributor.engine import FLAG, VirtualUse, attribute
from tests.attributes.expectations import position_in

MODULE = """
@mode = constant i32 1
@state = internal global i32 2
declare void @unknown(i32)
define internal void @idle() { ret void }
define internal void @helper(i32 %x, ptr %p) { call void @unknown(i32 %x)  ret void }
define i32 @main(ptr %f) norecurse {
  call void @helper(i32 3, ptr @mode)
  %mode = load i32, ptr @mode
  %state = load i32, ptr @state
  call void @unknown(i32 %state)
  ret i32 %mode
}
"""


@attribute(FLAG)
def used_once(q, value):
    return len(list(all_uses(q, value))) == 1


@attribute(FLAG)
def called_once(q, function):
    return len(list(call_sites(q, function))) == 1


@pytest.mark.parametrize("may_appear", [False, True])
@pytest.mark.parametrize(
    ("symbol", "writes", "kind", "function", "where"),
    [
        ("helper", False, used_once, "helper", ""),
        ("helper", False, called_once, "helper", ""),
        ("helper", False, potential_constants, "helper", "%x"),
        ("helper", False, nonnull, "helper", "%p"),
        ("helper", False, norecurse, "helper", ""),
        ("idle", False, unused, "idle", ""),
        ("state", False, potential_constants, "main", "%state"),
        ("state", True, potential_constants, "main", "%state"),
        ("mode", True, potential_constants, "main", "%mode"),
    ],
)
def test_a_fact_holds_unless_the_use_may_appear(symbol, writes, kind, function, where, may_appear):
    module = parse_module(MODULE)
    use = VirtualUse(module.symbol(symbol), lambda q: may_appear, "it is planned", writes=writes)
    solution = solve(module, [], virtual_uses=[use])
    assert bool(solution.get(kind, position_in(module.function(function), where))) != may_appear


def test_a_use_that_does_not_write_leaves_a_constant_known():
    module = parse_module(MODULE)
    solution = solve(module, [], virtual_uses=[VirtualUse(module.symbol("mode"), lambda q: True)])
    assert (
        solution.text(potential_constants, position_in(module.function("main"), "%mode")) == "{1}"
    )


def test_what_the_callback_read_explains_the_loss():
    module = parse_module(MODULE)
    main, idle = module.function("main"), module.function("idle")
    use = VirtualUse(idle, lambda q: not q.get(nounwind, main), "a handler may be added")
    why = solve(module, [], virtual_uses=[use]).why(unused, idle)
    assert "a handler may be added" in str(why)
    assert (why.steps[-1].attribute, why.steps[-1].position.name) == (nounwind, "unknown")


def test_in_a_closed_world_a_virtual_use_may_be_a_new_pointer():
    module = parse_module(MODULE + "define void @indirect(ptr %f) { call void %f()  ret void }")
    use = VirtualUse(module.function("idle"), lambda q: True)
    solution = solve(module, [], virtual_uses=[use], closed_world=True)
    assert (
        solution.text(call_targets, position_in(module.function("indirect"), "call")) == "{@idle}"
    )


def test_the_pass_keeps_what_a_later_rewrite_needs():
    module = parse_module(MODULE)
    uses = [
        VirtualUse(module.symbol(name), lambda q: True, writes=name == "mode")
        for name in ("idle", "helper", "mode")
    ]
    run_passes(module, "attributor", virtual_uses=uses)
    for kept in ("@idle()", "@unknown(i32 %x)", "load i32, ptr @mode"):
        assert kept in module.text()
    assert "@state" not in module.text()
