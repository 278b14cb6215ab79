"""Analyses and passes for AMD GPU code and for the host side of HIP programs."""

__all__: list[str] = []
