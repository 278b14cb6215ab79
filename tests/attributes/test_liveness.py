"""Liveness is the same however the blocks are ordered, and has nodes only where code can stop."""

from itertools import permutations

import pytest

from attributor import parse_module, solve
from attributor.attributes import Result, live_blocks, norecurse, nounwind, potential_constants
from attributor.engine import Ordered
from attributor.ir import ConstantInt, IntType

# `left` and `right` form a loop with two entries, of which only the one into `right` is taken.
BLOCKS = [
    "left: call void @stops()  br i1 %c, label %right, label %after",
    "right: br i1 %c, label %left, label %right",
    "after: br i1 %c, label %after, label %end",
    "end: ret void",
]


@pytest.mark.parametrize("blocks", list(permutations(BLOCKS)))
def test_the_order_of_blocks_does_not_matter(blocks):
    lines = "\n".join(blocks)
    module = parse_module(f"""
    declare void @stops() noreturn
    define void @f(i1 %c) {{
    entry: br i1 false, label %left, label %right
    {lines}
    island: br label %island
    }}""")
    live = solve(module, [], verify=True).get(live_blocks, module.function("f"))
    assert {block.name for block in live} == {"entry", "left", "right"}


def test_code_that_nothing_can_stop_needs_no_liveness_node():
    module = parse_module("""
    @g = global i32 0
    define void @f() {
    entry: store i32 0, ptr @g  br label %loop
    loop: store i32 1, ptr @g  br label %loop
    }""")
    solution = solve(module, [live_blocks, nounwind, norecurse])
    assert solution.get(live_blocks, module.function("f")) is None
    assert solution.statistics.nodes == 3


def test_a_branch_on_a_declared_function_follows_an_assumption():
    module = parse_module("""
    declare i32 @mode() nounwind
    declare void @throws()
    define void @f() {
    entry: %m = call i32 @mode()  %c = icmp eq i32 %m, 7  br i1 %c, label %seven, label %end
    seven: call void @throws()  br label %end
    end: ret void
    }""")
    solution = solve(module, [nounwind], updatable=True)
    zero = Ordered([ConstantInt(IntType(32), 0)])
    (change,) = solution.what_if(potential_constants, Result(module.function("mode")), zero)
    assert (change.attribute, change.position.name, change.new) == (nounwind, "f", True)


def test_liveness_and_values_need_no_inductive_phase():
    """Each further phase would solve their whole cycle again."""
    module = parse_module("""
    define internal i32 @walk(ptr %p, i32 %n) {
      %v = load i32, ptr %p
      %end = icmp eq ptr %p, null
      br i1 %end, label %stop, label %more
    more:
      %r = call i32 @walk(ptr %p, i32 %v)
      ret i32 %r
    stop:
      ret i32 %n
    }
    define i32 @f(ptr %p) { %r = call i32 @walk(ptr %p, i32 0)  ret i32 %r }
    """)
    assert solve(module, [live_blocks, potential_constants]).statistics.phases == 1
