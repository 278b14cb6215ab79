"""`attributor list`: what is installed."""

from __future__ import annotations

from collections.abc import Iterator

from attributor.cli.flags import Parser
from attributor.cli.invocation import invocation
from attributor.cli.streams import terminal_width, wants_color, warn_of_plugins, write_output
from attributor.passes import Option
from attributor.passes.registry import BUILT_IN, Registry
from attributor.report.table import layout

_PLACEHOLDERS = {bool: "", int: "=N", str: "=TEXT", list: "=A,B"}


def main(words: list[str]) -> int:
    parser = Parser("list", "List the passes, their flags and the attributes, with plug-ins.")
    parser.add_argument("kind", nargs="?", choices=list(_TABLES), help="only these")
    arguments = parser.read(words)

    registry = invocation().registry
    tables = [
        layout(headings, rows(registry), width=terminal_width(), color=wants_color())
        for kind, (headings, rows) in _TABLES.items()
        if arguments.kind in (None, kind)
    ]
    warn_of_plugins()
    write_output("\n".join(tables))
    return 0


def _passes(registry: Registry) -> Iterator[tuple[str, ...]]:
    for step, origin in registry.passes().items():
        parameters = f"<{';'.join(step.parameters)}>" if step.parameters else ""
        yield step.name + parameters, origin, step.summary


def _flags(registry: Registry) -> Iterator[tuple[str, ...]]:
    options = {option.name: option for step in registry.passes() for option in step.options}
    for option in options.values():
        yield f"-{option.name}{_PLACEHOLDERS[option.type]}", _default(option), option.help


def _default(option: Option) -> str:
    if option.default is None:
        return ""
    if option.type is list:
        return ",".join(option.default)
    return str(option.default).lower() if option.type is bool else str(option.default)


def _attributes(registry: Registry) -> Iterator[tuple[str, ...]]:
    from attributor.cli.selection import ON_REQUEST

    for attribute, origin in (registry.attributes() | dict.fromkeys(ON_REQUEST, BUILT_IN)).items():
        yield attribute.name, origin, (attribute.__doc__ or "").strip().partition("\n")[0]


_TABLES = {
    "passes": (("Pass", "From", "What it does"), _passes),
    "flags": (("Flag", "Default", "What it sets"), _flags),
    "attributes": (("Attribute", "From", "What it says"), _attributes),
}
