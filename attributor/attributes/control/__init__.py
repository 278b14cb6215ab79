"""Which code can run, what calls what, and what ends."""
