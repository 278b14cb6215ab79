"""The core attributes take a call model's word for what a function does."""

import pytest

from attributor import AttributorError, attributes, parse_module, run_passes, solve
from attributor.attributes import Callback, CallModel
from tests.attributes.expectations import position_in

LEAF = "nounwind nosync willreturn"
MODELS = [
    CallModel(
        f'noalias noundef ptr @grab(i64) {LEAF} allockind("alloc,zeroed") allocsize(0) "alloc-family"="pool"'
    ),
    CallModel(
        f'void @drop(ptr allocptr captures(none)) {LEAF} allockind("free") "alloc-family"="pool"'
    ),
    CallModel(
        f"void @run(ptr, ptr captures(none) readnone, i32) {LEAF} nofree nocallback memory(none)",
        [Callback(0, [None, 1, 2])],
    ),
]
MODULE = """
@flag = global i32 0
declare ptr @grab(i32)
declare void @drop(ptr)
declare void @run(ptr, ptr, i32)
declare void @throw()
declare void @look(ptr captures(none) readonly)

define i32 @allocates() {
  %p = call ptr @grab(i32 8)  %v = load i32, ptr %p
  call void @look(ptr %p)  call void @drop(ptr %p)  ret i32 %v
}
define ptr @new() { %p = call ptr @grab(i32 8)  ret ptr %p }

define internal void @sets(i32 %thread, ptr %p, i32 %x) { store i32 %x, ptr %p  ret void }
define void @runs_sets(ptr %p) { call void @run(ptr @sets, ptr %p, i32 5)  ret void }
define i32 @reads_back() {
  %s = alloca i32  store i32 1, ptr %s  call void @run(ptr @sets, ptr %s, i32 5)
  %v = load i32, ptr %s  ret i32 %v
}
define internal void @misbehaves(i32 %thread, ptr %p, i32 %x) {
  store volatile ptr %p, ptr @flag  call void @throw()  ret void
}
define void @runs_misbehaves(ptr %p) { call void @run(ptr @misbehaves, ptr %p, i32 0)  ret void }
define void @runs_anything(ptr %f) { call void @run(ptr %f, ptr null, i32 0)  ret void }
define void @runs_itself(i32 %thread, ptr %p, i32 %x) { call void @run(ptr @runs_itself, ptr %p, i32 0)  ret void }
"""


def value_of(name, function, where, models):
    module = parse_module(MODULE)
    kind = getattr(attributes, name)
    solution = solve(module, [], call_models=models)
    position = position_in(module.function(function), where)
    value = solution.get(kind, position)
    return value if isinstance(value, bool) else solution.text(kind, position)


@pytest.mark.parametrize(
    ("name", "function", "where", "expected"),
    [
        ("noalias", "new", "result", True),
        ("dereferenceable_or_null", "new", "%p", "8"),
        ("underlying_objects", "new", "result", "{%p}"),
        ("potential_constants", "allocates", "%v", "{0}"),
        ("potential_constants", "sets", "%x", "{5}"),
        ("potential_constants", "reads_back", "%v", "{1, 5}"),
        ("nounwind", "runs_sets", "", True),
        ("nosync", "runs_sets", "", True),
        ("nofree", "runs_sets", "", True),
        ("willreturn", "runs_sets", "", True),
        ("norecurse", "runs_sets", "", True),
        ("captures", "runs_sets", "%p", "none"),
        ("writeonly", "runs_sets", "%p", True),
    ],
)
def test_a_model_gives_a_fact(name, function, where, expected):
    assert value_of(name, function, where, MODELS) == expected
    assert value_of(name, function, where, []) != expected


@pytest.mark.parametrize(
    ("name", "function", "where", "expected"),
    [
        ("potential_constants", "sets", "%thread", "anything"),
        ("readonly", "runs_sets", "%p", False),
        ("nounwind", "runs_misbehaves", "", False),
        ("nosync", "runs_misbehaves", "", False),
        ("nofree", "runs_misbehaves", "", False),
        ("willreturn", "runs_misbehaves", "", False),
        ("memory", "runs_misbehaves", "", "readwrite"),
        ("captures", "runs_misbehaves", "%p", "address, provenance"),
        ("nounwind", "runs_anything", "", False),
        ("norecurse", "runs_itself", "", False),
        ("willreturn", "runs_itself", "", False),
    ],
)
def test_what_a_callback_does_counts_on_top_of_the_model(name, function, where, expected):
    assert value_of(name, function, where, MODELS) == expected


def test_a_modelled_allocation_moves_to_the_stack(llvm):
    module = parse_module(MODULE)
    run_passes(module, "attributor", call_models=MODELS)
    body = "\n".join(map(str, module.function("allocates").instructions()))
    assert "alloca [8 x i8]" in body
    assert "@drop" not in body
    assert "call void @run(ptr @sets" in llvm.verify(module.text())


def test_a_model_of_another_signature_does_not_apply():
    assert value_of("noalias", "new", "result", [CallModel("noalias ptr @grab(ptr)")]) is False


@pytest.mark.parametrize(
    ("declaration", "callbacks", "message"),
    [
        ("void @f(", [], "one declaration"),
        ("void @f(ptr)", [Callback(0, [1])], "no operand 1"),
        (None, [], "declaration must be of type str, not NoneType"),
        ("void @f(ptr)", None, "must be a list of Callback"),
        ("void @f(ptr)", Callback(0), "must be a list of Callback"),
        ("void @f(ptr)", [(0, [])], "must be of type Callback, not tuple"),
        ("void @f(ptr)", [Callback(None)], "callee must be of type int"),
        ("void @f(ptr)", [Callback(0, 0)], "arguments must be of type Sequence"),
        ("void @f(ptr)", [Callback(0, ["a"])], "no operand 'a'"),
    ],
)
def test_a_bad_model_is_refused(declaration, callbacks, message):
    with pytest.raises(AttributorError, match=message):
        CallModel(declaration, callbacks)
