"""What a kernel is given at launch: implicit inputs, hidden arguments and launch bounds."""

from amdgpu.implicit.agpr_alloc import agprs
from amdgpu.implicit.amdgpu_attributor import AMDGPU_ATTRIBUTOR
from amdgpu.implicit.kernel_arguments import HiddenArgument, hidden_arguments
from amdgpu.implicit.launch_bounds import (
    cluster_dimensions,
    flat_work_group_size,
    max_work_groups,
    uniform_work_group_size,
    waves_per_eu,
)
from amdgpu.implicit.needed_inputs import hostcall, unneeded_inputs

PASSES = (AMDGPU_ATTRIBUTOR,)
"""The passes that a pipeline may name."""
ATTRIBUTES = (
    hidden_arguments,
    hostcall,
    unneeded_inputs,
    uniform_work_group_size,
    flat_work_group_size,
    waves_per_eu,
    max_work_groups,
    cluster_dimensions,
    agprs,
)
"""The attributes that the commands show."""

__all__ = [
    "ATTRIBUTES",
    "PASSES",
    "HiddenArgument",
    "agprs",
    "cluster_dimensions",
    "flat_work_group_size",
    "hidden_arguments",
    "hostcall",
    "max_work_groups",
    "uniform_work_group_size",
    "unneeded_inputs",
    "waves_per_eu",
]
