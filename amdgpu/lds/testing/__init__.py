"""Checks of LDS reachability and lowering against runs of a work-group."""

from amdgpu.lds.testing.checks import KIT, check_lowering, lower
from amdgpu.lds.testing.generator import Kernels, generate
from amdgpu.lds.testing.work_group import WorkGroup, run_work_group

__all__ = ["KIT", "Kernels", "WorkGroup", "check_lowering", "generate", "lower", "run_work_group"]
