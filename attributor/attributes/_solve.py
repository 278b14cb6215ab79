"""Solving attributes on a module, and writing the result back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from attributor import engine
from attributor._arguments import each_of, expect
from attributor.attributes._edits import Edits
from attributor.attributes._flags import noreturn
from attributor.attributes._liveness import unused
from attributor.attributes._models import CallModel
from attributor.attributes._positions import CallArgument, Result, describe, function_of
from attributor.attributes._program import Program, doubt, is_copied
from attributor.attributes._sources import returned
from attributor.engine import FLAG, Attribute, Event, Monitor, Solution, VirtualUse
from attributor.ir import Argument, Instruction, Module

if TYPE_CHECKING:
    from attributor.attributes._following import ModuleFollower

Seed = Attribute[Any, Any] | tuple[Attribute[Any, Any], Hashable]


def solve(
    module: Module,
    seeds: Iterable[Seed],
    *,
    closed_world: bool = False,
    respect_optnone: bool = False,
    call_models: Iterable[CallModel] = (),
    virtual_uses: Iterable[VirtualUse] = (),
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

    See `Program` for `closed_world` and `respect_optnone`, and `engine.solve` for the rest.
    The solution describes the module as it is now. An `updatable` one hears of later edits, and
    its `update` follows them.
    """
    expect(module, Module, "the module", "; parse_module and read_module make one")
    virtual_uses = each_of(virtual_uses, VirtualUse, "virtual_uses")
    look = partial(
        Program,
        module,
        closed_world=closed_world,
        call_models=each_of(call_models, CallModel, "call_models"),
        respect_optnone=respect_optnone,
        virtual_uses=virtual_uses,
    )
    follower = None
    if updatable:
        from attributor.attributes._following import ModuleFollower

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


def _queue(solution: Solution, attributes: list[Attribute[Any, Any]], edits: Edits) -> None:
    for attribute in attributes:
        if attribute.manifest is None or attribute.positions is None:
            continue
        for position in attribute.positions(solution.program):
            if _may_annotate(solution, position):
                attribute.manifest(edits, position, _worth_writing(solution, attribute, position))


def _worth_writing(solution: Solution, attribute: Attribute[Any, Any], position: object) -> object:
    """Anything holds of a result that is never given. It then agrees with a `returned` argument."""
    value = solution.get(attribute, position)
    if attribute.lattice is FLAG or not isinstance(position, Result):
        return value
    if solution.get(noreturn, position.function):
        for argument in position.function.arguments:
            if argument.type is position.type and solution.get(returned, argument):
                return solution.get(attribute, argument)
    return value


def _may_annotate(solution: Solution, position: object) -> bool:
    function = function_of(position)
    if function is None:
        return True
    if not solution.program.may_change(function):
        return False
    if function.is_local and solution.get(unused, function):
        return False  # all is true of it, and it would be false if a call were added
    if isinstance(position, Argument) and is_copied(position) and solution.program.has_valid_null:
        return False  # what is true of the copy would be demanded of the original too
    inside = isinstance(position, Instruction | CallArgument)
    return inside or not solution.input(doubt, function)
