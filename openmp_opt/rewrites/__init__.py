"""The changes to a module, each planned on a solution."""
