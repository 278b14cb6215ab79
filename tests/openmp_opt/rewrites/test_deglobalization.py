"""A globalized variable moves only where it fits, and keeps what its allocator promised."""

import pytest

from attributor.ir import Alloca
from tests.openmp_opt.compilers import calls, numbers, optimised
from tests.openmp_opt.handwritten import (
    REGION,
    configuration,
    kernel,
    module_text,
    region,
    rewritten,
)

PRIVATE, KEPT = "store i8 1, ptr %x", "call void @keep(ptr %x)"
KEEP = 'declare void @keep(ptr) "llvm.assume"="omp_no_openmp"\n'
NVPTX, AMDGCN = (f'target triple = "{each}"\n' for each in ("nvptx64", "amdgcn-amd-amdhsa"))


def variable(size, use=PRIVATE, name="%x", promise=""):
    return f"""
      {name} = call {promise} ptr @__kmpc_alloc_shared(i64 {size})
      {use.replace("%x", name)}
      call void @__kmpc_free_shared(ptr {name}, i64 {size})
    """


def function(name, code, linkage="internal", attributes=""):
    return f"define {linkage} void @{name}() {attributes} {{\n {code}\n ret void\n}}\n"


def left_on_the_heap(module):
    return sorted(use.user.function.name for use in module.function("__kmpc_alloc_shared").uses)


def moved(text):
    """The module after two runs, since the second must count what the first has moved."""
    return optimised(text, "openmp-opt,openmp-opt")[0]


@pytest.mark.parametrize("use", [PRIVATE, KEPT], ids=["stack", "shared"])
@pytest.mark.parametrize(
    ("at_call", "declared", "expected"),
    [("align 4", "", 16), ("align 64", "", 64), ("align 4", "align 32", 32)],
)
def test_the_alignment_is_the_most_that_is_promised(use, at_call, declared, expected):
    text = module_text(kernel(variable(8, use, promise=at_call)), KEEP)
    module = moved(
        text.replace("declare ptr @__kmpc_alloc", f"declare {declared} ptr @__kmpc_alloc")
    )
    slots = [i for i in module.function("kernel").instructions() if i.name == "x.stack"]
    assert (module.symbol("x_shared") or slots[0]).align == expected


def test_shared_memory_starts_as_undef_like_the_heap():
    module, _ = rewritten(kernel(variable(8, KEPT)), KEEP)
    assert "@x_shared = internal addrspace(3) global [8 x i8] undef" in module.text()


@pytest.mark.parametrize(
    ("functions", "left"),
    [
        (function("f", variable(8) + "call void @f()"), ["f"]),
        (function("f", variable(8) + "call void @g()") + function("g", "call void @f()"), ["f"]),
        (function("f", "call void @g()\n call void @f()") + function("g", variable(8)), ["g"]),
        (
            function("f", "call void @g()\n call void @f()")
            + function("g", variable(8), attributes="noinline"),
            [],
        ),
        (function("f", variable(8) + "call void @unknown()", "weak"), ["f"]),
        (function("f", variable(8) + "call void @unknown()"), []),
        (function("f", variable(8) + region(body="@g")) + function("g", "call void @f()"), ["f"]),
        (
            function("f", "call void @g()\n call void @unknown()", "dso_local", "noinline")
            + function("g", variable(8)),
            ["g"],
        ),
    ],
    ids=[
        "direct",
        "mutual",
        "inlined",
        "noinline",
        "called-back",
        "out-of-reach",
        "region",
        "host",
    ],
)
def test_no_variable_moves_to_the_stack_of_a_recursion(functions, left):
    module, _ = rewritten(kernel("call void @f()", mode=2), functions)
    assert left_on_the_heap(module) == left


@pytest.mark.parametrize(
    ("code", "callees", "left"),
    [
        (variable(1024), "", 0),
        (variable(1025), "", 1),
        (variable(600) + variable(600, name="%y"), "", 1),
        (variable(600) + "call void @f()", function("f", variable(600)), 1),
        (
            "call void @f()\n call void @g()",
            function("f", variable(600)) + function("g", variable(600)),
            0,
        ),
    ],
    ids=["fits", "large", "one-frame", "chain", "siblings"],
)
def test_moves_add_at_most_a_kilobyte_to_a_chain_of_calls(code, callees, left):
    module = moved(module_text(kernel(code, mode=2), callees))
    assert len(left_on_the_heap(module)) == left


def test_a_slot_without_a_name_counts_in_a_second_run():
    code = variable(600, name="%0") + variable(600, name="%1")
    module = moved(module_text(kernel(code, mode=2)))
    assert sum(isinstance(each, Alloca) for each in module.function("kernel").instructions()) == 2


@pytest.mark.parametrize(
    ("triple", "processor", "size", "fits"),
    [
        (NVPTX, "sm_90", 44_000, True),
        (NVPTX, "sm_90", 48_000, False),  # the runtime needs some too
        (AMDGCN, "gfx90a", 60_000, True),
        (AMDGCN, "gfx90a", 65_000, False),
        (AMDGCN, "gfx600", 40_000, False),
    ],
)
def test_shared_memory_has_the_size_of_the_target(triple, processor, size, fits):
    code = kernel(variable(size, KEPT), attributes=f'"target-cpu"="{processor}"')
    assert (left_on_the_heap(moved(triple + module_text(code, KEEP))) == []) == fits


OWN = "@own = internal addrspace(3) global [30000 x i8] undef\n"
USE_OWN = "store i8 1, ptr addrspace(3) @own\n"
LARGE = variable(30_000, KEPT)


@pytest.mark.parametrize(
    ("parts", "left"),
    [
        (kernel(LARGE + variable(30_000, KEPT, "%y")), ["kernel"]),
        (kernel(LARGE, "first") + kernel(LARGE, "second"), []),
        (OWN + kernel(LARGE + "call void @f()") + function("f", USE_OWN), ["kernel"]),
        (OWN + kernel(LARGE, "first") + kernel(USE_OWN, "second"), []),
        (
            OWN
            + kernel(LARGE, "first")
            + kernel(region(body="@f"), "second")
            + function("f", USE_OWN),
            ["first"],
        ),
    ],
    ids=["two-variables", "two-kernels", "in-a-callee", "in-another-kernel", "address-taken"],
)
def test_each_kernel_keeps_within_shared_memory(parts, left):
    assert left_on_the_heap(moved(NVPTX + module_text(parts, KEEP))) == left


@pytest.mark.parametrize(("size", "mode"), [(40_000, 3), (46_070, 1)])
def test_the_values_that_leave_guards_need_shared_memory_too(size, mode):
    code = "%old = atomicrmw add ptr %out, i64 1 monotonic\n store i64 %old, ptr %local\n"
    own = OWN.replace("30000", str(size)).replace("undef", "undef, align 1")
    module, remarks = optimised(NVPTX + module_text(own, kernel(USE_OWN + code + REGION)))
    assert configuration(module)[2] == mode
    assert numbers(remarks) == ({120} if mode == 3 else {121})


def test_a_variable_that_may_outlive_its_function_stays():
    callee = """
    define internal ptr @make(i1 %fails) {
      %x = call ptr @__kmpc_alloc_shared(i64 8)
      br i1 %fails, label %undo, label %done
    undo:
      call void @__kmpc_free_shared(ptr %x, i64 8)
      ret ptr null
    done:
      ret ptr %x
    }"""
    code = "%c = load i1, ptr %out\n" + "".join(
        f"%{name} = call ptr @make(i1 %c)\n call void @keep(ptr %{name})\n" for name in "ab"
    )
    module, _ = rewritten(kernel(code), callee, KEEP)
    assert calls(module.function("make"), "__kmpc_alloc_shared")
