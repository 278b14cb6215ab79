import pytest

from attributor import AttributorError, ir
from attributor.passes import Pass, PipelineError
from attributor.testing import CheckFailed, check_pass
from attributor.testing.strategies import Example, Input

PRELUDE = """
@g = global i32 0
@h = global i32 0
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @putchar(i32)
"""
FILLED = "%m = call ptr @malloc(i64 4); store i32 {}, ptr %m; {}ret ptr %m"


def program(type, body):
    return f"{PRELUDE}define {type} @f(i32 %x) {{\n" + body.replace("; ", "\n") + "\n}\n"


def verdict(type, before, after):
    """The kind of failure of the pass that makes just this change."""
    example = Example(program(type, before), (Input("f", (5,)),))

    def rewrite(module):
        return program(type, after) if module.text() == example.text else None

    try:
        check_pass(rewrite, modules=[example], count=1)
    except CheckFailed as failed:
        return failed.failures[0].kind
    return None


@pytest.mark.parametrize(
    ("type", "before", "after"),
    [
        ("i32", "ret i32 %x", "ret i32 5"),
        ("i32", "ret i32 poison", "ret i32 undef"),
        ("i32", "ret i32 undef", "ret i32 9"),
        ("i32", "%y = and i32 undef, 1; ret i32 %y", "ret i32 1"),
        ("{i32, i32}", "ret {i32, i32} {i32 1, i32 undef}", "ret {i32, i32} {i32 1, i32 2}"),
        (
            "void",
            "store i32 1, ptr @g; store i32 2, ptr @g; ret void",
            "store i32 2, ptr @g; ret void",
        ),
        ("ptr", "%n = call ptr @malloc(i64 4); " + FILLED.format(1, ""), FILLED.format(1, "")),
    ],
)
def test_a_refinement_passes(type, before, after):
    assert verdict(type, before, after) is None


@pytest.mark.parametrize(
    ("type", "before", "after", "kind"),
    [
        ("i32", "ret i32 %x", "ret i32 6", "the result changes"),
        ("i32", "ret i32 5", "ret i32 undef", "the result changes"),
        ("i32", "ret i32 undef", "ret i32 poison", "the result becomes poison"),
        ("i32", "%y = and i32 undef, 1; ret i32 %y", "ret i32 2", "the result changes"),
        ("i32", "%y = and i32 undef, 1; ret i32 %y", "ret i32 undef", "the result changes"),
        ("float", "ret float 0.0", "ret float -0.0", "the result changes"),
        ("ptr", "ret ptr @g", "ret ptr @h", "the result changes"),
        ("void", "store i32 1, ptr @g; ret void", "ret void", "memory changes"),
        ("ptr", FILLED.format(1, ""), FILLED.format(2, ""), "memory changes"),
        (
            "ptr",
            FILLED.format(1, ""),
            FILLED.format(1, "call void @free(ptr %m); "),
            "memory is freed",
        ),
        ("void", "store volatile i32 0, ptr @g; ret void", "ret void", "the output changes"),
        ("void", "call i32 @putchar(i32 %x); ret void", "ret void", "the output changes"),
        ("void", "br label %l; l:; br label %l", "ret void", "never ending becomes returned"),
        ("void", "ret void", "br label %l; l:; br label %l", "returned becomes never ending"),
        ("void", "ret void", "unreachable", "new undefined behaviour (unreachable)"),
        ("i32", "ret i32 %x", "ret i32 %y", "the output is not valid"),
    ],
)
def test_a_new_behaviour_fails(type, before, after, kind):
    assert verdict(type, before, after) == kind


@pytest.mark.parametrize("before", ["unreachable", "%y = freeze i32 undef; ret i32 %y"])
def test_an_undefined_or_nondeterministic_run_proves_nothing(before):
    with pytest.raises(AttributorError, match="no run was free"):
        verdict("i32", before, "ret i32 12345")


def drop_stores(module, context=None):
    for function in module.functions:
        for each in list(function.instructions()):
            if isinstance(each, ir.Store):
                each.erase()


@pytest.mark.parametrize("rewrite", [drop_stores, Pass("drop", drop_stores, summary="")])
def test_a_wrong_pass_is_caught_on_generated_modules(rewrite):
    with pytest.raises(CheckFailed) as raised:
        check_pass(rewrite)
    (failure,) = raised.value.failures
    assert "store" in failure.module
    assert "store" not in failure.output
    assert len(failure.module.splitlines()) <= 15


def test_a_pass_must_keep_what_other_modules_can_use():
    with pytest.raises(CheckFailed, match="an exported symbol is lost"):
        check_pass("internalize", count=1)


def test_misuse_is_an_error_and_no_pass():
    with pytest.raises(PipelineError, match="attributer"):
        check_pass("attributer")
    with pytest.raises(AttributorError, match="changed none of 2 modules"):
        check_pass("verify", count=2)
    with pytest.raises(AttributorError, match="not for a function"):
        check_pass(drop_stores, options={"x": 1})
