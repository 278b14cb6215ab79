"""Views of a solution, for people and for programs. Each gives a string and prints nothing."""

from attributor.report.call_formats import format_calls, format_calls_dot, format_calls_json
from attributor.report.calls import CallGraph, CallSite, collect_calls
from attributor.report.dot import format_dot
from attributor.report.explanation import format_explanation
from attributor.report.facts import Fact, collect_facts
from attributor.report.html import format_html
from attributor.report.json import format_json
from attributor.report.kernel_views import KernelView
from attributor.report.table import format_table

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
    "format_html",
    "format_json",
    "format_table",
]
