"""Worker loops, and the runtime functions that are kept for them."""

import pytest

from attributor import parse_module, run_passes
from attributor.engine import VirtualUse
from openmp_opt import virtual_uses
from tests.openmp_opt.compilers import calls, numbers
from tests.openmp_opt.handwritten import (
    REGION,
    configuration,
    kernel,
    module_text,
    region,
    rewritten,
)

UNKNOWN = "call void @unknown()\n"
BLOCK_SIZE = "__kmpc_get_hardware_num_threads_in_block"
INTERNAL_BLOCK_SIZE = f"define internal i32 @{BLOCK_SIZE}() {{\n ret i32 64\n}}"


def with_loops(*parts):
    return rewritten(*parts, has_runtime=True, disable_spmdization=True)


@pytest.mark.parametrize(
    ("code", "direct", "indirect", "remarked"),
    [("", 0, 0, {130}), (REGION, 1, 0, {131}), (REGION + UNKNOWN, 1, 1, {132, 133})],
    ids=["none", "direct", "fallback"],
)
def test_the_three_kinds(code, direct, indirect, remarked, llvm):
    module, remarks = with_loops(kernel(code))
    assert configuration(module)[::2] == (0, 1)
    assert len(calls(module.function("kernel"), "wrapper")) == direct
    assert llvm.verify(module.text()).count("call void %region(") == indirect
    assert numbers(remarks) == remarked


@pytest.mark.parametrize("assumption", ["omp_no_openmp", "omp_no_parallelism"])
def test_an_assumption_saves_the_fallback(assumption):
    declared = f'declare void @plain() "llvm.assume"="{assumption}"'
    assert numbers(with_loops(kernel(REGION + "call void @plain()"), declared)[1]) == {131}


def test_no_loop_is_built_before_the_runtime_is_there():
    module, _ = rewritten(kernel(REGION + UNKNOWN))
    assert configuration(module) == (1, 1, 1)


def test_a_wrapper_of_two_kernels_gets_an_id():
    module, _ = with_loops(kernel(REGION, "first"), kernel(REGION + UNKNOWN, "second"))
    assert all(use.user.is_callee(use) for use in module.function("wrapper").uses)
    assert "icmp eq ptr %region, @wrapper.ID" in module.text()
    assert module.text().count("ptr @body, ptr @wrapper.ID") == 2


@pytest.mark.parametrize(
    ("other", "number"),
    [
        ("@table = global ptr @wrapper", 101),
        (f"define void @anyone() {{\n {REGION} ret void\n}}", 102),
        (kernel(REGION + region(wrapper="null"), "keeps_the_generic_loop"), 102),
    ],
    ids=["stored", "external", "generic-loop"],
)
def test_a_wrapper_that_others_may_call_keeps_its_address(other, number):
    module, remarks = with_loops(kernel(REGION), other)
    assert module.symbol("wrapper.ID") is None
    assert number in numbers(remarks)


@pytest.mark.parametrize(("code", "is_kept"), [(REGION, False), (REGION + UNKNOWN, True)])
def test_a_helper_is_kept_only_for_a_loop(code, is_kept):
    module, _ = rewritten(kernel(code), INTERNAL_BLOCK_SIZE, has_runtime=True)
    assert (module.symbol(BLOCK_SIZE) is not None) == is_kept
    module, _ = rewritten(
        kernel(code), INTERNAL_BLOCK_SIZE, has_runtime=True, disable_state_machine_rewrite=True
    )
    assert (module.symbol(BLOCK_SIZE) is not None) == is_kept


@pytest.mark.parametrize(("code", "is_kept"), [(REGION, False), (REGION + UNKNOWN, True)])
def test_another_pass_honours_the_virtual_uses(code, is_kept):
    module = parse_module(module_text(kernel(code), INTERNAL_BLOCK_SIZE))
    run_passes(module, "attributor", virtual_uses=virtual_uses(module))
    assert (module.symbol(BLOCK_SIZE) is not None) == is_kept


def test_the_mode_is_not_read_from_an_environment_that_may_change():
    code = "%mode = load i8, ptr getelementptr (i8, ptr @k_environment, i64 2)\n store i8 %mode, ptr %out"
    for is_declared in (True, False):
        module = parse_module(
            module_text(kernel(code, "k")).replace("weak_odr constant", "internal constant")
        )
        run_passes(module, "attributor", virtual_uses=virtual_uses(module) * is_declared)
        assert ("store i8 %mode" in module.text()) == is_declared


def test_a_loop_tries_the_regions_of_a_copied_function_in_their_order():
    """The calls in a copy have no lines, and their addresses in memory must not decide."""
    names = [f"wrapper{n}" for n in range(12)]
    wrappers = [f"define internal void @{name}(i16 %l, i32 %t) {{ ret void }}\n" for name in names]
    regions = "".join(region(wrapper=f"@{name}") for name in names)
    helper = f"define void @helper() {{\n{regions} ret void }}\n"
    module, _ = with_loops(kernel("call void @helper()"), helper, *wrappers)
    assert module.symbol("helper.internalized")
    code = module.function("kernel").instructions()
    called = [each.callee.name for each in code if each.opcode == "call"]
    assert [name for name in called if name in names] == names


def test_a_helper_is_kept_for_the_guards_of_a_later_run():
    barrier = "define internal void @__kmpc_barrier_simple_spmd(ptr %at, i32 %thread) { ret void }"
    for mode, is_kept in ((1, True), (2, False)):
        module, _ = rewritten(kernel(REGION, mode=mode), barrier, disable_spmdization=True)
        assert (module.symbol("__kmpc_barrier_simple_spmd") is not None) == is_kept


@pytest.mark.parametrize("may_appear", [True, False])
def test_the_pass_asks_the_callbacks_that_it_is_given(may_appear):
    module = parse_module(module_text(kernel(""), "define internal void @later() { ret void }"))
    use = VirtualUse(module.function("later"), lambda q: may_appear)
    run_passes(module, "openmp-opt", virtual_uses=[use])
    assert (module.symbol("later") is not None) == may_appear


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("", "@use(ptr @cell, ptr %second)"),
        ("call void @use(ptr %local, ptr null)", "(ptr %first,"),
    ],
    ids=["filled once", "lent to other code"],
)
def test_a_worker_gets_the_constant_arguments_directly(later, expected):
    code = f"""
      store ptr @cell, ptr %local
      %next = getelementptr ptr, ptr %local, i32 1
      store ptr %out, ptr %next
      {later}
      {region(wrapper="@unpack", arguments="%local")}
      call void @unknown()"""
    rest = """
    @cell = global i32 0
    declare void @use(ptr, ptr)
    declare void @__kmpc_get_shared_variables(ptr)
    define internal void @unpack(i16 zeroext %level, i32 %thread) {
      %slot = alloca ptr
      call void @__kmpc_get_shared_variables(ptr %slot)
      %array = load ptr, ptr %slot
      %first = load ptr, ptr %array
      %next = getelementptr ptr, ptr %array, i32 1
      %second = load ptr, ptr %next
      call void @use(ptr %first, ptr %second)
      ret void
    }"""
    assert expected in str(rewritten(kernel(code), rest)[0].function("unpack"))
