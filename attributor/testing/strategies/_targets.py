"""The targets of generated modules, with the layouts that LLVM gives them."""

from __future__ import annotations

from attributor import ir

# All have 64-bit pointers, as the generator's contracts assume. The analyses need not know them.
LAYOUTS = {
    "bpfeb": "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "loongarch64-unknown-linux-gnu": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "mips64-unknown-linux-gnuabi64": "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    "s390x-unknown-linux-gnu": "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "sparcv9-unknown-linux-gnu": "E-m:e-i64:64-i128:128-n32:64-S128",
}


def real_layout(module: ir.Module) -> ir.DataLayout | None:
    """That of the module's target if it is one of these, and the module has no other."""
    if module.triple in LAYOUTS and not str(module.data_layout):
        return ir.DataLayout(LAYOUTS[module.triple])
    return None
