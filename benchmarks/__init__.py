"""Measurements. A regular package, as xDSL installs another of this name."""
