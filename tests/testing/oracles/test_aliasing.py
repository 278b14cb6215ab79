"""The oracles of `points_to` and `may_alias`, on one recorded run."""

from random import Random

import pytest

from attributor import ir, solve
from attributor.attributes import UNKNOWN, Offsets, VariadicArguments
from attributor.interpreter import Buffer, run
from attributor.testing.oracles import aliasing
from attributor.testing.oracles.aliasing import Pair

MODULE = ir.parse_module("""
define void @f(ptr %given) {
  %hidden = alloca [2 x ptr]
  %field = getelementptr i8, ptr %hidden, i64 8
  %shown = alloca i64
  store ptr %shown, ptr %given
  %block = call ptr @wrapper()
  %other = call ptr @swap(ptr %hidden, ptr %block)
  call ptr @swap(ptr %block, ptr %hidden)
  call void (ptr, ...) @copied(ptr byval(i64) %shown, ptr %block)
  ret void
}

define internal ptr @wrapper() {
  %site = call ptr @malloc(i64 8)
  ret ptr %site
}

define internal ptr @swap(ptr %left, ptr %right) {
  ret ptr %right
}

define internal void @copied(ptr byval(i64) %copy, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %area = load ptr, ptr %list
  ret void
}

declare ptr @malloc(i64)
declare void @llvm.va_start.p0(ptr)
""")
NAMED = {v.name: v for f in MODULE.functions for v in (*f.arguments, *f.instructions())}
NAMED |= {"?": UNKNOWN, "...": VariadicArguments(MODULE.function("copied"))}
RUN = run(MODULE, "f", [Buffer(8)])


@pytest.mark.parametrize(
    ("pointer", "target", "offset", "holds"),
    [
        ("field", "hidden", 8, True),
        ("field", "hidden", 0, False),
        ("field", "shown", 8, False),
        ("other", "site", 0, True),
        ("other", "block", 0, True),
        ("other", "other", 0, False),
        ("copy", "copy", 0, True),
        ("copy", "shown", 0, False),
        ("area", "...", 0, True),
        ("given", "?", 0, True),
        ("shown", "?", 0, True),
        ("hidden", "?", 0, False),
        ("block", "?", 0, False),
    ],
)
def test_a_pointer_lies_in_a_listed_object(pointer, target, offset, holds):
    claim = {NAMED[target]: Offsets((offset,))}
    assert any(aliasing.points_to(RUN, NAMED[pointer], claim, solve(MODULE, []))) != holds


@pytest.mark.parametrize(
    ("a", "b", "size", "overlap"),
    [
        ("hidden", "field", None, False),
        ("hidden", "field", 8, False),
        ("hidden", "field", 9, True),
        ("field", "hidden", 9, False),
        ("site", "other", None, True),
        ("left", "block", None, True),
        ("left", "right", None, False),  # only in different calls
    ],
)
def test_a_denied_alias_is_contradicted_by_a_shared_byte(a, b, size, overlap):
    assert any(aliasing.may_alias(RUN, Pair(NAMED[a], NAMED[b], size), False)) == overlap


def test_the_pairs_that_are_asked_about_do_alias():
    pairs = [*aliasing.aliases_of_origins(RUN), *aliasing.aliases_in(RUN, Random(0))]
    assert Pair(NAMED["site"], NAMED["other"]) in pairs
    assert all(any(aliasing.may_alias(RUN, pair, False)) for pair in pairs)
