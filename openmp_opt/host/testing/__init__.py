"""Run host code in the interpreter, and test passes on generated programs."""

from openmp_opt.host.testing.checks import KIT
from openmp_opt.host.testing.generator import generate
from openmp_opt.host.testing.model import run_host

__all__ = ["KIT", "generate", "run_host"]
