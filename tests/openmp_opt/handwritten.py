"""Small device modules, written around the few lines that a test is about."""

from attributor.ir import Call, MemoryAccess
from tests.openmp_opt.compilers import optimised


def region(body="@body", wrapper="@wrapper", arguments="null", condition="1"):
    return (
        f"call void @__kmpc_parallel_51(ptr null, i32 0, i32 {condition}, i32 -1, i32 -1,"
        f" ptr {body}, ptr {wrapper}, ptr {arguments}, i64 0)\n"
    )


REGION = region()
_COMMON = """
%config = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%environment = type { %config, ptr, ptr }
declare void @__kmpc_target_deinit()
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64)
declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
declare void @unknown()
declare void @consume(i32) nounwind willreturn "llvm.assume"="omp_no_openmp"
define internal void @body(ptr %thread, ptr %bound) {
  ret void
}
define internal void @wrapper(i16 zeroext %level, i32 %thread) {
  call void @body(ptr null, ptr null)
  ret void
}
!llvm.module.flags = !{!0, !1}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{i32 7, !"openmp-device", i32 51}
"""
_DECLARED_INIT = "declare i32 @__kmpc_target_init(ptr, ptr)\n"
_DEFINED_INIT = """
@answer = external global i32
define i32 @__kmpc_target_init(ptr %environment, ptr %launch) {
  %answer = load i32, ptr @answer
  ret i32 %answer
}
"""


def kernel(code, name="kernel", *, mode=1, attributes=""):
    return f"""
@{name}_environment = weak_odr constant %environment {{
  %config {{ i8 {int(mode == 1)}, i8 1, i8 {mode}, i32 1, i32 128, i32 1, i32 1, i32 0, i32 0 }},
  ptr null, ptr null }}
define weak_odr ptx_kernel void @{name}(ptr %launch, ptr %out) {attributes} "kernel" {{
entry:
  %local = alloca [2 x i64]
  %id = call i32 @__kmpc_target_init(ptr @{name}_environment, ptr %launch)
  %is.user = icmp eq i32 %id, -1
  br i1 %is.user, label %user, label %exit
user:
  {code}
  call void @__kmpc_target_deinit()
  ret void
exit:
  ret void
}}
"""


def module_text(*parts, has_runtime=False):
    """A worker loop is only built once the runtime's bodies are in the module."""
    return _COMMON + (_DEFINED_INIT if has_runtime else _DECLARED_INIT) + "".join(parts)


def rewritten(*parts, has_runtime=False, **switches):
    text = module_text(*parts, has_runtime=has_runtime)
    return optimised(text, **switches)


def configuration(module, name="kernel"):
    """Whether the runtime's worker loop is used, whether regions may nest, and the mode."""
    fields = module.symbol(f"{name}_environment").initializer.elements[0].elements
    return tuple(field.value for field in fields[:3])


def outline(function):
    """The calls and accesses in block order. Those in a guard are in brackets."""
    words = []
    for instruction in function.instructions():
        if isinstance(instruction, Call):
            word = instruction.callee.name.removeprefix("__kmpc_").removeprefix("llvm.")
            word = {"barrier_simple_spmd": "barrier", "parallel_51": "region"}.get(word, word)
        elif isinstance(instruction, MemoryAccess):
            word = instruction.opcode
        else:
            continue
        label = instruction.block.name
        is_guarded = label.startswith("guarded") and not label.startswith("guarded.end")
        if not word.startswith(("target_", "get_hardware_thread")):
            words.append(f"[{word}]" if is_guarded else word)
    return " ".join(words)
