"""Running a pipeline."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from attributor._nearest import did_you_mean
from attributor.ir import Module, verify
from attributor.passes._pass import Context, Pass, PipelineError, Report
from attributor.passes._pipeline import Stage, parse_pipeline
from attributor.passes._registry import Registry
from attributor.passes._verify import VERIFY

if TYPE_CHECKING:
    from attributor.attributes import CallModel
    from attributor.engine import Monitor, VirtualUse

_STOPPED = "a deadline or a cancel cut the passes short; the result is sound but may miss facts"


def run_passes(
    module: Module,
    pipeline: str,
    *,
    options: Mapping[str, object] | None = None,
    closed_world: bool = False,
    call_models: Iterable[CallModel] = (),
    virtual_uses: Iterable[VirtualUse] = (),
    extra_passes: Iterable[Pass] = (),
    monitor: Monitor | None = None,
) -> Report:
    """Verify the module, then change it in place by a pipeline such as "internalize,attributor".

    options       values by the name of the flag, without its dash.
    closed_world  says that the module is the whole program.
    extra_passes  may be named in the pipeline, besides the built-in and the installed ones.
    monitor       watches every solve. Once it stops, each pass does what is sound without more
                  deduction, and a warning says so.
    """
    registry = Registry(extra_passes)
    report = Report([], registry.warnings)
    try:
        stages = parse_pipeline(pipeline, registry)
        given = _checked(options or {}, registry)
    except PipelineError as error:
        for warning in registry.warnings:  # a broken plug-in may be why the name is unknown
            error.add_note(warning)
        raise
    models, uses = tuple(call_models), tuple(virtual_uses)
    run_stages(module, stages, report, given, closed_world, models, uses, monitor)
    return report


def run_stages(
    module: Module,
    stages: Iterable[Stage],
    report: Report,
    given: Mapping[str, Any],
    closed_world: bool,
    call_models: tuple[CallModel, ...] = (),
    virtual_uses: tuple[VirtualUse, ...] = (),
    monitor: Monitor | None = None,
) -> None:
    verify(module)
    for step, parameters in dropwhile(lambda stage: stage.step is VERIFY, stages):
        context = Context(
            report,
            options={
                option.name: given.get(option.name, option.default) for option in step.options
            },
            parameters=parameters,
            closed_world=closed_world,
            call_models=call_models,
            virtual_uses=virtual_uses,
            monitor=monitor,
        )
        step.run(module, context)
        if monitor is not None and monitor.stopped:
            context.warn(_STOPPED)


def _checked(options: Mapping[str, object], registry: Registry) -> dict[str, Any]:
    values = {}
    for name, value in options.items():
        option = registry.find_option(name)
        if option is None:
            hint = did_you_mean(name, (option.name for option in registry.options()))
            raise PipelineError(f"no pass has an option named '{name}'{hint}")
        values[name] = option.convert(value)
    return values
