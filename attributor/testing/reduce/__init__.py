"""Shrinking an example for as long as it still fails."""
