"""Choosing what to try next from how the rule under test responds."""
