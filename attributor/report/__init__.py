"""Views of a solution, for people and for programs. Each gives a string and prints nothing."""

from attributor.report.dot import format_dot
from attributor.report.explanation import format_explanation
from attributor.report.facts import Fact, collect_facts
from attributor.report.html import format_html
from attributor.report.json import format_json
from attributor.report.kernel_views import KernelView
from attributor.report.table import format_table

__all__ = [
    "Fact",
    "KernelView",
    "collect_facts",
    "format_dot",
    "format_explanation",
    "format_html",
    "format_json",
    "format_table",
]
