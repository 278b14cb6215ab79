"""The rewrites keep to the language reference, and to what LLVM's later passes read into IR."""

import pytest

from attributor import parse_module
from attributor.ir import Alloca, Load
from tests.openmp_opt.compilers import calls, optimised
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
BARRIER = "call void @llvm.nvvm.barrier0()\n"
DECLARE_BARRIER = "declare void @llvm.nvvm.barrier0()\n"
NO_OPENMP = '"llvm.assume"="omp_no_openmp"'


def callee(code, attributes="", linkage="internal", name="callee"):
    return f"define {linkage} void @{name}(ptr %out) {attributes} {{\n {code}\n ret void\n}}\n"


CALL = "call void @callee(ptr %out)\n"
STAYS_GENERIC = {
    "half an address": (
        "store ptr %local, ptr %local\n %half = load i32, ptr %local\n store i32 %half, ptr %out",
        "",
        "as a number",
    ),
    "an address as a double": (
        "store ptr %local, ptr %local\n %d = load double, ptr %local\n store double %d, ptr %out",
        "",
        "as a number",
    ),
    "an address in a volatile load": (
        "store ptr %local, ptr %local\n %n = load volatile i64, ptr %local\n store i64 %n, ptr %out",
        "",
        "as a number",
    ),
    "the frame's address": (
        "%frame = call ptr @llvm.frameaddress.p0(i32 0)\n store ptr %frame, ptr %local",
        "declare ptr @llvm.frameaddress.p0(i32) memory(none)",
        "frame of thread 0",
    ),
    "a frozen pointer": (
        "%p = load ptr, ptr %local\n %f = freeze ptr %p\n store ptr %f, ptr %local",
        "",
        "may be undefined",
    ),
    "a thread's own global": (
        "%mine = load i32, ptr @mine\n store i32 %mine, ptr %out",
        "@mine = thread_local global i32 0",
        "each thread has its own",
    ),
    "the rounding mode": (
        "call void @llvm.set.rounding(i32 0)",
        "declare void @llvm.set.rounding(i32)",
        "setting of its thread",
    ),
    "an intrinsic that calls": (
        "call void @llvm.coro.resume(ptr %out)",
        "declare void @llvm.coro.resume(ptr)",
        "cannot be seen",
    ),
    "a pointer named like the math library": (
        "%__nv_call = load ptr, ptr %out\n call void %__nv_call()",
        "",
        "cannot be seen",
    ),
    "a callee that may set the thread count": (
        "call void @quiet()",
        "declare void @quiet() nosync nocallback",
        "cannot be seen",
    ),
    "a library name that is no built-in": (
        "call i32 @puts(ptr %out) nobuiltin",
        "declare i32 @puts(ptr)",
        "cannot be seen",
    ),
    "escaped slots": (
        CALL,
        callee(f"%slot = alloca i32\n {STORE} call void (...) @llvm.localescape(ptr %slot)")
        + "declare void @llvm.localescape(...) memory(none)",
        "cannot be copied or split",
    ),
    "a call that must not be duplicated": (
        CALL,
        callee("call void @once()") + f"declare void @once() noduplicate {NO_OPENMP}",
        "cannot be copied or split",
    ),
    "a table of labels": (
        CALL,
        "@label = constant ptr blockaddress(@callee, %next)\n"
        + callee(
            f"%to = load ptr, ptr @label\n indirectbr ptr %to, [label %next]\nnext:\n {STORE}"
        ),
        "cannot be copied or split",
    ),
    "convergence tokens": (
        CALL,
        callee(f"%token = call token @llvm.experimental.convergence.entry()\n{STORE}", "convergent")
        + "declare token @llvm.experimental.convergence.entry() memory(none)",
        "convergence control",
    ),
}


@pytest.mark.parametrize("name", STAYS_GENERIC)
def test_what_not_every_thread_can_run(name):
    code, others, reason = STAYS_GENERIC[name]
    module, remarks = rewritten(kernel(f"{code}\n{REGION}"), f"\n{others}\n")
    assert configuration(module)[2] == 1
    assert reason in "".join(each.message for each in remarks if each.name == "OMP121")


def test_a_thread_id_from_before_the_start_keeps_a_kernel_generic():
    early = "%early = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n %id ="
    code = kernel("store i32 %early, ptr %local\n" + REGION).replace("%id =", early)
    module, _ = rewritten(code, "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() memory(none)")
    assert configuration(module)[2] == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("weak_odr constant", "weak_odr global"),
        ("weak_odr constant", "weak_odr externally_initialized constant"),
        ("\n%config = type", 'target triple = "spirv64-intel"\n%config = type'),
    ],
    ids=["variable", "externally-initialized", "other-address-spaces"],
)
def test_a_kernel_whose_setting_is_not_known_is_unchanged(old, new):
    text = module_text(kernel(STORE + REGION)).replace(old, new)
    assert optimised(text)[0].text() == text


def test_a_function_with_a_library_name_has_its_own_meaning():
    own = callee("store i32 1, ptr %out", name="puts")
    module, _ = rewritten(kernel("call void @puts(ptr %local)\n" + REGION), own)
    assert outline(module.function("kernel")) == "puts region"
    assert outline(module.function("puts")) == "store"


@pytest.mark.parametrize(
    ("function", "flag"),
    [
        (callee("", linkage=""), '!{i32 1, !"SemanticInterposition", i32 1}'),
        (callee("", '"instrument-function-entry"="hook"', "linkonce_odr"), None),
        (callee("call void @unknown() noduplicate", linkage="linkonce_odr"), None),
    ],
    ids=["interposable", "instrumented", "noduplicate"],
)
def test_a_function_that_a_copy_cannot_stand_for_is_not_internalized(function, flag):
    text = module_text(kernel(CALL), function)
    if flag:
        text = text.replace("!{!0, !1}", f"!{{!0, !1, !2}}\n!2 = {flag}")
    assert outline(optimised(text)[0].function("kernel")) == "callee"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("%f = freeze i1 undef\n store i1 %f, ptr %local", "[store] barrier load store region"),
        ("%f = freeze i1 true\n store i1 %f, ptr %local", "store region"),
        ("call void @check()\n store i32 1, ptr %local", "[check] barrier store region"),
        ("call void @llvm.lifetime.start.p0(i64 4, ptr %out)", "[lifetime.start.p0] region"),
    ],
    ids=["freeze", "defined-freeze", "may-not-return", "lifetime-of-shared-memory"],
)
def test_what_thread_0_does_for_the_team(code, expected):
    declared = f"declare void @check() {NO_OPENMP}\ndeclare void @llvm.lifetime.start.p0(i64, ptr)"
    module, _ = rewritten(kernel(f"{code}\n{REGION}"), declared)
    assert outline(module.function("kernel")) == expected


def after_llvm(llvm, module):
    return parse_module(llvm.run("opt-19", "-S", "-O2", "-openmp-opt-disable", stdin=module.text()))


def test_only_thread_0_reports_a_failed_assertion(llvm):
    code = f"""
      %is.fine = load i1, ptr %out
      br i1 %is.fine, label %fine, label %failed
    failed:
      call void @__assert_fail(ptr null, ptr null, i32 0, ptr null)
      unreachable
    fine:
      {REGION}"""
    module, _ = rewritten(kernel(code), "declare void @__assert_fail(ptr, ptr, i32, ptr) noreturn")
    for _ in ("before the link", "after it"):
        module = after_llvm(llvm, module)
        (call,) = calls(module.function("kernel"), "__assert_fail")
        (test,) = (each.terminator.operands[0] for each in call.block.predecessors)
        assert test.name == "is.main"
        module, _ = optimised(module.text())


def test_llvm_gives_thread_0_no_region_of_its_own(llvm):
    code = f"store i32 1, ptr %out\n {REGION} store i32 2, ptr %out"
    module = after_llvm(llvm, rewritten(kernel(code))[0])
    assert len(calls(module.function("kernel"), "__kmpc_parallel_51")) == 1


# LLVM would take the second load from the first, or in thread 0 from the store.
UPDATE = """
  %old = load i32, ptr %p
  call void @use(i32 %old)
  store i32 1, ptr %p
  %seen = load i32, ptr %p
  call void @use(i32 %seen)
"""
USE = 'declare void @use(i32) "llvm.assume"="ompx_spmd_amenable"\n'
EXCLUSIVE = {
    "result": (
        kernel(f"%p = call noalias ptr @make()\n {UPDATE}"),
        """declare ptr @malloc(i64)
        define internal noalias ptr @make() noinline {
          %p = call ptr @malloc(i64 4)
          ret ptr %p
        }""",
    ),
    "argument of a call": (
        kernel("call void @callee(ptr noalias %out)"),
        callee(UPDATE).replace("%out", "%p"),
    ),
    "argument of a kernel with debug info": (
        kernel(UPDATE)
        .replace("weak_odr ptx_kernel void @kernel", "internal void @inner")
        .replace('ptr %out)  "kernel"', "ptr %p)"),
        """define ptx_kernel void @kernel(ptr %launch, ptr noalias %out) "kernel" {
          call void @inner(ptr %launch, ptr %out)
          ret void
        }""",
    ),
}


@pytest.mark.parametrize("name", EXCLUSIVE)
def test_llvm_keeps_a_load_behind_the_barrier_that_waits_for_thread_0(name, llvm):
    module, _ = rewritten(*EXCLUSIVE[name], "\n" + USE)
    assert configuration(module)[2] == 3
    (seen,) = calls(after_llvm(llvm, module).function("kernel"), "use")[-1].arguments
    assert isinstance(seen, Load)
    assert seen.previous.callee.name == "__kmpc_barrier_simple_spmd"


def test_a_region_that_waits_for_thread_0_is_in_no_alias_scope():
    scopes = "!8 = distinct !{!8}\n!9 = distinct !{!9, !8}\n!10 = !{!9}\n"
    code = f"store i32 1, ptr %out, !alias.scope !10\n {REGION.strip()}, !noalias !10"
    module, _ = rewritten(kernel(code), scopes)
    (call,) = calls(module.function("kernel"), "__kmpc_parallel_51")
    assert not call.metadata


def test_a_guard_leaves_the_stack_slots_in_the_entry_block(llvm):
    code = f"{STORE} %late = alloca i32, align 8\n store volatile i32 1, ptr %late"
    module, _ = rewritten(kernel(CALL + REGION), callee(code))
    first = module.function("callee").entry.instructions[0]
    assert isinstance(first, Alloca)
    assert (first.name, first.align) == ("late", 8)
    assert llvm.run("llc-19", "-mtriple=nvptx64", stdin=module.text())


ALIGNED = '"llvm.assume"="ompx_aligned_barrier"'


@pytest.mark.parametrize(
    ("attributes", "code", "expected"),
    [
        ('"instrument-function-exit"="hook"', STORE + BARRIER, "store nvvm.barrier0"),
        ("", f"{STORE} {BARRIER} unreachable\nnever:", "store nvvm.barrier0"),
        ("", "call void @writes(ptr %out)", "writes"),
        ("", "call void @waits(ptr %out)", ""),
        (
            "",
            f"{STORE} {BARRIER} call void @copies(ptr byval(i32) %out)",
            "store nvvm.barrier0 copies",
        ),
    ],
    ids=["hook", "unreachable", "barrier-with-a-store", "plain-barrier", "byval"],
)
def test_a_barrier_that_orders_something_unseen_stays(attributes, code, expected):
    module, _ = rewritten(
        callee(code, attributes, "ptx_kernel", "kernel"),
        callee(STORE + BARRIER, ALIGNED, name="writes"),
        callee(BARRIER, ALIGNED, name="waits"),
        "declare void @copies(ptr byval(i32)) nosync memory(none)\n",
        DECLARE_BARRIER,
    )
    assert outline(module.function("kernel")) == expected


@pytest.mark.parametrize(
    ("between", "attributes"),
    [
        ("call i1 @__kmpc_kernel_parallel(ptr %out)", ""),
        ("store i32 1, ptr addrspace(3) @_ZN4ompx5state9TeamStateE.1", ""),
        ("call void @unknown()", "presplitcoroutine"),
    ],
    ids=["worker-loop", "inlined-runtime", "coroutine"],
)
def test_calls_at_different_levels_are_not_merged(between, attributes):
    ask = "call i32 @omp_get_level()\n"
    others = """
    @_ZN4ompx5state9TeamStateE.1 = addrspace(3) global i32 undef
    declare i32 @omp_get_level()
    declare i1 @__kmpc_kernel_parallel(ptr)"""
    module, _ = rewritten(callee(f"{ask} {between}\n {ask}", attributes, ""), others)
    assert len(calls(module.function("callee"), "omp_get_level")) == 2


def test_outside_code_may_wait_in_a_region_that_another_has_shrunk():
    others = f"""
    declare void @omp_set_num_threads(i32)
    define internal void @shrinks(ptr %thread, ptr %bound) {{
      call void @omp_set_num_threads(i32 4)
      ret void
    }}
    {USE}"""
    module, _ = rewritten(kernel(region(body="@shrinks") + "call void @use(i32 0)"), others)
    assert configuration(module)[2] == 1


@pytest.mark.parametrize(
    ("name", "user"),
    [
        ("callee", "@entry = global i8 0, !associated !9\n!9 = !{ptr @callee}\n"),
        ("callee", 'module asm "call callee"\n'),
        ("memcpy", ""),
    ],
    ids=["associated", "assembly", "code-generator"],
)
def test_a_function_with_a_hidden_user_stays_and_gets_no_guards(name, user):
    call = CALL.replace("callee", name)
    for code in ("", call):
        module, _ = rewritten(kernel(code + REGION), callee(STORE, name=name), user)
        assert outline(module.function(name)) == "store"


@pytest.mark.parametrize(("linkage", "mode"), [("internal", 3), ("weak", 1)])
def test_an_alias_is_only_as_sure_as_its_aliasee(linkage, mode):
    alias = "@alias = internal alias void (ptr), ptr @callee\n"
    code = kernel("call void @alias(ptr %out)\n" + REGION)
    module, _ = rewritten(code, alias, callee(STORE, linkage=linkage))
    assert configuration(module)[2] == mode
    assert outline(module.function("callee")) == "store"


@pytest.mark.parametrize(("code", "mode"), [("", 3), ("call void @consume(i32 0)\n", 1)])
def test_a_global_of_each_thread_is_harmless_unless_unseen_code_may_read_it(code, mode):
    text = kernel(f"store i32 1, ptr addrspace(5) @own\n {code} {REGION}")
    module, _ = rewritten(text.replace("ptx_kernel", ""), "@own = addrspace(5) global i32 0")
    assert configuration(module)[2] == mode
