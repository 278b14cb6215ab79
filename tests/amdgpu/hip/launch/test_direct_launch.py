import re

import pytest

from amdgpu.hip import Effect, configuration_effect, popped_by
from attributor.attributes import solve
from attributor.engine import VirtualUse
from attributor.ir import parse_module
from attributor.passes import run_passes
from tests.stopping import run_stopped

PASS = "hip-direct-launch"
LEVELS = ["O0", "unoptimized", "O2"]
WHOLLY_REWRITTEN = [
    "loops",
    "branches",
    "throwing",
    "caught_in_arguments",
    "changing_grid",
    "nesting",
    "arguments",
    "templates",
    "pointers",
    "callbacks",
]


def reasons(report):
    return [remark.message for remark in report.remarks if remark.kind == "missed"]


def emptied(text):
    stubs = [f for f in parse_module(text).functions if "__device_stub__" in f.name]
    return {f.name: [each.opcode for each in f.instructions()] == ["ret"] for f in stubs}


@pytest.fixture
def pushes_after(host, transform):
    """Run the pass, check that the launches are the same, and count the pushes that are left."""

    def pushes_after(name, text, **options):
        log, pushes = host.run(name, text)
        assert pushes == log.count("launch ") > 0 or name == "throwing"
        new, report = transform(text, PASS, **options)
        new_log, left = host.run(name, new)
        assert new_log == log
        assert len(reasons(report)) == len(re.findall(r"(call|invoke) .*@__hipPush", new))
        assert transform(new, PASS, **options)[0] == new
        return left

    return pushes_after


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize("level", LEVELS)
def test_only_the_launch_by_pointer_needs_a_closed_world(host, pushes_after, level, version):
    text = host.compile("host_launch", level, version)
    assert pushes_after("host_launch", text) == 1
    assert pushes_after("host_launch", text, closed_world=True) == 0


@pytest.mark.parametrize(("level", "version"), [("O0", 19), ("unoptimized", 22), ("O2", 22)])
@pytest.mark.parametrize("name", WHOLLY_REWRITTEN)
def test_a_program_launches_the_same_without_pushes(host, pushes_after, name, level, version):
    assert pushes_after(name, host.compile(name, level, version)) == 0


@pytest.mark.parametrize("level", ["O0", "O2"])
@pytest.mark.parametrize(
    "flags", ["--target=aarch64-linux-gnu", "-fgpu-default-stream=per-thread", "-g"]
)
def test_other_targets_and_options(host, pushes_after, flags, level):
    text = host.compile("host_launch", level, 22, flags)
    assert pushes_after("host_launch", text, closed_world=True) == 0


@pytest.mark.parametrize("version", [16, 19])
def test_an_older_llvm_reads_the_result(host, transform, llvm, version):
    new, _ = transform(host.compile("pointers", "O0", version, "-g"), PASS)
    assert not re.search(r"(call|invoke) .*@__hipPush", llvm.verify(new, version))


@pytest.mark.parametrize("level", LEVELS)
def test_two_files(host, transform, llvm, tmp_path, level):
    texts = [host.compile(name, level) for name in ("two_files", "other_file")]
    log, _ = host.run("two_files", *texts)
    (first, report), (second, _) = (transform(text, PASS) for text in texts)
    assert host.run("two_files", first, second) == (log, 2)
    assert ["defined in another file" in reason for reason in reasons(report)] == [True, True]

    (tmp_path / "other.ll").write_text(texts[1])
    linked = llvm.run("llvm-link-22", "-S", "-", tmp_path / "other.ll", stdin=texts[0])
    assert host.run("two_files", transform(linked, PASS, closed_world=True)[0]) == (log, 0)


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_a_launch_through_an_unknown_pointer_is_not_taken_for_balanced(host, pushes_after, level):
    assert pushes_after("unknown_pointer", host.compile("unknown_pointer", level)) == 3


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_a_push_that_another_function_pops_stays(host, pushes_after, level):
    assert pushes_after("by_hand", host.compile("by_hand", level)) == 4


def test_a_closed_world_does_not_take_a_library_function_for_a_stub(host, pushes_after):
    text = host.compile("library_callback")
    assert pushes_after("library_callback", text, closed_world=True) == 0


@pytest.mark.parametrize(
    "body",
    [
        "PUSH; PUSH; call void %p(); POP; unreachable; never:",
        "PUSH; PUSH; call void %p(); PUSH; call void %p(); POP",
        "PUSH; PUSH; call void %p(); call void @configure(ptr %p, i1 %c); POP; POP",
        "PUSH; invoke void @opaque() to label %never unwind label %pad; never:; unreachable; pad:;"
        " landingpad {ptr, i32} catch ptr null; call ptr @__cxa_begin_catch(ptr %p); call void %p()",
    ],
)
def test_a_pointer_call_that_may_be_the_launch_is_not_opaque(transform, body):
    lines = body.replace("; ", "\n").replace("PUSH", PUSH).replace("POP", POP)
    text = RUNTIME + "declare ptr @__cxa_begin_catch(ptr)\n" + function(PUSH, name="configure")
    text += function(lines).replace(") {", ") personality ptr @opaque {", 1)
    assert transform(text, PASS)[0] == text


def test_a_pointer_to_a_function_that_pushes_is_not_opaque(transform):
    text = RUNTIME + function(PUSH, name="configure") + "@hook = global ptr @configure\n"
    text += function(
        f"{PUSH}\n%f = load volatile ptr, ptr @hook\ncall void %f(ptr %p, i1 %c)\n{POP}"
    )
    assert transform(text, PASS, closed_world=True)[0] == text


@pytest.mark.parametrize("closed_world", [False, True])
@pytest.mark.parametrize("name", ["pointers", "callbacks"])
def test_the_pairing_does_not_depend_on_the_schedule(host, name, closed_world):
    module = parse_module(host.compile(name, "O2", 22))
    options = {"closed_world": closed_world, "verify": True}
    first, *others = (solve(module, [popped_by], shuffle=n, **options) for n in (None, *range(4)))
    assert all(first.values(popped_by).values())
    assert [each.values(popped_by) for each in others] == [first.values(popped_by)] * 4


def test_a_stub_may_widen_a_vector(host, pushes_after):
    assert pushes_after("vectors", host.compile("vectors")) == 0


def test_a_closed_world_does_not_hide_a_kernel_of_another_file(host, transform):
    text = host.compile("unknown_pointer")
    assert reasons(transform(text, PASS, closed_world=True)[1]) == []
    text += "@remote = external constant ptr\n@also = global ptr @remote\n"
    assert len(reasons(transform(text, PASS, closed_world=True)[1])) == 3


def test_an_abandoned_configuration_no_longer_reaches_the_outer_launch(host, transform):
    text = host.compile("abandoned")
    assert "<<<(3,1,1), (4,1,1)" in host.run("abandoned", text)[0]
    assert host.run("abandoned", transform(text, PASS)[0]) == (
        "launch _Z4worki <<<(1,1,1), (2,1,1), 0, (nil)>>> 05000000\n",
        0,
    )


def test_a_stub_is_emptied_only_when_nothing_can_call_it(host, transform):
    text = host.compile("templates")
    is_empty = emptied(transform(text, PASS)[0])
    assert {name for name in is_empty if not is_empty[name]} == {n for n in is_empty if "fill" in n}
    assert set(emptied(transform(text, PASS, closed_world=True)[0]).values()) == {True}
    by_hand = transform(host.compile("by_hand"), PASS, closed_world=True)[0]
    assert set(emptied(by_hand).values()) == {False}


def test_the_launch_takes_the_pushed_values_themselves(host, transform):
    new, _ = transform(host.compile("host_launch", "O2"), PASS)
    plain = parse_module(new).function("plain")
    (launch,) = (each for each in plain.instructions() if "@hipLaunchKernel" in str(each))
    x_and_y, z, _, _, _, shared, stream = launch.arguments[1:]
    assert (x_and_y.value, z.value, shared.value) == (2 | 3 << 32, 4, 128)
    assert stream is plain.arguments[0]


def test_optnone_code_is_left_alone(host, transform):
    text = host.compile("loops", "optnone")
    new, report = transform(text, PASS)
    assert new == text
    assert reasons(report) == ["@main: left the launch alone: its function is optnone"] * 2


@pytest.mark.parametrize(
    ("push", "reason"),
    [("__cudaPushCallConfiguration", "CUDA"), ("hipConfigureCall", "old launch API")],
)
def test_other_launch_apis_are_left_alone(host, transform, push, reason):
    text = host.compile("loops").replace("__hipPushCallConfiguration", push)
    new, report = transform(text, PASS)
    assert new == text
    assert [reason in message for message in reasons(report)] == [True, True]


RUNTIME = """
declare i32 @__hipPushCallConfiguration(i64, i32, i64, i32, i64, ptr)
declare i32 @__hipPopCallConfiguration(ptr, ptr, ptr, ptr)
declare i32 @hipLaunchByPtr(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @__device_stub__k()
declare void @opaque()
declare i32 @llvm.eh.sjlj.setjmp(ptr)
"""
PUSH = "call i32 @__hipPushCallConfiguration(i64 1, i32 1, i64 1, i32 1, i64 0, ptr null)"
POP = "call i32 @__hipPopCallConfiguration(ptr %p, ptr %p, ptr %p, ptr %p)"


def function(body, name="f"):
    return f"define void @{name}(ptr %p, i1 %c) {{\n{body}\nret void\n}}\n"


@pytest.mark.parametrize(
    ("body", "effect"),
    [
        ("call void @opaque()\ncall void %p()", Effect(0, 0)),
        (f"{PUSH}\n{PUSH}\n{POP}", Effect(0, 1)),
        (f"call void @__device_stub__k()\n{PUSH}", Effect(1, 0)),
        (f"{POP}\nunreachable\nnever:", Effect(1, None)),
        (f"br i1 %c, label %a, label %b\na:\n{PUSH}\nbr label %b\nb:", None),
        (f"br label %a\na:\n{POP}\nbr i1 %c, label %a, label %b\nb:", None),
        (f"{POP}\ncall void @f(ptr %p, i1 %c)", None),
    ],
)
def test_the_effect_of_a_function(body, effect):
    module = parse_module(RUNTIME + function(body))
    solution = solve(module, [configuration_effect], verify=True)
    assert solution.get(configuration_effect, module.function("f")) == effect


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"{PUSH}\ncall i32 @setjmp(ptr %p)\n{POP}", "setjmp"),
        (f"{PUSH}\ncall i32 @llvm.eh.sjlj.setjmp(ptr %p)\n{POP}", "setjmp"),
        (f"{PUSH}\ncall i32 @hipLaunchByPtr(ptr %p)\n{POP}", "unknown effect"),
        (f"{PUSH}\ncall void %p()", "through a pointer"),
        (f"{PUSH}\ncall void %p()\nunreachable\nnever:", "through a pointer"),
        (f"{PUSH}\nbr i1 %c, label %a, label %b\na:\n{POP}\nbr label %b\nb:", "can return"),
        (f"br i1 %c, label %a, label %b\na:\n{PUSH}\nbr label %b\nb:\n{POP}", "different heights"),
        (f"unreachable\nnever:\n{PUSH}\n{POP}", "cannot be reached"),
    ],
)
def test_a_push_that_does_not_pair_gets_a_reason(transform, body, reason):
    text = RUNTIME + function(body)
    new, report = transform(text, PASS)
    assert new == text
    assert [reason in message for message in reasons(report)] == [True]


def stub(name, tail=""):
    return f"""
@{name} = internal constant ptr @__device_stub__{name}
define internal void @__device_stub__{name}() {tail} {{
  %p = alloca [2 x i64]
  {POP}
  call i32 @hipLaunchKernel(ptr @{name}, i64 1, i32 1, i64 1, i32 1, ptr null, i64 0, ptr null)
  ret void
}}
"""


LAUNCHING = RUNTIME + "declare i32 @hipLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)\n"


@pytest.mark.parametrize("tail", ['"instrument-function-entry"="mcount"', "prologue i8 144"])
def test_a_stub_with_code_outside_its_body_is_not_copied(transform, tail):
    launch = function(f"{PUSH}\ncall void @__device_stub__a()")
    assert reasons(transform(LAUNCHING + stub("a") + launch, PASS)[1]) == []
    (reason,) = reasons(transform(LAUNCHING + stub("a", tail) + launch, PASS)[1])
    assert "does more than pop" in reason


@pytest.mark.parametrize(
    ("before", "first", "after", "reason"),
    [
        ("br label %next\nnext:", "@", "", None),
        ("", "@", "%a = alloca i8\ncall void (...) @llvm.localescape(ptr %a)", "entry block"),
        ("br label %next\nnext:", "no_cfi @", "", "may not equal its address"),
    ],
)
def test_a_choice_between_stubs_is_made_only_where_it_is_safe(
    transform, llvm, before, first, after, reason
):
    choice = f"%f = select i1 %c, ptr {first}__device_stub__a, ptr @__device_stub__b"
    text = LAUNCHING + stub("a") + stub("b") + "declare void @llvm.localescape(...)\n"
    text += function(f"{before}\n{choice}\n{PUSH}\ncall void %f()\n{after}")
    new, report = transform(text, PASS)
    llvm.verify(new)
    assert [reason in message for message in reasons(report)] == [True] * bool(reason)


@pytest.mark.parametrize("name", [None, "a", "__device_stub__a"])
def test_a_stub_that_a_later_rewrite_may_call_keeps_its_body(name):
    module = parse_module(LAUNCHING + stub("a"))
    uses = [VirtualUse(module.symbol(name), lambda q: True)] if name else []
    run_passes(module, PASS, virtual_uses=uses)
    assert emptied(module.text())["__device_stub__a"] == (name is None)


def test_why_leads_to_the_callee_with_the_unknown_effect():
    module = parse_module(
        RUNTIME
        + function(f"{PUSH}\ncall void @g(ptr %p, i1 %c)\n{POP}")
        + function("call i32 @hipLaunchByPtr(ptr %p)", name="g")
    )
    push = module.function("f").entry.instructions[0]
    steps = solve(module, [popped_by], verify=True).why(popped_by, push).steps
    assert [step.position.name for step in steps[1:]] == ["g", "hipLaunchByPtr"]


def test_two_pushes_that_share_a_pop(host, transform):
    text = (
        RUNTIME
        + f"""
        define i64 @pick(i1 %c) {{
          %p = alloca [2 x i64]
          %bytes = alloca i64
          br i1 %c, label %a, label %b
        a:
          %first = {PUSH.replace("i64 0", "i64 3")}
          br label %both
        b:
          %second = {PUSH.replace("i64 0", "i64 40")}
          br label %both
        both:
          %status = phi i32 [%first, %a], [%second, %b]
          %failed = icmp ne i32 %status, 0
          br i1 %failed, label %out, label %pop
        pop:
          call i32 @__hipPopCallConfiguration(ptr %p, ptr %p, ptr %bytes, ptr %p)
          %popped = load i64, ptr %bytes
          br label %out
        out:
          %result = phi i64 [0, %both], [%popped, %pop]
          ret i64 %result
        }}
        @format = constant [9 x i8] c"%ld %ld\\0A\\00"
        declare i32 @printf(ptr, ...)
        define i32 @main() {{
          %a = call i64 @pick(i1 true)
          %b = call i64 @pick(i1 false)
          call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b)
          ret i32 0
        }}"""
    )
    assert host.run("loops", text) == ("3 40\n", 2)
    assert host.run("loops", transform(text, PASS)[0]) == ("3 40\n", 0)


def test_a_stopped_pass_keeps_the_launches_and_blames_none(host):
    text = host.compile("throwing")
    for share in (0, 0.5, 0.95):
        module = parse_module(text)
        assert reasons(run_stopped(module, PASS, share)) == []
        assert host.run("throwing", module.text())[0] == host.run("throwing", text)[0]
