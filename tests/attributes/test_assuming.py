"""An assumption about any core attribute reaches the facts that rest on it."""

import pytest

from attributor import attributes, ir, parse_module, solve
from attributor.attributes import Result
from tests.attributes.expectations import position_in

MODULE = """
@a = global i32 0
declare void @unknown(ptr)
declare ptr @source(ptr)
declare void @stops() noreturn

define void @calls(ptr %p) { call void @unknown(ptr %p)  ret void }
define void @calls_it(ptr %p) { call void @calls(ptr %p)  ret void }
declare void @borrows(ptr captures(none))
define void @lends(ptr %p) { call void @borrows(ptr %p)  ret void }
define void @lends_it(ptr %p) { call void @lends(ptr %p)  ret void }
define void @through_a_pointer(ptr %f) { call void %f()  ret void }
define ptr @relays(ptr %p) { %r = call ptr @source(ptr %p)  ret ptr %r }
define ptr @relays_a() { %r = call ptr @source(ptr @a)  ret ptr %r }
define i32 @adds(i32 %x) { %y = add i32 %x, 1  ret i32 %y }
define i32 @spills(i32 %x) {
  %s = alloca i32  store i32 %x, ptr %s  %v = load i32, ptr %s  %y = add i32 %v, 1  ret i32 %y
}
define i32 @loads(ptr %p) { %v = load i32, ptr %p  ret i32 %v }
define void @stores(ptr %p) {
  %q = load ptr, ptr %p  %r = getelementptr i8, ptr %q, i64 4  store i8 0, ptr %r  ret void
}
define internal void @receives(ptr %p) { ret void }
define void @passes(ptr %p) { call void @receives(ptr %p)  ret void }
define void @branches(i1 %c) {
entry: br i1 %c, label %loud, label %quiet
loud: call void @unknown(ptr null)  ret void
quiet: ret void
}
"""
FOUR = frozenset([ir.ConstantInt(ir.IntType(32), 4)])


def place(module, words):
    function, *where = words.split()
    return position_in(module.function(function), *where)


def symbols(*names):
    return lambda module: frozenset(map(module.symbol, names))


@pytest.mark.parametrize(
    ("assumed", "where", "value", "follows", "there", "text"),
    [
        ("nounwind", "calls call", True, "nounwind", "calls_it", "yes"),
        ("nosync", "calls call", True, "nosync", "calls", "yes"),
        ("nofree", "calls call", True, "nofree", "calls", "yes"),
        ("willreturn", "calls call", True, "willreturn", "calls", "yes"),
        ("noreturn", "calls call", True, "noreturn", "calls_it", "yes"),
        ("memory", "calls call", ir.MemoryEffects.NONE, "memory", "calls", "none"),
        ("readonly", "lends call.0", True, "readonly", "lends %p", "yes"),
        ("readonly", "lends %p", True, "readonly", "lends_it %p", "yes"),
        ("nofree_argument", "lends %p", True, "nofree_argument", "lends_it %p", "yes"),
        ("captures", "calls %p", ir.Captures.NONE, "captures", "calls_it %p", "none"),
        ("call_targets", "through_a_pointer call", symbols("stops"), "noreturn", "through_a_pointer", "yes"),
        ("potential_constants", "adds %x", FOUR, "potential_constants", "adds result", "{5}"),
        ("potential_constants", "spills %v", FOUR, "potential_constants", "spills result", "{5}"),
        ("potential_constants", "loads %v", FOUR, "potential_constants", "loads result", "{4}"),
        ("nonnull", "relays %r", True, "nonnull", "relays result", "yes"),
        ("nonnull", "passes call.0", True, "nonnull", "receives %p", "yes"),
        ("noundef", "passes call.0", True, "noundef", "receives %p", "yes"),
        ("align", "passes call.0", 8, "align", "receives %p", "8"),
        ("noalias", "relays %r", True, "noalias", "relays result", "yes"),
        ("underlying_objects", "stores %r", lambda module: frozenset(), "memory", "stores", "argmem: read"),
        ("live_blocks", "branches", lambda m: frozenset(m.function("branches").blocks[::2]), "nounwind", "branches", "yes"),
    ],
)  # fmt: skip
def test_an_assumption_reaches_its_readers(assumed, where, value, follows, there, text):
    module = parse_module(MODULE)
    solution = solve(module, [])
    fact = getattr(attributes, follows), place(module, there)
    before = solution.text(*fact)
    given = value(module) if callable(value) else value
    with solution.assuming(getattr(attributes, assumed), place(module, where), given):
        assert solution.text(*fact) == text != before
    assert solution.text(*fact) == before


def test_an_assumed_returned_argument_hands_on_what_a_call_passes():
    module = parse_module(MODULE)
    solution = solve(module, [])
    fact = attributes.potential_constants, Result(module.function("relays_a"))
    assert solution.text(*fact) == "anything"
    with solution.assuming(attributes.returned, module.function("source").arguments[0]):
        assert solution.text(*fact) == "{@a}"
