"""Bodies for the intrinsics and library functions that a module only declares."""
