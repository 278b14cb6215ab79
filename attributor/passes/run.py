"""Running a pipeline."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from attributor._arguments import checked_call_graph, checked_precision, each_of, expect
from attributor._nearest import did_you_mean
from attributor._room import with_room
from attributor.ir import Module, verify
from attributor.passes.interface import Context, Pass, PipelineError, Report
from attributor.passes.pipeline import Stage, parse_pipeline
from attributor.passes.registry import Registry
from attributor.passes.verify import VERIFY

if TYPE_CHECKING:
    from attributor.attributes import CallModel
    from attributor.engine import Monitor, VirtualUse

_STOPPED = "a deadline or a cancel cut the passes short; the result is sound but may miss facts"


def run_passes(
    module: Module,
    pipeline: str,
    *,
    options: Mapping[str, object] | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    call_models: Iterable[CallModel] = (),
    virtual_uses: Iterable[VirtualUse] = (),
    extra_passes: Iterable[Pass] = (),
    monitor: Monitor | None = None,
) -> Report:
    """Verify the module, then change it in place by a pipeline such as "internalize,attributor".

    options       values by the name of the flag, without its dash.
    precision     of every solve, "full" or "quick".
    call_graph    of every solve, "values" or "points-to".
    closed_world  says that the module is the whole program.
    extra_passes  may be named in the pipeline, besides the built-in and the installed ones.
    monitor       watches every solve. Once it stops, each pass does what is sound without more
                  deduction, and a warning says so.
    """
    expect(module, Module, "the module", "; parse_module and read_module make one")
    expect(pipeline, str, "the pipeline")
    expect(options or {}, Mapping, "options")
    settings = _checked_hints(call_models, virtual_uses, monitor)
    settings |= {
        "precision": checked_precision(precision),
        "call_graph": checked_call_graph(call_graph),
        "closed_world": closed_world,
    }
    registry = Registry(extra_passes=each_of(extra_passes, Pass, "extra_passes"))
    report = Report([], registry.warnings)
    try:
        stages = parse_pipeline(pipeline, registry)
        given = _checked(options or {}, registry)
    except PipelineError as error:
        for warning in registry.warnings:  # a broken plug-in may be why the name is unknown
            error.add_note(warning)
        raise
    verify(module)
    for stage in without_first_verify(stages):
        run_stage(module, stage, report, given, monitor, **settings)
    return report


def without_first_verify(stages: Iterable[Stage]) -> Iterable[Stage]:
    """The input is verified in any case."""
    return dropwhile(lambda stage: stage.step is VERIFY, stages)


def run_stage(
    module: Module,
    stage: Stage,
    report: Report,
    given: Mapping[str, Any],
    monitor: Monitor | None,
    **settings: Any,
) -> None:
    """Run one pass with its share of the `given` options. The settings go to its `Context`."""
    options = {each.name: given.get(each.name, each.default) for each in stage.step.options}
    context = Context(
        report, options=options, parameters=stage.parameters, monitor=monitor, **settings
    )
    with_room(lambda: stage.step.run(module, context))
    if monitor is not None and monitor.stopped:
        context.warn(_STOPPED)


def _checked_hints(
    call_models: Iterable[CallModel], virtual_uses: Iterable[VirtualUse], monitor: Monitor | None
) -> dict[str, Any]:
    if call_models == () and virtual_uses == () and monitor is None:
        return {}
    from attributor.attributes import CallModel
    from attributor.engine import Monitor, VirtualUse

    if monitor is not None:
        expect(monitor, Monitor, "monitor")
    return {
        "call_models": each_of(call_models, CallModel, "call_models"),
        "virtual_uses": each_of(virtual_uses, VirtualUse, "virtual_uses"),
    }


def _checked(options: Mapping[str, object], registry: Registry) -> dict[str, Any]:
    values = {}
    for name, value in options.items():
        option = registry.find_option(str(name))
        if option is None:
            hint = did_you_mean(str(name), (option.name for option in registry.options()))
            raise PipelineError(f"no pass has an option named '{name}'{hint}")
        values[name] = option.convert(value)
    return values
