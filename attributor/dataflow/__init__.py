"""States at program points, for any IR that has a `portable.ControlFlow`."""

from attributor.dataflow.dense.analysis import BackwardAnalysis, ForwardAnalysis
from attributor.dataflow.dense.contexts import CallStrings, Summaries
from attributor.dataflow.dense.points import Exit
from attributor.dataflow.dense.states import UNREACHED

__all__ = [
    "UNREACHED",
    "BackwardAnalysis",
    "CallStrings",
    "Exit",
    "ForwardAnalysis",
    "Summaries",
]
