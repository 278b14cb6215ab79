"""Users of a symbol that no use list shows: the linker, metadata, assembly and later passes.

Every solve of a module has them as virtual uses.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from attributor import ir
from attributor.attributes.framework.inputs import body
from attributor.attributes.framework.reserved_names import is_reserved
from attributor.attributes.framework.semantics import is_for_gpu
from attributor.attributes.framework.trust import HOOKS
from attributor.engine import Input, Query, VirtualUse
from attributor.graphs import closure

# These need the symbol to exist, but nothing reads or writes it through them.
_LINKING_METADATA = ("associated", "implicit.ref", "callees")
_NAMING_ATTRIBUTES = (
    *HOOKS,
    '"alloc-variant-zeroed"',
    '"probe-stack"',
    '"trap-func-name"',
    '"modular-format"',
)
# What an object format puts before a name, or before a private one.
_ASSEMBLY_PREFIXES = ("", "_", ".L", "L", "L_", "L..")
_NAMING_FLAGS = ("stack-protector-guard-symbol", "probe-stack")
# Assembly, an inline tuple, one of those attributes, or an escape that may spell one.
# Each pattern starts with one fixed character, which makes four searches quicker than one.
_MAY_NAME = (r"asm\b", r"![^\w.]", r"\\", "|".join(_NAMING_ATTRIBUTES))
_ASSEMBLY_WORD = re.compile(r"[A-Za-z_.][\w.$]*")


def is_found_by_name(symbol: ir.GlobalValue) -> bool:
    """Whether a later pass or the code generator may look for the symbol by its name."""
    return _is_found_among(symbol, _names_in_flags(symbol.module))


def _is_found_among(symbol: ir.GlobalValue, flagged: frozenset[str]) -> bool:
    return symbol.name in flagged or is_reserved(symbol.name, on_gpu=is_for_gpu(symbol.module))


def _names_in_flags(module: ir.Module) -> frozenset[str]:
    flags = map(module.flag, _NAMING_FLAGS)
    return frozenset(each.value for each in flags if type(each) is ir.MDString)


@Input
def _flagged_names(q: Query, module: ir.Module) -> frozenset[str]:
    return _names_in_flags(module)


@Input
def of_symbol(q: Query, symbol: ir.GlobalValue) -> Sequence[VirtualUse]:
    uses = list(_uses_outside_operands(q, symbol.module).get(symbol, ()))
    if _is_found_among(symbol, _flagged_names(q, symbol.module)):
        uses.append(_use(symbol, "a later pass may look for it by its name"))
    if isinstance(symbol, ir.GlobalVariable) and symbol.section is not None:
        uses.append(_use(symbol, "other code may find it through its section"))
    if symbol.comdat is not None or "associated" in symbol.metadata:
        reason = "the linker keeps or drops it together with other symbols"
        uses.append(_use(symbol, reason, accesses=False))
    return uses


def _always(q: Query) -> bool:
    return True


def _use(symbol: ir.GlobalValue, reason: str, *, accesses: bool = True) -> VirtualUse:
    return VirtualUse(symbol, _always, reason, accesses=accesses)


@Input
def _uses_outside_operands(q: Query, module: ir.Module) -> Mapping[Hashable, Sequence[VirtualUse]]:
    uses = list(_in_assembly(module, module.inline_asm))
    groups = dict.fromkeys(module.attribute_groups)
    for name, nodes in module.named_metadata.items():
        uses += _in_metadata(name, nodes)
    for symbol in module.symbols:
        for kind, node in symbol.all_metadata:
            uses += _in_metadata(kind, [node])
        if symbol.comdat and (key := module.symbol(symbol.comdat.name)):
            uses.append(_use(key, "a comdat is named after it", accesses=False))
        if isinstance(symbol, ir.Function):
            groups[symbol.attributes] = None
    for group in groups:
        uses += _in_attributes(module, group)
    for function in module.functions:
        uses += _in_body(q, function)
    by_symbol: dict[Hashable, list[VirtualUse]] = {}
    for use in dict.fromkeys(uses):
        by_symbol.setdefault(use.value, []).append(use)
    return by_symbol


@Input
def _in_body(q: Query, function: ir.Function) -> Sequence[VirtualUse]:
    if not (function.module.has_symbols_in_metadata or any(map(function.may_contain, _MAY_NAME))):
        return ()
    uses: list[VirtualUse] = []
    attachments: dict[tuple[str, ir.MDNode], None] = {}
    groups: dict[ir.AttributeSet, None] = {}
    for block in body(q, function):
        for instruction in block.instructions:
            for attachment in instruction.metadata.items():
                attachments[attachment] = None
            if isinstance(instruction, ir.Call):
                groups[instruction.attributes] = None
                attachments |= dict.fromkeys(_passed_metadata(instruction))
                if isinstance(instruction.callee, ir.InlineAsm):
                    uses += _in_assembly(function.module, instruction.callee.text)
    uses += [use for group in groups for use in _in_attributes(function.module, group)]
    naming = (each for each in attachments if each[0] != "dbg" and each[1].may_name_symbols)
    return uses + [use for each in naming for use in _attached(q, each)]


def _passed_metadata(call: ir.Call) -> list[tuple[str, ir.MDNode]]:
    """The nodes that an intrinsic takes as operands, each with the name of that."""
    name = call.callee.name
    passed = call.arguments if name.startswith("llvm.") else ()
    nodes = (each.metadata for each in passed if isinstance(each, ir.MetadataValue))
    return [(name, each) for each in nodes if isinstance(each, ir.MDNode)]


@Input
def _attached(q: Query, attachment: tuple[str, ir.MDNode]) -> Sequence[VirtualUse]:
    return list(_in_metadata(attachment[0], [attachment[1]]))


def _in_metadata(kind: str, nodes: Iterable[ir.MDNode]) -> Iterator[VirtualUse]:
    """Debug info does not count: it may lose a symbol, and must not change the code."""
    if kind == "dbg" or kind.startswith("llvm.dbg."):
        return
    for item in closure((each for each in nodes if each.may_name_symbols), _members):
        if isinstance(item, ir.GlobalValue):
            yield _use(item, f"!{kind} names it", accesses=kind not in _LINKING_METADATA)


def _members(item: Any) -> Sequence[Any]:
    is_tuple = isinstance(item, ir.MDNode) and item.kind is None
    is_composite = isinstance(item, ir.Constant) and not isinstance(item, ir.GlobalValue)
    return item.operands if is_tuple or is_composite else ()


def _in_attributes(module: ir.Module, attributes: ir.AttributeSet) -> Iterator[VirtualUse]:
    for name in _NAMING_ATTRIBUTES if attributes else ():
        if isinstance(named := attributes.get(name), str):
            for symbol in filter(None, map(module.symbol, named.split(","))):
                yield _use(symbol, f"{name} names it")


def _in_assembly(module: ir.Module, text: str) -> Iterator[VirtualUse]:
    return (_use(symbol, "assembly names it") for symbol in named_in_assembly(module, text))


def named_in_assembly(module: ir.Module, text: str) -> Iterator[ir.GlobalValue]:
    for word in _ASSEMBLY_WORD.findall(text):
        names = ("\x01" + word, *map(word.removeprefix, _ASSEMBLY_PREFIXES))
        yield from filter(None, map(module.symbol, names))
