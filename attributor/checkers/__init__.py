"""Tools on top of `attributor.dataflow`. They use only the public API."""

from attributor.checkers.slice import slice_of

__all__ = ["slice_of"]
