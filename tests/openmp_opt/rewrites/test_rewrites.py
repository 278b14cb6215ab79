"""Globalized variables, folding, deduplication, barriers and internalization, and their switches."""

import pytest

from attributor import parse_module, run_passes
from benchmarks.workload import generate
from tests.openmp_opt.compilers import TURNED, calls, modes, numbers, optimised
from tests.openmp_opt.handwritten import (
    REGION,
    configuration,
    kernel,
    module_text,
    outline,
    region,
    rewritten,
)

KEEP = "declare void @keep(ptr)\n"
BARRIER = "call void @llvm.nvvm.barrier0()\n"
STORE = "store i32 1, ptr %out\n"


def variable(use, name="%x"):
    return f"""
      {name} = call ptr @__kmpc_alloc_shared(i64 8)
      {use.replace("%x", name)}
      call void @__kmpc_free_shared(ptr {name}, i64 8)
    """


@pytest.mark.parametrize(
    ("use", "mode", "expected", "remarked"),
    [
        ("store i32 1, ptr %x", 2, "%x.stack = alloca [8 x i8], align 16", {110}),
        ("call void @keep(ptr %x)", 1, "@x_shared = internal addrspace(3) global [8 x i8]", {111}),
        ("call void @keep(ptr %x)", 2, "%x = call ptr @__kmpc_alloc_shared", {112, 113}),
    ],
    ids=["stack", "shared", "heap"],
)
def test_where_a_variable_goes(use, mode, expected, remarked):
    module, remarks = rewritten(kernel(variable(use), mode=mode), KEEP, disable_spmdization=True)
    assert expected in module.text()
    assert numbers(remarks) == remarked


def test_the_shared_limit():
    code = "".join(variable("call void @keep(ptr %x)", name) for name in ("%a", "%b"))
    module, _ = rewritten(kernel(code), KEEP, shared_limit=12)
    assert len(calls(module.function("kernel"), "__kmpc_alloc_shared")) == 1


def test_a_moved_variable_withdraws_claims_about_hidden_inputs():
    code = variable("call void @keep(ptr %x)")
    module, _ = rewritten(kernel(code, attributes='"amdgpu-no-queue-ptr"'), KEEP)
    assert "amdgpu-no" not in str(list(module.function("kernel").attributes))


def asker(name):
    return f"""
    declare i32 @{name}()
    define internal void @ask(ptr %thread, ptr %bound) {{
      %answer = call i32 @{name}()
      call void @consume(i32 %answer)
      ret void
    }}"""


ASK = "call void @ask(ptr null, ptr null)\n"


@pytest.mark.parametrize(
    ("name", "kernels", "answer"),
    [
        ("omp_get_num_threads", kernel(ASK), "1"),
        ("omp_get_num_threads", kernel(ASK + region(body="@ask"), mode=2), "%answer"),
        ("__kmpc_is_spmd_exec_mode", kernel(region(body="@ask")), "1"),
        ("__kmpc_is_spmd_exec_mode", kernel(ASK + "call void @unknown()"), "%answer"),
    ],
    ids=["sequential", "in-a-region", "turned-spmd", "still-open"],
)
def test_folding(name, kernels, answer):
    module, remarks = rewritten(kernels, asker(name), verbose_remarks=True)
    assert f"@consume(i32 {answer})" in module.text()
    assert (180 in numbers(remarks)) == answer.isdigit()


def test_the_nesting_flag_stays_if_a_region_opens_another():
    outer = f"define internal void @outer(ptr %thread, ptr %bound) {{\n {REGION} ret void\n}}"
    assert configuration(rewritten(kernel(region(body="@outer")), outer)[0]) == (0, 1, 3)


TWICE = """
declare i32 @omp_get_level()
define i32 @twice(i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = call i32 @omp_get_level()
  ret i32 %a
right:
  %b = call i32 @omp_get_level()
  ret i32 %b
}"""


def test_deduplication():
    module, remarks = rewritten(TWICE)
    (call,) = calls(module.function("twice"), "omp_get_level")
    assert call.block is module.function("twice").entry
    assert numbers(remarks) == {170}


@pytest.mark.parametrize(
    ("code", "in_a_kernel", "in_a_callee"),
    [
        (BARRIER + STORE, "store", "B store"),
        (STORE + BARRIER, "store", "store B"),
        (STORE + BARRIER + BARRIER + STORE, "store B store", "store B store"),
        (BARRIER + "store i32 1, ptr %local\n" + BARRIER, "store", "B store"),
    ],
    ids=["first", "last", "double", "private"],
)
def test_barriers_that_order_nothing_go(code, in_a_kernel, in_a_callee):
    functions = "".join(
        f"define {head}(ptr %out) {{\n %local = alloca i32\n {code} ret void\n}}\n"
        for head in ("ptx_kernel void @kernel", "void @callee")
    )
    module, _ = rewritten(functions, "declare void @llvm.nvvm.barrier0()")
    found = [outline(module.function(name)) for name in ("kernel", "callee")]
    assert [each.replace("nvvm.barrier0", "B") for each in found] == [in_a_kernel, in_a_callee]


@pytest.mark.parametrize(
    ("in_the_callee", "left"),
    [
        (STORE + BARRIER, ["callee store", "store B"]),
        (BARRIER + STORE, ["callee B store", "store"]),
        (
            f"br i1 %flag, label %wait, label %on\nwait: {BARRIER} br label %on\non:",
            ["callee store", ""],
        ),
    ],
    ids=["ends with one", "ends with an access", "has no access"],
)
def test_barriers_are_removed_across_a_call(in_the_callee, left):
    functions = f"""
    declare void @llvm.nvvm.barrier0()
    define internal void @callee(ptr %out, i1 %flag) convergent {{
      {in_the_callee} ret void
    }}
    define ptx_kernel void @kernel(ptr %out, i1 %flag) {{
      call void @callee(ptr %out, i1 %flag)
      {BARRIER} {STORE} ret void
    }}"""
    module, _ = rewritten(functions)
    found = [outline(module.function(name)) for name in ("kernel", "callee")]
    assert [each.replace("nvvm.barrier0", "B") for each in found] == left


def linkable(linkage):
    callee = f"define {linkage} void @helper() {{\n ret void\n}}"
    return kernel("call void @helper()\n" + REGION), callee


def test_internalization():
    module, _ = rewritten(*linkable("linkonce_odr"))
    assert outline(module.function("kernel")) == "helper.internalized region"
    assert module.function("helper").linkage == "linkonce_odr"
    assert numbers(rewritten(*linkable("weak"))[1]) == {121, 140}


EVERYTHING = (
    *linkable("linkonce_odr"),
    kernel(REGION + "call void @unknown()", "generic"),
    kernel(variable("store i32 1, ptr %x") + ASK + BARRIER + BARRIER, "spmd", mode=2),
    asker("omp_in_parallel"),
    TWICE,
    "\ndeclare void @llvm.nvvm.barrier0()",
)
SIGNS = {
    "internalization": "helper.internalized",
    "deglobalization": "%x.stack",
    "spmdization": "i8 3, i32 1",
    "folding": "@consume(i32 0)",
    "state_machine_rewrite": "worker.wait",
    "deduplication": "[OMP170]",
    "barrier_elimination": "[OMP190]",
}


def done_by(pipeline, **switches):
    module, remarks = optimised(module_text(*EVERYTHING, has_runtime=True), pipeline, **switches)
    said = module.text() + "".join(remark.message for remark in remarks)
    return {name for name, sign in SIGNS.items() if sign in said}


@pytest.mark.parametrize("name", SIGNS)
def test_a_switch_turns_off_its_rewrite(name):
    lost = {name, "spmdization"} if name == "internalization" else {name}
    assert done_by("openmp-opt", **{f"disable_{name}": True}) == SIGNS.keys() - lost


def test_the_cgscc_pass_changes_no_mode():
    expected = {"deglobalization", "deduplication", "barrier_elimination"}
    assert done_by("cgscc(openmp-opt-cgscc)") == expected


@pytest.mark.parametrize("flag", ["openmp", "openmp-device"])
def test_a_module_that_is_not_device_code_is_unchanged(flag):
    text = module_text(*EVERYTHING).replace(f'!"{flag}"', '!"other"')
    module, remarks = optimised(text)
    assert (module.text(), remarks) == (text, [])


def test_the_whole_pass_can_be_switched_off():
    text = module_text(*EVERYTHING)
    assert optimised(text, disable=True)[0].text() == text


def test_a_solve_that_is_cut_short_changes_no_mode():
    module = parse_module(module_text(kernel(STORE + REGION)))
    report = run_passes(module, "openmp-opt", options={"openmp-opt-max-iterations": 0})
    assert configuration(module) == (1, 1, 1)
    assert len(report.warnings) == 1


def test_the_generated_workload():
    module, _ = optimised(generate("omp", 16))
    assert modes(module).count(TURNED) == 12
    assert not module.function("__kmpc_alloc_shared").uses


LENDER = "declare void @lend(ptr captures(none)) "
VARIABLE = """
  %x = call ptr @__kmpc_alloc_shared(i64 4)
  call void @lend(ptr %x)
  call void @__kmpc_free_shared(ptr %x, i64 4)
"""


@pytest.mark.parametrize(
    ("assumption", "number"), [("ompx_spmd_amenable", 111), ("omp_no_parallelism", 110)]
)
def test_a_callee_that_keeps_no_pointer_may_still_lend_it_to_a_region(assumption, number):
    _, remarks = rewritten(kernel(VARIABLE), f'{LENDER} "llvm.assume"="{assumption}"\n')
    assert {each.name for each in remarks} & {"OMP110", "OMP111"} == {f"OMP{number}"}


def test_a_function_chosen_by_a_select_is_known_to_run_on_the_initial_thread():
    choice = """
      %none = icmp eq ptr %out, null
      %callee = select i1 %none, ptr @holder, ptr @unknown
      call void %callee()
    """
    holder = f"define internal void @holder() {{{VARIABLE}  ret void\n}}\n{LENDER}\n"
    module, _ = rewritten(kernel(choice), holder)
    assert module.symbol("x_shared").address_space == 3
