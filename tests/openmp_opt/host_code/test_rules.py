"""Shapes that front ends seldom write, and the oracles on generated programs."""

import attrs
import pytest

from attributor import ir, parse_module, run_passes
from attributor.testing import CheckFailed, check_pass
from openmp_opt.host import control_variables, idleness, region_deletion
from openmp_opt.host.testing import KIT

MODULE = """
@g = global i32 0
declare void @unknown()
declare void @outside() nocallback
declare i32 @pure() memory(read)
declare i8 @llvm.coro.suspend(token, i1)
declare i32 @omp_get_level()
declare i32 @omp_get_max_threads()
declare void @omp_set_num_threads(i32)
declare void @__kmpc_push_num_threads(ptr, i32, i32)
declare void @__kmpc_push_num_threads_strict(ptr, i32, i32, i32, ptr)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_serialized_parallel(ptr, i32)
declare void @__kmpc_end_serialized_parallel(ptr, i32)
define internal void @open() {{ {open}  ret void }}
define internal void @fill(ptr %p) {{ store i32 1, ptr %p  ret void }}
define {linkage} void @region(ptr %a, ptr %b) {{
  {region}
  ret void
}}
define void @f(i1 %c) {marks} {{
  {code}
  ret void
}}
!llvm.module.flags = !{{!0}}
!0 = !{{i32 7, !"openmp", i32 51}}
"""
FORK = "call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 0, ptr @region)"
PUSH = "call void @__kmpc_push_num_threads(ptr null, i32 0, i32 2)"
OPEN = "call void @__kmpc_serialized_parallel(ptr null, i32 0)"
CLOSE = "call void @__kmpc_end_serialized_parallel(ptr null, i32 0)"
SET, GET = "call void @omp_set_num_threads(i32 4)", "call i32 @omp_get_max_threads()"
LEVEL, SUSPEND = "call i32 @omp_get_level()", "call i8 @llvm.coro.suspend(token none, i1 false)"
BRANCH = "br i1 %c, label %a, label %b  a:"


def left(name, *code, region="", linkage="internal", marks="", options=None):
    """How many calls of a function @f keeps."""
    parts = {"region": region, "linkage": linkage, "marks": marks, "open": OPEN}
    module = parse_module(MODULE.format(code="\n".join(code), **parts))
    run_passes(module, "openmp-opt,verify", options=options)
    calls = (each for each in module.function("f").instructions() if isinstance(each, ir.Call))
    return sum(name in call.callee.name for call in calls)


@pytest.mark.parametrize(
    ("between", "getters", "queries"),
    [
        ("call i32 @pure()", 0, 1),
        ("call void @unknown()", 1, 1),
        ("call void @outside()", 1, 1),
        (OPEN, 1, 2),
        (f"{OPEN}  call void @unknown()  {CLOSE}", 0, 1),
        ("call void @open()", 1, 2),
        (SUSPEND, 1, 2),
    ],
)
def test_what_may_change_an_answer(between, getters, queries):
    assert left("max_threads", SET, between, GET) == getters
    assert left("level", LEVEL, between, LEVEL) == queries


def test_calls_in_two_inline_regions_are_not_merged():
    assert left("level", OPEN, LEVEL, LEVEL, CLOSE, OPEN, LEVEL, CLOSE) == 2


def test_calls_on_two_branches_are_merged():
    assert left("level", BRANCH, LEVEL, "ret void  b:", LEVEL) == 1


def test_a_dead_edge_makes_no_value_available():
    branch = "br i1 true, label %a, label %b  a:"
    assert left("max_threads", branch, GET, "br label %b  b:", GET) == 2


@pytest.mark.parametrize(
    ("region", "forks"),
    [
        ("%v = load i32, ptr @g", 0),
        ("%s = alloca i32  call void @fill(ptr %s)", 0),
        ("call void @fill(ptr @g)", 1),
        ("%v = call i32 @pure()", 1),
        ("%v = load atomic i32, ptr @g acquire, align 4", 1),
        ('call void asm sideeffect "", ""() nounwind willreturn memory(none)', 1),
        ("br label %spin  spin: br label %spin  never:", 1),
        (FORK, 1),
    ],
)
def test_what_is_an_effect(region, forks):
    assert left("fork", FORK, region=region) == forks


def test_a_region_stays_with_a_clause_that_must_stay():
    assert left("__kmpc", PUSH, FORK) == 0
    assert left("__kmpc", PUSH, "call void @unknown()", FORK) == 2
    assert left("__kmpc", PUSH, BRANCH, FORK, "ret void  b:") == 2
    inline = [OPEN, "call void @unknown()", CLOSE]
    assert left("__kmpc", PUSH, BRANCH, FORK, "ret void  b:", *inline) == 4
    strict = "call void @__kmpc_push_num_threads_strict(ptr null, i32 0, i32 2, i32 2, ptr null)"
    assert left("__kmpc", strict, FORK) == 2


def test_what_the_pass_leaves_alone():
    code = [FORK, SET, GET, LEVEL, LEVEL]
    assert left("", *code) == 2
    assert left("", *code, marks="noinline optnone") == 5
    assert left("fork", *code, linkage="weak") == 1
    for name in ("region-deletion", "folding", "deduplication"):
        assert left("", *code, options={f"openmp-opt-disable-{name}": True}) == 3


def test_generated_programs_confirm_the_facts_and_the_pass():
    tally = check_pass("openmp-opt", kit=KIT, count=8, seed=0)
    assert tally["compared runs"] == 8
    assert min(tally["claims reached"], tally["idle calls"], tally["runtime calls saved"]) > 10


@pytest.mark.parametrize(
    ("module", "name", "fault", "found"),
    [
        (control_variables, "_may_call_a_setter", lambda q, call: False, "icvs_before"),
        (control_variables, "_shifted", lambda state, by: state, "icvs_before"),
        (idleness, "is_removable", lambda q, instruction: True, "idle"),
        (region_deletion, "_pushes", lambda module: [], "another result"),
    ],
)
def test_the_checks_find_a_seeded_fault(monkeypatch, module, name, fault, found):
    monkeypatch.setattr(module, name, fault)
    check = "results" if found == "another result" else "facts"
    kit = attrs.evolve(KIT, parts=0, checks={check: KIT.checks[check]})
    with pytest.raises(CheckFailed, match=found):
        check_pass("openmp-opt", kit=kit, count=40, seed=0)
