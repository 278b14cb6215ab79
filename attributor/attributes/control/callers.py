"""`callers`: the live calls of a function, through its aliases and as a callback too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from attributor import ir
from attributor.attributes.control import call_targets, uses
from attributor.attributes.framework.call_edge import CallEdge
from attributor.attributes.framework.declare import functions
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.trust import is_changeable
from attributor.engine import Input, Ordered, Query, attribute
from attributor.portable import Mention


@attribute(Choices[CallEdge](), positions=functions)
def callers(q: Query, function: ir.Function) -> frozenset[CallEdge] | None:
    """The live calls of a function, callbacks included."""
    if function.has("naked"):
        q.give_up("its code is not all in its body", at=function)
    if function.has("speculatable"):
        q.give_up("later passes may call it where the program does not", at=function)
    edges: list[CallEdge] = []
    names: list[ir.GlobalValue] = [function]
    for name in names:
        live = uses.live_mentions(q, name)
        calling = _calling_mentions(q, (name, function))
        for mention in live:
            if isinstance(mention.at, ir.GlobalAlias) and mention.at.aliasee is name:
                names.append(mention.at)
            elif mention in calling:
                edges += calling[mention]
            else:
                q.give_up("its address is taken")
    return Ordered(edges)


@Input
def _calling_mentions(
    q: Query, key: tuple[ir.GlobalValue, ir.Function]
) -> Mapping[Mention, Sequence[CallEdge]]:
    """The mentions of a function's name that do nothing but call it, or take a block's address."""
    name, function = key
    found = {}
    for mention, listed in uses.mentions(q, name).items():
        edges = [_edges_at(q, u, function) for u in listed if type(u.value) is not ir.BlockAddress]
        if all(edges):
            found[mention] = list(chain.from_iterable(edges))
    return found


def _edges_at(q: Query, use: ir.Use, function: ir.Function) -> Sequence[CallEdge]:
    call = use.user
    if not isinstance(call, ir.Call) or call_targets.resolved(q, use.value) is not function:
        return ()
    if call.is_callee(use):
        return [CallEdge(call, function)]
    broker = call.callee
    if not isinstance(broker, ir.Function) or broker.function_type is not call.function_type:
        return ()
    return [
        call_targets.callback_edge(call, broker, callback, function)
        for callback in call_targets.callbacks_of(q, broker)
        if callback.callee == use.index
    ]


def call_sites(q: Query, function: ir.Function) -> Iterator[CallEdge]:
    """Every live call of a function. Gives up if there may be others, virtual ones included."""
    for edge in q.require(callers, function) or ():
        q.at = edge.call
        yield edge


def known_callers(q: Query, function: ir.Function) -> frozenset[CallEdge] | None:
    """The calls that a function's arguments come from, or None if not all are known.

    Nothing is claimed of a function that is never mentioned, though anything would be true.
    """
    return q.get(callers, function) if _may_inherit(q, function) else None


@Input
def _may_inherit(q: Query, function: ir.Function) -> bool:
    return is_changeable(q, function) and not (function.is_local and not use_list(q, function))
