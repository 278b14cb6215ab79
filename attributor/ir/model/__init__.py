"""The classes of a module: types, values, instructions and metadata."""
