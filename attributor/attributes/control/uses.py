"""The live uses of a symbol: what `unused` asks of LLVM IR, and `all_uses`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attributor import ir, portable
from attributor.attributes.control import liveness
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import is_kernel
from attributor.attributes.framework.trust import is_changeable
from attributor.engine import Input, Query
from attributor.graphs import closure
from attributor.portable import Mention


@Input
def mentions(q: Query, value: ir.Value) -> Mapping[Mention, list[ir.Use]]:
    """The uses by instructions and globals, dead ones included, looking through constants."""

    def constants_around(part: ir.Value) -> list[ir.Value]:
        users = (use.user for use in use_list(q, part))
        return [user for user in users if not isinstance(user, (ir.Instruction, ir.GlobalValue))]

    found: dict[Mention, list[ir.Use]] = {}
    for part in closure([value], constants_around):
        for use in use_list(q, part):
            user = use.user
            if isinstance(user, ir.Instruction):
                is_call = part is value and isinstance(user, ir.Call) and user.is_callee(use)
                found.setdefault(Mention(user, user.function, is_call), []).append(use)
            elif isinstance(user, ir.GlobalValue):
                found.setdefault(Mention(user, user), []).append(use)
    return found


def _reached(q: Query, value: ir.Value) -> Iterator[Mention]:
    """The mentions that are not in dead code. Gives up if there may be others, outside."""
    if isinstance(value, ir.GlobalValue) and not value.is_local:
        q.give_up("it is visible outside the module", at=value)
    if isinstance(value, ir.Function) and is_kernel(value):
        q.give_up("the host may launch it", at=value)
    return (
        each
        for each in mentions(q, value)
        if not isinstance(each.at, ir.Instruction) or liveness.is_live(q, each.at)
    )


def reached_mentions(q: Query, symbol: ir.GlobalValue) -> Iterator[Mention]:
    """The mentions that keep a symbol. Gives up if it must stay in any case."""
    found = _reached(q, symbol)
    if isinstance(symbol, ir.Function) and not is_changeable(q, symbol):
        q.give_up("it must be left as it is", at=symbol)
    return found


def live_mentions(q: Query, value: ir.Value) -> Iterator[Mention]:
    """Gives up if there may be others: outside the module, or virtual."""
    return portable.live_mentions(q, value, _reached(q, value))


def all_uses(q: Query, value: ir.Value) -> Iterator[ir.Use]:
    """Every live use of a value; one inside a constant counts as a use of that constant.

    Gives up if there may be others: outside the module, or virtual.
    """
    return (use for each in live_mentions(q, value) for use in mentions(q, value)[each])
