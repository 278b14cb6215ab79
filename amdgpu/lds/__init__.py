"""LDS reachability and lowering. See docs/reference/targets/lds.md."""

from amdgpu.lds.frames import lds_frame
from amdgpu.lds.layout import Frame
from amdgpu.lds.lower_module_lds import LOWER_MODULE_LDS
from amdgpu.lds.reachability import lds
from amdgpu.lds.variable_sets import VariableSet
from amdgpu.lds.variables import Variable

PASSES = (LOWER_MODULE_LDS,)
"""The passes that a pipeline may name."""
ATTRIBUTES = (lds, lds_frame)
"""The attributes that the commands show."""

__all__ = ["ATTRIBUTES", "PASSES", "Frame", "Variable", "VariableSet", "lds", "lds_frame"]
