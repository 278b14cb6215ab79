"""What instructions and arithmetic intrinsics compute from their operands."""
