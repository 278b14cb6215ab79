"""The LLVM side of `attributor.dataflow`, with memory from `points_to`."""

from attributor.dataflow.llvm.dense.values import DemandAnalysis, ValueAnalysis
from attributor.dataflow.llvm.sparse.analysis import FactAnalysis, PathAnalysis, pointee, points_at
from attributor.dataflow.llvm.sparse.callbacks import starts_thread
from attributor.dataflow.llvm.sparse.calls import in_large_cycles, known_calls, users_of
from attributor.dataflow.llvm.sparse.library import library_name
from attributor.dataflow.llvm.sparse.numbers import NONNEGATIVE, NONZERO, ZERO, Numbers
from attributor.dataflow.llvm.sparse.paths import Path, Paths
from attributor.dataflow.llvm.sparse.spans import ONWARDS, WHOLE, Place, Span
from attributor.dataflow.llvm.sparse.view import RESULT

__all__ = [
    "NONNEGATIVE",
    "NONZERO",
    "ONWARDS",
    "RESULT",
    "WHOLE",
    "ZERO",
    "DemandAnalysis",
    "FactAnalysis",
    "Numbers",
    "Path",
    "PathAnalysis",
    "Paths",
    "Place",
    "Span",
    "ValueAnalysis",
    "in_large_cycles",
    "known_calls",
    "library_name",
    "pointee",
    "points_at",
    "starts_thread",
    "users_of",
]
