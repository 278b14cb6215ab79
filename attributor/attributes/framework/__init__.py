"""Positions, the program as rules see it, and how attributes are declared, solved and written."""
