"""Analyses as users write them. Each is right, and gives its oracle in `ORACLES`."""
