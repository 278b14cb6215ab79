"""What runs, and what a pointer reaches, where a name or a body does not tell it all."""

import pytest

from attributor import ir
from attributor.interpreter import POISON, Buffer, Unsupported, run
from tests.interpreter.running import rule_of, run_body, run_ir

WEAK = """
@own = alias i32 (), ptr @hook
define weak i32 @hook() { ret i32 1 }
define { i32, i32, i1 } @f() {
  %a = call i32 @own() | %b = call i32 @hook() | %c = icmp eq ptr @own, @hook
  %1 = insertvalue { i32, i32, i1 } poison, i32 %a, 0 | %2 = insertvalue { i32, i32, i1 } %1, i32 %b, 1
  %3 = insertvalue { i32, i32, i1 } %2, i1 %c, 2 | ret { i32, i32, i1 } %3
}"""


def test_an_alias_keeps_the_body_that_the_linker_passed_over():
    assert run_ir(WEAK).value == (1, 1, 1)
    replaced = run_ir(WEAK, externals={"hook": lambda machine: 2})
    assert replaced.value == (1, 2, 0)
    assert [call.is_shadowed for call in replaced.calls_of("hook")] == [True, False]


def test_an_external_that_calls_the_alias_gets_the_modules_body():
    assert run_ir(WEAK, externals={"hook": lambda m: m.call("own") + 10}).value == (1, 11, 0)


@pytest.mark.parametrize(("linkage", "value"), [("weak", 2), ("", 9)])
def test_an_alias_keeps_the_variable_that_the_linker_passed_over(linkage, value):
    text = f"""@v = {linkage} global [2 x i8] c"\\01\\02"
    @second = alias i8, getelementptr (i8, ptr @v, i64 1)
    define i8 @f() {{ %r = load i8, ptr @second | ret i8 %r }}"""
    assert run_ir(text, globals={"v": b"\x09\x09"}).value == value


def hooked(attributes, rest=""):
    return f"""{rest}
    define i32 @tail() {{ %r = call i32 @putchar(i32 116) | ret i32 %r }}
    define i32 @f() {attributes} {{
      call i32 @putchar(i32 102) | %r = musttail call i32 @tail() | ret i32 %r }}"""


def test_hooks_run_on_entry_and_before_a_tail_call():
    attributes = '"instrument-function-entry"="in" "instrument-function-exit"="out"'
    attributes += ' "instrument-function-entry-inlined"="mcount"'
    defined = "define internal void @out() { call i32 @putchar(i32 111) | ret void }"
    externals = {
        "in": lambda machine: machine.emit("stdout", b"i"),
        "mcount": lambda machine: machine.emit("stdout", b"m"),
    }
    assert run_ir(hooked(attributes, defined), externals=externals).stdout == b"mifot"


def test_a_hook_is_held_to_the_attributes_of_its_function():
    def outcome(attribute, body):
        text = hooked(f'{attribute} "instrument-function-entry"="__cyg_profile_func_enter"')
        done = run_ir(text, externals={"__cyg_profile_func_enter": body})
        return rule_of(done) or done.outcome

    assert outcome("", lambda machine, function, site: machine.throw()) == "unwound"
    assert outcome("nounwind", lambda machine, function, site: machine.throw()) == "nounwind"
    assert (
        outcome("norecurse", lambda machine, function, site: machine.call(function)) == "norecurse"
    )


@pytest.mark.parametrize(("name", "words"), [("absent", "has no body"), ("g", "is not a void")])
def test_a_hook_that_cannot_be_called(name, words):
    with pytest.raises(Unsupported, match=words):
        run_ir(hooked(f'"instrument-function-entry"="{name}"'))


PROMISE = """declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) nounwind memory(none)
define ptr @f(ptr %%p) { %%r = call ptr @llvm.coro.promise(ptr %%p, i32 %d, i1 %s) | ret ptr %%r }"""


@pytest.mark.parametrize("align", [1, 8, 32])
@pytest.mark.parametrize("is_from_promise", ["false", "true"])
def test_a_promise_is_where_llvm_lowers_it_to(llvm, align, is_from_promise):
    text, frame = PROMISE % (align, is_from_promise), Buffer(128) + 64
    lowered = llvm.run("opt-22", "-S", "-passes=coro-early", stdin=text.replace("|", "\n"))
    assert "getelementptr" in lowered
    assert str(run_ir(text, frame)) == str(run(ir.parse_module(lowered), "f", [frame]))


def test_a_promise_outside_the_frame_is_poison():
    assert run_ir(PROMISE % (8, "false"), Buffer(8)).value is POISON


@pytest.mark.parametrize(("attributes", "found"), [("swiftasync", "returned buffer0"), ("", "returned null")])  # fmt: skip
def test_the_frame_holds_the_asynchronous_context(attributes, found):
    text = f"""declare ptr @llvm.swift.async.context.addr()
    define ptr @f(i32 %n, ptr {attributes} %context) {{
      %slot = call ptr @llvm.swift.async.context.addr() | %r = load ptr, ptr %slot | ret ptr %r }}"""
    assert str(run_ir(text, 0, Buffer(8))) == found


def test_the_copy_of_the_context_is_based_on_the_argument():
    text = """declare ptr @llvm.swift.async.context.addr()
    define void @f(ptr swiftasync readonly %context) {
      %slot = call ptr @llvm.swift.async.context.addr() | %copy = load ptr, ptr %slot
      store i8 0, ptr %copy | ret void }"""
    assert rule_of(run_ir(text, Buffer(8))) == "readonly"


POOL = """@pool = internal global i32 0
define noalias ptr @grab() { ret ptr @pool }
define void @f() %s { %%p = call ptr @grab() | store i32 1, ptr %%p | %s | ret void }"""


@pytest.mark.parametrize(
    ("effects", "after", "rule"),
    [
        ("", "%v = load i32, ptr %p", None),
        ("", "%v = load i32, ptr @pool", "noalias"),
        ("memory(inaccessiblemem: write)", "", None),
        ("memory(write, inaccessiblemem: none)", "", None),
        ("memory(argmem: write)", "", "memory"),
    ],
)
def test_a_noalias_result_over_static_storage_is_a_new_object(effects, after, rule):
    assert rule_of(run_ir(POOL % (effects, after))) == rule


ALLOCATORS = """
declare ptr @valloc(i64)
declare ptr @memalign(i64, i64)
declare align 64 ptr @line(i64) allockind("alloc,zeroed") allocsize(0) "alloc-family"="lines"
declare ptr @rows(i64 allocalign, i64, i64) allockind("alloc,uninitialized,aligned") allocsize(1,2)
declare void @drop(i32, ptr allocptr) allockind("free") "alloc-family"="lines"
define ptr @f() { %%p = call ptr %s | %s | ret ptr %%p }"""


@pytest.mark.parametrize(
    ("call", "size", "align"),
    [
        ("@valloc(i64 8)", 8, 4096),
        ("@memalign(i64 32, i64 8)", 8, 32),
        ("@line(i64 8)", 8, 64),
        ("@rows(i64 128, i64 3, i64 5)", 15, 128),
    ],
)
def test_an_allocator_gives_the_alignment_that_it_promises(call, size, align):
    block = run_ir(ALLOCATORS % (call, "")).value.object
    assert (block.size, block.address & -block.address) == (size, align)


def test_a_described_allocator_has_its_contents_and_its_family():
    assert run_ir(ALLOCATORS % ("@line(i64 2)", "")).value.object.cells == [0, 0]
    assert run_ir(ALLOCATORS % ("@line(i64 2)", "call void @drop(i32 0, ptr %p)")).value.object.is_freed  # fmt: skip
    assert (
        rule_of(run_ir(ALLOCATORS % ("@line(i64 2)", "call void @free(ptr %p)"))) == "invalid-free"
    )


@pytest.mark.parametrize(("type", "offset"), [("<4 x i24>", 6), ("[4 x i24]", 8)])
def test_only_the_elements_of_an_array_are_padded(type, offset):
    done = run_body("ptr", f"%r = getelementptr {type}, ptr @g, i64 0, i64 2")
    assert done.value.offset == offset


def test_a_device_answers_only_volatile_reads():
    def read(how):
        return run_body("i32", f"%r = load {how} i32, ptr @c", devices={"c": b"\x05\x01"}).value

    assert (read("volatile"), read("")) == (0x105, 3)


def test_an_unknown_target_needs_its_layout():
    module = ir.parse_module("""target triple = "made-up"
    @word = constant i32 16909060
    define i8 @f() { %r = load i8, ptr @word  ret i8 %r }""")
    with pytest.raises(Unsupported, match="for 'made-up' without its `target datalayout`"):
        run(module, "f")
    assert [run(module, "f", data_layout=ir.DataLayout(each)).value for each in "eE"] == [4, 1]


@pytest.mark.parametrize(("again", "rule"), [(0, None), (1, "norecurse")])
def test_a_norecurse_declaration_may_call_back_but_not_run_twice(again, rule):
    text = """declare void @notify() norecurse
    define void @f(i1 %due) { br i1 %due, label %yes, label %no
      yes: | call void @notify() | ret void | no: | ret void }"""
    assert rule_of(run_ir(text, 1, externals={"notify": lambda m: m.call("f", [again])})) == rule
