"""Removing local functions and variables that nothing uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from attributor import ir
from attributor.attributes import solve, unused
from attributor.graphs import closure
from attributor.rewrites.plan import Plan, Remark


def remove_unused(module: ir.Module, symbols: Iterable[ir.GlobalValue]) -> list[ir.GlobalValue]:
    """Erase those of some local symbols that only the erased ones use, and list them.

    This is the last sweep for what a virtual use kept alive and no rewrite came to use. A symbol
    with a hidden use stays.
    """
    local = [each for each in symbols if each.is_attached and each.is_local]
    free = solve(module, [], explain=False).ask(
        lambda q: [each for each in local if not q.program.hidden_uses(q, each)]
    )
    return _erase_unneeded(module, free)


def remove_unused_symbols(plan: Plan) -> None:
    symbols = plan.program.module.symbols
    dead = [each for each in symbols if each.is_local and plan.q.get(unused, each)]
    plan.edits.later(partial(_remove, plan, dead))


def _remove(plan: Plan, dead: list[ir.GlobalValue]) -> None:
    names = {symbol: symbol.reference for symbol in dead}
    for symbol in _erase_unneeded(plan.program.module, dead):
        location = symbol.location if isinstance(symbol, ir.Function) else None
        message = f"removed {names[symbol]}, which nothing uses"
        plan.remarks.append(
            Remark("passed", "attributor", "Unused", symbol.name, message, location)
        )


def _erase_unneeded(module: ir.Module, symbols: Iterable[ir.GlobalValue]) -> list[ir.GlobalValue]:
    """Erase those of some symbols that only the erased ones use, and list them."""
    doomed = dict.fromkeys(symbols)
    needs: dict[ir.GlobalValue | None, list[ir.GlobalValue]] = {}  # None: all that stays
    for symbol in doomed:
        for owner in _owners(symbol):
            needs.setdefault(owner if owner in doomed else None, []).append(symbol)
    kept = set(closure(needs.get(None, ()), lambda owner: needs.get(owner, ())))
    erased = [symbol for symbol in doomed if symbol not in kept]
    module.erase(erased)
    return erased


def _owners(symbol: ir.GlobalValue) -> Iterator[ir.GlobalValue]:
    """The symbols in whose bodies or initializers a symbol is used."""

    def users(value: ir.Value) -> list[ir.Value]:
        is_part = value is symbol or not isinstance(value, ir.Instruction | ir.GlobalValue)
        return [use.user for use in value.uses] if is_part else []

    found: list[ir.Value] = closure([symbol], users)
    owners = (each.function if isinstance(each, ir.Instruction) else each for each in found)
    return (each for each in owners if isinstance(each, ir.GlobalValue))
