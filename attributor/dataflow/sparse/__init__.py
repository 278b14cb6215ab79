"""Analyses of single facts, in the style of IFDS, for any IR."""
