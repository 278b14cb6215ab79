"""The parts of a generated module that depend on the target, the LLVM version and the linking."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attributor.graphs import closure
from openmp_opt.testing.device import FORWARDED
from openmp_opt.testing.external_functions import OUTSIDE

_NVPTX = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64", "nvptx64-nvidia-cuda"
_AMDGCN = (
    "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-n32:64-S32-A5-G1",
    "amdgcn-amd-amdhsa",
)
_WAITS, _ASKS = "convergent nounwind", "nounwind nosync"
_SCHEDULE = "void", "ptr i32 i32 ptr ptr ptr ptr i32 i32", "nounwind"
_PARALLEL = "ptr i32 i32 i32 i32 ptr ptr ptr i64"
# A result, the parameters and the attributes.
_RUNTIME = {
    "__kmpc_target_init": ("i32", "ptr ptr", _WAITS),
    "__kmpc_target_deinit": ("void", "", "nounwind"),
    "__kmpc_parallel_51": ("void", _PARALLEL, _WAITS),
    "__kmpc_parallel_60": ("void", f"{_PARALLEL} i32", _WAITS),
    "__kmpc_get_shared_variables": ("void", "ptr", "nounwind"),
    "__kmpc_alloc_shared": ("ptr", "i64", _ASKS),
    "__kmpc_free_shared": ("void", "ptr i64", _ASKS),
    "__kmpc_barrier": ("void", "ptr i32", _WAITS),
    "__kmpc_global_thread_num": ("i32", "ptr", _ASKS),
    "__kmpc_parallel_level": ("i16", "ptr i32", _ASKS),
    "__kmpc_is_spmd_exec_mode": ("i8", "", _ASKS),
    "__kmpc_single": ("i32", "ptr i32", _WAITS),
    "__kmpc_end_single": ("void", "ptr i32", _WAITS),
    "__kmpc_omp_task_begin_if0": ("void", "ptr i32 ptr", "nounwind"),
    "__kmpc_omp_task_complete_if0": ("void", "ptr i32 ptr", "nounwind"),
    "omp_set_num_threads": ("void", "i32", "nounwind"),
    "__kmpc_for_static_init_4": _SCHEDULE,
    "__kmpc_distribute_static_init_4": _SCHEDULE,
    **{
        f"omp_{name}": ("i32", "", _ASKS)
        for name in (
            "get_thread_num",
            "get_num_threads",
            "get_level",
            "in_parallel",
            "get_team_num",
        )
    },
}
# A linked module has these even if nothing calls them yet.
_FOR_REWRITES = {
    "__kmpc_get_hardware_thread_id_in_block": ("i32", "", _ASKS),
    "__kmpc_get_hardware_num_threads_in_block": ("i32", "", _ASKS),
    "__kmpc_get_warp_size": ("i32", "", _ASKS),
    "__kmpc_barrier_simple_spmd": ("void", "ptr i32", _WAITS),
    "__kmpc_barrier_simple_generic": ("void", "ptr i32", _WAITS),
    "__kmpc_kernel_parallel": ("i1", "ptr", "nounwind"),
    "__kmpc_kernel_end_parallel": ("void", "", "nounwind"),
}
_FOR_GUARDS = ("__kmpc_get_hardware_thread_id_in_block", "__kmpc_barrier_simple_spmd")
_RUNTIME_16 = {
    "__kmpc_target_init": ("i32", "ptr i8 i1", _WAITS),
    "__kmpc_target_deinit": ("void", "ptr i8", "nounwind"),
}
_LIBRARY = {
    "llvm.memset.p0.i64": "void {}(ptr, i8, i64, i1)",
    "llvm.memcpy.p0.p0.i64": "void {}(ptr, ptr, i64, i1)",
    "llvm.memmove.p0.p0.i64": "void {}(ptr, ptr, i64, i1)",
    "llvm.nvvm.read.ptx.sreg.tid.x": "i32 {}()",
    "llvm.amdgcn.workitem.id.x": "i32 {}()",
    "llvm.nvvm.barrier0": f"void {{}}() {_WAITS}",
    "llvm.nvvm.barrier.cta.sync.aligned.all": f"void {{}}(i32) {_WAITS}",
    "llvm.amdgcn.s.barrier": f"void {{}}() {_WAITS}",
    "malloc": "ptr {}(i64)",
    "free": "void {}(ptr)",
    **{name: each.declaration for name, each in OUTSIDE.items()},
}
_ENVIRONMENT = "{ i8, i8, i8, i32, i32, i32, i32, i32, i32 }"


class Shape(NamedTuple):
    """`runtime` says which of its functions have bodies.

    declared       none
    stub           only the kernel's start
    linked         all
    partly_linked  all, but what only guards would call is not in the module
    """

    is_amdgcn: bool
    version: int
    runtime: str

    @property
    def is_linked(self) -> bool:
        return self.runtime in ("linked", "partly_linked")

    @property
    def global_space(self) -> int:
        return int(self.is_amdgcn)

    @property
    def thread_id(self) -> str:
        name = "amdgcn.workitem.id.x" if self.is_amdgcn else "nvvm.read.ptx.sreg.tid.x"
        return f"call i32 @llvm.{name}()"

    @property
    def hardware_barrier(self) -> str:
        if self.is_amdgcn:
            return "call void @llvm.amdgcn.s.barrier()"
        name = "barrier.cta.sync.aligned.all(i32 0)" if self.version >= 22 else "barrier0()"
        return f"call void @llvm.nvvm.{name}"

    def variable(self, name: str, linkage: str, rest: str, space: int | None = None) -> str:
        space = self.global_space if space is None else space
        words = [f"@{name} =", linkage, f"addrspace({space})" * bool(space), rest]
        return " ".join(filter(None, words))

    def address(self, name: str, space: int | None = None) -> str:
        space = self.global_space if space is None else space
        return f"addrspacecast (ptr addrspace({space}) @{name} to ptr)" if space else f"@{name}"

    def parallel(self, operands: str) -> str:
        if self.version >= 22:
            return f"call void @__kmpc_parallel_60({operands}, i32 0)"
        return f"call void @__kmpc_parallel_51({operands})"

    def kernel_header(self, name: str) -> str:
        convention = "amdgpu_kernel " if self.is_amdgcn else "ptx_kernel " * (self.version >= 22)
        parameters = "ptr %launch, " * (self.version > 16) + "ptr %out, ptr %in, i32 %n"
        attributes = 'convergent norecurse nounwind "kernel" "omp_target_thread_limit"="128"'
        return f"define weak_odr protected {convention}void @{name}({parameters}) {attributes}"

    def mode_name(self, kernel: str) -> str:
        return kernel + ("_exec_mode" if self.version == 16 else "_kernel_environment")

    def mode_variable(self, kernel: str, mode: int) -> str:
        if self.version == 16:
            return self.variable(self.mode_name(kernel), "weak protected", f"constant i8 {mode}")
        fields = f"i8 {int(mode == 1)}, i8 1, i8 {mode}, i32 1, i32 128" + ", i32 0" * 4
        value = f"{{ {_ENVIRONMENT} {{ {fields} }}, ptr null, ptr null }}"
        rest = f"constant {{ {_ENVIRONMENT}, ptr, ptr }} {value}"
        return self.variable(self.mode_name(kernel), "weak_odr protected", rest)

    def start_and_end(self, kernel: str, mode: int) -> tuple[str, str]:
        start, end = f"ptr {self.address(self.mode_name(kernel))}, ptr %launch", ""
        if self.version == 16:
            end = f"ptr null, i8 {mode}"
            start = f"{end}, i1 {'true' if mode == 1 else 'false'}"
        return f"call i32 @__kmpc_target_init({start})", f"call void @__kmpc_target_deinit({end})"

    def module(self, symbols: Mapping[str, str], kernels: Sequence[str]) -> str:
        """The kernels and what they need of `symbols`, the runtime and the libraries."""
        known = {
            **symbols,
            **dict(self._runtime()),
            **{name: f"declare {text.format('@' + name)}" for name, text in _LIBRARY.items()},
        }
        roots = [*kernels, *map(self.mode_name, kernels)]
        absent = _FOR_GUARDS if self.runtime == "partly_linked" else ()
        roots += [name for name in _FOR_REWRITES if self.is_linked and name not in absent]
        needed = closure(roots, lambda name: re.findall(r"@([\w.]+)", known[name]))
        texts = [text for name, text in known.items() if name in needed]
        layout, triple = _AMDGCN if self.is_amdgcn else _NVPTX
        sections = [
            f'target datalayout = "{layout}"\ntarget triple = "{triple}"',
            "\n".join(text for text in texts if text.startswith("@")),
            *(text for text in texts if text.startswith("define")),
            "\n".join(text for text in texts if text.startswith("declare")),
            self._metadata(kernels),
        ]
        text = "\n\n".join(filter(None, sections)) + "\n"
        return text.replace("nocapture", "captures(none)") if self.version >= 22 else text

    def _runtime(self) -> Iterator[tuple[str, str]]:
        table = _RUNTIME | _FOR_REWRITES | (_RUNTIME_16 if self.version == 16 else {})
        for name, (result, types, attributes) in table.items():
            is_stub = self.runtime == "stub" and name == "__kmpc_target_init"
            declared = FORWARDED + name if is_stub or self.is_linked else name
            yield declared, f"declare {result} @{declared}({', '.join(types.split())}) {attributes}"
            if declared != name:
                passed = ", ".join(f"{type} %a{n}" for n, type in enumerate(types.split()))
                call = f"call {result} @{declared}({passed})"
                body = (
                    f"%r = {call}\n  ret {result} %r" if result != "void" else f"{call}\n  ret void"
                )
                head = f"define {'weak' if is_stub else 'internal'} {result} @{name}({passed})"
                yield name, f"{head} {attributes} {{\n  {body}\n}}"

    def _metadata(self, kernels: Sequence[str]) -> str:
        nodes = [
            '!{i32 7, !"openmp", i32 51}',
            '!{i32 7, !"openmp-device", i32 51}',
            f'!{{!"clang version {self.version}.1.0"}}',
        ]
        lines = ["!llvm.module.flags = !{!0, !1}", "!llvm.ident = !{!2}"]
        if self.version < 22:
            listed = ", ".join(f"!{len(nodes) + index}" for index in range(len(kernels)))
            lines.append(f"!nvvm.annotations = !{{{listed}}}")
            nodes += [f'!{{ptr @{kernel}, !"kernel", i32 1}}' for kernel in kernels]
        return "\n".join(lines + [f"!{index} = {node}" for index, node in enumerate(nodes)])
