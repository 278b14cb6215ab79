"""The generator of programs that build linked structures, and call the functions in them."""
