"""Facts of single values: where they come from, and what they can be."""
