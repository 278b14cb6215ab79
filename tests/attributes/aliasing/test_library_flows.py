"""The flows of library functions, held against native runs. library_programs/calls.h has the rules."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from attributor import AttributorError, parse_module, run_passes, solve
from attributor.attributes import (
    NEW,
    UNKNOWN,
    CallModel,
    Privacy,
    Returns,
    Stores,
    Within,
    points_to,
    privacy,
)
from attributor.attributes.aliasing.library import TABLES
from attributor.attributes.aliasing.library.table import names_in
from attributor.report import collect_calls

PROGRAMS = sorted((Path(__file__).parent / "library_programs").glob("*.c*"))
BUILDS = {"O0": ["-O0"], "O2": ["-O2"], "fortified": ["-O1", "-D_FORTIFY_SOURCE=2"]}


@pytest.mark.skipif(sys.platform != "linux", reason="the programs use glibc and libstdc++")
@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.name)
def test_a_run_calls_only_what_is_deduced(source, build, llvm, tmp_path):
    compiler = "clang++-22" if source.suffix == ".cpp" else "clang-22"
    text = llvm.run(
        compiler, *BUILDS[build], "-gline-tables-only", "-S", "-emit-llvm", source, "-o-"
    )
    llvm.run(compiler, "-xir", "-", "-lm", "-o", tmp_path / "program", stdin=text)
    called = defaultdict(set)
    for line, name in map(str.split, llvm.run(str(tmp_path / "program")).splitlines()):
        called[int(line)].add(name)
    lines = dict(enumerate(source.read_text().splitlines(), 1))
    assert called.keys() == {number for number, line in lines.items() if "CALL(" in line}

    module = parse_module(text)
    run_passes(module, "internalize", options={"internalize-public-api-list": ["main"]})
    solution = solve(module, [], precision="quick", call_graph="points-to", closed_world=True)
    graph = collect_calls(solution)
    deduced = defaultdict(set)
    for site in graph.sites:
        if site.kind == "indirect" and (at := site.call.location) and at.file.endswith(source.name):
            deduced[at.line] |= {*(each.name for each in site.targets), *filter(None, [site.rest])}
    for number, names in called.items():
        assert names <= deduced[number], lines[number]
    for function in graph.exposed:
        assert not function.name.startswith("private_"), str(solution.why(privacy, function))
    for number, names in called.items():
        assert names == deduced[number] or "// exact" not in lines[number], lines[number]


def test_braces():
    assert set(names_in("a{,b{c,d}} e")) == {"a", "abc", "abd", "e"}


def test_no_function_has_two_entries():
    keys = [key for table in TABLES for key in table.entries]
    counts = Counter(name for key in keys for name in set(names_in(key)))
    assert [name for name, count in counts.items() if count > 1] == []


def slot_after(call, declaration, triple="x86_64-unknown-linux-gnu", **settings):
    """The privacy of a slot that is passed to a call, and what the call's result points to."""
    module = parse_module(f"""
        target triple = "{triple}"
        {declaration}
        define void @f() {{
          %slot = alloca [64 x i8]
          %result = {call}
          ret void
        }}""")
    slot, result, _ = module.function("f").instructions()
    solution = solve(module, [], **settings)
    return solution.get(privacy, slot), solution.get(points_to, result)


@pytest.mark.parametrize(
    ("declaration", "call"),
    [
        ("declare ptr @strlen(ptr)", "call ptr @strlen(ptr %slot)"),
        ("declare i64 @strchr(ptr, i32)", "call i64 @strchr(ptr %slot, i32 0)"),
        ("declare {ptr, i64} @strlen(ptr)", "call {ptr, i64} @strlen(ptr %slot)"),
        ("declare i32 @getline(ptr, i32)", "call i32 @getline(ptr %slot, i32 64)"),
    ],
)
def test_a_function_of_another_signature_is_unknown_code(declaration, call):
    assert slot_after(call, declaration)[0] is Privacy.ESCAPED


def test_a_layout_is_used_only_where_it_holds():
    name = "@_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base"
    parts = f"call ptr {name}(ptr %slot)", f"declare ptr {name}(ptr)"
    assert slot_after(*parts)[0] is Privacy.PRIVATE
    assert slot_after(*parts, "i686-unknown-linux-gnu")[0] is Privacy.ESCAPED


@pytest.mark.parametrize(
    ("declaration", "flows", "message"),
    [
        ("ptr @g(ptr)", [], "need a Returns"),
        ("i64 @g(ptr)", [Returns(0)], "can have no Returns"),
        ("{ptr, ptr} @g(ptr)", [], "in an aggregate"),
        ("ptr @g(ptr, ptr)", [Returns(Within(0, step=1))], "no integer operand 1"),
        ("ptr @g(ptr)", [Returns([0])], "no pointer operand"),
    ],
)
def test_a_model_must_fit_its_declaration(declaration, flows, message):
    with pytest.raises(AttributorError, match=message):
        CallModel(declaration, flows=flows)


def test_an_overloaded_model_without_a_returns_is_not_used():
    model = CallModel("void @llvm.odd(ptr)", flows=[])
    parts = "call ptr @llvm.odd.p0(ptr %slot)", "declare ptr @llvm.odd.p0(ptr)"
    level, result = slot_after(*parts, call_models=[model])
    assert level is Privacy.ESCAPED
    assert UNKNOWN in result


def test_a_function_is_no_wrapper_if_its_object_is_kept_too():
    module = parse_module("""
        declare ptr @make(ptr)
        define internal ptr @wrapper(ptr %registry) {
          %made = call ptr @make(ptr %registry)
          ret ptr %made
        }
        define void @f() {
          %registry = alloca ptr
          %returned = call ptr @wrapper(ptr %registry)
          %kept = load ptr, ptr %registry
          ret void
        }""")
    model = CallModel("ptr @make(ptr)", flows=[Stores(NEW, 0), Returns(NEW)])
    solution = solve(module, [], call_models=[model])
    _, returned, kept, _ = module.function("f").instructions()
    assert solution.get(points_to, returned) == solution.get(points_to, kept)
