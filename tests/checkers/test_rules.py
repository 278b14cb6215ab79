"""The built-in rules on C and C++, where the name of each function says what it should get."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from attributor import ir, parse_module, solve
from attributor.checkers import (
    BUILT_IN,
    HEAP,
    LOST,
    TAINT,
    USED,
    Becomes,
    Bytes,
    Sink,
    Typestate,
)
from attributor.dataflow import Report, collect_findings
from attributor.dataflow.llvm import NONZERO, RESULT
from attributor.errors import AttributorError
from attributor.report import format_findings
from attributor.testing.strategies import generate, generate_linked

PROGRAMS = Path(__file__).parent / "programs"
UNOPTIMISED = "-O2 -Xclang -disable-llvm-passes"


def find(module, checkers=BUILT_IN, **options):
    return collect_findings(solve(module, [], precision="quick", **options), checkers)


def rules_by_function(findings):
    found = defaultdict(set)
    for finding in findings:
        for step in finding.path:
            if named := re.search(r"(bad|ok)_[a-z_]+?(?=v?$)", step.at.function.name):
                found[named[0]].add(finding.rule.replace("-", "_"))
    return found


@pytest.mark.parametrize("flags", ["-O0 -g", UNOPTIMISED])
@pytest.mark.parametrize("path", sorted(PROGRAMS.iterdir()), ids=lambda path: path.name)
def test_each_bad_function_has_its_finding_and_no_other_has_any(path, flags, llvm):
    text = llvm.run("clang-22", *flags.split(), "-w", "-S", "-emit-llvm", path, "-o", "-")
    findings = find(parse_module(text), closed_world=path.suffix == ".cpp", explain=False)
    found = rules_by_function(findings)
    bad = re.findall(r"(?m)^void (bad_\w+)", path.read_text())
    assert sorted(found) == sorted(bad)
    assert [
        name for name in bad if not any(name.startswith(f"bad_{r}_") for r in found[name])
    ] == []
    for finding in findings:
        check_the_calls_match(finding)


def check_the_calls_match(finding):
    stack = [finding.path[0].at.function]
    for step in finding.path:
        stack[-1] = stack[-1] or step.at.function
        assert step.at.function is stack[-1]
        stack = {"call": [*stack, None], "return": stack[:-1]}.get(step.kind, stack)
    assert finding.path[-1].at is finding.at


@pytest.fixture
def compiled(llvm):
    def run(source):
        prelude = "#include <stdio.h>\n#include <stdlib.h>\n"
        command = ["clang-22", "-xc", "-w", "-S", "-emit-llvm", "-", "-o", "-"]
        return parse_module(llvm.run(*command, stdin=prelude + source))

    return run


def summary(findings):
    return sorted((each.rule, each.at.function.name) for each in findings)


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("char *local = malloc(1); return 0;", ["leak"]),
        ("kept = malloc(1); return 0;", []),
        ("char *local = malloc(1); exit(0);", []),
        ("return system(argv[1]);", ["taint"]),
        ('return printf("%s", argv[1]);', []),
    ],
)
def test_main(body, rules, compiled):
    module = compiled(f"char *kept; int main(int argc, char **argv) {{ {body} }}")
    assert [each.rule for each in find(module)] == rules


def test_two_leaks_at_one_return_are_two_findings_and_one_free_is_one(compiled):
    module = compiled(
        "void leaks(void) { malloc(1); malloc(2); }"
        "int uses(int *p, int n) { free(p); return n ? p[0] : p[1]; }"
    )
    assert summary(find(module)) == [("leak", "leaks")] * 2 + [("use-after-free", "uses")]


def test_a_callee_s_wrong_step_is_told_once_and_its_leaks_each_time(compiled):
    module = compiled(
        "static void drop(int *p) { free(p); } static int get(int *p) { return *p; }"
        "int uses(int *p, int *q) { drop(p); drop(q); return get(p) + get(q); }"
        "static void *make(void) { return malloc(1); } void leaks(void) { make(); make(); }"
    )
    assert summary(find(module)) == [("leak", "leaks")] * 2 + [("use-after-free", "get")]


def test_a_path_that_no_caller_allows_is_not_reported(compiled):
    helper = "static void f(char *p, int twice) { free(p); if (twice) free(p); }"
    caller = "static void g(char *p, int n) { f(p, n); } void h(char *p) { g(p, %d); }"
    assert find(compiled(helper + caller % 0)) == []
    assert summary(find(compiled(helper + caller % 1))) == [("double-free", "f")]


def test_a_whole_program_calls_the_one_function_that_fits_an_unknown_pointer(compiled):
    module = compiled(
        "typedef void Drop(char *, long); void keep(Drop *); Drop *fetch(void);"
        "static void drop(char *p, long n) { free(p); }"
        "int main(void) { keep(drop); char *p = malloc(1); fetch()(p, 1); return *p; }"
    )
    assert find(module) == []
    assert summary(find(module, closed_world=True)) == [("use-after-free", "main")]


def test_more_sources_sinks_and_sanitisers(compiled):
    module = compiled(
        "char *request(void); void query(int, char *); char *quoted(char *text) { return text; }"
        "void raw(void) { query(0, request()); }"
        "void safe(void) { query(0, quoted(request())); }"
        'void still(void) { system(getenv("X")); }'
    )
    extended = TAINT.extended(
        sources={"request": Bytes(RESULT)},
        sinks={"query": Sink(Bytes(1), "the SQL")},
        sanitisers={"quoted": Bytes(RESULT)},
    )
    assert summary(find(module, [TAINT])) == [("taint", "still")]
    assert summary(find(module, [extended])) == [("taint", "raw"), ("taint", "still")]


def test_another_allocator_and_a_machine_of_ones_own(compiled):
    module = compiled(
        "void *get(void); void put(void *), work(void *);"
        "void late(void) { void *p = get(); put(p); work(p); }"
        "void never(void) { work(get()); }"
    )
    calls = {"get": Becomes("allocated", RESULT, NONZERO), "put": Becomes("freed")}
    heap = HEAP.extended(calls=calls, borrowers=["work"])
    assert summary(find(module, [heap])) == [("leak", "never"), ("use-after-free", "late")]
    errors = {("freed", USED): Report("pool", "late"), ("allocated", LOST): Report("pool", "kept")}
    own = Typestate("pool", {"pool": "Misuse."}, calls=calls, errors=errors)
    assert summary(find(module, [own])) == [("pool", "late")]  # `work` may take it over


def test_a_wrong_table_is_refused():
    with pytest.raises(AttributorError, match="the entry for 'query' must be a Sink"):
        TAINT.extended(sinks={"query": 1})
    with pytest.raises(AttributorError, match="the rule 'other', but no such rule"):
        Typestate("mine", {}, calls={}, errors={("a", "b"): Report("other", "")})


TWICE = """
declare void @free(ptr)
define void @release(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @f(ptr %p) {
  call void @release(ptr %p)
  call void @free(ptr %p)
  ret void
}
"""


def test_an_update_follows_an_edit():
    module = parse_module(TWICE)
    solution = solve(module, [HEAP.findings], updatable=True, verify=True)
    (before,) = collect_findings(solution, [HEAP])
    release = module.function("release")
    release.replace_body("  ret void")
    solution.update()
    assert collect_findings(solution, [HEAP]) == []
    release.entry.insert(ir.Call(module.function("free"), release.arguments))
    solution.update()
    (after,) = collect_findings(solution, [HEAP])
    assert after.at is before.at
    assert all(step.at.is_attached for step in after.path)


def test_library_functions_with_other_signatures_are_harmless():
    module = parse_module("""
    declare void @free()
    declare void @getenv()
    declare i32 @memcpy(i32)
    declare void @snprintf(i64)
    declare i32 @getchar()
    define void @f() {
      call void @free()
      call void @getenv()
      %c = call i32 @getchar()
      call i32 @memcpy(i32 %c)
      %wide = sext i32 %c to i64
      call void @snprintf(i64 %wide)
      ret void
    }""")
    assert find(module) == []


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [generate, generate_linked])
def test_generated_programs_give_the_same_findings_on_any_schedule(make, seed):
    module = parse_module(make(seed).text)
    shown = {format_findings(module, find(module, shuffle=n, verify=True)) for n in (None, 1)}
    assert len(shown) == 1
