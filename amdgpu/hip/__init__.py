"""Passes for HIP programs: direct kernel launches, and hipstdpar."""

from amdgpu.hip.launch.configuration_stack import Effect, configuration_effect, popped_by
from amdgpu.hip.launch.direct_launch import NAME as _DIRECT_LAUNCH
from amdgpu.hip.launch.direct_launch import launch_directly
from amdgpu.hip.stdpar.heaps import interposed_calls, same_heap
from amdgpu.hip.stdpar.interpose_alloc import interpose_allocations
from amdgpu.hip.stdpar.macros import macros
from amdgpu.hip.stdpar.select_accelerator_code import NAME as _SELECT
from amdgpu.hip.stdpar.select_accelerator_code import accelerator_supported, select_accelerator_code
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
