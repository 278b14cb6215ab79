"""What in a run contradicts a claim, or the run before a pass."""
