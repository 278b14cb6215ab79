"""Where guards and barriers go, and what keeps a kernel generic."""

import pytest

from tests.openmp_opt.compilers import numbers, optimised
from tests.openmp_opt.handwritten import (
    REGION,
    configuration,
    kernel,
    module_text,
    outline,
    region,
    rewritten,
)

STORE = "store i32 1, ptr %out\n"
READ = "%seen = load i32, ptr %out\n store i32 %seen, ptr %local\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("store i32 1, ptr %local\n" + REGION, "store region"),
        (STORE + STORE + REGION, "[store] [store] region"),
        (STORE + READ + REGION, "[store] barrier load store region"),
        (STORE + REGION + READ, "[store] region load store"),
        (READ + REGION + STORE, "load store region [store]"),
        (
            "%x = load i32, ptr %out\n %y = add i32 %x, 1\n store i32 %y, ptr %out\n" + REGION,
            "[load] [store] region",
        ),
        ("call void @consume(i32 1)\n" + REGION, "[consume] region"),
        (STORE + READ, "store load store"),
        (STORE + region(condition="0") + READ, "[store] barrier region barrier load store"),
    ],
    ids=[
        "private",
        "merged",
        "read",
        "region-orders-write",
        "region-orders-read",
        "update",
        "leaf",
        "alone",
        "serialised",
    ],
)
def test_guards_and_barriers(code, expected):
    module, remarks = rewritten(kernel(code))
    assert outline(module.function("kernel")) == expected
    assert configuration(module) == (0, 0, 3)
    assert numbers(remarks) == {120}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("call void @unknown()", "may use OpenMP in ways that cannot be seen"),
        (region(condition="0"), "`if` clause"),
        ("store ptr %local, ptr %out", "address of a local variable in shared memory"),
        (
            "%c = load i1, ptr %out\n %p = select i1 %c, ptr %local, ptr %out\n store i8 1, ptr %p",
            "use a separate pointer for each",
        ),
        (
            "%a = ptrtoint ptr %local to i64\n %b = ptrtoint ptr %out to i64\n %d = sub i64 %a, %b\n"
            "store i64 %d, ptr %out",
            "would differ between threads",
        ),
        (
            "%p = call ptr @find(ptr %out)\n store ptr %p, ptr %local",
            "would capture its argument",
        ),
        (region(body="@calls_weak"), "may nest a region"),
        (region(body="@waits").replace("i32 -1", "i32 2", 1), "only some of the threads"),
    ],
    ids=["unknown", "if", "leak", "either", "distance", "capture", "weak-in-region", "few-threads"],
)
def test_what_keeps_a_kernel_generic(code, reason):
    others = """
    declare ptr @find(ptr captures(ret: address, provenance)) "llvm.assume"="omp_no_openmp"
    define weak void @weak() { ret void }
    declare void @__kmpc_barrier(ptr, i32)
    define internal void @waits(ptr %thread, ptr %bound) {
      call void @__kmpc_barrier(ptr null, i32 0)
      ret void
    }
    define internal void @calls_weak(ptr %thread, ptr %bound) {
      call void @weak()
      ret void
    }"""
    module, remarks = rewritten(kernel(f"{code}\n{REGION}"), others)
    assert configuration(module)[::2] == (1, 1)
    (remark,) = (each for each in remarks if each.name == "OMP121")
    assert reason in remark.message


def test_a_callee_of_a_region_keeps_its_unguarded_body():
    callees = """
    @word = global i32 0
    define internal void @set() {
      store i32 1, ptr @word
      ret void
    }
    define internal void @sets(ptr %thread, ptr %bound) {
      call void @set()
      ret void
    }"""
    module, _ = rewritten(kernel("call void @set()\n" + region(body="@sets")), callees)
    assert outline(module.function("kernel")) == "set.spmd region"
    assert outline(module.function("sets")) == "set"
    assert outline(module.function("set")) == "store"


def test_one_thread_calls_an_allocator_for_the_team():
    code = f"""
      %block = call ptr @omp_alloc(i64 8, i64 1)
      store ptr %block, ptr %out
      {REGION}
      call void @omp_free(ptr %block, i64 1)"""
    declared = "declare ptr @omp_alloc(i64, i64)\ndeclare void @omp_free(ptr, i64)"
    steps = outline(rewritten(kernel(code), declared)[0].function("kernel")).split()
    assert [each for each in steps if "omp_" in each] == ["[omp_alloc]", "[omp_free]"]


def test_a_callee_of_a_guarded_call_keeps_its_unguarded_body():
    callees = """
    define internal void @set(ptr %word) {
      store i32 1, ptr %word
      ret void
    }
    define internal void @log(ptr %word, ...) "llvm.assume"="omp_no_openmp" {
      call void @set(ptr %word)
      ret void
    }"""
    code = "call void @set(ptr %out)\n call void (ptr, ...) @log(ptr %out)\n"
    module, _ = rewritten(kernel(code + REGION), callees)
    assert outline(module.function("kernel")) == "set.spmd [log] region"
    assert outline(module.function("set.spmd")) == "barrier [store] barrier"
    assert outline(module.function("set")) == "store"


def test_a_guard_withdraws_what_it_makes_false():
    claims = 'nosync memory(argmem: write) "amdgpu-no-workitem-id-x"'
    callees = f"""
    define internal void @inner(ptr noalias %word) {claims} {{
      store i32 1, ptr %word
      ret void
    }}
    define internal void @outer(ptr %word) {claims} {{
      call void @inner(ptr %word)
      ret void
    }}"""
    module, _ = rewritten(kernel("call void @outer(ptr %out)\n" + REGION), callees)
    for name in ("inner", "outer"):
        assert list(module.function(name).attributes) == ["convergent"]
    assert not module.function("inner").arguments[0].has("noalias")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("i32 %id, -1", "i32 %id, 0", "does not simply branch"),
        ("exit:\n", "exit:\n call void @unknown()\n", "its workers do more than return"),
        ('"kernel" {', 'noinline optnone "kernel" {', "optnone"),
        (
            "init(ptr @kernel_environment, ptr %launch)",
            "init(ptr %out, ptr %launch)",
            "environment",
        ),
        ("init(ptr @kernel_environment, ptr %launch)", "init(ptr %out)", "unknown signature"),
        (
            "  %id =",
            "  %c = load i1, ptr %out\n br i1 %c, label %user, label %go\ngo:\n  %id =",
            "without a call",
        ),
    ],
)
def test_a_kernel_of_an_unknown_shape_keeps_its_mode_and_loop(old, new, reason):
    text = module_text(kernel(STORE + REGION).replace(old, new), has_runtime=True)
    module, remarks = optimised(text, disable_spmdization="optnone" in new)
    assert configuration(module)[::2] == (1, 1)
    assert "worker." not in module.text()
    (remark,) = remarks
    assert "keeps its mode and its worker loop" in remark.message
    assert reason in remark.message


def test_a_kernel_stays_generic_if_the_linked_runtime_has_no_barrier():
    text = module_text(kernel(STORE + REGION), has_runtime=True)
    module, remarks = optimised(text, "openmp-opt-postlink")
    assert configuration(module)[::2] == (1, 1)
    assert all("the linked runtime lacks __kmpc_" in remark.message for remark in remarks)
    assert numbers(remarks) == {121, 132}
