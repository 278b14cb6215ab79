"""The parts of the C library that only compute."""
