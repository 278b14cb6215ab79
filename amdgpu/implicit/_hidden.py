"""The hidden arguments that llc lists for a kernel, once the pass has marked it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from amdgpu.implicit._bodies import LDS, constants_within, scanned, space_of
from amdgpu.implicit._edges import pointer_targets
from amdgpu.implicit._inputs import IMPLICITARG
from amdgpu.implicit._kernargs import HiddenArgument, lay_out
from amdgpu.implicit._needs import unneeded_inputs
from amdgpu.targets import is_hsa, kernels
from attributor.attributes import Program, body, use_list
from attributor.engine import FLAG, CappedSet, Input, Query, attribute
from attributor.ir import Call, Function, GlobalVariable, InlineAsm, Module, Value

_DYNAMIC_MARKER = re.compile(r"llvm\.amdgcn\.(.*)\.dynlds", re.DOTALL)


class _Listing(CappedSet[HiddenArgument]):
    def describe(self, value: frozenset[HiddenArgument] | None) -> str:
        return "any" if value is None else ", ".join(map(str, sorted(value))) or "none"

    def claim(self, value: frozenset[HiddenArgument] | None) -> str:
        return f"only {self.describe(value)}" if value else self.describe(value)


def _hsa_kernels(program: Program) -> list[Function]:
    return kernels(program.module) if is_hsa(program.module) else []


@attribute(_Listing(), positions=_hsa_kernels)
def hidden_arguments(q: Query, kernel: Function) -> frozenset[HiddenArgument] | None:
    """The arguments that the runtime adds to a kernel's own, with their offsets."""
    unneeded = q.get(unneeded_inputs, kernel)
    if unneeded & IMPLICITARG:
        return frozenset()
    listed = lay_out(
        kernel,
        unneeded,
        printf=has_printf_buffer(q, kernel.module),
        dynamic_lds=_has_dynamic_lds(q, kernel),
    )
    because = (unneeded_inputs, kernel, IMPLICITARG)
    return q.blame(frozenset(listed), "it needs the implicit arguments", because=because)


@Input
def has_printf_buffer(q: Query, module: Module) -> bool:
    """Whether the module has format strings, or calls of `printf` from which llc makes them."""
    if "llvm.printf.fmts" in module.named_metadata:
        return True
    printf = module.symbol("printf")
    if not isinstance(printf, Function) or not printf.is_declaration or module.flag("openmp"):
        return False
    return any(
        isinstance(call := use.user, Call)
        and call.is_callee(use)
        and not (call.has("nobuiltin") or printf.has("nobuiltin"))
        for use in use_list(q, printf)
    )


def _has_dynamic_lds(q: Query, kernel: Function) -> bool:
    module = kernel.module
    if any(space_of(argument) == LDS for argument in kernel.arguments):
        return True
    if kernel.name in _marked_as_dynamic(q, module):
        return True
    return bool(_dynamic_variables(q, module)) and not q.get(without_dynamic_lds, kernel)


@Input
def _dynamic_variables(q: Query, module: Module) -> frozenset[GlobalVariable]:
    return frozenset(
        variable
        for variable in module.variables
        if variable.address_space == LDS and module.data_layout.alloc_size(variable.value_type) == 0
    )


@Input
def _marked_as_dynamic(q: Query, module: Module) -> frozenset[str]:
    """The names of the kernels to which lowering gave a marker for dynamic LDS."""
    found = (_DYNAMIC_MARKER.fullmatch(variable.name) for variable in module.variables)
    return frozenset(each[1] for each in found if each)


@attribute(FLAG)
def without_dynamic_lds(q: Query, position: Function | Module) -> bool:
    """No dynamic LDS is named by what a function reaches, by llc's own coarse call graph."""
    if isinstance(position, Module):
        return all(q.require(without_dynamic_lds, each) for each in pointer_targets(q, position))
    dynamic, seen = _dynamic_variables(q, position.module), set[Value]()
    for block in body(q, position):
        for instruction in block.instructions:
            if not dynamic.isdisjoint(constants_within(instruction, seen)):
                q.give_up("it names dynamic LDS", at=instruction)
    return all(q.require(without_dynamic_lds, each) for each in _reached_by_llc(q, position))


def _reached_by_llc(q: Query, function: Function) -> Iterator[Function | Module]:
    summary = scanned(q, function)
    if any(isinstance(call.callee, InlineAsm) for call in summary.assembly):
        yield function.module
    for call in summary.calls:
        callee = call.callee
        if isinstance(callee, Function) and not callee.is_declaration:
            yield callee
        elif not (isinstance(callee, Function) and callee.has("nocallback")):
            yield function.module
