"""What depends on the target or on the version of LLVM."""
