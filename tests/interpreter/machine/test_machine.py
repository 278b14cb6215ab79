"""Arguments, externals, exceptions and limits."""

import pytest

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import Buffer, Machine, Unsupported, run
from tests.interpreter.running import rule_of, run_ir

COUNT_DOWN = """define i32 @f(i32 %n) { %z = icmp eq i32 %n, 0 | br i1 %z, label %a, label %b
a: | ret i32 0 | b: | %m = sub i32 %n, 1 | %r = call i32 @f(i32 %m) | %s = add i32 %r, 2 | ret i32 %s | }"""


def test_calls_nest_deeper_than_python_allows():
    assert run_ir(COUNT_DOWN, 5000, max_steps=100_000).value == 10_000


def test_a_run_that_is_cut_off_leaves_its_calls_open():
    result = run_ir(COUNT_DOWN, 5000, max_steps=100)
    assert (result.outcome, result.diverges, result.steps) == ("out of steps", False, 100)
    assert {call.ended for call in result.calls} == {None}


def test_endless_recursion_through_an_external_runs_out_of_steps():
    text = "declare void @e() | define void @f() { call void @e() | ret void | }"
    assert run_ir(text, externals={"e": lambda m: m.call("f")}).outcome == "out of steps"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "takes 1 argument, not 0"), ((1.5,), "has type i32, so it cannot be 1.5")],
)
def test_wrong_arguments_are_refused(arguments, message):
    with pytest.raises(AttributorError, match=message):
        run_ir(COUNT_DOWN, *arguments)


def test_a_function_is_an_argument_by_name():
    text = "define i8 @k() { ret i8 9 | } define i8 @f(ptr %p) { %r = call i8 %p() | ret i8 %r | }"
    assert run_ir(text, "@k").value == 9


def test_only_an_interposable_definition_can_be_replaced():
    text = "define weak i8 @k() { ret i8 1 | } define i8 @f() { %r = call i8 @k() | ret i8 %r | }"
    externals = {"k": lambda machine: -1}
    assert (run_ir(text).value, run_ir(text, externals=externals).value) == (1, 255)
    with pytest.raises(AttributorError, match="@k has internal linkage"):
        run_ir(text.replace("weak", "internal"), externals=externals)


def test_the_environment_gives_declared_variables():
    text = """@w = extern_weak global i8 | @e = external global i8
    define { i1, i8 } @f() { %n = icmp eq ptr @w, null | %x = load i8, ptr @e
      %a = insertvalue { i1, i8 } poison, i1 %n, 0 | %b = insertvalue { i1, i8 } %a, i8 %x, 1 | ret { i1, i8 } %b | }"""
    assert run_ir(text).value == (1, 0)
    assert run_ir(text, globals={"w": b"", "e": b"\5"}).value == (0, 5)


def test_a_long_chain_of_initializers():
    chain = "".join(f"@v{n} = internal global ptr @v{(n + 1) % 3000} | " for n in range(3000))
    text = chain + "define ptr @f() { %p = load ptr, ptr @v2999 | ret ptr %p | }"
    assert str(run_ir(text).value) == "@v0"


def test_a_driver_makes_several_calls_on_one_memory():
    module = ir.parse_module("""define i8 @next(ptr %p) {
      %x = atomicrmw add ptr %p, i8 1 monotonic
      ret i8 %x
    }""")

    def driver(machine):
        counter = machine.allocate(1, zeroed=True)
        machine.emit("counts", *[machine.call("next", [counter]) for _ in range(3)])
        machine.exit(4)

    machine = Machine(module)
    result = machine.drive(driver)
    assert (result.outcome, result.value, result.output[0].values) == ("exited", 4, (0, 1, 2))
    with pytest.raises(AttributorError, match="runs once"):
        machine.run("next", [Buffer(1)])


@pytest.mark.parametrize(
    ("clauses", "thrown", "expected"),
    [
        ("cleanup", None, "returned 0"),
        ("catch ptr null", None, "returned 1"),
        ("catch ptr @g", None, "unwound"),
        ("catch ptr @h catch ptr @g", "g", "returned 1"),
        ("catch ptr @h", "g", "unwound"),
        ("filter [1 x ptr] [ptr @g]", "g", "unwound"),
        ("filter [0 x ptr] zeroinitializer", "g", "returned 4294967295"),
    ],
)
def test_an_exception_passes_through_externals_to_a_matching_pad(clauses, thrown, expected):
    result = run_ir(
        f"""declare void @outer() | define void @inner() {{ call void @throws() | ret void | }}
        define i32 @f() personality ptr @personality {{ invoke void @outer() to label %ok unwind label %pad
        ok: | unreachable
        pad: | %e = landingpad {{ ptr, i32 }} {clauses} | %s = extractvalue {{ ptr, i32 }} %e, 1 | ret i32 %s | }}""",
        externals={
            "outer": lambda m: m.call("inner"),
            "throws": lambda m: m.throw(type_info=thrown and m.address_of(thrown)),
        },
    )
    assert str(result) == expected
    assert [call.ended for call in result.calls[1:]] == ["unwound"] * 3


def test_resume_unwinds_further():
    text = "define void @f() ATTRIBUTE personality ptr @personality { resume { ptr, i32 } undef | }"
    assert run_ir(text.replace("ATTRIBUTE", "")).outcome == "unwound"
    assert rule_of(run_ir(text.replace("ATTRIBUTE", "nounwind"))) == "nounwind"


def test_va_arg_without_a_target():
    result = run_ir("""define double @second(...) { %l = alloca ptr | call void @llvm.va_start.p0(ptr %l)
      %a = va_arg ptr %l, i8 | %b = va_arg ptr %l, double | ret double %b | }
    define double @f() { %r = call double (...) @second(i8 1, double 2.5) | ret double %r | }""")
    assert result.value == 2.5


def test_an_edit_between_runs_is_seen():
    module = ir.parse_module("define ptr @f(ptr %p) {\n  ret ptr %p\n}")
    before = run(module, "f", [None])
    module.function("f").result_attributes = ir.AttributeSet("nonnull")
    assert (str(before), str(run(module, "f", [None]))) == ("returned null", "returned poison")


def test_an_unsupported_initializer_is_never_read_as_zeros():
    text = """define ptr @resolve() { ret ptr null | } @i = ifunc void (), ptr @resolve | @v = internal global ptr @i
    define ptr @f() { br label %b | a: | %x = load ptr, ptr @v | ret ptr %x | b: | %y = load ptr, ptr @v | ret ptr %y | }"""
    with pytest.raises(Unsupported, match="the ifunc @i"):
        run_ir(text)


def test_a_change_alters_a_value_or_one_use_of_it():
    module = ir.parse_module("""@g = global i8 0
    define i8 @same(i8 %y) {
      ret i8 %y
    }
    define i8 @f(i8 %x) {
      store i8 %x, ptr @g
      %r = call i8 @same(i8 %x)
      %sum = add i8 %r, %x
      ret i8 %sum
    }""")
    function = module.function("f")
    store, call, _, ret = function.instructions()

    def with_ten_more(key):
        result = run(module, "f", [1], changes={key: lambda value: value + 10})
        return result.value, *result.globals["g"]

    assert with_ten_more(function.arguments[0]) == (22, 11)
    assert with_ten_more((store, 0)) == (2, 11)
    assert [with_ten_more(key) for key in (call, (call, 0), (ret, 0))] == [(12, 1)] * 3
