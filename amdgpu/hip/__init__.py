"""Passes for HIP programs: direct kernel launches, and hipstdpar. docs/hip.md is the manual."""

from amdgpu.hip._direct_launch import NAME as _DIRECT_LAUNCH
from amdgpu.hip._direct_launch import launch_directly
from amdgpu.hip._heaps import interposed_calls, same_heap
from amdgpu.hip._interpose import interpose_allocations
from amdgpu.hip._macros import macros
from amdgpu.hip._select import NAME as _SELECT
from amdgpu.hip._select import accelerator_supported, select_accelerator_code
from amdgpu.hip._stack import Effect, configuration_effect, popped_by
from attributor.passes import Pass

PASSES = (
    Pass(
        _DIRECT_LAUNCH,
        launch_directly,
        summary="turn each triple-chevron launch into one call of hipLaunchKernel",
    ),
    Pass(
        "hipstdpar-interpose-alloc",
        interpose_allocations,
        summary="send the host's allocations to their hipstdpar replacements",
    ),
    Pass(
        _SELECT,
        select_accelerator_code,
        summary="keep only the kernels and the code that they reach",
    ),
)
"""The passes that a pipeline may name."""
ATTRIBUTES = (configuration_effect, popped_by, interposed_calls, same_heap, accelerator_supported)
"""The attributes that the commands show."""

__all__ = [
    "ATTRIBUTES",
    "PASSES",
    "Effect",
    "accelerator_supported",
    "configuration_effect",
    "interposed_calls",
    "macros",
    "popped_by",
    "same_heap",
]
