"""Check the `amdgpu-no-*` attributes and launch bounds against runs of generated kernels."""

from amdgpu.implicit.testing.checks import KIT, check_inputs
from amdgpu.implicit.testing.device import Device, InputUse, Launch
from amdgpu.implicit.testing.generator import generate

__all__ = ["KIT", "Device", "InputUse", "Launch", "check_inputs", "generate"]
