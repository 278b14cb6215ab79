"""The LLVM side of `attributor.dataflow`, with memory from `points_to`."""
