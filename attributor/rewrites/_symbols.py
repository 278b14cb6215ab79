"""Removing local functions and variables that nothing uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from attributor.attributes import solve, unused
from attributor.ir import Function, GlobalValue, Instruction, Module, Value
from attributor.rewrites._plan import Plan, Remark


def remove_unused(module: Module, symbols: Iterable[GlobalValue]) -> list[GlobalValue]:
    """Erase those of some local symbols that only the erased ones use, and list them.

    This is the last sweep for what a virtual use kept alive and no rewrite came to use. A symbol
    with a hidden use stays.
    """
    local = [each for each in symbols if each.is_attached and each.is_local]
    free = solve(module, [], explain=False).ask(
        lambda q: [each for each in local if not q.program.hidden_uses(q, each)]
    )
    return _erase_unneeded(module, free)


def _erase_unneeded(module: Module, symbols: Iterable[GlobalValue]) -> list[GlobalValue]:
    doomed = dict.fromkeys(symbols)
    kept: list[GlobalValue] = []
    needs: dict[GlobalValue, list[GlobalValue]] = {}
    for symbol in doomed:
        for owner in _owners(symbol):
            (needs.setdefault(owner, []) if owner in doomed else kept).append(symbol)
    for symbol in kept:
        doomed.pop(symbol, None)
        kept += needs.pop(symbol, ())
    if doomed:
        module.erase(doomed)
    return list(doomed)


def _owners(symbol: GlobalValue) -> Iterator[GlobalValue]:
    pending: list[Value] = [symbol]
    seen = set(pending)
    for value in pending:
        for use in value.uses:
            user = use.user
            if isinstance(user, Instruction | GlobalValue):
                yield user.function if isinstance(user, Instruction) else user
            elif user not in seen:
                seen.add(user)
                pending.append(user)


def remove_unused_symbols(plan: Plan) -> None:
    symbols = plan.program.module.symbols
    dead = [each for each in symbols if each.is_local and plan.q.get(unused, each)]
    plan.edits.later(partial(_remove, plan, dead))


def _names_symbols(symbol: GlobalValue) -> bool:
    parts = list(symbol.operands)
    seen = set(parts)
    for part in parts:
        if isinstance(part, GlobalValue):
            return True
        parts += [each for each in part.operands if each not in seen]
        seen.update(part.operands)
    return False


def _remove(plan: Plan, dead: list[GlobalValue]) -> None:
    names = {symbol: symbol.reference for symbol in dead}
    # The symbols that these name have uses that were dead, but could be seen.
    naming = {each for each in dead if isinstance(each, Function) or _names_symbols(each)}
    for symbol in _erase_unneeded(plan.program.module, dead):
        plan.exposes_more |= symbol in naming
        location = symbol.location if isinstance(symbol, Function) else None
        message = f"removed {names[symbol]}, which nothing uses"
        plan.remarks.append(
            Remark("passed", "attributor", "Unused", symbol.name, message, location)
        )
