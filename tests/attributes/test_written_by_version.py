"""`range`, `initializes` and `nofpclass` are written where the output's LLVM can read them."""

import pytest

from attributor import parse_module, run_passes

TEXT = """
define i32 @low(i32 %x) { %r = and i32 %x, 7  ret i32 %r }
define void @clear(ptr %p) { store i32 0, ptr %p  ret void }
define float @real(i8 %x) { %r = uitofp i8 %x to float  ret float %r }
"""
WRITTEN = {"nofpclass(": 17, "range(i32 0, 8)": 19, "initializes((0, 4))": 19}


def after_the_pass(text, **options):
    module = parse_module(text, **options)
    run_passes(module, "attributor-light")
    return module.text()


@pytest.mark.parametrize("version", [16, 19, 22])
def test_the_version_decides(version, llvm):
    text = after_the_pass(TEXT, llvm_version=version)
    assert {each for each in WRITTEN if each in text} == {
        each for each, first in WRITTEN.items() if first <= version
    }
    llvm.run(f"llvm-as-{version}", "-disable-output", stdin=text)


@pytest.mark.parametrize(
    ("stated", "code", "written"),
    [
        ("", "sext i1 %c to i8", "range(i8 -1, 1)"),
        ("", "select i1 %c, i8 127, i8 128", "range(i8 127, -127)"),
        ("range(i8 0, 100)", "and i8 %x, 7", "range(i8 0, 8)"),
        ("range(i8 2, 4)", "and i8 %x, 7", "range(i8 2, 4)"),
        ("range(i8 100, -100)", "add i8 %x, 1", "range(i8 100, -100)"),
    ],
)
def test_a_range_is_the_shorter_interval_and_never_grows(stated, code, written):
    text = f"define {stated} i8 @f(i8 %x, i1 %c) {{ %r = {code}  ret i8 %r }}"
    assert written in after_the_pass(text)


def test_a_dynamic_denormal_mode_becomes_that_of_the_callers():
    module = parse_module("""
    define internal void @inner() "denormal-fp-math"="dynamic" { ret void }
    define void @outer() "denormal-fp-math-f32"="preserve-sign" { call void @inner()  ret void }
    """)
    run_passes(module, "attributor-light")
    written = module.function("inner").attributes
    assert written['"denormal-fp-math"'] == "ieee,ieee"
    assert written['"denormal-fp-math-f32"'] == "preserve-sign,preserve-sign"
