"""What LLVM's passes assume of an attribute, which only a strict run holds a program to."""

import pytest

from attributor.interpreter import Buffer
from tests.interpreter.running import rule_of, run_ir


def rules(text, *arguments):
    return [rule_of(run_ir(text, *arguments, strict=strict)) for strict in (False, True)]


@pytest.mark.parametrize("name", ["dereferenceable", "dereferenceable_or_null"])
@pytest.mark.parametrize(
    ("result", "parameter", "inside", "after", "is_broken"),
    [
        ("", "%s(4)", "call void @free(ptr %q)", "", True),
        ("", "%s(4)", "", "call void @free(ptr %p)", False),
        ("%s(4)", "", "", "call void @free(ptr %p)", True),
        ("%s(4)", "", "", "", False),
    ],
)
def test_a_dereferenceable_value_lasts_as_long_as_its_function(
    name, result, parameter, inside, after, is_broken
):
    text = f"""define {result} ptr @callee(ptr {parameter} %p, ptr %q) {{ {inside} | ret ptr %p }}
    define void @caller(ptr %p) {{ call ptr @callee(ptr %p, ptr %p) | {after} | ret void }}
    define void @f(ptr %p, i1 %frees) {{ call void @caller(ptr %p)
      br i1 %frees, label %yes, label %no | yes: | call void @free(ptr %p) | ret void | no: | ret void }}"""
    frees = not (inside or after)
    assert rules(text.replace("%s", name), Buffer(4), frees) == [None, name if is_broken else None]


def guarded(callee, operand="%n", before=""):
    return f"""{callee}
    define i32 @f(i32 %n) {{
      %ok = icmp ne i32 %n, 0 | br i1 %ok, label %first, label %none
    first: | {before} | br label %second
    second: | %r = call i32 @pure(i32 noundef range(i32 1, 0) {operand}) | ret i32 %r
    none: | ret i32 0 }}"""


SAFE = "define i32 @pure(i32 %n) speculatable { ret i32 %n }"
DIVIDES = "define i32 @pure(i32 %n) speculatable { %r = udiv i32 1, %n | ret i32 %r }"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (guarded(SAFE), None),
        (guarded(SAFE.replace("(i32", "(i32 noundef range(i32 1, 0)")), "speculatable"),
        (guarded(SAFE.replace("ret", "call i32 @putchar(i32 65) | ret")), "speculatable"),
        (guarded(DIVIDES), "speculatable"),
        (guarded(DIVIDES.replace("speculatable", "")), None),
        (guarded(DIVIDES, "%m", before="%m = udiv i32 %n, %n"), None),
    ],
)
def test_a_speculatable_function_also_runs_ahead_of_its_guard(text, rule):
    assert rules(text, 0) == [None, rule]


def test_a_call_ahead_of_its_guard_leaves_no_record():
    plain, strict = (run_ir(guarded(SAFE), 1, strict=strict) for strict in (False, True))
    assert list(map(str, strict.events)) == list(map(str, plain.events))
    assert len(strict.calls_of("pure")) == 1


@pytest.mark.parametrize(("linkage", "rule"), [("internal", None), ("", "noalias")])
def test_an_allocator_may_not_hand_out_what_other_modules_can_read(linkage, rule):
    text = f"@pool = {linkage} global i32 0 | define noalias ptr @f() {{ ret ptr @pool }}"
    assert rules(text) == [None, rule]
