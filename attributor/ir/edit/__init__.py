"""Changing a module, and undoing that."""
