"""The runtime functions that a rewrite may come to call.

Clang links in only the functions of the runtime that a file calls, so a helper may be missing when
a rewrite needs it. Those that only ask the hardware are then defined here, in the module.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from attributor import ir
from openmp_opt.runtime.functions import I32, PTR

_MOST_THREADS = 1024
_VOID = ir.VoidType()
_QUERY, _BARRIER = ir.FunctionType(I32), ir.FunctionType(_VOID, (PTR, I32))
_INTRINSICS = {
    "llvm.nvvm.read.ptx.sreg.tid.x": _QUERY,
    "llvm.nvvm.read.ptx.sreg.ntid.x": _QUERY,
    "llvm.nvvm.barrier0": ir.FunctionType(_VOID),
    "llvm.nvvm.barrier.sync": ir.FunctionType(_VOID, (I32,)),
    "llvm.amdgcn.workitem.id.x": _QUERY,
    "llvm.amdgcn.wavefrontsize": _QUERY,
    "llvm.amdgcn.dispatch.ptr": ir.FunctionType(ir.PointerType(4)),
    "llvm.amdgcn.implicitarg.ptr": ir.FunctionType(ir.PointerType(4)),
    "llvm.amdgcn.s.barrier": ir.FunctionType(_VOID),
}


class Helper(NamedTuple):
    """A runtime function. `nvptx` and `amdgcn` are bodies for it, if it needs no state."""

    name: str
    type: ir.FunctionType
    attributes: str = "nounwind"
    nvptx: str = ""
    amdgcn: str = ""

    def body_for(self, module: ir.Module) -> str:
        """The body to give it on a module's target, or an empty string."""
        if module.triple.startswith("nvptx"):
            return self.nvptx
        body = self.amdgcn if module.triple.startswith("amdgcn") else ""
        version = getattr(module.flag("amdhsa_code_object_version"), "value", 0)
        return _AMDGCN_BLOCK_SIZE_V5 if body == _AMDGCN_BLOCK_SIZE and version >= 500 else body

    def is_available(self, module: ir.Module, *, linked: bool) -> bool:
        """Whether it can be called. After the link, a new declaration would stay undefined."""
        found = module.symbol(self.name)
        if found is None:
            return not linked or bool(self.body_for(module))
        fits = isinstance(found, ir.Function) and found.function_type is self.type
        return fits and not (linked and found.is_declaration)

    def call(self, module: ir.Module, *operands: ir.Value, name: str = "") -> ir.Call:
        function = module.declare_function(self.name, self.type, ir.AttributeSet(self.attributes))
        extended = ir.AttributeSet({"zeroext", "signext"}.intersection(function.result_attributes))
        return ir.Call(function, operands, name=name, result_attributes=extended)


def define_missing(module: ir.Module, helpers: Iterable[Helper]) -> None:
    """Define those of some available helpers that a linked module lacks."""
    for helper in (each for each in helpers if module.symbol(each.name) is None):
        body = helper.body_for(module)
        for name in re.findall(r"@([\w.]+)", body):
            module.declare_function(name, _INTRINSICS[name], ir.AttributeSet(helper.attributes))
        attributes = ir.AttributeSet(f"alwaysinline {helper.attributes}")
        function = module.declare_function(helper.name, helper.type, attributes)
        function.replace_body(body)
        function.linkage = "internal"
        if helper is THREAD_ID:  # else the runtime's calls lose their range when LLVM merges them
            call = function.entry.instructions[0]
            call.set_metadata(
                "range", ir.MDNode([ir.ConstantInt(I32, n) for n in (0, _MOST_THREADS)])
            )


def _returning(intrinsic: str) -> str:
    return f"%answer = call i32 @llvm.{intrinsic}()\nret i32 %answer"


_AMDGCN_BARRIER = """
    fence syncscope("workgroup") seq_cst
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") seq_cst
    ret void"""
_AMDGCN_SIZE_AT = """
    %fields = call ptr addrspace(4) @llvm.amdgcn.{}.ptr()
    %workgroup_size_x = getelementptr inbounds i8, ptr addrspace(4) %fields, i64 {}
    %size = load i16, ptr addrspace(4) %workgroup_size_x, align 4
    %answer = zext i16 %size to i32
    ret i32 %answer"""
_AMDGCN_BLOCK_SIZE = _AMDGCN_SIZE_AT.format("dispatch", 4)
_AMDGCN_BLOCK_SIZE_V5 = _AMDGCN_SIZE_AT.format("implicitarg", 12)  # which needs no more registers

THREAD_ID = Helper(
    "__kmpc_get_hardware_thread_id_in_block",
    _QUERY,
    nvptx=_returning("nvvm.read.ptx.sreg.tid.x"),
    amdgcn=_returning("amdgcn.workitem.id.x"),
)
BLOCK_SIZE = Helper(
    "__kmpc_get_hardware_num_threads_in_block",
    _QUERY,
    nvptx=_returning("nvvm.read.ptx.sreg.ntid.x"),
    amdgcn=_AMDGCN_BLOCK_SIZE,
)
WARP_SIZE = Helper(
    "__kmpc_get_warp_size", _QUERY, nvptx="ret i32 32", amdgcn=_returning("amdgcn.wavefrontsize")
)
TEAM_BARRIER = Helper(
    "__kmpc_barrier_simple_spmd",
    _BARRIER,
    "convergent nounwind",
    nvptx="call void @llvm.nvvm.barrier0()\nret void",
    amdgcn=_AMDGCN_BARRIER,
)
WORKER_BARRIER = Helper(
    "__kmpc_barrier_simple_generic",
    _BARRIER,
    "convergent nounwind",
    nvptx="call void @llvm.nvvm.barrier.sync(i32 8)\nret void",  # the main thread waits at number 8
    amdgcn=_AMDGCN_BARRIER,
)
NEXT_REGION = Helper("__kmpc_kernel_parallel", ir.FunctionType(ir.IntType(1), (PTR,)))
END_REGION = Helper("__kmpc_kernel_end_parallel", ir.FunctionType(_VOID))
GUARD_HELPERS = (THREAD_ID, TEAM_BARRIER)
LOOP_HELPERS = (BLOCK_SIZE, WARP_SIZE, WORKER_BARRIER, NEXT_REGION, END_REGION)
