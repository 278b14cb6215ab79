"""Random modules whose runs are mostly free of undefined behaviour."""
