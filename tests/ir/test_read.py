import gc
import random
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from attributor.ir import IRError, parse_module

EVERYTHING = Path(__file__).with_name("everything.ll").read_text()
DEBUG_INFO = Path(__file__).with_name("debug_info.ll").read_text()
CPP = """
struct Guard { ~Guard(); };
void risky(long double);
int run(int n) {
  try { Guard guard; for (int i = 0; i < n; ++i) risky(i * .1f); } catch (int e) { return e; }
  return 0;
}
"""


def body(*lines):
    return "define void @f(i32 %a, ptr %p) {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


@pytest.mark.parametrize("text", [EVERYTHING, DEBUG_INFO], ids=["everything", "debug info"])
def test_reprinting_keeps_the_meaning(llvm, text):
    module = parse_module(text).load()
    assert module.text() == text
    assert "; One of each" not in module.text(reprint=True)
    assert llvm.verify(module.text(reprint=True)) == llvm.verify(text)


@pytest.mark.parametrize("version", [16, 19, 22])
def test_clang_output_is_reprinted_for_the_same_version(llvm, version):
    text = llvm.run(
        f"clang-{version}", "-xc++", "-O1", "-g", "-S", "-emit-llvm", "-o-", "-", stdin=CPP
    )
    module = parse_module(text)
    assert module.dialect.version == version
    assert llvm.verify(module.text(reprint=True), version) == llvm.verify(text, version)


def test_constant_expressions_of_llvm_16(llvm):
    text = (
        "@t = global { [2 x ptr] } zeroinitializer\n"
        "@a = global ptr getelementptr ({ [2 x ptr] }, ptr @t, i32 0, inrange i32 0, i32 1)\n"
        "@b = global i64 select (i1 icmp ult (ptr @a, ptr @t), i64 1, i64 zext (i32 ptrtoint (ptr @a to i32) to i64))\n"
    )
    assert llvm.verify(parse_module(text).text(reprint=True), 16) == llvm.verify(text, 16)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"  ", b"\t"),
        lambda data: data.rstrip(),
        lambda data: b"; caf\xe9\n" + data,
    ],
    ids=["crlf", "cr", "bom", "tabs", "no final newline", "latin-1"],
)
def test_an_edit_keeps_the_file_as_it_was_saved(save):
    def edited(data):
        module = parse_module(data)
        assert module.load().to_bytes() == data
        module.function("twice").entry.instructions[0].erase()
        return module.to_bytes()

    assert edited(save(DEBUG_INFO.encode())) == save(edited(DEBUG_INFO.encode()))


def test_quoted_names_mean_the_same_as_bare_and_escaped_ones():
    module = parse_module(
        'declare void @"é"()\ndefine i8 @"f"(i8 %"x") { call void @"\\C3\\A9"() ret i8 %x }'
    )
    assert [use.user.function.name for use in module.function("é").uses] == ["f"]
    assert len(module.function("f").arguments[0].uses) == 1


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", (1, 1), "empty"),
        (b"\x7fELF\x02\x00\x00", (1, 1), "binary"),
        (b"BC\xc0\xde\x35", (1, 1), "bitcode"),
        ("\n@g = global i8 0".encode("utf-16")[:-1], (2, 16), "UTF-16"),
        ("BC\u2514\u2590\x35\0".encode("utf-16"), (1, 1), "bitcode that was saved as text"),
        (bytes(64), (1, 1), "NUL bytes"),
        ("; a\r; b\r@g = global ptr @h\r", (3, 17), "@h is not defined"),
        ("@caf\xe9 = global i8 0", (1, 1), "U+00E9, which is not ASCII"),
        (b"declare void @caf\xe9()", (1, 18), "the byte 0xE9"),
        (body("ret\xa0void"), (2, 6), "U+00A0"),
        ("@g = global { token } undef", (1, 15), "cannot be part of another type"),
        ('target datalayout = "i32:24"', (1, 21), "'i32:24' is not valid"),
        ("/* C */\n#include <stdio.h>\nint main() {}", (2, 1), "looks like C"),
        ("hello", (1, 1), "expected a top-level definition"),
        ("define void @f() {\n  ret", (1, 18), "truncated"),
        ("declare void @f(i32", (1, 20), "truncated"),
        ('@g = global [1 x i8] c"a', (1, 23), "never closed"),
        ("declare void @f(i8*)", (1, 17), "typed pointers"),
        ("declare void @f(i8 addrspace(1)*)", (1, 17), "typed pointers"),
        ("@g = global %T zeroinitializer", (1, 13), "type %T is not defined"),
        ("%T = type {}\n%T = type {}", (2, 1), "already defined"),
        ("%T = type { [1 x %T] }", (1, 1), "contains itself"),
        ("@g = global i8 0\ndeclare void @g()", (2, 14), "@g is already defined"),
        ("@g = global ptr @h", (1, 17), "@h is not defined"),
        ("@g = global i8 0, comdat", (1, 19), "comdat $g is not defined"),
        ("@g = global float 0.1", (1, 19), "not exactly"),
        ("@g = global [2 x i8] [i8 0]", (1, 22), "has type [1 x i8]"),
        ("@g = global i9999999 0", (1, 13), "8388608 bits"),
        ("!0 = !{!1}", (1, 8), "!1 is not defined"),
        ("!0 = !{}\n!0 = !{}", (2, 1), "already defined"),
        ('target datalayout = "e-x"', (1, 21), "'x' is not valid"),
        (body("ret void") + "junk", (4, 1), "expected a top-level definition"),
        (body("%b = add i64 %a, 1", "ret void"), (2, 16), "%a has type i32, but is used as i64"),
        (body("store i8 %b, ptr %p", "%b = freeze i32 0", "ret void"), (2, 12), "%b has type i32"),
        (body("store i8 %b, ptr %p", "ret void"), (2, 12), "%b is not defined"),
        (body("br label %away"), (2, 12), "label %away is not defined"),
        (body("%a = freeze i8 0", "ret void"), (2, 3), "%a is already defined"),
        (body("%5 = freeze i8 0", "%4 = freeze i8 0", "ret void"), (3, 3), "%6 or a higher"),
        (body("%b = fence acquire", "ret void"), (2, 3), "has no value"),
        (body("fence acquire"), (3, 1), "terminator"),
        (body("call void %p()", "stroe i8 0, ptr %p"), (3, 3), "instruction, found 'stroe'"),
        (body("call void (i8) %p()", "ret void"), (2, 21), "cannot take 0 arguments"),
        (body("extractvalue {} undef, 0", "ret void"), (2, 3), "no member 0"),
        (body("ret void") + "@g = global ptr blockaddress(@f, %b)", (4, 34), "no label %b"),
    ],
)
def test_bad_input_gets_a_place_and_a_cause(text, place, cause):
    with pytest.raises(IRError) as caught:
        parse_module(text).load()
    assert cause in caught.value.cause
    assert (caught.value.line, caught.value.column) == place


def test_the_message_shows_the_line_with_a_caret():
    with pytest.raises(IRError) as caught:
        parse_module("\n@g = global ptr @h ; \x1b", "a.ll")
    assert str(caught.value).splitlines() == [
        "a.ll:2:17: error: @h is not defined",
        "@g = global ptr @h ; ?",
        "                ^",
    ]


@pytest.mark.parametrize(
    "nested",
    [
        lambda n: f"@g = external global {'[1 x ' * n}i8{']' * n}",
        lambda n: f"@g = external global {'{' * n}i8{'}' * n}",
        lambda n: f"@g = global ptr {'getelementptr (i8, ptr ' * n}@g{', i8 1)' * n}",
        lambda n: f"!0 = {'!{' * n}{'}' * n}",
    ],
)
def test_nesting_works_up_to_a_stated_limit(nested):
    reprinted = parse_module(nested(140)).text(reprint=True)
    assert reprinted.replace(" ", "").strip() == nested(140).replace(" ", "")
    with pytest.raises(IRError, match="limit of 150"):
        parse_module(nested(5000)).load()


def test_huge_numbers_cost_nothing_to_read():
    text = f"@a = global [4000000000 x i8] zeroinitializer\n@b = global i8388607 -{'9' * 5000}\n"
    assert parse_module(text).text(reprint=True) == text


def test_mutants_give_a_module_or_a_located_error():
    rng = random.Random(1)
    outcomes = set()
    for text in (EVERYTHING, DEBUG_INFO):
        tokens = re.findall(r"[\w.%@!#$-]+|\s+|.", text)
        for _ in range(200):
            mutant = tokens.copy()
            mutant[rng.randrange(len(tokens))] = rng.choice(["", rng.choice(tokens)])
            try:
                parse_module("".join(mutant)).text(reprint=True)
                outcomes.add("module")
            except IRError as error:
                outcomes.add("located" if error.line else "not located")
    assert outcomes == {"module", "located"}


def test_only_bodies_that_mention_a_global_are_parsed_for_its_uses():
    module = parse_module(
        "@g = global i8 0\ndefine ptr @user() { ret ptr @g }\ndefine void @broken() { nonsense }"
    )
    assert [str(use.user) for use in module.symbol("g").uses] == ["ret ptr @g"]
    for _ in range(2):
        with pytest.raises(IRError, match="nonsense"):
            module.load()


def test_threads_can_read_one_module():
    text = "@g = global i8 0\n" + "".join(
        f"define ptr @f{n}() {{ ret ptr @g }}\n" for n in range(500)
    )
    module = parse_module(text)

    def read(_):
        with module.frozen():
            return [f.entry for f in module.functions], module.symbol("g").uses

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(read, range(4))
    assert len(first[1]) == 500
    assert all(other == first for other in others)


def test_interning_does_not_keep_a_module_alive():
    reference = weakref.ref(parse_module(EVERYTHING).load())
    gc.collect()
    assert reference() is None
