"""Facts on access paths: the LLVM side of `SparseAnalysis`."""
