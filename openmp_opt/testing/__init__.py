"""Run a team in the interpreter, and test passes on generated kernels."""

from openmp_opt.testing.checks import KIT
from openmp_opt.testing.generator import FEATURES, generate
from openmp_opt.testing.host import launch

__all__ = ["FEATURES", "KIT", "generate", "launch"]
