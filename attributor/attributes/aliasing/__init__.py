"""Points-to sets, alias queries and the call graph that follows from them."""
