"""What a target triple implies: its data layout, and whether it is that of a GPU."""

from __future__ import annotations

import re

FIRST_TO_INFER = 18  # the first LLVM to give a module without a layout that of its target
_NEWEST = 22

# How the triples of GPUs begin. On the first two, a pointer of address space 0 can reach any other.
FLAT_GPUS = ("amdgcn", "nvptx")
GPUS = (*FLAT_GPUS, "spir")

_X86_POINTERS = "p270:32:32-p271:32:32-p272:64:64"
_GPU_VECTORS = (
    "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"  # by power of two
)

# The first pattern that matches the triple's start decides. "{m}" is the object format's name
# mangling, and "<A|B>" is A for the newest LLVM and B for older ones.
_LAYOUTS = {
    r"(x86_64|aarch64).*(x32|ilp32)": None,
    r"x86_64h?-|amd64-": f"e-m:{{m}}-{_X86_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    r"i[3-6]86-.*linux": f"e-m:e-p:32:32-{_X86_POINTERS}-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    r"(aarch64|arm64e?)-apple": f"e-m:o-<{_X86_POINTERS}-|>i64:64-i128:128-n32:64-S128-Fn32",
    r"(aarch64|arm64)-.*windows": (
        f"e-m:w-<{_X86_POINTERS}-|>p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"
    ),
    r"(aarch64|arm64)-": (
        f"e-m:{{m}}-<{_X86_POINTERS}-|>i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
    ),
    r"(arm|thumb)(v\w+)?(?<!eb)-.*eabi": "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    r"riscv32-": "e-m:e-p:32:32-i64:64-n32-S128",
    r"riscv64-": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    r"(powerpc|ppc)64le-.*linux": (
        "e-m:e-Fn32-i64:64-<i128:128-|>n32:64-S128-v256:256:256-v512:512:512"
    ),
    r"s390x-.*linux": "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    r"wasm.*emscripten": None,
    r"wasm32-": "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-<i128:128-|>n32:64-S128-ni:1:10:20",
    r"wasm64-": "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-<i128:128-|>n32:64-S128-ni:1:10:20",
    r"nvptx-": "e-p:32:32-<p6:32:32-p7:32:32-|>i64:64-i128:128-<i256:256-|>v16:16-v32:32-n16:32:64",
    r"nvptx64-": "e-<p6:32:32-|>i64:64-i128:128-<i256:256-|>v16:16-v32:32-n16:32:64",
    r"amdgcn-": (
        "e-<m:e-|>p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
        f"-p8:128:128<:128:48|>-p9:192:256:256:32-i64:64-{_GPU_VECTORS}-v2048:2048-n32:64-S32-A5"
        "-G1-ni:7:8:9"
    ),
    r"r600-": f"e-<m:e-|>p:32:32-i64:64-{_GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1",
    r"spirv64-(?!amd|intel)": f"e-i64:64-{_GPU_VECTORS}-n8:16:32:64-G1",
}


def implied_layout(triple: str, llvm_version: int) -> str | None:
    """None for a target that is not in the table."""
    layout = next((text for key, text in _LAYOUTS.items() if re.match(key, triple + "-")), None)
    if layout is None:
        return None
    layout = re.sub(r"<(.*?)\|(.*?)>", r"\1" if llvm_version >= _NEWEST else r"\2", layout)
    return layout.format(m=_mangling(triple))


def _mangling(triple: str) -> str:
    if re.search(r"darwin|macos|ios|macho", triple):
        return "o"
    return "w" if re.search(r"windows|win32|mingw|uefi", triple) and "elf" not in triple else "e"
