"""The LLVM side of `attributor.dataflow`, with memory from `points_to`."""

from attributor.dataflow.llvm.dense.values import DemandAnalysis, ValueAnalysis

__all__ = [
    "DemandAnalysis",
    "ValueAnalysis",
]
