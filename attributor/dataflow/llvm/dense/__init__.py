"""Analyses that give each SSA value and each memory cell a value of one lattice."""
