"""Run a team in the interpreter, and test passes on generated kernels: docs/openmp-testing.md."""

from openmp_opt.testing._checks import KIT
from openmp_opt.testing._generator import FEATURES, generate
from openmp_opt.testing._launch import launch

__all__ = ["FEATURES", "KIT", "generate", "launch"]
