"""The runtime's stack of launch configurations: what a function does to it, and who pops what.

One forward walk of a function answers both. It tracks the top of the stack, each entry as the set
of calls that may have pushed it. Where paths of different heights meet, the tops are lined up and
what one has in excess is *buried*: it may or may not be there, so its pop cannot be named.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, reduce
from typing import Any, NamedTuple

from sortedcontainers import SortedSet

from amdgpu.bodies import calls_in
from amdgpu.hip.call_targets import shown_targets, targets
from amdgpu.hip.launch.push_result import successors_taken
from amdgpu.hip.runtime import OLD_API, POP, PUSH, callee_name, calls_of, is_named_as_stub
from attributor import ir
from attributor.attributes import Program, all_instructions, body, dominators, intrinsic
from attributor.engine import Attribute, CappedSet, Input, Map, Query, attribute
from attributor.errors import AttributorError

_MAX_ENTRIES = 16
_BEGIN_CATCH = "__cxa_begin_catch"
_BUILTIN_SETJMP = "eh.sjlj.setjmp"


class Effect(NamedTuple):
    """A call pops at most `takes` entries that were there before it, and on return the stack has
    grown by `growth`. That is None if it does not return."""

    takes: int
    growth: int | None


_BALANCED, _PUSHES, _POPS = Effect(0, 0), Effect(0, 1), Effect(1, -1)


class _Effects:
    best: Effect | None = Effect(0, None)
    worst = None

    def meet(self, a: Effect | None, b: Effect | None) -> Effect | None:
        if a is None or b is None:
            return None
        growths = {a.growth, b.growth} - {None}
        takes = max(a.takes, b.takes)
        if len(growths) > 1 or max(takes, a.growth or 0, b.growth or 0) > _MAX_ENTRIES:
            return None
        return Effect(takes, growths.pop() if growths else None)

    def join(self, a: Effect | None, b: Effect | None) -> Effect | None:
        if a is None or b is None:
            return a or b
        return Effect(min(a.takes, b.takes), a.growth if a.growth == b.growth else None)

    def describe(self, effect: Effect | None) -> str:
        if effect is None:
            return "anything"
        takes, growth = effect
        if growth is None:
            return f"pops {takes}, never returns" if takes else "never returns"
        parts = [f"pops {takes}"] * bool(takes) + [f"pushes {takes + growth}"] * (takes > -growth)
        return ", ".join(parts) or "balanced"

    def part(self, name: str) -> Effect:
        if name != "balanced":
            raise AttributorError(f"no part is named '{name}'; there is: balanced")
        return _BALANCED


_EFFECTS = _Effects()


class _Exception(Enum):
    """The state of the last exception that was thrown while an entry was on the stack."""

    NONE = auto()
    IN_FLIGHT = auto()
    CAUGHT = auto()


class _Entry(NamedTuple):
    push: ir.Call
    exception: _Exception = _Exception.NONE


class _Stack(NamedTuple):
    """A buried entry is `abandoned` once an exception has passed it.

    `taken` counts the caller's entries that are gone; it is None if the height is not known.
    """

    top: tuple[frozenset[_Entry], ...] = ()
    buried: frozenset[ir.Call] = frozenset()
    abandoned: frozenset[ir.Call] = frozenset()
    taken: int | None = 0

    def merged(self, other: _Stack) -> _Stack:
        short, tall = sorted((self, other), key=lambda stack: len(stack.top))
        tall = tall.bury(len(tall.top) - len(short.top))
        return _Stack(
            tuple(a | b for a, b in zip(short.top, tall.top, strict=True)),
            short.buried | tall.buried,
            short.abandoned | tall.abandoned,
            short.taken if short.taken == tall.taken else None,
        )

    def bury(self, count: int) -> _Stack:
        if not count:
            return self
        entries = [entry for level in self.top[:count] for entry in level]
        return _Stack(
            self.top[count:],
            self.buried.union(e.push for e in entries if e.exception is _Exception.NONE),
            self.abandoned.union(e.push for e in entries if e.exception is not _Exception.NONE),
            None,
        )

    def unwound(self) -> _Stack:
        top = tuple(
            frozenset(_Entry(push, _Exception.IN_FLIGHT) for push, _ in level) for level in self.top
        )
        abandoned = self.abandoned | self.buried if self.buried else self.abandoned
        return _Stack(top, frozenset(), abandoned, self.taken)

    def caught(self) -> _Stack:
        def after(entry: _Entry) -> _Entry:
            is_over = entry.exception is _Exception.IN_FLIGHT
            return _Entry(entry.push, _Exception.CAUGHT) if is_over else entry

        return self._replace(top=tuple(frozenset(map(after, level)) for level in self.top))

    def is_in_cleanup(self) -> bool:
        """Whether an exception is leaving the top entry's launch, which then cannot happen."""
        return bool(self.top) and all(e.exception is _Exception.IN_FLIGHT for e in self.top[-1])

    def on_top(self) -> list[ir.Call]:
        return [push for level in self.top for push, _ in level]


class Fate(NamedTuple):
    """Something that can happen to a pushed entry. `kind` is a key of `_PROBLEMS`, or:

    pushed   `at` pushes it
    popped   `at` pops it
    covered  `at` pushes another on top of it
    """

    kind: str
    at: ir.Instruction


# Causes come before the problems that follow from them.
_PROBLEMS = {
    "setjmp": "the function calls setjmp or the like",
    "pointer call": "it reaches a call through a pointer whose targets are not known to be stubs",
    "unknown call": "a call on the way has an unknown effect on the configuration stack",
    "uneven": "the stack has different heights on the paths to a pop",
    "returned": "the function can return before the configuration is popped",
}


@Input
def _calls_by_block(q: Query, function: ir.Function) -> Mapping[ir.Block, Sequence[ir.Call]]:
    """The calls that can matter to the stack: neither assembly nor an intrinsic does."""
    found: dict[ir.Block, list[ir.Call]] = {block: [] for block in body(q, function)}
    for call in calls_in(q, function):
        if intrinsic(call) in ("", _BUILTIN_SETJMP) and not isinstance(call.callee, ir.InlineAsm):
            found[call.block].append(call)
    return found


def _returns_twice(call: ir.Call) -> bool:
    is_marked = isinstance(call.callee, ir.Function) and call.callee.has("returns_twice")
    return is_marked or call.has("returns_twice") or intrinsic(call) == _BUILTIN_SETJMP


class _Walk:
    """The stack at each block of a function, and from that its effect and its entries' fates."""

    def __init__(self, q: Query, function: ir.Function) -> None:
        self.q = q
        self.function = function
        self.calls = _calls_by_block(q, function)
        self._restart()
        stacks = self._fixpoint(function)
        self._restart()  # what was noted on the way may not hold of the final stacks
        for block in body(q, function):
            if block in stacks:
                self._through(block, stacks[block])
        for call in (call for calls in self.calls.values() for call in calls):
            if _returns_twice(call) and self.fates:
                self._lose("setjmp", call, list(self.fates))

    def _restart(self) -> None:
        self.effect: Effect | None = _EFFECTS.best
        self.fates: dict[ir.Call, set[Fate]] = {}
        self.first_loss: Fate | None = None

    def _fixpoint(self, function: ir.Function) -> dict[ir.Block, _Stack]:
        order = dominators(self.q, function).reverse_postorder
        number = {block: index for index, block in enumerate(order)}
        stacks = {function.entry: _Stack()}
        waiting = SortedSet([0])
        while waiting:
            block = order[waiting.pop(0)]
            for successor, stack in self._through(block, stacks[block]):
                old = stacks.get(successor)
                stacks[successor] = stack if old is None else old.merged(stack)
                if stacks[successor] != old:
                    waiting.add(number[successor])
        return stacks

    def _through(self, block: ir.Block, stack: _Stack) -> list[tuple[ir.Block, _Stack]]:
        edges = []
        for call in self.calls[block]:
            if callee_name(call) == _BEGIN_CATCH:
                stack = stack.caught()
            stack, growth = self._pops_of(call, stack)
            if isinstance(call, ir.Invoke):
                edges.append((call.unwind, stack.unwound()))
            if growth is None:
                return edges
            for _ in range(growth):
                self._note("pushed", call, [call])
                self._note("covered", call, stack.on_top())
                stack = stack._replace(top=(*stack.top, frozenset([_Entry(call)])))
        terminator = block.terminator
        if isinstance(terminator, ir.Return):
            self._return(terminator, stack)
        elif isinstance(terminator, ir.Invoke) and edges:
            return [*edges, (terminator.normal, stack)]
        return [(successor, stack) for successor in successors_taken(terminator)]

    def _pops_of(self, call: ir.Call, stack: _Stack) -> tuple[_Stack, int | None]:
        """The stack after a call's pops, and how many entries it then pushes."""
        self.q.at = call
        if self._may_be_opaque(call) and self._cannot_be_launch(call, stack):
            if isinstance(call.type, ir.VoidType) and not stack.top:
                self._note("pointer call", call, stack.buried)
            return stack, 0
        effect = self._effect_of(call)
        if effect is None:
            kind = "unknown call" if isinstance(call.callee, ir.Function) else "pointer call"
            self._lose(kind, call, [*stack.on_top(), *stack.buried])
            return stack.bury(len(stack.top))._replace(taken=None), 0
        for _ in range(effect.takes):
            stack = self._pop(call, stack)
        return stack, None if effect.growth is None else effect.takes + effect.growth

    def _effect_of(self, call: ir.Call) -> Effect | None:
        if (found := targets(self.q, call)) is None:
            return None
        effects = [self.q.get(configuration_effect, callee) for callee in found]
        return reduce(_EFFECTS.meet, effects, _EFFECTS.best)

    def _may_be_opaque(self, call: ir.Call) -> bool:
        """Whether it is a call through a pointer that is either balanced or a launch."""
        found = targets(self.q, call)
        if found is None:
            return True
        others = [f for f in found if not is_named_as_stub(f)]
        # A closed world's guess misses the functions of libraries.
        is_in_doubt = 0 < len(others) < len(found) or shown_targets(self.q, call) is None
        return is_in_doubt and all(
            self.q.get(configuration_effect, f) in (_BALANCED, _EFFECTS.best) for f in others
        )

    def _cannot_be_launch(self, call: ir.Call, stack: _Stack) -> bool:
        """A launch through a pointer returns nothing, and has its push in the same function."""
        if not isinstance(call.type, ir.VoidType) or not stack.top or stack.is_in_cleanup():
            return True
        is_height_known = stack.taken is not None
        return is_height_known and self._later_pops[call] >= len(stack.top)

    @cached_property
    def _later_pops(self) -> Mapping[ir.Call, int]:
        """For each call, how many of the entries it leaves are seen to be popped on some path."""
        order = dominators(self.q, self.function).reverse_postorder
        after: dict[ir.Call, int] = {}
        at_start = dict.fromkeys(order, 0)
        waiting = dict.fromkeys(order)
        while waiting:
            block, _ = waiting.popitem()
            end = block.terminator
            onward = [end.normal] if isinstance(end, ir.Invoke) else successors_taken(end)
            count = max((at_start[successor] for successor in onward), default=0)
            for call in reversed(self.calls[block]):
                after[call] = count
                count = self._pops_from(call, count)
            if count > at_start[block]:
                at_start[block] = count
                waiting |= dict.fromkeys(each for each in block.predecessors if each in at_start)
        return after

    def _pops_from(self, call: ir.Call, later: int) -> int:
        """A lower bound of `_later_pops` just before a call. Pops count by name, not by their
        assumed effect, so that the bound can only fall as the solver learns more."""
        if callee_name(call) == PUSH:
            return max(later - 1, 0)
        callee = call.callee
        if isinstance(callee, ir.Function) and (callee.name == POP or is_named_as_stub(callee)):
            return min(later + 1, _MAX_ENTRIES)
        for target in shown_targets(self.q, call) or () if later else ():
            effect = self.q.get(configuration_effect, target)
            if effect is None or (effect.growth or 0) > 0:
                return 0
        return later

    def _pop(self, call: ir.Call, stack: _Stack) -> _Stack:
        if stack.top:
            self._note("popped", call, (push for push, _ in stack.top[-1]))
            return stack._replace(top=stack.top[:-1])
        if stack.taken is None:
            self._lose("uneven", call, stack.buried | stack.abandoned)
            return stack
        self.effect = _EFFECTS.meet(self.effect, Effect(stack.taken + 1, None))
        return stack._replace(taken=stack.taken + 1)

    def _return(self, at: ir.Return, stack: _Stack) -> None:
        whole = stack.bury(len(stack.top))
        self._note("returned", at, whole.buried)
        # An abandoned entry is no part of a known effect, since rewriting its launch removes it.
        is_known = stack.taken is not None and not whole.abandoned
        if stack.taken is not None and is_known:
            leaving = Effect(stack.taken, len(stack.top) - stack.taken)
            self.effect = _EFFECTS.meet(self.effect, leaving)
        if not is_known or self.effect is None:
            self._lose("returned", at, ())

    def _note(self, kind: str, at: ir.Instruction, pushes: Iterable[ir.Call]) -> None:
        for push in pushes:
            self.fates.setdefault(push, set()).add(Fate(kind, at))

    def _lose(self, kind: str, at: ir.Instruction, pushes: Iterable[ir.Call]) -> None:
        self._note(kind, at, pushes)
        self.effect, self.first_loss = None, self.first_loss or Fate(kind, at)


def _functions_of_launching_module(program: Program) -> list[ir.Function]:
    module = program.module
    return program.definitions if module.symbol(PUSH) or module.symbol(POP) else []


def _unknown_callee(q: Query, fate: Fate) -> tuple[Attribute[Any, Any], ir.Function, Effect] | None:
    if fate.kind != "unknown call" or not isinstance(callee := fate.at.operands[-1], ir.Function):
        return None
    q.get(configuration_effect, callee)
    return configuration_effect, callee, _BALANCED


@attribute(_EFFECTS, positions=_functions_of_launching_module)
def configuration_effect(q: Query, function: ir.Function) -> Effect | None:
    """What a call of the function does to HIP's stack of launch configurations."""
    if function.name in (PUSH, POP):
        return q.blame(_PUSHES if function.name == PUSH else _POPS, "the runtime defines it so")
    if function.name in OLD_API:
        q.give_up("it belongs to the old launch API", at=function)
    opaque = _POPS if is_named_as_stub(function) else _BALANCED
    if function.is_declaration or function.has("naked"):
        return q.blame(opaque, "that is assumed of code which cannot be seen", at=function)
    walk = _Walk(q, function)
    if loss := walk.first_loss:
        uneven = "the stack's height at its returns depends on the path"
        reason = uneven if loss.kind == "returned" else _PROBLEMS[loss.kind]
        q.give_up(reason, at=loss.at, because=_unknown_callee(q, loss))
    q.blame(walk.effect, f"its calls add up to: {_EFFECTS.describe(walk.effect)}", at=function)
    if q.program.is_final_or_odr(function):
        return walk.effect
    return _EFFECTS.meet(walk.effect, opaque)


@attribute(Map[ir.Call, frozenset[Fate] | None](CappedSet[Fate]()), name="configuration_fates")
def fates(q: Query, function: ir.Function) -> Mapping[ir.Call, frozenset[Fate] | None] | None:
    """What can happen to the entry of each call that pushes one."""
    return {push: frozenset(found) for push, found in _Walk(q, function).fates.items()}


@Input
def instruction_order(q: Query, function: ir.Function) -> Mapping[ir.Instruction, int]:
    return {each: index for index, each in enumerate(all_instructions(q, function))}


class _Pops(CappedSet[ir.Instruction]):
    def describe(self, value: frozenset[ir.Instruction] | None) -> str:
        if value is None:
            return "anything"
        lines = sorted(pop.ir_line or 0 for pop in value)
        return ", ".join(f"the call on IR line {line}" for line in lines) or "nothing"


@attribute(_Pops(), positions=lambda program: calls_of(program.module, [PUSH]))
def popped_by(q: Query, push: ir.Call) -> frozenset[ir.Instruction] | None:
    """The calls, all in its own function, that pop the launch configuration of a push."""
    order = instruction_order(q, push.function)
    found = (q.require(fates, push.function) or {}).get(push) or ()
    in_order = sorted(found, key=lambda fate: (order[fate.at], fate.kind))
    for kind, problem in _PROBLEMS.items():
        for fate in (fate for fate in in_order if fate.kind == kind):
            q.give_up(problem, at=fate.at, because=_unknown_callee(q, fate))
    pops = [fate.at for fate in in_order if fate.kind == "popped"]
    return q.blame(frozenset(pops), "this call pops it", at=next(iter(pops), None))
