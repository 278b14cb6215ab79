"""Wrong results that look much like right ones, each beside a change that is allowed."""

import pytest

from attributor import attributes, ir
from attributor.attributes import Result
from attributor.interpreter import POISON, Buffer, run
from attributor.testing import ORACLES
from attributor.testing.oracles.refinement import difference

PRELUDE = """
@slot = global ptr null
@x = global i32 0
declare ptr @malloc(i64)
declare void @free(ptr)
define internal i8 @one() { ret i8 1 }
define internal i8 @two() { ret i8 2 }
define internal i8 @also_one() unnamed_addr { ret i8 1 }
"""
STORE = "void @f() { store ptr @x, ptr @slot; ret void }"
HEAP = "ptr @f() { %p = call ptr @malloc(i64 8); store i8 1, ptr %p; ret ptr %p }"
BITS = "i8 @f() { %r = and i8 undef, 7; ret i8 %r }"
STORED_BITS = "void @f() { %r = urem i32 undef, 5; store i32 %r, ptr @x; ret void }"


def module_of(text):
    return ir.parse_module(PRELUDE + "define " + text.replace("; ", "\n"))


@pytest.mark.parametrize(
    ("before", "edits", "kind"),
    [
        (STORE, {}, None),
        (STORE, {"ptr @x": "ptr null"}, "memory changes"),
        (STORE, {"ptr @x": "ptr undef"}, "memory changes"),
        (HEAP, {"i64 8": "i64 16"}, None),
        (HEAP, {"i64 8": "i64 1"}, "an object shrinks"),
        (HEAP, {"i64 8": "i64 16", "i8 1": "i8 2"}, "memory changes"),
        (BITS, {"and": "urem"}, None),
        (BITS, {"and i8 undef, 7": "urem i8 undef, 100"}, "the result changes"),
        (STORED_BITS, {}, None),
        (STORED_BITS, {"i32 %r": "i32 0"}, None),
        (STORED_BITS, {"i32 %r": "i32 256"}, "memory changes"),
        ("ptr @f() { ret ptr @one }", {"@one": "@two"}, "the result changes"),
        ("ptr @f() { ret ptr @also_one }", {"@also_one": "@one"}, None),
    ],
)
def test_refinement(before, edits, kind):
    after = before
    for old, new in edits.items():
        after = after.replace(old, new)
    found = difference(run(module_of(before), "f"), run(module_of(after), "f"))
    assert (found and found.kind) == kind


def test_a_frozen_argument_is_not_returned():
    module = module_of("i8 @f(i8 %a) { %r = freeze i8 %a; ret i8 %r }")
    (argument,) = module.function("f").arguments
    oracle = ORACLES[attributes.returned]
    assert list(oracle(run(module, "f", [POISON]), argument, True))
    assert not list(oracle(run(module, "f", [3]), argument, True))


def test_an_undef_address_is_not_aligned():
    module = module_of("ptr @f() { %r = getelementptr i8, ptr undef, i64 4; ret ptr %r }")
    assert list(ORACLES[attributes.align](run(module, "f"), Result(module.function("f")), 4))


WALK = """void @f(i8 %n) { %p = call ptr @malloc(i64 8); store volatile i8 0, ptr @x
  %last = icmp eq i8 %n, 0; br i1 %last, label %done, label %more
more:; %less = sub i8 %n, 1; call void @f(i8 %less); br label %done
done:; ret void }"""


@pytest.mark.parametrize(
    ("new", "depth", "kind"),
    [
        ("%p = alloca i64", 1, "a recursion takes more stack"),
        ("%p = alloca i64", 0, None),
        ("", 1, None),
        ("%p = call ptr @malloc(i64 8); %spill = alloca i64", 1, None),
    ],
)
def test_a_block_may_not_move_into_the_frames_of_a_recursion(new, depth, kind):
    after = WALK.replace("%p = call ptr @malloc(i64 8)", new)
    found = difference(*(run(module_of(text), "f", [depth]) for text in (WALK, after)))
    assert (found and found.kind) == kind


def test_a_buffer_is_freed_after_the_pass_if_it_was_before():
    texts = (f"void @f(ptr %p) {{ {free}ret void }}" for free in ("call void @free(ptr %p); ", ""))
    frees, keeps = (run(module_of(text), "f", [Buffer(4)]) for text in texts)
    assert difference(frees, frees) is None
    assert difference(frees, keeps).kind == "a free is lost"
    assert difference(keeps, frees).kind == "memory is freed"


@pytest.mark.parametrize(("stated", "is_contradicted"), [("noalias", False), ("", True)])
def test_static_storage_is_a_new_object_only_if_an_allocator_says_so(stated, is_contradicted):
    module = module_of(
        f"{stated} ptr @grab() {{ ret ptr @x }}; define ptr @f() {{ %p = call ptr @grab(); ret ptr %p }}"
    )
    events = ORACLES[attributes.noalias](run(module, "f"), Result(module.function("f")), True)
    assert bool(list(events)) == is_contradicted
