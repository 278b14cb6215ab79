"""States at program points, for any IR that has a `portable.ControlFlow`."""

from attributor.dataflow.dense.analysis import BackwardAnalysis, ForwardAnalysis
from attributor.dataflow.dense.contexts import CallStrings, Summaries
from attributor.dataflow.dense.points import Exit
from attributor.dataflow.dense.states import UNREACHED
from attributor.dataflow.findings import Checker, Finding, Step, checker, collect_findings
from attributor.dataflow.sparse.analysis import SparseAnalysis
from attributor.dataflow.sparse.conditions import Conditions
from attributor.dataflow.sparse.outcomes import FactContext, Report, Then

__all__ = [
    "UNREACHED",
    "BackwardAnalysis",
    "CallStrings",
    "Checker",
    "Conditions",
    "Exit",
    "FactContext",
    "Finding",
    "ForwardAnalysis",
    "Report",
    "SparseAnalysis",
    "Step",
    "Summaries",
    "Then",
    "checker",
    "collect_findings",
]
