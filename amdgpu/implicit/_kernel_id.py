"""Where a later lowering of LDS needs the kernel's number, and would not withdraw the mark.

LLVM's lowering withdraws `amdgpu-no-lds-kernel-id` along the direct calls of a kernel, and from the
functions that a pointer may point to. It overlooks the local functions that only those call.
"""

from __future__ import annotations

from collections.abc import Iterable

from amdgpu.implicit._bodies import scanned
from amdgpu.implicit._edges import edges_in, pointer_targets
from amdgpu.targets import kernels
from attributor.engine import FLAG, Input, Query, attribute
from attributor.ir import Function, Module


@Input
def overlooked_by_lowering(q: Query, module: Module) -> frozenset[Function]:
    """The functions that a kernel may reach, and that LLVM's lowering would leave marked."""
    pointed_to = pointer_targets(q, module)
    below = {each for each in _called_from(q, pointed_to) if each.is_local}.difference(pointed_to)
    return frozenset(below and below - _called_from(q, kernels(module)))


def _called_from(q: Query, roots: Iterable[Function]) -> set[Function]:
    found: set[Function] = set()
    pending = list(roots)
    for function in pending:
        for call in scanned(q, function).calls:
            if isinstance(callee := call.callee, Function) and callee not in found:
                found.add(callee)
                pending.append(callee)
    return found


@attribute(FLAG)
def without_unplaced_lds(q: Query, function: Function) -> bool:
    """Neither the function nor a known callee names an LDS variable that has no address yet."""
    if unplaced := scanned(q, function).unplaced:
        q.give_up("it names LDS that has no address yet", at=unplaced[0])
    for call, edges in edges_in(q, function):
        q.at = call
        for edge in edges or ():
            q.require(without_unplaced_lds, edge.callee)
    return True
