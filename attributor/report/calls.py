"""The call graph of a solution: each call, with the functions that it may run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from attributor import ir
from attributor._arguments import each_of, expect
from attributor.attributes import Calls, Privacy, address_taken, call_targets, privacy
from attributor.attributes.aliasing.callees import flows_of
from attributor.attributes.aliasing.points_to import callees_among, callees_of, modelled
from attributor.attributes.control.call_targets import callbacks_of, functions_in, resolved
from attributor.attributes.framework.flows import Pointer
from attributor.engine import Query, Solution

Kind = Literal["direct", "indirect", "callback", "assembly"]
Rest = Literal["other", "unknown"] | None


class CallSite(NamedTuple):
    """A call and its targets. Each callback that its callee makes is a site of its own.

    rest     what else it may run: "other" for `Program.unknown_code` in a closed world, or
             "unknown" if its targets are not known.
    broker   of a callback, the function that makes it by its model.
    pointer  of a callback, what is called, as a flow names it.
    """

    call: ir.Call
    kind: Kind
    targets: Sequence[ir.Function]
    rest: Rest = None
    broker: ir.Function | None = None
    pointer: Pointer | None = None

    def mismatches(self, target: ir.Function) -> bool:
        """Whether a target has another signature than the call."""
        return self.kind != "callback" and target.function_type is not self.call.function_type


class CallGraph(NamedTuple):
    """Some functions and the calls between them. Unknown code may call those in `exposed`."""

    module: ir.Module
    functions: Sequence[ir.Function]
    sites: Sequence[CallSite]
    exposed: frozenset[ir.Function]


def collect_calls(
    solution: Solution,
    *,
    callees: Iterable[ir.Function] | None = None,
    callers: Iterable[ir.Function] | None = None,
) -> CallGraph:
    """The calls of a module, but for those of intrinsics. Calls in dead code count too.

    `callees` keeps the calls that these functions make, and `callers` those that may reach these.
    """
    expect(solution, Solution, "the solution")
    module = solution.program.module
    sources = None if callees is None else each_of(callees, ir.Function, "callees")
    sinks = None if callers is None else each_of(callers, ir.Function, "callers")

    def collect(q: Query) -> CallGraph:
        within = q.program.definitions if sources is None else dict.fromkeys(sources)
        sites = [site for function in within for site in _sites_in(q, function)]
        if sinks is not None:
            sites = list(_reaching(q, sites, sinks))
        shown = {*(within if sinks is None else sinks)}
        shown.update(each for site in sites for each in (site.call.function, *site.targets))
        shown.update(site.broker for site in sites if site.broker)
        functions = [each for each in module.functions if each in shown]
        exposed = frozenset(each for each in functions if _is_exposed(q, each))
        return CallGraph(module, functions, sites, exposed)

    return solution.ask(collect)


def _reaching(
    q: Query, sites: Iterable[CallSite], sinks: Sequence[ir.Function]
) -> Iterator[CallSite]:
    is_exposed = any(_is_exposed(q, each) for each in sinks)
    for site in sites:
        targets = [each for each in site.targets if each in sinks]
        rest = site.rest if site.rest == "unknown" and is_exposed else None
        if targets or rest:
            yield site._replace(targets=targets, rest=rest)


def _is_exposed(q: Query, function: ir.Function) -> bool:
    if not function.is_local:
        return True
    if q.program.call_graph == "points-to":
        return q.get(privacy, function) is not Privacy.PRIVATE
    return function in address_taken(q, q.program.module)


def _sites_in(q: Query, function: ir.Function) -> Iterator[CallSite]:
    for call in function.instructions():
        if isinstance(call, ir.Call) and (site := _site(q, call)):
            yield site
            for broker in site.targets:
                if len(call.arguments) >= len(broker.arguments):
                    yield from (_callback(q, call, broker, each) for each in _called(q, broker))


def _site(q: Query, call: ir.Call) -> CallSite | None:
    callee = resolved(q, call.callee)
    if isinstance(callee, ir.Function):
        return None if callee.is_intrinsic else CallSite(call, "direct", [callee])
    if isinstance(callee, ir.InlineAsm):
        return CallSite(call, "assembly", [], "unknown")
    found = q.get(call_targets, call)
    if found is None:
        known = callees_of(q, call).functions if q.program.call_graph == "points-to" else ()
        return CallSite(call, "indirect", _by_name(known), "unknown")
    other = q.program.unknown_code
    rest: Rest = "other" if other in found else None
    return CallSite(call, "indirect", _by_name(found - {other}), rest)


def _called(q: Query, broker: ir.Function) -> Iterable[Pointer]:
    """The pointers that a function calls, by its flows, its call model or `!callback`."""
    by_flows = (each.callee for each in flows_of(q, broker) or () if isinstance(each, Calls))
    operands = (each.callee for each in callbacks_of(q, broker))
    return dict.fromkeys([*by_flows, *(n for n in operands if n in range(len(broker.arguments)))])


def _callback(q: Query, call: ir.Call, broker: ir.Function, pointer: Pointer) -> CallSite:
    found: Iterable[ir.Function] | None
    if q.program.call_graph == "points-to":
        found, level = callees_among(q, modelled(q, call, pointer))
        is_known = level is Privacy.PRIVATE
    else:
        found = functions_in(q, call.operands[pointer]) if isinstance(pointer, int) else None
        is_known = found is not None
    rest: Rest = None if is_known else "unknown"
    return CallSite(call, "callback", _by_name(found or ()), rest, broker, pointer)


def _by_name(functions: Iterable[ir.Function]) -> list[ir.Function]:
    return sorted(functions, key=lambda each: each.reference)
