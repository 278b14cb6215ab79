"""Ten inputs on which LLVM's pass goes wrong. test_programs.py runs the first five from C."""

from tests.openmp_opt.compilers import calls
from tests.openmp_opt.handwritten import REGION, configuration, kernel, outline, region, rewritten


def test_an_intrinsic_that_writes_is_guarded():
    move = "call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %launch, i64 8, i1 false)\n"
    declared = "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)"
    module, _ = rewritten(kernel(move + REGION), declared)
    assert outline(module.function("kernel")) == "[memmove.p0.p0.i64] region"


def test_a_guard_waits_for_those_who_still_read():
    code = f"""
      %old = load i32, ptr %out
      store i32 1, ptr %out
      %is.first = icmp eq i32 %old, 0
      br i1 %is.first, label %first, label %done
    first:
      {REGION}
      br label %done
    done:"""
    module, _ = rewritten(kernel(code))
    assert outline(module.function("kernel")) == "load barrier [store] region"


def test_a_callee_that_writes_private_and_shared_memory_is_cloned():
    code = "call void @set(ptr %local)\n call void @set(ptr %out)\n" + REGION
    callee = "define internal void @set(ptr %word) {\n store i32 1, ptr %word\n ret void\n}"
    module, _ = rewritten(kernel(code), callee)
    assert outline(module.function("kernel")) == "set set.spmd region"
    assert outline(module.function("set")) == "store"
    assert outline(module.function("set.spmd")) == "barrier [store] barrier"


def test_each_level_of_a_recursion_keeps_its_own_variable():
    callee = """
    declare void @keep(ptr)
    define internal void @descend(i1 %again) {
      %variable = call ptr @__kmpc_alloc_shared(i64 4)
      call void @keep(ptr %variable)
      br i1 %again, label %deeper, label %done
    deeper:
      call void @STEP
      br label %done
    done:
      call void @__kmpc_free_shared(ptr %variable, i64 4)
      ret void
    }"""
    for step, left in (("descend(i1 false)", 1), ("unknown()", 0)):
        module, _ = rewritten(kernel("call void @descend(i1 true)"), callee.replace("STEP", step))
        assert len(calls(module.function("descend"), "__kmpc_alloc_shared")) == left


def test_the_result_of_an_atomic_operation_is_told_to_all(llvm):
    code = "%old = atomicrmw add ptr %out, i32 1 monotonic\n store i32 %old, ptr %local\n"
    module, _ = rewritten(kernel(code + REGION))
    assert outline(module.function("kernel")) == "[atomicrmw] [store] barrier load store region"
    assert "store i32 %old.told, ptr %local" in llvm.verify(module.text())


def test_a_region_without_a_wrapper_gets_guards_or_changes_nothing():
    code = "store i32 1, ptr %out\n" + region(wrapper="null")
    module, _ = rewritten(kernel(code), has_runtime=True)
    assert outline(module.function("kernel")) == "[store] region"
    module, _ = rewritten(kernel(code + "call void @unknown()"), has_runtime=True)
    assert configuration(module) == (1, 1, 1)
    assert outline(module.function("kernel")) == "store region unknown"


def test_the_thread_limit_is_not_the_block_size():
    name = "__kmpc_get_hardware_num_threads_in_block"
    code = f"%size = call i32 @{name}()\n call void @consume(i32 %size)"
    parts = (
        kernel(code, mode=2, attributes='"omp_target_thread_limit"="128"'),
        f"declare i32 @{name}()",
    )
    assert "@consume(i32 %size)" in rewritten(*parts)[0].text()


def test_an_amenable_callee_may_hold_regions():
    parts = (
        kernel("call void @amenable()"),
        'declare void @amenable() "llvm.assume"="ompx_spmd_amenable"',
    )
    module, _ = rewritten(*parts)
    assert configuration(module) == (0, 1, 3)
    assert not calls(module.function("kernel"), "__kmpc_get_hardware_thread_id_in_block")
    module, _ = rewritten(*parts, has_runtime=True, disable_spmdization=True)
    assert "call void %region(" in module.text()


def test_a_kernel_whose_other_threads_leave_meets_no_barrier():
    call = "call void @set(ptr %out)\n"
    callee = "define internal void @set(ptr %word) {\n store i32 1, ptr %word\n ret void\n}"
    module, _ = rewritten(kernel(call, "alone"), kernel(call + REGION, "team"), callee)
    assert configuration(module, "alone")[2] == configuration(module, "team")[2] == 3
    assert outline(module.function("alone")) == "set"
    assert outline(module.function("set")) == "store"
    assert outline(module.function("team")) == "set.spmd region"


def test_the_level_outside_all_regions_is_zero_in_spmd_mode_too():
    code = "%level = call i16 @__kmpc_parallel_level(ptr null, i32 0)\n store i16 %level, ptr %out"
    module, _ = rewritten(kernel(code, mode=2), "declare i16 @__kmpc_parallel_level(ptr, i32)")
    assert "store i16 0, ptr %out" in module.text()
