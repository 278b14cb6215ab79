"""Whether a rewrite may make a copy of a function."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.framework.inputs import all_instructions, body
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import has_hidden_code
from attributor.engine import Input, Query
from attributor.graphs import closure

# Later passes make symbols for the function that has one of these.
_TIED_INTRINSICS = ("localescape", "instrprof.")
_TIED_ATTRIBUTES = ('"wasm-export-name"', '"cmse_nonsecure_entry"')


@Input
def can_be_copied(q: Query, function: ir.Function) -> bool:
    """Whether a copy of a function can stand in for it: nothing is tied to this very body."""
    if not q.program.may_change(function) or has_hidden_code(function):
        return False
    # Prefix data is often a distance from the function's own address.
    if function.prefix is not None or any(map(function.has, _TIED_ATTRIBUTES)):
        return False
    if any(block.is_address_taken for block in body(q, function)):
        return False
    code = list(all_instructions(q, function))
    if function.comdat and _names_a_local_in_a_comdat(code):
        return False
    return not any(_is_unique(q, each) for each in code if isinstance(each, ir.Call))


def _is_unique(q: Query, call: ir.Call) -> bool:
    is_marked = isinstance(call.callee, ir.Function) and "noduplicate" in stated(q, call.callee)
    return is_marked or call.has("noduplicate") or intrinsic(call).startswith(_TIED_INTRINSICS)


def _names_a_local_in_a_comdat(code: Sequence[ir.Value]) -> bool:
    """The linker may drop such a symbol, so nothing outside the comdat may refer to it."""

    def parts(value: ir.Value) -> Sequence[ir.Value]:
        is_whole = isinstance(value, ir.GlobalValue) and not isinstance(value, ir.GlobalAlias)
        return () if is_whole else [v for v in value.operands if isinstance(v, ir.Constant)]

    named = (each for each in closure(code, parts) if isinstance(each, ir.GlobalValue))
    return any(each.is_local and each.comdat for each in named)
