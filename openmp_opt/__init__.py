"""OpenMP code: kernel info, SPMDization and custom state machines, and the host's runtime calls."""

from openmp_opt.attributes.globalization import fits_shared_memory, fits_the_stack
from openmp_opt.attributes.parallel_regions import no_nested_parallelism, parallel_regions
from openmp_opt.attributes.reaching_kernels import reaching_kernels
from openmp_opt.attributes.spmd import spmd
from openmp_opt.attributes.spmd_amenable import spmd_amenable
from openmp_opt.attributes.statistics import guarded_instructions, kernel_mode, shared_bytes
from openmp_opt.host.control_variables import icvs_before
from openmp_opt.host.idleness import idle
from openmp_opt.passes import PASSES
from openmp_opt.rewrites.virtual_uses import virtual_uses

ATTRIBUTES = (
    kernel_mode,
    spmd,
    spmd_amenable,
    parallel_regions,
    no_nested_parallelism,
    guarded_instructions,
    shared_bytes,
    reaching_kernels,
    fits_the_stack,
    fits_shared_memory,
    idle,
    icvs_before,
)
"""The attributes that the commands show."""

__all__ = [
    "ATTRIBUTES",
    "PASSES",
    "fits_shared_memory",
    "fits_the_stack",
    "guarded_instructions",
    "icvs_before",
    "idle",
    "kernel_mode",
    "no_nested_parallelism",
    "parallel_regions",
    "reaching_kernels",
    "shared_bytes",
    "spmd",
    "spmd_amenable",
    "virtual_uses",
]
