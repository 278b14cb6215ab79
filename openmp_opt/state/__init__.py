"""The state of a linked runtime: where it is, when it is known, and how it is folded."""
