"""The variables that a kernel needs, where a plain walk of its calls can tell.

This judges `lds`, so it shares no code with it.
"""

from __future__ import annotations

from attributor import ir

_LDS = 3
_ONE_SOURCE = ("internal", "private", "external", "linkonce_odr", "weak_odr")


def named_through_direct_calls(kernel: ir.Function) -> set[str] | None:
    """The LDS variables that a kernel and its callees name, or None if a call may go elsewhere."""
    seen: set[ir.Value] = {kernel}
    pending: list[ir.Value] = [kernel]
    for value in pending:
        parts: list[ir.Value] = []
        if isinstance(value, ir.Function):
            parts += value.instructions()
        elif not isinstance(value, ir.GlobalVariable):
            parts += (each for each in value.operands if not isinstance(each, ir.Function))
        if isinstance(value, ir.Call):
            if not _is_direct(value.callee):
                return None
            parts.append(value.callee)
        pending += (each for each in dict.fromkeys(parts) if each not in seen)
        seen.update(parts)
    return {v.name for v in seen if isinstance(v, ir.GlobalVariable) and v.address_space == _LDS}


def _is_direct(callee: ir.Value) -> bool:
    if isinstance(callee, ir.InlineAsm):
        return callee.text.startswith("s_nop")
    if not isinstance(callee, ir.Function):
        return False
    if callee.is_declaration:
        return callee.name.startswith("llvm.amdgcn.")
    return callee.linkage in _ONE_SOURCE
