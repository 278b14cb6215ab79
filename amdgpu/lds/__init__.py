"""LDS reachability and lowering. See docs/lds.md."""

from amdgpu.lds._frames import lds_frame
from amdgpu.lds._layout import Frame
from amdgpu.lds._pass import LOWER_MODULE_LDS
from amdgpu.lds._reach import lds
from amdgpu.lds._sets import VariableSet
from amdgpu.lds._variables import Variable

PASSES = (LOWER_MODULE_LDS,)
"""The passes that a pipeline may name."""
ATTRIBUTES = (lds, lds_frame)
"""The attributes that the commands show."""

__all__ = ["ATTRIBUTES", "PASSES", "Frame", "Variable", "VariableSet", "lds", "lds_frame"]
