"""The taint and stack depth examples are short, right on clang's output, and sound."""

import json
import re
import sys
from functools import partial
from importlib import import_module
from math import inf
from types import SimpleNamespace

import pytest

from attributor import parse_module, solve
from attributor.attributes import Result, inflows
from attributor.cli import main
from attributor.engine import BoundedInteger
from attributor.errors import AttributorError
from attributor.testing import CheckFailed, check_attribute, check_lattice
from tests.documents import ROOT

EXAMPLES = ROOT / "examples"
LOAD = ["--load", str(EXAMPLES / "untainted.py"), "--load", str(EXAMPLES / "stack_depth.py")]


@pytest.fixture
def examples(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    names = ("untainted", "stack_depth", "oracles")
    loaded = SimpleNamespace(**{name: import_module(name) for name in names})
    loaded.untainted.SOURCES |= {"malloc", "calloc"}  # generated programs call no getenv
    yield loaded
    for name in names:
        del sys.modules[name]


def with_mistake(file, right, wrong):
    source = (EXAMPLES / file).read_text()
    assert source.count(right) == 1
    names = {}
    exec(source.replace(right, wrong), names)
    return names


@pytest.mark.parametrize("file", ["taint.py", "untainted.py", "stack_depth.py"])
def test_each_is_under_30_lines_in_all(file):
    assert len((EXAMPLES / file).read_text().splitlines()) < 30


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_what_they_say_of_clangs_output(level, llvm, tmp_path, capsys):
    path = tmp_path / "jobs.ll"
    flags = ["-g", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    llvm.run("clang-22", level, *flags, EXAMPLES / "demo/jobs.c", "-o", path)
    assert main(["analyze", *LOAD, str(path), "-a", "safe,stack", "--json"]) == 0
    facts = {"safe": {}, "stack": {}}
    for function in json.loads(capsys.readouterr().out)["functions"]:
        for fact in function["facts"]:
            facts[fact["attribute"]][function["name"]] = fact["value"]
    assert facts["safe"].keys() & {"run", "launch", "open_shell", "page"} == {"run"}
    assert facts["stack"] == {"digit": 104, "format": 1108}  # each also has a slot for `n`

    assert main(["why", *LOAD, str(path), "launch", "safe"]) == 0
    assert re.search(r"a source returns it\n.*getenv\(key\);\n$", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("function", "fact", "status", "said"),
    [
        ("format", "stack:1100", 0, "stack (1100) holds for format"),
        ("format", "stack:1099", 0, "stack is 1100 for format"),
        ("format", "stack:deep", 2, "'stack' is a number, and ':deep' is not"),
        ("walk", "stack", 0, "it would rest on itself"),
        ("scratch", "stack", 0, "it allocates a varying amount"),
        ("edit", "stack", 0, "getenv: it is only declared"),
    ],
)
def test_why_about_a_depth(function, fact, status, said, capsys):
    assert main(["why", *LOAD, str(EXAMPLES / "demo/jobs.ll"), function, fact]) == status
    assert said in "".join(capsys.readouterr())


def test_taint_is_sound(examples):
    tried = check_attribute(
        examples.untainted.untainted, oracle=examples.oracles.from_a_source, count=20, seed=0
    )
    assert tried["claims reached"] > 50


def test_the_depth_is_sound(examples):
    tried = check_attribute(
        examples.stack_depth.stack, oracle=examples.oracles.deeper, count=20, seed=0
    )
    assert tried["claims reached"] > 10
    check_lattice(BoundedInteger(best=0, worst=inf))


PASSES_IT_ON = """
@kept = internal global ptr null
declare ptr @malloc(i64)
define ptr @f() {
  %value = call ptr @malloc(i64 8)
  %next = getelementptr i8, ptr %value, i64 1
  store ptr %next, ptr @kept
  %again = load ptr, ptr @kept
  ret ptr %again
}
"""
NESTS_FRAMES = """
define void @outer() {
  %a = alloca i64
  %b = alloca i32
  call void @inner()
  ret void
}
define void @inner() {
  %c = alloca i16
  ret void
}
"""


@pytest.mark.parametrize("trusted", ["load", "getelementptr"])
def test_the_oracle_catches_taint_that_is_lost(trusted, examples):
    check = partial(check_attribute, oracle=examples.oracles.from_a_source, seed=0, count=1)
    mistake = f"return getattr(value, 'opcode', '') == '{trusted}' or all("
    with pytest.raises(CheckFailed, match="soundness: untainted"):
        check(
            with_mistake("untainted.py", "return all(", mistake)["untainted"],
            modules=[PASSES_IT_ON],
        )


@pytest.mark.parametrize(
    ("right", "wrong"), [("own + deepest", "max(own, deepest)"), ("own += size", "own = size")]
)
def test_the_oracle_catches_a_depth_that_is_too_small(right, wrong, examples):
    check = partial(
        check_attribute, oracle=examples.oracles.deeper, modules=[NESTS_FRAMES], count=1
    )
    check(examples.stack_depth.stack)
    with pytest.raises(CheckFailed, match="soundness: stack"):
        check(with_mistake("stack_depth.py", right, wrong)["stack"])


FLOWS = """
@table = dso_local global [2 x i8] zeroinitializer
@fixed = dso_local alias i8, ptr @table
@weak = weak alias i8, ptr @table
declare i32 @llvm.umax.i32(i32, i32)
declare ptr @llvm.frameaddress.p0(i32) memory(none)
declare i32 @unknown(i32) memory(none)
define void @f(i32 %a, i32 %b, i1 %c, <2 x i1> %lanes, <2 x i8> %u, <2 x i8> %v, {i32} %s, ptr %p) {
  %sum = add i32 %a, %b
  %chosen = select i1 %c, i32 %a, i32 %b
  %mixed = select <2 x i1> %lanes, <2 x i8> %u, <2 x i8> %v
  %member = extractvalue {i32} %s, 0
  %larger = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %called = call i32 @unknown(i32 %a)
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %slot = alloca i32
  %loaded = load i32, ptr %p
  %swapped = atomicrmw xchg ptr %slot, i32 %a monotonic
  ret void
}
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sum", ["a", "b"]),
        ("chosen", ["a", "b"]),
        ("mixed", ["u", "v"]),
        ("member", ["s"]),
        ("larger", ["a", "b"]),
        ("called", ["the result"]),
        ("frame", ["the result"]),
        ("slot", []),
        ("table", []),
        ("fixed", ["table"]),
        ("weak", None),
        ("loaded", None),
        ("swapped", None),
    ],
)
def test_what_flows_into_a_value(name, expected):
    module = parse_module(FLOWS)
    named = {each.name: each for each in (*module.symbols, *module.function("f").instructions())}

    def names(q):
        found = inflows(q, named[name])
        return ["the result" if isinstance(each, Result) else each.name for each in found]

    if expected is None:
        with pytest.raises(AttributorError, match="gives up"):
            solve(module, []).ask(names)
    else:
        assert solve(module, []).ask(names) == expected
