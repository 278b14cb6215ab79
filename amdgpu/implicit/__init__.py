"""What a kernel is given at launch: implicit inputs, hidden arguments and launch bounds."""

from amdgpu.implicit._agprs import agprs
from amdgpu.implicit._hidden import hidden_arguments
from amdgpu.implicit._kernargs import HiddenArgument
from amdgpu.implicit._launch import (
    cluster_dimensions,
    flat_work_group_size,
    max_work_groups,
    uniform_work_group_size,
    waves_per_eu,
)
from amdgpu.implicit._needs import hostcall, unneeded_inputs
from amdgpu.implicit._pass import AMDGPU_ATTRIBUTOR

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
