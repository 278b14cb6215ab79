"""Copies of a function for the constants that its calls pass.

A function that many callers share must test its flags and indices each time. One that is too large
to inline keeps those tests, even where a caller knows the answers or could find them out once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from attributor import ir
from attributor.attributes import all_instructions, definition
from attributor.engine import Input, Query
from attributor.rewrites.call_splitting import split_call, why_not_redirected, why_not_split
from attributor.rewrites.steering import TRIPS, decided_tests, runs_of, steers, sure_callee
from attributor.rewrites.worth import is_too_large_to_inline, is_worth_speeding_up, size_of

_MOST_PER_TEST = 5  # the instructions that may be copied to spare one test


class Specialization(NamedTuple):
    """A function, with constants for some of its arguments."""

    function: ir.Function
    constants: tuple[tuple[ir.Argument, ir.ConstantInt], ...]


Requests = Mapping[ir.Call, Specialization]


class Choice(NamedTuple):
    """What to copy, and which calls go to the copies.

    requests  what the calls of the present functions ask for, whether it is copied or not
    copies    the same for the calls in each copy
    flags     the arguments by whose value every call of their function picks one of two copies
    """

    requests: Requests
    copies: dict[Specialization, Requests]
    flags: dict[ir.Function, ir.Argument]


class _Estimate(NamedTuple):
    """A copy with those that it passes its constants on to, and the tests that one call spares."""

    members: list[Specialization]
    size: int
    spared: int


class _Visit(NamedTuple):
    """A call that an estimate follows.

    unseen        the arguments whose constants the inliner would not see
    inlined_into  the callers on the way to it, since the last that is too large to inline
    """

    callee: Specialization
    runs: int
    unseen: list[ir.Argument]
    inlined_into: tuple[Specialization, ...]


class _Offer(NamedTuple):
    members: list[Specialization]
    growth: int
    price: float  # instructions for each test that is spared
    flag: ir.Argument | None = None


def choose_specializations(q: Query, callers: Sequence[ir.Function], allowance: int) -> Choice:
    """The copies that spare the most tests for their size, and together fit the allowance."""
    if q.program.is_for_gpu:  # threads that disagree on a flag would run both copies in turn
        return Choice({}, {}, {})
    requests = {
        call: wanted
        for caller in callers
        if is_worth_speeding_up(q, caller)
        for call, wanted in _requests(q, Specialization(caller, ())).items()
    }
    offers = [*_for_constants(q, requests, allowance), *_for_flags(q, callers, allowance)]
    choice = Choice(requests, {}, {})
    for members, growth, price, flag in sorted(offers, key=attrgetter("price")):
        if price > _MOST_PER_TEST or growth > allowance or members[0].function in choice.flags:
            continue
        if flag:
            choice.flags[flag.function] = flag
        allowance -= growth * (members[0] not in choice.copies)
        choice.copies.update({each: _requests(q, each) for each in members})
    return choice


def specialize(choice: Choice) -> dict[Specialization, ir.Function]:
    """Make the copies, and send to each the calls that ask for it."""
    copies = {
        each: each.function.clone(f"{each.function.name}.specialized") for each in choice.copies
    }
    requests = dict(choice.requests)
    for wanted, copy in copies.items():
        copy.linkage = "internal"
        for argument, constant in wanted.constants:
            copy.arguments[argument.index].replace_uses(constant)
        own = choice.copies[wanted]
        for old, new in zip(wanted.function.instructions(), copy.instructions(), strict=True):
            if isinstance(old, ir.Call) and isinstance(new, ir.Call) and old in own:
                requests[new] = own[old]
    for call, wanted in requests.items():
        if wanted in copies:
            call.set_operand(-1, copies[wanted])
    for function, flag in choice.flags.items():
        targets: dict[ir.Constant, ir.Function] = {
            each.constants[0][1]: copies[each] for each in _for_each_value(flag)
        }
        # Last first, so that splitting a block moves only what lies up to the next such call.
        for call in reversed(ir.direct_calls(function.uses)):
            split_call(call, call.arguments[flag.index], targets)
    return copies


def _for_constants(q: Query, requests: Requests, limit: int) -> Iterator[_Offer]:
    runs: dict[Specialization, int] = {}
    for call, wanted in requests.items():
        runs[wanted] = max(runs.get(wanted, 0), min(runs_of(q, call.block), TRIPS))
    for wanted, count in runs.items():
        if found := _estimate(q, wanted, limit):
            yield _Offer(found.members, found.size, found.size / (count * found.spared))


def _for_flags(q: Query, functions: Iterable[ir.Function], limit: int) -> Iterator[_Offer]:
    """The two copies take the place of the function, but not of its callees."""
    for function in functions:
        for flag in function.arguments:
            both = _for_each_value(flag)
            if not both or not _can_split_all_calls(q, function):
                continue
            if q.get(steers, flag):
                low, high = (_estimate(q, each, limit) for each in both)
                if low and high:
                    growth = low.size + high.size - size_of(q, function)
                    yield _Offer(low.members + high.members, growth, low.size / low.spared, flag)


def _for_each_value(flag: ir.Argument) -> list[Specialization]:
    """Empty unless the argument is stated to have one of two values, on which a call may branch."""
    if not isinstance(flag.type, ir.IntType) or not flag.has("noundef"):
        return []
    size = 1 << flag.type.bits
    _, low, end = flag.attributes.get("range", (flag.type, 0, size))
    values = (ir.ConstantInt(flag.type, low + each) for each in range(2))
    is_flag = (end - low - 1) % size == 1
    return [Specialization(flag.function, ((flag, each),)) for each in values] if is_flag else []


def _can_split_all_calls(q: Query, function: ir.Function) -> bool:
    calls = ir.direct_calls(function.uses)
    if not function.is_local or not calls or len(calls) < len(function.uses):
        return False
    return all(
        sure_callee(q, each)
        and is_worth_speeding_up(q, each.function)
        and not why_not_split(q, each)
        for each in calls
    )


def _estimate(q: Query, root: Specialization, limit: int) -> _Estimate | None:
    """None if it spares nothing, or is larger than the limit."""
    members: dict[Specialization, None] = {}
    size = spared = 0
    pending = [_Visit(root, 1, [], ())]
    for each, runs, unseen, inlined_into in pending:  # it grows on the way
        bound = [argument for argument, _ in each.constants]
        if is_too_large_to_inline(q, each.function):
            if each in members:  # a small one counts once for each call
                continue
            unseen, inlined_into = bound, ()
        elif each in inlined_into:  # so a recursion of small ones has no end
            return None
        members[each] = None
        if (size := size + size_of(q, each.function)) > limit:
            return None
        spared += runs * sum(decided_tests(q, argument) for argument in unseen)
        for call, wanted in _requests(q, each).items():
            if _parameters_for(q, call, wanted, bound):
                inner = _parameters_for(q, call, wanted, unseen)
                times = runs * runs_of(q, call.block)
                pending.append(_Visit(wanted, times, inner, (*inlined_into, each)))
    return _Estimate(list(members), size, spared) if spared else None


def _parameters_for(
    q: Query, call: ir.Call, wanted: Specialization, values: Sequence[ir.Value]
) -> list[ir.Argument]:
    """The parameters of a copy to which a call passes one of some values."""
    return [to for to, _ in wanted.constants if definition(q, call.arguments[to.index]) in values]


def _requests(q: Query, caller: Specialization) -> Requests:
    bound: dict[ir.Value, ir.Value] = dict(caller.constants)
    requests = {}
    for call, callee in _calls(q, caller.function):
        # The rounds have put in every other constant, so only the bound ones can be in slots.
        passed = (
            bound.get(definition(q, each), each) if bound else each for each in call.arguments
        )
        pairs = zip(callee.arguments, passed, strict=False)
        constants = [(a, v) for a, v in pairs if type(v) is ir.ConstantInt and q.get(steers, a)]
        if constants:
            requests[call] = Specialization(callee, tuple(constants))
    return requests


@Input
def _calls(q: Query, function: ir.Function) -> Sequence[tuple[ir.Call, ir.Function]]:
    calls = (each for each in all_instructions(q, function) if isinstance(each, ir.Call))
    free = (each for each in calls if not why_not_redirected(each))
    return [(call, callee) for call in free if (callee := sure_callee(q, call))]
