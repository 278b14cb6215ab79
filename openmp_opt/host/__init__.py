"""OpenMP host code: control variables, repeated runtime calls, and regions with no effect."""
