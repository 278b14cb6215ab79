"""Checking that a module is valid."""
