"""The pass that hides a module's definitions, so that analyses may trust all their bodies."""

from __future__ import annotations

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable

from attributor import ir
from attributor._output import failing_to
from attributor.attributes import is_found_by_name
from attributor.passes.interface import Context, Option, Pass

_LIST = Option(
    "internalize-public-api-list", list, (), "names or glob patterns of symbols to keep visible"
)
_FILE = Option("internalize-public-api-file", str, None, "a file of such patterns, one a line")


def _internalize(module: ir.Module, context: Context) -> None:
    is_listed = _matcher([*context.options[_LIST.name], *_lines_of(context.options[_FILE.name])])
    used = module.symbol("llvm.used")  # its members are needed outside the IR
    listed = used.initializer if isinstance(used, ir.GlobalVariable) else None
    needed = set(map(_without_casts, listed.operands if listed else ()))

    def stays_visible(symbol: ir.GlobalValue) -> bool:
        return not symbol.is_local and (
            symbol in needed or _is_bound_elsewhere(symbol) or is_listed(symbol.name)
        )

    # The linker keeps or drops a comdat as a whole, so its members share one fate.
    groups: dict[object, list[ir.GlobalValue]] = defaultdict(list)
    for symbol in module.symbols:
        groups[_comdat_of(symbol) or symbol].append(symbol)
    with module.transaction():
        for members in groups.values():
            if any(map(stays_visible, members)):
                continue
            for symbol in members:
                if not symbol.is_local:
                    symbol.linkage, symbol.dso_local = "internal", False
                if symbol.comdat is not None:  # or another object's copy might displace it
                    symbol.comdat = None


def _is_bound_elsewhere(symbol: ir.GlobalValue) -> bool:
    return (
        symbol.is_declaration
        or symbol.linkage in ("available_externally", "appending")
        or symbol.dll_storage == "dllexport"
        or is_found_by_name(symbol)
        or isinstance(symbol, ir.GlobalIFunc)
        or (isinstance(symbol, ir.GlobalVariable) and symbol.externally_initialized)
    )


def _without_casts(value: ir.Value) -> ir.Value:
    while isinstance(value, ir.ConstantExpr):
        value = value.operands[0]
    return value


def _comdat_of(symbol: ir.GlobalValue) -> ir.Comdat | None:
    target: ir.Value = symbol
    while isinstance(target, ir.GlobalAlias):
        target = _without_casts(target.aliasee)
    return target.comdat if isinstance(target, ir.GlobalValue) else None


def _lines_of(path: str | None) -> list[str]:
    if not path:
        return []
    with failing_to("read", path), open(path, encoding="utf-8-sig", errors="surrogateescape") as f:
        return [line.strip() for line in f if line.strip()]


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    """LLVM's globs are fnmatch's, with `[^x]` for `[!x]` and with backslash escapes."""
    names = {pattern for pattern in patterns if not re.search(r"[*?[\\]", pattern)}
    globs = [
        re.sub(r"\\(.)|\[\^", _as_fnmatch, pattern) for pattern in patterns if pattern not in names
    ]
    matches = re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)").match
    return lambda name: name in names or matches(name) is not None


def _as_fnmatch(found: re.Match[str]) -> str:
    if found[1] is None:
        return "[!"
    return f"[{found[1]}]" if found[1] in "*?[" else found[1]


INTERNALIZE = Pass(
    "internalize",
    _internalize,
    summary="give internal linkage to every definition that is not named as public",
    options=(_LIST, _FILE),
)
