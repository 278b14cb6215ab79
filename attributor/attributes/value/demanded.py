"""`demanded`: what is true of a value because a use that is sure to run would else be undefined.

This is the analysis of anticipated expressions, for the uses of one value. From a starting point,
each path collects the demands of the uses on it until execution may stop: at a call that may not
come back, or at the function's end. What all the paths have collected is true at the start, since
otherwise every way on is undefined.

The facts are inductive. "The callee demands it" and "every caller provides it" would otherwise
prove each other.

Demands rest on liveness, so liveness, constants and the contents of memory must not read them, nor
any other inductive fact. Those three form one cycle over most of a program, which would otherwise
be solved again in every phase. The rewrites use the demands, and leave the rest to the next round.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import chain, islice
from typing import NamedTuple, TypeGuard

from attributor import ir
from attributor.attributes.control import willreturn
from attributor.attributes.control.shape import block_order, dominators, index_in_block, precedes
from attributor.attributes.framework.semantics import may_trap
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.framework.trust import doubt
from attributor.attributes.value import demanding_uses, demands
from attributor.attributes.value.demands import Demand, Demands
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import Input, Product, Query, attribute

_MAX_BLOCKS = 48
_MAX_BLOCKS_OF_ARGUMENT = 2048  # a function has few of these
_MAX_CALLS = 64

Local = ir.Argument | ir.Instruction
_DEMANDS = Demands()


class Around(NamedTuple):
    """What the uses on every path to a place have demanded, and those on every path from it."""

    before: Demand
    ahead: Demand


@attribute(_DEMANDS, inductive=True)
def demanded(q: Query, value: Local) -> Demand:
    """What is demanded of a value on every path from its definition, before execution can stop."""
    if isinstance(value, ir.Argument):
        return _Search(q, value).run(value.function.entry, None, _MAX_BLOCKS_OF_ARGUMENT)
    if value.is_terminator:
        return demands.NOTHING
    return _Search(q, value).run(value.block, value.next, _MAX_BLOCKS)


@attribute(Product(_DEMANDS, _DEMANDS), inductive=True)
def demanded_around(q: Query, position: tuple[Local, ir.Instruction]) -> tuple[Demand, Demand]:
    """The demands of a value `Around` a place."""
    value, place = position
    before = demands.NOTHING
    for listed in demanding_uses.of_value(q, value).by_block.values():
        for use in listed:
            if precedes(q, use.user, place):
                before |= demanding_uses.demand_by(q, value, use)
    return before, _Search(q, value).run(place.block, place, _MAX_BLOCKS)


def _may_be_demanded(value: object, wanted: Demand, q: Query) -> TypeGuard[Local]:
    """Whether a value has a use that could demand some of `wanted`. A slot needs none."""
    if not isinstance(value, (ir.Argument, ir.Instruction)) or isinstance(value, ir.Alloca):
        return False
    return bool(demanding_uses.of_value(q, value).possible & wanted) and not is_simplified(q, value)


def at_definition(q: Query, value: object, wanted: Demand) -> Demand:
    """The `wanted` part of `demanded`. The arguments of a body that is not trusted have none."""
    if isinstance(value, ir.Argument) and doubt(q, value.function):
        return demands.NOTHING
    return q.get(demanded, value) & wanted if _may_be_demanded(value, wanted, q) else 0


def around(q: Query, value: object, place: ir.Instruction | None, wanted: Demand) -> Around:
    """The `wanted` part of `demanded_around`."""
    if place is None or not _may_be_demanded(value, wanted, q):
        return Around(demands.NOTHING, demands.NOTHING)
    before, ahead = q.get(demanded_around, (value, place))
    return Around(before & wanted, ahead & wanted)


def at(q: Query, value: object, place: ir.Instruction | None, wanted: Demand) -> Demand:
    """The `wanted` part of all that is demanded on either side of a place."""
    found = around(q, value, place, wanted)
    return found.before | found.ahead


@Input
def _obstacles(q: Query, block: ir.Block) -> Sequence[ir.Instruction]:
    """The instructions of a block after which execution may not go on."""
    return [
        each
        for each in ssa_form(q, block.function).blocks[block]
        if isinstance(each, ir.Call) or may_trap(each) or each.unwinds_to_caller
    ]


class _Search:
    """One pass over the blocks that follow a point, in reverse postorder.

    A block starts with what all paths to it have collected. Wherever a path may end, or the search
    does, `result` is cut down to what that path has.
    """

    def __init__(self, q: Query, value: Local) -> None:
        self.q = q
        self.value = value
        self.uses = demanding_uses.of_value(q, value)
        self.order = block_order(q, value.function)
        self.last = max(
            map(self.order.__getitem__, chain(self.uses.by_block, self.uses.nonnull_edges)),
            default=-1,
        )
        self.result = demands.EVERYTHING
        self.seen = demands.NOTHING  # all that any path has collected
        self.calls_left = _MAX_CALLS

    def run(self, first: ir.Block, start: ir.Instruction | None, max_blocks: int) -> Demand:
        """What is demanded from `start` on, or without that from the top of the block."""
        if first not in self.order:
            return demands.NOTHING
        waiting = [(self.order[first], first)]
        collected = {first: demands.NOTHING}
        while waiting and self.result:
            number, block = heappop(waiting)
            at_end = self.through(block, start if block is first else None, collected[block])
            for target in block.successors if at_end is not None else ():
                on_edge = self.along(block, target, at_end or demands.NOTHING)
                if self.order[target] <= number:
                    if target is first or target not in collected or not self.ends(block, target):
                        self.result &= on_edge
                elif target in collected:
                    collected[target] &= on_edge
                elif len(collected) < max_blocks:
                    collected[target] = on_edge
                    heappush(waiting, (self.order[target], target))
                else:
                    self.result &= on_edge
        # A path that runs into `unreachable` limits nothing, but claims nothing of its own either.
        return self.result & self.seen

    def through(
        self, block: ir.Block, start: ir.Instruction | None, demand: Demand
    ) -> Demand | None:
        """What a path has at the end of a block, or None if there is no need to follow it on."""
        q, index = self.q, index_in_block(self.q, block)
        begin = 0 if start is None else index[start]
        uses = deque(use for use in self.uses.by_block.get(block, ()) if index[use.user] >= begin)
        obstacles = _obstacles(q, block)
        passed = bisect_left(obstacles, begin, key=index.__getitem__)
        for obstacle in islice(obstacles, passed, None):
            while uses and index[uses[0].user] <= index[obstacle]:
                demand = self.add(demand, uses.popleft())
            if not uses and self.has_all(block, demand):
                return None
            self.calls_left -= 1
            q.at = obstacle
            if self.calls_left < 0 or not willreturn.passes_control_on(q, obstacle):
                self.result &= demand
                if not self.result:
                    return None
        for use in uses:
            demand = self.add(demand, use)
        if not block.successors and not isinstance(block.terminator, ir.Unreachable):
            self.result &= demand
        return None if self.has_all(block, demand) else demand

    def add(self, demand: Demand, use: demanding_uses.DemandingUse) -> Demand:
        demand |= demanding_uses.demand_by(self.q, self.value, use)
        self.seen |= demand
        return demand

    def along(self, block: ir.Block, target: ir.Block, demand: Demand) -> Demand:
        """A path that goes on only where the value is not null has shown that as well."""
        if self.uses.nonnull_edges.get(block) is target:
            self.seen |= demands.NONNULL
            return demand | demands.NONNULL
        return demand

    def has_all(self, block: ir.Block, demand: Demand) -> bool:
        """Whether no use lies further on, and a path has collected all that any path has."""
        is_past_all = self.order[block] >= self.last and block not in self.uses.nonnull_edges
        return is_past_all and not self.seen & ~demand

    def ends(self, latch: ir.Block, header: ir.Block) -> bool:
        """Whether a loop is sure to be left, so that another turn only adds demands."""
        if isinstance(self.value, ir.Phi) and self.value.block is header:
            return False
        is_loop = dominators(self.q, header.function).dominates(header, latch)
        return is_loop and self.q.get(willreturn.willreturn, header.function)
