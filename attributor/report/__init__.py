"""Views of a solution, for people and for programs. Each gives a string and prints nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from attributor.report.call_formats import format_calls, format_calls_dot, format_calls_json
from attributor.report.calls import CallGraph, CallSite, collect_calls
from attributor.report.dot import format_dot
from attributor.report.explanation import format_explanation
from attributor.report.facts import Fact, collect_facts
from attributor.report.json import format_json
from attributor.report.kernel_views import KernelView
from attributor.report.table import format_table

if TYPE_CHECKING:
    from attributor.report.diagnostics import format_findings
    from attributor.report.html import format_html
    from attributor.report.sarif import format_sarif

__all__ = [
    "CallGraph",
    "CallSite",
    "Fact",
    "KernelView",
    "collect_calls",
    "collect_facts",
    "format_calls",
    "format_calls_dot",
    "format_calls_json",
    "format_dot",
    "format_explanation",
    "format_findings",
    "format_html",
    "format_json",
    "format_sarif",
    "format_table",
]

_ON_FIRST_USE = {"format_findings": "diagnostics", "format_html": "html", "format_sarif": "sarif"}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
