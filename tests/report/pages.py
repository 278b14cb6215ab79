"""Modules for the explorer's tests, and the data of a page."""

import base64
import gzip
import json
import re
from itertools import accumulate

from tests.documents import ROOT
from tests.openmp_opt.handwritten import REGION, kernel, module_text

LEDGER = ROOT / "examples" / "demo" / "ledger.ll"

SCRIPT = "</script><img src=x onerror=document.title='pwned'>"
# A screen clear, a right-to-left override, a line end, a stray byte, and what DOT would expand.
CONTROLS = r"\1B[2J\E2\80\AE\0A\FF\5CN\22&lt;$title"
CONTROLS_SHOWN = r'\1B[2J\E2\80\AE\0A\FF\N"&lt;$title'
HOSTILE = f"""
@"<b>{CONTROLS}" = internal addrspace(3) global [4 x i32] poison
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @"{SCRIPT}"(ptr %"<i>{CONTROLS}") "<!--"="{SCRIPT}" {{
  store i32 0, ptr addrspace(3) @"<b>{CONTROLS}" ; \u202e\x1b[2J </script><script>document.title='pwned'
  call void @"{CONTROLS}"()
  ret void
}}
declare void @"{CONTROLS}"()
"""

KERNELS = 'target triple = "amdgcn-amd-amdhsa"\n' + module_text(
    "@tile = internal addrspace(3) global [192 x i32] poison, align 16\n",
    "@counts = internal addrspace(3) global [64 x i32] poison, align 16\n",
    "@extra = external addrspace(3) global [0 x i32]\n",
    "define internal void @__kmpc_barrier_simple_generic(ptr %at, i32 %thread) {\n  ret void\n}\n",
    kernel(
        "store i32 0, ptr addrspace(3) @tile\nstore i32 0, ptr addrspace(3) @counts\n" + REGION,
        "tiled",
    ),
    kernel("store i32 0, ptr addrspace(3) @extra\ncall void @unknown()\n", "opaque"),
).replace("weak_odr ptx_kernel", "amdgpu_kernel")


def data_of(page):
    """The embedded document, with each table as a list of rows."""
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', page)[1]
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    for name, table in data["tables"].items():
        rows = zip(*map(accumulate, table.values()), strict=True)
        data[name] = [dict(zip(table, row, strict=True)) for row in rows]
    return data
