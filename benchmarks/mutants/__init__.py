"""How many unsound mutants of ordinary analyses the default check catches."""
