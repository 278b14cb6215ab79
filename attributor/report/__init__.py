"""Views of a solution, for people and for programs. Each gives a string and prints nothing."""

from attributor.report._dot import format_dot
from attributor.report._explanation import format_explanation
from attributor.report._facts import Fact, collect_facts
from attributor.report._html import format_html
from attributor.report._json import format_json
from attributor.report._kernel_views import KernelView
from attributor.report._table import format_table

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
