"""Solving attributes on a module, and writing the result back."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from attributor import engine, ir, portable
from attributor._arguments import each_of, expect
from attributor.attributes.control import liveness
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.models import CallModel
from attributor.attributes.framework.positions import CallArgument, Result, describe, function_of
from attributor.attributes.framework.program import Program
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.framework.simplification import Simplification, is_simplified
from attributor.attributes.framework.trust import doubt, is_changeable
from attributor.attributes.value import returned
from attributor.attributes.value.ssa import definition
from attributor.engine import FLAG, Attribute, Event, Monitor, Query, Solution, VirtualUse

if TYPE_CHECKING:
    from attributor.attributes.framework.following import ModuleFollower

Seed = Attribute[Any, Any] | tuple[Attribute[Any, Any], Hashable]


def solve(
    module: ir.Module,
    seeds: Iterable[Seed],
    *,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    respect_optnone: bool = False,
    call_models: Iterable[CallModel] = (),
    virtual_uses: Iterable[VirtualUse] = (),
    simplifications: Iterable[Simplification] = (),
    focus: Container[ir.Function] | None = None,
    replace: Mapping[Attribute[Any, Any], Attribute[Any, Any]] | None = None,
    disable: Iterable[Attribute[Any, Any]] = (),
    budget: int | None = None,
    monitor: Monitor | None = None,
    shuffle: int | None = None,
    explain: bool = True,
    updatable: bool = False,
    verify: bool = False,
    on_event: Callable[[Event], object] | None = None,
) -> Solution:
    """Deduce attributes on a module, which is not changed.

    `precision="quick"` takes liveness from the control-flow graph and stated `noreturn`, knows only
    direct callees, and follows no value through memory. It claims no more than "full" does.
    `call_graph="points-to"` takes the targets of indirect calls from `points_to`, at either
    precision. That sees through the heap, and solves the whole module for the first such call.
    See `Program` for `closed_world`, `respect_optnone` and `focus`; `engine.solve` has the rest.
    The solution describes the module as it is now. An `updatable` one hears of later edits, and
    its `update` follows them.
    """
    expect(module, ir.Module, "the module", "; parse_module and read_module make one")
    virtual_uses = each_of(virtual_uses, VirtualUse, "virtual_uses")
    look = partial(
        Program,
        module,
        precision=precision,
        call_graph=call_graph,
        closed_world=closed_world,
        call_models=each_of(call_models, CallModel, "call_models"),
        respect_optnone=respect_optnone,
        virtual_uses=virtual_uses,
        simplifications=each_of(simplifications, Simplification, "simplifications"),
        focus=focus,
    )
    follower = None
    if updatable:
        from attributor.attributes.framework.following import ModuleFollower

        follower = ModuleFollower(module, look)
    with module.frozen():
        return engine.solve(
            look(),
            seeds,
            virtual_uses=virtual_uses,
            replace=replace,
            disable=disable,
            budget=budget,
            monitor=monitor,
            shuffle=shuffle,
            explain=explain,
            updatable=follower or False,
            verify=verify,
            on_event=on_event,
            describe=describe,
        )


def manifest(
    solution: Solution, attributes: Iterable[Attribute[Any, Any]], edits: Edits | None = None
) -> None:
    """Write attributes into the module at their positions; with `edits`, only queue that.

    An updatable solution remembers what it wrote, and each update keeps that true.
    """
    expect(solution, Solution, "the solution")
    chosen = list(each_of(attributes, Attribute, "the attributes"))
    queue = edits or Edits(solution.program.module)
    follower = cast("ModuleFollower | None", solution.follower)
    if follower is None:
        _queue(solution, chosen, queue)
        if edits is None:
            queue.apply()
        return
    written = queue._queued_by(partial(_queue, solution, chosen, queue))
    again = partial(manifest, solution, chosen)
    remember = partial(follower.manifested, written, tuple(chosen), again)
    if edits is None:
        solution.note_manifest()
        follower.apply_own(queue)
        remember()
    else:
        queue.later(remember)  # a queue that is never applied leaves nothing to keep true


def _worth_writing(solution: Solution, attribute: Attribute[Any, Any], position: object) -> object:
    """Anything holds of a result that is never given. It then agrees with a `returned` argument."""
    value = solution.get(attribute, position)
    if attribute.lattice is FLAG or not isinstance(position, Result):
        return value
    if solution.get(liveness.noreturn, position.function):
        for argument in position.function.arguments:
            if argument.type is position.type and solution.get(returned.returned, argument):
                return solution.get(attribute, argument)
    return value


def _queue(solution: Solution, attributes: list[Attribute[Any, Any]], edits: Edits) -> None:
    chosen: dict[object, list[Any]] = {}  # many attributes share one list of positions
    for each in attributes:
        if each.manifest is None or each.positions is None:
            continue
        if each.positions not in chosen:
            listed = each.positions(solution.program)
            chosen[each.positions] = solution.ask(partial(_to_annotate, positions=listed))
        for position in chosen[each.positions]:
            each.manifest(edits, position, _worth_writing(solution, each, position))


def _to_annotate(q: Query, positions: Iterable[object]) -> list[object]:
    rank = {function: number for number, function in enumerate(q.program.callees_first)}
    chosen = (position for position in positions if _may_annotate(q, position))
    return sorted(chosen, key=lambda position: rank.get(function_of(position), -1))


def _may_annotate(q: Query, position: object) -> bool:
    function = function_of(position)
    if function is None:
        return True
    if not is_changeable(q, function):
        return False
    if is_simplified(q, position):
        return False  # the facts are of its replacement
    if isinstance(position, CallArgument):
        # Of an object, or of an argument, LLVM sees the facts at a call for itself.
        if not isinstance(definition(q, position.value), (ir.Phi, ir.Select, ir.Load, ir.Call)):
            return False
    elif not isinstance(position, ir.Instruction) and doubt(q, function):
        return False
    if isinstance(position, ir.Argument) and is_copied(position) and q.program.has_valid_null:
        return False  # what is true of the copy would be demanded of the original too
    # All is true of an unused function, and it would be false if a call were added.
    return not q.get(portable.unused, function)
