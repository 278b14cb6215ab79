"""What a pass is, what it is given, and what it leaves."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.attributes import CallModel
    from attributor.engine import Monitor, Solution, VirtualUse
    from attributor.ir import Module
    from attributor.rewrites import Remark

NAME = r"[A-Za-z0-9][\w.-]*"
REMARK_KINDS = ("passed", "missed", "analysis")

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_WANTED = {bool: "true or false", int: "an integer", str: "a string", list: "a list of strings"}


class PipelineError(AttributorError):
    """The pipeline or an option is wrong. No pass has run."""


class Option(NamedTuple):
    """A flag of a pass. `type` is bool, int, str, or list for comma-separated strings."""

    name: str
    type: type[Any]
    default: Any
    help: str

    def convert(self, value: object) -> Any:
        """The value as the option's type, given as that type or as command-line text."""
        if isinstance(value, str):
            if self.type is str:
                return value
            if self.type is list:
                return [item for item in value.split(",") if item]
            if self.type is bool and value.lower() in _TRUTH:
                return _TRUTH[value.lower()]
            if self.type is int and re.fullmatch(r"-?[0-9]{1,30}", value):
                return int(value)
        elif self.type is list and isinstance(value, list | tuple):
            if all(isinstance(item, str) for item in value):
                return list(value)
        elif type(value) is self.type or (value is None and self.default is None):
            return value
        raise PipelineError(f"-{self.name} takes {_WANTED[self.type]}, not {value!r}")


class Pass:
    """A step of a pipeline. `run(module, context)` changes the module in place.

    options     its flags. Passes that share a flag each list it.
    parameters  what may follow its name in angle brackets. One that ends in "=" takes a value.
    """

    def __init__(
        self,
        name: str,
        run: Callable[[Module, Context], None],
        *,
        summary: str,
        options: Iterable[Option] = (),
        parameters: Iterable[str] = (),
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(NAME, name):
            raise AttributorError(f"{name!r} cannot be written in a pipeline, so it names no pass")
        if not callable(run):
            raise AttributorError(f"the pass '{name}' needs a function to run, not {run!r}")
        self.name = name
        self.run = run
        self.summary = summary
        self.options = tuple(options)
        self.parameters = tuple(parameters)
        for option in self.options:
            if not isinstance(option, Option):
                raise AttributorError(f"an option of '{name}' must be an Option, not {option!r}")
            if option.type not in _WANTED:
                raise AttributorError(f"the type of -{option.name} must be bool, int, str or list")

    def __repr__(self) -> str:
        return f"<pass {self.name}>"


class Report(NamedTuple):
    """What the passes of a pipeline had to say, in order."""

    remarks: list[Remark]
    warnings: list[str]


class Context:
    """What one run of a pass is told, and where it reports.

    options     the value of each of the pass's own options, by name.
    parameters  those written after its name: each maps to its value, or to "" if it takes none.
    """

    def __init__(
        self,
        report: Report,
        *,
        options: Mapping[str, Any],
        parameters: Mapping[str, str],
        closed_world: bool,
        call_models: tuple[CallModel, ...] = (),
        virtual_uses: tuple[VirtualUse, ...] = (),
        precision: str = "full",
        call_graph: str = "values",
        monitor: Monitor | None = None,
        remark_kinds: Container[str] = REMARK_KINDS,
    ) -> None:
        self._remark_kinds = remark_kinds
        self._report = report
        self._monitor = monitor
        self.options = options
        self.parameters = parameters
        self.precision = precision
        self.call_graph = call_graph
        self.closed_world = closed_world
        self.call_models = call_models
        self.virtual_uses = virtual_uses

    @property
    def monitor(self) -> Monitor:
        """For every solve of the pass. It is the caller's, or else one that never stops."""
        if self._monitor is None:
            from attributor.engine import Monitor

            self._monitor = Monitor()
        return self._monitor

    def solve(self, module: Module, seeds: Iterable[Any], **options: Any) -> Solution:
        """`attributor.solve`, with what the caller said about the program and with the monitor."""
        from attributor.attributes import solve

        given: dict[str, Any] = {
            "precision": self.precision,
            "call_graph": self.call_graph,
            "closed_world": self.closed_world,
            "call_models": self.call_models,
            "virtual_uses": self.virtual_uses,
            "monitor": self.monitor,
        }
        return solve(module, seeds, **given | options)

    def wants_remarks(self, kind: str) -> bool:
        """False if no one will read remarks of this kind, so that a pass need not make them."""
        if kind not in REMARK_KINDS:
            raise AttributorError(f"a remark is {', '.join(REMARK_KINDS)}, but not {kind!r}")
        return kind in self._remark_kinds

    def remark(self, remark: Remark) -> None:
        self._report.remarks.append(remark)

    def warn(self, message: str) -> None:
        """Tell the user something, once however many passes repeat it."""
        if message not in self._report.warnings:
            self._report.warnings.append(message)
