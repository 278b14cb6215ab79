"""A state at each program point, from a lattice and a transfer function."""
