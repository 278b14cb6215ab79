"""Limits, files as people save them, and what the harnesses in fuzz/ have found."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from attributor import ir, run_passes

ROOT = Path(__file__).parents[2]
ACCENTS = 'define i32 @"café"(ptr %p) {\n  ; déjà vu\n  %v = load i32, ptr %p\n  ret i32 %v\n}\n'
USER = """
@g = internal global {0} {1}
@c = internal constant {0} {1}
define internal {0} @pass({0} %x, ptr byval({0}) %copy) {{
  %v = load {0}, ptr %copy
  store {0} %v, ptr @g
  ret {0} %x
}}
define i32 @main() {{
  %p = alloca {0}
  store {0} {1}, ptr %p
  %w = call {0} @pass({0} {1}, ptr byval({0}) %p)
  store {0} %w, ptr @g
  %r = load i32, ptr @c
  ret i32 %r
}}
"""
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
from attributor import ir, run_passes
for path in sys.argv[1:]:
    module = ir.read_module(path)
    module.text(reprint=True)
    run_passes(module, "attributor")
    print("nounwind" in module.text())
"""


def named_structs(levels, width):
    lines = (f"%t{n + 1} = type {{ {', '.join([f'%t{n}'] * width)} }}\n" for n in range(levels))
    return "%t0 = type { ptr }\n" + "".join(lines) + USER.format(f"%t{levels}", "zeroinitializer")


def optimised(data):
    module = ir.read_module(io.BytesIO(data))
    run_passes(module, "attributor")
    return module.to_bytes()


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_encodings_give_the_same_output(encoding, mark):
    assert optimised((mark + ACCENTS).encode(encoding)) == optimised(ACCENTS.encode())


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_lines_are_counted_with_any_ending(ending):
    module = ir.parse_module(ACCENTS.replace("\n", ending))
    assert [each.ir_line for each in module.function("café").instructions()] == [3, 4]


def test_accents_in_a_path_and_a_name_under_an_ascii_locale(tmp_path):
    path = tmp_path / "é.ll"
    path.write_bytes(ACCENTS.encode())
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "attributor", "opt", "-passes=attributor", path]
    assert subprocess.check_output(command, env=environment) == optimised(ACCENTS.encode())


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.ll", "w+b") as stream:
        stream.truncate((1 << 30) + 1)
        with pytest.raises(ir.IRError, match="limit of 1 GiB"):
            ir.read_module(stream)
        assert stream.tell() == 0


def test_a_stream_is_read_no_further_than_the_limit(monkeypatch):
    monkeypatch.setattr("attributor.ir.files.MAX_FILE_BYTES", 100)
    stream = io.BytesIO(b" " * (3 << 20))
    with pytest.raises(ir.IRError, match="larger than the limit"):
        ir.read_module(stream)
    assert stream.read()


def aliases(count, shape):
    return "%t0 = type i8\n" + "".join(
        f"%t{n + 1} = type {shape.replace('T', f'%t{n}')}\n" for n in range(count)
    )


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (aliases(200, "[1 x T]"), "150 levels"),
        (aliases(60, "[1 x {T, T}]"), "100000 parts"),
        ("@g = external global i8388609", "8388608 bits"),
        (f"@g = global i8 {'1' * 100_001}", "100000 digits"),
        (f"@g = external global [{1 << 64} x i8]", r"2\^64 - 1 elements"),
        (f"@g = external global <{1 << 32} x i8>", r"2\^32 - 1 elements"),
    ],
    ids=lambda text: text[-12:],
)
def test_a_refusal_names_the_limit(text, limit):
    with pytest.raises(ir.IRError, match=f"limit of {limit}"):
        ir.parse_module(text)


def test_below_the_limits_little_memory_and_stack_are_needed(tmp_path):
    ranges = (f"declare void @r{n}(i8388607 range(i8388607 -{n + 1}, 0))\n" for n in range(1000))
    texts = [
        USER.format("[4000000000 x i8]", "zeroinitializer"),
        USER.format("<1000000000 x i32>", "splat (i32 1)"),
        USER.format("i8388607", "-1") + "".join(ranges),
        USER.format("ptr", "getelementptr (i8, ptr " * 148 + "@g" + ", i64 1)" * 148),
        USER.format("[1 x " * 148 + "%t149" + "]" * 148, "undef").join(
            [aliases(149, "[1 x T]"), ""]
        ),
        named_structs(3000, 1),
        named_structs(50, 2),
    ]
    paths = [tmp_path / f"{n}.ll" for n in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    printed = subprocess.check_output(
        [sys.executable, "-c", CAPPED, *paths], text=True, timeout=120
    )
    assert printed.split() == ["True"] * len(texts)


@pytest.mark.parametrize(
    "text",
    [
        "@g=global[4x i8]zeroinitializer @h = global i32-1 @i = global i1true",
        "@g = global i32\0 0\0",
        "%x = type i32define void @f(i8%a){%1=add i8%a,1%2=trunc i8 0to i1 ret void}",
        "! 0 = !{}!00000000000000001=distinct!{! 0}!a = !{!1}",
        "declare void @llvm.memset.p0.i32(ptr, i8, i32 nonnull, i1)",
        "declare void @f() #0 attributes #0 = { cold alignstack=0 }",
        "declare void @f(i4000 range(i4000 -1, 5))",
        '^0 = gv: (name: "a" { define (\n))\ndeclare void @f()',
    ],
)
def test_odd_spellings_mean_what_they_mean_to_llvm(llvm, text):
    module = ir.parse_module(text)
    ir.verify(module)
    assert llvm.verify(module.text(reprint=True)) == llvm.verify(text)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("define void @f()", "found 'define'"),
        ("void @f(ptr define(i32))", "found 'define'"),
        ("ccc cc void @f()", "found 'cc'"),
        ("void @f() alignstack(0)", "power of two"),
    ],
)
def test_what_could_not_be_written_back_is_no_attribute(header, cause):
    with pytest.raises(ir.IRError, match=cause):
        ir.parse_module(f"define {header} {{\n  ret void\n}}\n")


def test_globals_that_differ_only_in_name_stay_apart():
    text = "".join(
        f"${n} = comdat any\n@{n} = hidden global i8 1, comdat\n@{n}.v = private constant i8 2, align 4\n"
        f"define internal fastcc i8 @{n}.f(i8 noundef %x) cold {{\n  ret i8 %x\n}}\n"
        for n in "ab"
    )
    module = ir.parse_module(text)
    assert module.symbol("b").comdat.name == "b"
    for name in ("", ".v", ".f"):
        first, second = module.symbol("a" + name), module.symbol("b" + name)
        assert str(second) == str(first).replace("@a", "@b")
    assert [use.user.function.name for use in second.arguments[0].uses] == ["b.f"]
    with pytest.raises(ir.IRError, match="@a is already defined"):
        ir.parse_module("@a = global i8 0\n@a = global i8 0")


def test_the_mutation_harness_finds_nothing(llvm, tmp_path):
    llvm.need("opt-22")
    pytest.importorskip("llvmlite")
    seeds = sorted(Path(__file__).parent.glob("*.ll"))
    command = [sys.executable, ROOT / "fuzz/mutate.py", tmp_path, *seeds, "--mutants=40"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("40 mutants")


def test_text_that_is_not_modelled_is_checked_or_kept():
    with pytest.raises(ir.IRError, match="string is never closed"):
        ir.parse_module('declare void @f() unknown(")')
    summary = "^0 = flags: 8 ^define\n"
    assert ir.parse_module(summary).text(reprint=True) == summary
