"""Inputs and hostile bodies for a module that the generator did not write."""

import pytest

from attributor import ir
from attributor.testing.strategies import example_for

CALLER = """
@shared = global i32 0

define i32 @f(ptr %p) {
  %heap = call ptr @malloc(i64 8)
  store i64 0, ptr %heap
  %first = call i32 @outside(ptr %heap)
  %second = call i32 @outside(ptr %p)
  ret i32 %first
}

define void @visible() {
  ret void
}

declare ptr @malloc(i64)
"""


def runs_of(text, seeds=50):
    module = ir.parse_module(text)
    for seed in range(seeds):
        example = example_for(text, seed)
        yield from (example.run(module, input) for input in example.inputs)


def deeds(declaration):
    found = set()
    for run in runs_of(CALLER + declaration):
        assert run.outcome != "undefined", run
        found.add(run.outcome)
        for call in run.calls_of("outside"):
            own = [access for access in call.accesses() if access.activation is call]
            found |= {f"{each.kind} {call.location(each.pointer, each.kind)}" for each in own}
            found |= {"free"} if call.frees() else set()
            found |= {"capture"} if call.captures(0) else set()
            found |= {"synchronize"} if call.synchronized else set()
            found |= {"call back"} if any(c.parent is call for c in run.calls) else set()
    return found


PROMISES = {
    "(ptr) nounwind": {"unwound"},
    "(ptr) willreturn": {"exited", "out of steps"},
    "(ptr) nofree": {"free"},
    "(ptr) nosync": {"synchronize"},
    "(ptr) nocallback": {"call back"},
    "(ptr captures(none)) nocallback": {"capture"},
    "(ptr readonly)": {"write argmem"},
    "(ptr) memory(read)": {"write argmem", "write other", "write inaccessiblemem", "free"},
    "(ptr) memory(argmem: readwrite)": {"read other", "write other", "read inaccessiblemem"},
}


def test_a_body_does_everything_that_is_not_forbidden():
    assert deeds("declare i32 @outside(ptr)") >= set().union(*PROMISES.values())


@pytest.mark.parametrize(("promise", "forbidden"), PROMISES.items(), ids=PROMISES)
def test_a_body_keeps_its_promises(promise, forbidden):
    assert deeds(f"declare i32 @outside{promise}") & forbidden == set()


def results(text):
    return {run.value for run in runs_of(text, 30) if run.outcome == "returned"}


@pytest.mark.parametrize(
    ("linkage", "replaced"),
    [("weak", True), ("linkonce", True), ("weak_odr", False), ("linkonce_odr", False)],
)
def test_only_interposable_definitions_are_replaced(linkage, replaced):
    caller = "define i32 @f() {\n %r = %s\n ret i32 %r\n}\n"
    function = f"define {linkage} i32 @g() {{\n ret i32 42\n}}"
    variable = f"@v = {linkage} constant i32 42"
    assert (results(caller.replace("%s", "call i32 @g()") + function) != {42}) == replaced
    assert (results(caller.replace("%s", "load i32, ptr @v") + variable) != {42}) == replaced


def test_an_externally_initialized_variable_starts_as_anything():
    text = (
        "@v = internal %s global i32 42\ndefine i32 @f() {\n %r = load i32, ptr @v\n ret i32 %r\n}"
    )
    assert results(text.replace("%s", "")) == {42}
    assert len(results(text.replace("%s", "externally_initialized"))) > 2


def test_a_result_has_the_attributes_of_the_declaration():
    text = """
    declare noundef range(i32 10, 13) i32 @g()
    define i32 @f() {
      %r = call i32 @g()
      ret i32 %r
    }"""
    assert results(text) == {10, 11, 12}


def test_a_function_without_memory_answers_alike_each_time():
    text = """
    declare noundef i32 @g(i32) memory(none)
    define i32 @f() {
      %a = call i32 @g(i32 1)
      %b = call i32 @g(i32 1)
      %r = sub i32 %a, %b
      ret i32 %r
    }"""
    assert results(text) == {0}
    assert results(text.replace("memory(none)", "")) != {0}


def test_a_broker_passes_its_arguments_through():
    text = """
    declare !callback !{!{i64 0, i64 1, i64 -1, i1 false}} void @broker(ptr, i32)
    define internal void @inner(i32 %passed, i32 %unknown) {
      ret void
    }
    define void @f() {
      call void @broker(ptr @inner, i32 42)
      ret void
    }"""
    given = {tuple(call.arguments) for run in runs_of(text, 20) for call in run.calls_of("inner")}
    assert {passed for passed, _ in given} == {42}
    assert len(given) > 2


def test_arguments_fit_what_the_function_does_with_them():
    text = """
    %node = type { i32, [20 x i32], ptr }
    define i32 @f(ptr noundef nonnull %node, ptr %function, double %x, <2 x i8> %v) {
      %field = getelementptr inbounds %node, ptr %node, i32 0, i32 2
      %next = load ptr, ptr %field
      %value = load i32, ptr %next
      %r = call i32 %function(i32 %value)
      ret i32 %r
    }
    define i32 @same(i32 %x) {
      ret i32 %x
    }"""
    outcomes = [run.outcome for run in runs_of(text, 20) if run.calls_of("f")]
    assert outcomes.count("returned") >= 0.9 * len(outcomes) > 0


def test_a_variant_meets_the_bodies_chosen_for_the_original():
    text = (
        "declare void @g() noreturn willreturn\ndefine void @f() {\n call void @g()\n ret void\n}"
    )
    example = example_for(text)
    variant = ir.parse_module(text.replace("willreturn", "willreturn nounwind"))
    assert example.run(example.module(), example.inputs[0]).outcome == "unwound"
    assert example.run(variant, example.inputs[0]).outcome == "undefined"


def test_a_module_with_nothing_to_call_has_no_inputs():
    assert example_for("define internal void @f() {\n ret void\n}").inputs == ()


@pytest.mark.parametrize(
    ("mark", "is_hostile"), [("", False), ("nobuiltin", True), ("strictfp", True)]
)
def test_a_library_name_is_the_worlds_own_if_its_calls_say_so(mark, is_hostile):
    text = f"""
    @pointer = internal constant ptr @floor
    declare double @floor(double)
    define double @f() strictfp {{
      %callee = load ptr, ptr @pointer
      %r = call double %callee(double 2.5) {mark}
      ret double %r
    }}"""
    assert (results(text) != {2.0}) == is_hostile


def test_a_call_that_loses_nobuiltin_gets_the_librarys_body():
    text = """
    declare i32 @abs(i32)
    define i32 @f() {
      %r = call i32 @abs(i32 -77) nobuiltin
      ret i32 %r
    }"""
    example, variant = example_for(text), ir.parse_module(text.replace("nobuiltin", ""))
    assert [each.function for each in example.behaviours] == ["abs"]
    assert not example.run(variant, example.inputs[0]).output
    assert example.run(variant, example.inputs[0]).value == 77


def test_a_hook_gets_a_body_though_the_module_does_not_declare_it():
    text = 'define void @f() "instrument-function-exit"="mcount" {\n ret void\n}'
    assert all(run.output[0].kind == "mcount" for run in runs_of(text, 5))


@pytest.mark.parametrize(
    ("linkage", "promise", "returned"),
    [("", "nounwind", {0, 1}), ("", "nocallback", {0}), ("internal", "", {0})],
)
def test_a_body_jumps_through_a_buffer_that_it_can_name(linkage, promise, returned):
    text = f"""
    @env = {linkage} global [64 x i64] zeroinitializer
    declare i32 @_setjmp(ptr) returns_twice
    declare void @check() {promise}
    define i32 @f() {{
      %r = call i32 @_setjmp(ptr @env)
      call void @check()
      ret i32 %r
    }}"""
    assert results(text) == returned


@pytest.mark.parametrize("is_volatile", ["true", "false"])
def test_a_volatile_copy_need_not_hold_the_initializer(is_volatile):
    text = f"""
    @v = internal constant i32 42
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    define i32 @f() {{
      %copy = alloca i32
      call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @v, i64 4, i1 {is_volatile})
      %r = load i32, ptr %copy
      ret i32 %r
    }}"""
    assert (results(text) != {42}) == (is_volatile == "true")


def test_a_module_that_only_names_its_target_runs_with_its_layout():
    text = """target triple = "mips64-unknown-linux-gnuabi64"
    @word = constant i32 16909060
    define i8 @f() {
      %r = load i8, ptr @word
      ret i8 %r
    }"""
    assert results(text) == {1}


@pytest.mark.parametrize("closed_world", [False, True])
def test_only_an_open_world_replaces_definitions_and_gives_function_pointers(closed_world):
    text = """
    @limit = weak constant i32 1
    define void @f(ptr %callee) { call void %callee()  ret void }
    define weak void @g() { ret void }
    """
    examples = [example_for(text, seed, closed_world=closed_world) for seed in range(20)]
    assert any(each.behaviours for each in examples) != closed_world
    assert any(each.contents for each in examples) != closed_world
    given = {argument for each in examples for input in each.inputs for argument in input.arguments}
    assert ("@g" in given) != closed_world
