"""Dominators and loops."""
