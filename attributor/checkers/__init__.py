"""Tools on top of `attributor.dataflow`. They use only the public API."""
