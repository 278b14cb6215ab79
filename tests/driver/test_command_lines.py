"""A command does through the launcher what it does without it."""

import json
import shutil
from pathlib import Path

import pytest

SOURCES = {
    "a.h": "int twice(int);\n",
    "a.c": '#include "a.h"\nint twice(int x) { int unused; return 2 * x; }\n',
    "main.c": '#include "a.h"\nint main(void) { return twice(21); }\n',
    "bad.c": "int f( {\n",
    "asm.c": 'void f(void) { __asm__("bogus"); }\n',
    "frame.c": "void g(char *);\nvoid f(void) { char big[5000]; g(big); }\n",
    "z.S": '#define NAME z\n.data\nNAME: .byte 1\n.section .note.GNU-stack,"",@progbits\n',
    "throw.cpp": "int main() { try { throw 42; } catch (int x) { return x; } }\n",
    "m.cppm": "export module m;\nexport int f() { return 1; }\n",
    "p.f90": "module m\ninteger :: n = 42\nend module\nprogram p\nuse m\ncall exit(n)\nend\n",
    "bad.f90": "program p\nx = = 1\nend\n",
    "flags": '-O2 -c "a.c" -o "with space.o"\n',
}
LINES = [
    "clang-22 -O2 -Wall a.c main.c z.S",
    "clang-22 -O2 -Wall -Werror -c a.c bad.c main.c",
    "clang-22 @flags -MD -MP -lm",
    "clang-22 -O2 -c a.c -MMD -MT target -MF deps.d -g -gsplit-dwarf -fstack-usage --coverage",
    "clang-22 -O2 -c a.c -save-temps -MJ entry.json",
    "clang-22 -O2 -c asm.c",
    "clang-22 -O2 -c frame.c -Wframe-larger-than=100",
    "clang-22 -O2 -c a.c -o missing/a.o",
    "clang-22 -O2 -c missing.c",
    "clang-22 -O2 -c a.c --no-such-flag",
    "clang-22 -E a.c",
    "clang-22 -fsyntax-only -Wall a.c",
    "clang-22 -x c-header a.h -o a.pch",
    "clang-22 --version",
    "clang-22 -O2 -flto=thin -fuse-ld=lld a.c main.c",
    "clang-16 -O2 a.c main.c",
    "clang++-19 -O2 -g throw.cpp",
    "clang++-22 -O2 -std=c++20 -c m.cppm -fmodule-output",
    "flang-22 -O2 p.f90",
    "flang-22 -O2 -c bad.f90",
]


@pytest.mark.parametrize("line", LINES)
def test_the_same_status_diagnostics_and_files(line, attributor, shell, write, folder, llvm):
    def result_of(outcome):
        made = sorted(set(folder.iterdir()) - {folder / name for name in SOURCES})
        texts = [path.read_text() for path in made if path.suffix == ".d"]
        status = shell("./a.out", status=None).status if Path("a.out").exists() else None
        for path in made:
            path.unlink()
        return outcome, made, texts, status

    llvm.need(line.split()[0])
    write(SOURCES)
    assert result_of(attributor(f"cc {line}", None)) == result_of(shell(line, None))
    assert list((folder.parent / "tmp").iterdir()) == []


def test_a_source_on_standard_input(shell):
    line = "attributor cc --passes=attributor clang-22 -O2 -x c - -S -o -"
    assert "twice:" in shell(line, stdin="int twice(int x) { return 2 * x; }").out


def test_the_ir_that_is_asked_for_has_been_through_the_passes(attributor, write):
    write(SOURCES)
    line = "clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm a.c -o -"
    assert "memory(none)" in attributor(f"cc {line}").out
    assert "memory(none)" not in attributor(f"cc --passes= {line}").out


@pytest.mark.parametrize("flags", ["-S -emit-llvm", "-c -g -fsanitize=address"])
def test_two_builds_give_the_same_bytes(flags, attributor, write):
    write({"g.c": "int global[2];"})
    made = []
    for _ in range(2):
        attributor(f"cc clang-19 -O2 {flags} g.c -o out")
        made.append(Path("out").read_bytes())
    assert made[0] == made[1]


def passes_run(attributor, line):
    shutil.rmtree("report", ignore_errors=True)
    attributor(f"cc --report report {line}")
    entries = [json.loads(path.read_text()) for path in Path("report").iterdir()]
    return {entry["stage"]: entry["passes"] for entry in entries}


def test_the_choice_of_passes(attributor, write):
    write(SOURCES)
    load = f"--load {Path(__file__).parents[2] / 'examples/plugin.py'}"
    for options, level, expected in [
        ("", "-O2", "attributor"),
        ("", "-O0", ""),
        (load, "-O2", "inline-leaves,attributor"),
        (load, "-O0", "inline-leaves"),
        (f"{load} --passes=verify", "-O2", "verify"),
        ("--passes=verify --passes=host=attributor", "-O2", "attributor"),
    ]:
        assert passes_run(attributor, f"{options} clang-22 {level} -c a.c") == {"host": expected}


def test_a_loaded_pass_takes_its_flags_and_shows_its_remarks(attributor, write):
    line = f"cc --load {Path(__file__).parents[2] / 'examples/plugin.py'} -pass-remarks=inline"
    write({"leaf.c": "\nint one(void) { return 1; }\n"})
    said = attributor(f"{line} clang-22 -O2 -c leaf.c").err
    assert said == "remark: leaf.c:2:0: one is now alwaysinline\n"
    assert attributor(f"{line} -leaf-size=0 clang-22 -O2 -c leaf.c").err == ""


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "name a compiler"),
        ("no-such-compiler -c a.c", 1, "no-such-compiler"),
        ("gcc -c a.c", 1, "gcc is GCC"),
        ("--passes=atributor clang-22 -O2 -c a.c", 2, "did you mean 'attributor'"),
        ("--passes=hots=verify clang-22 -c a.c", 2, "did you mean 'host'"),
        ("--whole-program clang-16 -c a.c", 1, "needs clang 18 or newer"),
        ("--load bad.c clang-22 -c a.c", 1, "would lack the passes of bad.c"),
    ],
)
def test_bad_usage(line, status, message, attributor, write):
    write(SOURCES)
    assert message in attributor(f"cc {line}", status).err
    assert not Path("a.o").exists()
